"""Small modules for the tests of scripts/api and scripts/check-docs, made with the real compiler."""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

from support.build import Build, run

TARGET = json.loads(run("swiftc", "-print-target-info"))


def build(folder, **sources):
    """Compiles each module in turn. The last is the only product."""
    folder.mkdir(exist_ok=True)
    flags = ["-target", TARGET["target"]["triple"], "-I", str(folder)]
    for name, source in sources.items():
        file = folder / f"{name}.swift"
        file.write_text(source)
        output = ["-emit-module", "-o", file.with_suffix(".swiftmodule"), "-module-name", name, "-package-name", "kit"]
        run("swiftc", "-swift-version", "6", "-parse-as-library", *flags, *output, file)
    *others, product = sources
    tools = Path(TARGET["paths"]["runtimeResourcePath"]).parents[1] / "bin"
    return Build(
        products=[product], exported=[product], others=set(others), tools_version="6.3", tools=tools, flags=flags
    )
