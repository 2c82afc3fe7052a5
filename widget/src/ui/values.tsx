/** Arguments as labelled values, with nothing in them out of sight. */

import { type ComponentChild, h } from "preact";
import type { Strings } from "./strings.js";

/** The part of JSON Schema that labels and fields are made from. The page wrote it, so any of it may be amiss. */
export interface Schema {
  type?: unknown;
  title?: unknown;
  description?: unknown;
  format?: unknown;
  const?: unknown;
  enum?: unknown;
  anyOf?: unknown;
  oneOf?: unknown;
  required?: unknown;
  items?: Schema;
  properties?: Record<string, Schema | undefined>;
}

/** Controls, odd spaces and whatever draws nothing, except the joiners that are part of an emoji. */
const UNSEEN =
  /((?![ \n\t]|(?<=\p{ExtPict})\ufe0f|(?<=[\p{ExtPict}\p{EMod}]\ufe0f?)\u200d\p{ExtPict})[\p{C}\p{Z}\p{DI}\u2800])/u;

export const visible = (text: string): ComponentChild =>
  text
    .split(UNSEEN)
    .map((part, index) =>
      index % 2
        ? h("mark", null, `U+${part.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`)
        : part,
    );

export function labelOf(name: string, schema?: Schema): string {
  if (schema?.title && typeof schema.title === "string") return schema.title;
  const words = name.replace(/(?<=[a-z])[A-Z](?![A-Z])/g, (letter) => ` ${letter.toLowerCase()}`);
  return words.replace(/(?<=.)_/g, " ").replace(/^./, (letter) => letter.toUpperCase());
}

/** A choice's words, where the schema has them, as it does for a form's options. */
export function choiceTitle(value: unknown, schema?: Schema): string | undefined {
  const choices = [schema?.anyOf ?? schema?.oneOf].flat() as (Schema | undefined)[];
  const title = choices.find((choice) => choice?.const === value)?.title;
  return title && `${title}`.toLowerCase() !== `${value}`.toLowerCase() ? `${title} (${value})` : undefined;
}

function draw(value: unknown, schema: Schema | undefined, strings: Strings): ComponentChild {
  if (typeof value === "boolean") return value ? strings.yes : strings.no;
  if (value === null || value === "" || (typeof value === "object" && !Object.keys(value).length))
    return <i>{strings.empty}</i>;
  if (Array.isArray(value))
    return <ul>{value.map((each) => h("li", null, draw(each, schema?.items, strings)))}</ul>;
  if (typeof value === "object")
    return <Values entries={Object.entries(value)} schema={schema} strings={strings} />;
  return <bdi>{visible(choiceTitle(value, schema) ?? String(value))}</bdi>;
}

export function Values(props: { entries: [string, unknown][]; schema?: Schema; strings: Strings }) {
  return (
    props.entries.length > 0 && (
      <dl>
        {props.entries.map(([name, value]) => {
          const schema = props.schema?.properties?.[name];
          return [
            <dt title={name}>{visible(labelOf(name, schema))}</dt>,
            <dd>{draw(value, schema, props.strings)}</dd>,
          ];
        })}
      </dl>
    )
  );
}
