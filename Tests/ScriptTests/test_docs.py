import tempfile
import unittest
from pathlib import Path

from modules import build
from support import markdown, snippets
from support.context import Context

KIT = """
/// ```swift
/// box.fill()
/// ```
public final class Box {
    public func fill() {}
    /// ```swift
    /// not for users
    /// ```
    package func seal() {}
}
public enum Lid {
    /// ```swift
    /// let lid = Lid.ajar // wrong
    /// ```
    case open
}
"""


class DocsTests(unittest.TestCase):
    """Each line that should be reported says "wrong"."""

    def setUp(self):
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.root = Path(temporary.name).resolve()

    def write(self, name, text):
        (self.root / name).write_text(text)
        return self.root / name

    def page(self, *blocks):
        file = self.write("page.md", "".join(f"Prose.\n\n```swift\n{block}\n```\n" for block in blocks))
        return markdown.blocks_in_page(file, self.root)

    def assert_reported(self, problems, *names):
        expected = {f"{name}:{n}" for name in names for n, text in markdown.read(self.root / name) if "wrong" in text}
        self.assertEqual({problem.partition(": error")[0] for problem in problems}, expected)

    def test_blocks_are_compiled_as_a_users_code(self):
        kit = build(self.root, Kit=KIT)
        context = Context.load(self.write("Given.swift", "import Kit\nlet box: Box\n"), self.root)

        def problems(blocks):
            sources = [snippets.program(block, f"B{i}", [context], ["Kit"]) for i, block in enumerate(blocks)]
            return snippets.compile_programs([context.source, *sources], kit)

        blocks = self.page(
            "let unused = box",
            "box.fill()\nbox.seal() // wrong",
            "try box.fill() // wrong",
            "import Swift\nlet other: Box = box // wrong",
        )
        blocks += markdown.blocks_in_comments(self.root / "Kit.swift", self.root)
        self.assert_reported(problems(blocks), "page.md", "Kit.swift")
        self.assert_reported(problems(self.page("Task.detached { box.fill() } // wrong\nbox.fill()")), "page.md")

    def test_pieces_of_a_manifest_are_compiled_and_name_real_products(self):
        kit = build(self.root, Kit="")
        blocks = self.page(
            '.package(url: "https://example.com/kit.git", from: "1.0.0"),\n.product(name: "Kit", package: "kit")',
            'dependencies: [\n    .package(url: "https://example.com/kit.git", form: "1.0.0") // wrong\n]',
            '.product(name: "Missing", package: "ferry") // wrong',
            '.package(path: "../kit")\n.product(name: "Kit", package: "other") // wrong',
        )
        problems = snippets.compile_manifests([snippets.manifest(b, f"b{i}") for i, b in enumerate(blocks)], kit)
        self.assert_reported(problems + [p for block in blocks for p in snippets.wrong_names(block, kit)], "page.md")

    def test_a_context_cannot_stand_in_for_the_api(self):
        text = "struct Note {}\nextension Box {} // wrong\nstruct Box {} // wrong\nstruct FerryOld {} // wrong\n"
        self.assert_reported(Context.load(self.write("Given.swift", text), self.root).stand_ins({"Box"}), "Given.swift")

    def test_links_need_a_file_and_a_heading(self):
        self.write("other.md", "# The `.netrc` file\n## Twice\n## Twice\n```sh\n# Comment\n```\n")
        links = ["other.md#the-netrc-file", "other.md#twice-1", "#top", "https://example.com/none"]
        text = "# Top\n`[code](none.md)`\n" + "".join(f"[right]({link})\n" for link in links)
        text += "".join(f"[wrong]({link})\n" for link in ["none.md", "other.md#comment", "#twice", ".."])
        self.assert_reported(markdown.broken_links(self.write("page.md", text), self.root), "page.md")
