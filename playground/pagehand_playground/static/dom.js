export const $ = (selector, root = document) => root.querySelector(selector);

/** An element with these properties and children. Strings become text, never markup. */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Runs `action` with the form's fields on submit, and shows what it throws in the form's `.problem`. */
export function onSubmit(form, action) {
  form.onsubmit = (event) => {
    event.preventDefault();
    try {
      $(".problem", form).textContent = "";
      action(Object.fromEntries(new FormData(form)));
    } catch (error) {
      $(".problem", form).textContent = error.message;
    }
  };
}
