"""pfw-prv, against plain Python on made-up traces, and on the samples."""

import gzip
import os
import random
import resource
from collections import Counter

import pytest

from support import tools

HEADER = "#Paraver (09/10/2019 at 16:09):{end}{unit}:1(3):1:3(2:1,1:1,1:1),1\nc:1:1:3:1:2:3\n"
INIT = 50000003
TIME_FIELDS = {1: (5, 6), 2: (5,), 3: (5, 6, 11, 12)}
PCF = """STATES
1    Running

EVENT_TYPE
0 7 Seven
0 17 Seventeen
VALUES
0 End
10 zeta
20 alpha

EVENT_TYPE
0 8 Eight
VALUES
0 Out
10 alpha
30 beta

EVENT_TYPE
0 9 Nine
"""


def prv(*arguments, **options):
    return tools.run("pfw-prv", *arguments, **options)


def text_of(records):
    return "".join(":".join(map(str, record)) + "\n" for record in records)


def write(path, records, end=10**12, unit="_ns", pcf=PCF):
    path.write_text(HEADER.format(end=end, unit=unit) + text_of(records))
    path.with_suffix(".pcf").write_text(pcf)
    path.with_suffix(".row").write_text("LEVEL NODE SIZE 1\nnode\n")
    return path


def lines_of(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        return file.read().splitlines()


def read(path):
    return [tuple(map(int, line.split(":"))) for line in lines_of(path) if line[0].isdigit()]


def event(task, time, *pairs, thread=1):
    return (2, task, 1, task, thread, time, *pairs)


def state(task, begin, end, number=1):
    return (1, task, 1, task, 1, begin, end, number)


def message(sender, receiver, *times):
    return (3, sender, 1, sender, 1, *times[:2], receiver, 1, receiver, 1, *times[2:], 64, -1)


def pairs_of(record):
    return list(zip(record[6::2], record[7::2])) if record[0] == 2 else []


def time_of(record):
    return record[6] if record[0] == 3 else record[5]


def labels_of(path):
    """{(type, value): label}, which fails if a value of a block has two."""
    labels = {}
    for block in path.read_text().split("EVENT_TYPE\n")[1:]:
        types, _, values = block.split("\n\n")[0].partition("VALUES\n")
        for line in types.splitlines():
            for entry in values.splitlines():
                value, label = entry.split(None, 1)
                key = int(line.split()[1]), int(value)
                assert labels.setdefault(key, label) == label
    return labels


def labelled(trace, pcf):
    labels = labels_of(pcf)
    return [
        (record[:6], [(pair[0], labels.get(pair, pair[1])) for pair in pairs_of(record)])
        if record[0] == 2
        else record
        for record in read(trace)
    ]


@pytest.fixture(scope="module")
def records():
    """Enough for several batches. Tasks leave MPI_Init at 100, 70 and 400,000."""
    chance = random.Random(1)
    made = [event(task, 50, INIT, 31) for task in (1, 2, 3)]
    made += [event(1, 60, INIT, 0, thread=2), event(1, 100, INIT, 0), event(2, 70, INIT, 0)]
    made.append(event(3, 400_000, INIT, 0))
    for time in range(200, 700_000, 100):
        task = chance.randint(1, 3)
        types = chance.choices([7, 8, 9, 81000, 42000050, 50000001, 60000001], k=4)
        values = chance.choices([0, 10, 20, 30, -5, 2**64 - 1, 123456789], k=4)
        made.append(event(task, time, *[n for pair in zip(types, values) for n in pair]))
        made.append(state(task, time, time + chance.randrange(4000), chance.choice([1, 1, 5])))
        made.append(message(task, chance.randint(1, 3), time - 90, time, time - 40, time + 700))
    return sorted(made, key=time_of)


@pytest.fixture
def trace(tmp_path, records):
    return write(tmp_path / "app.prv", records)


@pytest.mark.parametrize("threads", [1, 5])
def test_split_shares_out_pairs_and_states(trace, records, threads):
    result = prv(
        "split", "-u2", "-p", "mpi,counters", "-p", "dlb", "--keep-others", trace, "-j", threads
    )

    def part_of(kind):
        return {INIT: "mpi", 50000001: "mpi", 42000050: "counters"}.get(kind, "others")

    expected = {"mpi": [], "counters": [], "others": [], "useful_2us": []}
    for record in records:
        if record[0] != 2:
            is_useful = record[0] == 1 and record[7] == 1 and record[6] - record[5] >= 2000
            expected["useful_2us" if is_useful else "others"].append(record)
        for part in {part_of(kind) for kind, _ in pairs_of(record)}:
            kept = [n for pair in pairs_of(record) if part_of(pair[0]) == part for n in pair]
            expected[part].append((*record[:6], *kept))

    folder = trace.parent / "app.partials"
    assert len(list(folder.iterdir())) == 3 * len(expected)
    assert "dlb has no records" in result.stderr
    for part, kept in expected.items():
        assert lines_of(folder / f"app.{part}.prv")[:2] == lines_of(trace)[:2]
        assert read(folder / f"app.{part}.prv") == kept
        assert (folder / f"app.{part}.pcf").read_text() == PCF


@pytest.mark.parametrize(("unit", "least"), [("_ns", 1_500_000), ("", 1500), ("_ms", 2)])
def test_useful_honours_the_unit(tmp_path, unit, least):
    trace = write(tmp_path / "app.prv", [state(1, 0, least - 1), state(2, 0, least)], unit=unit)
    prv("separar", "-u", 1500, trace)
    assert read(tmp_path / "app.partials/app.useful_1500us.prv") == [state(2, 0, least)]


def test_force_removes_only_its_own_outputs(trace):
    folder = trace.parent / "app.partials"
    prv("split", "-u", 1, trace)
    assert "--force" in prv("split", "-p", "mpi", trace, status=1).stderr
    (folder / "app.notes.prv").touch()
    (folder / "app.mpi.cfg").touch()

    prv("split", "--reuse", "-p", "mpi", trace)
    assert (folder / "app.useful_1us.prv").exists()
    prv("split", "-f", "-c", "-p", "open-mp", trace)
    assert sorted(os.listdir(folder)) == [
        "app.mpi.cfg",
        "app.notes.prv",
        "app.omp.pcf",
        "app.omp.prv.gz",
        "app.omp.row",
    ]


def test_count_matches_a_plain_count(tmp_path, records):
    records = records + [event(1, 10**6, 10**6 + kind, 1) for kind in range(3000)]
    counts, sizes = Counter(), Counter()
    for record in records:
        whole = {1: ("state", record[7]), 3: ("communication", None)}.get(record[0])
        for key, fields in (
            [(whole, record)] if whole else [(("event", p[0]), p) for p in pairs_of(record)]
        ):
            counts[key] += 1
            sizes[key] += len(text_of([fields])) - 1

    trace = write(tmp_path / "app.prv", records)
    result = prv("count", "--all", "--format", "json", trace)
    rows = tools.json_lines(result.stdout)
    found = {(row["kind"], row.get("id")): row for row in rows}
    assert {key: row["count"] for key, row in found.items()} == counts
    assert {key: row["bytes"] for key, row in found.items()} == sizes
    assert [row["bytes"] for row in rows] == sorted(sizes.values(), reverse=True)
    assert (found["state", 1]["label"], found["event", 7]["label"]) == ("Running", "Seven")
    assert "6,998 communications" in result.stderr
    assert len(prv("comptar", trace).stdout.splitlines()) == 1 + 20


def shifted(records, shifts):
    def move(record):
        fields = list(record)
        for at in TIME_FIELDS[record[0]]:
            fields[at] += shifts[record[9] if at > 10 else record[3]]
        return tuple(fields)

    return sorted(map(move, records), key=time_of)


@pytest.mark.parametrize("threads", [1, 5])
def test_sync_shifts_sorts_and_updates_the_header(trace, records, threads):
    prv("sync", trace, "-j", threads)
    result = trace.with_name("app.sync.prv")
    assert read(result) == shifted(records, {1: 399_900, 2: 399_930, 3: 0})
    assert lines_of(result)[:2] == HEADER.format(end=10**12 + 399_930, unit="_ns").splitlines()
    prv("check", result)


def test_sync_of_clocks_far_apart_and_of_tasks_one_after_another(tmp_path):
    """Task 1 has several megabytes that must wait, in a scratch file."""
    padding = [9, 10**18] * 40
    early = [event(1, 0, 5, 1), event(1, 1, 5, 0), *(event(1, n, *padding) for n in range(2, 4000))]
    late = [event(2, 9000, 5, 1), event(2, 9001, 5, 0), event(2, 11_000, 9, 1)]
    for records in (early + late, late + early):
        trace = write(tmp_path / "app.prv", records)
        assert "task 3 of application 1" in prv("sync", "-e", "5:1", trace, status=1).stderr
        prv("sync", "-e", "5:1", "--skip-missing", trace)
        assert read(tmp_path / "app.sync.prv") == shifted(records, {1: 9000, 2: 0})
    assert len(os.listdir(tmp_path)) == 6


def test_sync_counts_occurrences_in_each_task(tmp_path):
    records = [event(task, task * n, 5, n % 2) for task in (1, 2, 3) for n in (1, 2, 3, 4)]
    trace = write(tmp_path / "app.prv", sorted(records, key=time_of))
    prv("sincronitzar", "-e", "5:1", "--occurence", 2, trace)
    assert sorted(read(tmp_path / "app.sync.prv")) == sorted(shifted(records, {1: 8, 2: 4, 3: 0}))
    assert "no task" in prv("sync", "-e", "5:1", "-o", 3, trace, status=1).stderr


@pytest.mark.parametrize(
    ("option", "spans"),
    [
        ("--discard_boundary_events", [(0, 10), (0, 30), (12, 15), (20, 30)]),
        ("--break-state", [(10, 10), (10, 20), (12, 15), (20, 20)]),
        ("--discard-first-state", [(12, 15), (20, 30)]),
        ("--discard-last-state", [(0, 10), (12, 15)]),
    ],
)
def test_cut_keeps_a_window(tmp_path, option, spans):
    kept = [event(1, 10, 7, 1), event(1, 20, 7, 1), message(1, 2, 10, 25, 20, 30)]
    dropped = [event(1, 9, 7, 1), message(1, 2, 9, 12, 13, 14), message(1, 2, 11, 12, 21, 14)]
    states = [state(1, *span) for span in [(0, 9), (0, 10), (0, 30), (12, 15), (20, 30), (21, 30)]]
    trace = write(tmp_path / "app.prv", states + kept + dropped, unit="")
    prv(trace, "tallar", "-s", 10, "-e", "0.0209ms", option)
    assert read(tmp_path / "app.chop.prv") == [state(1, *span) for span in spans] + kept


@pytest.mark.parametrize(
    ("options", "first", "second"),
    [
        ("-t 7,8", {"zeta": 1, "alpha": 2, "beta": 3, "new": 4}, None),
        ("-t 17 -t 8-20", {"zeta": 1, "alpha": 2, "beta": 3, "new": 4}, None),
        ("-t 7-8 --sort-values-by-name", {"alpha": 1, "beta": 2, "new": 3, "zeta": 4}, None),
        ("-t 7,8 --no-squash-values", {"zeta": 10, "alpha": 20, "beta": 30, "new": 1}, None),
        ("-t 7,8 --base-pcf b.pcf", {"new": 10, "alpha": 20, "beta": 30, "zeta": 1}, None),
        ("-t 7 -t 8", {"zeta": 1, "alpha": 2, "new": 3}, {"alpha": 1, "beta": 2}),
        (
            "-t 7 -t 8 --no-overlap-types",
            {"zeta": 1, "alpha": 2, "new": 3},
            {"alpha": 4, "beta": 5},
        ),
    ],
)
def test_unify_numbers_labels(tmp_path, options, first, second):
    records = [event(1, 5, 7, 10, 9, 10, 8, 10), event(1, 6, 17, 20, 8, 30, 7, 0, 8, 0)]
    write(tmp_path / "a.prv", records)
    write(tmp_path / "b.prv", records, pcf=PCF.replace("zeta", "new"))
    prv("unify", *options.split(), "a.prv", "b.prv", cwd=tmp_path)
    for name in "ab":
        old, new = tmp_path / f"{name}.prv", tmp_path / f"{name}.unir.prv"
        labels = labels_of(new.with_suffix(".pcf"))
        for kind, expected in [(7, first), (17, first), (8, second or first)]:
            assert {label: n for (of, n), label in labels.items() if of == kind and n} == expected
        assert labelled(new, new.with_suffix(".pcf")) == labelled(old, old.with_suffix(".pcf"))


@pytest.mark.parametrize(
    ("words", "made", "linked"),
    [("unify", "unir", None), ("unir", "unir", "juntar"), ("u --sufix x", "x", "x")],
)
def test_pertaldes_scripts_find_what_unir_wrote(tmp_path, words, made, linked):
    (here := tmp_path / "here").mkdir()
    for value in 10, 20:
        trace = write(tmp_path / "a.prv", [event(1, 5, 7, value)])
        prv(*words.split(), "-t", 7, "../a.prv", cwd=here)
        assert read(tmp_path / f"a.{made}.prv") == [event(1, 5, 7, value // 10)]
        assert {path.name: path.read_text() for path in here.iterdir()} == {
            f"a.{linked}.{ending}": (tmp_path / f"a.{made}.{ending}").read_text()
            for ending in ("prv", "pcf", "row")
            if linked
        }

    prv(*words.split(), "-t", 7, trace, cwd=tmp_path)
    assert read(tmp_path / f"a.{linked or made}.prv") == [event(1, 5, 7, 2)]


def test_a_link_replaces_no_input(tmp_path):
    traces = [write(tmp_path / f"{name}.prv", [event(1, 5, 7, 20)]) for name in ("a", "a.juntar")]
    assert "is an input" in prv("unir", "-t", 7, *traces, cwd=tmp_path, status=1).stderr
    assert read(traces[1]) == [event(1, 5, 7, 20)]
    assert traces[1].with_suffix(".pcf").read_text() == PCF


def test_unify_gives_no_label_to_a_value_that_had_none(tmp_path, records):
    traces = [write(tmp_path / "a.prv", records), write(tmp_path / "b.prv", [event(1, 5, 8, 2)])]
    prv("unir", "-t", "7,8", *traces, cwd=tmp_path)
    for old in traces:
        new = old.with_suffix(".unir.prv")
        assert labelled(new, new.with_suffix(".pcf")) == labelled(old, old.with_suffix(".pcf"))

    result = prv("unify", "-t", "7,8", "--base-pcf", tmp_path / "b.pcf", traces[0], status=1)
    assert "has no label here" in result.stderr


FAULTS = {
    "1:1:1:1:1:5:6": "too few fields",
    "1:1:1:1:1:5:6:1:1": "too many fields",
    "2:1:1:1:1:5": "too few fields",
    "2:1:1:1:1:5:7": "has no value",
    "2:1:1:1:1:5:7:1.5": "not a whole number",
    "2:1:1:1:1:5:7:18446744073709551616": "64 bits",
    "2:1:1:1:1:4611686018427387904:7:1": "limit of 2^62",
    "5:1:1:1:1:5": "not a state",
    "2:1:2:1:1:5:7:1": "no such application",
    "2:1:1:4:1:5:7:1": "no such task",
    "2:1:1:2:2:5:7:1": "no such thread",
    "2:4:1:1:1:5:7:1": "no such CPU",
    "3:1:1:1:1:5:5:1:1:0:1:5:5:1:1": "no such task",
    "1:1:1:1:1:5:4:1": "ends before it begins",
    "1:1:1:1:1:5:101:1": "past the end",
    "c:1:2:2:1": "as many tasks",
    "2:1:1:1:1:4:7:1": "out of order",
}


def test_check_names_each_fault_by_line(tmp_path):
    trace = write(
        tmp_path / "app.prv", [[line] for line in FAULTS], end=100, pcf=PCF + "VALUES\nx y\n"
    )
    *found, in_pcf = prv("check", "-e", trace, status=1).stdout.splitlines()
    assert len(found) == len(FAULTS)
    for number, (line, cause) in enumerate(zip(found, FAULTS.values()), 3):
        assert line.startswith(f"{trace}:{number}: ") and cause in line
    assert in_pcf == f"{tmp_path}/app.pcf:22: expected a value and its label"
    assert prv("comprovar", trace, status=1).stdout.splitlines() == found[:1]


def test_check_sees_disorder_between_batches(tmp_path):
    trace = write(tmp_path / "app.prv", [event(1, 40_000 - n, 7, 1) for n in range(40_000)])
    found = prv("check", "-e", "-j4", trace, status=1).stdout.splitlines()
    assert [int(line.split(":")[1]) for line in found] == list(range(4, 40_003))


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("", "empty"),
        ('{"name":"read"}\n', "not a Paraver trace"),
        ("#Paraver (x):10_ps:0:1:1(1:0)\n", "column 16: expected _ns"),
        ("#Paraver (x):10:2(4):1:1(1:1)\n", "CPUs for each node"),
        ("#Paraver (x):10:0:1:4000000000(1:0)\n", "for each task"),
        ("#Paraver (x):10:0:2:1(1:0)\n", "another application"),
        ("#Paraver (x):10:1(4):1:1(1:2)\n", "on a node"),
        ("#Paraver (x):10:0:1:1(1:0)\r1:1:1:1:1:0:5:1\r", "bare CR"),
    ],
)
def test_check_reads_the_header(tmp_path, header, cause):
    (tmp_path / "app.prv").write_text(header)
    assert cause in prv("check", tmp_path / "app.prv", status=1).stdout


WRITERS = [["cut", "-s", 0], ["sync"], ["unify", "-t", 9], ["split", "--keep-others"]]


@pytest.mark.parametrize("command", WRITERS, ids=lambda command: command[0])
def test_a_failure_leaves_nothing(trace, records, command):
    before = sorted(os.listdir(trace.parent))
    full_disk = {resource.RLIMIT_FSIZE: 100_000}
    assert "too large" in prv(*command, trace, status=1, limits=full_disk).stderr

    text = trace.read_bytes()
    trace.write_bytes(text + b"2:1:1:1:1:999999:7:x\n")
    assert f"app.prv:{len(records) + 3}: " in prv(*command, trace, status=1).stderr

    packed = bytearray(gzip.compress(text, 1))
    packed[-6] ^= 1
    trace.write_bytes(packed)
    assert "checksum" in prv(*command, trace, status=1).stderr
    assert sorted(os.listdir(trace.parent)) == before


def test_a_cut_gzip_keeps_its_whole_lines_and_fails_the_check(trace, records):
    packed = gzip.compress(trace.read_bytes(), 1)
    cut = trace.with_suffix(".prv.gz")
    cut.write_bytes(packed[: len(packed) // 2])
    assert "the gzip stream is cut" in prv("check", cut, status=1).stdout
    assert "warning" in prv("cut", "-s", 0, cut).stderr
    kept = read(trace.with_name("app.chop.prv.gz"))
    assert len(kept) > len(records) // 3 and kept == records[: len(kept)]


def test_windows_line_ends_and_long_lines_change_nothing(tmp_path):
    records = [state(1, 0, 5), event(1, 5, *[7, 10] * 200_000), event(1, 6, 7, 20)]
    trace = write(tmp_path / "app.prv", records)
    counts = prv("count", trace).stdout
    for path in (trace, trace.with_suffix(".pcf")):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b" \r\n").rstrip())
    assert prv("count", trace).stdout == counts
    prv("check", trace)
    prv("cut", "-s", 0, trace)
    assert read(tmp_path / "app.chop.prv") == records


@pytest.mark.parametrize(
    ("pcf", "cause"),
    [(PCF.replace("\n", "\r"), "bare CR"), ("\0".join(PCF), "NUL bytes")],
    ids=["cr", "nul"],
)
def test_unify_refuses_labels_that_it_cannot_read(tmp_path, pcf, cause):
    trace = write(tmp_path / "app.prv", [], pcf=pcf)
    assert cause in prv("unify", "-t", 7, trace, status=1).stderr


def test_an_input_is_never_replaced(tmp_path):
    first = write(tmp_path / "app.prv", [state(1, 0, 5)])
    second = write(tmp_path / "app.chop.prv", [state(2, 0, 9)])
    assert "is an input" in prv("cut", "-s", 0, first, second, status=1).stderr
    assert read(second) == read(tmp_path / "app.chop.chop.prv") == [state(2, 0, 9)]

    (tmp_path / "app.link.prv").symlink_to(first)
    assert "is an input" in prv("cut", "-s", 7, "--sufix", "link", first, status=1).stderr


def test_limits_are_refused_by_name(tmp_path):
    trace = write(tmp_path / "app.prv", [], pcf="EVENT_TYPE\n0 7 Seven\n" * 65)
    assert "limit of 64" in prv("check", trace, status=1).stdout
    os.truncate(trace.with_suffix(".pcf"), 2**30 + 1)
    assert "limit of 1 GiB" in prv("count", trace, status=1).stderr
    os.truncate(trace, 2**27)
    assert "limit of 64 MiB" in prv("count", trace, status=1).stderr
    write(trace, [event(1, 0, ":".join(f"{kind}:0" for kind in range(2**20 + 1)))])
    assert "limit of 1048576" in prv("count", trace, status=1).stderr


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ("spilt -u 1 app.prv", "did you mean split"),
        ("count", "name a trace"),
        ("count --format chrome app.prv", "csv"),
        ("split app.prv", "-p mpi"),
        ("split -p openmp app.prv", "open-mp"),
        ("unify app.prv", "-t 7"),
        ("unify -t 9-7 app.prv", "'9-7'"),
        ("sync -e 7 app.prv", "TYPE:VALUE"),
        ("cut -s 9 -e 7 app.prv", "empty"),
        ("cut -s 9 --suffix ../x app.prv", "--suffix"),
        ("cut -s 9 app.prv app.prv.gz", "same outputs"),
    ],
)
def test_usage_errors(tmp_path, words, hint):
    write(tmp_path / "app.prv", [])
    assert hint in prv(*words.split(), cwd=tmp_path, status=2).stderr


@pytest.mark.parametrize(
    ("name", "totals"),
    [
        ("epoch_1proc", "3,468 states, 43,392 event pairs, 576 communications"),
        ("epoch_2proc", "6,985 states, 86,969 event pairs, 1,156 communications"),
        ("omp2", "114,293 states, 1,083,780 event pairs, 0 communications"),
    ],
)
def test_samples_are_sound_and_counted(sample, name, totals):
    trace = sample("paraver") / f"{name}.prv.gz"
    prv("check", trace)
    assert totals in prv("count", trace).stderr


def test_a_sample_is_split_synchronised_and_unified(sample):
    folder = sample("paraver")
    trace = folder / "epoch_2proc.prv.gz"
    prv("split", "-u", 100, "-p", "mpi,counters", trace)
    for part, sizes in {
        "mpi": (6976, 10126),
        "counters": (6986, 55890),
        "useful_100us": (271, 0),
    }.items():
        kept = read(folder / f"epoch_2proc.partials/epoch_2proc.{part}.prv.gz")
        assert (len(kept), sum(len(pairs_of(record)) for record in kept)) == sizes

    prv("sync", trace)
    assert read(folder / "epoch_2proc.sync.prv.gz") == shifted(read(trace), {1: 320, 2: 0})

    prv("unify", "-t", 70000001, trace, folder / "epoch_1proc.prv.gz")
    for name in ("epoch_1proc", "epoch_2proc"):
        pcf = folder / f"{name}.unir.pcf"
        assert sum(kind == 70000001 for kind, _ in labels_of(pcf)) == 36
        before = labelled(folder / f"{name}.prv.gz", folder / f"{name}.pcf")
        assert labelled(folder / f"{name}.unir.prv.gz", pcf) == before


def test_check_tests_pairs_wherever_their_faults_lie(tmp_path):
    """Pairs are scanned in blocks, so each tail is tried at every place in one."""
    sound = [f":7:{2**64 - 1}", f":7:{10**19 - 1}", ":7:-1", ":7:0"]
    broken = [f":7:{2**64}", f":{2**64}:1", ":7", ":7:", "::7", ":7:1x", ":7:1;8:2", ":7:1 :8:2"]
    heads = [":1:1" * fours + ":1:" + "1" * digits for fours in range(5) for digits in range(1, 5)]
    lines = [(head + tail + rest, tail in broken) for head in heads for tail in sound + broken
             for rest in ("", ":8:9" * 6)]  # fmt: skip
    trace = write(tmp_path / "a.prv", [(f"2:1:1:1:1:5{pairs}",) for pairs, _ in lines])
    said = prv("check", "-e", trace, status=1).stdout.splitlines()
    found = [int(line.split(":")[1]) for line in said if line.split(":")[1].isdigit()]
    assert found == [number for number, (_, is_bad) in enumerate(lines, 3) if is_bad]


@pytest.mark.parametrize("between", [",", ",1,", ",1:"])
def test_applications_may_have_commas_between_them(tmp_path, between):
    trace = tmp_path / "apps.prv"
    header = f"#Paraver (02/03/2024 at 10:00):900_ns:1(3):2:2(1:1,1:1){between}1(1:1),1\n"
    trace.write_text(header + "1:1:1:1:1:0:500:1\n1:2:1:2:1:0:700:1\n1:3:2:1:1:0:900:1\n")
    prv("check", trace)
    assert tools.count(trace, "--rank", "2", "--dur", "900ns..") == 1


def test_global_communications_go_through_every_command(tmp_path):
    first, second = [4, 1, 1, 1, 1, 20, 1, 32, 0, 10, 0], [4, 2, 1, 2, 1, 60, 1, 0, 32, 10, 0]
    inits = [event(task, 1, INIT, 31) for task in (1, 2, 3)]
    inits += [event(task, 5 if task == 1 else 8, INIT, 0) for task in (1, 2, 3)]
    trace = write(tmp_path / "old.prv", [*inits, first, second])

    def globals_in(name):
        return [list(each) for each in read(tmp_path / name) if each[0] == 4]

    prv("check", trace)
    assert "global" in prv("count", trace).stdout
    prv("cut", "-s", 10, "-e", 50, trace)
    assert globals_in("old.chop.prv") == [first]
    prv("sync", trace)
    assert globals_in("old.sync.prv") == [[*first[:5], 23, *first[6:]], second]
    prv("split", "--keep-others", trace)
    assert globals_in("old.partials/old.others.prv") == [first, second]
    prv("unify", "-t", 9, trace)
    assert globals_in("old.unir.prv") == [first, second]
    assert tools.count(trace, "--name", "collective", "--where", "args.send_size == 32") == 1


@pytest.mark.parametrize("number", [30000000, 70000001, 80000001])
def test_callers_and_samples_are_no_time_spent(tmp_path, number):
    pcf = f"EVENT_TYPE\n0 {number} Where\nVALUES\n0 End\n3 main\n"
    trace = write(tmp_path / "t.prv", [event(1, 1, number, 3), event(1, 9, number, 0)], pcf=pcf)
    assert tools.count(trace) == 0
    assert tools.count(trace, "--counters", "--where", "args.label == main") == 1
