"""What pfw-query says of mistakes in questions about context."""

import pytest

from support import tools
from support.traces import event, write_trace


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    records = [event("decode", 2, 3, "app", **{"a=b": 4}), event("item", 0, 9, "app", image=7)]
    return write_trace(tmp_path_factory.mktemp("job") / "0.pfw", records).parent


@pytest.mark.parametrize(
    ("flag", "value", "advice"),
    [
        ("--inside", "itme", "nothing matches: no event has the name 'itme'; did you mean item?"),
        ("--inside", "item,decod", "warning: no event has the name 'decod'; did you mean decode?"),
        ("--at", "5s", "nothing matches: the run spans 0 us to 9 us"),
        ("--where", "context.imag == 7", "field context.imag; did you mean context.image?"),
        ("--where", "args.imag == 7", "field args.imag; did you mean args.image?"),
        ("--where", "name == parent.name", "with the field, put it in parentheses"),
        ("--group-by", "context.args.image", "did you mean context.image?"),
        ("--group-by", "parent.args.imag", "did you mean parent.args.image?"),
    ],
)
def test_a_mistake_gets_advice(job, flag, value, advice):
    assert advice in tools.query(job, flag, value).stderr


def test_a_right_question_gets_none(job):
    flags = ("--inside", "item", "--fields", "context.image,parent.args.image,parent.dur")
    assert tools.query(job, *flags).stderr == ""


def test_a_direction_after_a_sort_key(job):
    assert "as in -dur" in tools.query(job, "--sort", "dur desc", status=2).stderr


def test_a_key_with_an_equals_sign_names_no_column(job):
    assert tools.rows(job, "--agg", "sum:args.a=b") == [{"sum_args.a=b": 4}]
