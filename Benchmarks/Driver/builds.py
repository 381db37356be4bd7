"""Builds the clients that are ours, each only when it is asked for and out of date."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

ROOT: Path = Path(__file__).resolve().parents[2]
_SOURCES: Path = ROOT / "Benchmarks" / "Peers"
_PRODUCTS: Path = ROOT / ".build" / "peers"
_CACHE: Path = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ferry"


def _make(name: str, inputs: list[Path], command: list[str | Path]) -> Path:
    product = _PRODUCTS / name
    if not product.exists() or any(
        path.stat().st_mtime > product.stat().st_mtime for path in [*inputs, Path(__file__)]
    ):
        print(f"Building {name}", file=sys.stderr)
        _PRODUCTS.mkdir(parents=True, exist_ok=True)
        subprocess.run([*command, "-o", product, *inputs], check=True, stdout=sys.stderr)
    return product


@cache
def go_compiler() -> str:
    """A current Go where micromamba can get one: Debian's is years old, which would flatter Ferry."""
    prefix = _CACHE / "go"
    if not (prefix / "bin" / "go").exists():
        if not shutil.which("micromamba"):
            return "go"
        command = ["micromamba", "create", "--quiet", "--yes", "--prefix", str(prefix), "-c", "conda-forge", "go-nocgo"]
        subprocess.run(command, check=True, stdout=sys.stderr)
    return str(prefix / "bin" / "go")


@cache
def ferry(product: str = "FerryBench") -> Path:
    built = subprocess.run([ROOT / "scripts" / "build", product], check=True, stdout=subprocess.PIPE, text=True)
    return Path(built.stdout.strip())


@cache
def go() -> Path:
    return _make("go", [_SOURCES / "nethttp.go"], ["env", "CGO_ENABLED=0", go_compiler(), "build"])


@cache
def libcurl() -> Path:
    return _make("libcurl", [_SOURCES / "libcurl.c"], ["gcc", "-O2", "-Wall", "-Wl,--no-as-needed", "-lcurl"])


@cache
def urlsession() -> Path:
    roots = _make("urlsession_roots.o", [_SOURCES / "urlsession_roots.c"], ["gcc", "-O2", "-Wall", "-fPIC", "-c"])
    command: list[str | Path] = ["swiftc", "-O", "-swift-version", "6", "-parse-as-library", "-lcurl"]
    return _make("urlsession", [_SOURCES / "URLSessionPeer.swift", roots], command)
