"""The recorded API, and which changes to it break programs."""

import dataclasses
import re
from collections.abc import Container, Iterable
from pathlib import Path

MEMBER = re.compile(r"\b(?:var|func|case|typealias|associatedtype) `?([^\s(<:`]+)|\b(init|subscript)\b")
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


def is_announced(line: str, changelog: str, current: set[str]) -> bool:
    """Whether the changelog's first section has `Type.member` in backticks, or `Type` for one that changed or went."""
    sections = re.split(r"^## ", changelog, flags=re.MULTILINE)
    spans = re.findall(r"`([^`]+)`", sections[1]) if len(sections) > 1 else []
    named = {name for span in spans for name in re.findall(r"[\w.]*\w", span)}
    owner, _, fact = line.partition("  ")
    member = None if TYPE.match(fact) else MEMBER.search(fact)
    if (f"{owner}.{member[1] or member[2]}" if member else owner) in named:
        return True
    # A type that is gone takes its members and nested types with it.
    owners = {other.partition("  ")[0] for other in current}
    return any(f"{owner}.".startswith(f"{name}.") and name not in owners for name in named)


def read(folder: Path) -> dict[str, set[str]]:
    return {file.stem: set(file.read_text(encoding="utf-8").splitlines()) for file in folder.glob("*.txt")}


def write(folder: Path, modules: dict[str, set[str]]) -> None:
    folder.mkdir(exist_ok=True)
    for module in read(folder).keys() - modules.keys():
        (folder / f"{module}.txt").unlink()
    for module, lines in modules.items():
        (folder / f"{module}.txt").write_text("".join(f"{line}\n" for line in in_order(lines)), encoding="utf-8")


def visible(modules: dict[str, set[str]], module: str) -> set[str]:
    """What importing a module gives, so that a symbol may move to a module that it re-exports."""
    names = [module]
    lines: set[str] = set()
    for name in names:
        for line in modules.get(name, set()):
            exported = line.partition("  @_exported import ")[2]
            if exported not in modules:
                # What stands outside any type has its module as its owner.
                is_global = line.startswith(f"{name}  ") and name != module
                lines.add(module + line.removeprefix(name) if is_global else line)
            elif exported not in names:
                names.append(exported)
    return lines


def check(
    folder: Path, modules: dict[str, set[str]], changelog: str, *, records: bool = False, parts: Container[str] = ()
) -> bool:
    """Prints how the modules differ from the record, records them if asked, and says whether the two now agree.

    `parts` are the modules that programs get only through a product, so only that product can break them.
    """
    recorded = read(folder)
    has_silent_breaks = False
    has_changes = recorded != modules
    for module in sorted(recorded.keys() | modules.keys()):
        current = visible(modules, module)
        for reason, line in [] if module in parts else compare(visible(recorded, module), current).breaks:
            is_named = is_announced(line, changelog, current)
            print(f"{module}: {reason}{', as the changelog says' if is_named else ''}: {line}")
            has_silent_breaks |= not is_named
        additions = compare(recorded.get(module, set()), modules.get(module, set())).additions
        for line in additions if module in recorded else ["the whole module"]:
            print(f"{module}: new: {line}")

    if has_silent_breaks:
        print("This breaks programs written against the recorded API. If users gain from that, name each symbol as")
        print("`Type.member` in the first section of CHANGELOG.md, with its upgrade step.")
        return False
    if records:
        write(folder, modules)
    elif has_changes:
        print("The API has changes that are not recorded. Run `scripts/api --record`, and commit API/.")
    return records or not has_changes
