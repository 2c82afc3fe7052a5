"""The report of a `verify` run, as JSON, JUnit XML and one HTML page."""

import re
from pathlib import Path
from typing import Any, Literal
from xml.etree import ElementTree

import jinja2
import msgspec
from msgspec import UNSET

from pagehand.core.data import Json
from pagehand.core.errors import SetupError

Verdict = Literal["passed", "failed", "not run"]

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class StepReport(msgspec.Struct, omit_defaults=True, kw_only=True):
    name: str
    status: Verdict
    step: Json
    """As the plan spells it, with its templates filled as far as the step got."""
    seconds: float = 0
    error: str = ""
    call_status: str = ""
    result: Any = UNSET
    url: str = ""
    text: str = ""
    """What the page showed afterwards."""
    screenshot: str = ""
    """A file's name in the report's folder."""


class Report(msgspec.Struct, kw_only=True):
    name: str
    status: Verdict
    url: str
    browser: str
    date: str
    seconds: float
    steps: list[StepReport]

    def count(self, status: Verdict) -> int:
        return sum(step.status == status for step in self.steps)


def _pretty(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.format(msgspec.json.encode(value)).decode()


def _junit(report: Report) -> str:
    totals = {
        "tests": len(report.steps),
        "failures": report.count("failed"),
        "skipped": report.count("not run"),
    }
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        {key: str(each) for key, each in totals.items()},
        name=report.name,
        timestamp=report.date,
        time=str(report.seconds),
    )
    properties = ElementTree.SubElement(suite, "properties")
    for name in ("browser", "url"):
        ElementTree.SubElement(properties, "property", name=name, value=getattr(report, name))
    for number, step in enumerate(report.steps, start=1):
        case = ElementTree.SubElement(
            suite, "testcase", classname=report.name, name=f"{number}. {step.name}", time=str(step.seconds)
        )
        if step.status != "passed":
            ElementTree.SubElement(
                case, "failure" if step.status == "failed" else "skipped", message=step.error or step.status
            )
        result = "" if step.result is UNSET else f"Result: {_pretty(step.result)}\n\n"
        ElementTree.SubElement(case, "system-out").text = result + step.text
    return _NOT_XML.sub("\ufffd", ElementTree.tostring(root, "unicode", xml_declaration=False))


def _html(report: Report, pictures: dict[str, bytes]) -> str:
    jinja = jinja2.Environment(loader=jinja2.PackageLoader("pagehand.checks", "."), autoescape=True)
    jinja.filters |= {"pretty": _pretty, "base64": msgspec.to_builtins}
    return jinja.get_template("report.html.j2").render(report=report, pictures=pictures, unset=UNSET)


def write_report(folder: Path, report: Report, pictures: dict[str, bytes]) -> None:
    documents = {
        "report.json": _pretty(report),
        "junit.xml": _junit(report),
        "report.html": _html(report, pictures),
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in ({name: text.encode() for name, text in documents.items()} | pictures).items():
            (folder / name).write_bytes(content)
    except OSError as error:
        raise SetupError(f"Cannot write the report to {folder}: {error.strerror}") from None
