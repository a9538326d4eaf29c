"""The ways in which text reaches a disk as gzip."""

import struct
import zlib

HAS_CRC, HAS_EXTRA, HAS_NAME, HAS_COMMENT = 2, 4, 8, 16


def pieces(text, size):
    return [text[start : start + size] for start in range(0, len(text), size)]


def header(extra=None, name=None, comment=None, crc=False):
    flags, tail = HAS_CRC * crc, b""
    if extra is not None:
        flags, tail = flags | HAS_EXTRA, struct.pack("<H", len(extra)) + extra
    for flag, text in ((HAS_NAME, name), (HAS_COMMENT, comment)):
        if text is not None:
            flags, tail = flags | flag, tail + text + b"\0"
    head = b"\x1f\x8b\x08" + bytes([flags]) + bytes(4) + b"\0\x03" + tail
    return head + struct.pack("<H", zlib.crc32(head) & 0xFFFF) * crc


def deflate(text, level=6, block=None, flush=zlib.Z_BLOCK, strategy=zlib.Z_DEFAULT_STRATEGY):
    """A deflate stream that starts a new block after each `block` bytes of text."""
    packer = zlib.compressobj(level, wbits=-15, strategy=strategy)
    parts = pieces(text, block) if block else []
    body = b"".join(packer.compress(part) + packer.flush(flush) for part in parts)
    return body + packer.compress(b"" if block else text) + packer.flush()


def member(text, head=None, **options):
    trailer = struct.pack("<II", zlib.crc32(text), len(text) & 0xFFFFFFFF)
    return (head or header()) + deflate(text, **options) + trailer


def members(text, size, between=b"", **options):
    """A member for each `size` bytes, wherever the lines end."""
    return between.join(member(part, **options) for part in pieces(text, size))


def cut_member(text):
    """What a killed tracer leaves: all of the text can be read, but the member has no end."""
    packer = zlib.compressobj(wbits=-15)
    return header() + packer.compress(text) + packer.flush(zlib.Z_SYNC_FLUSH)
