"""From a click on the widget's launcher to the first paint of its panel, with nothing cached."""

import tempfile

from playwright.sync_api import sync_playwright

from bench.turns.load import spread
from e2e.widget.stage import Stage
from pagehand.browser.launch import browser_flags, find_browser
from pagehand.testing import Chat, running

RUNS = 9
# A timer set in an animation frame fires once that frame has been painted.
WATCH = """() => void (window.painted = new Promise((resolve) => {
  const root = document.querySelector("pagehand-chat").shadowRoot;
  addEventListener("click", ({ timeStamp }) => {
    const look = () => root.querySelector("textarea")?.checkVisibility()
      ? setTimeout(() => resolve(performance.now() - timeStamp))
      : requestAnimationFrame(look);
    requestAnimationFrame(look);
  }, { capture: true, once: true });
}))"""


def measure(browser, url):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(url)
        launcher = Chat(page).button("Open assistant")
        launcher.wait_for()
        page.evaluate(WATCH)
        launcher.click()
        return page.evaluate("painted")


def main():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        stage = Stage(folder)
        with running(stage.app) as stage.url:
            browser = playwright.chromium.launch(executable_path=find_browser(), args=browser_flags())
            print(f"Click to first paint: {spread(measure(browser, stage.page()) for _ in range(RUNS))} ms")
            browser.close()


if __name__ == "__main__":
    main()
