/** Fields made from a tool's schema, loaded at the first Edit. The server validates what they give. */

import { Component, createRef, h } from "preact";
import type { CardProps } from "./card.js";
import { Button } from "./controls.js";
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
  if (type !== "string") return json(props);
  const onInput = edits((field) => onChange(field.value || (required ? "" : undefined)));
  if (schema.format === "date" && /^(\d{4}-\d\d-\d\d)?$/.test(defaultValue))
    return <input type="date" defaultValue={defaultValue} onInput={onInput} />;
  const Tag = /\n|.{40}/.test(defaultValue) ? "textarea" : "input";
  return <Tag dir="auto" defaultValue={defaultValue} onInput={onInput} />;
}

interface EditorProps extends CardProps {
  onEdit(input: Record<string, unknown>): void;
  onCancel(): void;
  /** The editor is going while it has the focus. */
  onLeave(): void;
}

export class Editor extends Component<EditorProps> {
  readonly #form = createRef<HTMLFormElement>();
  /** Only what the visitor touched, so that every other argument stays exactly as it was. */
  readonly #changes = new Map<string, unknown>();

  componentDidMount() {
    this.#form.current?.querySelector<Control>("input, select, textarea")?.focus();
  }

  componentWillUnmount() {
    if (this.#form.current?.matches(":focus-within")) this.props.onLeave();
  }

  #save = (event: Event) => {
    event.preventDefault();
    const entries = new Map([...Object.entries(this.props.arguments), ...this.#changes]);
    if (!this.#changes.size) this.props.onCancel();
    else this.props.onEdit(Object.fromEntries([...entries].filter(([, value]) => value !== undefined)));
  };

  #escape = (event: KeyboardEvent) => {
    if (event.key !== "Escape" || event.isComposing) return;
    event.preventDefault();
    this.props.onCancel();
  };

  #field(name: string) {
    const { tool, arguments: input, strings } = this.props;
    const parent: Schema = tool.schema ?? {};
    const schema = parent.properties?.[name] ?? {};
    return (
      // biome-ignore lint/a11y/noLabelWithoutControl: control() makes it.
      <label key={name}>
        <span>{visible(labelOf(name, schema))}</span>
        {control({
          schema,
          strings,
          value: Object.hasOwn(input, name) ? input[name] : undefined,
          required: [parent.required].flat().includes(name),
          onChange: (value) => this.#changes.set(name, value),
        })}
        {typeof schema.description === "string" && <small>{schema.description}</small>}
      </label>
    );
  }

  render() {
    const { tool, arguments: input, strings, fault, answering, onCancel } = this.props;
    const names = Object.keys({ ...(tool.schema?.properties as object), ...input });
    return (
      <form class="editor" ref={this.#form} onSubmit={this.#save} onKeyDown={this.#escape}>
        {names.map((name) => this.#field(name))}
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
