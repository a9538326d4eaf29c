"""pfw-report fit against SciPy, and the workloads of pfw-report dlio."""

import numpy
import pytest
import yaml
from scipy import stats

from support.reports import report, tables
from support.traces import event, write_trace

DIALECT_TYPES = {
    "main": {"normal", "gamma", "exponential"},
    "fork": {"normal", "gamma", "exponential", "lognormal", "weibull", "mixture"},
}


def trace_of(folder, durations):
    return write_trace(folder / "t.pfw", [event("x", dur=int(dur)) for dur in durations])


def fits_of(trace, *options):
    fits = {}
    for row in tables("fit", trace, *options)["fits"]:
        pairs = (pair.split("=") for pair in row["parameters"].split())
        fits[row["model"]] = {name: float(value) for name, value in pairs}
        fits[row["model"]] |= {"ks": float(row["ks"]), "bic": float(row["bic"])}
    return fits


def scored(values, distribution, **parameters):
    bic = len(parameters) * numpy.log(len(values)) - 2 * distribution.logpdf(values).sum()
    return parameters | {"ks": stats.kstest(values, distribution.cdf).statistic, "bic": bic}


@pytest.mark.parametrize(("shape", "scale"), [(0.7, 5000), (4, 3), (900, 50)])
def test_fits_agree_with_scipy(tmp_path, shape, scale):
    values = numpy.ceil(numpy.random.default_rng(1).gamma(shape, scale, 3000))
    fits = fits_of(trace_of(tmp_path, values))
    normal, gamma = stats.norm.fit(values), stats.gamma.fit(values, floc=0)
    lognormal, weibull = stats.lognorm.fit(values, floc=0), stats.weibull_min.fit(values, floc=0)
    mu = numpy.log(lognormal[2])
    expected = {
        "normal": scored(values, stats.norm(*normal), mean=normal[0], stdev=normal[1]),
        "lognormal": scored(values, stats.lognorm(*lognormal), mu=mu, sigma=lognormal[0]),
        "gamma": scored(values, stats.gamma(*gamma), shape=gamma[0], scale=gamma[2]),
        "exponential": scored(values, stats.expon(0, values.mean()), scale=values.mean()),
        "weibull": scored(values, stats.weibull_min(*weibull), shape=weibull[0], scale=weibull[2]),
    }
    for model, figures in expected.items():
        assert fits[model] == pytest.approx(figures, rel=2e-4), model
    assert list(fits) == sorted(fits, key=lambda model: fits[model]["bic"])


def test_a_mixture_is_found_and_scored(tmp_path):
    rng = numpy.random.default_rng(2)
    values = numpy.concatenate([rng.normal(9000, 500, 2700), rng.normal(80000, 9000, 300)]).round()
    model, fit = next(iter(fits_of(trace_of(tmp_path, values)).items()))
    assert model == "mixture2"
    assert [fit["weight2"], fit["mean2"]] == pytest.approx([0.1, values[2700:].mean()], rel=1e-4)
    density = sum(
        fit[f"weight{n}"] * stats.norm.pdf(values, fit[f"mean{n}"], fit[f"stdev{n}"])
        for n in (1, 2)
    )
    assert fit["bic"] == pytest.approx(5 * numpy.log(3000) - 2 * numpy.log(density).sum(), rel=1e-6)


@pytest.mark.parametrize(
    ("durations", "models", "message"),
    [
        ([7] * 50, 0, "constant, 7 us"),
        ([0] * 50, 0, "constant, 0 us"),
        ([1, 2, 3], 0, "too few events"),
        (range(1, 11), 5, "not fitted: mixture2, mixture3"),
        ([0, 1, 1, 2, 9] * 20, 4, "not fitted: lognormal, gamma, weibull"),
    ],
)
def test_awkward_samples(tmp_path, durations, models, message):
    trace = trace_of(tmp_path, durations)
    assert len(fits_of(trace)) == models
    assert message in report("fit", trace, "--format", "html").stderr


def workload_of(*arguments):
    return yaml.safe_load(report("dlio", *arguments).stdout)


def steps_of(workload, ranks):
    """As DLIO counts them."""
    dataset = workload["dataset"]
    samples = dataset["num_files_train"] * dataset["num_samples_per_file"]
    steps = samples // workload["reader"]["batch_size"] // ranks
    return min(steps, workload["train"].get("total_training_steps", steps))


def test_the_workload_of_the_example(indexed_train):
    workload = workload_of(indexed_train)
    reader, train = workload["reader"], workload["train"]
    assert (workload["model"], workload["framework"]) == ("traced", "pytorch")
    assert workload["workflow"] == {"generate_data": True, "train": True, "checkpoint": True}
    assert (train["epochs"], steps_of(workload, 4)) == (3, 200)
    assert (reader["batch_size"], reader["read_threads"]) == (2, 1)
    assert workload["dataset"]["record_length"] == pytest.approx(65500, rel=0.01)
    assert workload["dataset"]["generation_buffer_size"] == workload["dataset"]["record_length"]
    assert workload["checkpoint"]["model_size"] == 2 << 20
    assert workload["checkpoint"]["num_layers"] == 0
    # DLIO 2.0.0 takes numbers only, and crashes on a negative compute time.
    assert train["computation_time"] > 5 * train["computation_time_stdev"] > 0
    assert reader["preprocess_time"] > 0 and reader["preprocess_time_stdev"] > 0


@pytest.mark.parametrize("dialect", DIALECT_TYPES)
def test_a_dialect_gets_only_what_it_runs(indexed_train, dialect):
    workload = workload_of(indexed_train, "--dialect", dialect)
    assert workload["model"] == {"name": "traced", "model_size_bytes": 2 << 20}
    assert "record_length_bytes" in workload["dataset"]
    for sleep in (workload["train"]["computation_time"], workload["reader"]["preprocess_time"]):
        assert sleep["type"] in DIALECT_TYPES[dialect]
        assert ("max_bound" in sleep) == (dialect == "fork")
    if dialect == "fork":
        parts = workload["reader"]["preprocess_time"]["components"]
        assert sum(part["weight"] for part in parts) == pytest.approx(1)


@pytest.mark.parametrize("dialect", ["2.0", *DIALECT_TYPES])
@pytest.mark.parametrize("name", ["example", "dlio-1.0.8"])
def test_the_simulation_is_within_five_percent(indexed_train, sample, name, dialect):
    run = indexed_train if name == "example" else sample(f"dftracer/{name}")
    found = tables("dlio", run, "--dialect", dialect)
    assert found == tables("dlio", run, "--dialect", dialect, "-j", 1)
    (score,) = found["score"]
    assert float(score["traced"]) == pytest.approx(44.1e6 if name == "example" else 55e6, rel=0.01)
    assert abs(score["simulated"] / score["traced"] - 1) < 0.05


def test_a_step_less_its_communication_stands_for_compute(tmp_path):
    records = []
    for step in range(10):
        now = 1000 * step
        records += [
            event("read", now, 1, fname=f"/data/{step}.png", ret=4096),
            event("preprocess", now + 1, 10, "data"),
            event("item", now, 20, "data"),
            event("all_reduce", now + 990, 10, "comm"),
            event("fetch.block", now + 20, 980, "dataloader"),
        ]
    workload = workload_of(write_trace(tmp_path / "t.pfw", records))
    assert workload["train"] == {"epochs": 1, "computation_time": 970e-6}
    assert pytest.approx(10e-6) == workload["reader"]["preprocess_time"]
    assert workload["reader"]["read_threads"] == 0 and "checkpoint" not in workload
    assert list(workload["dataset"].values()) == ["data/traced", "png", 10, 1, 4096]


def test_missing_events_are_named_and_leave_no_file(tmp_path):
    trace = write_trace(tmp_path / "t.pfw", [event("compute", cat="compute")])
    result = report("dlio", trace, "-o", tmp_path / "w.yaml", status=1)
    assert "needs item events" in result.stderr and not (tmp_path / "w.yaml").exists()
