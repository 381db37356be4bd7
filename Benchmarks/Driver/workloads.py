"""What is measured, and the goal that Ferry has for each."""

from dataclasses import dataclass, field
from typing import Literal

KIB: int = 1 << 10
MIB: int = 1 << 20
GIB: int = 1 << 30

NEIGHBOURS: int = 100
"""Small requests that a slow reader completes while its large body waits."""

PEAK_LIMIT: int = 40 * MIB
"""The most that Ferry's process may hold under a slow reader."""

Mode = Literal["fetch", "download", "slow"]
Listener = Literal["plain", "tls", "http2"]


class BenchmarkError(Exception):
    """A run whose figures cannot be trusted."""


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    mode: Mode
    listener: Listener
    path: str
    concurrency: int = 1
    goals: dict[str, float] = field(default_factory=dict)
    """The least ratio of Ferry's rate to a peer's."""


WORKLOADS: list[Workload] = [
    Workload("http1", "1 KiB, HTTP/1.1, 64 at once", "fetch", "plain", "small", 64, {"go": 1.3, "urlsession": 10}),
    Workload("http2", "1 KiB, HTTP/2 + TLS, 64 at once", "fetch", "http2", "small", 64, {"go": 1, "urlsession": 10}),
    Workload("serial", "1 KiB, HTTP/1.1, one at a time", "fetch", "plain", "small"),
    Workload("download", "1 GiB to a file, HTTP/1.1", "download", "plain", "large", goals={"curl": 1}),
    Workload("download-tls", "1 GiB to a file, HTTP/1.1 + TLS", "download", "tls", "large", goals={"curl": 1}),
    Workload("download-http2", "1 GiB to a file, HTTP/2 + TLS", "download", "http2", "large", goals={"curl": 1}),
    Workload("slow-http1", "slow reader of 1 GiB, HTTP/1.1", "slow", "plain", "large"),
    Workload("slow-http1-gzip", "slow reader of 1 GiB, gzip, HTTP/1.1", "slow", "plain", "compressed"),
    Workload("slow-http2", "slow reader of 1 GiB, HTTP/2 + TLS", "slow", "http2", "large"),
    Workload("slow-http2-gzip", "slow reader of 1 GiB, gzip, HTTP/2 + TLS", "slow", "http2", "compressed"),
]
