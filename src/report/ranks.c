/* Which rank is slow, and from what. */
#include "report/makers.h"
#include "report/rank_times.h"

#include "base/sort.h"

enum {
    /* Of the other ranks' busy time: ranks that do equal work stay well inside this. */
    STRAGGLER_PERCENT = 15,
    /* Of the rank's span: a job that is hardly ever busy has no straggler worth the name. */
    NOTICEABLE_PERCENT = 2,
    NAMED_STRAGGLERS = 3
};

static const size_t COLUMNS[] = {PFW_RANK,         PFW_RANK_HOST, PFW_RANK_COMPUTE,
                                 PFW_RANK_WAITING, PFW_RANK_IO,   PFW_RANK_BYTES};

static const pfw_column STRAGGLER_COLUMNS[] = {
    {.name = "straggler", .type = PFW_TYPE_BOOLEAN},
    {.name = "cause", .type = PFW_TYPE_TEXT},
};

enum {
    STRAGGLER = PFW_COUNT_OF(COLUMNS),
    CAUSE,
    CAUSES = 3,
    BUSY = CAUSES
};

static const size_t MEASURES[] = {PFW_RANK_COMPUTE, PFW_RANK_WAITING, PFW_RANK_IO, PFW_RANK_BUSY};

/* One measure of every rank that has it, in rising order. */
typedef struct {
    pfw_pair *sorted;
    size_t count;
} sorted_measure;

/* Helpers without a rank are not compared with the ranks. */
static bool takes_part(const pfw_table *times, size_t row)
{
    return pfw_cell_at(times, PFW_RANK, row) != PFW_MISSING ||
           pfw_cell_at(times, PFW_RANK, 0) == PFW_MISSING;
}

static bool sort_measure(pfw_reporter *reporter, size_t column, sorted_measure *order)
{
    const pfw_table *times = reporter->rank_times;

    order->count = 0;
    order->sorted = pfw_arena_array(&reporter->scratch, times->row_count + 1, sizeof(pfw_pair));
    for (size_t row = 0; order->sorted && row < times->row_count; row++)
        if (takes_part(times, row) && pfw_cell_is_integer(pfw_cell_at(times, column, row)))
            order->sorted[order->count++].key = pfw_cell_at(times, column, row);
    return order->sorted && pfw_sort_pairs(order->sorted, order->count);
}

/* The value at a place in the order without one's own. */
static double other_at(const sorted_measure *order, pfw_cell own, size_t place)
{
    return (double)order->sorted[order->sorted[place].key < own ? place : place + 1].key;
}

/* How far a rank is above the median of the others; 0 if there is nothing to compare. */
static double excess_of(const sorted_measure *order, pfw_cell own)
{
    if (!pfw_cell_is_integer(own) || order->count < 2)
        return 0;

    size_t others = order->count - 1;

    return (double)own -
           (other_at(order, own, (others - 1) / 2) + other_at(order, own, others / 2)) / 2;
}

/* A straggler's excess in the measure that explains most of it; 0 for any other rank. */
static double straggler_excess(const pfw_table *times, const sorted_measure *orders, size_t row,
                               size_t *cause)
{
    double excess[PFW_COUNT_OF(MEASURES)];

    *cause = 0;
    for (size_t at = 0; at < PFW_COUNT_OF(MEASURES); at++) {
        excess[at] = excess_of(&orders[at], pfw_cell_at(times, MEASURES[at], row));
        if (at < CAUSES && excess[at] > excess[*cause])
            *cause = at;
    }

    double usual_ns = (double)pfw_cell_at(times, PFW_RANK_BUSY, row) - excess[BUSY];
    double span_ns = (double)pfw_cell_at(times, PFW_RANK_SPAN, row);
    double largest = PFW_MAX(excess[*cause], excess[BUSY]);

    if (largest * 100 > usual_ns * STRAGGLER_PERCENT &&
        largest * 100 > span_ns * NOTICEABLE_PERCENT)
        return excess[*cause];
    return 0;
}

static void name_straggler(pfw_reporter *reporter, size_t row, size_t column, double excess_ns)
{
    const pfw_table *times = reporter->rank_times;
    double own_ns = (double)pfw_cell_at(times, column, row);

    pfw_reporter_note(reporter, PFW_NOTE_FINDING,
                      "Straggler: %s spends %s on %s, where the median of the others is %s.",
                      pfw_rank_label(reporter, row), pfw_human_time(own_ns).text,
                      times->columns[column].name, pfw_human_time(own_ns - excess_ns).text);
}

static size_t mark_stragglers(pfw_reporter *reporter, const sorted_measure *orders,
                              pfw_table *table)
{
    const pfw_table *times = reporter->rank_times;
    size_t stragglers = 0;

    for (size_t row = 0; row < times->row_count; row++) {
        bool is_timed = pfw_cell_at(times, PFW_RANK_BUSY, row) != PFW_MISSING;
        size_t cause = 0;
        double excess_ns =
            is_timed && takes_part(times, row) ? straggler_excess(times, orders, row, &cause) : 0;

        if (is_timed)
            table->columns[STRAGGLER].cells[row] = excess_ns > 0;
        if (excess_ns <= 0)
            continue;
        table->columns[CAUSE].cells[row] =
            pfw_reporter_text(reporter, times->columns[MEASURES[cause]].name);
        if (stragglers++ < NAMED_STRAGGLERS)
            name_straggler(reporter, row, MEASURES[cause], excess_ns);
    }
    return stragglers;
}

pfw_status pfw_make_ranks(pfw_reporter *reporter, pfw_error *error)
{
    const pfw_section_spec spec = {"ranks",
                                   "Time of each rank, with its workers",
                                   PFW_COLUMNS(STRAGGLER_COLUMNS),
                                   .shown = 32,
                                   .chart = PFW_CHART_BARS,
                                   .series = {"compute", "waiting", "io"}};
    sorted_measure orders[PFW_COUNT_OF(MEASURES)];

    PFW_TRY(pfw_rank_times(reporter, PFW_ROLE(COMPUTE) | PFW_ROLE(WAIT), error));
    for (size_t at = 0; at < PFW_COUNT_OF(MEASURES); at++)
        if (!sort_measure(reporter, MEASURES[at], &orders[at]))
            return pfw_fail_memory(error);

    pfw_table *table = pfw_rank_section(reporter, spec, COLUMNS, PFW_COUNT_OF(COLUMNS));

    if (!table)
        return pfw_fail_memory(error);

    size_t stragglers = mark_stragglers(reporter, orders, table);

    if (stragglers > NAMED_STRAGGLERS)
        pfw_reporter_note(reporter, PFW_NOTE_FINDING, "There are %zu stragglers in all.",
                          stragglers);
    else if (stragglers == 0 && orders[BUSY].count > 1)
        pfw_reporter_note(reporter, PFW_NOTE_FINDING, "No rank is a straggler.");
    pfw_reporter_warn_of_sizes(reporter);
    pfw_reporter_note(
        reporter, PFW_NOTE_METHOD,
        "A rank is busy while it computes, waits for a batch or does I/O. It is a "
        "straggler if one of these, or its busy time, is above the other ranks' median "
        "by more than %d%% of their busy time and %d%% of its span.",
        STRAGGLER_PERCENT, NOTICEABLE_PERCENT);
    return PFW_OK;
}
