/** Lists and calls with the TypeScript SDK. Its argument is JSON: a `url`, or a stdio server's command. */

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const { url, ...server } = JSON.parse(process.argv[2]);
const headers = { Authorization: `Bearer ${process.env.PAGEHAND_TOKEN}` };
const client = new Client({ name: "TypeScript client", version: "1" });
await client.connect(
  url
    ? new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } })
    : new StdioClientTransport({ ...server, env: process.env }),
);
const { tools } = await client.listTools();
const named = (ending) => tools.find(({ name }) => name.endsWith(ending)).name;
const read = await client.callTool({ name: named("_list_projects") });
const write = await client.callTool({ name: named("_create_project"), arguments: { name: process.argv[3] } });
console.log(JSON.stringify({ read, write }));
await client.close();
