"""The types of README.md, section 1."""

from typing import Any

import xxhash
import zstandard

WORD = 1 << 64
MIN, MAX = -WORD // 2, WORD // 2 - 1

Record = dict[str, Any]


class Damaged(Exception):
    """The index fails a check, or has another version."""


def hash_of(data: bytes, seed: int = 0) -> int:
    return xxhash.xxh3_64_intdigest(data, seed)


def checked(data: bytes, wanted: int) -> bytes:
    if hash_of(data) != wanted % WORD:
        raise Damaged("bad checksum")
    return data


def signed(value: int, modulus: int = WORD) -> int:
    return (value + modulus // 2) % modulus - modulus // 2


def unzigzag(value: int) -> int:
    return value >> 1 ^ -(value & 1)


class Cursor:
    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def __bool__(self) -> bool:
        return self.at < len(self.data)

    def take(self, length: int) -> bytes:
        self.at += length
        if self.at > len(self.data):
            raise Damaged("cut short")
        return self.data[self.at - length : self.at]

    def integer(self, width: int) -> int:
        return int.from_bytes(self.take(width), "little")

    def uint(self) -> int:
        byte = self.integer(1)
        return byte if byte < 0x80 else byte & 0x7F | self.uint() << 7

    def sint(self) -> int:
        return unzigzag(self.uint())

    def string(self) -> bytes:
        return self.take(self.uint())

    def strings(self) -> list[bytes]:
        found = []
        while self:
            found.append(self.string())
        return found

    def packed(self) -> bytes:
        length, stored = self.uint(), self.string()
        return stored if len(stored) == length else zstandard.decompress(stored, length)

    def bounds(self) -> tuple[int, int]:
        least = self.sint()
        return least, signed(least + self.uint())

    def piece(self, extent: bytes) -> bytes:
        length = self.uint()
        offset = self.uint() if length else 0
        return checked(extent[offset : offset + length], self.integer(8)) if length else b""

    def matrix(self, names: str) -> list[Record]:
        row_count = self.uint()
        columns = [(name, self.sint(), self.uint()) for name in names.split()]
        rows = [
            {name: signed(least + self.integer(width)) for name, least, width in columns}
            for _ in range(row_count)
        ]
        self.take(8)
        return rows
