"""Running the checks and printing their reports."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from urllib.parse import urljoin

import click

from pagehand.browser.options import BrowserOptions
from pagehand.checks.evaluate import CaseReport, Evaluation
from pagehand.checks.plan import Plan
from pagehand.checks.probe import probe
from pagehand.checks.report import write_report
from pagehand.checks.suite import Case, read_tool_file
from pagehand.checks.verify import Run
from pagehand.cli import SETUP_FAILED
from pagehand.cli.listing import Opening
from pagehand.cli.options import FAILED
from pagehand.cli.output import inert, note, on_terminal, print_json, print_table
from pagehand.core.catalog import Toolset
from pagehand.core.data import Json
from pagehand.core.errors import SetupError
from pagehand.core.limits import Limits
from pagehand.documents.files import read_document

Subject = Callable[[Evaluation, Case, int], Awaitable[CaseReport]]


async def run_probe(opening: Opening) -> bool:
    async with opening as page:
        report = await probe(page)
    findings = report["findings"]
    if on_terminal():
        click.echo(inert(f"{report['browser']} {report['revision']}\n{' '.join(report['flags'])}\n"))
        verdicts = {True: "passed", False: "failed", None: ""}
        rows = [(each["area"], each["check"], verdicts[each["ok"]], each["observed"]) for each in findings]
        print_table(["Area", "Check", "Status", "Observed"], rows)
    else:
        print_json(report)
    return all(each["ok"] is not False for each in findings)


def _read_plan(path: Path) -> Plan:
    plan = read_document(path, Plan)
    plan.name = plan.name or path.stem
    plan.url = urljoin(path.resolve().as_uri(), plan.url)
    return plan


async def run_plan(
    opening: Opening, path: Path, base: str | None, folder: Path | None, patience: float
) -> bool:
    plan = _read_plan(path)
    async with opening as page:
        run = Run(page, base or plan.url, patience)
        report = await run.all(plan, lambda step: note(f"{step.status}: {step.name}"))
    if on_terminal():
        rows = [
            (str(number), step.name, step.status, step.error) for number, step in enumerate(report.steps, 1)
        ]
        print_table(["", "Step", "Status", "Why"], rows)
        click.echo(
            inert(
                f"\n{report.name} {report.status} in {report.seconds:.1f} s. {report.browser}, {report.date}"
            )
        )
    else:
        print_json(report)
    if folder:
        write_report(folder, report, run.pictures)
        note(f"Report: {folder / 'report.html'}")
    return report.status == "passed"


def choose_subject(tool_file: Path | None, url: str, options: BrowserOptions, yes: bool) -> Subject:
    if tool_file is None:
        if not yes:
            note("Without --yes, calls that are not read-only are scored but denied.")
        return lambda evaluation, case, run: evaluation.on_page(case, run, url, options, yes)
    tools = Toolset(read_tool_file(tool_file), Limits())
    if tools.warnings:
        raise SetupError(f"{tool_file}: {' '.join(tools.warnings)}")
    return lambda evaluation, case, run: evaluation.on_tools(case, run, tools)


def _totals(reports: list[CaseReport]) -> Json:
    summed = ("steps", "steps_passed", "input_tokens", "output_tokens", "seconds")
    return {
        "cases": len(reports),
        "cases_passed": sum(each.status == "passed" for each in reports),
        "errors": sum(each.status == "error" for each in reports),
    } | {name: round(sum(getattr(each, name) for each in reports), 3) for name in summed}


async def run_suite(evaluation: Evaluation, cases: list[Case], runs: int, subject: Subject) -> int:
    """The exit code."""
    reports: list[CaseReport] = []
    try:
        for run in range(1, runs + 1):
            for case in cases:
                reports.append(report := await subject(evaluation, case, run))
                note(f"{len(reports)}/{len(cases) * runs} {report.status}: {report.name}")
    finally:
        await evaluation.model.close()
    totals = _totals(reports)
    if on_terminal():
        _print_cases(reports, totals)
    else:
        print_json({"model": evaluation.model.name, "totals": totals, "cases": reports})
    if totals["errors"] == len(reports):
        return SETUP_FAILED
    return 0 if totals["cases_passed"] == len(reports) else FAILED


def _print_cases(reports: list[CaseReport], totals: Json) -> None:
    rows = [
        (
            "\n".join([each.name, *(f"- {fault}" for fault in each.faults)]),
            each.status,
            f"{each.steps_passed}/{each.steps}",
            f"{each.input_tokens + each.output_tokens:,}",
            f"{each.seconds:.1f}",
        )
        for each in reports
    ]
    print_table(["Case", "Status", "Steps", "Tokens", "Seconds"], rows)
    click.echo(
        "\n{cases_passed}/{cases} cases and {steps_passed}/{steps} steps passed. "
        "{input_tokens:,} tokens in, {output_tokens:,} out, {seconds:.1f} s.".format_map(totals)
    )
