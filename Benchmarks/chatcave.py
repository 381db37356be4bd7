"""Measures `chatcave serve` beside a plain Node server that keeps everything in memory."""

import argparse
import os
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

from chatcave_history import long_history
from chatcave_servers import TEXT, Server, running
from parser_runs import ROOT, BenchmarkError, Goals, build

LISTENERS: int = 10_000
LISTENERS_MIB: int = 60
NODE: list[str] = ["node", str(ROOT / "Benchmarks" / "Peers" / "chatcave.mjs")]


def compare(title: str, first: Callable[[], float], second: Callable[[], float], rounds: int) -> float:
    """Prints a row, and returns its ratio. A round runs A B B A, so a steady drift in the machine's speed cancels."""
    samples = [(first(), second(), second(), first()) for _ in range(rounds)]
    ratio = median((a + d) / (b + c) for a, b, c, d in samples)
    left, right = median((a + d) / 2 for a, _, _, d in samples), median((b + c) / 2 for _, b, c, _ in samples)
    print(f"| {title} | {left:,.0f} | {right:,.0f} | {ratio:.2f} |", flush=True)
    return ratio


def heading(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")


def polls(ours: Server, node: Server, seconds: int, rounds: int) -> Goals:
    heading("Polls a second", "ChatCave", "Node", "Ratio")
    rooms = [(server, server.create_room(200)) for server in (ours, node)]
    for server, room in rooms:
        server.poll_rate(f"{room}/messages?since=195", 5, 1)  # Warms Node's compiler.
    ratios = []
    for count in (0, 10):
        runs = [partial(s.poll_rate, f"{room}/messages?since={200 - count}", count, seconds) for s, room in rooms]
        ratios.append(compare(f"{count} new messages", runs[0], runs[1], rounds))
    return {"Polls at 1.5 times Node's rate or more": min(ratios) >= 1.5}


def listeners(ours: Server, node: Server) -> Goals:
    heading(f"{LISTENERS:,} idle listeners", "Resident MiB", "Milliseconds to reach all")
    servers = {"ChatCave": ours, "Node": node}
    times: dict[str, list[float]] = {name: [] for name in servers}
    memory: dict[str, float] = {}
    for name in ["ChatCave", "Node", "Node", "ChatCave"]:
        server = servers[name]
        room = server.create_room()
        with server.listeners(f"{room}/events", LISTENERS) as sockets:
            times[name] += [server.reach_milliseconds(room, sockets) for _ in range(5)]
            memory.setdefault(name, server.resident_mib())
    for name in servers:
        print(f"| {name} | {memory[name]:.0f} | {median(times[name]):.0f} |", flush=True)
    return {
        f"{LISTENERS:,} listeners in under {LISTENERS_MIB} MiB": memory["ChatCave"] < LISTENERS_MIB,
        "All reached sooner than by Node": median(times["ChatCave"]) < median(times["Node"]),
    }


def listeners_to_all_rooms(ours: Server) -> Goals:
    """Needs a server that has had no listeners, whose memory would be used again."""
    heading(f"{LISTENERS:,} idle listeners to /events", "Resident MiB", "Milliseconds to reach all")
    room = ours.create_room()
    with ours.listeners("/events", LISTENERS) as sockets:
        reach = median(ours.reach_milliseconds(room, sockets) for _ in range(5))
        memory = ours.resident_mib()
    print(f"| ChatCave | {memory:.0f} | {reach:.0f} |", flush=True)
    return {f"{LISTENERS:,} listeners to /events in under {LISTENERS_MIB} MiB": memory < LISTENERS_MIB}


def room_sizes(ours: Server, database: Path, seconds: int, rounds: int) -> Goals:
    rooms = {size: ours.create_room() for size in (1_000_000, 1000)}
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        for size, room in rooms.items():
            values = {"room": int(room.rsplit("/", 1)[1]), "size": size, "text": TEXT}
            connection.execute(
                """
                INSERT INTO messages (room, id, type, author, text, time)
                WITH RECURSIVE n (id) AS (SELECT 2 UNION ALL SELECT id + 1 FROM n WHERE id < :size)
                SELECT :room, id, 'chat', 1, :text, 1700000000000 + id FROM n
                """,
                values,
            )
            connection.execute("UPDATE rooms SET last_message = :size WHERE id = :room", values)
    heading("Polls a second, by size of room", "1,000,000", "1,000", "Ratio")
    ratios = []
    for title, query in [("The newest 10", "since={newest}"), ("10 from the middle", "since={middle}&limit=10")]:
        paths = [f"{room}/messages?{query.format(newest=size - 10, middle=size // 2)}" for size, room in rooms.items()]
        runs = [partial(ours.poll_rate, path, 10, seconds) for path in paths]
        ratios.append(compare(title, runs[0], runs[1], rounds))
    return {"A poll costs the same, within 15%, in a room of a million": min(ratios) >= 0.85}


def syncs_a_second(folder: Path) -> float:
    with (folder / "probe").open("wb", buffering=0) as file:
        start = time.perf_counter()
        for _ in range(200):
            file.write(bytes(4096))
            os.fdatasync(file.fileno())
        return 200 / (time.perf_counter() - start)


def posts(servers: dict[str, Server], folder: Path, seconds: int) -> None:
    heading("Posts a second", "1 connection", "64 connections")
    for name, server in servers.items():
        print(f"| {name} | {server.post_rate(1, seconds):,.0f} | {server.post_rate(64, seconds):,.0f} |", flush=True)
    print(f"\nThe disk syncs {syncs_a_second(folder):,.0f} times a second.")


def measure(options: argparse.Namespace, folder: Path) -> Goals:
    serve = [options.program or build("chatcave"), "serve", "--port", "0", "--post-limit", "0", "--database"]
    if options.history_only:
        return long_history(serve, folder, options.messages, options.postgres)
    database, user = folder / "chat.db", "Ann " + os.urandom(3).hex()
    with running([*serve, str(database)], folder, user) as ours, running(NODE, folder, user) as node:
        ours.sign_up()
        node.sign_up()
        goals = listeners(ours, node)
        goals |= polls(ours, node, options.seconds, options.rounds)
        goals |= room_sizes(ours, database, options.seconds, options.rounds)
        posts({"ChatCave, durable": ours, "Node, in memory": node}, folder, options.seconds)
    with running([*serve, str(folder / "events.db")], folder, user) as fresh:
        fresh.sign_up()
        goals |= listeners_to_all_rooms(fresh)
    if options.postgres:
        with running([*serve, options.postgres], folder, user) as shared:
            shared.sign_up()
            posts({"ChatCave on PostgreSQL": shared}, folder, options.seconds)
            rate = shared.poll_rate(f"{shared.create_room(200)}/messages?since=190", 10, options.seconds)
            print(f"On PostgreSQL it answers {rate:,.0f} polls a second for 10 new messages.")
    return goals | long_history(serve, folder, options.messages, options.postgres)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench chatcave", description=__doc__)
    parser.add_argument("--program", help="a release build of chatcave (default: build one)")
    parser.add_argument("--seconds", type=int, default=1, help="the length of each load")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--folder", default="/var/tmp", help="where the database goes; a real disk, not a tmpfs")
    parser.add_argument("--postgres", metavar="URL", help="also measure on this database, which it writes to")
    parser.add_argument("--messages", type=int, default=1_000_000, help="the length of the history to count and search")
    parser.add_argument("--history-only", action="store_true", help="measure only unread counts and search")
    options = parser.parse_args()
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
    version = subprocess.run([NODE[0], "--version"], check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
    print(f"Node {version}, {len(os.sched_getaffinity(0))} cores")
    try:
        with tempfile.TemporaryDirectory(dir=options.folder) as folder:
            goals = measure(options, Path(folder))
    except BenchmarkError as error:
        print(error, file=sys.stderr)
        return 2
    print()
    for goal, is_met in goals.items():
        print(f"{'met' if is_met else 'MISSED'}: {goal}")
    return 0 if all(goals.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
