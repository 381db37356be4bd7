"""The command line of a benchmark that changes links or sends multicast, and so runs in a network of its own."""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

_ROOT: Path = Path(__file__).resolve().parents[1]
_OUTER: str = "FERRY_BENCH_OUTER_NETWORK"


def main(name: str, description: str | None, measure: Callable[[str, int], bool], rounds: int) -> int:
    """Calls `measure` with the path of `ferry` and the rounds, in a namespace that ends with this process."""
    parser = argparse.ArgumentParser(prog=f"scripts/bench {name}", description=description)
    parser.add_argument("--ferry", help="the path of a build to measure, in place of a fresh release build")
    parser.add_argument(
        "-r", "--rounds", type=int, choices=range(1, 1001), metavar="N", default=rounds, help=f"({rounds})"
    )
    parser.add_argument("--check", action="store_true", help="fail if Ferry misses a goal")
    options = parser.parse_args()

    network = os.readlink("/proc/self/ns/net")
    if os.environ.get(_OUTER, network) == network:
        program = options.ferry or subprocess.check_output([_ROOT / "scripts" / "build"], text=True).strip()
        os.environ |= {_OUTER: network, "PATH": f"{os.environ['PATH']}:/usr/sbin"}
        os.environ.pop("DBUS_SYSTEM_BUS_ADDRESS", None)
        again = [sys.executable, "-B", *sys.argv, "--ferry", program]
        os.execvp("unshare", ["unshare", "--map-root-user", "--net", "--mount", *again])
    return 0 if measure(options.ferry, options.rounds) or not options.check else 1
