"""Measures HTTP/3 beside HTTP/2 and beside curl, against one nginx worker in a network namespace of its own."""

import argparse
import collections
import fcntl
import filecmp
import functools
import os
import random
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT: Path = Path(__file__).resolve().parents[1]
MIB: int = 1 << 20
SIZES: dict[str, int] = {"small": 1024, "far": 4 * MIB, "medium": 256 * MIB, "large": 1024 * MIB}
NEAR: str = "127.0.0.1"
FAR: str = "10.9.0.2"
ONE_WAY_SECONDS: float = 0.025
LOSS: float = 0.02
NGINX_CONFIGURATION: str = """
daemon off; master_process off; pid nginx.pid;
events {}
http {
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    access_log off; root .; open_file_cache max=8; keepalive_requests 1000000000; add_header Cache-Control no-store;
    ssl_conf_command Ciphersuites TLS_AES_128_GCM_SHA256; ssl_certificate certificate.pem; ssl_certificate_key key.pem;
    quic_gso on; http3_stream_buffer_size 1m;
    server { listen 4433 quic; }
    server { listen 4432 ssl; http2 on; }
}
"""


@dataclass(frozen=True)
class Sample:
    rate: float
    cpu_seconds: float
    peak_mib: float


def build(prefix: str) -> str:
    command = ["swift", "build", "-c", "release", "--static-swift-stdlib", "-debug-info-format", "none"]
    command += ["--scratch-path", ".build/http3", "--traits", "default,HTTP3", "--product", "FerryBench"]
    command += ["-Xlinker", "--allow-shlib-undefined", "-Xlinker", "-rpath", "-Xlinker", f"{prefix}/libraries/lib"]
    environment = os.environ | {"PKG_CONFIG_PATH": f"{prefix}/libraries/lib/pkgconfig"}
    subprocess.run(command, cwd=ROOT, env=environment, stdout=sys.stderr, check=True)
    return str(ROOT / ".build/http3/release/FerryBench")


def start_lossy_link() -> None:
    """Makes FAR another name for this host, behind a link that delays and drops IP packets of any protocol."""
    device = os.open("/dev/net/tun", os.O_RDWR)
    set_interface, tun_without_header = 0x400454CA, 0x1001
    fcntl.ioctl(device, set_interface, struct.pack("16sH22x", b"far", tun_without_header))
    subprocess.run("ip address add 10.9.0.1/24 dev far && ip link set far up", shell=True, check=True)

    def relay() -> None:
        chance = random.Random(1)
        under_way: collections.deque[tuple[float, bytes]] = collections.deque()
        while True:
            wait = max(0, under_way[0][0] - time.monotonic()) if under_way else None
            if select.select([device], [], [], wait)[0]:
                packet = os.read(device, 2048)
                if packet[0] >> 4 == 4 and chance.random() >= LOSS:
                    # Swapping the two addresses leaves every checksum right.
                    turned = packet[:12] + packet[16:20] + packet[12:16] + packet[20:]
                    under_way.append((time.monotonic() + ONE_WAY_SECONDS, turned))
            while under_way and under_way[0][0] <= time.monotonic():
                os.write(device, under_way.popleft()[1])

    threading.Thread(target=relay, daemon=True).start()


def run(command: list[str], rate: Callable[[str, float], float]) -> Sample:
    started = time.perf_counter()
    timed = ["/usr/bin/time", "-f", "%U %S %M", "-o", "usage", *command]
    output = subprocess.run(timed, stdout=subprocess.PIPE, text=True, check=True, timeout=120).stdout
    elapsed = time.perf_counter() - started
    user, system, peak = map(float, Path("usage").read_text().split())
    return Sample(rate(output, elapsed), user + system, peak / 1024)


def download(command: list[str], name: str) -> Sample:
    # Pages that a virtual machine has handed back to its host cost more to touch than the download does.
    Path("saved").write_bytes(bytes(SIZES[name]))
    Path("saved").unlink()
    sample = run(command, lambda _, seconds: SIZES[name] / MIB / seconds)
    if not filecmp.cmp(name, "saved", shallow=False):
        sys.exit(f"{command[0]} saved a wrong file")
    return sample


def requests_per_second(output: str, _: float) -> float:
    count, body_bytes, seconds = map(float, output.split()[:3])
    if body_bytes != count * SIZES["small"]:
        sys.exit("the bodies do not add up")
    return count / seconds


def compare(title: str, clients: dict[str, Callable[[], Sample]], rounds: int) -> None:
    samples: dict[str, list[Sample]] = {name: [] for name in clients}
    for name in [*clients, *reversed(clients)] * rounds:
        samples[name].append(clients[name]())
    print(f"\n{title}\n\n| Client | Rate | The first ÷ this | CPU s | Peak MiB |\n|---|--:|--:|--:|--:|")
    for name, own in samples.items():
        ratios = [first.rate / other.rate for first, other in zip(next(iter(samples.values())), own, strict=True)]
        print(
            f"| {name} | {statistics.median(each.rate for each in own):,.2f} "
            f"| {statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f}) "
            f"| {statistics.median(each.cpu_seconds for each in own):.2f} | {max(each.peak_mib for each in own):.1f} |",
            flush=True,
        )


def measure(ferry: str, curl: str, rounds: int) -> None:
    # Each port speaks one version only.
    versions = {"HTTP/3": (4433, ["--http3-only"]), "HTTP/2": (4432, [])}

    def downloads(host: str, name: str) -> dict[str, Callable[[], Sample]]:
        clients: dict[str, Callable[[], Sample]] = {}
        for version, (port, flags) in versions.items():
            url = f"https://{host}:{port}/{name}"
            ours = [ferry, "download", url, "certificate.pem", str(Path("saved").resolve()), *flags]
            theirs = [curl, "-q", "-fsS", "--noproxy", "*", "--cacert", "certificate.pem", "-o", "saved", url, *flags]
            clients[f"Ferry, {version}"] = functools.partial(download, ours, name)
            clients[f"curl, {version}"] = functools.partial(download, theirs, name)
        return clients

    def fetches(host: str, width: int, seconds: int) -> dict[str, Callable[[], Sample]]:
        return {
            f"Ferry, {version}": functools.partial(
                run,
                [ferry, "fetch", f"https://{host}:{port}/small", "certificate.pem", str(width), str(seconds), *flags],
                requests_per_second,
            )
            for version, (port, flags) in versions.items()
        }

    compare("1 GiB to a file, MiB/s", downloads(NEAR, "large"), rounds)
    compare("256 MiB to a file, MiB/s", dict([next(iter(downloads(NEAR, "medium").items()))]), 1)
    compare("1 KiB, 64 at once, requests/s", fetches(NEAR, 64, 2), rounds)
    compare("1 KiB, one at a time, requests/s", fetches(NEAR, 1, 1), rounds)
    compare("4 MiB to a file at 2% loss and 50 ms, MiB/s", downloads(FAR, "far"), 1)
    compare("1 KiB, 16 at once, at 2% loss and 50 ms, requests/s", fetches(FAR, 16, 4), rounds)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench http3", description=__doc__)
    parser.add_argument("--curl", default="curl", help="a curl that speaks HTTP/3, such as Debian 13's")
    parser.add_argument("-r", "--rounds", type=int, default=2, help="each runs every client twice (default 2)")
    parser.add_argument("--inside", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.inside:
        if b"HTTP3" not in subprocess.check_output([options.curl, "--version"]):
            sys.exit(f"{options.curl} does not speak HTTP/3. Name one that does with --curl")
        prefix = subprocess.check_output([ROOT / "scripts/setup-http3"], text=True).strip()
        again = [sys.executable, "-B", *sys.argv, "--inside", build(prefix), f"{prefix}/bin/nginx"]
        os.execvp("unshare", ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else []), *again])
    ferry, nginx = options.inside
    subprocess.run(["ip", "link", "set", "lo", "up", "mtu", "1500"], check=True)
    start_lossy_link()
    with tempfile.TemporaryDirectory(prefix="ferry-bench-", dir="/dev/shm") as folder:
        os.chdir(folder)
        for name, size in SIZES.items():
            Path(name).write_bytes(os.urandom(size))
        certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem"
        certify += f" -out certificate.pem -subj /CN=bench -addext subjectAltName=IP:{NEAR},IP:{FAR}"
        subprocess.run(certify.split(), check=True, capture_output=True)
        Path("nginx.conf").write_text(NGINX_CONFIGURATION)
        with subprocess.Popen([nginx, "-e", "stderr", "-p", folder, "-c", "nginx.conf"]) as server:
            try:
                while not Path("nginx.pid").exists() and server.poll() is None:
                    time.sleep(0.01)
                measure(ferry, options.curl, options.rounds)
            finally:
                server.kill()


if __name__ == "__main__":
    main()
