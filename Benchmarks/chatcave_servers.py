"""Starts a chat server, and loads it through its wire API."""

import base64
import http.client
import json
import os
import re
import socket
import struct
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from parser_runs import BenchmarkError

TEXT: str = "Shall we meet at the north entrance at half past nine?"
PASSWORD: str = "correct horse"
_SO_TIMESTAMPNS: int = 35


def authorization(name: str) -> str:
    return "Basic " + base64.b64encode(f"{name}:{PASSWORD}".encode()).decode()


@dataclass
class Server:
    pid: int
    port: int
    folder: Path
    user: str

    def call(self, method: str, path: str, body: dict[str, str] | None = None) -> Any:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        headers = {"Authorization": authorization(self.user), "Content-Type": "application/json"}
        connection.request(method, path, json.dumps(body).encode() if body else None, headers)
        response = connection.getresponse()
        answer = json.load(response)
        connection.close()
        if response.status >= 300:
            raise BenchmarkError(f"{method} {path} gave {response.status}: {answer}")
        return answer

    def sign_up(self) -> None:
        self.call("POST", "/users", {"name": self.user, "password": PASSWORD})

    def create_room(self, messages: int = 1) -> str:
        """Returns the path of a room with so many messages, the notice of its creator's joining among them."""
        room = "/rooms/" + str(self.call("POST", "/rooms", {"name": os.urandom(8).hex()})["id"])
        for _ in range(messages - 1):
            self.call("POST", f"{room}/messages", {"text": TEXT})
        return room

    def resident_mib(self) -> float:
        return int(Path(f"/proc/{self.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20

    def poll_rate(self, path: str, expected: int, seconds: int) -> float:
        if len(self.call("GET", path)) != expected:
            raise BenchmarkError(f"{path} did not give {expected} messages")
        return self._load(path, 64, seconds)[1]

    def post_rate(self, connections: int, seconds: int) -> float:
        room, script = self.create_room(), self.folder / "post.lua"
        script.write_text(
            f"wrk.method = 'POST'\nwrk.body = '{json.dumps({'text': TEXT})}'\n"
            "wrk.headers['Content-Type'] = 'application/json'\n"
        )
        count, rate = self._load(f"{room}/messages", connections, seconds, "-s", str(script))
        if int(self.call("POST", f"{room}/messages", {"text": TEXT})["id"]) <= count + 1:
            raise BenchmarkError("Fewer messages were stored than were acknowledged")
        return rate

    @contextmanager
    def listeners(self, path: str, count: int) -> Iterator[list[socket.socket]]:
        request = f"GET {path} HTTP/1.1\r\nHost: cave\r\nAuthorization: {authorization(self.user)}\r\n\r\n"
        with ExitStack() as stack:
            sockets: list[socket.socket] = []
            while (start := len(sockets)) < count:
                for _ in range(min(200, count - start)):
                    client = stack.enter_context(socket.create_connection(("127.0.0.1", self.port), timeout=30))
                    client.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)
                    # A reset at the end leaves no port in TIME_WAIT for the next run.
                    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                    client.sendall(request.encode())
                    sockets.append(client)
                for client in sockets[start:]:
                    _arrival(client, b":\n\n")
            yield sockets

    def reach_milliseconds(self, room: str, listeners: list[socket.socket]) -> float:
        """From a post until the last listener has it, by the kernel's stamps, so this program's speed is no part."""
        mark = os.urandom(8).hex()
        start = time.time_ns()
        self.call("POST", f"{room}/messages", {"text": f"{TEXT} {mark}"})
        # Reading would take a core from the server.
        time.sleep(0.4)
        return (max(_arrival(client, mark.encode()) for client in listeners) - start) / 1e6

    def _load(self, path: str, connections: int, seconds: int, *options: str) -> tuple[int, float]:
        command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}", "-H", f"Authorization: {authorization(self.user)}"]
        url = f"http://127.0.0.1:{self.port}{path}"
        report = subprocess.run([*command, *options, url], check=True, stdout=subprocess.PIPE, text=True).stdout
        figures = re.search(r"(\d+) requests in.*Requests/sec:\s+([\d.]+)", report, re.DOTALL)
        if not figures or "Non-2xx" in report or "Socket errors" in report:
            raise BenchmarkError(f"Requests to {path} failed:\n{report}")
        return int(figures[1]), float(figures[2])


def _arrival(client: socket.socket, wanted: bytes) -> int:
    """Reads up to `wanted`, and returns when the kernel received it, in nanoseconds."""
    received = b""
    while True:
        data, stamps, _, _ = client.recvmsg(4096, 64)
        if not data:
            raise BenchmarkError(f"A listener's stream ended after {received[:200]!r}")
        received += data
        if wanted in received:
            seconds, nanoseconds = struct.unpack("qq", stamps[0][2]) if stamps else (0, time.time_ns())
            return int(seconds * 10**9 + nanoseconds)


@contextmanager
def running(command: list[str], folder: Path, user: str) -> Iterator[Server]:
    """Runs a server that prints its URL. Its log goes to a file, as in real use."""
    with (
        (folder / "log").open("ab") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as process,
    ):
        try:
            line = process.stdout.readline() if process.stdout else ""
            if not line:
                raise BenchmarkError(f"{command[0]} did not start: {(folder / 'log').read_text()[-500:]}")
            yield Server(process.pid, int(line.rsplit(":", 1)[1]), folder, user)
        finally:
            process.terminate()
