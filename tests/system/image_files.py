"""Image files as bytes, including those that no library would write."""
import io
import struct
import zlib


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def png_chunk(content):
    return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))


def grey_png(width, height, scanlines, interlaced=0):
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, interlaced)
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(png_chunk, (header, b"IDAT" + zlib.compress(scanlines), b"IEND")))


def tiff_of(tags, pixels, order="<"):
    """Its directory comes first, and its pixels at offset 256. A tag whose value is None is left out."""
    entries = [struct.pack(order + "HHII", tag, 4, 1, value) for tag, value in sorted(tags.items())
               if value is not None]
    start = (b"II" if order == "<" else b"MM") + struct.pack(order + "HIH", 42, 8, len(entries))
    return (start + b"".join(entries)).ljust(256, b"\0") + pixels
