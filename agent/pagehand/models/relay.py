"""The route through `litellm.acompletion`, which reaches every provider.

It runs on a thread of its own: LiteLLM imports, counts tokens and converts whole conversations as it goes.
"""

import asyncio
import contextlib
import functools
import threading
from collections.abc import AsyncGenerator, Callable
from typing import Any

import msgspec

from pagehand.core.data import Json
from pagehand.models.chunks import Chunk
from pagehand.models.failures import Failure
from pagehand.models.request import Request
from pagehand.models.sdk import litellm
from pagehand.models.target import Target

_LONGEST_SECONDS = 3_600


def arguments(target: Target, request: Request) -> Json:
    """For `acompletion`. They are decoded afresh because LiteLLM changes what it is given."""
    given = {
        **target.parameters,
        "messages": [msgspec.json.decode(piece.json) for piece in request.pieces],
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    if request.offer.functions:
        given["tools"] = [msgspec.json.decode(function.openai) for function in request.offer.functions]
    if not request.thinks:
        given.pop("thinking", None)
        given.pop("reasoning_effort", None)
    return given


def warm_up() -> None:
    """Load the tokenizer before serving. Doing so holds the interpreter's lock, whatever the thread."""
    litellm.token_counter(text="a")


@functools.cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.SelectorEventLoop()
    threading.Thread(target=loop.run_forever, name="pagehand-litellm", daemon=True).start()
    return loop


async def stream(target: Target, request: Request) -> AsyncGenerator[list[Chunk]]:
    arrived: asyncio.Queue[Chunk | Failure | None] = asyncio.Queue()
    loop = asyncio.get_running_loop()

    def deliver(item: Chunk | Failure | None) -> None:
        loop.call_soon_threadsafe(arrived.put_nowait, item)

    work = asyncio.run_coroutine_threadsafe(_run(target, request, deliver), _loop())
    try:
        while isinstance(item := await arrived.get(), Chunk):
            yield [item]
        if item:
            raise item
    finally:
        work.cancel()


async def _run(target: Target, request: Request, deliver: Callable[[Chunk | Failure | None], object]) -> None:
    response, failure = None, None
    try:
        response = await litellm.acompletion(
            target.route,
            api_base=target.api_base,
            api_key=target.api_key,
            max_retries=0,
            timeout=_LONGEST_SECONDS,
            **arguments(target, request),
        )
        async for chunk in response:
            deliver(msgspec.convert(chunk, Chunk, from_attributes=True))
        # LiteLLM reports a normal finish for a stream that merely ended.
        if not (response.received_finish_reason or response.intermittent_finish_reason):
            failure = Failure("broken")
    except Exception as error:
        failure = _failure(error, streaming=response is not None)
    finally:
        if response is not None:
            with contextlib.suppress(Exception):
                await response.aclose()
    deliver(failure)


def _failure(error: BaseException, streaming: bool) -> Failure:
    """LiteLLM renames and renumbers errors, so look for the provider's own response beneath them."""
    chain: list[Any] = []
    link: Any = error
    while link is not None and link not in chain:
        chain.append(link)
        link = getattr(link, "original_exception", None) or link.__cause__ or link.__context__
    for link in reversed(chain):
        if type(link).__name__.endswith("HTTPStatusError"):  # From either of the two httpx packages in use.
            response = link.response
            return Failure.from_response(response.status_code, _body(response, chain), response.headers)
    if any("Connect" in type(link).__name__ for link in chain if isinstance(link, OSError)):
        return Failure("unreachable")
    if streaming:
        return Failure.in_stream(str(getattr(chain[-1], "message", chain[-1])))
    if isinstance(error, litellm.APIConnectionError | litellm.InternalServerError):
        return Failure("broken", str(chain[-1]))
    headers = getattr(error, "litellm_response_headers", None) or {}
    return Failure.from_response(getattr(error, "status_code", 400), str(error), headers)


def _body(response: Any, chain: list[Any]) -> str:
    return str(response.text if hasattr(response, "_content") and response.text else chain[0])
