"""The agent loop: ask the model, settle its calls, and ask again until it answers in words."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable

from msgspec.structs import replace

from pagehand.core import tracing
from pagehand.core.conversation import Conversation
from pagehand.core.errors import ModelError, OverLimit, Refused
from pagehand.core.events import Ended, Event, Located, Message, Reason, Retried, Step
from pagehand.core.gate import Gate, Halt, stamp
from pagehand.core.limits import Limits
from pagehand.core.model import Model, Progress, Prompt
from pagehand.core.page import Page

logger = logging.getLogger(__name__)

EMPTY_TRIES = 2
"""How often the model is asked when it answers with neither text nor calls."""


class Agent:
    """Drives one conversation on one page. All of its state that matters is in the conversation.

    `say`, `retry` and `stop` only leave word for `run`, which alone appends.
    """

    def __init__(
        self,
        conversation: Conversation,
        page: Page,
        gate: Gate,
        model: Model,
        *,
        instructions: Callable[[], str],
        limits: Limits,
        on_text: Callable[[str], None],
    ) -> None:
        self._conversation = conversation
        self._page = page
        self._gate = gate
        self._model = model
        self._instructions = instructions
        self._limits = limits
        self._on_text = on_text
        self._starts: deque[Message | Retried] = deque()
        self._stopped: Message | Retried | None = None
        self._request: asyncio.Task[Step] | None = None
        self._memo: dict[str, object] = {}

    def knows(self, message_id: str) -> bool:
        waiting = (start.id for start in self._starts if isinstance(start, Message))
        return message_id in self._conversation.message_ids or message_id in waiting

    @property
    def has_work(self) -> bool:
        return self._conversation.turn_open or bool(self._starts)

    def check(self, text: str) -> None:
        """Raise `Refused` for a message that `say` would refuse."""
        if len(text) > self._limits.message_chars:
            raise OverLimit(
                f"A message can have {self._limits.message_chars:,} characters (limit message_chars)."
            )
        if not text.strip():
            raise Refused("The message is empty.")

    def say(self, message: Message) -> None:
        """Start a turn. One that is under way ends first, and its open cards are declined."""
        self.check(message.text)
        if not self.knows(message.id):
            self._starts.append(message)
            self._halt(self._gate.halted or "interrupted")

    def retry(self) -> None:
        """Repeat the last model request. No call is repeated."""
        if self._starts or self._conversation.turn_open or not self._conversation.history:
            raise Refused("There is nothing to retry.")
        self._starts.append(Retried())

    def stop(self) -> None:
        self._stopped = self._starts[-1] if self._starts else None
        self._halt("stopped")

    async def run(self) -> None:
        """Work until nothing is left to do. Raises `PageLost`, `Conflict` or `StoreError`."""
        while self.has_work:
            with tracing.turn_span(self._conversation.id):
                if not self._conversation.turn_open:
                    await self._start()
                await self._turn()

    def _halt(self, why: Halt) -> None:
        self._gate.halt(why)
        if self._request:
            self._request.cancel()

    async def _start(self) -> None:
        start = self._starts[0]
        await self._conversation.append(start)
        self._starts.popleft()
        self._gate.halted = "stopped" if start is self._stopped else "interrupted" if self._starts else None

    async def _turn(self) -> None:
        conversation = self._conversation
        while conversation.turn_open:
            if conversation.open_calls:
                await self._gate.settle()
            elif self._gate.halted:
                await conversation.append(Ended(reason=self._gate.halted))
            elif conversation.steps >= self._limits.steps:
                detail = f"A turn can take {self._limits.steps} steps (limit steps)."
                await conversation.append(Ended(reason="steps", detail=detail))
            else:
                await self._page.refresh()
                if self._page.context != conversation.context:
                    await conversation.append(Located(context=self._page.context))
                if not self._gate.halted:
                    await conversation.append(*await self._step())

    async def _step(self) -> list[Event]:
        progress = Progress(self._on_text)
        self._request = request = asyncio.create_task(self._ask(progress))
        try:
            await asyncio.wait([request])
        finally:
            self._request = None
            if request.cancel():
                await asyncio.wait([request])
        reason: Reason = "error"
        detail = ""
        if request.cancelled():
            reason = self._gate.halted or "stopped"
        elif isinstance(error := request.exception(), OverLimit):
            reason, detail = "spending", str(error)
        elif error:
            logger.error("%s", error, exc_info=None if isinstance(error, ModelError) else error)
        else:
            step = request.result()
            return [step] if step.calls else [step, Ended(reason="done")]
        return [Ended(reason=reason, detail=detail, partial="".join(progress.parts), usage=progress.usage)]

    async def _ask(self, progress: Progress) -> Step:
        catalog = self._page.catalog
        prompt = Prompt(self._instructions(), self._conversation.history, catalog.tools, self._memo)
        for _ in range(EMPTY_TRIES):
            with tracing.step_span(self._model.name) as span:
                try:
                    step = await self._model.step(prompt, progress)
                except Exception as error:
                    tracing.note_failure(span, type(error).__name__)
                    raise
                tracing.note_usage(span, step.usage)
            if step.calls or step.text.strip():
                return replace(step, calls=tuple(stamp(call, catalog) for call in step.calls))
        raise ModelError(
            f"The model {self._model.name} answered {EMPTY_TRIES} times with no text and no call."
        )
