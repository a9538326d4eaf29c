/* A DLIO workload that acts like the traced job: fit, simulate, tune, and say how close it is. */
#include "base/clock.h"
#include "report/kinds.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <math.h>

#include "base/suggest.h"
#include "report/dlio/workload.h"
#include "report/fit.h"
#include "stats/tuner.h"

static const double TOLERATED_ERROR = 0.05;
static const double REFUSED_ERROR = 0.1;

#define CAUSES_OF_A_MISS                                                                           \
    "the job spends its time on something that DLIO does not model, or has too few steps to tell"

/* A negative compute draw crashes DLIO 2.0.0; at most one run in this many may meet one. */
static const double RUNS_PER_CRASH = 1e4;

static const char *const DIALECT_NAMES[] = {"2.0", "main", "fork", NULL};

/* The models that each dialect runs. */
static const unsigned DIALECT_MODELS[] = {
    [PFW_DIALECT_RELEASE] = 1U << PFW_MODEL_NORMAL,
    [PFW_DIALECT_MAIN] =
        1U << PFW_MODEL_NORMAL | 1U << PFW_MODEL_GAMMA | 1U << PFW_MODEL_EXPONENTIAL,
    [PFW_DIALECT_FORK] = ~0U,
};

typedef struct {
    pfw_dlio_dialect dialect;
    pfw_traced_loop loop;
    pfw_dataset dataset;
    pfw_checkpoints checkpoints;
    pfw_tuning tuning;
    pfw_simulated_run simulated;
} workload;

static pfw_status find_dialect(const pfw_report_options *options, pfw_dlio_dialect *dialect,
                               pfw_error *error)
{
    size_t chosen = PFW_DIALECT_RELEASE;

    if (options->dialect)
        PFW_TRY(
            pfw_choose("dialect", pfw_bytes_of(options->dialect), DIALECT_NAMES, &chosen, error));
    *dialect = (pfw_dlio_dialect)chosen;
    return PFW_OK;
}

static pfw_status check_options(const pfw_report_options *options, pfw_error *error)
{
    pfw_dlio_dialect dialect;

    return find_dialect(options, &dialect, error);
}

/* The mean of what DLIO sleeps for a normal or a mixture, given how it treats negative draws. */
static double mean_slept(const pfw_sleep *sleep)
{
    double mean = 0;

    for (size_t at = 0; at < pfw_model_component_count(sleep->model.kind); at++) {
        const pfw_component *part = &sleep->model.components[at];
        double score = part->mean / part->stdev;
        double positive =
            part->mean * gsl_cdf_ugaussian_P(score) + part->stdev * gsl_ran_ugaussian_pdf(score);

        mean += part->weight * (sleep->reflects ? 2 * positive - part->mean : positive);
    }
    return mean;
}

/* The best model that the dialect runs, scaled to sleep mean seconds on average. Too few events,
 * or equal ones, give a constant. */
static pfw_sleep choose_sleep(const pfw_sample *sample, double mean, pfw_dlio_dialect dialect)
{
    pfw_sleep sleep = {.model.components = {{1, mean, 0}},
                       .reflects = dialect != PFW_DIALECT_RELEASE};
    pfw_fit fits[PFW_MODEL_COUNT];

    if (pfw_fit_ranked(sample, DIALECT_MODELS[dialect], fits) == 0)
        return sleep;
    sleep.model = fits[0].model;

    bool can_be_negative = pfw_model_component_count(sleep.model.kind) > 0;

    sleep.model = pfw_model_scaled(&sleep.model,
                                   mean / (can_be_negative ? mean_slept(&sleep) : sample->mean));
    return sleep;
}

static void choose_sleeps(pfw_reporter *reporter, workload *made)
{
    pfw_traced_loop *loop = &made->loop;
    pfw_training *training = &loop->training;
    pfw_component *normal = training->compute.model.components;
    double draws = (double)(training->ranks * training->epochs * training->steps);
    double safe_stdev =
        loop->steps.compute.mean / gsl_cdf_ugaussian_Qinv(1 / (RUNS_PER_CRASH * draws));

    /* DLIO preprocesses once a sample, however often the job did. */
    training->preprocess = choose_sleep(&loop->steps.preprocess,
                                        loop->steps.preprocess.mean * loop->steps.preprocess.count /
                                            (double)loop->samples,
                                        made->dialect);
    training->compute = choose_sleep(&loop->steps.compute, loop->steps.compute.mean, made->dialect);
    if (made->dialect != PFW_DIALECT_RELEASE || normal->stdev <= safe_stdev)
        return;

    pfw_reporter_note(reporter, PFW_NOTE_METHOD,
                      "Compute's deviation is cut from %s to %s, as a negative draw crashes DLIO "
                      "2.0.0. --dialect main keeps the spread.",
                      pfw_human_time(sqrt(loop->steps.compute.variance) * PFW_SECOND_NS).text,
                      pfw_human_time(safe_stdev * PFW_SECOND_NS).text);
    *normal = (pfw_component){1, loop->steps.compute.mean, safe_stdev};
}

static pfw_status tune(const pfw_reporter *reporter, workload *made, pfw_error *error)
{
    pfw_traced_loop *loop = &made->loop;
    pfw_tuning_goal goal = {.seconds = loop->seconds, .seed = reporter->options->seed};

    if (made->dialect == PFW_DIALECT_FORK) {
        goal.compute = &loop->steps.compute;
        goal.preprocess = &loop->steps.preprocess;
    }
    PFW_TRY(pfw_tune(&loop->training, &goal, &made->tuning, error));
    /* Scored on other draws than those that it was tuned on. */
    return pfw_simulate(&loop->training, goal.seed + 1, true, &made->simulated, error);
}

static double miss_of(const workload *made)
{
    return made->simulated.seconds / made->loop.seconds - 1;
}

static pfw_status refuse_miss(const pfw_reporter *reporter, const workload *made, pfw_error *error)
{
    if (fabs(miss_of(made)) <= REFUSED_ERROR || reporter->options->force)
        return PFW_OK;
    return pfw_fail(error, PFW_BAD_INPUT,
                    "the workload would take %s for the job's %s (%+.1f%%): " CAUSES_OF_A_MISS
                    "; --force writes it all the same",
                    pfw_human_time(made->simulated.seconds * PFW_SECOND_NS).text,
                    pfw_human_time(made->loop.seconds * PFW_SECOND_NS).text, 100 * miss_of(made));
}

static pfw_cell time_cell(pfw_reporter *reporter, double seconds)
{
    return pfw_reporter_number(reporter, (pfw_wide)round(seconds * PFW_SECOND_NS));
}

static void write_job(pfw_reporter *reporter, const workload *made)
{
    static const pfw_column columns[] = {
        {.name = "ranks", .type = PFW_TYPE_COUNT},
        {.name = "workers", .type = PFW_TYPE_COUNT},
        {.name = "epochs", .type = PFW_TYPE_COUNT},
        {.name = "steps", .type = PFW_TYPE_COUNT},
        {.name = "batch_size", .type = PFW_TYPE_COUNT},
        {.name = "sample_bytes", .type = PFW_TYPE_BYTES},
    };
    const pfw_training *training = &made->loop.training;
    uint64_t bytes = made->dataset.sample_bytes;

    pfw_reporter_row(
        reporter,
        pfw_reporter_section(reporter,
                             (pfw_section_spec){"job", "The traced job", PFW_COLUMNS(columns)}),
        (pfw_cell[]){(pfw_cell)training->ranks, (pfw_cell)training->workers,
                     (pfw_cell)training->epochs, (pfw_cell)training->steps,
                     (pfw_cell)training->batch_size, bytes ? (pfw_cell)bytes : PFW_MISSING});
}

static void write_sleeps(pfw_reporter *reporter, const workload *made)
{
    static const pfw_column columns[] = {
        {.name = "sleep", .type = PFW_TYPE_TEXT},
        {.name = "model", .type = PFW_TYPE_TEXT},
        {.name = "parameters", .type = PFW_TYPE_TEXT},
    };
    const char *const names[] = {"compute", "preprocess"};
    const pfw_model *models[] = {&made->loop.training.compute.model,
                                 &made->loop.training.preprocess.model};
    pfw_table *table = pfw_reporter_section(
        reporter, (pfw_section_spec){"sleeps", "Sleeps, in seconds", PFW_COLUMNS(columns)});

    for (size_t at = 0; at < PFW_COUNT_OF(models); at++)
        pfw_reporter_row(
            reporter, table,
            (pfw_cell[]){pfw_reporter_text(reporter, names[at]),
                         pfw_reporter_text(reporter, pfw_model_name(models[at]->kind)),
                         pfw_reporter_text(reporter, pfw_model_describe(reporter, models[at]))});
}

static void note_score(pfw_reporter *reporter, const workload *made, double miss, pfw_cell distance)
{
    const pfw_traced_loop *traced = &made->loop;
    const pfw_tuning *tuning = &made->tuning;

    pfw_reporter_note(reporter, PFW_NOTE_FINDING,
                      "End-to-end time: %s traced, %s simulated (%+.1f%%).",
                      pfw_human_time(traced->seconds * PFW_SECOND_NS).text,
                      pfw_human_time(made->simulated.seconds * PFW_SECOND_NS).text, 100 * miss);
    if (made->loop.training.ranks > 1)
        pfw_reporter_note(reporter, PFW_NOTE_FINDING,
                          "Deviation of compute across ranks: %s traced, %s simulated; DLIO gives "
                          "all ranks one model.",
                          pfw_human_time(traced->rank_stdev * PFW_SECOND_NS).text,
                          pfw_human_time(made->simulated.rank_stdev * PFW_SECOND_NS).text);
    if (distance != PFW_MISSING)
        pfw_reporter_note(reporter, PFW_NOTE_FINDING, "KS distance of step times: %.3f.",
                          pfw_cell_real(distance));
    if (tuning->scale != 1)
        pfw_reporter_note(reporter, PFW_NOTE_METHOD, "Tuning scaled both sleeps by %.3f.",
                          tuning->scale);
    if (tuning->percentile < 100)
        pfw_reporter_note(reporter, PFW_NOTE_METHOD, "Tuning set max_bound to percentile %.1f.",
                          tuning->percentile);
    pfw_reporter_note(reporter, PFW_NOTE_METHOD,
                      "The simulation takes reads to last as they did in the trace.");
    if (fabs(miss) > TOLERATED_ERROR)
        pfw_reporter_note(reporter, PFW_NOTE_WARNING,
                          "the workload is not within 5%% of the traced time: " CAUSES_OF_A_MISS);
    if (!made->loop.steps.has_epochs)
        pfw_reporter_note(reporter, PFW_NOTE_WARNING,
                          "no epoch event, so all steps form one epoch");
}

static void write_score(pfw_reporter *reporter, const workload *made)
{
    static const pfw_column columns[] = {
        {.name = "traced", .type = PFW_TYPE_DURATION},
        {.name = "simulated", .type = PFW_TYPE_DURATION},
        {.name = "error_percent", .type = PFW_TYPE_REAL},
        {.name = "traced_rank_stddev", .type = PFW_TYPE_DURATION},
        {.name = "simulated_rank_stddev", .type = PFW_TYPE_DURATION},
        {.name = "step_ks", .type = PFW_TYPE_REAL},
    };
    const pfw_traced_loop *traced = &made->loop;
    const pfw_simulated_run *simulated = &made->simulated;
    double miss = miss_of(made);
    bool has_ranks = made->loop.training.ranks > 1;
    pfw_cell distance = PFW_MISSING;

    if (traced->steps.step_times.count > 0 && simulated->step_times.count > 0)
        distance = pfw_cell_from_real(
            pfw_sample_distance(&traced->steps.step_times, &simulated->step_times));
    pfw_reporter_row(
        reporter,
        pfw_reporter_section(reporter, (pfw_section_spec){"score", "The workload against the job",
                                                          PFW_COLUMNS(columns)}),
        (pfw_cell[]){time_cell(reporter, traced->seconds), time_cell(reporter, simulated->seconds),
                     pfw_cell_from_real(100 * miss),
                     has_ranks ? time_cell(reporter, traced->rank_stdev) : PFW_MISSING,
                     has_ranks ? time_cell(reporter, simulated->rank_stdev) : PFW_MISSING,
                     distance});
    note_score(reporter, made, miss, distance);
}

static void write_workload(pfw_reporter *reporter, const workload *made)
{
    pfw_result *result = reporter->result;
    pfw_buffer text = {0};

    pfw_buffer_format(&text,
                      "# A DLIO workload in dialect %s, from pfw-report. As "
                      "DIR/workload/traced.yaml it runs with\n"
                      "#   mpirun -np %zu dlio_benchmark --config-dir DIR workload=traced\n",
                      DIALECT_NAMES[made->dialect], made->loop.training.ranks);
    pfw_workload_write(&text, made->dialect, &made->loop.training, &made->dataset,
                       &made->checkpoints);
    if (!text.failed)
        result->report.workload = pfw_arena_copy(&result->storage, pfw_buffer_bytes(&text));
    reporter->failed |= !result->report.workload;
    pfw_buffer_free(&text);
}

static pfw_status make_workload(pfw_reporter *reporter, workload *made, pfw_error *error)
{
    reporter->spills_early = true;
    PFW_TRY(find_dialect(reporter->options, &made->dialect, error));
    PFW_TRY(pfw_traced_loop_read(reporter, &made->loop, error));
    PFW_TRY(pfw_dataset_choose(reporter, made->dialect, &made->loop, &made->dataset, error));
    PFW_TRY(pfw_checkpoints_choose(reporter, &made->loop, &made->checkpoints, error));
    choose_sleeps(reporter, made);
    PFW_TRY(tune(reporter, made, error));
    PFW_TRY(refuse_miss(reporter, made, error));

    write_job(reporter, made);
    write_sleeps(reporter, made);
    write_score(reporter, made);
    write_workload(reporter, made);
    return PFW_OK;
}

static pfw_status make_dlio(pfw_reporter *reporter, pfw_error *error)
{
    workload made = {0};
    pfw_status status = make_workload(reporter, &made, error);

    pfw_traced_loop_free(&made.loop);
    pfw_sample_free(&made.simulated.step_times);
    return status;
}

/* A page is still worth having where the trace cannot give a workload. */
static pfw_status make_dlio_or_warn(pfw_reporter *reporter, pfw_error *error)
{
    pfw_status status = make_dlio(reporter, error);

    if (status != PFW_BAD_INPUT)
        return status;
    pfw_reporter_note(reporter, PFW_NOTE_WARNING, "%s", error->message);
    return PFW_OK;
}

/* The simulation holds every step, and costs a page more than any other report. */
static pfw_status make_dlio_if_small(pfw_reporter *reporter, pfw_error *error)
{
    const int64_t most_events = 5000000;
    const pfw_run_facts *facts = pfw_run_describe(reporter->run);
    const pfw_table *totals = reporter->totals;
    pfw_wide selected = 0;

    for (size_t row = 0; row < totals->row_count; row++)
        selected += pfw_reporter_wide(reporter, pfw_cell_at(totals, PFW_TOTALS_COUNT, row));
    if (PFW_MIN(selected, (pfw_wide)(facts->events - facts->aggregated_calls)) <= most_events)
        return make_dlio_or_warn(reporter, error);

    pfw_reporter_note(reporter, PFW_NOTE_FINDING,
                      "A page of so many events leaves out the simulation. `pfw-report dlio` gives "
                      "the workload.");
    return PFW_OK;
}

static const pfw_report_option OPTIONS[] = {
    {"dialect", "DIALECT", PFW_REPORT_TEXT, PFW_REPORT_MEMBER(dialect),
     "DLIO's version: 2.0 (the default), main or fork"},
    {"seed", "N", PFW_REPORT_COUNT, PFW_REPORT_MEMBER(seed), "the seed of the simulation"},
    {0},
};

const pfw_report_kind PFW_DLIO_REPORT = {
    .heading = "A DLIO workload",
    .make = make_dlio,
    .example = "run/ -o traced.yaml",
    .options = OPTIONS,
    .check = check_options,
    .applies_to = PFW_ROLE(ITEM),
    .make_in_page = make_dlio_if_small,
};
