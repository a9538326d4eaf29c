#include "report/budget/periods.h"

#include <math.h>

#include "base/table.h"

enum {
    KEYS = PFW_PERIOD_START - PFW_PERIOD_JOB
};

/* A rank's lateness in a period is greater the more the others waited for it. */
struct pfw_lateness {
    size_t rank; /* whose pieces came last */
    int64_t own_ns;
    int64_t greatest_ns; /* of the ranks before it */
};

static double lateness_of(const double *times_ns, bool communicates)
{
    return communicates ? -times_ns[PFW_BUDGET_COMMUNICATION]
                        : times_ns[PFW_BUDGET_SPAN] - times_ns[PFW_BUDGET_OTHER];
}

static pfw_cell *cell_of(const pfw_period_sums *sums, size_t column, size_t row)
{
    return &sums->table->columns[column].cells[row];
}

static bool has_key(const pfw_period_sums *sums, size_t row, const pfw_cell *key)
{
    for (size_t at = 0; at < KEYS; at++)
        if (row >= sums->table->row_count || *cell_of(sums, PFW_PERIOD_JOB + at, row) != key[at])
            return false;
    return true;
}

/* Ranks take their steps in one order, so the row is mostly the last one or the next. */
static size_t find_row(pfw_period_sums *sums, const pfw_cell *key)
{
    size_t *recent = &sums->recent[key[KEYS - 1] == PFW_MISSING];

    if (!has_key(sums, *recent, key) && !has_key(sums, ++*recent, key))
        *recent = pfw_number_cells(&sums->rows, key, KEYS);
    return *recent;
}

/* Until the end the times are sums, as reals, since those of many ranks can pass 63 bits. */
static bool add_row(pfw_period_sums *sums, const pfw_cell *key, size_t rank)
{
    pfw_cell cells[PFW_PERIOD_COLUMNS] = {[PFW_PERIOD_START] = INT64_MAX};

    memcpy(cells + PFW_PERIOD_JOB, key, KEYS * sizeof *key);
    return PFW_PUSH(sums->lateness, (struct pfw_lateness){rank, 0, INT64_MIN}) &&
           pfw_table_add_row(sums->table, cells);
}

static void end_rank(pfw_period_sums *sums, size_t row)
{
    struct pfw_lateness *late = &sums->lateness.items[row];

    ++*cell_of(sums, PFW_PERIOD_RANKS, row);
    if (late->own_ns > late->greatest_ns) {
        late->greatest_ns = late->own_ns;
        *cell_of(sums, PFW_PERIOD_WAITED_FOR, row) = (pfw_cell)late->rank;
    }
    late->own_ns = 0;
}

bool pfw_period_sums_add(pfw_period_sums *sums, const pfw_budget_piece *piece, pfw_cell job,
                         bool communicates)
{
    const pfw_cell key[KEYS] = {job, piece->epoch, sums->by_step ? piece->step : PFW_MISSING};
    size_t row = find_row(sums, key);
    double times_ns[PFW_BUDGET_TIMES];

    if (row == PFW_NO_ID || (row == sums->table->row_count && !add_row(sums, key, piece->row)))
        return false;
    for (size_t at = 0; at < PFW_BUDGET_TIMES; at++) {
        pfw_cell *sum = cell_of(sums, at, row);

        times_ns[at] = (double)piece->times_ns[at];
        *sum = pfw_cell_from_real(pfw_cell_real(*sum) + times_ns[at]);
    }

    struct pfw_lateness *late = &sums->lateness.items[row];
    pfw_cell *start = cell_of(sums, PFW_PERIOD_START, row);

    if (late->rank != piece->row)
        end_rank(sums, row);
    late->rank = piece->row;
    late->own_ns += (int64_t)lateness_of(times_ns, communicates);
    *start = PFW_MIN(*start, piece->time.begin_ns - sums->origin_ns);
    return true;
}

/* Running totals are rounded, so that the parts still add up and none falls below 0. */
static void write_means(pfw_period_sums *sums, size_t row, const double *times_ns, double ranks)
{
    double total_ns = 0;
    int64_t written_ns = 0;

    for (size_t at = PFW_BUDGET_COMPUTE; at < PFW_BUDGET_TIMES; at++) {
        total_ns += times_ns[at];
        *cell_of(sums, at, row) = llround(total_ns / ranks) - written_ns;
        written_ns += *cell_of(sums, at, row);
    }
    *cell_of(sums, PFW_BUDGET_SPAN, row) = written_ns;
}

static void finish_row(pfw_period_sums *sums, size_t row, bool communicates)
{
    double times_ns[PFW_BUDGET_TIMES];

    end_rank(sums, row);
    for (size_t at = 0; at < PFW_BUDGET_TIMES; at++)
        times_ns[at] = pfw_cell_real(*cell_of(sums, at, row));

    double ranks = (double)*cell_of(sums, PFW_PERIOD_RANKS, row);
    double greatest_ns = (double)sums->lateness.items[row].greatest_ns;
    double others_ns = lateness_of(times_ns, communicates) - greatest_ns;
    pfw_cell delay = ranks > 1 ? llround(greatest_ns - others_ns / (ranks - 1)) : PFW_MISSING;

    write_means(sums, row, times_ns, ranks);
    *cell_of(sums, PFW_PERIOD_DELAY, row) = delay;
    if (delay <= 0)
        *cell_of(sums, PFW_PERIOD_WAITED_FOR, row) = PFW_MISSING;
}

void pfw_period_sums_finish(pfw_period_sums *sums, const bool *communicates)
{
    for (size_t row = 0; row < sums->table->row_count; row++)
        finish_row(sums, row, communicates[*cell_of(sums, PFW_PERIOD_JOB, row)]);
    pfw_dictionary_free(&sums->rows);
    free(sums->lateness.items);
}
