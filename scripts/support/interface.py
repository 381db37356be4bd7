"""Removes declarations from the text of a Swift module interface."""

import re
from collections.abc import Collection, Iterator

STRING = re.compile(r'"(?:\\.|[^"\\])*"')
ATTRIBUTES = r"(?:@[\w.]+(?:\((?:[^()]|\([^()]*\))*\))?\s*)"
ONLY_ATTRIBUTES = re.compile(rf"\s*{ATTRIBUTES}+")
NOT_PUBLIC = re.compile(
    rf"\s*(?:{ATTRIBUTES}|(?:final|lazy|mutating|override|static|weak) )*(?:fileprivate|internal|package|private) "
)


def declarations(lines: list[str]) -> Iterator[range]:
    """The lines of each declaration, with its attributes and body. A member comes before the type that holds it."""
    unclosed: list[int] = []
    start = 0
    for number, line in enumerate(lines):
        code = STRING.sub('""', line)
        if ONLY_ATTRIBUTES.fullmatch(code):
            continue
        opened = code.count("{") - code.count("}")
        unclosed += [start] * opened
        for _ in range(-opened):
            yield range(unclosed.pop(), number + 1)
        if opened == 0 and not code.lstrip().startswith(("#", "//")):
            yield range(start, number + 1)
        start = number + 1


def without_declarations(text: str, numbers: Collection[int]) -> str:
    """Removes the innermost declaration at each of these lines, which count from 0."""
    lines = text.split("\n")
    pending = set(numbers)
    removed: set[int] = set()
    for span in declarations(lines):
        if not pending.isdisjoint(span):
            pending.difference_update(span)
            removed.update(span)
    return "\n".join(line for number, line in enumerate(lines) if number not in removed)


def public_part(text: str) -> str:
    lines = (STRING.sub('""', line) for line in text.split("\n"))
    return without_declarations(text, [number for number, line in enumerate(lines) if NOT_PUBLIC.match(line)])
