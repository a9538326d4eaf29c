#include "report/bins.h"

#include "base/number.h"

typedef struct {
    const pfw_texts *texts;
    pfw_field field;
    unsigned threads;
    pfw_bins *bins; /* by worker */
} binning;

static size_t bin_of(int64_t value)
{
    if (value <= 0)
        return value == 0;
    return PFW_BIN_COUNT - (size_t)__builtin_clzll((uint64_t)value);
}

void pfw_bins_add(pfw_bins *bins, int64_t value, uint64_t count)
{
    bins->counts[bin_of(value)] += count;
    bins->least_negative = PFW_MIN(bins->least_negative, value);
}

static pfw_bounds bounds_of(const binning *state, const pfw_part *part)
{
    return state->field.id == PFW_FIELD_DUR ? part->entry->dur : part->entry->size;
}

static bool is_in_one_bin(pfw_bounds bounds)
{
    return bin_of(bounds.least) == bin_of(bounds.most);
}

static pfw_need judge(void *context, const pfw_part *part)
{
    const binning *state = context;
    bool is_dur = state->field.id == PFW_FIELD_DUR;

    if (!is_dur && state->field.id != PFW_FIELD_SIZE)
        return PFW_NEEDS_ROWS;
    if (!(part->series->flags & (is_dur ? PFW_SERIES_HAS_DUR : PFW_SERIES_HAS_SIZE)))
        return PFW_NEEDS_NOTHING;
    /* Rows tell which calls were estimated, and the least of negative values. */
    if ((part->series->flags & PFW_SERIES_AGGREGATED) || bounds_of(state, part).least < 0)
        return PFW_NEEDS_ROWS;
    return is_in_one_bin(bounds_of(state, part)) || (is_dur && part->has_sketch) ? PFW_NEEDS_SUMMARY
                                                                                 : PFW_NEEDS_ROWS;
}

static pfw_status take_whole(void *context, unsigned worker, const pfw_part *part, pfw_error *error)
{
    const binning *state = context;
    pfw_bins *bins = &state->bins[worker];

    (void)error;
    if (is_in_one_bin(bounds_of(state, part)))
        pfw_bins_add(bins, bounds_of(state, part).least, part->entry->calls);
    else
        for (size_t at = 0; at < part->bin_count; at++)
            pfw_bins_add(bins, pfw_sketch_middle(part->bins[at].bin), part->bins[at].count);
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

static pfw_status take_rows(void *context, const pfw_task *task, pfw_batch *rows, pfw_error *error)
{
    const binning *state = context;
    pfw_bins *bins = &state->bins[task->worker];
    const pfw_aggregated *const *aggregated = NULL;
    const pfw_cell *cells;

    PFW_TRY(pfw_batch_cells(rows, 0, rows->pool, &cells, error));
    if (rows->has_aggregated)
        PFW_TRY(pfw_batch_aggregated(rows, &aggregated, error));

    for (size_t at = 0; at < rows->count; at++) {
        uint64_t calls = aggregated && aggregated[at] ? (uint64_t)aggregated[at]->calls : 1;
        pfw_cell value =
            pfw_cell_is_text(cells[at]) ? floor_of_text(state->texts, cells[at]) : cells[at];

        if (value == PFW_MISSING)
            continue;
        pfw_bins_add(bins, value, calls);
        bins->estimated += calls > 1 ? calls : 0;
    }
    return PFW_OK;
}

static void forget_counts(void *context)
{
    const binning *state = context;

    memset(state->bins, 0, state->threads * sizeof *state->bins);
}

static void merge(pfw_bins *into, const pfw_bins *from)
{
    for (size_t bin = 0; bin < PFW_BIN_COUNT; bin++)
        into->counts[bin] += from->counts[bin];
    into->least_negative = PFW_MIN(into->least_negative, from->least_negative);
    into->estimated += from->estimated;
}

pfw_status pfw_bins_scan(pfw_reporter *reporter, const pfw_selection *selection, pfw_field field,
                         pfw_bins *bins, pfw_error *error)
{
    unsigned threads = pfw_run_describe(reporter->run)->threads;
    binning state = {reporter->texts, field, threads,
                     pfw_arena_array(&reporter->scratch, threads, sizeof *bins)};
    const pfw_consumer consumer = {.fields = &field,
                                   .field_count = 1,
                                   .wants_sketches = field.id == PFW_FIELD_DUR,
                                   .need = judge,
                                   .take_summary = take_whole,
                                   .take_batch = take_rows,
                                   .context = &state};

    if (!state.bins)
        return pfw_fail_memory(error);

    PFW_TRY(pfw_reporter_scan(reporter, selection, &consumer, forget_counts, error));

    *bins = (pfw_bins){0};
    for (unsigned worker = 0; worker < threads; worker++)
        merge(bins, &state.bins[worker]);
    reporter->estimated += bins->estimated;
    return PFW_OK;
}

void pfw_bins_write(pfw_reporter *reporter, pfw_table *table, const pfw_bins *bins)
{
    size_t series = table ? table->column_count - PFW_BIN_FIRST_COUNT : 0;
    pfw_cell cells[PFW_BIN_FIRST_COUNT + PFW_MAX_SERIES];
    pfw_bins all = {0};
    size_t first = 0;
    size_t end = PFW_BIN_COUNT;

    for (size_t at = 0; at < series; at++) {
        merge(&all, &bins[at]);
        table->columns[PFW_BIN_FIRST_COUNT + at].approximate = bins[at].estimated > 0;
    }
    while (end > 0 && all.counts[end - 1] == 0)
        end--;
    while (first < end && all.counts[first] == 0)
        first++;

    for (size_t bin = first; bin < end; bin++) {
        pfw_wide to = ((pfw_wide)1 << bin) / 2;

        cells[PFW_BIN_FROM] = bin == 0 ? all.least_negative : (pfw_cell)(to / 2);
        cells[PFW_BIN_TO] = pfw_reporter_number(reporter, to);
        for (size_t at = 0; at < series; at++)
            cells[PFW_BIN_FIRST_COUNT + at] = pfw_reporter_number(reporter, bins[at].counts[bin]);
        pfw_reporter_row(reporter, table, cells);
    }
}

pfw_table *pfw_bins_section(pfw_reporter *reporter, const char *title, pfw_type type,
                            const pfw_bins *bins)
{
    const pfw_column columns[] = {{.name = "from", .type = type},
                                  {.name = "to", .type = type},
                                  {.name = "count", .type = PFW_TYPE_COUNT}};
    pfw_table *table = pfw_reporter_section(
        reporter, (pfw_section_spec){"histogram", title, PFW_COLUMNS(columns), .bar = "count",
                                     .chart = PFW_CHART_BINS, .series = {"count"}});

    pfw_bins_write(reporter, table, bins);
    return table;
}
