"""Two hosts joined by a link. Both are namespaces that end with this process, as do its mounts and children."""

import os
import subprocess
import sys
from pathlib import Path

ADDRESS: str = "10.77.0.2"
ON_SERVER: list[str] = ["ip", "netns", "exec", "server"]
_OUTER: str = "FERRY_SOAK_OUTER_NETWORK"


def run(command: str) -> None:
    subprocess.run(command.split(), check=True)


def is_isolated() -> bool:
    network = os.readlink("/proc/self/ns/net")
    return os.environ.get(_OUTER, network) != network


def restart_isolated(more_arguments: list[str]) -> None:
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    environment = {name: value for name, value in environment.items() if not name.startswith(("SSL_CERT_", "NODE_"))}
    environment |= {_OUTER: os.readlink("/proc/self/ns/net"), "PATH": f"{os.environ['PATH']}:/usr/sbin"}
    unshare = ["unshare", "--map-root-user", "--net", "--mount", "--pid", "--kill-child", "--mount-proc"]
    os.execvpe("unshare", [*unshare, sys.executable, "-B", *sys.argv, *more_arguments], environment)


def set_up() -> Path:
    """Returns a folder in memory."""
    run("mount -t tmpfs -o size=1g tmpfs /run")
    folder = Path("/run/soak")
    folder.mkdir()
    run("ip netns add server")
    run("ip link add near type veth peer name far netns server")
    for host, link, address in [("ip", "near", "10.77.0.1"), ("ip -n server", "far", ADDRESS)]:
        run(f"{host} address add {address}/24 dev {link}")
        run(f"{host} link set lo up")
        run(f"{host} link set {link} up")
    # A long run would otherwise use up the client's ports.
    run("sysctl -qw net.ipv4.tcp_max_tw_buckets=1000")
    for name, text in [("hosts", f"{ADDRESS} soak.test\n"), ("nsswitch.conf", "hosts: files\n")]:
        (folder / name).write_text(text)
        run(f"mount --bind {folder / name} /etc/{name}")
    return folder
