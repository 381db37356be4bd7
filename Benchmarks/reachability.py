"""Times how soon `ferry net --watch` reports a change, beside `ip monitor`, and what it costs while idle."""

import json
import os
import select
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import namespaced

GOAL_MILLISECONDS: int = 50
IDLE_SECONDS: int = 5
BIG_TABLE: int = 100_000
DEFAULT_ROUTE: str = "default via 10.77.0.2"

# For each kind of change, the commands that take the path away and bring it back.
CHANGES: dict[str, tuple[str, str]] = {
    "default route": (f"route delete {DEFAULT_ROUTE}", f"route add {DEFAULT_ROUTE}"),
    "carrier": ("link set far down", "link set far up"),
    "link switched off": ("link set near down", f"link set near up\nroute add {DEFAULT_ROUTE}"),
}


@contextmanager
def running(*command: str) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        try:
            yield process
        finally:
            process.kill()


def read(process: subprocess.Popen[bytes], timeout: float) -> bytes:
    assert process.stdout
    return os.read(process.stdout.fileno(), 1 << 16) if select.select([process.stdout], [], [], timeout)[0] else b""


def await_report(watcher: subprocess.Popen[bytes], reachable: bool | None) -> None:
    """Returns at the first line with that verdict, or with None at the first line."""
    while lines := read(watcher, 10).splitlines():
        if reachable is None or any(json.loads(line)["reachable"] == reachable for line in lines):
            return
    sys.exit("scripts/bench: a change was never reported")


def delays(command: list[str], change: tuple[str, str], rounds: int, gives_verdicts: bool) -> list[float]:
    found: list[float] = []
    with running(*command) as watcher, running("ip", "-batch", "-") as operator:
        assert operator.stdin
        if gives_verdicts:
            await_report(watcher, True)
        time.sleep(0.2)
        for step, reachable in [(change[0], False), (change[1], True)] * rounds:
            while read(watcher, 0.06):
                pass
            start = time.perf_counter()
            operator.stdin.write(f"{step}\n".encode())
            await_report(watcher, reachable if gives_verdicts else None)
            found.append((time.perf_counter() - start) * 1000)
        time.sleep(0.1)
    return found


def ticks(pid: int) -> int:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return int(fields[11]) + int(fields[12])


def switches(pid: int) -> dict[Path, int]:
    """How often each thread has been switched out. Spare threads end by themselves, so a total could fall."""
    return {
        status: sum(int(line.split()[1]) for line in status.read_text().splitlines() if "ctxt_switches" in line)
        for status in Path(f"/proc/{pid}/task").glob("*/status")
    }


def idle_cost(ferry: list[str]) -> tuple[int, int]:
    """Clock ticks of CPU, and wake-ups."""
    with running(*ferry) as watcher:
        await_report(watcher, None)
        time.sleep(1)
        start, before = ticks(watcher.pid), switches(watcher.pid)
        time.sleep(IDLE_SECONDS)
        wakings = sum(count - before.get(thread, 0) for thread, count in switches(watcher.pid).items())
        return ticks(watcher.pid) - start, wakings


def compare(title: str, ferry: list[str], change: tuple[str, str], rounds: int) -> bool:
    ours = delays(ferry, change, rounds, gives_verdicts=True)
    floor = delays(["ip", "monitor", "link", "route"], change, rounds, gives_verdicts=False)
    cells = " | ".join(f"{statistics.median(each):.1f} | {max(each):.1f}" for each in (ours, floor))
    print(f"| {title} | {cells} |", flush=True)
    return max(ours) <= GOAL_MILLISECONDS


def measure(program: str, rounds: int) -> bool:
    setup = f"""
        mount -t sysfs sysfs /sys
        mount -t tmpfs tmpfs /run
        echo 1 > /proc/sys/net/ipv6/conf/default/disable_ipv6
        ip link add name near type veth peer name far
        ip address add 10.77.0.1/24 dev near
        for link in lo near far; do ip link set $link up; done
        ip route add {DEFAULT_ROUTE}
        until ip link show near | grep -q 'state UP'; do sleep 0.1; done
    """
    subprocess.run(["sh", "-ec", setup], check=True, timeout=20)
    ferry = [program, "net", "--watch", "--json"]

    print("| Change | Ferry, median ms | worst | `ip monitor`, median ms | worst |\n|---|---|---|---|---|")
    results = [compare(title, ferry, change, rounds) for title, change in CHANGES.items()]
    routes = (f"route add {11 + (n >> 16)}.{n >> 8 & 255}.{n & 255}.0/24 via 10.77.0.2\n" for n in range(BIG_TABLE))
    subprocess.run(["ip", "-batch", "-"], input="".join(routes), text=True, check=True)
    results.append(compare(f"default route, among {BIG_TABLE:,}", ferry, CHANGES["default route"], rounds))

    cpu, wakings = idle_cost(ferry)
    print(f"\n- Every change within {GOAL_MILLISECONDS} ms: {'met' if all(results) else 'MISSED'}")
    print(f"- Idle for {IDLE_SECONDS} s, {cpu} ticks of CPU and {wakings} wake-ups: {'MISSED' if cpu else 'met'}")
    return all(results) and not cpu


if __name__ == "__main__":
    sys.exit(namespaced.main("reachability", __doc__, measure, rounds=10))
