"""Runs the mixed requests, and judges what the client and the servers recorded."""

import collections
import os
import subprocess
import threading
import time
from pathlib import Path
from typing import NamedTuple

from disturbances import Disturbances
from servers import Servers

CHECKS: list[str] = ["endings", "hangs", "bodies", "posts", "failures", "memory", "descriptors", "files"]
Findings = dict[str, list[str]]

_MIB: int = 1 << 20
# The caches fill and the threads start in these rounds.
_WARM_UP: int = 3
_OUTAGES: set[str] = {"cannotConnect", "connectionLost", "truncatedBody", "tlsFailed", "unacceptableStatus"}


class Rest(NamedTuple):
    heap: int
    resident: int
    descriptors: int


def _judge_rests(rests: list[Rest], findings: Findings) -> None:
    if len(rests) <= _WARM_UP + 3:
        findings["endings"].append(f"only {len(rests)} rounds ended")
        return
    early, late = rests[_WARM_UP - 1 : _WARM_UP + 1], rests[-2:]
    for name, allowance in [("heap", _MIB // 2), ("resident", 16 * _MIB)]:
        growth = min(getattr(rest, name) for rest in late) - max(getattr(rest, name) for rest in early)
        if growth > allowance:
            findings["memory"].append(f"{name} grew by {growth / _MIB:.1f} MiB")
    if max(rest.descriptors for rest in rests[_WARM_UP:]) > min(rest.descriptors for rest in early):
        findings["descriptors"].append(f"at rest there were {[rest.descriptors for rest in rests]}")


def _judge_posts(outcomes: dict[str, str], log: Path, findings: Findings) -> None:
    arrivals = collections.Counter(log.read_text().split())
    allowed = {"succeeded": [1], "unsent": [0], "unknown": [0, 1]}
    for number, outcome in outcomes.items():
        if arrivals[number] not in allowed[outcome]:
            findings["posts"].append(f"request {number} arrived {arrivals[number]} times, and is {outcome}")
    print(f"POSTs: {len(outcomes):,} made, {arrivals.total():,} arrived")


def _spoil(folder: Path) -> None:
    """The part of the sabotage that is not the client's: one wrong bit, one missing file, one file left behind."""
    content = bytearray((folder / "served/7").read_bytes())
    content[-1] ^= 1
    (folder / "served/7").write_bytes(content)
    (folder / "served/8.gz").write_bytes(b"not gzip")
    (folder / "downloads/left").touch()


def run(program: str, servers: Servers, requests: int, seed: int, sabotage: bool) -> Findings:
    folder, disturbances = servers.folder, Disturbances(servers)
    findings: Findings = {check: [] for check in CHECKS}
    rests: list[Rest] = []
    posts: dict[str, str] = {}
    failures: list[list[str]] = []
    tallies: dict[str, int] = {}
    if sabotage:
        _spoil(folder)

    start = time.monotonic()
    command = [program, "mix", str(folder), str(requests), str(seed), "sabotage" if sabotage else "honest"]
    # glibc counts the freed blocks in each thread's cache as in use, and their slow filling looks like a leak.
    environment = os.environ | {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as client:
        limit = threading.Timer(180 + requests / 500, client.kill)
        limit.daemon = True
        limit.start()
        for line in client.stdout or []:
            match line.rstrip("\n").split("\t"):
                case ["begin"]:
                    disturbances.start()
                case ["end"]:
                    disturbances.stop()
                case ["rest", *figures]:
                    rests.append(rest := Rest(*map(int, figures)))
                    memory = f"heap {rest.heap / _MIB:.2f} MiB, resident {rest.resident / _MIB:.1f} MiB"
                    when = f"round {len(rests):2} at {time.monotonic() - start:3.0f} s"
                    print(f"{when}: {memory}, {rest.descriptors} descriptors", flush=True)
                case ["post", number, outcome]:
                    posts[number] = outcome
                case ["failure", *fields]:
                    failures.append(fields)
                case ["violation", check, text]:
                    findings[check].append(text)
                case ["tally", name, count]:
                    tallies[name] = int(count)
                case _:
                    findings["endings"].append(line.strip())
    limit.cancel()
    disturbances.stop()

    if client.returncode != 0 and not findings["hangs"]:
        findings["endings"].append(f"the client ended with status {client.returncode}")
    for began, ended, code, text in failures:
        # TCP sends a reset only once, so one that the link lost leaves the client to its idle timeout.
        is_reset = "fault: drop" in text or "fault: reset" in text
        if code == "idleTimedOut" and is_reset and disturbances.broke_link_at(float(began)):
            tallies["resets lost with the link"] = tallies.get("resets lost with the link", 0) + 1
        elif code not in _OUTAGES or not disturbances.explain(float(began), float(ended)):
            findings["failures"].append(f"{code} for {text}")
    if tallies.get("succeeded", 0) < requests * 0.8:
        findings["failures"].append("fewer than four fifths succeeded")
    findings["files"] += [f"{path.name} was left" for path in (folder / "downloads").iterdir()]
    _judge_rests(rests, findings)
    _judge_posts(posts, folder / "posts.log", findings)
    for name, total in [*sorted(tallies.items()), *disturbances.counts.items()]:
        print(f"{total:>9,}  {name}")
    return findings
