"""The limits on messages and tokens. They are counted in the store, so they hold across workers."""

import asyncio
import time

from pagehand.core.errors import OverLimit
from pagehand.core.events import Step, Usage
from pagehand.core.limits import Limits
from pagehand.core.model import Model, Progress, Prompt
from pagehand.store import Store

MINUTE = 60
DAY = 86_400
FRESH_SECONDS = 1
"""How old the token totals may be when a step starts."""
_SERVER = "tokens"


async def admit_connection(store: Store, payer: str, limits: Limits) -> None:
    key, most = f"connections {payer}", limits.connections_per_minute
    if (await store.count({key: (1, MINUTE)}))[key] > most:
        raise OverLimit(f"A visitor can connect {most:,} times a minute (limit connections_per_minute).")


class Meter:
    """A model that charges each step to one payer, and refuses steps past a limit."""

    def __init__(self, model: Model, store: Store, payer: str, limits: Limits) -> None:
        self._model = model
        self._store = store
        self._limits = limits
        self._messages = f"messages {payer}"
        self._tokens = f"tokens {payer}"
        self._totals: dict[str, int] = {}
        self._read_at = -float("inf")
        self.name = model.name

    async def admit_message(self) -> None:
        await self._count(messages=1)
        if self._totals[self._messages] > (most := self._limits.messages_per_minute):
            raise OverLimit(f"You can send {most:,} messages a minute (limit messages_per_minute).")

    async def step(self, prompt: Prompt, progress: Progress) -> Step:
        if time.monotonic() - self._read_at > FRESH_SECONDS:
            await self._count()
        if self._totals[self._tokens] >= (most := self._limits.visitor_tokens_per_day):
            raise OverLimit(f"You have used today's {most:,} tokens (limit visitor_tokens_per_day).")
        if self._totals[_SERVER] >= self._limits.server_tokens_per_day:
            raise OverLimit("This site has used today's tokens (limit server_tokens_per_day).")
        try:
            step = await self._model.step(prompt, progress)
        except BaseException:
            # Otherwise stopping or reloading just before the end would be free.
            await asyncio.shield(self._charge(progress.usage))
            raise
        await self._charge(step.usage)
        return step

    async def close(self) -> None:
        """The model is shared, and its owner closes it."""

    async def _charge(self, usage: Usage) -> None:
        if tokens := usage.input + usage.output:
            await self._count(tokens=tokens)

    async def _count(self, messages: int = 0, tokens: int = 0) -> None:
        additions = {self._messages: (messages, MINUTE), self._tokens: (tokens, DAY), _SERVER: (tokens, DAY)}
        self._totals = await self._store.count(additions)
        self._read_at = time.monotonic()
