/** Icons and buttons. */

import { Component, h } from "preact";
import type { Strings } from "./strings.js";

const PATHS = {
  spark: "m12 3 2.3 6.7L21 12l-6.7 2.3L12 21l-2.3-6.7L3 12l6.7-2.3z",
  close: "M6 6l12 12M18 6 6 18",
  plus: "M12 5v14M5 12h14",
  clock: "M12 3a9 9 0 1 0 .01 0M12 7v5l3 2",
  help: "M12 3a9 9 0 1 0 .01 0M9.5 9.5A2.5 2.5 0 1 1 12 12v1M12 17h.01",
  alert: "M12 3a9 9 0 1 0 .01 0M12 8v5M12 16h.01",
  ban: "M12 3a9 9 0 1 0 .01 0M6 6l12 12",
  spinner: "M12 3a9 9 0 1 0 9 9",
  check: "m5 12 5 5 9-10",
  up: "M12 19V5m-6 6 6-6 6 6",
  down: "m6 9 6 6 6-6",
  back: "m15 6-6 6 6 6",
  stop: "M7 7h10v10H7z",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  retry: "M4 4v5h5M4.5 9A8 8 0 1 1 4 13",
  plug: "M9 3v5m6-5v5M6 8h12v4a6 6 0 0 1-12 0zm6 10v3",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
};

export type IconName = keyof typeof PATHS;

export const Icon = ({ name }: { name: IconName }) => (
  <svg viewBox="0 0 24 24" aria-hidden="true" data-icon={name}>
    <path d={PATHS[name]} />
  </svg>
);

interface ButtonProps {
  label: string;
  /** With an icon, the label becomes the tooltip and the accessible name. */
  icon?: IconName;
  look?: string;
  /** It stays focusable, so the keyboard does not lose its place. */
  disabled?: boolean;
  onClick(): void;
}

export const Button = ({ label, icon, look = "", disabled, onClick }: ButtonProps) => (
  <button
    type="button"
    class={`${icon ? "icon" : "button"} ${look}`}
    part={`button ${look}`}
    aria-label={icon && label}
    title={icon && label}
    aria-disabled={disabled || undefined}
    onClick={() => disabled || onClick()}
  >
    {icon ? <Icon name={icon} /> : label}
  </button>
);

const COPIED_MS = 1500;

export class Copy extends Component<{ text: string; label: string; strings: Strings }, { copied?: boolean }> {
  render() {
    const { text, label, strings } = this.props;
    const { copied } = this.state;
    const copy = async () => {
      await navigator.clipboard.writeText(text);
      this.setState({ copied: true });
      setTimeout(() => this.setState({ copied: false }), COPIED_MS);
    };
    return <Button icon={copied ? "check" : "copy"} label={copied ? strings.copied : label} onClick={copy} />;
  }
}
