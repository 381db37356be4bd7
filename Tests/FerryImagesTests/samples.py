"""Writes sample images into a folder, and beside each good one what Pillow makes of it.

NAME.SIDE is the thumbnail for a square of that side, and NAME.whole the whole picture: upright RGBA, after the width
and the height as two big-endian 16-bit numbers.
"""

import io
import random
import re
import struct
import subprocess
import sys
import zlib
from pathlib import Path

from PIL import Image, ImageCms, ImageDraw, ImageOps

FOLDER = Path(sys.argv[1])
PROFILES = Path("/usr/share/color/icc/ghostscript")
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


def pair(name, data, like):
    """Writes an odd file, and as NAME.clean an ordinary one of the same picture."""
    write(name, data)
    write(f"{name}.clean", like)


def restarting(data, rows=24):
    """Repeats a JPEG of one row of blocks, with a restart marker after each row. Pillow 9 writes none."""
    frame, scan = data.index(b"\xff\xc0"), data.index(b"\xff\xda")
    height, width = struct.unpack(">HH", data[frame + 5 : frame + 9])
    head = data[: frame + 5] + struct.pack(">H", height * rows) + data[frame + 7 : scan]
    head += b"\xff\xdd\0\4" + struct.pack(">H", -(-width // 16)) + data[scan : scan + 14]
    markers = [bytes((0xFF, 0xD0 + row % 8)) for row in range(rows - 1)] + [b"\xff\xd9"]

    def build(change=lambda row, data: data):
        return head + b"".join(change(row, data[scan + 14 : -2]) + marker for row, marker in enumerate(markers))

    return build


# Harmless flaws, and the damage that looks most like each.
webcam = restarting(encode(small.crop((0, 90, 333, 106)), "JPEG"))
good("restarts.jpg", webcam())
for count in (1, 3, 9, 40):
    spare = bytes(range(1, count + 1))
    pair(f"spare-{count}.jpg", webcam(lambda _, data, spare=spare: data + spare), webcam())
pair("spare-zeros.jpg", webcam(lambda row, data: data + bytes(row * 7 % 100)), webcam())
pair("spare-once.jpg", webcam(lambda row, data: data + b"abc" * (row == 5)), webcam())
pair("fill-bytes.jpg", webcam(lambda _, data: data + b"\xff\xff"), webcam())
pair("last-restart.jpg", webcam()[:-2] + b"\xff\xd7\xff\xd9", webcam())
write("long-interval.jpg", webcam(lambda row, data: data + data[:20] * (row == 5)))
write("short-interval.jpg", webcam(lambda row, data: data[:-2] if row == 5 else data))
write("lost-restart.jpg", webcam().replace(b"\xff\xd3", b"\xff\xd4", 1))
pair("no-end.jpg", jpeg[:-2], jpeg)
pair("no-end-progressive.jpg", progressive[:-2], progressive)
pair("no-end-restarts.jpg", webcam()[:-2], webcam())
pair("next-frame.jpg", jpeg[:-2] + jpeg[:500], jpeg)
pair("bad-marker.jpg", jpeg[:-2] + b"\xff\x02junk", jpeg)
pair("stray-end.jpg", jpeg[:-2] + b"abc\xff\xd9", jpeg)
pair("header-junk.jpg", jpeg.replace(b"\xff\xdb", b"junk\xff\xe1\0\0\xff\xdb", 1), jpeg)
pair("no-tables.jpg", jpeg[: jpeg.index(b"\xff\xc4")] + jpeg[jpeg.index(b"\xff\xda") :], jpeg)
pair("adobe-code.jpg", b"\xff\xd8\xff\xee\0\x0eAdobe\0\x64\0\0\0\0\7" + jpeg[20:], jpeg)
pair("bad-profile.jpg", encode(photo, "JPEG", icc_profile=b"not a profile" * 20), jpeg)
write("zero-filled.jpg", jpeg[:middle] + bytes(1 << 20))
write("lost-scans.jpg", progressive[: [match.start() for match in re.finditer(b"\xff\xc4", progressive)][-1]])

adobe_rgb, srgb = (PROFILES / "a98.icc").read_bytes(), (PROFILES / "srgb.icc").read_bytes()
whole = png(small.size, 2, packed)


def iccp(profile):
    return chunk(b"iCCP", b"p\0\0" + zlib.compress(profile))


def tagged(*chunks):
    return png(small.size, 2, packed, before=b"".join(chunks))


def gama(inverse):
    return chunk(b"gAMA", struct.pack(">I", inverse))


def chrm(*points):
    return chunk(b"cHRM", struct.pack(">8I", 31270, 32900, *points))


pair("bad-crcs.png", tagged(chunk(b"tEXt", b"a\0b")[:-4] + b"oops", gama(100_000)[:-4] + b"oops"), whole)
pair("bad-iccp.png", tagged(chunk(b"iCCP", b"p\0\0" + zlib.compress(adobe_rgb)[:-9])), whole)
pair("short-iccp.png", tagged(iccp(adobe_rgb[:300])), whole)
pair("grey-iccp.png", tagged(iccp((PROFILES / "sgray.icc").read_bytes())), whole)
pair("no-end.png", whole[:-12], whole)
pair("bad-end.png", whole[:-4] + b"oops and more", whole)
pair("junk-end.png", whole[:-12] + bytes(range(255, 200, -1)), whole)
pair("cut-text.png", whole[:-12] + chunk(b"tEXt", b"a\0" * 50)[:30], whole)
pair("small-window.png", png(small.size, 2, b"\x08\x1d" + packed[2:]), whole)
pair("extra-rows.png", png(small.size, 2, zlib.compress(rows + bytes(1000))), whole)
write("bad-pixel-crc.png", whole[:-16] + b"oops" + whole[-12:])

webp = encode(small, "WEBP", method=0)
pair("trailing.webp", webp + b"more", webp)
pair("long-riff.webp", b"RIFF" + struct.pack("<I", len(webp)) + webp[8:], webp)
pair("cut-xmp.webp", encode(small, "WEBP", method=0, xmp=b"<x/>" * 20)[:-30], webp)
pair("cut-animation.webp", animation[:-100], animation)

# Each of these says sRGB in its own way.
write("srgb-table.jpg", encode(photo, "JPEG", icc_profile=srgb))
write("srgb-formula.png", tagged(iccp(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())))
write("srgb-chunk.png", tagged(chunk(b"sRGB", b"\0"), gama(100_000)))
write("srgb-gamma.png", tagged(gama(45455), chrm(64000, 33000, 30000, 60000, 15000, 6000)))
write("srgb-cicp.png", tagged(chunk(b"cICP", bytes((1, 13, 0, 1))), iccp(adobe_rgb)))

# GIF
gif = encode(indexed, "GIF", interlace=False)
descriptor = gif.index(b",\0\0\0\0" + struct.pack("<HH", *small.size))
good("plain.gif", gif)
good("interlaced.gif", encode(indexed, "GIF", interlace=True))
framed = ImageOps.expand(indexed, 20, 200)
framed.putpalette([*indexed.getpalette()[:600], 0, 255, 0])
good("transparent.gif", encode(framed, "GIF", transparency=200))
good("animated.gif", encode(indexed, "GIF", save_all=True, append_images=[indexed.rotate(180)], comment=b"c" * 600))
canvas = Image.new("RGBA", (400, 300))
canvas.paste(indexed.convert("RGBA"), (20, 30))
moved = gif[10 : descriptor + 1] + struct.pack("<HH", 20, 30) + gif[descriptor + 5 :]
good("offset.gif", gif[:6] + struct.pack("<HH", *canvas.size) + moved, like=encode(canvas, "PNG"))
local = gif[descriptor : descriptor + 9] + bytes([0x80 | gif[10] & 7]) + gif[13 : 13 + (6 << (gif[10] & 7))]
pair("local-table.gif", gif[:10] + bytes(3) + local + gif[descriptor + 10 :], gif)
pair("small-canvas.gif", gif[:6] + bytes(4) + gif[10:], gif)
pair("stray-zero.gif", gif[:descriptor] + b"\0" + gif[descriptor:], gif)
pair("no-trailer.gif", gif[:-1], gif)
pair("no-terminator.gif", gif[:-2], gif)
write("few-rows.gif", gif[: descriptor + 7] + struct.pack("<H", 202) + gif[descriptor + 9 :])
write("wide-codes.gif", gif[: descriptor + 10] + b"\x0b" + gif[descriptor + 11 :])
write("huge.gif", gif[:6] + b"\xff" * 4 + gif[10:])
write("empty.gif", gif[:descriptor] + b";")


def avif(image, *options, frames=()):
    paths = [FOLDER / f"in-{number}.png" for number in range(1 + len(frames))]
    for frame, path in zip((image, *frames), paths, strict=True):
        frame.save(path, compress_level=0)
    subprocess.run(["avifenc", "-s", "10", *options, *paths, FOLDER / "out.avif"], check=True, capture_output=True)
    return (FOLDER / "out.avif").read_bytes()


def avifdec(data):
    write("in.avif", data)
    command = ["avifdec", "-d", "8", "--png-compress", "0", "in.avif", "out.png"]
    subprocess.run(command, cwd=FOLDER, check=True, capture_output=True)
    return (FOLDER / "out.png").read_bytes()


# AVIF. The picture is taller than the bands in which Ferry converts it.
veiled = Image.merge("RGBA", (*small.split(), mask.resize(small.size)))
for name, data in {
    "420": avif(small, "-y", "420"),
    "limited": avif(small, "-y", "422", "-r", "limited"),
    "10-bit": avif(small, "-y", "420", "-d", "10"),
    "grey": avif(small, "-y", "400"),
    "alpha": avif(veiled, "-y", "420"),
    "premultiplied": avif(veiled, "-d", "12", "-p"),
    "grid": avif(small.resize((320, 200)), "-g", "2x2"),
    "animated": avif(small, frames=[ImageOps.invert(small)]),
}.items():
    good(f"{name}.avif", data, like=avifdec(data))
tiny = small.resize((40, 24))
for quarters in range(4):
    for axis, flip in enumerate((ImageOps.flip, ImageOps.mirror, Image.Image.copy)):
        data = avif(tiny, "-l", "--irot", str(quarters), *(("--imir", str(axis)) if axis < 2 else ()))
        pair(f"turn-{quarters}-{axis}.avif", data, encode(flip(tiny.rotate(90 * quarters, expand=True)), "PNG"))
cropped = encode(small.crop((11, 131, 111, 191)).rotate(90, expand=True), "PNG")
pair("cropped.avif", avif(small, "-l", "--crop", "11,131,100,60", "--irot", "1"), cropped)
still = avif(tiny)
write("tiny.avif", still)
pair("no-pixi.avif", still.replace(b"pixi", b"free", 1), still)
pair("trailing.avif", still + b"more", still)
for name, side in (("huge", 16_000), ("vast", 60_000)):
    write(f"{name}.avif", still.replace(struct.pack(">II", 40, 24), struct.pack(">II", side, side), 1))
write("many-tiles.avif", still + b"av01" * 3000)
write("photo.heic", still.replace(b"avif", b"heic"))


def managed(name, data, profile, samples=None):
    """The reference is what ImageCms makes of the file's samples and the profile."""
    image = samples or Image.open(io.BytesIO(data))
    opaque = image.convert({"RGBA": "RGB", "LA": "L", "P": "RGB"}.get(image.mode, image.mode))
    flags = 0x100 if opaque.mode == "L" else 0  # cmsFLAGS_NOOPTIMIZE
    target = ImageCms.createProfile("sRGB")
    converted = ImageCms.profileToProfile(opaque, io.BytesIO(profile), target, outputMode="RGB", flags=flags)
    converted.putalpha(image.convert("RGBA").getchannel("A"))
    converted.info.clear()
    good(name, data, like=encode(converted, "PNG", compress_level=0))


# Colour profiles. The CMYK one takes three JPEG segments.
press, dot_gain = (PROFILES / "default_cmyk.icc").read_bytes(), (PROFILES / "sgray.icc").read_bytes()
managed("adobe.jpg", encode(small, "JPEG", icc_profile=adobe_rgb), adobe_rgb)
managed("adobe.png", encode(veiled, "PNG", icc_profile=adobe_rgb), adobe_rgb)
managed("adobe-palette.png", encode(indexed, "PNG", icc_profile=adobe_rgb), adobe_rgb)
managed("adobe.webp", encode(small, "WEBP", lossless=True, method=0, icc_profile=adobe_rgb), adobe_rgb)
managed("adobe.avif", avif(small, "-l", "--icc", PROFILES / "a98.icc"), adobe_rgb, small)
managed("adobe-chunks.png", tagged(gama(45471), chrm(64000, 33000, 21000, 71000, 15000, 6000)), adobe_rgb)
managed("press.jpg", encode(inks.resize(small.size), "JPEG", icc_profile=press), press)
managed("grey-profile.jpg", encode(small.convert("L"), "JPEG", icc_profile=dot_gain), dot_gain)
managed("grey-profile.png", encode(veiled.convert("LA"), "PNG", icc_profile=dot_gain), dot_gain)

# One flat colour each, for which the tests know the right result.
for name, codes, colour in (
    ("p3", (12, 13), (200, 100, 50)),
    ("linear", (1, 8), (55, 55, 55)),
    ("pq", (9, 16), (100, 100, 100)),
    ("hlg", (9, 18), (128, 128, 128)),
):
    flat = Image.new("RGB", (8, 8), colour)
    description = chunk(b"cICP", bytes((*codes, 0, 1)))
    write(f"{name}.png", png(flat.size, 2, zlib.compress(png_rows(flat)), before=description))
    write(f"{name}.avif", avif(flat, "-l", "--cicp", "{}/{}/0".format(*codes)))
pixel = zlib.compress(b"\0\x37")
write("linear-gamma.png", png((1, 1), 0, pixel, before=gama(100_000)))
write("narrow.png", png((1, 1), 0, pixel, before=chunk(b"cICP", bytes((1, 13, 0, 0)))))

noise = Image.frombytes("RGB", (200, 200), random.Random(3).randbytes(120_000))
for name, data, ending in (
    ("half-zeros.jpg", encode(noise, "JPEG", quality=90), 2),
    ("half-zeros-progressive.jpg", encode(noise, "JPEG", quality=90, progressive=True), 2),
    ("half-zeros.webp", encode(noise, "WEBP"), 0),
    ("half-zeros.avif", avif(noise), 0),
    ("half-zeros-lossless.webp", encode(photo, "WEBP", lossless=True, method=0), 0),
):
    write(name, data[: len(data) // 2].ljust(len(data) - ending, b"\0") + data[len(data) - ending :])
write("blank.webp", encode(Image.new("RGB", (2000, 2000)), "WEBP"))
