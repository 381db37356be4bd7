"""Measures the CPU time of each workload at one size and at ten times that size. See docs/benchmarks.md."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import builds
from server import Server, serve
from workloads import Listener

_OUTER: str = "FERRY_BENCH_OUTER_NETWORK"
# Ten, and room for the processor's caches, which hold less of a larger heap.
_LIMIT: float = 13

# The title, the client's name for it, the listener and the smaller count.
_WORKLOADS: list[tuple[str, str, Listener, int]] = [
    ("Requests, 64 at once", "requests", "plain", 5_000),
    ("Requests, all at once, HTTP/1.1", "queued", "plain", 5_000),
    ("Requests, all at once, HTTP/2", "queued", "http2", 5_000),
    ("Requests, queued and cancelled", "cancelled", "plain", 5_000),
    ("Hosts", "hosts", "plain", 1_000),
    ("Cookies", "cookies", "plain", 4_000),
    ("Cache entries in memory", "memory", "plain", 2_000),
    ("Cache entries in memory, evicting", "full-memory", "plain", 2_000),
    ("Cache entries on disk", "disk", "plain", 1_000),
    ("Cache entries on disk, evicting", "full-disk", "plain", 1_000),
]


def _measure(client: str, server: Server, name: str, listener: Listener, count: int) -> float:
    core = str(max(os.sched_getaffinity(0)))
    with tempfile.TemporaryDirectory(dir=server.directory) as folder:
        words = [client, name, str(count), server.url(listener, "small"), str(server.roots), folder]
        return float(subprocess.check_output(["taskset", "-c", core, *words], timeout=300))


def _compare(client: str, server: Server, name: str, listener: Listener, count: int) -> tuple[float, float]:
    """Runs one large beside ten small. They share a core, so that whatever else slows the machine slows both alike."""
    with ThreadPoolExecutor(1) as pool:
        large = pool.submit(_measure, client, server, name, listener, count * 10)
        return statistics.mean(_measure(client, server, name, listener, count) for _ in range(10)), large.result()


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench scaling", description=__doc__)
    parser.add_argument("-r", "--rounds", type=int, choices=range(1, 101), metavar="N", default=1, help="(1)")
    parser.add_argument("--only", choices=sorted({name for _, name, _, _ in _WORKLOADS}), help="run one workload")
    parser.add_argument("--client", help="the path of a FerryScalingBench, in place of a fresh release build")
    parser.add_argument("--check", action="store_true", help=f"fail if a ratio exceeds {_LIMIT}")
    options = parser.parse_args()

    network = os.readlink("/proc/self/ns/net")
    if os.environ.get(_OUTER, network) == network:
        client = options.client or str(builds.ferry("FerryScalingBench"))
        environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        environment |= {_OUTER: network, "PATH": f"{os.environ['PATH']}:/usr/sbin"}
        again = [sys.executable, "-B", *sys.argv, "--client", client]
        rights = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
        os.execvpe("unshare", ["unshare", *rights, "--net", *again], environment)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    # Or the kernel's search for a free port would grow with the connections that came before.
    subprocess.run(["sysctl", "-qw", "net.ipv4.tcp_max_tw_buckets=0"], check=True)

    ratios: list[float] = []
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        (Path(folder) / "small").write_bytes(bytes(1 << 10))
        (Path(folder) / "large").write_bytes(bytes(32 << 20))
        with serve(Path(folder), min(os.sched_getaffinity(0))) as server:
            print("| Workload | Count | CPU, ms | Ten times as many, ms | Ratio |\n|---|--:|--:|--:|--:|")
            for title, name, listener, count in _WORKLOADS:
                if options.only not in (None, name):
                    continue
                pairs = [_compare(options.client, server, name, listener, count) for _ in range(options.rounds)]
                small, large = sorted(pairs, key=lambda pair: pair[1] / pair[0])[len(pairs) // 2]
                ratios.append(large / small)
                print(
                    f"| {title} | {count:,} | {small * 1e3:.0f} | {large * 1e3:,.0f} | {ratios[-1]:.1f} |", flush=True
                )
    return int(options.check and max(ratios) > _LIMIT)


if __name__ == "__main__":
    sys.exit(main())
