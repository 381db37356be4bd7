"""Code blocks and links, in Markdown pages and in doc comments."""

import dataclasses
import re
import urllib.parse
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

FENCE = re.compile(r"( *)(`{3,}|~{3,}) *(\S*)")
CODE_SPAN = re.compile(r"(`+).+?\1")
LINK = re.compile(r"""\]\(<?([^\s)>]+)|^ *\[[^\]^]+\]: +(\S+)|\b(?:src|href)="([^"]+)""")

# A line's number, from 1, and its text.
Line = tuple[int, str]


@dataclasses.dataclass(frozen=True)
class Block:
    """A block of Swift."""

    path: str
    lines: list[Line]


def split(lines: Iterable[Line]) -> tuple[list[Line], list[list[Line]]]:
    """Gives the prose, and the lines of each Swift block."""
    prose: list[Line] = []
    blocks: list[list[Line]] = []
    code: list[Line] = []
    opening: re.Match[str] | None = None
    for number, text in lines:
        fence = FENCE.match(text)
        if opening is None and fence:
            opening, code = fence, []
            if fence[3].lower() == "swift":
                blocks.append(code)
        elif opening is None:
            prose.append((number, text))
        elif fence and fence[2].startswith(opening[2]) and not fence[3]:
            opening = None
        else:
            code.append((number, text.removeprefix(opening[1])))
    return prose, [block for block in blocks if block]


def read(file: Path) -> list[Line]:
    return list(enumerate(file.read_text(encoding="utf-8").split("\n"), 1))


def blocks_in_page(file: Path, root: Path) -> list[Block]:
    return [Block(str(file.relative_to(root)), lines) for lines in split(read(file))[1]]


def blocks_in_comments(file: Path, root: Path) -> Iterator[Block]:
    """Gives the blocks in the doc comments of a source file's public declarations."""
    source = read(file)
    comment: list[Line] = []
    for number, text in source:
        if text.lstrip().startswith("///"):
            comment.append((number, text.lstrip()[3:].removeprefix(" ")))
        elif comment:
            blocks = split(comment)[1]
            if blocks and is_public([text for _, text in source], number - 1):
                yield from (Block(str(file.relative_to(root)), lines) for lines in blocks)
            comment = []


def is_public(source: list[str], index: int) -> bool:
    """Whether the declaration that starts at this line is public. It relies on the formatter's indentation."""
    while re.fullmatch(r"\s*(@\w+(\(.*\))?\s*)+|\s*//.*", source[index]):
        index += 1
    declaration = source[index]
    if re.search(r"\b(public|open) |^extension ", declaration):
        return True
    # Cases and requirements have the access of what holds them.
    depth = len(declaration) - len(declaration.lstrip())
    outer = re.compile(rf" {{0,{max(depth - 1, 0)}}}[@\w]")
    holder = next((text for text in reversed(source[:index]) if depth and outer.match(text)), "")
    is_case = re.match(r"\s*(indirect )?case ", declaration)
    return bool(re.search(r"\bpublic (indirect )?enum " if is_case else r"\bpublic protocol ", holder))


def anchors(file: Path) -> set[str]:
    """The anchors that GitHub gives a page's headings."""
    seen: Counter[str] = Counter()
    found: set[str] = set()
    for _, text in split(read(file))[0]:
        if heading := re.match(r"#{1,6} +(.*)", text):
            title = re.sub(r"\]\([^)]*\)", "", heading[1]).strip().lower()
            name = re.sub(r"[^\w\- ]", "", title).replace(" ", "-")
            found.add(f"{name}-{seen[name]}" if seen[name] else name)
            seen[name] += 1
    return found


def broken_links(file: Path, root: Path) -> Iterator[str]:
    for number, text in split(read(file))[0]:
        for link in LINK.finditer(CODE_SPAN.sub("", text)):
            address = urllib.parse.urlsplit(link[1] or link[2] or link[3])
            if address.scheme or address.netloc:
                continue
            target = (file.parent / urllib.parse.unquote(address.path)).resolve() if address.path else file
            place = f"{file.relative_to(root)}:{number}: error:"
            if not target.is_relative_to(root) or not target.exists():
                yield f"{place} the link leads to {address.path}, which is not in the checkout"
            elif address.fragment and target.suffix == ".md" and address.fragment not in anchors(target):
                yield f"{place} {target.relative_to(root)} has no heading for #{address.fragment}"
