/** Fields made from a tool's schema, loaded at the first Edit. The server validates what they give. */

import { Component, type ComponentChild, createRef, h } from "preact";
import { adopt } from "../element/styles.js";
import type { CardProps } from "./card.js";
import { Button } from "./controls.js";
import css from "./editor.css";
import type { Strings } from "./strings.js";
import { choiceTitle, labelOf, type Schema, visible } from "./values.js";

interface FieldProps {
  schema: Schema;
  value: unknown;
  required: boolean;
  strings: Strings;
  /** `undefined` leaves the argument out. */
  onChange(value: unknown): void;
}

type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

const edits = (handle: (control: Control) => void) => (event: Event) => handle(event.target as Control);

function choice({ schema, value, required, strings, onChange }: FieldProps, choices: unknown[]) {
  const options = required && choices.includes(value) ? choices : [undefined, ...choices];
  const words = (option: unknown) =>
    typeof option === "boolean"
      ? strings[option ? "yes" : "no"]
      : (choiceTitle(option, schema) ?? String(option ?? ""));
  return (
    <select onInput={edits((control) => onChange(options[(control as HTMLSelectElement).selectedIndex]))}>
      {options.map((option) => h("option", { defaultSelected: option === value }, words(option)))}
    </select>
  );
}

function json({ value, strings, onChange }: FieldProps) {
  const read = (control: Control) => {
    try {
      onChange(control.value.trim() ? JSON.parse(control.value) : undefined);
      control.setCustomValidity("");
    } catch {
      control.setCustomValidity(strings.invalidJson);
    }
  };
  return (
    <textarea class="json" dir="ltr" defaultValue={JSON.stringify(value, null, 2)} onInput={edits(read)} />
  );
}

/** A list of words is edited one to a line, where that can hold it exactly. */
function lines({ schema, value = [], required, strings, onChange }: FieldProps) {
  const plain = Array.isArray(value) && value.every((each) => typeof each === "string" && /^.+$/.test(each));
  if (!plain || schema.items?.type !== "string") return;
  const read = (control: Control) => onChange(control.value.match(/.+/g) ?? (required ? [] : undefined));
  return [
    <textarea key="lines" dir="auto" defaultValue={value.join("\n")} onInput={edits(read)} />,
    <small key="hint">{strings.perLine}</small>,
  ];
}

function control(props: FieldProps) {
  const { schema, value, required, onChange } = props;
  const type = [schema.type ?? typeof value].flat().find((each) => each !== "null");
  const defaultValue = String(value ?? "");
  if (Array.isArray(schema.enum) && schema.enum.every((each) => each === null || typeof each !== "object"))
    return choice(props, schema.enum);
  if (type === "boolean") return choice(props, [true, false]);
  if (type === "number" || type === "integer") {
    const onInput = edits((field) => onChange(field.value ? Number(field.value) : undefined));
    return <input type="number" step="any" defaultValue={defaultValue} onInput={onInput} />;
  }
  if (type !== "string") return (type === "array" && lines(props)) || json(props);
  const onInput = edits((field) => onChange(field.value || (required ? "" : undefined)));
  if (schema.format === "date" && /^(\d{4}-\d\d-\d\d)?$/.test(defaultValue))
    return <input type="date" defaultValue={defaultValue} onInput={onInput} />;
  const Tag = /\n|.{40}/.test(defaultValue) ? "textarea" : "input";
  return <Tag dir="auto" defaultValue={defaultValue} onInput={onInput} />;
}

type Input = Record<string, unknown>;

/** A field for each property. Only what the visitor touches is written to `draft`, so the rest stays exact. */
function fields(parent: Schema, draft: Input, strings: Strings, touched: () => void): ComponentChild {
  return Object.keys({ ...parent.properties, ...draft }).map((name) => {
    const schema = parent.properties?.[name] ?? {};
    const value = Object.hasOwn(draft, name) ? draft[name] : undefined;
    const label = visible(labelOf(name, schema));
    if (value && typeof value === "object" && !Array.isArray(value) && schema.properties)
      return (
        <fieldset key={name}>
          <legend>{label}</legend>
          {fields(schema, value as Input, strings, touched)}
        </fieldset>
      );
    const onChange = (edited: unknown) => {
      draft[name] = edited;
      touched();
    };
    return (
      // biome-ignore lint/a11y/noLabelWithoutControl: control() makes it.
      <label key={name}>
        <span>{label}</span>
        {control({ schema, value, strings, required: [parent.required].flat().includes(name), onChange })}
        {typeof schema.description === "string" && <small>{schema.description}</small>}
      </label>
    );
  });
}

interface EditorProps extends CardProps {
  onEdit(input: Input): void;
  onCancel(): void;
  /** The editor is going while it has the focus. */
  onLeave(): void;
}

export class Editor extends Component<EditorProps> {
  readonly #form = createRef<HTMLFormElement>();
  readonly #draft = structuredClone(this.props.arguments);
  #touched = false;
  /** Made once: the fields keep their own text, and their kind must not follow what is typed. */
  readonly #fields = fields(this.props.tool.schema ?? {}, this.#draft, this.props.strings, () => {
    this.#touched = true;
  });

  componentDidMount() {
    adopt(this.#form.current?.getRootNode() as ShadowRoot, css);
    // Save comes into view too, unless the fields are so many that the first would leave it.
    this.#form.current?.parentElement?.scrollIntoView({ block: "nearest" });
    this.#form.current?.querySelector<Control>("input, select, textarea")?.focus();
  }

  componentWillUnmount() {
    if (this.#form.current?.matches(":focus-within")) this.props.onLeave();
  }

  #save = (event: Event) => {
    event.preventDefault();
    // The copy leaves out what was emptied.
    if (this.#touched) this.props.onEdit(JSON.parse(JSON.stringify(this.#draft)));
    else this.props.onCancel();
  };

  #escape = (event: KeyboardEvent) => {
    if (event.key !== "Escape" || event.isComposing) return;
    event.preventDefault();
    this.props.onCancel();
  };

  render() {
    const { strings, fault, answering, onCancel } = this.props;
    return (
      <form class="editor" ref={this.#form} onSubmit={this.#save} onKeyDown={this.#escape}>
        {this.#fields}
        {fault && (
          <p class="note danger" role="alert">
            {fault}
          </p>
        )}
        <div class="actions">
          <Button label={strings.cancel} onClick={onCancel} />
          <button type="submit" class="button primary" part="button primary" aria-disabled={answering}>
            {strings.save}
          </button>
        </div>
      </form>
    );
  }
}
