"""The `ordina` command."""

import argparse
import sys

from ordina import __version__
from ordina.cli.server_commands import add_server_commands


def build_parser(command_name: str | None) -> argparse.ArgumentParser:
    """Build the parser. Only the analysis called `command_name` gets its flags, since deriving them takes time."""
    parser = argparse.ArgumentParser(
        "ordina", epilog="Settings and limits come from ORDINA_* environment variables.", suggest_on_error=True
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="command")
    add_server_commands(commands)
    if command_name not in (*commands.choices, "--version"):
        from ordina.cli.analysis_commands import add_analysis_commands

        add_analysis_commands(commands, command_name)
    return parser


def main() -> None:
    arguments = build_parser(next(iter(sys.argv[1:]), None)).parse_args()
    arguments.run(arguments)
