"""The `ordina` command."""
