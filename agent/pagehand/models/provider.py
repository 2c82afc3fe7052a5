"""A model at any provider that LiteLLM knows."""

import asyncio
import logging
import random
import re
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Any

from pagehand.core.data import Json
from pagehand.core.errors import ModelError, SetupError
from pagehand.core.events import Step, Usage
from pagehand.core.model import Progress, Prompt
from pagehand.models import envelope, relay
from pagehand.models.chunks import Answer, Chunk, PromptDetails
from pagehand.models.direct import Direct
from pagehand.models.failures import Failure
from pagehand.models.menu import Menu, menu_of
from pagehand.models.messages import Extra
from pagehand.models.request import Request, cache_marked, system_message
from pagehand.models.steps import calls_in
from pagehand.models.target import Target
from pagehand.models.transcript import Transcript

logger = logging.getLogger(__name__)

BACKOFF_SECONDS = (0.5, 2.0)
"""The wait before each retry, unless the provider names one."""
RETRY_SECONDS = 30.0
"""No retry starts later than this after the first try. A visitor is waiting."""
MOST_REPAIRS = 5
"""How often a step is sent again smaller or plainer."""
MOST_TOOL_TOKENS = 24_000

_ABOUT_REASONING = re.compile(r"thinking|thought|signature|reasoning", re.IGNORECASE)
_SILENCES = {
    "length": "it reached max_tokens before it said anything",
    "content_filter": "its content filter withheld the answer",
}


class ProviderModel:
    """`name` is LiteLLM's, such as `anthropic/claude-sonnet-4-5`. Further keywords are LiteLLM's too.

    `fallbacks` are tried in order when a request fails before any text was shown. One that is given by
    name, at the same provider, shares this model's address and key. `timeout` is how many seconds the
    model may stay silent.
    """

    def __init__(
        self,
        name: str,
        *,
        api_base: str | None = None,
        api_key: str | None = None,
        fallbacks: Sequence["str | ProviderModel"] = (),
        context_window: int | None = None,
        timeout: float = 120,
        **parameters: Any,
    ) -> None:
        if isinstance(fallbacks, str):
            raise SetupError("fallbacks must be a list of models.")
        if not timeout > 0:
            raise SetupError("timeout must be a positive number of seconds.")
        self.name = name
        self._target = target = Target(name, api_base, api_key, context_window, parameters)
        self._timeout = timeout
        self._direct = Direct()
        self._envelopes = envelope.envelopes(target)
        self._budgets_thinking = envelope.budgets_thinking(target)
        if (True, True, True) not in self._envelopes or envelope.customised():
            relay.warm_up()
        self._chain: list[ProviderModel] = [self]
        for each in fallbacks:
            if isinstance(each, str):
                near = each.partition("/")[0] == name.partition("/")[0]
                base, key = (api_base, api_key) if near else (None, None)
                each = ProviderModel(each, api_base=base, api_key=key, timeout=timeout)
            self._chain += each._chain

    async def step(self, prompt: Prompt, progress: Progress) -> Step:
        menu = await menu_of(prompt.tools)
        written = len(progress.parts)
        problems: list[str] = []
        for model in self._chain:
            if problems:
                logger.warning("%s Trying %s instead.", problems[-1], model.name)
            try:
                return await model._persist(prompt, menu, progress)
            except Failure as failure:
                problems.append(model._target.explain(failure))
            if len(progress.parts) > written:
                break
        # Raised out here, so that no traceback leads back to the provider's own words.
        raise ModelError(" ".join(problems))

    async def close(self) -> None:
        for model in self._chain:
            await model._direct.close()

    async def _persist(self, prompt: Prompt, menu: Menu, progress: Progress) -> Step:
        """Ask this one model, again where that can help and the visitor has seen nothing yet."""
        if self._target.keyless:
            raise Failure("key")
        backoffs, deadline = list(BACKOFF_SECONDS), time.monotonic() + RETRY_SECONDS
        dropped: list[Extra] = []
        repairs = 0
        while True:
            request, tokens = await self._request(prompt, menu, dropped)
            answer = Answer(progress.write)
            try:
                await self._ask(request, tokens, answer, progress)
                return await self._finished(answer, menu, progress.usage, dropped)
            except Failure as failure:
                if answer.text:
                    raise
                if failure.passing and backoffs:
                    wait = backoffs.pop(0) * random.uniform(0.5, 1)
                    wait = wait if failure.wait is None else failure.wait
                    if time.monotonic() + wait > deadline:
                        raise
                    await asyncio.sleep(wait)
                elif (repairs := repairs + 1) > MOST_REPAIRS or not self._repair(
                    failure, prompt, tokens, dropped
                ):
                    raise

    def _transcript(self, prompt: Prompt, window: int | None = None) -> Transcript:
        key = f"transcript {id(self)}"
        transcript = prompt.memo.get(key)
        if window or not isinstance(transcript, Transcript):
            transcript = prompt.memo[key] = Transcript(self._target.reader, window or self._target.window)
        return transcript

    async def _request(self, prompt: Prompt, menu: Menu, dropped: list[Extra]) -> tuple[Request, int]:
        transcript = self._transcript(prompt)
        window, marked = transcript.window, self._target.reader.family == "claude"
        system = system_message(prompt.instructions, marked)
        offer = await menu.offer(prompt, min(window * 3 // 10, MOST_TOOL_TOKENS))
        fixed = system.tokens + offer.tokens
        await transcript.follow(prompt.history, window - window // 8 - fixed)  # An eighth is for the answer.
        for extra in dropped:
            transcript.drop(extra)
        pieces = [system, *transcript.pieces]
        if marked:
            pieces[-1] = cache_marked(pieces[-1])
        thinks = not (self._budgets_thinking and transcript.unreasoned)
        return Request(pieces, offer, thinks), fixed + transcript.tokens

    def _repair(self, failure: Failure, prompt: Prompt, tokens: int, dropped: list[Extra]) -> bool:
        """Change what the provider may have objected to, and say whether there was anything."""
        transcript = self._transcript(prompt)
        if failure.kind == "overflow":
            window = failure.window
            if window and window < transcript.window:
                self._target.window = min(window, self._target.window)
            else:
                window = min(tokens, transcript.window) * 2 // 3
            return window >= 512 and bool(self._transcript(prompt, window))
        if failure.kind == "rejected" and failure.status:
            suspects: list[Extra] = ["images", "reasoning"]
            for extra in reversed(suspects) if _ABOUT_REASONING.search(failure.detail) else suspects:
                if transcript.drop(extra):
                    dropped.append(extra)
                    return True
        return False

    def _stream(self, request: Request) -> AsyncGenerator[list[Chunk]]:
        wrapping = self._envelopes.get(envelope.shape(request))
        if wrapping and not envelope.customised():
            return self._direct.stream(wrapping, request)
        return relay.stream(self._target, request)

    async def _ask(self, request: Request, tokens: int, answer: Answer, progress: Progress) -> None:
        progress.usage = Usage(input=tokens)
        loop, refused = asyncio.get_running_loop(), False
        try:
            async with asyncio.timeout(self._timeout) as silence, aclosing(self._stream(request)) as stream:
                size, heard = 0, loop.time()
                async for chunks in stream:
                    answer.take(chunks)
                    # Pings are no sign of life, and moving the deadline for every token would be costly.
                    if answer.size > size and (now := loop.time()) - heard > self._timeout / 100:
                        size, heard = answer.size, now
                        silence.reschedule(now + self._timeout)
            if not answer.finish:
                raise Failure("broken")
        except TimeoutError:
            raise Failure("stalled", f"nothing for {self._timeout:g} s") from None
        except Failure as failure:
            refused = not answer.size and failure.kind != "stalled"
            raise
        finally:
            progress.usage = Usage() if refused else self._usage(answer, tokens)

    def _usage(self, answer: Answer, tokens: int) -> Usage:
        counts, output = answer.counts, (answer.size + 2) // 3
        if not (counts and counts.prompt_tokens):
            return self._target.usage(tokens, output)
        details = counts.prompt_tokens_details or PromptDetails()
        output = counts.completion_tokens or output if answer.finish else output
        return self._target.usage(
            counts.prompt_tokens, output, details.cached_tokens or 0, details.cache_write_tokens or 0
        )

    async def _finished(self, answer: Answer, menu: Menu, usage: Usage, dropped: list[Extra]) -> Step:
        calls = await calls_in(answer, menu)
        if not (calls or answer.text) and answer.finish in _SILENCES:
            raise Failure("rejected", _SILENCES[answer.finish])
        replay: Json = {"dropped": dropped} if dropped else {}
        family = self._target.reader.family
        if fields := answer.reasoning(plain=bool(calls) and family not in ("claude", "gemini")):
            replay["fields"] = fields
        return Step(text="".join(answer.text), calls=calls, model=self.name, usage=usage, replay=replay)
