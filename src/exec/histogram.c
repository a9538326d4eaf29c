#include "exec/histogram.h"

#include "base/number.h"

typedef struct {
    pfw_operator base;
    pfw_field_id field;
    pfw_histogram *result;
    pfw_histogram by_worker[];
} histogram_operator;

static size_t bin_of(int64_t value)
{
    if (value <= 0)
        return value == 0;
    return PFW_BIN_COUNT - (size_t)__builtin_clzll((uint64_t)value);
}

void pfw_histogram_add(pfw_histogram *histogram, int64_t value, uint64_t count)
{
    histogram->counts[bin_of(value)] += count;
    histogram->least_negative = PFW_MIN(histogram->least_negative, value);
}

void pfw_histogram_merge(pfw_histogram *into, const pfw_histogram *from)
{
    for (size_t bin = 0; bin < PFW_BIN_COUNT; bin++)
        into->counts[bin] += from->counts[bin];
    into->least_negative = PFW_MIN(into->least_negative, from->least_negative);
    into->estimated += from->estimated;
}

static pfw_bounds bounds_of(const histogram_operator *self, const pfw_part *part)
{
    return self->field == PFW_FIELD_DUR ? part->entry->dur : part->entry->size;
}

static bool is_in_one_bin(pfw_bounds bounds)
{
    return bin_of(bounds.least) == bin_of(bounds.most);
}

static pfw_need need(pfw_operator *base, const pfw_part *part)
{
    const histogram_operator *self = (histogram_operator *)base;
    bool is_dur = self->field == PFW_FIELD_DUR;

    if (!is_dur && self->field != PFW_FIELD_SIZE)
        return PFW_NEEDS_ROWS;
    if (!(part->series->flags & (is_dur ? PFW_SERIES_HAS_DUR : PFW_SERIES_HAS_SIZE)))
        return PFW_NEEDS_NOTHING;
    /* Rows tell which calls were estimated, and the least of negative values. */
    if ((part->series->flags & PFW_SERIES_AGGREGATED) || bounds_of(self, part).least < 0)
        return PFW_NEEDS_ROWS;
    return is_in_one_bin(bounds_of(self, part)) || (is_dur && part->has_sketch) ? PFW_NEEDS_SUMMARY
                                                                                : PFW_NEEDS_ROWS;
}

static pfw_status take_summary(pfw_operator *base, unsigned worker, const pfw_part *part,
                               pfw_error *error)
{
    histogram_operator *self = (histogram_operator *)base;
    pfw_histogram *histogram = &self->by_worker[worker];

    (void)error;
    if (is_in_one_bin(bounds_of(self, part)))
        pfw_histogram_add(histogram, bounds_of(self, part).least, part->entry->calls);
    else
        for (size_t at = 0; at < part->bin_count; at++)
            pfw_histogram_add(histogram, pfw_sketch_middle(part->bins[at].bin),
                              part->bins[at].count);
    return PFW_OK;
}

/* The whole part of an argument that is a number but no integer cell; else missing. */
static pfw_cell floor_of_text(const pfw_texts *texts, pfw_cell cell)
{
    pfw_decimal number;
    pfw_wide whole;
    bool exact;

    if (!pfw_decimal_parse(pfw_texts_get(texts, cell), &number))
        return PFW_MISSING;
    if (!pfw_decimal_floor(number, 0, &whole, &exact))
        return number.mantissa < 0 ? PFW_LEAST_INTEGER : INT64_MAX;
    return (pfw_cell)PFW_MAX(PFW_MIN(whole, INT64_MAX), PFW_LEAST_INTEGER);
}

/* Each row's value, rounded down; missing where it is no number. */
static pfw_status load_floors(pfw_batch *batch, const pfw_cell **floors, pfw_error *error)
{
    pfw_vector vector;
    pfw_cell *cells;

    PFW_TRY(pfw_batch_flat_vector(batch, 0, &vector, error));
    *floors = vector.cells;
    if (!vector.scale && !(vector.kinds & PFW_CELLS_TEXTS))
        return PFW_OK;
    if (!PFW_BATCH_ROOM(batch, cells, batch->count))
        return pfw_fail_memory(error);
    *floors = cells;

    if (vector.kinds & PFW_CELLS_TEXTS) {
        PFW_TRY(pfw_vector_intern(&vector, batch->count, batch->pool, cells, error));
        for (size_t row = 0; row < batch->count; row++)
            if (pfw_cell_is_text(cells[row]))
                cells[row] = floor_of_text(batch->pool, cells[row]);
        return PFW_OK;
    }

    int64_t divisor = pfw_power_of_ten(vector.scale);

    for (size_t row = 0; row < batch->count; row++) {
        pfw_cell cell = vector.cells[row];

        cells[row] = cell == PFW_MISSING ? cell : cell / divisor - (cell % divisor < 0);
    }
    return PFW_OK;
}

static pfw_status push(pfw_operator *base, const pfw_task *task, pfw_batch *batch, pfw_error *error)
{
    pfw_histogram *histogram = &((histogram_operator *)base)->by_worker[task->worker];
    const pfw_aggregated *const *aggregated = NULL;
    const pfw_cell *values;

    PFW_TRY(load_floors(batch, &values, error));
    if (batch->has_aggregated)
        PFW_TRY(pfw_batch_aggregated(batch, &aggregated, error));

    for (size_t row = 0; row < batch->count; row++) {
        uint64_t calls = aggregated && aggregated[row] ? (uint64_t)aggregated[row]->calls : 1;

        if (values[row] == PFW_MISSING)
            continue;
        pfw_histogram_add(histogram, values[row], batch->weights ? batch->weights[row] : calls);
        histogram->estimated += calls > 1 ? calls : 0;
    }
    return PFW_OK;
}

static pfw_status finish(pfw_operator *base, pfw_error *error)
{
    histogram_operator *self = (histogram_operator *)base;

    (void)error;
    *self->result = (pfw_histogram){0};
    for (unsigned worker = 0; worker < base->execution->threads; worker++)
        pfw_histogram_merge(self->result, &self->by_worker[worker]);
    return PFW_OK;
}

static pfw_status open_histogram(void *context, const pfw_execution *execution, pfw_schema input,
                                 pfw_operator **opened, pfw_error *error)
{
    static const pfw_operator_methods methods = {push, finish, .close = pfw_operator_free,
                                                 .need = need, .take_summary = take_summary};
    histogram_operator *self = calloc(1, sizeof *self + execution->threads * sizeof(pfw_histogram));

    if (!self)
        return pfw_fail_memory(error);
    self->field = input.items[0].field->id;
    self->result = context;
    self->base = (pfw_operator){&methods, execution, .wants_sketches = self->field == PFW_FIELD_DUR,
                                .takes_weights = true};
    *opened = &self->base;
    return PFW_OK;
}

void pfw_plan_histogram(pfw_plan *plan, const char *field, pfw_histogram *histogram)
{
    pfw_plan_project(plan, field);
    pfw_plan_apply(plan, open_histogram, histogram);
}
