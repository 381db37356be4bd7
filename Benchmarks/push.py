"""Measures FerryPush beside a plain sender on Node's http2. See docs/push.md."""

import argparse
import json
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from parser_runs import ROOT, BenchmarkError, build

FILE_COUNT: int = 1000
"""nghttpd answers 200 only where it has a file, so its tokens repeat."""


@dataclass(frozen=True)
class Sample:
    rate: float
    cpu_microseconds: float
    peak_mib: float


@contextmanager
def serving(command: list[str], folder: Path) -> Iterator[subprocess.Popen[str]]:
    tethered = ["setpriv", "--pdeathsig", "TERM", *command]
    with subprocess.Popen(tethered, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def nghttpd(folder: Path) -> Iterator[int]:
    """A server that costs less than either sender, and checks nothing."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        port = int(holder.getsockname()[1])
        command = ["nghttpd", "--address=127.0.0.1", "-m", "1000", "-d", "files", str(port), "key.pem", "roots.pem"]
        with serving(command, folder) as process:
            while process.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.01)
            yield port


@contextmanager
def node_apns(folder: Path) -> Iterator[int]:
    """The tests' server, which verifies the token and counts each push."""
    script = ROOT / "Tests" / "FerryPushTests" / "apns.mjs"
    options = json.dumps({"certificate": "roots.pem", "key": "key.pem", "signingKey": "key.pem"})
    with serving(["node", str(script), options], folder) as process:
        assert process.stdout
        yield int(process.stdout.readline())


def send(sender: list[str], port: int, folder: Path, count: int, distinct: int) -> Sample:
    command = ["time", "-f", "%U %S %M", "-o", "usage", "timeout", "300", *sender]
    command += [f"https://127.0.0.1:{port}", "roots.pem", "key.pem", str(count), str(distinct)]
    claim = json.loads(subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout)
    if claim["accepted"] != count:
        raise BenchmarkError(f"{sender[0]} had {claim['accepted']} of {count} pushes accepted")
    user, system, peak_kib = map(float, (folder / "usage").read_text().split())
    return Sample(count / claim["seconds"], (user + system) / count * 1e6, peak_kib / 1024)


def prepare(folder: Path) -> None:
    certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem"
    certify += " -out roots.pem -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
    devices = folder / "files" / "3" / "device"
    devices.mkdir(parents=True)
    for number in range(FILE_COUNT):
        (devices / f"{number:064x}").touch()


def compare(server: str, ours: list[Sample], theirs: list[Sample]) -> None:
    ratios = [mine.rate / peer.rate for mine, peer in zip(ours, theirs, strict=True)]
    spread = f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
    for name, samples, ratio in (("Ferry", ours, spread), ("Node", theirs, "1")):
        rate, cpu = median(each.rate for each in samples), median(each.cpu_microseconds for each in samples)
        peak = max(each.peak_mib for each in samples)
        print(f"| {server} | {name} | {rate:,.0f} | {ratio} | {cpu:.1f} | {peak:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench push", description=__doc__)
    parser.add_argument("--count", type=int, default=100_000, help="pushes in each run")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--binary", type=Path, help="a FerryPushBench that is already built")
    options = parser.parse_args()
    count: int = options.count
    ferry = [str(options.binary.resolve()) if options.binary else build("FerryPushBench")]
    node = ["node", str(ROOT / "Benchmarks" / "Peers" / "push.mjs")]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        prepare(folder)
        print("| Server | Sender | Pushes a second | Against Node | CPU a push, µs | Peak, MiB |")
        print("|---|---|---|---|---|---|")
        for title, server, distinct in (("nghttpd", nghttpd, FILE_COUNT), ("Node", node_apns, count)):
            ours: list[Sample] = []
            theirs: list[Sample] = []
            for _ in range(options.rounds):
                for sender, samples in ((ferry, ours), (node, theirs)):
                    with server(folder) as port:
                        samples.append(send(sender, port, folder, count, distinct))
            compare(title, ours, theirs)
        with nghttpd(folder) as port:
            longer = send(ferry, port, folder, 10 * count, FILE_COUNT)
        print(f"\nFerry's peak with {10 * count:,} pushes: {longer.peak_mib:.0f} MiB")


if __name__ == "__main__":
    main()
