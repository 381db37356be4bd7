"""Times Bonjour browsing beside Avahi and python-zeroconf, and counts what Ferry costs while idle."""

import os
import select
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import namespaced

TYPE: str = "_demo._tcp"
MANY: int = 500
IDLE_SECONDS: int = 5

# Runs Avahi on a bus and a /run of its own, and prints a line when it is ready.
AVAHI: str = r"""
    mount -t tmpfs tmpfs /run
    mkdir /run/dbus
    echo '<busconfig><listen>unix:path=/run/dbus/system_bus_socket</listen><policy context="default">
        <allow user="*"/><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>
        <limit name="max_match_rules_per_connection">5000</limit></busconfig>' > /run/bus.conf
    dbus-daemon --config-file=/run/bus.conf --nofork &
    until [ -S /run/dbus/system_bus_socket ]; do sleep 0.02; done
    printf 'root:x:0:0::/:/bin/sh\navahi:x:0:0::/:/bin/sh\n' > /run/passwd
    printf 'root:x:0:\navahi:x:0:\n' > /run/group
    for file in passwd group; do mount --bind /run/$file /etc/$file; done
    printf '[server]\nhost-name=client\n[wide-area]\nenable-wide-area=no\n' > /run/avahi.conf
    exec avahi-daemon -f /run/avahi.conf --no-drop-root --no-chroot --no-rlimits 2>&1
"""

PUBLISHER: str = f"""
import asyncio, sys
from zeroconf.asyncio import AsyncServiceInfo, AsyncZeroconf
async def main():
    zc = AsyncZeroconf(["10.77.0.2"])
    infos = [AsyncServiceInfo("{TYPE}.local.", f"S{{n}}.{TYPE}.local.", 1000 + n, properties={{"n": n}},
                              server="server.local.", parsed_addresses=["10.77.0.2"]) for n in range(int(sys.argv[1]))]
    for info in infos:
        zc.zeroconf.registry.async_add(info)
    await zc.zeroconf.async_wait_for_start()
    print("Published", flush=True)
    await asyncio.Event().wait()
asyncio.run(main())
"""

BROWSER: str = f"""
import asyncio
from zeroconf.asyncio import AsyncServiceBrowser, AsyncZeroconf
async def main():
    zc = AsyncZeroconf(["10.77.0.1"])
    async def resolve(name):
        if info := await zc.async_get_service_info("{TYPE}.local.", name, 20000):
            print(name, info.port, flush=True)
    tasks = []
    browser = AsyncServiceBrowser(
        zc.zeroconf, "{TYPE}.local.", [lambda name, **rest: tasks.append(asyncio.create_task(resolve(name)))])
    await asyncio.Event().wait()
asyncio.run(main())
"""

Process = subprocess.Popen[bytes]


@contextmanager
def running(*command: str) -> Iterator[Process]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0, start_new_session=True) as process:
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def lines(process: Process, seconds: float = 20) -> Iterator[str]:
    assert process.stdout
    deadline, rest = time.monotonic() + seconds, b""
    while select.select([process.stdout], [], [], max(0, deadline - time.monotonic()))[0]:
        if not (chunk := os.read(process.stdout.fileno(), 1 << 16)):
            return
        *whole, rest = (rest + chunk).split(b"\n")
        yield from map(bytes.decode, whole)


def await_line(process: Process, text: str) -> None:
    if not any(text in line for line in lines(process)):
        sys.exit(f"scripts/bench: a program never printed {text!r}")


def race(command: list[str], name_in: Callable[[str], str | None], count: int) -> tuple[float, int]:
    """Milliseconds from the program's start until it has resolved `count` services, and how many it did."""
    # A responder gives each record once a second.
    time.sleep(1.3)
    names: set[str | None] = {None}
    start = time.perf_counter()
    with running(*command) as process:
        for line in lines(process):
            names.add(name_in(line))
            if len(names) > count:
                break
        return (time.perf_counter() - start) * 1000, len(names) - 1


def by_ferry(ferry: str, count: int) -> tuple[float, int]:
    return race([ferry, "browse", TYPE], lambda line: line.split()[1], count)


def by_zeroconf(_: str, count: int) -> tuple[float, int]:
    return race([sys.executable, "-c", BROWSER], lambda line: line.split()[0], count)


def by_avahi(_: str, count: int) -> tuple[float, int]:
    """The daemon is new, so that its cache is empty. Its own start is not counted."""
    with running("unshare", "--mount", "sh", "-ec", AVAHI) as daemon:
        await_line(daemon, "Server startup complete")
        command = ["nsenter", "--target", str(daemon.pid), "--mount", "stdbuf", "-oL", "avahi-browse", "-rpk", TYPE]
        return race(command, lambda line: line.split(";")[3] if line.startswith("=") else None, count)


def compare(title: str, publisher: list[str], ferry: str, count: int, rounds: int) -> tuple[bool, bool]:
    """Prints a row, and returns whether Ferry found all and whether it was the fastest."""
    with running(*publisher) as process:
        await_line(process, "Published")
        # Announcements would fill Avahi's cache before its clock starts.
        time.sleep(3)
        runs = [[client(ferry, count) for client in (by_ferry, by_avahi, by_zeroconf)] for _ in range(rounds)]
    columns = list(zip(*runs, strict=True))
    medians = [statistics.median(took for took, _ in column) for column in columns]
    fewest = [min(found for _, found in column) for column in columns]
    cells = [f"{took:.0f}" + f" ({n} found)" * (n < count) for took, n in zip(medians, fewest, strict=True)]
    print(f"| {title} | {' | '.join(cells)} |", flush=True)
    return fewest[0] == count, medians[0] == min(medians)


def ticks(process: Process) -> int:
    return sum(map(int, Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]))


def measure(ferry: str, rounds: int) -> bool:
    with running("unshare", "--net", "sh", "-c", "echo ready; exec sleep 3600") as holder:
        await_line(holder, "ready")
        there = ["nsenter", "--target", str(holder.pid), "--net"]
        setup = f"""
            mount --bind /dev/null /etc/resolv.conf
            ip link add name near type veth peer name far netns {holder.pid}
            up='echo 1 > /proc/sys/net/ipv6/conf/$0/disable_ipv6; ip address add $1/24 dev $0
                ip link set lo up; ip link set $0 up'
            sh -ec "$up" near 10.77.0.1
            {" ".join(there)} sh -ec "$up" far 10.77.0.2
            sleep 1.1
        """
        subprocess.run(["sh", "-ec", setup], check=True, timeout=20)
        ours, theirs = [*there, ferry, "publish", "S0", TYPE, "1000"], [*there, sys.executable, "-c", PUBLISHER]

        print("| Median ms until resolved | Ferry | Avahi | python-zeroconf |\n|---|---|---|---|")
        first = compare("One service, from python-zeroconf", [*theirs, "1"], ferry, 1, rounds)
        second = compare("One service, from Ferry", ours, ferry, 1, rounds)
        found, _ = compare(f"{MANY} services, from python-zeroconf", [*theirs, str(MANY)], ferry, MANY, min(rounds, 3))

        with running(*ours) as publisher, running(ferry, "browse", TYPE) as browser:
            await_line(browser, "S0")
            time.sleep(8)
            before = ticks(publisher) + ticks(browser)
            time.sleep(IDLE_SECONDS)
            used = ticks(publisher) + ticks(browser) - before

    goals = {
        "A cold start no slower than either": all(first + second),
        f"All {MANY} found": found,
        f"A publisher and a browser idle for {IDLE_SECONDS} s, {used} ticks of CPU": not used,
    }
    print("", *(f"- {goal}: {'met' if is_met else 'MISSED'}" for goal, is_met in goals.items()), sep="\n")
    return all(goals.values())


if __name__ == "__main__":
    sys.exit(namespaced.main("bonjour", __doc__, measure, rounds=5))
