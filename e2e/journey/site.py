"""A bare site of a few pages, with the tools of tools.js, and a script that calls them."""

from pathlib import Path

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse, HTMLResponse

from tests.support.models import RULES

SCRIPT = {
    "rules": [
        *RULES,
        {
            "when": "^write then late$",
            "steps": [
                {"call": "write"},
                {"if": "true", "call": "late"},
                {"if": "true", "say": "Statuses: {{ results | map(attribute='status') | join(' ') }}"},
            ],
        },
    ],
    "otherwise": "Hello.",
}


def site(assistant=lambda: "/pagehand"):
    app = FastAPI()
    app.get("/tools.js")(lambda: FileResponse(Path(__file__).with_name("tools.js")))
    app.get("/nothing")(lambda: Response(status_code=204))
    app.get("/plain")(lambda: HTMLResponse("<title>No widget here</title>"))

    @app.get("/")
    @app.get("/next")
    def page():
        return HTMLResponse(
            f"""<!doctype html><title>Site</title><button>Of the page</button>
            <script type="module" src="/tools.js"></script>
            <script type="module" src="{assistant()}/widget.js"></script><pagehand-chat></pagehand-chat>"""
        )

    return app


def runs(page):
    return page.evaluate("runs()")
