import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

from support import interface
from support.manifest import Manifest, outside_requirements

LINUX = {"platformNames": ["linux"]}


def target(name, *dependencies, **fields):
    """A target as `swift package dump-package` gives it. A dependency is a name, or a name and a condition."""
    listed = [{"byName": [d, None]} if isinstance(d, str) else {"target": list(d)} for d in dependencies]
    defaults = {"type": "regular", "exclude": [], "packageAccess": False, "settings": []}
    return {"name": name, "dependencies": listed, **defaults, **fields}


def setting(kind, value, condition=None, tool="swift"):
    return {"kind": {kind: {"_0": value}}, "condition": condition, "tool": tool}


def reach(platform, *targets, traits=()):
    """The targets that the first one reaches."""
    dump = {
        "name": "Kit",
        "products": [{"name": "Kit", "targets": [targets[0]["name"]]}],
        "targets": targets,
        "traits": [{"name": name, "enabledTraits": enabled} for name, enabled in traits],
    }
    return Manifest(dump, platform).targets(["Kit"])


class ManifestTests(unittest.TestCase):
    def test_dependencies_follow_the_platform_and_come_first(self):
        kit = target("Kit", ("Engine", LINUX), ("Phone", {"platformNames": ["ios"]}), "Base")
        targets = [kit, target("Engine"), target("Phone", "Base"), target("Base")]
        self.assertEqual(list(reach("macos", *targets)), ["Base", "Kit"])
        self.assertEqual(list(reach("ios", *targets)), ["Base", "Phone", "Kit"])

    def test_default_traits_enable_others_and_need_their_platform_too(self):
        traits = [("default", ["All"]), ("All", ["Zip"]), ("Zip", []), ("Extra", [])]
        kit = target(
            "Kit",
            ("Zipper", {"platformNames": [], "traits": ["Extra", "Zip"]}),
            ("Extras", {"platformNames": [], "traits": ["Extra"]}),
            ("LinuxZipper", {**LINUX, "traits": ["Zip"]}),
        )
        reached = reach("macos", kit, target("Zipper"), target("Extras"), target("LinuxZipper"), traits=traits)
        self.assertEqual(list(reached), ["Zipper", "Kit"])
        self.assertEqual(reached["Kit"].swift_flags, ["-D", "All", "-D", "Zip"])

    def test_settings_become_flags_where_their_conditions_hold(self):
        settings = [setting("define", "ENGINE", LINUX), setting("define", "ANY"), setting("enableUpcomingFeature", "F")]
        flags = reach("ios", target("Kit", settings=settings, packageAccess=True))["Kit"].swift_flags
        self.assertEqual(flags, ["-package-name", "Kit", "-D", "ANY", "-enable-upcoming-feature", "F"])

    def test_an_unknown_setting_is_refused(self):
        with self.assertRaisesRegex(SystemExit, "Kit has the setting defaultIsolation"):
            reach("ios", target("Kit", settings=[setting("defaultIsolation", "MainActor")]))

    def test_whatever_the_sdk_lacks_is_reported(self):
        links = [setting("linkedLibrary", name, tool="linker") for name in ("z", "ssl")]
        reached = reach(
            "macos",
            target("Kit", "Base", "CZlib", ("CCurl", LINUX), settings=links),
            target("Base", "CBrotli"),
            target("CBrotli", type="system"),
            target("CCurl", type="system"),
            target("CZlib", type="system", pkgConfig="zlib"),
        )
        self.assertEqual(
            list(outside_requirements(reached, wrappers={"CZlib"}, libraries={"z"})),
            [
                "Base depends on CBrotli, whose library the SDK lacks",
                "CZlib asks pkg-config for zlib, which the SDK does not describe",
                "Kit links ssl, which the SDK lacks",
            ],
        )


BOX = """\
@available(iOS, unavailable)
public struct Box {
  @available(*, deprecated, message: "Not private (or {)")
  public var size: Size {
    get
  }
  @usableFromInline
  internal func seal()
  public func open()
}"""


class InterfaceTests(unittest.TestCase):
    def remaining(self, text):
        return [number for number, line in enumerate(BOX.split("\n")) if line in text.split("\n")]

    def test_a_member_goes_with_its_attributes_and_body(self):
        self.assertEqual(self.remaining(interface.without_declarations(BOX, [3])), [0, 1, 6, 7, 8, 9])

    def test_a_type_goes_with_its_members(self):
        self.assertEqual(interface.without_declarations(BOX, [1]), "")

    def test_only_public_declarations_stay(self):
        self.assertEqual(self.remaining(interface.public_part(BOX)), [0, 1, 2, 3, 4, 5, 8, 9])
