"""Print the command reference: `python scripts/command_reference.py > docs/commands.md`."""

import click

from pagehand.cli import main

root = click.Context(main, info_name="pagehand", terminal_width=100)
print("# Command reference\n")
print("Each command's `--help`. [The command line](command-line.md) explains how to use them.")
for name in main.list_commands(root):
    command = main.get_command(root, name)
    assert command
    print(f"\n## {name}\n\n```text\n{command.get_help(click.Context(command, root, name))}\n```")
