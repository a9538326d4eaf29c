"""Pages of texts give the same answers whether they are passed through, read again or kept."""

import random

import pytest

from support import tools
from support.traces import event, write_trace


@pytest.mark.parametrize("repeats", [0, 0.0005, 0.5])
def test_every_text_comes_back(tmp_path, repeats):
    chance = random.Random(1)
    texts = []
    for number in range(14_000):
        is_old = texts and chance.random() < repeats
        texts.append(chance.choice(texts) if is_old else f"t{number}" + "x" * (number % 150))
    write_trace(tmp_path / "a.pfw", [event("log", at, text=text) for at, text in enumerate(texts)])
    tools.index("build", "--chunk-size", "64KiB", tmp_path)

    for threads in (1, 3):
        words = [tmp_path, "-j", threads, "--format", "tsv"]
        assert tools.query(*words, "--fields", "args.text").stdout.split()[1:] == texts
        assert tools.count(*words[:3], "--where", f"args.text == {texts[-1]}") == texts.count(
            texts[-1]
        )
