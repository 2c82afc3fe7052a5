// The browser checks no argument against its schema, so each action checks its own.

export function checkText(value, what, most) {
  if (typeof value !== "string") throw new Error(`The ${what} must be text.`);
  const text = value.trim();
  if (!text) throw new Error(`The ${what} cannot be blank.`);
  if ([...text].length > most) throw new Error(`The ${what} can have at most ${most} characters.`);
  return text;
}

export function checkChoice(value, what, choices) {
  if (!choices.includes(value)) throw new Error(`The ${what} must be one of: ${choices.join(", ")}.`);
  return value;
}
