"""The reader in index-format/ agrees with pfw and with the traces, so the specification is true."""

import json
import math
import random
from collections import Counter, defaultdict
from decimal import Decimal

import pytest

import pfw_index_reader as reader
from reference.reader import Run, text_of
from support import indexes, random_arguments, tools
from support.random_runs import write_random_run
from support.traces import ORIGIN, event, line_of, metadata, write_trace

VECTORS = json.loads((tools.ROOT / "index-format/vectors.json").read_text())


def indexed(run, *options):
    tools.index("build", *options, run)
    return reader.read_index(indexes.folder_of(run))


def listed(row):
    """As pfw-query lists it, with times in nanoseconds."""
    flags = {"cat": reader.HAS_CAT, "pid": reader.HAS_PID, "tid": reader.HAS_TID}
    flags |= {"dur": reader.HAS_DUR, "size": reader.HAS_SIZE}
    row = row | {text: row[text].decode(errors="replace") for text in ("name", "cat")}
    return {field: row[field] for field in ("name", "ts", "calls")} | {
        field: row[field] if row["flags"] & flag else None for field, flag in flags.items()
    }


def entry_of(rows):
    def sums(field):
        return [row.get(f"{field}_sum", row.get(field, 0)) for row in rows]

    return {
        "series": rows[0]["series"],
        "rows": len(rows),
        "calls": sum(row["calls"] for row in rows),
        "last_end": max(row["ts"] + row.get("dur", 0) * ("dur_sum" not in row) for row in rows),
        "dur_sum": sum(sums("dur")),
        "size_sum": sum(sums("size")),
        "dur_squares": sum(s * s // row["calls"] for s, row in zip(sums("dur"), rows)),
    }


def around(number):
    return (
        max(reader.MIN, min(math.floor(number), reader.MAX - 1)),
        max(reader.MIN + 1, min(math.ceil(number), reader.MAX)),
    )


def check_numbers(column, values):
    flags = column["flags"]
    numbers = [value for value in values if isinstance(value, int | Decimal)]
    assert bool(flags & reader.MISSING) == (None in values)
    assert bool(flags & reader.FRACTIONS) == (not all(map(reader.is_integer, numbers)))
    assert ("numbers" in column) == bool(numbers)
    if numbers:
        least, most = column["numbers"]
        assert around(min(numbers))[0] <= least <= min(numbers) or least == reader.MIN
        assert max(numbers) <= most <= around(max(numbers))[1] or most == reader.MAX


def check_texts(column, values, texts):
    least, most = column.get("texts", (0, -1))
    bounded = texts[least : most + 1]
    assert {value for value in values if isinstance(value, bytes)} <= set(bounded)
    for text in bounded[:1] + bounded[-1:]:
        assert text in values or reader.value_of(text) in values


def check_counts(column, values, texts):
    if column["flags"] & reader.BINNED:
        values = map(reader.sketch_bin, values)
    counts = Counter()
    for value, count in reader.read_counts(column, texts).items():
        counts[reader.value_of(value) if isinstance(value, bytes) else value] += count
    assert counts == Counter(values)


def check_totals(column, values, rows, texts):
    by_value = {}
    for value, row in zip(values, rows, strict=True):
        by_value.setdefault(value, []).append((row.get("dur", 0), row.get("size", 0)))
    counted = reader.read_counts(column, texts)
    for value, totals in zip(counted, reader.read_totals(column, len(counted)), strict=True):
        durs, sizes = zip(*by_value[reader.value_of(value) if isinstance(value, bytes) else value])
        assert totals == (sum(durs), max(durs), sum(sizes))


def check_columns(extent, node, entry, rows):
    names = set()
    for column_id, column in entry["columns"].items():
        if column_id < reader.FIRST_KEY:
            name = reader.FIELDS[column_id]
            values = [row[name] for row in rows]
        else:
            name = extent.keys[column_id - reader.FIRST_KEY]["name"]
            values = [row["args"].get(name) for row in rows]
        names.add(name)

        if any(name in row["in_trace"] for row in rows):
            wanted = reader.IN_TRACE | reader.MISSING | reader.WORDS | reader.FRACTIONS
            assert column["flags"] & wanted == wanted
            assert column["numbers"] == (reader.MIN, reader.MAX)
            continue
        assert not column["flags"] & reader.IN_TRACE
        has_words = name != "file" and any(isinstance(value, bytes) for value in values)
        assert bool(column["flags"] & reader.WORDS) == has_words
        check_numbers(column, values)
        check_texts(column, values, extent.texts(column_id))
        if node["chunks"] > 1 and column["flags"] & reader.STORED:
            assert node is extent.root[0]
            check_counts(column, values, extent.texts(column_id))
        if node["chunks"] > 1 and column["flags"] & reader.MAPPED:
            check_totals(column, values, rows, extent.texts(column_id))
    assert {key for row in rows for key in (*row["args"], *row["in_trace"])} <= names


def bloom_of(rows, length, left_out):
    values = {
        (key, value)
        for row in rows
        for key, value in row["args"].items()
        if (row["series"], key) not in left_out
    }
    hashes = {reader.value_hash(key, value) for key, value in values} - {None}
    return sum(
        1 << bit for bit in {b for hashed in hashes for b in reader.bloom_bits(hashed, length)}
    )


def check_bloom(extent, node, rows):
    """Above a chunk, a column that is left out may have been hashed in some of its chunks."""
    left_out = {
        (entry["series"], extent.keys[column_id - reader.FIRST_KEY]["name"])
        for entry in node["entries"]
        for column_id, column in entry["columns"].items()
        if column["flags"] & reader.UNHASHED
    }
    length, bits = len(node["bloom"]), int.from_bytes(node["bloom"], "little")
    least = bloom_of(rows, length, left_out)
    most = least if node["chunks"] == 1 else bloom_of(rows, length, ())
    assert not length or (bits & least, bits | most) == (least, most)


def rows_of(extent, chunk):
    """Decoding is slow, and several checks need the rows."""
    if "decoded" not in chunk:
        chunk["decoded"] = extent.rows(chunk)
    return chunk["decoded"]


def check_node(extent, node):
    """Returns its rows."""
    if node["chunks"] == 1:
        rows = rows_of(extent, node)
    else:
        rows = [row for child in node["children"] for row in check_node(extent, child)]
        assert node["chunks"] == sum(child["chunks"] for child in node["children"])

    by_series = defaultdict(list)
    for row in rows:
        by_series[row["series"]].append(row)
    for entry in node["entries"]:
        own = by_series.pop(entry["series"])
        assert entry == entry_of(own) | {"columns": entry["columns"]}
        check_columns(extent, node, entry, own)
    assert not by_series
    check_bloom(extent, node, rows)
    return rows


def check_dictionary(key):
    assert len(set(key["texts"])) == len(key["texts"])
    for number, text in enumerate(key["texts"]):
        assert reader.may_hold(key["blooms"][number // reader.PAGE_TEXTS], reader.hash_of(text))
        spelt = reader.number_of(text)
        assert spelt is None or text == reader.canonical(spelt)


def keys_left_to_the_trace(row, arguments):
    keys = [key for key, _ in arguments]
    for key, value in arguments:
        is_long = isinstance(value, str) and len(value.encode()) > 1024
        is_odd_number = isinstance(value, Decimal) and not reader.is_integer(value)
        if isinstance(value, list) or is_long or keys.count(key) > 1:
            yield key.encode()
        if key in ("fhash", "fname", "filename") and "file" in row:
            yield key.encode()
        if key in ("hhash", "hostname") and is_odd_number:
            yield key.encode()


def check_arguments(traces, lines):
    """lines has the record of each row, in order."""
    lines = iter(lines)
    for extent in (extent for trace in traces for extent in trace.extents):
        for chunk in reader.chunks_of(extent.root):
            pairs = [
                (row, random_arguments.arguments_of(next(lines))) for row in rows_of(extent, chunk)
            ]
            in_trace = defaultdict(set)
            for row, arguments in pairs:
                in_trace[row["series"]] |= set(keys_left_to_the_trace(row, arguments))

            for row, arguments in pairs:
                assert set(row["in_trace"]) == in_trace[row["series"]]
                assert row["args"] == {
                    key.encode(): value.encode() if isinstance(value, str) else value
                    for key, value in arguments
                    if value is not None and key.encode() not in row["in_trace"]
                }
    assert next(lines, None) is None


def check_trace(trace, stored):
    """Returns its rows."""
    rows, begin = [], 0
    for extent in trace.extents:
        outline = extent.outline
        own = [row for node in extent.root for row in check_node(extent, node)]
        reader.checked(stored[begin : outline["stretch_end"]], outline["stretch_hash"])
        for key in extent.keys:
            check_dictionary(key)
        names = sorted({(row["cat"], row["name"]) for row in own})
        assert outline["names"] == [text for pair in names for text in pair]
        assert outline["events"] + outline["counters"] == sum(row["calls"] for row in own)
        assert outline["least_time"] == min((row["ts"] for row in own), default=reader.MAX)
        for chunk in reader.chunks_of(extent.root):
            needed = stored[chunk["stored_offset"] :][: chunk["stored_length"]]
            reader.checked(needed, chunk["stored_hash"])
        rows, begin = rows + own, outline["stretch_end"]
    assert begin == trace.row["size"] == len(stored)
    return rows


@pytest.mark.parametrize("seed", range(8, 11) if tools.SANITIZER else range(8))
def test_the_reader_finds_what_pfw_lists(seed, tmp_path):
    write_random_run(random.Random(seed), tmp_path / "run")
    run = tmp_path / "run"
    traces = indexed(run, "--chunk-size", ["200B", "2KiB", "1MiB"][seed % 3])
    rows = [row for t in traces for row in check_trace(t, (run / t.name.decode()).read_bytes())]

    for is_counter in (False, True):
        wanted = tools.rows(
            "--fields=name,ts,calls,cat,pid,tid,dur,size", *["--counters"] * is_counter, run
        )
        for row in wanted:
            row |= {time: row[time] and row[time] * 1000 for time in ("ts", "dur")}
        found = [row for row in rows if bool(row["flags"] & reader.COUNTER) == is_counter]
        assert list(map(listed, found)) == wanted

    reference = Run(run)
    events, counters = iter(reference.events), iter(reference.counters)
    recorded = [next(counters if row["flags"] & reader.COUNTER else events) for row in rows]
    check_arguments(traces, [one["text"].replace(",}}", "}}") for one in recorded])
    for row, one in zip(rows, recorded):
        assert bool(row["flags"] & reader.QUOTED) == isinstance(one["record"]["ts"], str)
        for field, spread in one["spreads"].items():
            if spread and row["flags"] & reader.AGGREGATED:
                ends = [row[f"{field}_{end}"] for end in ("sum", "least", "most")]
                assert ends == [spread.total, spread.least, spread.most]


# Its time is the Python reader's, and test_columns.py takes such lines through the sanitizers.
@pytest.mark.unsanitized
@pytest.mark.parametrize("chunk_size, name_count", [("2KiB", 2), ("32KiB", 5), ("512KiB", 400)])
def test_arguments_of_every_form(chunk_size, name_count, tmp_path):
    lines = random_arguments.draw_lines(random.Random(name_count), 3000, name_count)
    path = write_trace(tmp_path / "run/a.pfw", lines)
    (trace,) = indexed(path.parent, "--chunk-size", chunk_size)
    check_trace(trace, path.read_bytes())
    check_arguments([trace], lines)

    (extent,) = trace.extents
    (root,) = extent.root
    assert max(len(key["blooms"]) for key in extent.keys) > 1
    assert max(len(chunk["entries"]) for chunk in reader.chunks_of([root])) > name_count * 0.7
    columns = [column for entry in root["entries"] for column in entry["columns"].values()]
    counted = [column["flags"] for column in columns if column["flags"] & reader.STORED]
    assert any(flags & reader.TEXTS for flags in counted)
    assert any(flags & reader.BINNED for flags in counted) or name_count > 256


def test_a_row_group_keeps_each_column_together(tmp_path):
    records = [event("ab"[at % 2], at * at, at % 7) for at in range(2000)]
    run = write_trace(tmp_path / "run/a.pfw", records).parent
    (trace,) = indexed(run, "--chunk-size=4KiB")
    (segment,) = indexes.segments_of(run)
    stored = (indexes.folder_of(run) / segment).read_bytes()

    groups = trace.extents[0].root[0]["children"]
    assert {group["chunks"] for group in groups[:-1]} == {16}
    for group in groups[:-1]:
        entries = [e for chunk in group["children"] for e in chunk["entries"] if e["series"] == 1]
        columns = [entry["columns"][reader.FIELDS.index("ts")] for entry in entries]
        pieces = [column["values"] for column in columns]
        assert b"".join(pieces) in stored
        for at, column in enumerate(columns):
            assert column["after_values"] == sum(map(len, pieces[at + 1 :]))


@pytest.mark.unsanitized
def test_lines_files_and_tables_of_a_real_trace(train, tmp_path):
    text = text_of(max(train.iterdir(), key=lambda path: path.stat().st_size))
    text = text if isinstance(text, bytes) else text.encode()
    (trace,) = indexed(indexes.append(tmp_path / "run/a.pfw", text).parent, "--chunk-size=32KiB")
    (extent,) = trace.extents

    for chunk in reader.chunks_of(extent.root):
        lines = text[chunk["stored_offset"] + chunk["text_skip"] :][: chunk["text_length"]]
        lines = lines.splitlines()
        for row in rows_of(extent, chunk)[::10]:
            record = json.loads(lines[row["line"]])
            assert record["ts"] * row["unit"] == row["ts"]
            assert row.get("file", b"#")[1:].decode() == record["args"].get("fhash", "")

    records = [json.loads(line) for line in text.splitlines() if line.startswith(b"{")]
    check_trace(trace, text)
    check_arguments([trace], [json.dumps(record) for record in records if "ts" in record])
    declared = [record["args"] for record in records if record["name"] in ("FH", "SH", "HH")]
    for table, key in (("declared_hashes", "value"), ("declared_names", "name")):
        found = reader.Cursor(extent.tables[table]).strings()
        assert found == [arguments[key].encode() for arguments in declared]

    facts, names = reader.Cursor(extent.tables["facts"]), set()
    while facts:
        fact = facts.string(), facts.sint(), facts.sint(), *(facts.string() for _ in range(4))
        names.add(fact[0])
    assert {b"CM", b"thread_name"} <= names
    resume = reader.Cursor(extent.tables["resume"])
    resume.string()
    assert (resume.uint(), resume.uint()) == (text.count(b"\n"), 1)


def test_the_tables_of_units_and_of_unknown_records(tmp_path):
    odd = metadata("odd", "a", "b", pid=7)
    records = [metadata("CM", "time_metric", "MS", pid=7), odd, event("a", 999 * ORIGIN, pid=8)]
    (trace,) = indexed(write_trace(tmp_path / "run/a.pfw", records).parent)
    units, facts = (reader.Cursor(trace.extents[0].tables[name]) for name in ("units", "facts"))

    assert [(units.sint(), units.uint(), units.uint()) for _ in range(2)] == [(7, 6, 1), (8, 0, 0)]
    for wanted in (b"CM", b"time_metric", b"MS", b""), (b"odd", b"a", b"b", line_of(odd)):
        record, pid, tid, host = facts.string(), facts.sint(), facts.sint(), facts.string()
        assert (record, *(facts.string() for _ in range(3))) == wanted
        assert (pid, tid, host) == (7, 7, b"")
    assert not units
    assert not facts


DERIVED = {
    "nesting": ["self", "depth", "parent"],
    "stacks": ["stack"],
    "offsets": ["offset", "access"],
}


def derived_cells(traces, values, column):
    """In recorded order."""
    for number, trace in enumerate(traces):
        for place, extent in enumerate(trace.extents):
            parts = reader.read_parts(values, number, place, column)
            for at, chunk in enumerate(reader.chunks_of(extent.root)):
                by_entry = [
                    iter(reader.derived_cells(parts, one["series"], at, extent.rows_of_series(one)))
                    for one in chunk["entries"]
                ]
                yield from (next(by_entry[entry]) for entry, _ in reader.read_order(chunk))


def test_the_reader_finds_the_derived_columns(tmp_path):
    for pid in (1, 2):
        records = [event("open", pid=pid, fname="/f", flags=0), event("main", 5, 900, "app", pid)]
        records += [event("read", 9 * n, n % 5, pid=pid, fname="/f", ret=n) for n in range(1, 150)]
        records += [event("pread", 2000, pid=pid, fname="/f", ret=1, offset=0)]
        write_trace(tmp_path / f"{pid}.pfw", records)
    traces, folder = indexed(tmp_path, "--chunk-size=4KiB"), tmp_path / ".pfw-index"
    assert reader.read_manifest(folder)["fingerprint"] == f"{reader.fingerprint_of(traces):016x}"

    for name, fields in DERIVED.items():
        rows = tools.rows("--fields", ",".join(fields), tmp_path)
        values = reader.read_set(reader.set_paths(folder)[name])
        names, stacks = reader.read_names(values)
        texts = [b";".join(stack) for stack in stacks] or names
        for column, field in enumerate(fields):
            found = [
                texts[cell + 2**63 - 1].decode() if cell and cell < -(2**62) else cell
                for cell in derived_cells(traces, values, column)
            ]
            scale = 1000 if field == "self" else 1
            assert found == [row[field] and row[field] * scale for row in rows], field


def test_the_reader_follows_the_vectors():
    for vector in VECTORS["uint"]:
        assert reader.Cursor(bytes.fromhex(vector["bytes"])).uint() == int(vector["value"])
    for vector in VECTORS["sint"]:
        assert reader.Cursor(bytes.fromhex(vector["bytes"])).sint() == int(vector["value"])
    for vector in VECTORS["hash"]:
        hashed = reader.hash_of(bytes.fromhex(vector["bytes"]), vector["seed"])
        assert f"{hashed:016x}" == vector["hash"]
    for vector in VECTORS["integers"]:
        source, values = reader.Cursor(bytes.fromhex(vector["bytes"])), vector["values"].split()
        assert reader.read_integers(source, len(values)) == list(map(int, values))
        assert not source
    for vector in VECTORS["canonical"]:
        number = reader.number_of(vector["number"].encode())
        assert reader.canonical(number).decode() == vector["text"]
    for vector in VECTORS["bin"]:
        assert reader.sketch_bin(vector["value"]) == vector["bin"]


def extents_with(folder, key_and_texts):
    """The extent of a trace for each key, with a row for each of its texts."""
    for number, (key, texts) in enumerate(key_and_texts):
        lines = [b'{"name":"a","ts":1,"args":{"%s":"%s"}}' % (key, text) for text in texts]
        write_trace(folder / f"{number:02}.pfw", lines)
    return [trace.extents[0] for trace in indexed(folder)]


def test_pfw_writes_the_vectors_of_bloom_filters(tmp_path):
    pairs = [(bytes.fromhex(v["key"]), [bytes.fromhex(v["text"])]) for v in VECTORS["bloom"]]
    extents = extents_with(tmp_path / "run", pairs)
    for extent, (key, (text,)), vector in zip(extents, pairs, VECTORS["bloom"], strict=True):
        hashed = None if key == b"fname" else reader.value_hash(key, reader.value_of(text))
        bloom = extent.root[0]["bloom"]
        assert (hashed and f"{hashed:016x}", bloom.hex()) == (vector["hash"], vector["filter"])
        check_bloom(extent, extent.root[0], extent.rows(extent.root[0]))


def test_pfw_writes_the_vectors_of_integers(tmp_path):
    pairs = [(b"a", vector["values"].encode().split()) for vector in VECTORS["integers"]]
    for extent, vector in zip(
        extents_with(tmp_path / "run", pairs), VECTORS["integers"], strict=True
    ):
        (entry,) = extent.root[0]["entries"]
        assert entry["columns"][reader.FIRST_KEY]["values"].hex() == vector["bytes"]


def test_pfw_writes_the_vectors_of_canonical_texts(tmp_path):
    numbers = [vector["number"].encode() for vector in VECTORS["canonical"]]
    (extent,) = extents_with(tmp_path / "run", [(b"a", numbers)])
    assert extent.keys[0]["texts"] == [vector["text"].encode() for vector in VECTORS["canonical"]]
