"""The `eairl` command, one thin module a subcommand."""
