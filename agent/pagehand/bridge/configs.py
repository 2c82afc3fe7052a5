"""The configuration that makes each common client start `pagehand mcp`."""

import json
import shlex
from collections.abc import Sequence

PLACES = {
    "claude-code": "Run this:",
    "claude-desktop": "Merge this into claude_desktop_config.json (Settings, Developer, Edit Config):",
    "cline": "Merge this into cline_mcp_settings.json (MCP Servers, Configure):",
    "codex": "Add this to ~/.codex/config.toml:",
    "cursor": "Merge this into ~/.cursor/mcp.json:",
    "vscode": "Merge this into .vscode/mcp.json:",
    "windsurf": "Merge this into ~/.codeium/windsurf/mcp_config.json:",
}


def configuration(client: str, command: Sequence[str]) -> str:
    program, *arguments = command
    if client == "claude-code":
        return shlex.join(["claude", "mcp", "add", "pagehand", "--", *command])
    if client == "codex":
        program, listed = (json.dumps(each, ensure_ascii=False) for each in (program, arguments))
        return f"[mcp_servers.pagehand]\ncommand = {program}\nargs = {listed}"
    server = {"command": program, "args": arguments}
    if client == "vscode":
        return json.dumps({"servers": {"pagehand": {"type": "stdio", **server}}}, indent=2)
    return json.dumps({"mcpServers": {"pagehand": server}}, indent=2)
