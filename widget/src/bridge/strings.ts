/** The words of the MCP view, which the element's `strings` replace like the chat's. */

export const bridgeEnglish = {
  mcpIntro:
    "Let an MCP client, such as Claude or Cursor, use this tab's tools. Changes still need your approval.",
  mcpToken: "Pairing token",
  mcpTokenHint: "To get one, ask the client to pair a page.",
  mcpConnect: "Connect",
  mcpTitle: "MCP clients",
  mcpClose: "Close",
  mcpConnecting: "Connecting…",
  mcpConnected: "Connected to MCP",
  mcpReach: "Your MCP clients can use this tab's tools.",
  mcpPrefix: "Their names start with {}",
  mcpDisconnect: "Disconnect",
  mcpEnded: "This tab is no longer paired.",
  mcpUnreachable: "The server could not be reached.",
  mcpAsking: "{} needs your approval",
  mcpCalls: "Recent calls",
  mcpTokens: "Your clients' tokens",
  mcpTokensHint: "A client needs a token of its own. It reaches only the tabs that you pair on this site.",
  mcpClientName: "Client name",
  mcpCreate: "Create token",
  mcpAddress: "Address",
  mcpBearer: "Bearer token",
  mcpOnce: "The token is shown only now.",
  mcpRevoke: "Revoke",
};

export type BridgeStrings = typeof bridgeEnglish;
