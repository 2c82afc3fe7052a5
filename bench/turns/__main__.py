"""Run the benchmarks, or those that are named. docs/performance.md has the method."""

import argparse
import gc
import os
import resource
import subprocess
import sys
import time

import uvloop

from bench.turns import versus, wide
from bench.turns.servers import Lab

MODULES = ["paint", "widget", "terminal", "bridge", "relevance"]


async def run(names):
    if beside := [part for part in versus.PARTS if part.__name__ in names]:
        with Lab() as lab:
            servers = await versus.warmed(lab)
            for part in beside:
                announce(part.__name__)
                await part(servers)
    for part in [*wide.PARTS, wide.soak]:
        if part.__name__ in names:
            announce(part.__name__)
            with Lab() as lab:
                await part(lab)
    for module in MODULES:
        if module in names:
            announce(module)
            subprocess.run([sys.executable, "-m", f"bench.{module}"], check=True)


def announce(name):
    print(f"\n== {name} ({time.strftime('%X')}, load average {os.getloadavg()[0]:.1f})", flush=True)


def main():
    usual = [part.__name__ for part in versus.PARTS + wide.PARTS] + MODULES
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"by default: {', '.join(usual)}; only by name: soak")
    names = parser.parse_args().parts or usual
    if unknown := set(names) - {*usual, "soak"}:
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    gc.set_threshold(100_000, 50, 100)  # The clients' pauses would count as the servers' delay.
    print("Each figure is the median of its rounds, with their range.")
    uvloop.run(run(names))


main()
