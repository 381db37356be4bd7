"""Measures Ferry's parsers beside Foundation's, on inputs that it generates."""

import argparse
import fnmatch
import json
import platform
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

import parsers_xml
from parser_runs import MB, BenchmarkError, Goals, Input, added_memory, compare

WORDS: list[str] = ["harbour", "river", "night", "crossing", "island", "letters", "winter", "of", "the", "and", "tide"]
RARE_WORDS: list[str] = ["café", "Zürich", "渡し船", '"ferry"', "end.\n"]


@cache
def books(directory: Path, *, copies: int = 1, snake_case: bool = False) -> Input:
    """An array of 25 MB, or of that many copies of its records. The fields are those of FerryJSONBench's Book."""
    chance = random.Random(1)

    def text(words: int) -> str:
        return " ".join(chance.choice(RARE_WORDS if chance.random() < 0.03 else WORDS) for _ in range(words))

    records: list[bytes] = []
    size = checksum = 0
    while size < 25 * MB:
        title, name, summary = text(4), text(2), text(chance.randint(6, 18))
        series = text(2) if chance.random() < 0.3 else None
        tags = [text(1) for _ in range(chance.randint(1, 4))]
        born, cents, pages = chance.randint(1900, 2000), chance.randint(100, 9999), chance.randint(40, 900)
        in_stock = chance.random() < 0.5
        fields = {"id": len(records), "title": title, "author": {"name": name, "born": born}, "price": cents / 100}
        fields |= {"inStock": in_stock, "tags": tags, "pageCount": pages, "seriesName": series, "summary": summary}
        if snake_case:
            fields = {re.sub("([A-Z])", r"_\1", key).lower(): value for key, value in fields.items()}
        checksum += len("".join([title, name, summary, series or "", *tags]).encode())
        checksum += len(records) + born + cents + pages + in_stock
        records.append(json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode())
        size += len(records[-1]) + 1
    path = directory / f"books-{copies}{'-snake' * snake_case}.json"
    path.write_bytes(b"[" + b",".join(records * copies) + b"]")
    return Input(path, len(records) * copies, checksum * copies)


JSON_BENCH: str = "FerryJSONBench"


def json_decode(directory: Path, rounds: int) -> Goals:
    """A 25 MB array into structs."""
    modes = {
        "ferry": "Whole document",
        "ferry-stream": "Streamed from 64 KiB chunks",
        "ferry-bytes": "Streamed from single bytes",
        "ferry-tree": "Into a `FerryJSONValue`",
        "foundation": "`JSONDecoder`",
    }
    speedups = compare(JSON_BENCH, modes, books(directory), rounds)
    return {f"{modes[mode]} at least 3 times JSONDecoder": speedups[mode] >= 3 for mode in ("ferry", "ferry-stream")}


def json_snake_case(directory: Path, rounds: int) -> Goals:
    """The same array with snake_case keys, which both decoders convert."""
    modes = {"ferry": "Whole document", "foundation": "`JSONDecoder`"}
    compare(JSON_BENCH, modes, books(directory, snake_case=True), rounds, "--snake-case")
    return {}


def json_encode(directory: Path, rounds: int) -> Goals:
    """The same structs into text."""
    modes = {"ferry-encode": "`FerryJSONEncoder`", "foundation-encode": "`JSONEncoder`"}
    compare(JSON_BENCH, modes, books(directory), rounds)
    return {}


def json_memory(directory: Path, rounds: int) -> Goals:
    """Memory while streaming the array, and one ten times its size."""
    added = added_memory(JSON_BENCH, "ferry-stream", [books(directory), books(directory, copies=10)], rounds)
    return {"Streaming adds under 2 MiB": added < 2}


WORKLOADS: dict[str, Callable[[Path, int], Goals]] = {
    "json-decode": json_decode,
    "json-snake-case": json_snake_case,
    "json-encode": json_encode,
    "json-memory": json_memory,
    **parsers_xml.WORKLOADS,
}


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    swift = subprocess.run(["swift", "--version"], check=True, capture_output=True, text=True).stdout.splitlines()[0]
    return f"{model[1] if model else platform.machine()}, Linux {platform.release()}, {swift}"


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="scripts/bench parsers",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="workloads:\n" + "\n".join(f"  {name:17}{each.__doc__}" for name, each in WORKLOADS.items()),
    )
    parser.add_argument("-w", "--workloads", default="*", help="names or patterns, such as json-decode,json-m*")
    parser.add_argument("-r", "--rounds", type=int, default=3, help="each runs every way twice (default 3)")
    parser.add_argument("--check", action="store_true", help="fail if Ferry misses a goal")
    options = parser.parse_args()
    matches = [fnmatch.filter(WORKLOADS, pattern) for pattern in options.workloads.split(",")]
    if not all(matches) or options.rounds < 1:
        parser.error("each pattern must match a workload, and there must be at least one round")

    print(machine(), flush=True)
    has_missed = False
    with tempfile.TemporaryDirectory(prefix="ferry-bench-") as scratch:
        for name in dict.fromkeys(name for names in matches for name in names):
            print(f"\n### {name}: {WORKLOADS[name].__doc__}\n", flush=True)
            for goal, is_met in WORKLOADS[name](Path(scratch), options.rounds).items():
                print(f"\n- {goal}: {'met' if is_met else 'MISSED'}")
                has_missed |= not is_met
    return 1 if options.check and has_missed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BenchmarkError, OSError, subprocess.CalledProcessError) as failure:
        sys.exit(f"scripts/bench parsers: {failure}")
