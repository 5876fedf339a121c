// The tools that the conformance suite asks for, as a server of the official SDK.

import { setTimeout } from "node:timers/promises";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const names = [
  "test_simple_text",
  "test_error_handling",
  "test_tool_with_progress",
  "test_reconnection",
];
const tools = names.map((name) => ({ name, inputSchema: { type: "object" } }));
tools.push({
  name: "json_schema_2020_12_tool",
  inputSchema: {
    $schema: "https://json-schema.org/draft/2020-12/schema",
    type: "object",
    $defs: { address: { type: "object" } },
    properties: { address: { $ref: "#/$defs/address" } },
    additionalProperties: false,
  },
});

const server = new Server({ name: "fixtures", version: "1" }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, () => ({ tools }));
server.setRequestHandler(CallToolRequestSchema, async ({ params: { name } }) => {
  await setTimeout(name === "test_tool_with_progress" ? 2500 : 0);
  return { content: [{ type: "text", text: name }], isError: name === "test_error_handling" };
});
await server.connect(new StdioServerTransport());
