"""Times whole processes. Needs GNU time for their peak memory."""

from __future__ import annotations

import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float


def size(path: Path) -> int:
    return sum(file.stat().st_size for file in path.iterdir()) if path.is_dir() else path.stat().st_size


def write_step(scratch: Path, keys: str) -> Path:
    step = scratch / "step.ron"
    step.write_text(f'Step(version: 2, name: "bench", {keys})', encoding="utf-8")
    return step


def cost(command: list[object], scratch: Path, runs: int) -> Cost:
    """The best of some runs in `scratch`, from which the files named out.* are removed before each."""
    costs = []
    for _ in range(runs):
        for old in scratch.glob("out.*"):
            old.unlink()
        timed = ["time", "-f%U %S %M", "-o", "usage", *map(str, command)]
        start = time.perf_counter()
        done = subprocess.run(
            timed, cwd=scratch, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=False
        )
        seconds = time.perf_counter() - start
        if done.returncode:
            sys.exit(f"{command} failed: {done.stderr}")
        user, system, peak = map(float, (scratch / "usage").read_text().split())
        costs.append(Cost(seconds, user + system, peak / 1000))
    return Cost(min(c.seconds for c in costs), min(c.cpu_seconds for c in costs), max(c.peak_mb for c in costs))
