"""Acting on a frame's elements and looking at them, as a person would."""

from pagehand.browser.frames import Frame

_HELPERS = """
  const visible = (element) => element.checkVisibility({visibilityProperty: true});
  const one = (selector) => {
    const found = document.querySelectorAll(selector);
    if (found.length === 1) return found[0];
    throw `${found.length ? `${found.length} elements match` : "Nothing matches"} ${selector}`;
  };
  const usable = (selector) => {
    const element = one(selector);
    if (!visible(element)) throw `${selector} is not visible`;
    if (element.matches(":disabled")) throw `${selector} is disabled`;
    return element;
  };
  const label = (element) => element.localName + (element.id ? `#${element.id}` : "");
  const toggles = (element) => element.type === "checkbox" || element.type === "radio";
"""


def _script(parameters: str, body: str) -> str:
    return f"function ({parameters}) {{ {_HELPERS} {body} }}"


_AIM = _script(
    "selector",
    """const element = usable(selector);
    element.scrollIntoView({block: "center", inline: "center", behavior: "instant"});
    const box = element.getClientRects()[0];
    const hit = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
    if (hit && !element.contains(hit) && hit.closest("label")?.control !== element) {
      throw `${selector} is covered by ${label(hit)}`;
    }
    return element;""",
)
_FILL = _script(
    "selector, value",
    """const element = usable(selector);
    if (!element.matches("input, textarea, select") || element.readOnly) throw `${selector} cannot be filled`;
    element.focus();
    if (toggles(element)) {
      if (typeof value !== "boolean") throw `${selector} takes true or false`;
      if (element.checked !== value) element.click();
      return;
    }
    const find = (key) => [...(element.options ?? [])].find((each) => each[key] === String(value));
    const option = find("value") ?? find("label");
    element.value = option?.value ?? value;
    if (value !== "" && !option && element.value === "") throw `${selector} does not accept "${value}"`;
    for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, {bubbles: true}));""",
)
_TEXT = _script(
    "selector",
    """return [...document.querySelectorAll(selector)].filter(visible)
      .map((element) => element.innerText ?? element.textContent).join("\\n");""",
)
_VALUE = _script(
    "selector", "const element = one(selector); return toggles(element) ? element.checked : element.value;"
)
_FOCUS = _script(
    "selector",
    'const element = document.activeElement; return element.matches(selector) ? "" : label(element);',
)


async def click(frame: Frame, selector: str) -> None:
    handle = await frame.element(_AIM, selector)
    corners = (await frame.send("DOM.getContentQuads", objectId=handle))["quads"][0]
    place = {"x": sum(corners[::2]) / 4, "y": sum(corners[1::2]) / 4}
    for kind in ("mousePressed", "mouseReleased"):
        await frame.send("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)


async def fill(frame: Frame, selector: str, value: object) -> None:
    await frame.evaluate(_FILL, selector, value)


async def text(frame: Frame, selector: str = "body") -> str:
    return str(await frame.evaluate(_TEXT, selector))


async def value(frame: Frame, selector: str) -> object:
    return await frame.evaluate(_VALUE, selector)


async def count(frame: Frame, selector: str) -> int:
    return int(await frame.evaluate("(selector) => document.querySelectorAll(selector).length", selector))


async def other_focus(frame: Frame, selector: str) -> str:
    """What has the focus, if it is not `selector`."""
    return str(await frame.evaluate(_FOCUS, selector))
