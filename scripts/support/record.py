"""The recorded API, and which changes to it break programs."""

import dataclasses
import re
from collections.abc import Iterable
from pathlib import Path

TYPE = re.compile(r"(?:@\w+ |\w+ )*?(?:struct|class|actor|enum|protocol) (?!func |var |subscript)")


@dataclasses.dataclass
class Changes:
    # Each is a reason and a line.
    breaks: list[tuple[str, str]]
    additions: list[str]


def compare(recorded: set[str], current: set[str]) -> Changes:
    owners = {line.partition("  ")[0] for line in recorded}
    changes = Changes([], [])
    for line in in_order(recorded - current):
        # A requirement may gain a default, and a property a setter unless conforming types must supply it.
        eased = {line.replace("  requirement ", "  defaulted requirement ")}
        if not re.search("  (defaulted )?requirement ", line):
            eased.add(line.replace("{ get }", "{ get set }"))
        if not eased & current:
            changes.breaks.append(("gone or changed", line))
    for line in in_order(current - recorded):
        owner, _, fact = line.partition("  ")
        if owner in owners and re.match(r"(@\S+ |indirect )*case ", fact):
            changes.breaks.append(("a new case, which a switch does not cover", line))
        elif owner in owners and fact.startswith("requirement "):
            changes.breaks.append(("a new requirement without a default", line))
        else:
            changes.additions.append(line)
    return changes


def in_order(lines: Iterable[str]) -> list[str]:
    """Sorts by type: its declaration, its conformances, then its members by name."""

    def key(line: str) -> tuple[list[str], int, str, str]:
        owner, _, fact = line.partition("  ")
        name = re.search(r"\b(?:var|func|case|typealias|associatedtype) (.*)|\b(init|subscript)\b", fact)
        rank = 0 if TYPE.match(fact) else 1 if fact.startswith("is ") else 2
        return owner.split("."), rank, (name[1] or "") if name else "", fact

    return sorted(lines, key=key)


def read(folder: Path) -> dict[str, set[str]]:
    return {file.stem: set(file.read_text(encoding="utf-8").splitlines()) for file in folder.glob("*.txt")}


def write(folder: Path, modules: dict[str, set[str]]) -> None:
    folder.mkdir(exist_ok=True)
    for module in read(folder).keys() - modules.keys():
        (folder / f"{module}.txt").unlink()
    for module, lines in modules.items():
        (folder / f"{module}.txt").write_text("".join(f"{line}\n" for line in in_order(lines)), encoding="utf-8")


def check(folder: Path, modules: dict[str, set[str]], *, records: bool = False, allows_breaks: bool = False) -> bool:
    """Prints how the modules differ from the record, records them if asked, and says whether the two now agree."""
    recorded = read(folder)
    has_breaks = has_additions = False
    for module in sorted(recorded.keys() | modules.keys()):
        changes = compare(recorded.get(module, set()), modules.get(module, set()))
        for reason, line in changes.breaks:
            print(f"{module}: {reason}: {line}")
        for line in changes.additions if module in recorded else ["the whole module"]:
            print(f"{module}: new: {line}")
        has_breaks |= bool(changes.breaks)
        has_additions |= bool(changes.additions)

    if has_breaks and not allows_breaks:
        print("This breaks programs written against the recorded API. Keep what was there, and add beside it.")
        print("To record it all the same: scripts/api --record --allow-breaks")
        return False
    if records:
        write(folder, modules)
    elif has_additions:
        print("The API has additions that are not recorded. Run `scripts/api --record`, and commit API/.")
    return records or not has_additions
