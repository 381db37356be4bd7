"""The files in Tests/Manual, which declare the names that blocks of code take as given."""

import dataclasses
import fnmatch
import re
from collections.abc import Iterator
from pathlib import Path

from .markdown import Line, read

IMPORT = re.compile(r"(?:@\w+ )*import (?:\w+ (?=\w))?(\w+)")
VARIABLE = re.compile(r"(let|var) (\w+): ([^=]+?)\s*(//.*)?")
TYPE = re.compile(r"\b(?:struct|class|enum|actor|protocol|typealias) (\w+)")


@dataclasses.dataclass(frozen=True)
class Context:
    path: str
    lines: list[Line]

    @staticmethod
    def load(file: Path, root: Path) -> "Context":
        return Context(str(file.relative_to(root)), read(file))

    def serves(self, path: str) -> bool:
        """Whether a pattern in one of the file's `// For:` lines matches the path."""
        patterns = [word for _, text in self.lines if text.startswith("// For:") for word in text.split()[2:]]
        return any(fnmatch.fnmatch(path, pattern) for pattern in patterns)

    @property
    def imports(self) -> list[str]:
        return [match[1] for _, text in self.lines if (match := IMPORT.match(text))]

    @property
    def variables(self) -> dict[str, str]:
        """For each variable, a statement that makes it a local, so that the compiler checks how it is shared."""
        matches = (VARIABLE.fullmatch(text) for _, text in self.lines)
        return {m[2]: f"{m[1]} {m[2]} = {self.maker(m[2])}()" for m in matches if m}

    def maker(self, variable: str) -> str:
        return f"given{Path(self.path).stem}_{variable}"

    @property
    def source(self) -> str:
        """The file, with a function in place of each variable."""
        lines = [f'#sourceLocation(file: "{self.path}", line: 1)']
        for _, text in self.lines:
            match = VARIABLE.fullmatch(text)
            lines.append(f"func {self.maker(match[2])}() -> sending {match[3]} {{ fatalError() }}" if match else text)
        return "\n".join(lines)

    def stand_ins(self, public_types: set[str]) -> Iterator[str]:
        """Finds whatever could make a block compile against API that Ferry does not have."""
        for number, text in self.lines:
            code = text.partition("//")[0]
            types = TYPE.findall(code) + re.findall(r"^(?:func|let|var) ([A-Z]\w*)", code)
            if re.search(r"\b(extension|typealias) |@testable|@_", code) or any(
                name in public_types or name.startswith(("Ferry", "ChatCave")) for name in types
            ):
                yield f"{self.path}:{number}: error: a context may not extend, rename or stand in for Ferry's API"
