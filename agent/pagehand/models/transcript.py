"""A conversation's messages, kept inside a model's window and extended step by step."""

import asyncio

from pagehand.core.conversation import History
from pagehand.core.events import Context, Edited, Ended, Event, Located, Message, Result, Step
from pagehand.models.messages import Block, Extra, Piece, Reader

_SLACK = 0.7
"""A transcript that outgrows its budget shrinks to this share, so that its start then stays put for long."""
_SMALL = 150
"""A step of no more tokens is not worth shortening."""
_SLICE = 200_000
"""Characters to convert before other tasks get a turn. An event counts as at least a hundredth of it."""


class Transcript:
    def __init__(self, reader: Reader, window: int) -> None:
        self._reader = reader
        self.window = window
        self._clear()

    def _clear(self) -> None:
        self._blocks: list[Block] = []
        self._context = Context()
        self._seen = 0
        self._last: Event | None = None
        self._unrendered = False
        self.tokens = 0

    @property
    def pieces(self) -> list[Piece]:
        return [piece for block in self._blocks for piece in block.pieces]

    @property
    def unreasoned(self) -> bool:
        """Whether this turn has steps, none of which has reasoning to send back."""
        steps = self._blocks[self._turn_start() + 1 :]
        return bool(steps) and not any("reasoning" in block.extras for block in steps)

    async def follow(self, history: History, budget: int) -> None:
        """Take in the events that are new since the last time, and fit into `budget` tokens."""
        if self._seen and (self._seen > len(history) or history[self._seen - 1] is not self._last):
            self._clear()  # A retry withdrew the last answer.
        work = 0
        for event in history[self._seen :]:
            self._take(event, budget)
            self._seen, self._last = self._seen + 1, event
            work += _SLICE // 100 + (len(event.content) if isinstance(event, Result) else 0)
            if work > _SLICE:
                work = 0
                await asyncio.sleep(0)
        self._settle(budget)

    def drop(self, extra: Extra) -> bool:
        """Leave `extra` out of everything so far, and say whether there was any."""
        holders = [block for block in self._blocks if extra in block.extras]
        for block in holders:
            block.without |= {extra}
            self._render(block)
        return bool(holders)

    def _take(self, event: Event, budget: int) -> None:
        match event:
            case Located():
                self._context = self._blocks[-1].context = event.context
                self._blocks[-1].located = True
            case Result():
                self._blocks[-1].results[event.call] = event
            case Edited():
                self._blocks[-1].edits[event.call] = event.arguments
            case Ended(reason="done"):
                return
            case Message() | Step() | Ended():
                self._settle(budget)
                if isinstance(event, Step) and event.model == self._reader.name:
                    for extra in event.replay.get("dropped", ()):
                        self.drop(extra)
                self._blocks.append(Block(event, self._context))
        self._unrendered = True

    def _render(self, block: Block) -> None:
        self.tokens -= block.tokens
        block.render(self._reader, self.window)
        self.tokens += block.tokens

    def _settle(self, budget: int) -> None:
        if self._unrendered:
            self._unrendered = False
            self._render(self._blocks[-1])
        if self._blocks and self.tokens > budget:
            goal = int(budget * _SLACK)
            start = self._turn_start()
            self._shorten(self._blocks[:start], self.tokens - goal)
            turn = sum(block.tokens for block in self._blocks[start:])
            self._shorten(self._blocks[start:-1], min(turn - budget // 2, self.tokens - goal))
            self._drop_turns(goal)
            if self.tokens > budget:
                self._drop_steps(goal)

    def _turn_start(self) -> int:
        positions = reversed(range(len(self._blocks)))
        return next((index for index in positions if isinstance(self._blocks[index].event, Message)), 0)

    def _shorten(self, blocks: list[Block], excess: int) -> None:
        goal = self.tokens - excess
        for block in blocks:
            if self.tokens > goal and block.results and not block.brief and block.tokens > _SMALL:
                block.brief = True
                self._render(block)

    def _drop_turns(self, goal: int) -> None:
        start, end, left = self._turn_start(), 0, self.tokens
        while end < start and (left > goal or not isinstance(self._blocks[end].event, Message)):
            left -= self._blocks[end].tokens
            end += 1
        self._remove(0, end)

    def _drop_steps(self, goal: int) -> None:
        """The last resort, in a single turn. The model still learns what it did, lest it do it again."""
        question = self._blocks[0]
        while self.tokens > goal and len(self._blocks) > 2 and isinstance(self._blocks[1].event, Step):
            step, results = self._blocks[1].event, self._blocks[1].results
            question.forgotten += tuple(f"{call.name} ({results[call.id].status})" for call in step.calls)
            self._remove(1, 2)
        self._render(question)

    def _remove(self, start: int, end: int) -> None:
        gone = self._blocks[start:end]
        del self._blocks[start:end]
        self.tokens -= sum(block.tokens for block in gone)
        if any(block.located for block in gone):
            self._blocks[start].located = True
            self._render(self._blocks[start])
