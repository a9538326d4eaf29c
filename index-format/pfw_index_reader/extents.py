"""An extent's bytes, as in extents.md."""

import re
from collections.abc import Iterator
from decimal import Context, Decimal
from itertools import accumulate

from .wire import MAX, MIN, WORD, Cursor, Record, checked, hash_of, signed, unzigzag

AGGREGATED, COUNTER, HAS_DUR, HAS_SIZE, HAS_FILE, HAS_TID, HAS_PID, HAS_CAT = (
    1 << bit for bit in range(8)
)
TABLES = ["files", "declared_hashes", "declared_names", "facts", "units", "resume"]
NUMBER = re.compile(rb"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?")


def decode_column(column: bytes, count: int) -> list[int]:
    source = Cursor(column or b"\0\0")
    form = source.uint()
    if form == 0:
        return [source.sint()] * count

    factor, codes, extras = source.uint(), source.packed(), Cursor(source.packed())
    numbers = []
    for code in codes:
        if code < 128:
            numbers.append(code)
        elif code < 248:
            numbers.append(128 + 256 * (code - 128) + extras.integer(1))
        else:
            numbers.append(extras.integer(code - 247))
    return [signed((unzigzag(number) if form == 2 else number) * factor) for number in numbers]


def canonical(number: Decimal) -> bytes:
    _, digits, exponent = number.as_tuple()
    added_zeros = max(int(exponent), -int(exponent) - len(digits))
    shown = max(-999, min(int(exponent), 999)) if added_zeros > 30 else 0
    return f"{number.scaleb(-shown, Context(99)):f}{f'e{shown}' if shown else ''}".encode()


def value_hash(key: bytes, text: bytes) -> int:
    number = Decimal(text.decode()).normalize(Context(9999)) if NUMBER.fullmatch(text) else None
    if number is not None and len(number.as_tuple().digits) <= 37:
        is_integer = number == int(number) and MIN + (1 << 32) < number <= MAX
        text = int(number).to_bytes(8, "little", signed=True) if is_integer else canonical(number)
    return hash_of(text, hash_of(key))


def bloom_bits(hashed: int, filter_bytes: int) -> list[int]:
    rotated = (hashed << 32 | hashed >> 32) % WORD
    return [(hashed + probe * rotated) % WORD * 8 * filter_bytes >> 64 for probe in range(6)]


def may_hold(bloom: bytes, hashed: int) -> bool:
    return not bloom or all(bloom[at // 8] >> at % 8 & 1 for at in bloom_bits(hashed, len(bloom)))


def sketch_bin(value: int) -> int:
    shift = max(0, abs(value).bit_length() - 7)
    return (64 * shift + (abs(value) >> shift)) * (-1 if value < 0 else 1)


def read_sketches(source: Cursor) -> dict[tuple[int, int], int]:
    """Counts by series and bin."""
    counts, key = {}, 0
    while source:
        key += source.uint()
        counts[key // 8192, key % 8192 - 4096] = source.uint()
    return counts


def read_entries(source: Cursor) -> list[Record]:
    entries: list[Record] = []
    for _ in range(source.uint()):
        entry: Record = {"series": source.uint(), "rows": source.uint()}
        entry["calls"] = entry["rows"] + source.uint()
        for field in ("tid", "ts"):
            entry[field] = source.bounds(entries[-1][field][0] if entries else 0)
        entry["last_end"] = entry["ts"][1] + source.sint()
        entry |= {field: source.bounds() for field in ("dur", "size")}
        entry |= {field: signed(source.uint(), WORD**2) for field in ("dur_sum", "size_sum")}
        entry["dur_squares"] = source.uint() + (source.uint() << 128)
        entries.append(entry)
    return entries


def read_list(source: Cursor, extent: bytes) -> list[Record]:
    blooms = Cursor(source.piece(extent))
    nodes = []
    while source:
        node: Record = {"chunks": source.uint()}
        summary = Cursor(source.string())
        node["entries"] = read_entries(summary)
        node["arguments"] = {
            summary.uint(): (summary.uint(), summary.bounds()) for _ in range(summary.uint())
        }
        node["bloom"] = blooms.take(source.uint())
        if node["chunks"] > 1:
            node["sketches"] = read_sketches(Cursor(source.piece(extent)))
            node["children"] = read_list(Cursor(source.piece(extent)), extent)
        else:
            node["kind"], node["bit"] = divmod(source.uint(), 8)
            node |= {"stored_offset": source.uint(), "stored_length": source.uint()}
            node |= {"stored_hash": source.integer(8), "text_skip": source.uint()}
            node |= {"text_length": source.uint(), "lines": source.uint()}
            node |= {part: source.piece(extent) for part in ("window", "columns", "lanes")}
        nodes.append(node)
    return nodes


def chunks_of(nodes: list[Record]) -> Iterator[Record]:
    for node in nodes:
        yield from chunks_of(node["children"]) if node["chunks"] > 1 else [node]


def place_rows(rows: list[Record], mark_columns: list[list[int]]) -> None:
    """Gives each row its line in the chunk, and its record's offset if that needs a scan."""
    marks, row, line = {}, 0, 0
    for row_step, line_step, start in zip(*mark_columns):
        row, line = row + row_step, line + row_step + line_step
        marks[row] = line, start
    line = -1
    for number, record in enumerate(rows):
        line, start = marks.get(number, (line + 1, 0))
        record |= {"line": line, "offset": start - 1 if start else None}


def read_lane(source: Cursor, rows: list[Record]) -> list[int]:
    form = source.uint()
    if form == 3:
        return read_lane(Cursor(source.data[source.uint() :]), rows)
    if form == 2:
        return [row["size"] for row in rows]
    values = decode_column(source.string(), len(rows))
    return list(accumulate(values)) if form == 1 else values


class Extent:
    def __init__(self, outline: Record, stream: bytes) -> None:
        self.outline = outline
        data = stream[outline["position"] : outline["position"] + outline["length"]]
        head = Cursor(checked(data[-outline["head_length"] :], outline["head_hash"]))
        pieces = {name: head.piece(data) for name in TABLES}
        self.tables = {name: piece and Cursor(piece).packed() for name, piece in pieces.items()}
        self.files = Cursor(self.tables["files"]).strings()
        self.series: list[Record] = [
            {"flags": head.uint(), "pid": head.sint(), "unit": head.sint()}
            | {field: head.string() for field in ("cat", "name", "host")}
            for _ in range(head.uint())
        ]
        self.keys = [head.string() for _ in range(head.uint())]
        self.root = read_list(head, data)

    def add_lanes(self, chunk: Record, rows: list[Record]) -> None:
        source, keys = Cursor(chunk["lanes"]), [self.keys[key] for key in chunk["arguments"]]
        while source:
            key, entry, count = keys[source.uint()], chunk["entries"][source.uint()], source.uint()
            if count:
                having = [rows[at] for at in accumulate(decode_column(source.string(), count))]
            else:
                having = [row for row in rows if row["series"] == entry["series"]]
            for row, value in zip(having, read_lane(source, having)):
                row.setdefault("args", {})[key] = signed(value)

    def rows(self, chunk: Record) -> list[Record]:
        source = Cursor(chunk["columns"])
        mark_count, run_count, columns = source.uint(), source.uint(), source.strings()
        count = sum(entry["rows"] for entry in chunk["entries"])

        rows, end = [], chunk["entries"][0]["ts"][0]
        for at, tid, dur, gap in zip(*(decode_column(column, count) for column in columns[:4])):
            entry = chunk["entries"][at]
            row = {"series": entry["series"], "tid": entry["tid"][0] + tid, "calls": 1, "size": 0}
            rows.append(self.series[entry["series"]] | row | {"ts": signed(end + gap), "dur": dur})
            end += gap + dur

        def spread_over(flag: int, column: int) -> Iterator[tuple[Record, int]]:
            having = [row for row in rows if row["flags"] & flag]
            return zip(having, decode_column(columns[column], len(having)))

        for row, size in spread_over(HAS_SIZE, 4):
            row["size"] = size
        fields = "calls dur_sum dur_least dur_most size_sum size_least size_most"
        for column, field in enumerate(fields.split(), 5):
            for row, value in spread_over(AGGREGATED, column):
                row[field] = value
        runs = zip(*(decode_column(column, run_count) for column in columns[15:17]))
        files = (self.files[number] for length, number in runs for _ in range(length))
        for row in rows:
            if row["flags"] & HAS_FILE:
                row["file"] = next(files)
        self.add_lanes(chunk, rows)
        place_rows(rows, [decode_column(column, mark_count) for column in columns[12:15]])
        return rows
