"""Runs a parser's benchmark program, checks what it claims, and prints tables."""

import json
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import median

ROOT: Path = Path(__file__).resolve().parents[1]
MB: int = 1_000_000
Goals = dict[str, bool]
"""Each goal in words, and whether it was met."""


class BenchmarkError(Exception):
    pass


@dataclass(frozen=True)
class Input:
    """A generated file, and what a program that has read all of it must report."""

    path: Path
    count: int
    checksum: int


@dataclass(frozen=True)
class Sample:
    seconds: float
    peak_mib: float


@cache
def build(product: str) -> str:
    command: list[str | Path] = [ROOT / "scripts" / "build", product]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def run(product: str, mode: str, source: Input, *flags: str) -> Sample:
    """Runs `PRODUCT MODE FILE`. It prints its seconds, peak_kib, count and checksum as JSON."""
    command = ["timeout", "120", build(product), mode, str(source.path), *flags]
    claim = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    if mode != "idle" and (claim["count"], claim["checksum"]) != (source.count, source.checksum):
        raise BenchmarkError(f"{mode} did not find in {source.path.name} what was written there")
    return Sample(claim["seconds"], claim["peak_kib"] / 1024)


def compare(product: str, modes: dict[str, str], source: Input, rounds: int, *flags: str) -> dict[str, float]:
    """Prints a table, and returns each mode's speed over that of the last, which is the peer.

    A round runs A B B A, so a steady drift in the machine's speed cancels in its ratio.
    """
    samples: dict[str, list[Sample]] = {mode: [] for mode in modes}
    for mode in [*modes, *reversed(modes)] * rounds:
        samples[mode].append(run(product, mode, source, *flags))

    def by_round(mode: str) -> list[float]:
        return [a.seconds + b.seconds for a, b in zip(samples[mode][::2], samples[mode][1::2], strict=True)]

    peer = list(modes)[-1]
    print(f"| Way | MB/s | Speed ÷ {modes[peer]} (range) | Peak MiB |\n|---|--:|--:|--:|")
    speedups: dict[str, float] = {}
    for mode, title in modes.items():
        ratios = [theirs / ours for ours, theirs in zip(by_round(mode), by_round(peer), strict=True)]
        speedups[mode] = median(ratios)
        rate = source.path.stat().st_size / MB / median(sample.seconds for sample in samples[mode])
        ratio = "" if mode == peer else f"{speedups[mode]:.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        print(f"| {title} | {rate:.0f} | {ratio} | {max(sample.peak_mib for sample in samples[mode]):.0f} |")
    return speedups


def added_memory(product: str, mode: str, sources: list[Input], rounds: int) -> float:
    """Prints a table, and returns the most MiB that the mode added to an idle process."""
    idle = median(run(product, "idle", sources[0]).peak_mib for _ in range(rounds))
    print(f"| Input | Peak MiB | Over the idle {idle:.1f} MiB |\n|---|--:|--:|")
    peaks: list[float] = []
    for source in sources:
        peaks.append(max(run(product, mode, source).peak_mib for _ in range(rounds)))
        print(f"| {source.path.stat().st_size / MB:.0f} MB | {peaks[-1]:.1f} | {peaks[-1] - idle:.1f} |")
    return max(peaks) - idle
