"""Pagehand beside its peers, on the OpenAI protocol."""

import math
from functools import partial
from operator import attrgetter

from bench.turns import load
from bench.turns.load import alone, alternate, compare

WARM_TURNS = 2000
"""Node's compiler needs about this many."""
MOST_ADDED_MS = 100
CPU = attrgetter("cpu_ms")


async def warmed(lab):
    servers = [lab.pagehand(), lab.ai_sdk(), lab.plain()]
    for server, turns in zip(servers, (300, WARM_TURNS, 20), strict=True):
        await alone(server, least=turns)
    await load.paced(servers[1], turns=1)
    return servers


async def paced(servers):
    samples = await alternate(servers, load.paced, rounds=3)
    compare("CPU ms per turn, paced, 50 conversations", samples, CPU, "at most 0.33")
    compare("p95 ms added before the first word, in the same runs", samples, attrgetter("p95_ms"))


async def unpaced(servers):
    compare("CPU ms per turn, unpaced", await alternate(servers, alone), CPU, "at most 0.5")
    samples = await alternate(servers[:2], partial(alone, turns=1))
    compare("CPU ms per turn, unpaced, with a new conversation for every turn", samples, CPU)


async def long(servers):
    async def fiftieth(server):
        return (await load.around(server, 50))[0]

    samples = await alternate(servers, fiftieth)
    compare("CPU ms per turn, at turn 50", samples, CPU, "at most 0.5")
    label = "KB uploaded for the step that carries a 1 KB result, at turn 50"
    compare(label, samples, lambda sample: sample.turns[4].uploads[-1] / 1000, "Pagehand under 3 KB")


async def tools(servers):
    for count, target in ((100, ""), (500, "at most 0.5")):
        many = partial(alone, catalog=(count,))
        await alternate(servers, many, rounds=1)
        compare(f"CPU ms per turn, {count} tools", await alternate(servers, many), CPU, target)


async def latency(servers):
    samples = await alternate(servers, load.prompt)
    compare("Median ms added before the first word, one client", samples, attrgetter("added_ms"), "below 1")


async def capacity(servers):
    found = {}

    async def bisect(server):
        """Later rounds search around the first one's answer. Only a count that passed is ever reported."""
        first = found.get(server.name)
        low, high = (first / 1.5, first * 1.5) if first else (30, 1000)
        passed = 0
        while high / low > 1.12 or not passed:
            if high / low <= 1.12:
                low /= 2
            count = max(2, round(math.sqrt(low * high)))
            if (await load.paced(server, count, turns=2)).p95_ms < MOST_ADDED_MS:
                low = passed = count
            else:
                assert count > 2, f"{server.name} is too slow to measure."
                high = count
        found.setdefault(server.name, passed)
        return passed

    label = f"Paced conversations on one core, with p95 under {MOST_ADDED_MS} ms added"
    compare(label, await alternate(servers[:2], bisect, rounds=3), float, "at least 2")


PARTS = [paced, unpaced, long, tools, latency, capacity]
