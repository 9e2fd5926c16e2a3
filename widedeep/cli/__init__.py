"""The `widedeep` command."""
