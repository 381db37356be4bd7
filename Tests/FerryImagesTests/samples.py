"""Writes sample images into a folder, and beside each good one what Pillow makes of it.

NAME.SIDE is the thumbnail for a square of that side, and NAME.whole the whole picture: upright RGBA, after the width
and the height as two big-endian 16-bit numbers.
"""

import io
import random
import struct
import sys
import zlib
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

FOLDER = Path(sys.argv[1])
SIDES = (48, 150, 300)
ADAM7 = ((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2))


def scene(size):
    """Gradients, grain, hard edges and thin lines, with no symmetry."""
    chance = random.Random(size[0])
    ramp = Image.linear_gradient("L")
    image = Image.merge("RGB", (ramp, ramp.rotate(90), Image.radial_gradient("L"))).resize(size)
    draw = ImageDraw.Draw(image)
    for _ in range(30):
        x, y, side = chance.randrange(size[0]), chance.randrange(size[1]), chance.randrange(size[0] // 5)
        draw.ellipse((x, y, x + side, y + side), fill=tuple(chance.randbytes(3)))
        draw.line((x, y, y, x), fill=tuple(chance.randbytes(3)))
    return Image.blend(image, Image.frombytes("RGB", size, chance.randbytes(size[0] * size[1] * 3)), 0.1)


def encode(image, format, **options):
    output = io.BytesIO()
    image.save(output, format, **options)
    return output.getvalue()


def chunk(kind, data=b""):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(size, colour, compressed, depth=8, interlaced=False, before=b"", after=b""):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", *size, depth, colour, 0, 0, interlaced))
    return b"\x89PNG\r\n\x1a\n" + header + before + chunk(b"IDAT", compressed) + after + chunk(b"IEND")


def png_rows(image, depth=8, interlaced=False):
    """Pillow writes neither interlaced nor 16-bit colour PNGs."""
    channels, rows = len(image.getbands()), []
    for left, top, across, down in ADAM7 if interlaced else ((0, 0, 1, 1),):
        for y in range(top, image.height, down):
            bands = [band.tobytes()[left::across] for band in image.crop((0, y, image.width, y + 1)).split()]
            width = depth // 8
            row = bytearray(len(bands[0]) * channels * width)
            for index, band in enumerate(bands):
                row[index * width :: channels * width] = band
                if depth == 16:
                    row[index * 2 + 1 :: channels * 2] = band.translate(bytes(value ^ 63 for value in range(256)))
            rows.append(b"\0" + row)
    return b"".join(rows)


def write(name, data):
    (FOLDER / name).write_bytes(data)


def good(name, data, like=None):
    """`like` is a file of the same picture, for those that Pillow misreads or refuses."""
    write(name, data)
    for side in (*SIDES, "whole"):
        image = Image.open(io.BytesIO(like or data))
        # Pillow would scale these by dropping pixels, or without their transparency.
        if image.mode in ("1", "P") or "transparency" in image.info:
            image = image.convert("RGBA")
        if side != "whole":
            image.thumbnail((side, side))
        image = ImageOps.exif_transpose(image).convert("RGBA")
        write(f"{name}.{side}", struct.pack(">HH", *image.size) + image.tobytes())


def exif(orientation, order):
    return (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HIHHHIHHI", 42, 8, 1, 274, 3, 1, orientation, 0, 0)


photo, small = scene((803, 601)), scene((333, 201))
grey = photo.convert("L")
mask = Image.radial_gradient("L").resize(photo.size).point(lambda value: max(0, min(255, 600 - 4 * value)))
cutout = Image.merge("RGBA", (*photo.split(), mask))
inks = Image.merge("CMYK", (*ImageOps.invert(photo).split(), mask.point(lambda value: value // 3)))

jpeg, progressive, cmyk = encode(photo, "JPEG"), encode(photo, "JPEG", progressive=True), encode(inks, "JPEG")
transform = cmyk.index(b"Adobe") + 11
good("baseline.jpg", jpeg)
good("progressive.jpg", progressive)
good("full-chroma.jpg", encode(photo, "JPEG", subsampling=0, quality=95))
good("grey.jpg", encode(grey, "JPEG"))
good("cmyk.jpg", cmyk)
good("ycck.jpg", cmyk[:transform] + b"\2" + cmyk[transform + 1 :])
good("padded.jpg", jpeg[:-2] + bytes(100) + jpeg[-2:] + b"a video follows")

good("rgb.png", encode(photo, "PNG", compress_level=1))
good("rgba.png", encode(cutout, "PNG", compress_level=1))
good("grey.png", encode(grey, "PNG"))
good("grey-alpha.png", encode(cutout.convert("LA"), "PNG", compress_level=1))
good("one-bit.png", encode(grey.point(lambda value: 255 * (value > 128), "1"), "PNG"))
good("palette.png", encode(photo.convert("P"), "PNG", compress_level=1))
indexed = small.quantize(200)
palette = chunk(b"PLTE", bytes(indexed.getpalette())) + chunk(b"tRNS", b"\0\x80")
indices = zlib.compress(png_rows(indexed, interlaced=True))
good("palette-interlaced.png", png(small.size, 3, indices, interlaced=True, before=palette))
good("palette-trns.png", encode(small.quantize(16), "PNG", bits=4, transparency=bytes(range(0, 256, 16))))
good("rgb-trns.png", encode(ImageOps.expand(small, 20, (0, 255, 0)), "PNG", transparency=(0, 255, 0)))
good("grey-trns.png", encode(ImageOps.expand(small.convert("L"), 20, 255), "PNG", transparency=255))
good("interlaced.png", png(cutout.size, 6, zlib.compress(png_rows(cutout, interlaced=True), 1), interlaced=True))
good("rgb-16.png", png(small.size, 2, zlib.compress(png_rows(small, 16)), 16))
good("grey-16.png", png(grey.size, 0, zlib.compress(png_rows(grey, 16), 1), 16), like=encode(grey, "PNG"))

rows = png_rows(small)
packed, plain = zlib.compress(rows), encode(small, "PNG")
bomb = zlib.compress(bytes(100 << 20))
bombs = chunk(b"iCCP", b"p\0\0" + bomb) + chunk(b"zTXt", b"t\0\0" + bomb) * 20 + chunk(b"tEXt", b"t\0" * 5_000_000)
good("text-bombs.png", png(small.size, 2, packed, before=bombs), like=plain)
good("late-exif.png", png(small.size, 2, packed, after=chunk(b"eXIf", exif(6, ">"))))

good("lossy.webp", encode(photo, "WEBP", method=0))
good("lossless.webp", encode(photo, "WEBP", lossless=True, method=0, quality=0))
good("lossy-alpha.webp", encode(cutout, "WEBP", method=0))
good("lossless-alpha.webp", encode(cutout, "WEBP", lossless=True, method=0, quality=0))
frames = [ImageOps.expand(frame.convert("RGBA"), 30, (0, 0, 0, 0)) for frame in (small, ImageOps.invert(small))]
animation = encode(frames[0], "WEBP", save_all=True, append_images=frames[1:], lossless=True, method=0)
good("animated.webp", animation, like=encode(frames[0], "PNG"))

for turn in range(1, 9):
    block = b"Exif\0\0" + exif(turn, "<>"[turn % 2])
    good(f"turn-{turn}.jpg", encode(small, "JPEG", exif=block))
    good(f"turn-{turn}.png", png(small.size, 2, packed, before=chunk(b"eXIf", block[6:])))
    good(f"turn-{turn}.webp", encode(small, "WEBP", exif=block, method=0))

middle, first_scan = len(jpeg) // 2, progressive.index(b"\xff\xda")
scan = progressive[first_scan : progressive.index(b"\xff\xc4", first_scan)]
write("hole.jpg", jpeg[:middle] + jpeg[middle + 2000 :])
write("early-end.jpg", jpeg[:middle] + b"\xff\xd9")
write("doubled.jpg", jpeg[: middle + 2000] + jpeg[middle:])
# A scan that claims full precision can be repeated without a warning.
write("many-scans.jpg", progressive[:first_scan] + (scan[:13] + b"\0" + scan[14:]) * 101 + b"\xff\xd9")
write("twelve-bit.jpg", jpeg.replace(b"\xff\xc0\0\x11\x08", b"\xff\xc0\0\x11\x0c", 1))
three_colours = b"\xff\xc0\0\x11\x08" + struct.pack(">HH", *grey.size[::-1]) + b"\3\1\x11\0\2\x11\0\3\x11\0"
one_colour = encode(grey, "JPEG")
frame_start = one_colour.index(b"\xff\xc0")
write("missing-colours.jpg", one_colour[:frame_start] + three_colours + one_colour[frame_start + 13 :])
write("huge.jpg", jpeg.replace(struct.pack(">HH", 601, 803), struct.pack(">HH", 60_000, 60_000), 1))
write("huge.png", png((100_000, 100_000), 2, packed))
write("wide.png", png((2**31 - 1, 1), 0, packed))
write("huge.webp", encode(photo, "WEBP", method=0).replace(struct.pack("<HH", 803, 601), b"\xff\x3f" * 2, 1))
write("few-rows.png", png(small.size, 2, zlib.compress(rows[:-2000])))
write("bad-checksum.png", png(small.size, 2, packed[:-4], after=chunk(b"IDAT", b"oops")))
write("bad-trns.png", png(small.size, 2, packed, before=chunk(b"tRNS", bytes(6))[:-4] + b"oops"))
write("surplus.png", png((1, 1), 0, bomb))
arithmetic = progressive[: first_scan + 20].replace(b"\xff\xc2\0\x11", b"\xff\xca\0\x11", 1)
write("arithmetic.jpg", arithmetic + b"\xff\xd9")
write("hollow.jpg", progressive.replace(struct.pack(">HH", 601, 803), struct.pack(">HH", 14_000, 14_000), 1))
# Turned, its first row alone would touch every page of 800 MB.
turned = chunk(b"eXIf", exif(6, ">"))
write("hollow.png", png((1_000_000, 200), 0, zlib.compress(bytes(250_002)), depth=1, before=turned))
blank = Image.new("L", (4000, 4000))
write("blank.png", png(blank.size, 0, zlib.compress(bytes(4001 * 4000), 9)))
write("blank.jpg", encode(blank, "JPEG", progressive=True))
write("image.gif", encode(small, "GIF"))
