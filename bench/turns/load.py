"""Loads to put on a server, and rounds that alternate between servers."""

import asyncio
import statistics
from contextlib import contextmanager
from dataclasses import dataclass, field

from bench.turns.workload import Turn

TURNS = 3
"""In a conversation. Its set-up is counted, so short ones weigh against a server that keeps state."""
PACE_MS = 10
PACED_SECONDS = 2.1
ROUNDS = 5


@dataclass
class Sample:
    turns: list = field(default_factory=list)
    cpu_ms: float = 0
    """For each turn."""

    @property
    def added_ms(self):
        return statistics.median(turn.added_ms for turn in self.turns)

    @property
    def p95_ms(self):
        return statistics.quantiles((turn.added_ms for turn in self.turns), n=20)[-1]


@contextmanager
def sampling(server):
    sample, before = Sample(), server.cpu_ms()
    yield sample
    sample.cpu_ms = (server.cpu_ms() - before) / len(sample.turns)


async def play(client, count, **turn):
    return [await client.play(Turn(**turn)) for _ in range(count)]


async def converse(server, turns=TURNS, catalog=(20,), **turn):
    async with server.client(catalog=catalog) as client:
        return await play(client, turns, **turn)


async def alone(server, seconds=1.0, least=1, **conversation):
    """One conversation after another, for `seconds` and at least `least` turns."""
    loop = asyncio.get_running_loop()
    end = loop.time() + seconds
    with sampling(server) as sample:
        while loop.time() < end or len(sample.turns) < least:
            sample.turns += await converse(server, **conversation)
    return sample


async def prompt(server):
    """One client and a short paced answer, so that the first word does not queue behind the rest."""
    return await alone(server, 0.7, pace_ms=2, chunks=6)


async def paced(server, conversations=50, turns=TURNS):
    """Conversations at once, with their starts spread over the length of a turn."""

    async def one(number):
        await asyncio.sleep(PACED_SECONDS * number / conversations)
        sample.turns.extend(await converse(server, turns, pace_ms=PACE_MS))

    await alone(server, 0.3)  # Node is slower for a moment after it has been idle.
    with sampling(server) as sample:
        await asyncio.gather(*map(one, range(conversations)))
    return sample


async def around(server, *numbers):
    """For each of `numbers`, the ten turns around that turn of one conversation."""
    samples, done = [], 0
    async with server.client() as client:
        for number in numbers:
            await play(client, number - 5 - done)
            with sampling(server) as sample:
                sample.turns = await play(client, 10)
            samples.append(sample)
            done = number + 5
    return samples


async def alternate(servers, load, rounds=ROUNDS):
    """Each server's samples by name. The order rotates from round to round."""
    samples = {server.name: [] for server in servers}
    for number in range(rounds):
        first = number % len(servers)
        for server in servers[first:] + servers[:first]:
            if not (server.slow and number):
                samples[server.name].append(await load(server))
    return samples


def spread(values):
    """The median, and the range."""
    values = list(values)
    middle = statistics.median(values)
    digits = 0 if middle >= 100 else 1 if middle >= 10 else 2
    low, middle, high = (f"{value:,.{digits}f}" for value in (min(values), middle, max(values)))
    return middle if low == high else f"{middle} ({low} to {high})"


def compare(label, samples, measure, target=""):
    """Print each server's figure, and the first one's ratio to the second's, taken round by round."""
    figures = {name: list(map(measure, each)) for name, each in samples.items()}
    print(label)
    for name, values in figures.items():
        print(f"  {name:<44}{spread(values)}")
    (ours, above), (theirs, below), *_ = figures.items()
    ratios = spread(a / b for a, b in zip(above, below, strict=True))
    print(f"  {f'{ours} / {theirs}':<44}{ratios}  {target and f'target: {target}'}".rstrip(), flush=True)
