import contextlib
import io
import re
import tempfile
import unittest
from pathlib import Path

from modules import build
from support import record
from support.surface import Graphs

BREAK, ADDITION, SAME = "break", "addition", "same"

# The verdict, a declaration, and what it becomes. T is a name of the row's own.
CHANGES = [
    (BREAK, "public struct T {}", ""),
    (BREAK, "public struct T { public func f() {} }", "public struct T { package func f() {} }"),
    (BREAK, "public struct T { public func f(a: Int) {} }", "public struct T { public func f(b: Int) {} }"),
    (BREAK, "public struct T { public func f(a: Int) {} }", "public struct T { public func f(a: Int8) {} }"),
    (BREAK, "public struct T { public func f(a: Int = 1) {} }", "public struct T { public func f(a: Int) {} }"),
    (BREAK, "public struct T { public func f(a: Int = 1) {} }", "public struct T { public func f(a: Int = 2) {} }"),
    (BREAK, "public struct T { public func f() {} }", "public struct T { public func f() throws {} }"),
    (BREAK, "public struct T { public func f() {} }", "public struct T { public func f() async {} }"),
    (BREAK, "public struct T { public func f() {} }", "public struct T { public mutating func f() {} }"),
    (BREAK, "public struct T { public func f() {} }", "public struct T { @MainActor public func f() {} }"),
    (BREAK, "public actor T { public nonisolated func f() {} }", "public actor T { public func f() {} }"),
    (BREAK, "public struct T { public var a = 1 }", "public struct T { public private(set) var a = 1 }"),
    (BREAK, "public struct T { public var a = 1 }", "public struct T { public let a = 1 }"),
    (BREAK, "public struct T: Sendable {}", "public struct T {}"),
    (BREAK, "public struct T<A> {}", "public struct T<A: Hashable> {}"),
    (BREAK, "public struct T<A>: Sendable {}", "public struct T<A> {}; extension T: Sendable where A: Sendable {}"),
    (
        BREAK,
        "public struct T<A> {}; extension T { public func f() {} }",
        "public struct T<A> {}; extension T where A == Int { public func f() {} }",
    ),
    (
        BREAK,
        "public struct T { public subscript(a: Int) -> Int { a } }",
        "public struct T { public subscript(a a: Int) -> Int { a } }",
    ),
    (BREAK, "extension Int { public var T: Int { 1 } }", ""),
    (BREAK, "public protocol T {}; extension Int: T {}", "public protocol T {}"),
    (BREAK, "public enum T { case a }", "public enum T { case a, b }"),
    (BREAK, "public enum T { case a }", "public enum T { case a; indirect case b(T) }"),
    (BREAK, "public enum T: Int { case a }", "public enum T: String { case a }"),
    (BREAK, "public protocol T {}", "public protocol T { func f() }"),
    (BREAK, "public protocol T {}", "public protocol T { associatedtype A }"),
    (BREAK, "public protocol T {}", "public protocol T: Sendable {}"),
    (BREAK, "public protocol T { var a: Int { get } }", "public protocol T { var a: Int { get set } }"),
    (BREAK, "public protocol T { func f() }; extension T { public func f() {} }", "public protocol T { func f() }"),
    (
        BREAK,
        "public protocol T {}",
        "public protocol T { func f() }; extension T where Self: Hashable { public func f() {} }",
    ),
    (ADDITION, "", "public enum T { case a }"),
    (ADDITION, "", "public protocol T { func f() }"),
    (ADDITION, "public struct T {}", "public struct T: Hashable { public func f() {} }"),
    (ADDITION, "public struct T { public let a = 1 }", "public struct T { public var a = 1 }"),
    (ADDITION, "public protocol T {}", "public protocol T { func f() }; extension T { public func f() {} }"),
    (ADDITION, "public protocol T {}", "public protocol T { associatedtype A = Int }"),
    (ADDITION, "public protocol T { func f() }", "public protocol T { func f() }; extension T { public func f() {} }"),
    (SAME, "public struct T { public func f(a b: Int) {} }", "public struct T { public func f(a: Int) {} }"),
    (SAME, "public struct T { public let a = 1 }", "public struct T { public var a: Int { 1 } }"),
    (SAME, "public struct T { public var a = 1 }", "public struct T { public var a: Int { get { 1 } set {} } }"),
    (SAME, "public struct T {}", "public struct T { package func f() {} }"),
    (
        SAME,
        "public struct T<A: Hashable> { public func f() {} }",
        "public struct T<A: Hashable> {}; extension T { public func f() {} }",
    ),
]

FAULTS = """
import CShapes
import Inner
public struct Bare {}
/// A name.
public struct Name: CustomStringConvertible, Secret {
    public var description: String { "" }
    public func bare() {}
    /// From C.
    public var point: [Point] { [] }
    /// From a module that is not a product.
    public func open(_ door: Door) {}
}
extension Door {
    /// On a type that users cannot name.
    public func shut() {}
}
"""


def surface(folder, **sources):
    build(folder, **sources).extract_symbols("Kit", folder / "graphs")
    return Graphs({"Kit": folder / "graphs"}).surface("Kit")


class APITests(unittest.TestCase):
    def setUp(self):
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name)

    def test_each_change_gets_its_verdict(self):
        def lines(column):
            source = "\n".join(re.sub(r"\bT\b", f"Row{index}", row[column]) for index, row in enumerate(CHANGES))
            return surface(self.folder / str(column), Kit=source).lines

        changes = record.compare(lines(1), lines(2))
        for index, (verdict, before, after) in enumerate(CHANGES):
            with self.subTest(before=before, after=after):
                name = re.compile(rf"\bRow{index}\b")
                is_broken = any(name.search(line) for _, line in changes.breaks)
                has_grown = any(name.search(line) for line in changes.additions)
                self.assertEqual(BREAK if is_broken else ADDITION if has_grown else SAME, verdict)

    def test_missing_comments_and_exposed_types_are_found(self):
        (self.folder / "module.modulemap").write_text('module CShapes { header "shapes.h" }')
        (self.folder / "shapes.h").write_text("typedef struct { int x; } Point;")
        found = surface(self.folder, Inner="public struct Door {}; public protocol Secret {}", Kit=FAULTS).problems
        self.assertCountEqual(
            [problem.partition("error: ")[2] for problem in found],
            [
                "Bare has no doc comment",
                "Name.bare() has no doc comment",
                "Name.point exposes Point, which is from a C library",
                "Name.open(_:) exposes Inner.Door, whose module no product exports",
                "Name exposes Inner.Secret, whose module no product exports",
                "Door.shut() exposes the module Inner",
            ],
        )

    def test_a_symbol_may_move_only_to_a_module_that_is_reexported(self):
        def record_as(modules):
            with contextlib.redirect_stdout(io.StringIO()):
                return record.check(self.folder, modules, "", records=True, parts={"Part"})

        self.assertTrue(record_as({"Kit": {"A  struct A", "Kit  func f()"}}))
        moved = {"Part": {"A  struct A", "Part  func f()"}}
        self.assertFalse(record_as({"Kit": set(), **moved}))
        self.assertTrue(record_as({"Kit": {"Kit  @_exported import Part"}, **moved}))
        self.assertFalse(record_as({"Kit": set(), **moved}))
        self.assertTrue(record_as({"Kit": {"Kit  @_exported import Part", "A  struct A"}, "Part": {"Part  func f()"}}))

    def test_a_break_is_recorded_only_if_the_changelog_names_it(self):
        def check(modules, changelog="", **options):
            with contextlib.redirect_stdout(io.StringIO()):
                return record.check(self.folder, modules, changelog, **options)

        first = {"Kit": {"A  struct A"}}
        grown = {"Kit": {"A  struct A", "A  init()"}, "Extra": {"B  struct B"}}
        self.assertTrue(check(first, records=True))
        self.assertFalse(check(grown))
        self.assertEqual(record.read(self.folder), first)
        self.assertTrue(check(grown, records=True))
        self.assertTrue(check(grown))
        for shrunk in (first, {"Kit": grown["Kit"]}):
            self.assertFalse(check(shrunk))
            self.assertFalse(check(shrunk, records=True))
            self.assertEqual(record.read(self.folder), grown)
        for vague in ("## 2\n`A` and `B`", "## 2\nA.init and B", "## 3\n`B`\n## 2\n`A.init()`", "## 2\n`A.init()`"):
            self.assertFalse(check(first, vague, records=True), vague)
        named = "# Changelog\n## 2\n`A.init()` and `B` are gone."
        self.assertFalse(check(first, named))
        self.assertTrue(check(first, named, records=True))
        self.assertEqual(record.read(self.folder), first)
