"""Restarts the servers and breaks the link while the client works, and remembers when."""

import collections
import itertools
import threading
import time
from collections.abc import Callable

from network import run
from servers import Servers

_INTERVAL: float = 6
# For TCP to send again, and for a connection to show that it is dead.
_AFTERMATH: float = 1
_LINK: set[str] = {"link down", "carrier lost", "replies lost"}


def _break_link(down: str, up: str) -> Callable[[], None]:
    def disturb() -> None:
        run(down)
        time.sleep(0.5)
        run(up)

    return disturb


class Disturbances:
    def __init__(self, servers: Servers) -> None:
        kinds: dict[str, Callable[[], None]] = {
            "nginx killed": servers.kill_nginx,
            "link down": _break_link("ip link set near down", "ip link set near up"),
            "nginx reloaded": servers.reload_nginx,
            "carrier lost": _break_link("ip -n server link set far down", "ip -n server link set far up"),
            "Node killed": servers.kill_faulty,
            "replies lost": _break_link(
                "ip -n server route add blackhole 10.77.0.1", "ip -n server route del blackhole 10.77.0.1"
            ),
        }
        self.counts: collections.Counter[str] = collections.Counter()
        self._kinds = itertools.cycle(kinds.items())
        self._spans: list[tuple[float, float, str]] = []
        self._stopped = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        self._stopped.clear()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        if self._thread:
            self._thread.join()

    def explain(self, began: float, ended: float) -> bool:
        return any(began < end + _AFTERMATH and start < ended for start, end, _ in self._spans)

    def broke_link_at(self, moment: float) -> bool:
        return any(start - _AFTERMATH < moment < end and name in _LINK for start, end, name in self._spans)

    def _run(self) -> None:
        pause = 0.3
        while not self._stopped.wait(pause):
            name, disturb = next(self._kinds)
            start = time.monotonic()
            disturb()
            self._spans.append((start, time.monotonic(), name))
            self.counts[name] += 1
            pause = _INTERVAL
