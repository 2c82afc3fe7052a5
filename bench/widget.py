"""The widget's weight, and its longest task while a long answer streams into a long transcript.

Run from the repository's root, after `npm run build` in widget/: python -m bench.widget
"""

import json
import tempfile
import time

from playwright.sync_api import expect, sync_playwright

from e2e.widget.stage import RICH_ANSWER, Stage
from pagehand.browser.launch import browser_flags, find_browser
from pagehand.testing import Chat, running

MESSAGES = 500
ANSWER_CHARS = 20_000
DELTA_CHARS = 16
DELTA_SECONDS = 0.005
RUNS = 3
WEIGHT = """performance.getEntriesByType("resource").filter(({name}) => name.includes("/pagehand/widget"))
  .reduce((sum, {encodedBodySize}) => sum + encodedBodySize, 0)"""
TURNS = """async (count) => {
  for (let turn = 0; turn < count; turn++) {
    const ended = new Promise((resolve) => widget.addEventListener("pagehand-end", resolve, {once: true}));
    widget.send(`Question ${turn}`);
    await ended;
  }
}"""
ENDED = "void (window.ended = new Promise((resolve) => widget.addEventListener('pagehand-end', resolve)))"


def tasks(trace):
    """The wall and processor milliseconds of each task on a page's main thread."""
    events = json.loads(trace)["traceEvents"]
    main = {(e["pid"], e["tid"]) for e in events if e.get("args", {}).get("name") == "CrRendererMain"}
    return [
        (event["dur"] / 1000, event.get("tdur", 0) / 1000)
        for event in events
        if event["name"] == "RunTask" and "dur" in event and (event["pid"], event["tid"]) in main
    ]


def stream(browser, page, model):
    text = ((RICH_ANSWER + "\n") * ANSWER_CHARS)[:ANSWER_CHARS]
    page.evaluate(ENDED)
    browser.start_tracing(
        page=page, categories=["devtools.timeline", "disabled-by-default-devtools.timeline"]
    )
    page.evaluate("widget.send('Write at length')")
    for start in range(0, len(text), DELTA_CHARS):
        model.write(text[start : start + DELTA_CHARS])
        time.sleep(DELTA_SECONDS)
    model.answer()
    page.evaluate("ended.then(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))))")
    return tasks(browser.stop_tracing())


def measure(browser, stage):
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    chat = Chat(page)
    page.goto(stage.page())
    print(f"before first use: {page.evaluate(WEIGHT):,} bytes gzipped")
    chat.open()
    for _ in range(MESSAGES // 2):
        stage.model.answer(RICH_ANSWER)
    page.evaluate(TURNS, MESSAGES // 2)
    expect(chat.widget.locator("[part=message], [part=answer]")).to_have_count(MESSAGES)
    print(f"the working chat: {page.evaluate(WEIGHT):,} bytes gzipped")
    for _ in range(RUNS):
        wall, processor = zip(*stream(browser, page, stage.model), strict=True)
        print(
            f"{ANSWER_CHARS:,} characters into {MESSAGES} messages: longest of {len(wall):,} tasks "
            f"{max(wall):.1f} ms ({max(processor):.1f} ms on the processor), "
            f"{sum(each > 50 for each in wall)} over 50 ms"
        )


def main():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        stage = Stage(folder)
        with running(stage.app) as stage.url:
            browser = playwright.chromium.launch(executable_path=find_browser(), args=browser_flags())
            measure(browser, stage)
            browser.close()


if __name__ == "__main__":
    main()
