/* Which distribution describes a field. */
#include "report/fit.h"

#include <math.h>

#include "base/number.h"
#include "report/kinds.h"
#include "report/measure.h"
#include "write/cell.h"

enum {
    MICROSECOND_NS = 1000,
    CURVE_STEPS = 50
};

/* The curve leaves out the outermost events, which would squeeze all others into one step. */
static const double CURVE_MARGIN = 0.002;

/* Kolmogorov's critical distance at 5%, times the root of the count. */
static const double KS_CRITICAL = 1.36;

static const pfw_column COLUMNS[] = {
    {.name = "model", .type = PFW_TYPE_TEXT},
    {.name = "parameters", .type = PFW_TYPE_TEXT},
    {.name = "ks", .type = PFW_TYPE_REAL},
    {.name = "bic", .type = PFW_TYPE_REAL},
};

typedef struct {
    pfw_field field;
    const char *subject;
    double unit; /* of the sample, in the field's cells */
    pfw_sample sample;
} fitting;

const char *pfw_model_describe(pfw_reporter *reporter, const pfw_model *model)
{
    const pfw_component *parts = model->components;
    const char *text = "";

    switch (model->kind) {
    case PFW_MODEL_NORMAL:
        return pfw_reporter_format(reporter, "mean=%.7g stdev=%.7g", parts->mean, parts->stdev);
    case PFW_MODEL_LOGNORMAL:
        return pfw_reporter_format(reporter, "mu=%.7g sigma=%.7g", parts->mean, parts->stdev);
    case PFW_MODEL_EXPONENTIAL:
        return pfw_reporter_format(reporter, "scale=%.7g", model->scale);
    case PFW_MODEL_GAMMA:
    case PFW_MODEL_WEIBULL:
        return pfw_reporter_format(reporter, "shape=%.7g scale=%.7g", model->shape, model->scale);
    default:
        for (size_t at = 0; at < pfw_model_component_count(model->kind); at++)
            text = pfw_reporter_format(reporter, "%s%sweight%zu=%.4g mean%zu=%.6g stdev%zu=%.5g",
                                       text, at ? " " : "", at + 1, parts[at].weight, at + 1,
                                       parts[at].mean, at + 1, parts[at].stdev);
        return text;
    }
}

static pfw_status load(pfw_reporter *reporter, const pfw_expression *test, fitting *state,
                       pfw_error *error)
{
    pfw_plan *plan = pfw_reporter_plan(reporter, test);
    pfw_table *groups;

    pfw_plan_group_by(plan, state->field.name);
    pfw_plan_aggregate(plan, (pfw_aggregation){.function = PFW_AGGREGATE_COUNT});
    PFW_TRY(pfw_reporter_ask(reporter, plan, &groups, error));
    for (size_t row = 0; row < groups->row_count; row++) {
        pfw_cell cell = pfw_cell_at(groups, 0, row);
        pfw_decimal number;

        if (cell == PFW_MISSING ||
            (pfw_cell_is_text(cell) &&
             !pfw_decimal_parse(pfw_texts_get(reporter->texts, cell), &number)))
            continue;

        double value = pfw_cell_magnitude(reporter->texts, state->field.type, cell) / state->unit;

        /* Past this, a square is no longer a double. */
        if (fabs(value) < 1e100 &&
            !pfw_sample_add(&state->sample, value,
                            pfw_reporter_real(reporter, pfw_cell_at(groups, 1, row))))
            return pfw_fail_memory(error);
    }
    pfw_sample_finish(&state->sample);
    return PFW_OK;
}

static pfw_cell cell_of(const fitting *state, double value)
{
    if (pfw_type_is_time(state->field.type))
        return (pfw_cell)(value * state->unit);
    return pfw_cell_from_real(value);
}

/* Events against the best model, in equal steps. Steps hold whole ticks of the clock, or ties
 * would draw a comb. */
static void write_curve(pfw_reporter *reporter, const fitting *state, const pfw_model *model)
{
    const pfw_sample *sample = &state->sample;
    const pfw_sample_point *point = sample->points.items;
    const pfw_sample_point *end = point + sample->points.count;
    pfw_type real = state->field.type == PFW_TYPE_BYTES ? PFW_TYPE_REAL_BYTES : PFW_TYPE_REAL;
    const pfw_column columns[] = {
        {.name = "from", .type = pfw_type_is_time(state->field.type) ? PFW_TYPE_DURATION : real},
        {.name = "events", .type = PFW_TYPE_REAL},
        {.name = pfw_model_name(model->kind), .type = PFW_TYPE_REAL}};
    pfw_table *table = pfw_reporter_section(
        reporter,
        (pfw_section_spec){"curve", "Events against the best model", PFW_COLUMNS(columns),
                           .chart = PFW_CHART_CURVE, .series = {columns[1].name, columns[2].name},
                           .is_only_drawn = true});
    double tick = pfw_sample_tick(sample);
    double low = pfw_sample_quantile(sample, CURVE_MARGIN);
    double range = pfw_sample_quantile(sample, 1 - CURVE_MARGIN) - low;
    double width = ceil((range + tick) / CURVE_STEPS / tick) * tick;

    for (int step = 0; step < CURVE_STEPS && step * width <= range; step++) {
        double from = low + step * width - tick / 2;
        double share = pfw_model_cdf(model, from + width) - pfw_model_cdf(model, from);
        double count = 0;

        for (; point < end && point->value < from + width; point++)
            count += point->value >= from ? point->count : 0;
        pfw_reporter_row(reporter, table,
                         (pfw_cell[]){cell_of(state, low + step * width), pfw_cell_from_real(count),
                                      pfw_cell_from_real(share * sample->count)});
    }
}

static void note_unfit(pfw_reporter *reporter, const pfw_fit *fits)
{
    static const char *const reasons[] = {
        [PFW_UNFIT_TOO_FEW] = "there are too few events for so many parameters",
        [PFW_UNFIT_CONSTANT] = "the values are too much alike",
        [PFW_UNFIT_NOT_POSITIVE] = "some values are zero or negative; --dur 1ns.. leaves out "
                                   "calls too short for the clock",
    };

    for (pfw_fit_outcome outcome = PFW_UNFIT_TOO_FEW; outcome < PFW_COUNT_OF(reasons); outcome++) {
        const char *names = "";

        for (size_t at = 0; at < PFW_MODEL_COUNT; at++)
            if (fits[at].outcome == outcome)
                names = pfw_reporter_format(reporter, "%s%s%s", names, *names ? ", " : "",
                                            pfw_model_name(fits[at].model.kind));
        if (*names)
            pfw_reporter_note(reporter, PFW_NOTE_WARNING, "not fitted: %s, as %s", names,
                              reasons[outcome]);
    }
}

static void note_nothing_fitted(pfw_reporter *reporter, const fitting *state)
{
    const pfw_sample *sample = &state->sample;

    if (sample->count == 0)
        pfw_measure_warn_empty(reporter, &state->field);
    else if (sample->count < PFW_FEWEST_TO_FIT)
        pfw_reporter_note(reporter, PFW_NOTE_WARNING,
                          "too few events to fit: %.0f, and it takes %d", sample->count,
                          PFW_FEWEST_TO_FIT);
    else
        pfw_reporter_note(reporter, PFW_NOTE_WARNING,
                          "%s is constant, %.10g%s in all %s events, so there is nothing to fit",
                          state->field.name, sample->mean, state->unit > 1 ? " us" : "",
                          pfw_human_real(sample->count).text);
}

static void note_best(pfw_reporter *reporter, const fitting *state, const pfw_fit *best)
{
    bool is_close = best->ks * sqrt(state->sample.count) < KS_CRITICAL;

    pfw_reporter_note(reporter, PFW_NOTE_FINDING,
                      "Best for the %s of %s %s: %s (%s), whose CDF is within %.1f%% of theirs%s.",
                      state->field.name, pfw_human_real(state->sample.count).text, state->subject,
                      pfw_model_name(best->model.kind), pfw_model_describe(reporter, &best->model),
                      100 * best->ks, is_close ? "" : ", which is further than chance explains");
    pfw_reporter_note(reporter, PFW_NOTE_METHOD,
                      "Maximum likelihood fits; the lowest BIC is the best, and ks is the "
                      "Kolmogorov-Smirnov distance.%s",
                      state->unit > 1 ? " Parameters are of microseconds." : "");
}

static void write_fits(pfw_reporter *reporter, const fitting *state)
{
    pfw_fit fits[PFW_MODEL_COUNT];
    size_t fitted = pfw_fit_ranked(&state->sample, ~0U, fits);

    if (fitted > 0)
        write_curve(reporter, state, &fits[0].model);

    pfw_table *table = pfw_reporter_section(
        reporter, (pfw_section_spec){"fits", "Models, best first", PFW_COLUMNS(COLUMNS)});

    for (size_t at = 0; at < fitted; at++)
        pfw_reporter_row(
            reporter, table,
            (pfw_cell[]){pfw_reporter_text(reporter, pfw_model_name(fits[at].model.kind)),
                         pfw_reporter_text(reporter, pfw_model_describe(reporter, &fits[at].model)),
                         pfw_cell_from_real(fits[at].ks), pfw_cell_from_real(fits[at].bic)});
    if (fitted == 0) {
        note_nothing_fitted(reporter, state);
        return;
    }
    note_best(reporter, state, &fits[0]);
    note_unfit(reporter, fits);
}

static pfw_status fit_selection(pfw_reporter *reporter, const pfw_expression *test,
                                const char *subject, pfw_error *error)
{
    fitting state = {.subject = subject};

    PFW_TRY(pfw_measure_parse(reporter->options, &reporter->scratch, &state.field, error));
    state.unit = pfw_type_is_time(state.field.type) ? MICROSECOND_NS : 1;

    pfw_status status = load(reporter, test, &state, error);

    if (status == PFW_OK)
        write_fits(reporter, &state);
    pfw_sample_free(&state.sample);
    return status;
}

static pfw_status make_fit(pfw_reporter *reporter, pfw_error *error)
{
    size_t names = reporter->totals->row_count;

    PFW_TRY(fit_selection(reporter, NULL, "events", error));
    if (names > 1)
        pfw_reporter_note(reporter, PFW_NOTE_METHOD,
                          "These events have %zu names; --name fits one.", names);
    return PFW_OK;
}

static pfw_status make_compute_fit(pfw_reporter *reporter, pfw_error *error)
{
    return fit_selection(reporter, pfw_reporter_roles(reporter, PFW_ROLE(COMPUTE)),
                         "compute events", error);
}

const pfw_report_kind PFW_FIT_REPORT = {
    .heading = "Fitted models",
    .make = make_fit,
    .example = "run/ --name compute",
    .options = PFW_MEASURE_OPTIONS,
    .check = pfw_check_measure,
    .applies_to = PFW_ROLE(COMPUTE),
    .make_in_page = make_compute_fit,
};
