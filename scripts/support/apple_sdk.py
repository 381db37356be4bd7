"""A stand-in for the macOS and iOS SDKs, against which Swift can be type-checked but not linked.

Its C library is Apple's own headers, which Zig distributes. Its Swift modules are the Linux toolchain's, which keep
Apple's availability attributes. As in the real SDKs, `import Foundation` gives URLSession and Darwin, and Glibc,
FoundationEssentials and FoundationNetworking cannot be imported.
"""

import fcntl
import hashlib
import json
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import interface
from .build import ROOT, run

ZIG = "ziglang==0.17.1"
PLATFORMS = ("macos", "ios")

# These name no C library, so the toolchain's binaries serve as they are, which saves compiling the standard library.
STANDARD_MODULES = ("Swift", "SwiftOnoneSupport", "_Concurrency", "_StringProcessing")
# The stand-in's name for each module of the toolchain.
RENAMED = {
    # The compiler gives NSObject its special rules only in a module of this name, or in Foundation itself.
    "Foundation": "SwiftFoundation",
    "FoundationEssentials": "StandInEssentials",
    "FoundationNetworking": "StandInNetworking",
    "Glibc": "Darwin",
    "SwiftGlibc": "StandInLibc",
    "SwiftOverlayShims": "StandInLibc",
}
AVAILABLE_IMPORTS = {*STANDARD_MODULES, *RENAMED, "Builtin", "Dispatch", "Synchronization", "_SynchronizationShims"}

LIBC_HEADERS = {
    "": "assert copyfile ctype dirent dlfcn errno fcntl float fnmatch glob grp iconv ifaddrs limits locale math netdb "
    "poll pthread pwd sched semaphore signal spawn stdio stdlib string strings termios time unistd xlocale",
    "arpa/": "inet",
    "net/": "if",
    "netinet/": "in tcp",
    "sys/": "event file ioctl mman mount resource socket stat statvfs sysctl time types uio un utsname wait",
}
# The real SDKs have these modules too, so a shim's #include of one of their headers becomes an import.
MODULE_MAP = """
module StandInLibc [system] { header "StandInLibc.h" export * }
module CommonCrypto [system] { header "CommonCrypto/CommonCrypto.h" export * }
module libxml2 [system] { umbrella "libxml" export * module * { export * } }
module zlib [system] { header "zlib.h" export * }
"""
# Darwin defines these as enumerators behind macros, which Swift does not import from the headers alone.
CLOCKS = ("CLOCK_MONOTONIC", "CLOCK_MONOTONIC_RAW", "CLOCK_REALTIME", "CLOCK_UPTIME_RAW")
# The compiler calls these for `error as NSError`, and looks for them only in the module named Foundation.
ERROR_BRIDGING = """
public func _convertErrorToNSError(_ error: any Swift.Error) -> SwiftFoundation.NSError
public func _convertNSErrorToError(_ error: SwiftFoundation.NSError?) -> any Swift.Error
"""


class StandInSDK:
    def __init__(self, folder: Path) -> None:
        info = json.loads(run("swiftc", "-print-target-info"))
        self.folder = folder
        self.host: str = info["target"]["moduleTriple"]
        self.version: str = info["compilerVersion"]
        self.resources = Path(info["paths"]["runtimeResourcePath"])
        self.modules = folder / "usr/lib/swift"
        self.scratch = folder / "scratch"
        self.cache_flags = ["-module-cache-path", str(folder / "module-cache")]

    def flags(self, triple: str) -> list[str]:
        """What swift-frontend needs to use the SDK."""
        search = ["-sdk", str(self.folder), "-I", str(self.modules), *self.cache_flags]
        return ["-target", triple, *search, "-disable-objc-interop", "-diagnostic-style", "llvm"]

    def prepare(self) -> None:
        """Builds the SDK, unless this toolchain and this code have already built it."""
        recipe = self.version + Path(__file__).read_text() + Path(interface.__file__).read_text()
        stamp = self.folder / hashlib.sha256(recipe.encode()).hexdigest()
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        with self.folder.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not stamp.exists():
                shutil.rmtree(self.folder, ignore_errors=True)
                self._build()
                stamp.touch()

    def _build(self) -> None:
        self.scratch.mkdir(parents=True)
        (self.scratch / "module.modulemap").write_text("module _DispatchOverlayShims {}\n")
        for name in STANDARD_MODULES:
            self._install(name, self._toolchain_file(name, "swiftmodule").read_bytes(), self.host)

        with ThreadPoolExecutor(2) as pool:
            headers = pool.submit(self._install_headers)
            printed = {n: pool.submit(self._print, n) for n in ("Dispatch", "FoundationEssentials", "Foundation")}
            networking = pool.submit(self._synthesize, "FoundationNetworking")
            headers.result()
            clocks = "".join(f"public var {name}: StandInLibc.clockid_t {{ get }}\n" for name in CLOCKS)
            glibc = self._toolchain_file("Glibc", "swiftinterface").read_text()
            self._compile("Glibc", glibc.replace("__sighandler_t", "sig_t") + clocks)
            self._compile("Synchronization", self._toolchain_file("Synchronization", "swiftinterface").read_text())
            for name, text in printed.items():
                self._compile(name, text.result())
            self._compile("FoundationNetworking", networking.result())

        parts = ["Darwin", "Dispatch", *(new for old, new in RENAMED.items() if old.startswith("Foundation"))]
        exports = "".join(f"@_exported import {part}\n" for part in parts)
        self._compile_as("Foundation", header("Foundation") + exports + ERROR_BRIDGING)
        shutil.rmtree(self.scratch)

    def _install_headers(self) -> None:
        include = self.folder / "usr/include"
        venv = Path(run(ROOT / "scripts/venv", ZIG).strip())
        [darwin] = venv.glob("lib/*/site-packages/ziglang/lib/libc/include/any-darwin-any")
        shutil.copytree(darwin, include)
        paths = (f"{folder}{name}.h" for folder, names in LIBC_HEADERS.items() for name in names.split())
        (include / "StandInLibc.h").write_text("".join(f"#include <{path}>\n" for path in paths))
        (include / "module.modulemap").write_text(MODULE_MAP)

        # Zig leaves out libxml2, so this system's headers take its place, without their use of ICU's.
        prefix = Path(run("pkg-config", "--variable=includedir", "libxml-2.0").strip())
        shutil.copytree(prefix / "libxml2/libxml", include / "libxml")
        # In the versions that still have this header, including it is a warning.
        (include / "libxml/DOCBparser.h").unlink(missing_ok=True)
        features = include / "libxml/xmlversion.h"
        features.write_text(re.sub(r"#define LIBXML_ICU_ENABLED\b", "", features.read_text()))

    def _toolchain_file(self, module: str, extension: str) -> Path:
        return self.resources / "linux" / f"{module}.swiftmodule" / f"{self.host}.{extension}"

    def _print(self, module: str) -> str:
        """The interface of a module that the toolchain has only as a binary."""
        output = self.scratch / f"{module}.printed"
        command: list[str | Path] = ["swift-frontend", "-merge-modules", self._toolchain_file(module, "swiftmodule")]
        command += ["-module-name", module, "-emit-module", "-o", output.with_suffix(".merged")]
        command += ["-emit-module-interface-path", output, "-enable-library-evolution", "-swift-version", "5"]
        command += ["-I", self.resources, "-I", self.scratch, "-Xcc", "-fblocks", *self.cache_flags]
        # The module's private dependencies are not all installed, so errors are expected.
        command += ["-experimental-allow-module-with-compiler-errors", "-suppress-warnings"]
        result = subprocess.run(command, capture_output=True, text=True)
        if not output.exists():
            raise SystemExit(f"{result.stderr}Cannot print the interface of {module}")
        # Global constants such as NSUnderlyingErrorKey can be printed as variables, which Swift 6 would refuse to read.
        text = re.sub(r"(?m)^((?:@\w+ )*public) var (?=\w+: [\w.]+$)", r"\1 let ", output.read_text())
        return interface.public_part(text)

    def _synthesize(self, module: str) -> str:
        """The interface of a binary module that `_print` cannot read, made from the summary that editors show."""
        options = ["-target", self.host, "-print-fully-qualified-types", *self.cache_flags]
        text = run("swift-synthesize-interface", "-module-name", module, *options)
        text = re.sub(r"(?m)^\s*///.*$|/\*(?s:.*?)\*/|\b(?:fileprivate|internal|private)\(set\) ", "", text)
        # The summary leaves out the members that the compiler writes for a raw type.
        members = r"\g<0>\npublic init?(rawValue: \1)\npublic var rawValue: \1 { get }"
        text = re.sub(r"\benum \w+ : (Swift\.U?Int)\b.*\{", members, text)
        return header(module) + "import _Concurrency\n" + re.sub(r"\n\s*\n", "\n", interface.public_part(text))

    def _compile(self, module: str, text: str) -> None:
        """Compiles the interface of one of the toolchain's modules under its name in the stand-in."""

        def keep_available(statement: re.Match[str]) -> str:
            return statement[0] if statement[1] in AVAILABLE_IMPORTS else ""

        text = re.sub(r"(?m)^(?:@\w+ )*import (\w+).*$", keep_available, text)
        text = re.sub(r"(?:(?<=import )|(?<=-module-name ))\w+|\b\w+(?=\.)", lambda m: RENAMED.get(m[0], m[0]), text)
        # A back-deployed function must have a body, and the stand-in keeps none.
        text = re.sub(r"@_?backDeploy(?:ed)?\(.*?\)", "", text)
        self._compile_as(RENAMED.get(module, module), text)

    def _compile_as(self, module: str, text: str) -> None:
        triple = self._padded_triple(PLATFORMS[0])
        options = f"-target {triple} -disable-objc-interop -disable-availability-checking"
        options += " -experimental-skip-all-function-bodies"
        text = re.sub(r"(?m)^// swift-module-flags:.*", lambda m: f"{m[0].replace(' -static', '')} {options}", text)
        source = self.scratch / f"{module}.swiftinterface"
        output = self.scratch / f"{module}.compiled"
        command: list[str | Path] = ["swift-frontend", "-compile-module-from-interface", source, "-o", output]
        command += ["-module-name", module, *self.flags(triple)]
        # Declarations that mention a private or Linux-only type fail. Removing them can make others fail in turn.
        while True:
            source.write_text(text)
            result = subprocess.run(command, capture_output=True, text=True)
            if result.returncode == 0:
                return self._install(module, output.read_bytes(), triple)
            failures = re.findall(rf"{re.escape(str(source))}:(\d+):\d+: error:", result.stderr)
            shorter = interface.without_declarations(text, {int(line) - 1 for line in failures})
            if shorter == text:
                raise SystemExit(f"{result.stderr}Cannot compile the stand-in for {module}")
            text = shorter

    def _install(self, module: str, binary: bytes, built_for: str) -> None:
        """Installs a binary module for both platforms, by changing the target that its header records."""
        folder = self.modules / f"{module}.swiftmodule"
        folder.mkdir(parents=True)
        for platform in PLATFORMS:
            retargeted = binary.replace(built_for.encode(), self._padded_triple(platform).encode())
            (folder / f"arm64-apple-{platform}.swiftmodule").write_bytes(retargeted)

    def _padded_triple(self, platform: str) -> str:
        """A triple as long as the host's, so that it can replace that one without moving the rest of a binary."""
        return f"arm64-apple-{platform}13.0.".ljust(len(self.host), "0")


def header(module: str) -> str:
    flags = f"-module-name {module} -enable-library-evolution -swift-version 5"
    return f"// swift-interface-format-version: 1.0\n// swift-module-flags: {flags}\nimport Swift\n"
