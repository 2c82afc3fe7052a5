"""The playground's sites, and how their pages are drawn."""

from contextvars import ContextVar
from dataclasses import dataclass

from fastapi import Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

_templates = Environment(
    loader=PackageLoader("pagehand_playground"), autoescape=True, undefined=StrictUndefined
)
offers_mcp = ContextVar("offers_mcp", default=False)
"""Whether the app that is answering has its MCP bridge on."""


@dataclass(frozen=True)
class Site:
    name: str
    """Also the name of its template, script, stylesheet and module."""
    path: str
    brand: str
    greeting: str
    suggestions: tuple[str, ...]

    def render(self, template: str, status: int = 200, **values: object) -> Response:
        page = _templates.get_template(template).render(
            site=self, sites=SITES.values(), mcp=offers_mcp.get(), **values
        )
        return HTMLResponse(page, status, {"Content-Security-Policy": "default-src 'self'"})


_ALL = (
    Site(
        "dashboard",
        "/",
        "Waypoint",
        "What can I do for you?",
        (
            "List my projects",
            "Create a project called Spring launch",
            "Add a task Write the FAQ to Website redesign",
            "Show my invoices",
        ),
    ),
    Site(
        "shop",
        "/shop/",
        "Fernhill Supply",
        "I can shop for you, across page loads.",
        ("Add 2 mugs to my cart", "Search for coffee", "What is in my cart?"),
    ),
    Site(
        "booking",
        "/booking/",
        "Tempo",
        "When would you like to come in?",
        ("Which slots are free?", "Book the first free slot", "Cancel my booking"),
    ),
    Site(
        "restaurant",
        "/restaurant/",
        "The Copper Fig",
        "I fill in the form, and you submit it.",
        ("Reserve a table for 4 at 19:30 under Ada", "Book a table for 2 on the terrace"),
    ),
    Site(
        "pizza",
        "/pizza/",
        "Slice Lab",
        "What goes on your pizza?",
        (
            "Make a large barbecue pizza with 3 mushrooms and 5 olives",
            "Add 4 peppers",
            "What is on my pizza?",
        ),
    ),
    Site(
        "board",
        "/board/",
        "Pinwall",
        "Start a demo session, and I can rename this board.",
        ("Rename the board to Launch week",),
    ),
    Site(
        "probe",
        "/probe/",
        "WebMCP probe",
        "Shall I check this browser?",
        ("Run the probe",),
    ),
)
SITES = {site.name: site for site in _ALL}
