"""Reading from a person at a terminal, while other work goes on."""

import asyncio
import signal
import sys
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import nullcontext
from typing import Any

import platformdirs
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory
from prompt_toolkit.input.typeahead import clear_typeahead
from prompt_toolkit.output import create_output
from prompt_toolkit.patch_stdout import patch_stdout


class _Words(Completer):
    def __init__(self, following: Callable[[list[str]], list[str]]) -> None:
        self._following = following

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        begun = document.get_word_before_cursor(WORD=True)
        for word in self._following(document.text_before_cursor.removesuffix(begun).split()):
            if word.startswith(begun):
                yield Completion(word, -len(begun))


class _History(FileHistory):
    def store_string(self, string: str) -> None:
        if not string.startswith(" "):  # As in other shells, for a line that holds a secret.
            super().store_string(string)


def command_prompt(following: Callable[[list[str]], list[str]]) -> Callable[[str], Awaitable[str | None]]:
    """A reader of lines with history and completion. It gives None at the end of input."""
    path = platformdirs.user_data_path("pagehand", appauthor=False, ensure_exists=True) / "shell-history"
    path.touch(0o600)
    session = PromptSession[str](
        history=_History(path),
        completer=_Words(following),
        complete_while_typing=False,
        output=create_output(sys.stderr),
    )

    async def read(prompt: str) -> str | None:
        try:
            with patch_stdout(raw=True) if sys.stdout.isatty() else nullcontext():
                return await session.prompt_async(prompt, handle_sigint=False)
        except KeyboardInterrupt:
            return ""
        except EOFError:
            return None

    return read


async def until_interrupted(work: Coroutine[Any, Any, None]) -> None:
    """Let Ctrl-C end `work` alone."""
    loop, task = asyncio.get_running_loop(), asyncio.create_task(work)
    before = signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(task.cancel))
    try:
        await asyncio.wait([task])
    finally:
        task.cancel()
        signal.signal(signal.SIGINT, before)
    if task.cancelled():
        print(file=sys.stderr)  # After the terminal's own ^C.
    else:
        task.result()


async def yes_or_no(question: str) -> bool:
    """Only a yes that is typed after the question appears counts."""
    session = PromptSession[str](output=create_output(sys.stderr))
    clear_typeahead(session.input)
    if sys.platform != "win32":
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)
    try:
        answer = await session.prompt_async(f"{question} [y/N] ", handle_sigint=False)
    except EOFError:
        return False
    except KeyboardInterrupt:  # The prompt takes Ctrl-C as a key.
        signal.raise_signal(signal.SIGINT)
        return False
    return answer.strip().lower() in ("y", "yes")
