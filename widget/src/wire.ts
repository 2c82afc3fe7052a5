// Generated from the Python definitions by scripts/wire_types.py. Do not edit.

export interface Tool {
  name: string;
  frame?: string;
  title?: string;
  description?: string;
  schema?: Record<string, unknown>;
  origin?: string;
  read_only?: boolean;
  consequential?: boolean;
  untrusted?: boolean;
  form?: "" | "auto" | "manual";
  withheld?: string[];
}

export interface TicketRequest {
  device?: string | null;
}

export interface Grant {
  ticket: string;
  visitor: string;
  seconds: number;
  message_chars: number;
  catalog_bytes: number;
  result_bytes: number;
  call_seconds: number;
}

export interface PairingRequest {
  ticket: string;
  action: "list" | "mint" | "pair" | "revoke" | "unpair";
  value?: string;
}

export interface ClientToken {
  id: string;
  name: string;
  created: number;
}

export interface PairingReply {
  secret: string;
  clients: ClientToken[] | null;
}

export interface Message {
  type: "message";
  at: number;
  id: string;
  text: string;
}

export interface Context {
  language?: string;
  time_zone?: string;
  title?: string;
  path?: string;
  state?: string;
}

export interface Located {
  type: "located";
  at: number;
  context: Context;
}

export interface Outcome {
  status: "cancelled" | "denied" | "error" | "ok" | "stale" | "unknown";
  content?: string;
}

export interface Call {
  id: string;
  name: string;
  frame?: string;
  arguments?: Record<string, unknown>;
  title?: string;
  untrusted?: boolean;
  fingerprint?: string;
  outcome?: Outcome | null;
  replay?: Record<string, unknown>;
}

export interface Usage {
  input?: number;
  cached?: number;
  output?: number;
  cost?: number | null;
}

export interface Step {
  type: "step";
  at: number;
  text?: string;
  calls?: Call[];
  model?: string;
  usage?: Usage;
  replay?: Record<string, unknown>;
}

export interface Asked {
  type: "asked";
  at: number;
  call: string;
  card: string;
  tool: Tool;
  revision: string;
  changed?: boolean;
}

export interface Edited {
  type: "edited";
  at: number;
  call: string;
  arguments: Record<string, unknown>;
  by: string;
}

export interface Decided {
  type: "decided";
  at: number;
  call: string;
  card: string;
  approved: boolean;
  revision: string;
  by: string;
}

export interface Sent {
  type: "sent";
  at: number;
  call: string;
  revision: string;
  basis: "approval" | "hint" | "policy";
  deadline: number | null;
}

export interface Returned {
  type: "returned";
  at: number;
  call: string;
}

export interface Result {
  type: "result";
  at: number;
  call: string;
  status: "cancelled" | "denied" | "error" | "ok" | "stale" | "unknown";
  content?: string;
}

export interface Ended {
  type: "ended";
  at: number;
  reason: "done" | "error" | "interrupted" | "spending" | "steps" | "stopped";
  detail?: string;
  partial?: string;
  usage?: Usage;
}

export interface Retried {
  type: "retried";
  at: number;
}

export interface Claimed {
  type: "claimed";
  at: number;
  owner: string;
  tab: string;
}

export interface Hello {
  type: "hello";
  ticket: string;
  conversation: string;
  tab: string;
  peek?: boolean;
}

export interface Attach {
  type: "attach";
  ticket: string;
  credential: string;
}

export interface Renew {
  type: "renew";
  ticket: string;
}

export interface Offer {
  type: "offer";
  revision: string;
  addresses: Record<string, string>;
  context: Context;
  tools?: Tool[];
}

export interface Say {
  type: "say";
  id: string;
  text: string;
}

export interface Decide {
  type: "decide";
  id: string;
  approved: boolean;
  revision: string;
}

export interface Edit {
  type: "edit";
  id: string;
  arguments: Record<string, unknown>;
}

export interface Report {
  type: "report";
  id: string;
  outcome: Outcome | null;
}

export interface Stop {
  type: "stop";
}

export interface Retry {
  type: "retry";
  id: string;
}

export interface Browse {
  type: "browse";
}

export interface Survey {
  type: "survey";
}

export interface Delete {
  type: "delete";
  id: string;
}

export interface Welcome {
  type: "welcome";
  conversation: string;
  events: Event[];
  scripted: boolean;
}

export interface Attached {
  type: "attached";
  label: string;
}

export interface Proposed {
  type: "proposed";
  call: string;
  client: string;
}

export interface Recorded {
  type: "recorded";
  events: Event[];
}

export interface Delta {
  type: "delta";
  text: string;
}

export interface Order {
  call: string;
  name: string;
  frame: string;
  arguments: Record<string, unknown>;
  revision: string;
  basis: "approval" | "hint" | "policy";
}

export interface Run {
  type: "run";
  order: Order;
}

export interface Recall {
  type: "recall";
  call: string;
}

export interface Cancel {
  type: "cancel";
  call: string;
}

export interface Summary {
  id: string;
  title: string;
  updated: number;
}

export interface Conversations {
  type: "conversations";
  conversations: Summary[];
}

export interface Ability {
  name: string;
  title: string;
  description: string;
  asks: boolean;
}

export interface Abilities {
  type: "abilities";
  abilities: Ability[];
}

export interface Refusal {
  type: "refusal";
  reason: string;
  id?: string;
}

export interface Notice {
  type: "notice";
  text: string;
}

export interface Channel {
  type: "channel";
  secret: string;
}

export interface Ping {
  type: "ping";
}

export interface Bye {
  type: "bye";
  cause: "deleted" | "elsewhere" | "identity" | "protocol" | "restart" | "setup" | "store" | "unpaired";
  reason?: string;
}

export type Event = Message | Located | Step | Asked | Edited | Decided | Sent | Returned | Result | Ended | Retried | Claimed;

export type Inbound = Hello | Attach | Renew | Offer | Say | Decide | Edit | Report | Stop | Retry | Browse | Survey | Delete;

export type Outbound = Welcome | Attached | Proposed | Recorded | Delta | Run | Recall | Cancel | Conversations | Abilities | Refusal | Notice | Channel | Ping | Bye;
