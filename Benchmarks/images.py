"""Measures thumbnails beside Pillow's: from a file's bytes to pixels that fit a square."""

import argparse
import io
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median
from typing import Any

from parser_runs import BenchmarkError, build
from PIL import Image, ImageChops, ImageOps, ImageStat  # type: ignore[import-not-found]

SIDE: int = 256
SECONDS_A_RUN: float = 0.15
TOLERANCE: float = 1.5
"""The mean difference from Pillow's thumbnail, in levels of 255, above which a result does not count."""


def photograph(size: tuple[int, int]) -> Any:
    """Noise at several scales, which compresses about as a photograph does."""
    chance = random.Random(1)
    image = Image.new("RGB", size)
    for grain, share in ((400, 1.0), (60, 0.3), (10, 0.15), (2, 0.06)):
        coarse = (size[0] // grain, size[1] // grain)
        noise = Image.frombytes("RGB", coarse, chance.randbytes(coarse[0] * coarse[1] * 3))
        image = Image.blend(image, noise.resize(size, Image.BICUBIC), share)
    return image


def samples() -> Iterator[tuple[str, Any, str, dict[str, object]]]:
    large, medium = photograph((4000, 3000)), photograph((1600, 1200))
    cutout = Image.merge("RGBA", (*medium.split(), Image.radial_gradient("L").resize(medium.size)))
    yield "JPEG", large, "JPEG", {"quality": 90}
    yield "JPEG", medium, "JPEG", {"quality": 85}
    yield "Progressive JPEG", large, "JPEG", {"quality": 90, "progressive": True}
    yield "Grey JPEG", large.convert("L"), "JPEG", {"quality": 90}
    yield "CMYK JPEG", medium.convert("CMYK"), "JPEG", {"quality": 85}
    yield "PNG", medium, "PNG", {}
    yield "PNG with alpha", cutout, "PNG", {}
    yield "Grey PNG", medium.convert("L"), "PNG", {}
    yield "Palette PNG", medium.convert("P"), "PNG", {}
    yield "WebP", medium, "WEBP", {"quality": 80}
    yield "Lossless WebP", medium, "WEBP", {"lossless": True, "method": 1, "quality": 20}


def pillow_thumbnail(data: bytes) -> Any:
    """Pillow's defaults: a JPEG draft, a reducing gap of 2 and a bicubic filter."""
    image = Image.open(io.BytesIO(data))
    if image.mode == "P":
        # Else Pillow drops pixels instead of filtering them.
        image = image.convert("RGB")
    image.thumbnail((SIDE, SIDE))
    return ImageOps.exif_transpose(image).convert("RGBA")


def time_pillow(file: Path, count: int) -> float:
    data = file.read_bytes()
    pillow_thumbnail(data)
    start = time.perf_counter()
    for _ in range(count):
        pillow_thumbnail(data)
    return (time.perf_counter() - start) / count


def compare(program: str, file: Path, rounds: int) -> tuple[list[float], list[float], float]:
    """Each round's seconds for Ferry and for Pillow, and the thumbnails' mean difference.

    A round runs A B B A, so a steady drift in the machine's speed cancels in its ratio.
    """
    expected, output = pillow_thumbnail(file.read_bytes()), file.with_suffix(".png")
    count = max(1, round(SECONDS_A_RUN / time_pillow(file, 1)))

    def time_ferry() -> float:
        return float(subprocess.check_output([program, file, str(SIDE), str(count), output], timeout=120)) / count

    def time_peer() -> float:
        # A fresh process, as Ferry's is. This one's heap has grown by making the files, and needs no new pages.
        code = "import images, sys; print(images.time_pillow(images.Path(sys.argv[1]), int(sys.argv[2])))"
        command: list[str | Path] = [sys.executable, "-B", "-c", code, file, str(count)]
        return float(subprocess.check_output(command, cwd=Path(__file__).parent, timeout=120))

    runs = [(time_ferry(), time_peer(), time_peer(), time_ferry()) for _ in range(rounds)]
    found = Image.open(output).convert("RGBA")
    gaps = ImageChops.difference(found.convert("RGBa"), expected.convert("RGBa"))
    difference: float = mean(ImageStat.Stat(gaps).mean[:3])
    if found.size != expected.size or difference > TOLERANCE:
        raise BenchmarkError(f"the {found.size} thumbnail differs from Pillow's by {difference:.2f}")
    return [(a + d) / 2 for a, _, _, d in runs], [(b + c) / 2 for _, b, c, _ in runs], difference


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench images", description=__doc__)
    parser.add_argument("--program", help="a build of FerryImageBench, in place of a fresh release build")
    parser.add_argument("-r", "--rounds", type=int, choices=range(1, 1001), metavar="N", default=5, help="(5)")
    parser.add_argument("--check", action="store_true", help="fail if Ferry is slower on any file")
    options = parser.parse_args()
    program = options.program or build("FerryImageBench")

    print(f"Thumbnails that fit {SIDE} pixels, beside Pillow {Image.__version__}\n")
    print("| File | Pixels | Ferry ms | Pillow ms | Speed ÷ Pillow (range) | Mean difference |")
    print("|---|---|--:|--:|--:|--:|")
    speedups: list[float] = []
    with tempfile.TemporaryDirectory() as folder:
        for title, image, kind, settings in samples():
            file = Path(folder, "sample")
            image.save(file, kind, **settings)
            ours, theirs, difference = compare(program, file, options.rounds)
            ratios = [b / a for a, b in zip(ours, theirs, strict=True)]
            speedups.append(median(ratios))
            print(
                f"| {title} | {image.width} by {image.height} | {median(ours) * 1000:.1f} | {median(theirs) * 1000:.1f}"
                f" | {speedups[-1]:.2f} ({min(ratios):.2f} to {max(ratios):.2f}) | {difference:.2f} |",
                flush=True,
            )
    return 1 if options.check and min(speedups) < 1 else 0


if __name__ == "__main__":
    sys.exit(main())
