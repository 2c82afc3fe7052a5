/** Declarative forms. A handle does not say that it is one, so the form has to be found. */

import type { Tool } from "../wire.js";
import type { Handle } from "./native.js";

function* formsIn(root: Document | ShadowRoot): Generator<HTMLFormElement> {
  for (const element of root.querySelectorAll("*")) {
    if (element.localName === "form") yield element as HTMLFormElement;
    if (element.shadowRoot) yield* formsIn(element.shadowRoot);
  }
}

/** Finds handles' forms, walking each document at most once. Closed shadow roots cannot be searched. */
export function formFinder(): (handle: Handle) => HTMLFormElement | undefined {
  const found = new Map<Window, HTMLFormElement[]>();
  return (handle) => {
    const owner = handle.window ?? window;
    if (handle.annotations?.readOnlyHint === true) return;
    try {
      if (!found.has(owner)) found.set(owner, [...formsIn(owner.document)]);
    } catch {
      return; // Another origin's document.
    }
    // The description tells a form from a script's tool that took the name first.
    return found
      .get(owner)
      ?.find(
        (form) =>
          form.getAttribute("toolname") === handle.name &&
          form.getAttribute("tooldescription") === handle.description,
      );
  };
}

/** By their `autocomplete` too, since a "show password" button turns the field into plain text. */
function passwordNames(form: HTMLFormElement): string[] {
  // A field named "elements" would hide the form's own property.
  const fields: HTMLFormControlsCollection = Reflect.get(Object.getPrototypeOf(form), "elements", form);
  return [...fields]
    .filter((field) => field.matches("[type=password], [autocomplete$=-password]"))
    .map((field) => field.getAttribute("name") ?? "");
}

/** The tool marked as a form, with its password fields taken out of the schema. */
export function asForm(tool: Tool, form: HTMLFormElement): Tool {
  const withheld = passwordNames(form);
  const { properties = {}, required = [] } = tool.schema as { properties?: object; required?: string[] };
  const schema = {
    ...tool.schema,
    properties: Object.fromEntries(Object.entries(properties).filter(([name]) => !withheld.includes(name))),
    required: required.filter((name) => !withheld.includes(name)),
  };
  return { ...tool, schema, withheld, form: form.hasAttribute("toolautosubmit") ? "auto" : "manual" };
}

/** What the form will submit besides `input`. A password that is filled in shows as dots. */
export function otherValues(form: HTMLFormElement, input: object): [name: string, value: string][] {
  const secret = passwordNames(form);
  return [...new FormData(form)]
    .map(([name, value]): [string, string] => [name, typeof value === "string" ? value : value.name])
    .filter(([name, value]) => value && !Object.hasOwn(input, name))
    .map(([name, value]) => [name, secret.includes(name) ? "••••••••" : value]);
}
