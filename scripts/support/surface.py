"""The public API of modules as lines of text, from their symbol graphs."""

import dataclasses
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .build import run

Node = dict[str, Any]

# The toolchain's Swift modules whose types the API may use.
TOOLCHAIN = {"Swift", "_Concurrency", "Dispatch", "Foundation", "FoundationEssentials", "FoundationNetworking"}
# Conformances that the compiler adds, and that differ between its versions.
IMPLICIT = {"BitwiseCopyable", "Copyable", "Escapable", "SendableMetatype"}


@dataclasses.dataclass
class Surface:
    """One module's API. Each line is the name of a type, two spaces, and one fact about the type."""

    lines: set[str] = dataclasses.field(default_factory=set)
    problems: list[str] = dataclasses.field(default_factory=list)


class Graphs:
    """The symbol graphs of all products. They are read together, since one module extends another's types."""

    def __init__(self, folders: dict[str, Path]) -> None:
        self.graphs: dict[str, list[Node]] = {
            module: [json.loads(file.read_bytes()) for file in sorted(folder.glob("*.symbols.json"))]
            for module, folder in folders.items()
        }
        graphs = [graph for graphs in self.graphs.values() for graph in graphs]
        self.symbols = {s["identifier"]["precise"]: s for graph in graphs for s in graph["symbols"]}
        self.types = {".".join(s["pathComponents"]): s for s in self.symbols.values() if is_type(s)}
        mentioned = {usr for symbol in self.symbols.values() for usr in references(symbol)}
        for relation in (r for graph in graphs for r in graph["relationships"] if r["kind"] == "conformsTo"):
            mentioned.update(references(relation))
        self.names = demangled(sorted(mentioned - set(self.symbols)))

    def surface(self, module: str) -> Surface:
        surface = Surface()
        for graph in self.graphs[module]:
            relations = graph["relationships"]
            # An extension of another module's type exposes that module.
            extended = graph["module"]["name"]
            required = {r["source"] for r in relations if r["kind"] in ("requirementOf", "optionalRequirementOf")}
            defaulted = self.defaulted(relations)
            inheriting = {r["source"] for r in relations if "sourceOrigin" in r and r["kind"] != "conformsTo"}
            for symbol in graph["symbols"]:
                usr = symbol["identifier"]["precise"]
                if is_synthesized(symbol):
                    continue
                fact = declaration(symbol)
                if usr in required:
                    has_default = usr in defaulted or re.match(r"associatedtype [^=]* = ", fact)
                    fact = f"{'defaulted ' if has_default else ''}requirement {fact}"
                extension = symbol.get("swiftExtension", {})
                path = symbol["pathComponents"]
                owner = ".".join(path if is_type(symbol) else path[:-1]) or module
                if clause := self.clause(owner, extension.get("constraints", [])):
                    fact += f" [{clause}]"
                surface.lines.add(f"{owner}  {fact}")

                subject = f"{place(symbol) or module}: error: {'.'.join(path)}"
                if usr not in inheriting and not any(line["text"].strip() for line in doc_lines(symbol)):
                    surface.problems.append(f"{subject} has no doc comment")
                surface.problems += [f"{subject} exposes {name}" for name in self.hidden(symbol)]
                if not self.may_use(extension.get("extendedModule", extended)):
                    surface.problems.append(f"{subject} exposes the module {extension['extendedModule']}")
            for relation in relations:
                if relation["kind"] == "conformsTo" and self.name(relation["target"]) not in IMPLICIT:
                    owner = self.name(relation["source"])
                    clause = self.clause(owner, relation.get("swiftConstraints", []))
                    surface.lines.add(f"{owner}  is {self.name(relation['target'])}{clause and f' [{clause}]'}")
                    surface.problems += [f"{module}: error: {owner} exposes {name}" for name in self.hidden(relation)]
        return surface

    def defaulted(self, relations: list[Node]) -> set[str]:
        """The requirements with a default that serves every conforming type."""
        return {
            r["target"]
            for r in relations
            if r["kind"] == "defaultImplementationOf"
            and not self.symbols[r["source"]].get("swiftExtension", {}).get("constraints")
        }

    def name(self, usr: str) -> str:
        if usr in self.symbols:
            return ".".join(self.symbols[usr]["pathComponents"])
        return re.sub(r"\(extension in \w+\):", "", self.names[usr]).partition(".")[2] or usr

    def clause(self, owner: str, constraints: list[Node]) -> str:
        """An extension's constraints, less those that the type has anyway."""
        own = {constraint(c) for c in self.types.get(owner, {}).get("swiftGenerics", {}).get("constraints", [])}
        kept = sorted({constraint(c) for c in constraints if c["rhs"] not in IMPLICIT} - own)
        return f"where {', '.join(kept)}" if kept else ""

    def may_use(self, module: str) -> bool:
        return module in TOOLCHAIN or module in self.graphs

    def hidden(self, node: Node) -> Iterator[str]:
        """Describes the types in a declaration or a conformance that are not a product's or the toolchain's."""
        for usr in sorted(set(references(node)) - set(self.symbols)):
            name = self.names[usr]
            modules = [a or b for a, b in re.findall(r"\(extension in (\w+)\)|(?:^|[ :])(\w+)\.", name)]
            if not usr.startswith("s:") or "__C" in modules:
                yield f"{name.rpartition('@')[2]}, which is from a C library"
            elif not all(map(self.may_use, modules)):
                yield f"{name}, whose module no product exports"


def is_type(symbol: Node) -> bool:
    return symbol["kind"]["identifier"] in ("swift.struct", "swift.class", "swift.enum", "swift.protocol")


def is_synthesized(symbol: Node) -> bool:
    """Whether the compiler wrote it for a conformance. An enum's `init?(rawValue:)` stays, for the raw type."""
    return "location" not in symbol and symbol["pathComponents"][-1] == "init(from:)"


def doc_lines(symbol: Node) -> list[Node]:
    return list(symbol.get("docComment", {}).get("lines", []))


def place(symbol: Node) -> str:
    if location := symbol.get("location"):
        return f"{re.sub(r'^.*/(?=Sources/)|^file://', '', location['uri'])}:{location['position']['line'] + 1}"
    return ""


def constraint(node: Node) -> str:
    return f"{node['lhs']}{' == ' if node['kind'] == 'sameType' else ': '}{node['rhs']}"


def declaration(symbol: Node) -> str:
    """A declaration without what callers cannot see: parameters' inner names, and whether a property is stored."""
    text = ""
    for fragment in symbol["declarationFragments"]:
        if fragment["kind"] != "internalParam":
            text += fragment["spelling"]
        elif text.endswith(("(", ", ")):
            text += "_"
        else:
            text = text.rstrip()
    text = " ".join(text.split()).replace(" : ", ": ").replace("convenience init", "init")
    if symbol["kind"]["identifier"] in ("swift.property", "swift.type.property", "swift.var"):
        text, is_constant = re.subn(r"\blet ", "var ", text, count=1)
        if not text.endswith("}"):
            text += " { get }" if is_constant else " { get set }"
    return text


def references(node: Node) -> Iterator[str]:
    """The identifiers of the types that a symbol or a relationship names."""
    yield from (node[end] for end in ("source", "target") if end in node)
    for fragment in node.get("declarationFragments", []):
        if fragment["kind"] == "typeIdentifier" and not fragment.get("preciseIdentifier", "mfp").endswith("mfp"):
            yield fragment["preciseIdentifier"]
    constraints = [c for key in ("swiftGenerics", "swiftExtension") for c in node.get(key, {}).get("constraints", [])]
    yield from (c["rhsPrecise"] for c in constraints + node.get("swiftConstraints", []) if "rhsPrecise" in c)


def demangled(usrs: list[str]) -> dict[str, str]:
    """Gives each identifier's name, with its module."""
    names = run("swift", "demangle", "--compact", stdin="".join(re.sub("^s:", "$s", usr) + "\n" for usr in usrs))
    return dict(zip(usrs, names.splitlines(), strict=True))
