"""pfw-report fit against SciPy, and the workloads of pfw-report dlio."""

from contextlib import contextmanager, nullcontext

import numpy
import pytest
import yaml
from scipy import stats

from support.reports import pick, report, tables
from support.traces import event, metadata, write_trace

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
    dataset, batch = workload["dataset"], workload["reader"]["batch_size"]
    files, per_file = dataset["num_files_train"], dataset["num_samples_per_file"]
    if workload["model"] != "traced":  # the main branch
        files -= files % (per_file * batch * ranks)
    assert files * per_file % ranks == 0, "the last rank would read past the end"
    steps = files * per_file // batch // ranks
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
    assert workload["model"] == {
        "name": "traced",
        "model_size_bytes": 2 << 20,
        "parallelism": {"zero_stage": 1},  # or only rank 0 would save
    }
    assert steps_of(workload, 4) == 200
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
    assert "--phase" not in result.stderr


class Rank:
    """Writes a rank's events one after another."""

    def __init__(self, number, start=0, pid=None):
        self.pid, self.now = pid or 100 + number, start
        self.records = [metadata("PR", "rank", str(number), pid=self.pid)]

    def call(self, name, dur, cat="POSIX", **args):
        self.records.append(event(name, self.now, dur, cat, self.pid, self.pid, **args))
        self.now += dur

    @contextmanager
    def span(self, name, cat):
        start = self.now
        yield
        self.records.append(event(name, start, self.now - start, cat, self.pid, self.pid))

    def load(self, file="/data/0.npz", span=("item", "data"), size=4096):
        with self.span(*span):
            self.call("read", 10, fname=file, ret=size)

    def train(self, steps):
        for step in range(steps):
            self.load(f"/data/{self.pid}-{step}.npz")
            self.call("compute", 1000, "compute")

    def save(self, dur=100, span=("capture", "checkpoint")):
        with self.span(*span):
            self.call("write", dur, fname="/model.pt", ret=5000)


def run_of(folder, *ranks):
    for rank in ranks:
        write_trace(folder / f"{rank.pid}.pfw", rank.records)
    return folder


@pytest.mark.parametrize("waits_in", ["all_reduce", "compute", "fetch.block"])
def test_waiting_for_the_checkpoint_of_another_rank_is_not_compute(tmp_path, waits_in):
    ranks = [Rank(0), Rank(1)]
    for number, rank in enumerate(ranks):
        for epoch in range(3):
            with rank.span("epoch", "pipeline"):
                for step in range(10):
                    wait = 50_000 if number and epoch and not step else 0
                    rank.load()
                    if waits_in == "all_reduce":
                        rank.call("compute", 1000, "compute")
                        rank.call("all_reduce", wait, "comm")
                    else:
                        cat = "compute" if waits_in == "compute" else "dataloader"
                        rank.call(waits_in, 1000 + wait, cat)
            if number == 0:
                rank.save(50_000)
    workload = workload_of(run_of(tmp_path, *ranks))
    assert workload["train"]["computation_time"] == pytest.approx(0.001, rel=0.001)
    assert workload["checkpoint"]["type"] == "rank_zero"


@pytest.mark.parametrize("dialect", ["2.0", "main"])
@pytest.mark.parametrize("files", [2, 7, 500])
def test_dlio_takes_all_the_steps_from_the_files(tmp_path, files, dialect):
    ranks = [Rank(number) for number in range(3)]
    for number, rank in enumerate(ranks):
        for step in range(50):
            for sample in range(2):
                rank.load(f"/data/{(6 * step + 2 * number + sample) % files}.h5")
            rank.call("compute", 1000, "compute")
    workload = workload_of(run_of(tmp_path, *ranks), "--dialect", dialect)
    dataset = workload["dataset"]
    assert steps_of(workload, 3) == 50
    assert dataset["num_files_train"] * dataset["num_samples_per_file"] <= 375
    assert dialect == "main" or abs(dataset["num_files_train"] - min(files, 300)) <= 1


@pytest.mark.parametrize(
    ("each_epoch", "schedule"),
    [
        (1, {"checkpoint_after_epoch": 1, "epochs_between_checkpoints": 1}),
        (2, {"steps_between_checkpoints": 3}),
    ],
)
def test_a_checkpoint_of_several_files_is_one(tmp_path, each_epoch, schedule):
    rank = Rank(0)
    for _ in range(4):
        with rank.span("epoch", "pipeline"):
            for _ in range(each_epoch):
                rank.train(6 // each_epoch)
                for _ in range(3):
                    rank.save()
    workload = workload_of(run_of(tmp_path, rank), "--dialect", "main")
    assert workload["checkpoint"] == {"checkpoint_folder": "checkpoints/traced"} | schedule
    assert workload["model"] == {"name": "traced", "model_size_bytes": 15000}


@pytest.mark.parametrize("span", [("evaluate", "pipeline"), ("DLIOBenchmark._eval", "dlio")])
def test_evaluation_is_not_training(tmp_path, span):
    rank = Rank(0)
    for _ in range(2):
        with rank.span("epoch", "pipeline"):
            rank.train(5)
            with rank.span(*span):
                worker = {"pid": rank.pid, "tid": 7}
                rank.records += [
                    event("read", rank.now + 1, 5, fname="/valid/0.npz", ret=10**6, **worker),
                    event("item", rank.now, 10, "data", **worker),
                ]
                rank.load("/valid/1.npz", size=10**6)
                rank.call("compute", 30_000, "compute")
            rank.train(5)
    workload = workload_of(run_of(tmp_path, rank))
    assert workload["train"] == {"epochs": 2, "computation_time": 0.001}
    assert (steps_of(workload, 1), workload["dataset"]["record_length"]) == (10, 4096)
    assert (workload["reader"]["batch_size"], workload["reader"]["read_threads"]) == (1, 0)


def release_rank(number, has_compute):
    """As DLIO 2.0.0 records a job in which rank 0 saves."""
    rank = Rank(number)
    for file in range(9):
        rank.call("loop.iter", 1, "generator")
        with rank.span("loop.yield", "generator"):
            rank.call("write", 500, fname=f"/data/{number}-{file}.npz", ret=4096)
    for _ in range(2):
        with rank.span("DLIOBenchmark._train", "dlio_benchmark"):
            for step in range(4):
                is_recorded = step < 3
                with rank.span("loop.iter", "data_loader") if is_recorded else nullcontext():
                    for sample in range(3):
                        file = f"/data/{number}-{step}-{sample}.npz"
                        rank.load(file, ("TorchDataset.__getitem__", "data_loader"))
                with rank.span("loop.yield", "data_loader") if is_recorded else nullcontext():
                    rank.call(
                        "TorchFramework.compute" if has_compute else "x", 1000, "ai_framework"
                    )
            if number == 0:
                rank.save(span=("PyTorchCheckpointing.checkpoint", "checkpoint"))
            else:
                rank.call("PyTorchCheckpointing.checkpoint", 100, "checkpoint")
    return rank


@pytest.mark.parametrize("has_compute", [True, False])
def test_a_trace_of_the_release_gives_its_workload_back(tmp_path, has_compute):
    workload = workload_of(run_of(tmp_path, *(release_rank(n, has_compute) for n in range(2))))
    checkpoint = workload["checkpoint"]
    assert workload["train"] == {"epochs": 2, "computation_time": 0.001}
    assert (steps_of(workload, 2), workload["reader"]["batch_size"]) == (4, 3)
    assert (checkpoint["type"], checkpoint["model_size"]) == ("rank_zero", 5000)
    assert checkpoint["epochs_between_checkpoints"] == 1


def test_a_workload_that_misses_needs_force_and_says_so(tmp_path):
    rank = Rank(0)
    for _ in range(5):
        rank.train(1)
        rank.now += 100_000
    arguments = ("dlio", run_of(tmp_path / "run", rank), "-o", tmp_path / "w.yaml")
    assert "--force" in report(*arguments, status=1).stderr
    assert not (tmp_path / "w.yaml").exists()
    report(*arguments, "--force")
    header = (tmp_path / "w.yaml").read_text().split("\nmodel:")[0]
    assert "(-98.8%)" in header and "# warning: the workload is not within 5%" in header


def test_items_that_workers_load_ahead_are_not_of_the_batch(tmp_path):
    records = [event("compute", 2000, 1000, "compute")]
    records += [event("item", at, 1000, "data", tid=2 + n) for n in range(4) for at in (0, 1000)]
    found = tables("dlio", write_trace(tmp_path / "t.pfw", records))
    assert pick(found["job"], "workers", "steps", "batch_size") == [(4, 1, 2)]
    assert found["score"][0]["error_percent"] == 0


def test_the_names_of_a_job_work_with_phase(tmp_path):
    rank = Rank(0)
    for _ in range(8):
        rank.load(span=("next", "app"))
        rank.call("predict", 400, "app")
        rank.call("update", 600, "app")
    run = run_of(tmp_path, rank)
    assert "(update, predict, next), name them with --phase" in report("dlio", run, status=1).stderr
    workload = workload_of(run, "--phase", "compute=predict,update,loading=next")
    assert (workload["train"]["computation_time"], steps_of(workload, 1)) == (0.001, 8)


def test_steps_share_an_item_that_serves_several(tmp_path):
    rank = Rank(0)
    with rank.span("item", "data"):
        rank.call("read", 4000, fname="/data/all.h5", ret=4 * 4096)
    for _ in range(4):
        rank.call("compute", 1000, "compute")
    workload = workload_of(run_of(tmp_path, rank))
    assert (steps_of(workload, 1), workload["dataset"]["record_length"]) == (4, 4096)
    assert workload["train"]["computation_time"] == 0.001


def test_a_window_holds_only_its_own_time(tmp_path):
    rank = Rank(0)
    with rank.span("epoch", "pipeline"):
        rank.train(100)
    workload = workload_of(run_of(tmp_path, rank), "--during", "50.5ms..70.7ms")
    assert (workload["train"]["computation_time"], steps_of(workload, 1)) == (0.001, 20)


def test_several_jobs_are_not_one_workload(tmp_path):
    rank = Rank(0)
    rank.train(5)
    jobs = [run_of(tmp_path / name, rank) for name in "ab"]
    assert "several jobs, and a DLIO workload" in report("dlio", *jobs, status=1).stderr


def test_nor_are_those_of_one_folder_unless_one_is_selected(tmp_path):
    for job, start in enumerate([0, 10**9]):
        for number in range(2):
            rank = Rank(number, start, pid=100 * job + number + 1)
            rank.train(5)
            run_of(tmp_path / str(job), rank)
    assert "several jobs, and a DLIO workload" in report("dlio", tmp_path, status=1).stderr
    assert pick(tables("dlio", tmp_path, "--pid", "1,2")["job"], "ranks", "steps") == [(2, 5)]
