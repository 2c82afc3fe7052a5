"""The playground as an ASGI app. The assistant is told of no tool: it finds them in each page."""

from importlib.resources import files

from fastapi import Depends, FastAPI, Response
from fastapi.staticfiles import StaticFiles

from pagehand import Assistant
from pagehand.core.model import Model
from pagehand_playground import shop
from pagehand_playground.model import SiteScripts
from pagehand_playground.sites import SITES, Site, offers_mcp

INSTRUCTIONS = "You help the visitor use this demo site. Act through its tools, and answer briefly."


def create_app(
    model: Model | str | None = None, api_base: str | None = None, store: str | None = None, mcp: bool = False
) -> FastAPI:
    """All sites, with the assistant under /pagehand. Without `model`, each site's script answers."""
    assistant = Assistant(
        model=model or SiteScripts(),
        api_base=api_base,
        instructions=INSTRUCTIONS,
        anonymous=True,
        store=store,
        mcp=mcp,
    )

    async def note_bridge() -> None:
        offers_mcp.set(mcp)

    app = FastAPI(openapi_url=None, dependencies=[Depends(note_bridge)])
    app.state.assistant = assistant
    app.include_router(assistant.router, prefix="/pagehand")
    app.mount("/static", StaticFiles(packages=[("pagehand_playground", "static")]))
    app.include_router(shop.router)
    for site in SITES.values():
        if site is not shop.SITE:
            _add_page(app, site)

    @app.get("/probe/checks.js")
    async def probe_checks() -> Response:
        checks = files("pagehand") / "checks/probe.js"
        return Response(checks.read_bytes(), media_type="text/javascript")

    return app


def _add_page(app: FastAPI, site: Site) -> None:
    @app.get(site.path)
    async def page() -> Response:
        return site.render(f"{site.name}.html")
