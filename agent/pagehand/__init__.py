"""A text assistant that works a web app's own WebMCP tools."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pagehand.assistant import Assistant
    from pagehand.core.catalog import Tool
    from pagehand.core.errors import PagehandError, ToolError
    from pagehand.core.limits import Limits
    from pagehand.core.policy import Visitor
    from pagehand.models.provider import ProviderModel
    from pagehand.models.scripted import ScriptedModel

__all__ = [
    "Assistant",
    "Limits",
    "PagehandError",
    "ProviderModel",
    "ScriptedModel",
    "Tool",
    "ToolError",
    "Visitor",
]

# Loaded on first use, so that the command line starts without FastAPI or LiteLLM.
_HOMES = {
    "Assistant": "assistant",
    "Limits": "core.limits",
    "PagehandError": "core.errors",
    "ProviderModel": "models.provider",
    "ScriptedModel": "models.scripted",
    "Tool": "core.catalog",
    "ToolError": "core.errors",
    "Visitor": "core.policy",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'pagehand' has no attribute {name!r}")
        return getattr(import_module(f"pagehand.{_HOMES[name]}"), name)
