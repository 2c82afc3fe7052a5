/** The tag's types in React's JSX. Where React is not installed, the augmentation is ignored. */

// biome-ignore lint/suspicious/noTsIgnore: the error comes only where React is not installed.
/** @ts-ignore */
import type { DetailedHTMLProps, HTMLAttributes } from "react";
import type { PagehandEventMap } from "./contract.js";
import type { PagehandChat } from "./element.js";

type Properties = "endpoint" | "inline" | "token" | "context" | "strings" | "renderCard" | "renderResult";

export type PagehandAttributes = Partial<Pick<PagehandChat, Properties>> & {
  greeting?: string;
  /** A JSON array of strings. */
  suggestions?: string;
  "frame-origins"?: string;
  mcp?: "" | "only";
} & { [Name in keyof PagehandEventMap as `on${Name}`]?: (event: PagehandEventMap[Name]) => void };

type ReactAttributes = PagehandAttributes & DetailedHTMLProps<HTMLAttributes<PagehandChat>, PagehandChat>;

declare module "react" {
  namespace JSX {
    interface IntrinsicElements {
      "pagehand-chat": ReactAttributes;
    }
  }
}
