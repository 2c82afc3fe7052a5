"""What the gate needs of a page, whether it is reached through the widget or through CDP."""

from collections.abc import Callable
from typing import Protocol

from pagehand.core.catalog import Catalog
from pagehand.core.data import Data, Json
from pagehand.core.events import Basis, Call, Context, Outcome


class Order(Data, frozen=True, kw_only=True):
    """A call that has passed the gate."""

    call: str
    name: str
    frame: str
    arguments: Json
    revision: str
    basis: Basis


class Page(Protocol):
    @property
    def catalog(self) -> Catalog: ...

    @property
    def context(self) -> Context: ...

    @property
    def watchers(self) -> set[Callable[[], None]]:
        """Called when the catalog changes or the page is lost."""

    async def refresh(self) -> None:
        """Return once `catalog` and `context` are current. Raises `PageLost`."""

    async def run(self, order: Order) -> Outcome | None:
        """Execute once. None means that the page had changed and nothing was started. Raises `PageLost`."""

    async def recall(self, call: Call) -> Outcome | None:
        """Like `run`, for a call sent over an earlier connection. It starts nothing."""

    def cancel(self, call: str) -> None:
        """Signal a running call. Its `run` still reports what happened."""
