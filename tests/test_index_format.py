"""The reader in index-format/ agrees with pfw and with the traces, so the specification is true."""

import json
import random
from collections import Counter, defaultdict

import pytest

import pfw_index_reader as reader
from reference.reader import text_of
from support import indexes, tools
from support.random_runs import write_random_run
from support.traces import ORIGIN, line_of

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
    def spread(field, part):
        return [row.get(f"{field}_{part}", row[field]) for row in rows]

    entry = {"series": rows[0]["series"], "rows": len(rows), "calls": sum(spread("calls", ""))}
    for field in ("tid", "ts", "dur", "size"):
        entry[field] = min(spread(field, "least")), max(spread(field, "most"))
    return entry | {
        "last_end": max(row["ts"] + row["dur"] * ("dur_sum" not in row) for row in rows),
        "dur_sum": sum(spread("dur", "sum")),
        "size_sum": sum(spread("size", "sum")),
        "dur_squares": sum(s * s // row["calls"] for s, row in zip(spread("dur", "sum"), rows)),
    }


def check_node(extent, node):
    """Returns its rows."""
    if node["chunks"] == 1:
        rows = extent.rows(node)
    else:
        rows = [row for child in node["children"] for row in check_node(extent, child)]
        counts = Counter()
        for row in rows:
            if row["flags"] & reader.HAS_DUR:
                counts[row["series"], reader.sketch_bin(row["dur"])] += row["calls"]
        assert node["sketches"] == counts

    by_series = defaultdict(list)
    for row in rows:
        by_series[row["series"]].append(row)
    assert node["entries"] == [entry_of(by_series.pop(e["series"])) for e in node["entries"]]
    assert not by_series
    return rows


def check_trace(trace, stored):
    """Returns its rows."""
    rows, begin = [], 0
    for extent in trace.extents:
        outline = extent.outline
        own = [row for node in extent.root for row in check_node(extent, node)]
        reader.checked(stored[begin : outline["stretch_end"]], outline["stretch_hash"])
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


@pytest.mark.parametrize("seed", range(8))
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


def test_lines_files_and_tables_of_a_real_trace(train, tmp_path):
    text = text_of(max(train.iterdir(), key=lambda path: path.stat().st_size))
    text = text if isinstance(text, bytes) else text.encode()
    (trace,) = indexed(indexes.append(tmp_path / "run/a.pfw", text).parent, "--chunk-size=32KiB")
    (extent,) = trace.extents

    for chunk in reader.chunks_of(extent.root):
        lines = text[chunk["stored_offset"] + chunk["text_skip"] :][: chunk["text_length"]]
        lines = lines.splitlines()
        for row in extent.rows(chunk)[::10]:
            record = json.loads(lines[row["line"]])
            assert record["ts"] * row["unit"] == row["ts"]
            assert row.get("file", b"#")[1:].decode() == record["args"].get("fhash", "")
            in_lanes = {
                extent.keys[k] for k, (flags, _) in chunk["arguments"].items() if not flags & 8
            }
            arguments = {key.encode(): value for key, value in record["args"].items()}
            assert row.get("args", {}) == {k: int(v) for k, v in arguments.items() if k in in_lanes}
            for key, value in arguments.items():
                hashed = reader.value_hash(key, str(value).encode())
                assert all(reader.may_hold(node["bloom"], hashed) for node in (chunk, *extent.root))

    records = [json.loads(line) for line in text.splitlines() if line.startswith(b"{")]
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


def test_vectors_of_integers_columns_and_bins():
    for vector in VECTORS["uint"]:
        assert reader.Cursor(bytes.fromhex(vector["bytes"])).uint() == int(vector["value"])
    for vector in VECTORS["sint"]:
        assert reader.Cursor(bytes.fromhex(vector["bytes"])).sint() == int(vector["value"])
    for vector in VECTORS["hash"]:
        hashed = reader.hash_of(bytes.fromhex(vector["bytes"]), vector["seed"])
        assert f"{hashed:016x}" == vector["hash"]
    for vector in VECTORS["column"]:
        values = reader.decode_column(bytes.fromhex(vector["bytes"]), len(vector["values"]))
        assert values == vector["values"]
    for vector in VECTORS["bin"]:
        assert reader.sketch_bin(vector["value"]) == vector["bin"]


def test_pfw_writes_the_vectors_of_bloom_filters_and_columns(tmp_path):
    for number, vector in enumerate(VECTORS["bloom"]):
        key, text = bytes.fromhex(vector["key"]), bytes.fromhex(vector["text"])
        line = b'{"name":"a","ts":1,"args":{"%s":"%s"}}\n' % (key, text)
        indexes.append(tmp_path / f"bloom/{number:02}.pfw", line)
    for trace, vector in zip(indexed(tmp_path / "bloom"), VECTORS["bloom"], strict=True):
        hashed = reader.value_hash(bytes.fromhex(vector["key"]), bytes.fromhex(vector["text"]))
        bloom = trace.extents[0].root[0]["bloom"]
        assert (f"{hashed:016x}", bloom.hex()) == (vector["hash"], vector["filter"])
        bits = sum(1 << bit for bit in set(reader.bloom_bits(hashed, len(bloom))))
        assert int.from_bytes(bloom, "little") == bits

    for number, vector in enumerate(VECTORS["column"]):
        lines = [line_of({"name": "a", "ts": ORIGIN, "dur": ns / 1000}) for ns in vector["values"]]
        indexes.append(tmp_path / f"column/{number}.pfw", b"\n".join([*lines, b""]))
    for trace, vector in zip(indexed(tmp_path / "column"), VECTORS["column"], strict=True):
        columns = reader.Cursor(trace.extents[0].root[0]["columns"])
        assert columns.take(2) == bytes(2)  # no marks, and no runs
        assert columns.strings()[2].hex() == vector["bytes"]
