"""The commands of docs/cookbook.md, and those whose output docs/importing.md shows, as typed."""

import os
import re
import subprocess
import warnings

import pytest
from conftest import copy_writable

from support import tools

COOKBOOK = (tools.ROOT / "docs" / "cookbook.md").read_text()


def commands_in(language):
    return "".join(re.findall(f"```{language}\n(.*?)```", COOKBOOK, re.DOTALL)).splitlines()


# A part of a command, and a line that it must print.
ANSWERS = {
    "pfw ranks": "rank 1 spends 32.7 s on compute",
    "--group-by cat": "POSIX\t",
    "min:ts,max:end": "1798844683254589\t",
    "--during 10s..20s --count": "544\n",
    "--group-by process --agg sum:dur": "\t32685932\n",
    "p50:dur,p99:dur": "2400\t32\t116930\t",
    "--group-by file": "/data/train/img_",
    "sum:self": "compute\t333763\t",
    "busy,bandwidth --sort epoch": "0\t5637\t",
    "context.image_idx": "img_000134.npz\titem;read\t134\t0\t120\n",
    "--fields epoch,step,rank": "2\t4\t1\t",
    "--at 26.2s": "epoch;fetch.iter\n",
    "--group-by dir": "/data/train\t",
    "--group-by access": "sequential\t4905\t",
    "args.ret < args.count": "1099\n",
    "pfw replay": "The replay repeats ",
    "job.fio": "issued rwts: total=",
    "--follow --op read --dur": "/data/train/img_",
    "--follow --group-by name": "read\t",
    "--follow --op read --bucket": '{"start":40000000,"count":',
    "--split-size": "train-00002.pfw.gz\n",
}

PYTHON_ANSWERS = [
    "3 265",
    "2 24 474624",
    "(16686, 6)",
    "[('straggler', 1), ('input-bound', None)]",
    "216 slow samples",
]

# The recipes for other formats: what stands for the reader's files, and the answers.
FOREIGN_RECIPES = {
    "kineto": (
        {f"kineto-rank-{rank}.json.gz": f"chrome/kineto-rank-{rank}.json.gz" for rank in (0, 1)},
        ["0\t1154\t"],
    ),
    "actors": ({"actors": "actors"}, ["1,997"]),
    "trace.dat": ({"trace.dat": "ftrace/lisa-rtapp.dat"}, ["9.24 s"]),
    "epoch.prv": (
        {"epoch.prv.gz": "paraver/epoch_2proc.prv.gz", "epoch.pcf": "paraver/epoch_2proc.pcf"},
        ["MPI_Init\t2\t", "PAPI_TOT_INS [Instr completed]\t6986\t", "epoch.useful_100us.prv.gz\n"],
    ),
}


def run_all(commands, folder):
    environment = os.environ | {"PATH": f"{tools.BIN}:{os.environ['PATH']}"}
    results = {}
    for command in commands:
        shell = ["bash", "-o", "pipefail", "-c", command]
        result = subprocess.run(shell, cwd=folder, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, f"{command}\n{result.stderr}"
        results[command] = result
    return results


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cookbook")
    copy_writable(tools.EXAMPLE, folder / "run")
    return run_all(commands_in("sh"), folder)


def test_every_command_answers_without_a_warning(printed):
    assert len(printed) > 15
    for command, result in printed.items():
        assert result.stdout or " -o " in command, command
        assert "warning" not in result.stderr, command


@pytest.mark.parametrize("part", ANSWERS)
def test_known_answers(printed, part):
    (result,) = [result for command, result in printed.items() if part in command]
    assert ANSWERS[part] in result.stdout


@pytest.mark.unsanitized
def test_the_python_recipes(train, monkeypatch, capsys):
    monkeypatch.syspath_prepend(tools.BUILD / "python")
    monkeypatch.chdir(train.rename(train.with_name("run")).parent)
    names = {}
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        exec("\n".join(commands_in("python")), names)
    printed = [line.split() for line in capsys.readouterr().out.splitlines()]
    for line in PYTHON_ANSWERS:
        assert line.split() in printed
    assert "data:image/svg+xml" in names["bandwidth"]._repr_html_()
    assert "Straggler" in names["report"]._repr_html_()


def test_every_recipe_for_another_format_has_an_answer():
    assert len(commands_in("bash")) == sum(len(each) for _, each in FOREIGN_RECIPES.values())


@pytest.mark.parametrize("part", FOREIGN_RECIPES)
def test_the_recipes_for_other_formats(recording_or_sample, tmp_path, part):
    files, answers = FOREIGN_RECIPES[part]
    folder = tmp_path / "reader"
    folder.mkdir()
    for name, source in files.items():
        copy_writable(recording_or_sample(source), folder / name)
    printed = run_all([command for command in commands_in("bash") if part in command], folder)
    for result, answer in zip(printed.values(), answers, strict=True):
        assert answer in result.stdout


def test_why_the_gpu_is_idle(recording_or_sample, tmp_path):
    (tmp_path / "profile").mkdir()
    for name, source in FOREIGN_RECIPES["kineto"][0].items():
        copy_writable(recording_or_sample(source), tmp_path / "profile" / name)
    page = (tools.ROOT / "docs" / "importing.md").read_text()
    shown = dict(re.findall(r"^    \$ (.*)\n((?:    .*\n)+)", page, re.MULTILINE))
    assert len(shown) == 3

    for command, result in run_all(shown, tmp_path).items():
        words = shown[command].replace("...", "").split()
        printed = [word for word in result.stdout.split() if "\N{FULL BLOCK}" not in word]
        assert printed[: len(words)] == words
