"""Sends mixed requests through faults, then runs out of descriptors and disk. docs/reliability.md gives the checks."""

import argparse
import subprocess
import sys
from pathlib import Path

import mix
import network
import servers
import shortages


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("requests", nargs="?", type=int, default=1_000_000, help="10,000 to 100,000,000 (1,000,000)")
    parser.add_argument("--seed", type=int, default=0, help="fixes the requests, but not their timing (0)")
    parser.add_argument("--only", choices=["mix", "shortages"], help="run one of the two parts")
    parser.add_argument("--sabotage", action="store_true", help="do wrong on purpose; succeed if every check fails")
    parser.add_argument("--client", help="the path of a FerrySoak, in place of a fresh release build")
    options = parser.parse_args()
    if not 10_000 <= options.requests <= 100_000_000 or not 0 <= options.seed < 1 << 32:
        parser.error("the number of requests or the seed is out of range")
    if not network.is_isolated():
        build = [str(Path(__file__).resolve().parents[2] / "scripts/build"), "FerrySoak"]
        network.restart_isolated(["--client", options.client or subprocess.check_output(build, text=True).strip()])

    folder = network.set_up()
    servers.prepare(folder, options.seed)
    running = servers.Servers(folder)
    findings: mix.Findings = {}
    if options.only != "shortages":
        findings |= mix.run(options.client, running, options.requests, options.seed, options.sabotage)
    if options.only != "mix" and not options.sabotage:
        findings["shortages"] = shortages.run(options.client, folder)

    for check, found in findings.items():
        print(f"{check}: {f'FAILED {len(found):,} times' if found else 'ok'}")
        for finding in found[: 1 if options.sabotage else 30]:
            print(f"    {finding}")
    return int(not all(findings.values()) if options.sabotage else any(findings.values()))


sys.exit(main())
