"""The `taems` command, the demo and the report."""
