"""One capture, saved as people's tools save it, decodes to the same pixels; a damaged file never decodes."""
import struct
import subprocess

import cv2
import numpy as np
import pytest
from PIL import Image

from harness import tool
from image_files import grey_png, saved, tiff_of

# An odd width exercises row padding, and no flip or turn maps the picture to itself.
WIDTH, HEIGHT = 75, 50
ROWS, COLUMNS = np.mgrid[:HEIGHT, :WIDTH]
GREY = (40 + COLUMNS + 2 * ROWS + 30 * np.sin(COLUMNS * ROWS / 150)).astype(np.uint8)
COLOUR = np.dstack([GREY] * 3).astype(np.uint16)
ORIENTATION = 274


def pillow(kind, mode="L", pixels=GREY, **options):
    image = Image.fromarray(pixels)
    return saved(image.convert(mode) if mode else image, kind, **options)


def opencv(extension, pixels, *options):
    return cv2.imencode(extension, pixels, options)[1].tobytes()


def deep(bits):
    """The picture in the low `bits` of 16, with noise below its own eight."""
    noise = np.random.default_rng(bits).integers(1 << bits - 8, size=GREY.shape, dtype=np.uint16)
    return GREY.astype(np.uint16) << bits - 8 | noise


def shuffled_palette(kind):
    order = np.random.default_rng(0).permutation(256).astype(np.uint8)
    image = Image.fromarray(np.argsort(order).astype(np.uint8)[GREY], "P")
    image.putpalette(np.repeat(order, 3).tobytes())
    return saved(image, kind)


def patched(data, offset, layout, *values):
    data = bytearray(data)
    struct.pack_into(layout, data, offset, *values)
    return bytes(data)


def top_down_bmp(mode):
    return patched(pillow("BMP", mode, GREY[::-1]), 22, "<i", -HEIGHT)


def bmp_with_long_header(mode):
    """A version 5 header, as GIMP and ImageMagick write."""
    data = pillow("BMP", mode)
    data = data[:54] + bytes(84) + data[54:]
    return patched(data, 2, "<IIII", len(data), 0, struct.unpack_from("<I", data, 10)[0] + 84, 124)


def run_length_bmp():
    """As ImageMagick writes an 8-bit one."""
    runs = b"".join(np.dstack([np.ones_like(row), row]).tobytes() + b"\0\0" for row in GREY[::-1]) + b"\0\1"
    return patched(pillow("BMP")[:54 + 1024], 30, "<II", 1, len(runs)) + runs


def pgm(bits):
    return b"P5\n# NIR\n# 8 ms\n%d %d\n%d\n" % (WIDTH, HEIGHT, (1 << bits) - 1) + deep(bits).astype(">u2").tobytes()


def png(width, height, rows, interlaced=0):
    return grey_png(width, height, b"".join(b"\0" + row.tobytes() for row in rows), interlaced)


def interlaced_png():
    passes = [(0, 8, 0, 8), (0, 8, 4, 8), (4, 8, 0, 4), (0, 4, 2, 4), (2, 4, 0, 2), (0, 2, 1, 2), (1, 2, 0, 1)]
    return png(WIDTH, HEIGHT, [row for y, dy, x, dx in passes for row in GREY[y::dy, x::dx]], 1)


def tiff(pixels, tags, order="<"):
    """Uncompressed, with its directory first. `tags` adds to the usual ones, or with None removes them."""
    tags = {256: WIDTH, 257: HEIGHT, 258: 8, 259: 1, 262: 1, 273: 256, 277: 1, 279: len(pixels), **tags}
    return tiff_of(tags, pixels, order)


LOSSLESS = {
    **{f"png-{mode}": pillow("PNG", mode) for mode in ("L", "LA", "RGB", "RGBA", "P")},
    **{f"bmp-{mode}": pillow("BMP", mode) for mode in ("L", "RGB", "RGBA")},
    **{f"tiff-{mode}": pillow("TIFF", mode) for mode in ("L", "LA", "RGB", "RGBA")},
    **{f"{kind.lower()}-shuffled-palette": shuffled_palette(kind) for kind in ("PNG", "BMP", "TIFF")},
    **{f"{kind}-{bits}-bits": opencv("." + kind, deep(bits)) for kind in ("png", "tiff", "pgm")
       for bits in (8, 10, 12, 14, 16)},
    **{f"{kind}-colour-16-bits": opencv("." + kind, COLOUR * 257) for kind in ("png", "tiff", "ppm")},
    **{f"tiff-{method}": pillow("TIFF", compression=method)
       for method in ("tiff_lzw", "tiff_adobe_deflate", "packbits")},
    **{f"bmp-top-down-{mode}": top_down_bmp(mode) for mode in ("L", "RGB")},
    **{f"bmp-long-header-{mode}": bmp_with_long_header(mode) for mode in ("L", "RGB")},
    **{f"pgm-maximum-of-{bits}-bits": pgm(bits) for bits in (10, 12)},
    **{f"{kind}-colour-12-bits": opencv("." + kind, COLOUR * 16) for kind in ("png", "tiff")},
    "bmp-run-length": run_length_bmp(),
    "tiff-tiled": tiff(np.pad(GREY, ((0, 14), (0, 5))).tobytes(),
                       {273: None, 279: None, 322: 80, 323: 64, 324: 256, 325: 80 * 64}),
    "png-interlaced": interlaced_png(),
    "png-transparent-grey": pillow("PNG", transparency=0),
    "png-transparent-palette": pillow("PNG", "P", transparency=0),
    "bmp-opencv": opencv(".bmp", GREY),
    "bmp-no-sizes": patched(patched(pillow("BMP"), 34, "<I", 0), 46, "<I", 0),
    "tiff-opencv-colour": opencv(".tiff", COLOUR.astype(np.uint8)),
    "tiff-directory-first": tiff(GREY.tobytes(), {}),
    "tiff-big-endian-12-bits": tiff(deep(12).astype(">u2").tobytes(), {258: 16}, ">"),
    "tiff-white-is-zero": tiff((255 - GREY).tobytes(), {262: 0}),
    "pgm": pillow("PPM"),
    "pgm-text": opencv(".pgm", GREY, cv2.IMWRITE_PXM_BINARY, 0),
    "ppm": pillow("PPM", "RGB"),
}
GREY_JPEG = pillow("JPEG", quality=95)
LOSSY = {
    **{f"jpeg-{mode}": pillow("JPEG", mode, quality=95) for mode in ("L", "RGB", "CMYK")},
    **{f"jpeg-progressive-{mode}": pillow("JPEG", mode, quality=95, progressive=True) for mode in ("L", "RGB")},
    "jpeg-CMYK-comments": b"\xff\xd8" + b"\xff\xfe\0\4ab" * 3 + pillow("JPEG", "CMYK", quality=95)[2:],
    "jpeg-odd-subsampling": patched(GREY_JPEG, GREY_JPEG.index(b"\xff\xc0") + 11, "B", 0x31),
    "jpeg-restarts": opencv(".jpg", GREY, cv2.IMWRITE_JPEG_RST_INTERVAL, 4),
    "jpeg-with-thumbnail": pillow("JPEG", quality=95, exif=b"Exif\0\0" + pillow("JPEG")),
    "tiff-jpeg": pillow("TIFF", compression="jpeg", quality=95),
}
READABLE = {**LOSSLESS, **LOSSY}


@pytest.fixture
def decode(tmp_path):
    """Gives each file's pixels, or the words of its refusal. The extension always misleads."""
    def decode_all(*files):
        paths = [tmp_path / f"paume n°{i}.GIF" for i in range(len(files))]
        for path, data in zip(paths, files):
            path.write_bytes(data)
        done = subprocess.run([tool("decode_image"), *paths], capture_output=True, text=True, timeout=60)
        assert (done.returncode, done.stderr) == (0, "")
        results = []
        for path, line in zip(paths, done.stdout.splitlines(), strict=True):
            code, rest = line.split(" ", 1)
            if code == "OK":
                width, height = map(int, rest.split())
                results.append(np.fromfile(f"{path}.raw", np.uint8).reshape(height, width))
            else:
                assert code == "INVALID_ARGUMENT" and rest.startswith(f"{path}: ")
                results.append(rest.removeprefix(f"{path}: "))
        return results
    return decode_all


def difference(result, expected=GREY):
    """The largest error in any pixel, or the refusal."""
    if isinstance(result, str):
        return result
    return int(np.abs(result.astype(int) - expected).max()) if result.shape == expected.shape else result.shape


def test_lossless_files_give_the_same_pixels(decode):
    errors = dict(zip(LOSSLESS, map(difference, decode(*LOSSLESS.values()))))
    assert {name: error for name, error in errors.items() if error != 0} == {}


def test_lossy_files_give_nearly_the_same_pixels(decode):
    errors = dict(zip(LOSSY, map(difference, decode(*LOSSY.values()))))
    assert {name: error for name, error in errors.items() if error not in range(8)} == {}


def test_bytes_after_the_image_are_ignored(decode):
    photoshop_bmp = patched(pillow("BMP", "RGB"), 34, "<I", len(pillow("BMP", "RGB")) - 54 + 2)
    files = [photoshop_bmp, *(pillow(kind, quality=100) for kind in ("PNG", "JPEG", "PPM"))]
    for result in decode(*(data + bytes(2) for data in files)):
        assert difference(result) in (0, 1)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_every_orientation_is_turned_upright(decode, kind):
    stored = [GREY, GREY[:, ::-1], GREY[::-1, ::-1], GREY[::-1], GREY.T, np.rot90(GREY), GREY[::-1, ::-1].T,
              np.rot90(GREY, -1)]
    files = []
    for orientation, pixels in enumerate(stored, 1):
        exif = Image.Exif()
        exif[ORIENTATION] = orientation
        files.append(pillow(kind, "L", pixels, exif=exif, **({"quality": 100} if kind == "JPEG" else {})))
    for result in decode(*files):
        assert difference(result) in (0, 1)


@pytest.mark.parametrize("name", READABLE)
def test_a_file_that_has_lost_pixels_is_refused(decode, name):
    data = READABLE[name]
    cuts = sorted({*range(1, 60, 7), *range(60, len(data), len(data) // 20), *range(len(data) - 13, len(data))})
    for cut, result in zip(cuts, decode(*(data[:cut] for cut in cuts))):
        assert "truncated" in result if isinstance(result, str) else difference(result) == 0, (cut, len(data))


def test_a_colour_tiff_with_a_damaged_strip_is_refused(decode):
    data = pillow("TIFF", "RGB", compression="tiff_adobe_deflate")
    assert "damaged" in decode(data[:200] + bytes(400) + data[600:])[0]


def declaring(width, height):
    """A small file of each format whose header claims this size."""
    jpeg = pillow("JPEG")
    return [png(width, height, GREY), patched(jpeg, jpeg.index(b"\xff\xc0") + 5, ">HH", height, width),
            patched(pillow("BMP"), 18, "<ii", width, height), patched(pillow("BMP"), 18, "<ii", width, -height),
            tiff(GREY.tobytes(), {256: width, 257: height}), b"P5 %d %d 255 " % (width, height) + GREY.tobytes()]


@pytest.mark.parametrize("width, height", [(60000, 60000), (8000, 8000), (9000, 1)])
def test_a_tiny_file_declaring_a_huge_image_is_refused_by_its_header(decode, width, height):
    for result in decode(*declaring(width, height)):
        assert f"too large: {width}x{height}" in result


def test_sizes_that_overflow_are_refused(decode):
    files = [png(2**31 - 1, 2**31 - 1, GREY), png(2**32 - 1, 1, GREY), b"P5 " + b"9" * 40 + b" 1 255 abc",
             patched(pillow("BMP"), 18, "<ii", -1, -2**31), tiff(b"abc", {256: 2**32 - 1, 257: 2**32 - 1})]
    assert all(isinstance(result, str) for result in decode(*files))


UNSUPPORTED = {
    "empty": b"",
    "not a PNG, JPEG, BMP, TIFF or PGM": pillow("GIF"),
    "save it as one of those": b'<?xml version="1.0"?><svg width="9" height="9"/>',
    "more than 16 bits": pillow("TIFF", "F"),
    "ResolutionUnit": tiff(GREY.tobytes(), {296: 0}),
}


@pytest.mark.parametrize("cause", UNSUPPORTED)
def test_what_cannot_be_read_is_told_why(decode, cause):
    assert cause in decode(UNSUPPORTED[cause])[0]
