"""An extent's bytes, as in extents.md."""

import re
from collections.abc import Iterator
from decimal import Context, Decimal
from itertools import accumulate

from .wire import MAX, MIN, WORD, Cursor, Damaged, Record, checked, hash_of, signed

# The flags of a series, and those of a column.
AGGREGATED, COUNTER, HAS_DUR, HAS_SIZE, HAS_FILE, HAS_TID, HAS_PID, HAS_CAT, ROUGH_SIZE, QUOTED = (
    1 << bit for bit in range(10)
)
MISSING, NUMBERS, TEXTS, STORED, MAPPED, WORDS, FRACTIONS, IN_TRACE, BINNED, UNHASHED = (
    1 << bit for bit in range(10)
)
TABLES = ["files", "declared_hashes", "declared_names", "facts", "units", "resume"]
FIELDS = """tid ts dur size file calls dur_sum dur_least dur_most size_sum size_least
    size_most""".split()
FIRST_KEY = 16
BLOCK_VALUES = 256
PAGE_TEXTS = 1024
LEAST_INTEGER = MIN + (1 << 32) + 1
NUMBER = re.compile(rb"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?")
EXACT = Context(9999)

Value = int | Decimal | bytes | None


def read_block(source: Cursor, count: int) -> list[int]:
    base, scale, width = source.sint(), source.uint(), source.uint()
    factor = (125 if scale >= 64 else 1) << scale % 64
    bits = source.integer((count * width + 7) // 8)
    codes = [(bits >> at * width) % (1 << width) for at in range(count)]
    for place in source.take(source.integer(1)):
        codes[place] += source.uint() << width
    return [signed(base + code * factor) for code in codes]


def read_integers(source: Cursor, count: int) -> list[int]:
    form = count and source.uint()
    values = [source.sint()] if form == 1 else []
    while len(values) < count:
        values += read_block(source, min(count - len(values), BLOCK_VALUES))
    if form == 2:
        listed = [source.sint() for _ in range(source.uint())]
        return [listed[place] for place in values]
    return list(map(signed, accumulate(values))) if form == 1 else values


def read_array(source: Cursor) -> list[int]:
    return read_integers(source, source.uint())


def number_of(text: bytes) -> Decimal | None:
    number = Decimal(text.decode()).normalize(EXACT) if NUMBER.fullmatch(text) else None
    return number if number is not None and len(number.as_tuple().digits) <= 37 else None


def value_of(text: bytes) -> Decimal | bytes:
    number = number_of(text)
    return text if number is None else number


def is_integer(value: Value) -> bool:
    return (
        isinstance(value, int | Decimal) and LEAST_INTEGER <= value <= MAX and value == int(value)
    )


def canonical(number: Decimal) -> bytes:
    _, digits, exponent = number.as_tuple()
    added_zeros = max(int(exponent), -int(exponent) - len(digits))
    shown = max(-999, min(int(exponent), 999)) if added_zeros > 30 else 0
    return f"{number.scaleb(-shown, EXACT):f}{f'e{shown}' if shown else ''}".encode()


def value_hash(key: bytes, value: int | Decimal | bytes) -> int | None:
    """None for an argument that bloom filters leave out."""
    if isinstance(value, bytes):
        return hash_of(value, hash_of(key))
    if is_integer(value):
        return hash_of(int(value).to_bytes(8, "little", signed=True), hash_of(key))
    return None


def bloom_bits(hashed: int, filter_bytes: int) -> list[int]:
    rotated = (hashed << 32 | hashed >> 32) % WORD
    return [(hashed + probe * rotated) % WORD * 8 * filter_bytes >> 64 for probe in range(6)]


def may_hold(bloom: bytes, hashed: int) -> bool:
    return not bloom or all(bloom[at // 8] >> at % 8 & 1 for at in bloom_bits(hashed, len(bloom)))


def sketch_bin(value: int) -> int:
    shift = max(0, abs(value).bit_length() - 7)
    return (64 * shift + (abs(value) >> shift)) * (-1 if value < 0 else 1)


def read_key(source: Cursor, extent: bytes) -> Record:
    name, count, stored = source.string(), source.uint(), source.piece(extent)
    pages = [(stored, b"")] if count else []
    if count > PAGE_TEXTS:
        listing = Cursor(stored)
        pages = [(listing.piece(extent), listing.string()) for _ in range(0, count, PAGE_TEXTS)]
    texts = [text for page, _ in pages for text in Cursor(Cursor(page).packed()).strings()]
    if len(texts) != count:
        raise Damaged("bad dictionary")
    return {"name": name, "texts": texts, "blooms": [bloom for _, bloom in pages]}


def read_column(source: Cursor, extent: bytes) -> Record:
    column: Record = {"flags": source.uint()}
    for part, flags in (("numbers", NUMBERS | FRACTIONS), ("texts", TEXTS)):
        if column["flags"] & flags:
            column[part] = source.bounds()
    for part, flags in (("values", STORED), ("map", MAPPED)):
        if column["flags"] & flags:
            column[part], column[f"after_{part}"] = source.piece(extent), source.uint()
    return column


def read_entry(summary: Cursor, extent: bytes) -> Record:
    entry: Record = {"series": summary.uint(), "rows": summary.uint(), "columns": {}}
    source = Cursor(summary.string())
    entry["calls"] = entry["rows"] + source.uint()
    past_last_start = source.sint()
    entry |= {field: signed(source.uint(), WORD**2) for field in ("dur_sum", "size_sum")}
    entry["dur_squares"] = source.uint() + (source.uint() << 128)

    column_id = -1
    for _ in range(source.uint()):
        column_id += 1 + source.uint()
        entry["columns"][column_id] = read_column(source, extent)
    entry["last_end"] = entry["columns"][FIELDS.index("ts")]["numbers"][1] + past_last_start
    return entry


def read_list(source: Cursor, extent: bytes) -> list[Record]:
    blooms = Cursor(source.piece(extent))
    nodes = []
    while source:
        node: Record = {"chunks": source.uint(), "entries": []}
        summary = Cursor(source.string())
        while summary:
            node["entries"].append(read_entry(summary, extent))
        node["bloom"] = blooms.take(source.uint())
        if node["chunks"] > 1:
            node["children"] = read_list(Cursor(source.piece(extent)), extent)
        else:
            node["kind"], node["bit"] = divmod(source.uint(), 8)
            node |= {"stored_offset": source.uint(), "stored_length": source.uint()}
            node |= {"stored_hash": source.integer(8), "text_skip": source.uint()}
            node |= {"text_length": source.uint(), "lines": source.uint()}
            node |= {part: source.piece(extent) for part in ("window", "order")}
        nodes.append(node)
    return nodes


def chunks_of(nodes: list[Record]) -> Iterator[Record]:
    for node in nodes:
        yield from chunks_of(node["children"]) if node["chunks"] > 1 else [node]


def read_side(source: Cursor, flags: int, rows: int) -> Iterator[tuple[int, int]]:
    is_mixed = (flags & (MISSING | NUMBERS | TEXTS)).bit_count() > 1
    places = read_array(source) if is_mixed else range(rows)
    return zip(places, read_integers(source, len(places)))


def read_values(column: Record, rows: int, texts: list[bytes]) -> list[Value]:
    """Of a chunk's column. A text that spells a number stays a text."""
    flags = column["flags"]
    if not flags & STORED:
        return [texts[column["texts"][0]] if flags & TEXTS else column["numbers"][0]] * rows

    source = Cursor(column["values"])
    scale = source.uint() if flags & FRACTIONS else 0
    values: list[Value] = [None] * rows
    if flags & NUMBERS:
        for row, number in read_side(source, flags, rows):
            values[row] = Decimal(number).scaleb(-scale, EXACT) if scale else number
    if flags & TEXTS:
        numbers = read_array(Cursor(column["map"]))
        for row, place in read_side(source, flags, rows):
            values[row] = texts[numbers[place]]
    return values


def read_counts(column: Record, texts: list[bytes]) -> dict[Value, int]:
    """Of a root's column: rows by value, or by bin."""

    def value_in(cell: int) -> Value:
        return None if cell == MIN else texts[cell - MIN - 1] if cell < LEAST_INTEGER else cell

    source = Cursor(column["values"])
    cells = read_array(source)
    return dict(zip(map(value_in, cells), read_integers(source, len(cells))))


def read_totals(column: Record, count: int) -> list[tuple[int, ...]]:
    """For each value that read_counts gives: the sum of dur, the most dur and the sum of size."""
    totals = (read_integers(Cursor(total), count) for total in Cursor(column["map"]).strings())
    return list(zip(*totals))


def read_order(chunk: Record) -> Iterator[tuple[int, Record]]:
    """For each row, its entry's place, its line, and its record's offset if that needs a scan."""
    source, rows = Cursor(chunk["order"]), sum(entry["rows"] for entry in chunk["entries"])
    planes = source.packed()
    marked, ahead, starts = (read_array(source) for _ in range(3))
    marks = dict(zip(marked, zip(ahead, starts)))

    lines_ahead = 0
    for row in range(rows):
        lines_ahead, start = marks.get(row, (lines_ahead, 0))
        place = int.from_bytes(planes[row::rows], "little")
        yield place, {"line": row + lines_ahead, "offset": start - 1 if start else None}


def read_files(tables: dict[str, bytes]) -> Iterator[bytes]:
    source, declared = Cursor(tables["files"]), Cursor(tables["declared_hashes"]).strings()
    place = -1
    while source:
        if not (reference := source.string()):
            place += 1 + source.sint()
            reference = b"#" + declared[place]
        yield reference


class Extent:
    def __init__(self, outline: Record, stream: bytes) -> None:
        self.outline = outline
        data = stream[outline["position"] : outline["position"] + outline["length"]]
        head = Cursor(checked(data[-outline["head_length"] :], outline["head_hash"]))
        pieces = {name: head.piece(data) for name in TABLES}
        self.tables = {name: piece and Cursor(piece).packed() for name, piece in pieces.items()}
        self.files = list(read_files(self.tables))
        self.series: list[Record] = [
            {"flags": head.uint(), "pid": head.sint(), "unit": head.sint()}
            | {field: head.string() for field in ("cat", "name", "host")}
            for _ in range(head.uint())
        ]
        self.keys = [read_key(head, data) for _ in range(head.uint())]
        self.root = read_list(head, data)

    def texts(self, column_id: int) -> list[bytes]:
        """The dictionary of a column that has texts."""
        return self.files if column_id < FIRST_KEY else self.keys[column_id - FIRST_KEY]["texts"]

    def rows_of_series(self, entry: Record) -> list[Record]:
        """in_trace has the keys whose values only the trace holds."""
        common = self.series[entry["series"]] | {"series": entry["series"], "calls": 1}
        rows: list[Record] = [common | {"args": {}, "in_trace": []} for _ in range(entry["rows"])]
        for column_id, column in entry["columns"].items():
            if column_id < len(FIELDS):
                for row, value in zip(rows, read_values(column, len(rows), self.files)):
                    row[FIELDS[column_id]] = value
            elif column_id >= FIRST_KEY:
                add_argument(rows, self.keys[column_id - FIRST_KEY], column)
        return rows

    def rows(self, chunk: Record) -> list[Record]:
        """In recorded order."""
        by_entry = [iter(self.rows_of_series(entry)) for entry in chunk["entries"]]
        return [next(by_entry[place]) | where for place, where in read_order(chunk)]


def add_argument(rows: list[Record], key: Record, column: Record) -> None:
    if column["flags"] & IN_TRACE:
        for row in rows:
            row["in_trace"].append(key["name"])
        return
    for row, value in zip(rows, read_values(column, len(rows), key["texts"])):
        if value is not None:
            row["args"][key["name"]] = value_of(value) if isinstance(value, bytes) else value
