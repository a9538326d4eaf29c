"""No output destroys a trace, appears in part, or shows private data to others."""

import errno
import gzip
import itertools
import json
import os
import resource
import shutil
import signal
import struct
import subprocess

import pytest

from support import tools
from support.tools import query
from support.traces import event, metadata, text_of, write_trace

PRV = "#Paraver (01/01/2020 at 00:00):100_ns:1(1):1:1(1:1)\n1:1:1:1:1:0:100:1\n2:1:1:1:1:70:7:1\n"
PCF = "EVENT_TYPE\n0 7 Seven\nVALUES\n1 one\n"
RECORDED = text_of(["[", metadata("HH", "node", 1), event("precious")])
TRACES = {
    "a.pfw": text_of([event("precious")]),
    "a.PFW.gz": gzip.compress(RECORDED),
    "live.pfw.gz": b"",
    "renamed.txt": RECORDED,
    "marked.txt": b"\xef\xbb\xbf" + RECORDED,
    "events.log": text_of([event("precious")]),
    "profile.json": json.dumps({"traceEvents": [event("precious")]}).encode(),
    "array.json.gz": gzip.compress(json.dumps([event("precious")]).encode()),
    "app.prv": PRV.encode(),
    "app.pcf": PCF.encode(),
    "app.row": b"LEVEL NODE SIZE 1\nnode\n",
    "trace.dat": b"\x17\x08\x44tracing6\0",
}
WRITERS = {
    "export": ["pfw-query", "--format", "pfw", "-o"],
    "table": ["pfw-query", "--format", "csv", "-o"],
    "report": ["pfw-report", "--format", "html", "-o"],
}


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = os.umask(0o022)
    write_trace("run/t.pfw", [event("ab"[at % 2], at) for at in range(60)])
    tools.index("build", "run")
    os.mkdir("out")
    yield
    os.umask(before)


def put(path, contents, mode=0o644):
    with open(path, "wb") as file:
        file.write(contents if isinstance(contents, bytes) else contents.encode())
    os.chmod(path, mode)


def contents(folder):
    found = {}
    for entry in os.scandir(folder):
        if entry.name != ".pfw-index":
            with open(entry, "rb") as file:
                found[entry.name] = file.read()
    return found


def modes(*paths):
    return {os.stat(path).st_mode & 0o777 for path in paths}


def names(run):
    return sorted(query(run, "--no-index", "--fields", "name").stdout.split()[1:])


def lose_marks(*paths):
    """As a plain copy does."""
    for path in paths:
        shutil.copyfile(path, "copy")
        os.replace("copy", path)


def split(*more, size="1KiB", output="out/p.pfw", **options):
    return query("run", "--split-size", size, "-o", output, *more, **options)


def prv(*arguments, **options):
    return tools.run("pfw-prv", *arguments, **options)


def convert(*arguments, **options):
    return tools.run("pfw-import", *arguments, **options)


def profile(path, name, mode=0o644):
    put(path, json.dumps([event(name)]), mode)


@pytest.mark.parametrize("name", TRACES)
@pytest.mark.parametrize("writer", WRITERS)
def test_a_trace_is_replaced_only_by_force(writer, name):
    put(f"out/{name}", TRACES[name])
    os.symlink(f"out/{name}", "link")
    for path in (f"out/{name}", "link"):
        assert "--force" in tools.run(*WRITERS[writer], path, "run", status=2).stderr
    assert contents("out") == {name: TRACES[name]}

    tools.run(*WRITERS[writer], f"out/{name}", "run", "--force")
    assert contents("out") != {name: TRACES[name]}
    tools.run(*WRITERS[writer], f"out/{name}", "run")


@pytest.mark.parametrize("flags", [["--count", "-o"], ["--name", "a", "--save-view"]])
def test_counts_and_views_spare_traces(flags):
    put("out/profile.json", TRACES["profile.json"])
    assert "--force" in query("run", *flags, "out/profile.json", status=2).stderr
    assert contents("out") == {"profile.json": TRACES["profile.json"]}
    query("run", *flags, "out/profile.json", "--force")
    assert contents("out") != {"profile.json": TRACES["profile.json"]}


def test_no_force_replaces_an_input():
    write_trace("out/b.pfw", [event("precious")])
    os.symlink("out/b.pfw", "b.json")
    before = contents("out")
    for tool, *arguments in (
        ["pfw-query", "out/b.pfw", "-o", "out/b.pfw"],
        ["pfw-query", "out", "--count", "-o", "b.json"],
        ["pfw-query", "out", "--no-refresh", "-o", "b.json"],
        ["pfw-report", "compare", "run", "out", "-o", "b.json"],
        ["pfw-report", "compare", "run", "out", "--save-view", "b.json"],
        ["pfw-report", "compare", "out", "run", "--save-view", "b.json"],
    ):
        assert "run being read" in tools.run(tool, *arguments, "--force", status=2).stderr
    assert contents("out") == before


@pytest.mark.parametrize(
    "name", ["x.pfw", "x.pfw.gz", "x.chrome.json", "x.chrome.json.gz", "x.lines", "x.json", "x.csv"]
)
def test_a_copy_of_an_output_is_known_by_its_contents(name):
    query("run", "-o", f"out/{name}")
    lose_marks(f"out/{name}")
    before = contents("out")
    query("run", "--name", "a", "-o", f"out/{name}")
    assert contents("out") != before


@pytest.mark.parametrize("name", ["x.pfw", "x.pfw.gz", "x.chrome.json", "x.chrome.json.gz"])
def test_a_file_that_only_begins_as_an_export_is_spared(name):
    path = f"out/{name}"
    pack = gzip.compress if name.endswith(".gz") else bytes
    query("run", "-o", path)
    export = contents("out")[name]
    for more in (pack(RECORDED), pack(TRACES["a.pfw"]), export):
        os.remove(path)
        put(path, export + more)
        assert "--force" in query("run", "-o", path, status=2).stderr
        assert contents("out") == {name: export + more}


def test_an_edited_copy_of_an_export_is_spared():
    lines = query("run", "--format", "pfw").stdout.encode().splitlines(keepends=True)
    put("out/x.pfw", b"".join([*lines[:-1], TRACES["a.pfw"], lines[-1]]))
    query("run", "-o", "out/x.pfw", status=2)


def test_an_export_that_states_no_length_is_known_by_its_lines():
    *lines, last = query("run", "--format", "pfw").stdout.encode().splitlines(keepends=True)
    export = b"".join(lines)
    assert json.loads(last)["args"] == {"name": "pfw_export_bytes", "value": str(len(export))}

    declaration = b'{"id":1,"name":"HH","cat":"dftracer","ph":"M","args":{"name":"n","value":1}}\n'
    for more, status in ((RECORDED, 2), (declaration, 2), (export, 2), (b"", 0)):
        put("out/x.pfw", export + more)
        query("run", "-o", "out/x.pfw", status=status)


def test_a_replaced_file_keeps_its_group_and_access_list():
    groups = [4242] if os.getuid() == 0 else [g for g in os.getgroups() if g != os.getgid()]
    # The owner and user 4243 may read; the owning group may not.
    entries = [(1, 6, -1), (2, 4, 4243), (4, 0, -1), (0x10, 4, -1), (0x20, 0, -1)]
    access_list = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    put("out/x.csv", b"old", 0o640)
    try:
        os.chown("out/x.csv", -1, groups[0])
        os.setxattr("out/x.csv", "system.posix_acl_access", access_list)
    except (IndexError, OSError):
        pytest.skip("needs a second group, and access control lists")

    query("run", "-o", "out/x.csv")
    assert contents("out") != {"x.csv": b"old"}
    assert os.stat("out/x.csv").st_gid == groups[0]
    assert os.getxattr("out/x.csv", "system.posix_acl_access") == access_list


@pytest.mark.parametrize("lost", ["attribute", "nanoseconds"])
def test_either_half_of_the_mark_is_enough(lost):
    write = ["run", "--format", "lines", "-o", "out/x.pfw"]
    query(*write)
    try:
        os.getxattr("out/x.pfw", "user.pfw.written")
    except OSError as error:
        assert error.errno == errno.ENOTSUP
        pytest.skip("the file system has no extended attributes")
    if lost == "attribute":
        os.removexattr("out/x.pfw", "user.pfw.written")
    else:
        os.utime("out/x.pfw", (5, 5))
        os.setxattr("out/x.pfw", "user.pfw.written", b"%d 5.000000000" % os.stat("out/x.pfw")[6])
    query(*write)

    put("out/x.pfw", RECORDED)
    query(*write, status=2)


def test_standard_output_is_the_shells_affair():
    with open("out/x.pfw", "w") as file:
        query("run", "--format", "pfw", "-o", "/dev/stdout", stdout=file)
    assert names("out") == names("run")


def test_a_split_removes_only_its_own_parts():
    split()
    os.unlink("out/p-00003.pfw")
    foreign = {"p-00077.pfw": RECORDED, "p-20240101.pfw": RECORDED, "p-7.pfw": RECORDED}
    for name, text in foreign.items():
        put(f"out/{name}", text)
    before = contents("out")
    assert "p-00077.pfw" in split(size="1GiB", status=2).stderr
    assert contents("out") == before

    split("--force", size="1GiB")
    after = contents("out")
    assert after.pop("p-00001.pfw") and after == foreign


def test_a_split_spares_an_input_among_its_parts():
    split()
    before = contents("out")
    query("out/p-00002.pfw", "--split-size", "1GiB", "-o", "out/p.pfw", "--force", status=2)
    assert contents("out") == before


def test_thousands_of_parts_need_few_descriptors():
    write_trace("run/t.pfw", [event("a", at) for at in range(3000)])
    for _ in range(2):
        split(size="1", limits={resource.RLIMIT_NOFILE: 64})
    assert len(os.listdir("out")) == tools.count("out") == 3000


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_failed_commit_puts_the_old_series_back():
    split("--name", "a", size="600")
    before = contents("out")
    os.chown("out/p-00003.pfw", 1, 1)
    os.chmod("out/p-00003.pfw", 0o444)
    os.chown("out", 1, 1)
    os.chmod("out", 0o1777)
    under = ["setpriv", "--bounding-set=-fowner,-dac_override"]
    assert "p-00003" in split("--name", "b", size="1GiB", under=under, status=1).stderr
    assert contents("out") == before


@pytest.fixture(scope="module")
def shim(tmp_path_factory):
    library = tmp_path_factory.mktemp("shim") / "failing_calls.so"
    source = tools.ROOT / "tests/support/failing_calls.c"
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, source], check=True)
    return library


def each_fault(shim, fault):
    """Yields the options that put the fault at each call in turn, with out/ as it was at first."""
    status = {"write": 1, "kill": -signal.SIGKILL, "interrupt": -signal.SIGINT}[fault]
    shutil.copytree("out", "saved")
    for number in itertools.count(1):
        shutil.rmtree("out")
        shutil.copytree("saved", "out")
        env = {"PFW_FAULT": fault, "PFW_FAULT_AT": number, "PFW_FAULT_MARK": "reached"}
        yield {"env": env | {"LD_PRELOAD": shim}, "status": (0, status)}
        if not os.path.exists("reached"):
            assert number > 3
            return
        os.rmdir("reached")


def whole_names(run):
    """None if the run is refused."""
    result = query(run, "--no-index", "--fields", "name", status=(0, 1))
    return None if result.returncode else sorted(result.stdout.split()[1:])


@pytest.mark.unsanitized
@pytest.mark.parametrize("fault", ["write", "interrupt", "kill"])
def test_a_series_is_old_or_new_or_refused(shim, fault):
    split("--name", "a", size="600")
    old, new, seen = ["a"] * 30, ["b"] * 30, []
    for options in each_fault(shim, fault):
        split("--name", "b", **options)
        seen.append(whole_names("out"))
        if fault != "kill":
            assert all(name.startswith("p-0") for name in os.listdir("out"))
        split("--name", "b")
        assert names("out") == new
    assert all(found in (old, new) or (found is None and fault == "kill") for found in seen)
    assert old in seen and new in seen and (None in seen) == (fault == "kill")


@pytest.mark.unsanitized
@pytest.mark.parametrize("fault", ["write", "kill"])
def test_an_import_is_old_or_new_or_refused(shim, fault):
    for suffix in ("old", "new"):
        profile("p.json", f"p-{suffix}")
        profile("q.json", f"q-{suffix}")
        if suffix == "old":
            convert("p.json", "q.json", "-o", "out")
    old, new = ["p-old", "q-old"], ["p-new", "q-new"]
    for options in each_fault(shim, fault):
        convert("p.json", "q.json", "-o", "out", **options)
        assert whole_names("out") in ([old, new, None] if fault == "kill" else [old, new])
        convert("p.json", "q.json", "-o", "out")
        assert names("out") == new


@pytest.mark.unsanitized
@pytest.mark.parametrize("fault", ["write", "interrupt", "kill"])
def test_unified_traces_appear_together(shim, fault):
    def visible():
        return {name: text for name, text in contents("out").items() if ".unir." in name}

    unify = ["unify", "-t", 7, "out/a.prv", "out/b.prv"]
    for label in ("old", "new"):
        for name in "ab":
            put(f"out/{name}.prv", f"{PRV}#{label}\n")
            put(f"out/{name}.pcf", PCF.replace("one", label))
        if label == "old":
            prv(*unify)
    old = visible()
    for options in each_fault(shim, fault):
        prv(*unify, **options)
        found = visible()
        traces = [name for name in found if name.endswith(".prv")]
        texts = [
            found[name.replace(".prv", ending)] for name in traces for ending in (".prv", ".pcf")
        ]
        assert len({b"old" in text for text in texts}) <= 1
        if fault != "kill":
            assert found.keys() == old.keys() and len(os.listdir("out")) == 8


@pytest.mark.parametrize("change", ["overwritten", "appended to"])
def test_an_import_spares_a_trace_that_has_changed(change):
    profile("p.json", "first")
    convert("p.json", "-o", "out")
    with open("out/p.pfw.gz", "wb" if change == "overwritten" else "ab") as file:
        file.write(gzip.compress(text_of([event("precious", pid=9)])))
    before = names("out")
    shutil.copytree("out", "forced")

    profile("p.json", "second")
    for _ in range(2):
        convert("p.json", "-o", "out")
        assert names("out") == [*before, "second"]
    convert("p.json", "-o", "forced", "--force")
    assert names("forced") == ["second"]


@pytest.mark.parametrize("is_intact", [True, False])
def test_a_list_of_imports_without_file_hashes(is_intact):
    profile("p.json", "first")
    convert("p.json", "-o", "out")
    source, text, _, _, name = contents("out")[".pfw-imported"].split()
    put("out/.pfw-imported", b" ".join([source, text, name]) + b"\n")
    lose_marks("out/p.pfw.gz")
    if not is_intact:
        put("out/p.pfw.gz", gzip.compress(RECORDED))

    profile("p.json", "second")
    convert("p.json", "-o", "out")
    assert names("out") == (["second"] if is_intact else ["precious", "second"])


@pytest.mark.parametrize("name", ["a.chop.prv", "a.chop.pcf"])
def test_a_paraver_cut_replaces_only_its_own(name):
    put("out/a.prv", PRV)
    put("out/a.pcf", PCF)
    put(f"out/{name}", PRV + "#precious\n")
    before = contents("out")
    assert "--force" in prv("cut", "-e", 50, "out/a.prv", status=1).stderr
    assert contents("out") == before

    prv("cut", "-e", 50, "out/a.prv", "--force")
    prv("cut", "-e", 80, "out/a.prv")
    lose_marks("out/a.chop.prv", "out/a.chop.pcf")
    prv("cut", "-e", 80, "out/a.prv")
    assert (
        "is an input" in prv("cut", "-f", "-e", 9, "out/a.prv", "out/a.chop.prv", status=1).stderr
    )

    os.unlink("out/a.pcf")
    prv("cut", "-e", 80, "out/a.prv")
    assert "a.chop.pcf" not in os.listdir("out")


def test_a_link_spares_a_trace():
    put("out/a.prv", PRV)
    put("out/a.pcf", PCF)
    put("a.juntar.prv", PRV + "#precious\n")
    prv("unir", "-t", 7, "out/a.prv", status=1)
    with open("a.juntar.prv") as file:
        assert "precious" in file.read()


@pytest.mark.parametrize(("mode", "folder_mode"), [(0o600, 0o700), (0o640, 0o750), (0o644, 0o755)])
def test_outputs_are_as_private_as_their_inputs(mode, folder_mode):
    split()
    os.chmod("run/t.pfw", mode)
    split(size="600")
    assert modes(*os.scandir("out")) == {mode}

    put("a.prv", PRV)
    put("a.pcf", PCF, mode)
    prv("cut", "-e", 50, "a.prv")
    prv("split", "--keep-others", "a.prv")
    prv("unir", "-t", 7, "a.prv")
    made = ["a.chop.prv", "a.chop.pcf", "a.juntar.prv", *os.scandir("a.partials")]
    assert (modes(*made), modes("a.partials")) == ({mode}, {folder_mode})

    profile("p.json", "a", mode)
    profile("public.json", "b")
    convert("p.json", "public.json", "a.prv", "-o", "new/run")
    assert modes("new/run/p.pfw.gz", "new/run/a.pfw.gz", "new/run/.pfw-imported") == {mode}
    assert (modes("new", "new/run"), modes("new/run/public.pfw.gz")) == ({folder_mode}, {0o644})
