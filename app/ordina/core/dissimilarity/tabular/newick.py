"""A reader of the Newick tree format. It uses no recursion, so a tree may have any depth."""

import re
from math import isfinite, nan
from typing import NamedTuple, NoReturn

from ordina.core.errors import InputError, format_value
from ordina.core.runtime.progress import get_progress_monitor

TOKENS_PER_CHECK = 2**16
# Punctuation, a comment, a quoted label in which '' is a quote, unquoted text, or any other character (an error).
_TOKEN = re.compile(r"""[(),:;]|\[[^\[\]]*+\]|'(?:[^']++|'')*+'|"[^"]*+"|[^\s(),:;\[\]'"][^(),:;\[\]]*+|\S""")


class Tree(NamedTuple):
    """Nodes in preorder, so the root is node 0 and each parent precedes its children."""

    parents: list[int]  # −1 for the root.
    lengths: list[float]  # Of the branch above each node; NaN if it is not given.
    tip_names: dict[int, str]  # By node, for the tips that have a label.


def parse_newick(text: str) -> Tree:
    """Parse one tree. Labels of internal nodes, such as support values, and comments are ignored."""
    parents, lengths, tip_names = [-1], [nan], {}
    # Each node's parts come in a fixed order: children, label, colon, length. `part` is the last one read.
    node, part, is_finished = 0, "start", False
    for token_count, match in enumerate(_TOKEN.finditer(text.removeprefix("\ufeff"))):
        token = match[0]
        if not token_count % TOKENS_PER_CHECK:
            get_progress_monitor().raise_if_cancelled()
        if token[0] == "[" and len(token) > 1:
            continue
        if is_finished:
            _reject_token(match, "it follows the `;` that ends the tree. Send one tree")
        if part == "colon":
            lengths[node], part = _parse_length(match), "length"
        elif token == ":" and part != "length":
            part = "colon"
        elif (token == "(" and part == "start") or (token == "," and node):
            parents.append(node if token == "(" else parents[node])
            lengths.append(nan)
            node, part = len(parents) - 1, "start"
        elif token == ")" and node:
            node, part = parents[node], "children"
        elif token == ";" and not node:
            is_finished = True
        elif part in ("start", "children") and token not in "(),:;[]'\"":
            if part == "start":
                tip_names[node] = token[1:-1].replace("''", "'") if token[0] in "'\"" else token.rstrip()
            part = "label"
        else:
            _reject_token(match, "a parenthesis, bracket or quote is unmatched, or a comma is missing")
    if node or part == "colon" or len(parents) == 1:
        raise InputError("`tree` is incomplete. It must be in Newick format, such as ((a:1,b:2):1,c:3);", field="tree")
    return Tree(parents, lengths, tip_names)


def _parse_length(match: re.Match[str]) -> float:
    try:
        length = float(match[0])
    except ValueError:
        length = nan
    if not isfinite(length):
        _reject_token(match, "a branch length must be a finite number")
    return length


def _reject_token(match: re.Match[str], reason: str) -> NoReturn:
    detail = f"`tree` is not valid Newick at character {match.start() + 1:,}, {format_value(match[0])}: {reason}."
    raise InputError(detail, field="tree")
