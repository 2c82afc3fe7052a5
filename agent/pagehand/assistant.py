"""The owner's entry point."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar, overload

from pagehand.core.errors import SetupError
from pagehand.core.limits import Limits
from pagehand.core.model import Model
from pagehand.core.policy import Policy, Visitor
from pagehand.models import load_model
from pagehand.server.backend import Backend
from pagehand.server.origins import Origins
from pagehand.server.routes import build_router
from pagehand.server.tools import ServerTools
from pagehand.server.toolsets import Toolsets
from pagehand.store import default_url

if TYPE_CHECKING:
    from pagehand.bridge.routes import Bridge

Function = TypeVar("Function", bound=Callable[..., object])


class Assistant:
    """A text assistant for a web app. Mount it with `app.include_router(assistant.router, prefix=...)`.

    Args:
        model: A LiteLLM name such as "anthropic/…", "scripted:FILE", or a model object. Optional with `mcp`.
        api_base: The provider's address, for a model given by name.
        instructions: Added to the system prompt. A function gets the visitor.
        authenticate: The app's own FastAPI dependency for the signed-in user. It returns a `Visitor`, an id,
            or something that has `id`. For nobody, it raises or returns None.
        anonymous: Serve visitors who are not signed in.
        allow_origins: Origins that may connect, besides the server's own.
        policy: Given a tool, its arguments and the visitor, returns "allow", "ask", "deny" or None.
        store: `sqlite:///FILE` or `postgresql://…`. By default, SQLite in the user's data folder.
        retention_days: Delete conversations this long after their last message. By default they are kept.
        mcp: Let visitors use their tabs' tools from MCP clients, at `/mcp` under the router.
    """

    def __init__(
        self,
        model: str | Model | None = None,
        *,
        api_base: str | None = None,
        instructions: str | Callable[[Visitor], str] = "",
        authenticate: Callable[..., Any] | None = None,
        anonymous: bool = False,
        allow_origins: Iterable[str] = (),
        policy: Policy | None = None,
        store: str | None = None,
        retention_days: float | None = None,
        limits: Limits | None = None,
        mcp: bool = False,
    ) -> None:
        if model is None and not mcp:
            raise SetupError("Give the assistant a model, or pass mcp=True to serve only MCP clients.")
        if authenticate is None and not anonymous:
            raise SetupError(
                "Say who may use the assistant: pass authenticate=<your FastAPI dependency>, "
                "or anonymous=True to let anyone spend your model's tokens."
            )
        if authenticate is not None and not callable(authenticate):
            raise SetupError(
                "Pass the dependency itself, as in authenticate=current_user, with no Depends()."
            )
        if retention_days is not None and retention_days <= 0:
            raise SetupError("retention_days must be above 0. Leave it out to keep conversations.")
        limits = limits or Limits()
        self._tools = ServerTools()
        backend = Backend(
            model=load_model(model, api_base) if isinstance(model, str) else model,
            instructions=instructions,
            policy=policy,
            limits=limits,
            store_url=store or default_url(signed_in=authenticate is not None),
            retention_days=retention_days,
            tools=self._tools,
            toolsets=Toolsets(self._tools, limits),
        )
        origins = Origins(allow_origins)
        self.bridge: Bridge | None = None
        if mcp:
            from pagehand.bridge import routes  # The MCP SDK is slow to import.

            self.bridge = routes.Bridge(backend)
        serve_tab = self.bridge.serve_tab if self.bridge else None
        self.router = build_router(backend, origins, authenticate, anonymous, serve_tab)
        if self.bridge:
            self.bridge.add_routes(self.router, origins)

    @overload
    def tool(self, function: Function) -> Function: ...

    @overload
    def tool(
        self,
        *,
        title: str = "",
        read_only: bool = False,
        consequential: bool = False,
        untrusted: bool = False,
    ) -> Callable[[Function], Function]: ...

    def tool(
        self,
        function: Function | None = None,
        *,
        title: str = "",
        read_only: bool = False,
        consequential: bool = False,
        untrusted: bool = False,
    ) -> Any:
        """Make a typed, documented function a tool. It asks first unless it is marked `read_only`.

        A parameter of type `Visitor` is filled in by the server, and the model never sees it.
        """

        def register(function: Function) -> Function:
            self._tools.add(
                function, title=title, read_only=read_only, consequential=consequential, untrusted=untrusted
            )
            return function

        return register(function) if function else register
