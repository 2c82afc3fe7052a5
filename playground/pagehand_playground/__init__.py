"""Demo sites whose pages offer WebMCP tools, served with one assistant."""

from pagehand_playground.app import create_app

__all__ = ["create_app"]
