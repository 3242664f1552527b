"""The `factormap` command."""

from factormap.cli.commands import main

__all__ = ["main"]
