/** The model's text as DOM nodes. It can become no markup and cause no request. */

import type { BlockNode, InlineNode, MarkdownExtension, TableCellNode } from "@tanstack/markdown";
import { parseMarkdown } from "@tanstack/markdown/parser";
import { Component, type ComponentChild, h } from "preact";
import { Copy } from "./controls.js";
import type { Strings } from "./strings.js";

const TAGS: Record<string, string> = {
  paragraph: "p",
  blockquote: "blockquote",
  strong: "strong",
  emphasis: "em",
  strike: "s",
  break: "br",
  thematicBreak: "hr",
};

/** Where the parser's profile differs from what models write: bare addresses, and `2 * 3 * 4`. */
const chatProfile: MarkdownExtension = {
  name: "chat",
  inlineParser: {
    markers: "h*",
    parse({ source, index, inLink }) {
      const pattern = /(?<=\s)\*(?=\s)|\bhttps?:\/\/[^\s<>]*[\w/=]/y;
      pattern.lastIndex = index;
      const value = pattern.exec(source)?.[0];
      if (!value) return;
      const text = { type: "text", value } as const;
      const node: InlineNode =
        value === "*" || inLink ? text : { type: "link", href: value, children: [text] };
      return { node, length: value.length };
    },
  },
};

/** Replacing a node's text would drop the visitor's selection in it, so streamed text is appended. */
function grow(element: Element | null, value: string): void {
  const node = element?.firstChild as Text | null;
  if (node && value.startsWith(node.data)) node.appendData(value.slice(node.length));
  else element?.replaceChildren(value);
}

const text = (value: string, tag = "span") =>
  h(tag, { ref: (element: Element | null) => grow(element, value) });

function link(href: string, children: ComponentChild): ComponentChild {
  const url = URL.parse(href, document.baseURI);
  if (!href || !url || !/^(https?|mailto|tel):$/.test(url.protocol)) return children;
  return (
    <a href={url.href} title={url.href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

/** It scrolls sideways, so the keyboard must be able to reach it. */
const scroller = (tag: string, child: ComponentChild) => h(tag, { class: "wide", tabIndex: 0 }, child);

function draw(node: BlockNode | InlineNode, strings: Strings): ComponentChild {
  const all = (nodes: (BlockNode | InlineNode)[]) => nodes.map((each) => draw(each, strings));
  switch (node.type) {
    case "text":
      return text(node.value);
    case "inlineCode":
      return text(node.value, "code");
    case "link":
      return link(node.href, all(node.children));
    case "image":
      return node.alt;
    case "heading":
      return <h3>{all(node.children)}</h3>;
    case "code":
      return (
        <div class="code" part="code">
          <div>
            {node.lang}
            <Copy text={node.value} label={strings.copyCode} strings={strings} />
          </div>
          {scroller("pre", text(node.value, "code"))}
        </div>
      );
    case "list":
      return h(
        node.ordered ? "ol" : "ul",
        { start: node.start },
        node.items.map((item) => h("li", { "data-checked": item.checked }, all(item.children))),
      );
    case "table": {
      const row = (cells: TableCellNode[], tag: string) =>
        h(
          "tr",
          null,
          cells.map((cell, column) => h(tag, { align: node.align[column] }, all(cell.children))),
        );
      return scroller(
        "div",
        <table>
          <thead>{row(node.header, "th")}</thead>
          <tbody>{node.rows.map((cells) => row(cells, "td"))}</tbody>
        </table>,
      );
    }
    case "footnoteReference":
      return <sup>{node.number}</sup>;
    case "footnotes":
      return <ol>{node.items.map((item) => h("li", null, all(item.children)))}</ol>;
    default:
      return h(TAGS[node.type] ?? "span", null, "children" in node && all(node.children));
  }
}

const parse = (source: string) =>
  parseMarkdown(source, { frontmatter: false, headingIds: false, extensions: [chatProfile] }).children;

interface BlockProps {
  node: BlockNode;
  json: string;
  strings: Strings;
}

/** While text streams, only the block that it changes is drawn again. */
class Block extends Component<BlockProps> {
  shouldComponentUpdate({ json, strings }: BlockProps) {
    return json !== this.props.json || strings !== this.props.strings;
  }

  render() {
    return draw(this.props.node, this.props.strings);
  }
}

export const Markdown = ({ source, strings }: { source: string; strings: Strings }) => (
  <div class="prose" dir="auto">
    {parse(source).map((node) => h(Block, { node, json: JSON.stringify(node), strings }))}
  </div>
);

function words(node: unknown): string {
  if (Array.isArray(node)) return node.map(words).join("");
  const { type, value, alt, children, items, header, rows } = node as Record<string, string>;
  const inside = value ?? alt ?? words(children ?? items ?? (header ? [header, rows] : []));
  return /paragraph|heading|code|Cell|break/.test(type as string) ? `${inside}\n` : inside;
}

/** The words without their marks, for a screen reader. */
export const plainText = (source: string) => words(parse(source)).trim();
