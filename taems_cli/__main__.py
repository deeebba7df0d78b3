"""`python -m taems_cli`: the `taems` command, for when it is not on the path."""

from taems_cli.main import main

main()
