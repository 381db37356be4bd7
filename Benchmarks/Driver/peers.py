"""The clients: how each is started, and how to read what it reports."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import builds
from workloads import NEIGHBOURS, BenchmarkError, Mode, Workload


@dataclass(frozen=True)
class Job:
    workload: Workload
    url: str
    neighbour_url: str
    roots: Path
    destination: Path
    seconds: int


@dataclass(frozen=True)
class Claim:
    """What a client says that it did."""

    requests: int
    seconds: float
    body_bytes: int | None = None
    """None from a load generator, which also abandons the requests that are in flight when its time is up."""


def _find(pattern: str, output: str) -> re.Match[str]:
    match = re.search(pattern, output)
    if match is None:
        raise BenchmarkError(f"unexpected output:\n{output}")
    return match


def _parse_totals(output: str) -> Claim:
    match = _find(r"^(\d+) (\d+) ([\d.e-]+)$", output)
    return Claim(int(match[1]), float(match[3]), int(match[2]))


class Peer(ABC):
    name: str

    @abstractmethod
    def runs(self, workload: Workload) -> bool: ...

    @abstractmethod
    def command(self, job: Job) -> list[str]: ...

    @abstractmethod
    def parse(self, output: str) -> Claim: ...


@dataclass
class Program(Peer):
    """A client with the command line in docs/benchmarks.md."""

    name: str
    build: Callable[[], Path]
    modes: tuple[Mode, ...] = ("fetch", "download", "slow")
    options: tuple[str, ...] = ()

    def runs(self, workload: Workload) -> bool:
        return workload.mode in self.modes

    def command(self, job: Job) -> list[str]:
        operands = {
            "fetch": [str(job.workload.concurrency), str(job.seconds)],
            "download": [str(job.destination)],
            "slow": [job.neighbour_url, str(NEIGHBOURS)],
        }[job.workload.mode]
        return [str(self.build()), job.workload.mode, job.url, str(job.roots), *operands, *self.options]

    def parse(self, output: str) -> Claim:
        return _parse_totals(output)


class Curl(Peer):
    name: str = "curl"

    def runs(self, workload: Workload) -> bool:
        return workload.mode == "download"

    def command(self, job: Job) -> list[str]:
        totals = "1 %{size_download} %{time_total}"
        return ["curl", "-q", "-fsS", "--cacert", str(job.roots), "-o", str(job.destination), "-w", totals, job.url]

    def parse(self, output: str) -> Claim:
        return _parse_totals(output)


class Wrk(Peer):
    name: str = "wrk"

    def runs(self, workload: Workload) -> bool:
        return workload.mode == "fetch" and workload.listener != "http2"

    def command(self, job: Job) -> list[str]:
        return ["wrk", "-t1", f"-c{job.workload.concurrency}", f"-d{job.seconds}s", job.url]

    def parse(self, output: str) -> Claim:
        if "Socket errors" in output or "Non-2xx" in output:
            raise BenchmarkError(f"requests failed:\n{output}")
        requests = int(_find(r"(\d+) requests in", output)[1])
        return Claim(requests, requests / float(_find(r"Requests/sec: +([\d.]+)", output)[1]))


class H2load(Peer):
    name: str = "h2load"

    def runs(self, workload: Workload) -> bool:
        return workload.mode == "fetch" and workload.listener == "http2"

    def command(self, job: Job) -> list[str]:
        return ["h2load", "-c1", f"-m{job.workload.concurrency}", f"-D{job.seconds}", job.url]

    def parse(self, output: str) -> Claim:
        requests = int(_find(r"(\d+) succeeded, 0 failed, 0 errored", output)[1])
        return Claim(requests, requests / float(_find(r"finished in \S+ ([\d.]+) req/s", output)[1]))


FERRY_NAMES: tuple[str, ...] = ("ferry", "ferry-loop")

PEERS: list[Peer] = [
    Program("ferry", builds.ferry),
    Program("ferry-loop", builds.ferry, ("fetch",), ("--on-loop",)),
    Program("go", builds.go),
    Program("libcurl", builds.libcurl, ("fetch", "download")),
    Program("urlsession", builds.urlsession, ("fetch", "download")),
    Curl(),
    Wrk(),
    H2load(),
]
