"""The commands that check a browser, a page's tools and a model's choices: probe, verify and eval."""

import sys
from datetime import datetime
from pathlib import Path

import click

from pagehand.browser.options import PREPARED, BrowserOptions
from pagehand.cli.options import FAILED, address, browser_options, head_start, model_options, run

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@browser_options
def probe(options: BrowserOptions) -> None:
    """Report what a browser's WebMCP really does."""
    with head_start(options) as browser:
        from pagehand.browser.connect import open_tab
        from pagehand.cli.checking import run_probe

        if not run(run_probe(open_tab(options, browser=browser))):
            sys.exit(FAILED)


@click.command()
@click.argument("plan", type=_FILE)
@click.option("--base-url", callback=address, metavar="URL", help="In place of the plan's own url.")
@click.option(
    "--report",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write JSON, JUnit XML, HTML and screenshots here.",
)
@click.option(
    "--expect-timeout",
    type=click.FloatRange(0),
    default=5,
    show_default=True,
    metavar="SECONDS",
    help="For the page to become as a step expects.",
)
@browser_options
def verify(
    plan: Path, base_url: str | None, report: Path | None, expect_timeout: float, options: BrowserOptions
) -> None:
    """Run a plan of calls and expectations against a page.

    \b
    pagehand verify booking.yaml --report out/
    """
    with head_start(options) as browser:
        from pagehand.browser.connect import open_tab
        from pagehand.cli.checking import run_plan

        if not run(
            run_plan(
                open_tab(options, withhold=False, browser=browser), plan, base_url, report, expect_timeout
            )
        ):
            sys.exit(FAILED)


@click.command("eval")
@click.argument("suite", type=_FILE)
@click.option("--tools", type=_FILE, help="A file of tools, which answer with each case's mockOutput.")
@click.option("--url", callback=address, metavar="URL", help="A live page, opened afresh for each case.")
@model_options
@click.option(
    "--runs",
    type=click.IntRange(1),
    default=1,
    show_default=True,
    metavar="N",
    help="How often to run each case.",
)
@click.option(
    "--steps",
    type=click.IntRange(1),
    default=10,
    show_default=True,
    metavar="N",
    help="Model requests in a case.",
)
@click.option(
    "--today",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="YYYY-MM-DD",
    help="The date that the model is told.",
)
@browser_options
def evaluate(
    suite: Path,
    tools: Path | None,
    url: str | None,
    model: str,
    api_base: str | None,
    instructions: str,
    yes: bool,
    runs: int,
    steps: int,
    today: datetime | None,
    options: BrowserOptions,
) -> None:
    """Score a model's choice of tools with a webmcp-evals suite.

    \b
    pagehand eval evals.json --tools schema.json --model ollama_chat/qwen3
    """
    if bool(tools) == bool(url) or url == PREPARED:
        raise click.UsageError("Give either --tools FILE or --url URL.")
    from pagehand.checks.evaluate import Evaluation
    from pagehand.checks.suite import read_suite
    from pagehand.cli.checking import choose_subject, run_suite
    from pagehand.models import load_model

    cases = read_suite(suite)
    subject = choose_subject(tools, url or "", options, yes)
    now = today.replace(hour=12) if today else datetime.now()
    evaluation = Evaluation(
        model=load_model(model, api_base), instructions=instructions, steps=steps, now=now.timestamp()
    )
    sys.exit(run(run_suite(evaluation, cases, runs, subject)))
