"""The MCP bridge: the tools of open pages, for MCP clients."""
