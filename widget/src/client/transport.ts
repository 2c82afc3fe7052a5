/** The two ways to carry the same messages: a WebSocket, or an event stream with POSTs going the other way. */

import type { Outbound } from "../wire.js";

export interface Wiring {
  endpoint: string;
  hello: string;
  receive(messages: Outbound[]): void;
  closed(): void;
  /** Aborting it closes the transport. */
  signal: AbortSignal;
}

export type Send = (frame: string) => void;

export function openSocket({ endpoint, hello, receive, closed, signal }: Wiring): Send {
  const socket = new WebSocket(`${endpoint.replace(/^http/, "ws")}/socket`);
  socket.addEventListener("open", () => socket.send(hello), { signal });
  socket.addEventListener("message", (event) => receive(JSON.parse(event.data)), { signal });
  socket.addEventListener("close", closed, { signal });
  signal.addEventListener("abort", () => socket.close());
  return (frame) => socket.send(frame);
}

export function openStream({ endpoint, hello, receive, closed, signal }: Wiring): Send {
  let secret = "";
  let count = 0;
  let posting: Promise<unknown> = Promise.resolve();
  const reading = new AbortController();
  // As on a socket, what was sent before the close still arrives.
  signal.addEventListener("abort", () => posting.then(() => reading.abort()));
  const post = async (path: string, body: string, until?: AbortSignal) => {
    const response = await fetch(`${endpoint}/${path}`, { method: "POST", body, signal: until });
    if (!response.ok || !response.body) throw new Error(response.statusText);
    return response.body;
  };
  const read = async () => {
    const { EventSourceParserStream } = await import("eventsource-parser/stream");
    const body = await post("stream", hello, reading.signal);
    const reader = body
      .pipeThrough(new TextDecoderStream())
      .pipeThrough(new EventSourceParserStream())
      .getReader();
    for (let next = await reader.read(); !next.done && !signal.aborted; next = await reader.read()) {
      const messages: Outbound[] = JSON.parse(next.value.data);
      if (messages[0]?.type === "channel") secret = messages[0].secret;
      receive(messages);
    }
  };
  const end = () => signal.aborted || closed();
  read().then(end, end);
  return (frame) => {
    const body = `${secret} ${count++}\n${frame}`;
    posting = posting.then(() => post("send", body)).catch(end);
  };
}
