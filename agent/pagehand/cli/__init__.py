"""The `pagehand` command. Each command imports what it needs inside its function, for a quick start."""

from importlib import import_module

import click

from pagehand.core.errors import PagehandError

SETUP_FAILED = 3
"""The exit code when nothing could be tried. 1 is a failed tool or check, and 2 is wrong usage."""

_COMMANDS = {
    "playground": "playground:playground",
    "serve": "serve:serve",
    "export": "serve:export",
    "mcp": "mcp:mcp",
    "token": "token:token",
    "list": "operate:list_tools",
    "call": "operate:call",
    "shell": "operate:shell",
    "ask": "operate:ask",
    "probe": "check:probe",
    "verify": "check:verify",
    "eval": "check:evaluate",
}


class _SetupFailed(click.ClickException):
    exit_code = SETUP_FAILED


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, name = _COMMANDS[cmd_name].split(":")
        command: click.Command = getattr(import_module(f"pagehand.cli.{module}"), name)
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except PagehandError as error:
            from pagehand.cli.output import inert

            raise _SetupFailed(inert(str(error))) from None


@click.group(cls=_Commands)
@click.version_option(package_name="pagehand")
def main() -> None:
    """A text assistant for a web app's WebMCP tools, and the means to call and test them."""
