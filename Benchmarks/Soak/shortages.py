"""Tries each errand in a new process that is short of descriptors or disk, and again once it is not."""

import collections
import subprocess
from pathlib import Path

import network

_WRITERS: list[str] = ["download", "tls-download", "resumable", "ranges", "mapped", "cache", "cookies"]
_ERRANDS: list[str] = ["plain", "named", "tls", "system-roots", "upload", *_WRITERS]

# The resource, its errands, how much of it is left, and the only error that may follow.
_TRIALS: list[tuple[str, list[str], list[int], str, str]] = [
    ("descriptors", _ERRANDS, list(range(9)), "systemLimitReached", "Too many open files"),
    ("disk", _WRITERS, [0, 4 << 10, 40 << 10, 1 << 20, 15 << 20], "diskFull", "No space left on device"),
]


def _try(command: list[str], disk: Path) -> tuple[list[str], list[str]]:
    """Returns the lines that the client printed, and the partial files that it left."""
    network.run(f"mount -t tmpfs -o size=40m tmpfs {disk}")
    try:
        result = subprocess.run([*command, str(disk)], capture_output=True, text=True, timeout=60)
        status = f"status {result.returncode}" if result.returncode else ""
        return (result.stdout + result.stderr + status).splitlines(), [path.name for path in disk.glob(".*")]
    finally:
        network.run(f"umount {disk}")


def run(program: str, folder: Path) -> list[str]:
    disk = folder / "disk"
    disk.mkdir()
    findings: list[str] = []
    for resource, errands, amounts, code, cause in _TRIALS:
        outcomes: collections.Counter[str] = collections.Counter()
        for errand in errands:
            for spare in amounts:
                lines, left = _try([program, resource, str(folder), str(spare), errand], disk)
                first = lines[0] if lines else ""
                outcomes[first.partition("\t")[0]] += 1
                is_named = first == "succeeded" or (first.startswith(f"{code}\t") and cause in first)
                if not is_named or lines[1:] != ["recovered"] or left:
                    findings.append(f"{errand} with {spare} of {resource} left: {' / '.join([*lines[:3], *left])}")
        print(f"Short of {resource}: {', '.join(f'{count} {name}' for name, count in outcomes.items())}")
        if not outcomes[code]:
            findings.append(f"nothing ran out of {resource}")
    return findings
