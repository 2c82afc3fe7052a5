// The AI SDK as its "Chatbot Tool Usage" guide has it, on Node's own server. The page's tools run in the client.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import {
  convertToModelMessages,
  jsonSchema,
  pipeUIMessageStreamToResponse,
  streamText,
  toUIMessageStream,
} from "ai";

const [name, baseURL] = process.argv.slice(2);
const [provider, id] = name.split("/");
const settings = { baseURL, apiKey: "none" };
const model = {
  openai: () => createOpenAI(settings).chat(id),
  anthropic: () => createAnthropic({ ...settings, baseURL: `${baseURL}/v1` })(id),
  gemini: () => createGoogleGenerativeAI(settings)(id),
}[provider]();

const server = createServer(async (request, response) => {
  const { messages, tools } = await json(request);
  const result = streamText({
    model,
    messages: await convertToModelMessages(messages),
    tools: Object.fromEntries(
      tools.map(({ name, description, schema }) => [name, { description, inputSchema: jsonSchema(schema) }]),
    ),
  });
  await pipeUIMessageStreamToResponse({ response, stream: toUIMessageStream({ stream: result.stream }) });
});
server.keepAliveTimeout = 60_000;
server.listen(0, "127.0.0.1", () => console.error(`serving http://127.0.0.1:${server.address().port}/`));
