#include "report/budget/shares.h"

/* A part below this would be shown as 0%. */
#define LEAST_PERCENT 0.5

const char *pfw_budget_part_name(size_t column)
{
    static const char *const names[] = {
        [PFW_BUDGET_COMPUTE] = "compute",
        [PFW_BUDGET_COMMUNICATION] = "communication",
        [PFW_BUDGET_WAITING] = "waiting for data",
        [PFW_BUDGET_CHECKPOINT] = "checkpoints",
        [PFW_BUDGET_IO] = "I/O",
        [PFW_BUDGET_OTHER] = "other work",
    };

    return names[column];
}

void pfw_shares_add(pfw_shares *shares, const pfw_table *table, size_t row, double count)
{
    for (size_t at = 0; at < PFW_BUDGET_TIMES; at++)
        shares->times_ns[at] += (double)pfw_cell_at(table, at, row) * count;
    shares->count += count;
}

pfw_shares pfw_shares_of_ranks(const pfw_table *ranks, pfw_cell job)
{
    pfw_shares shares = {0};

    for (size_t row = 0; row < ranks->row_count; row++)
        if (pfw_cell_at(ranks, PFW_BUDGET_JOB, row) == job)
            pfw_shares_add(&shares, ranks, row, 1);
    return shares;
}

pfw_shares pfw_shares_of_periods(const pfw_table *periods, pfw_cell job, size_t column,
                                 bool has_number)
{
    pfw_shares shares = {0};

    for (size_t row = 0; row < periods->row_count; row++)
        if (pfw_cell_at(periods, PFW_PERIOD_JOB, row) == job &&
            (pfw_cell_at(periods, column, row) != PFW_MISSING) == has_number)
            pfw_shares_add(&shares, periods, row,
                           (double)pfw_cell_at(periods, PFW_PERIOD_RANKS, row));
    return shares;
}

/* Takes the largest part that is left out of them. PFW_BUDGET_SPAN if none is worth naming. */
static size_t take_largest(pfw_shares *left)
{
    size_t largest = PFW_BUDGET_COMPUTE;

    for (size_t at = largest; at < PFW_BUDGET_TIMES; at++)
        if (left->times_ns[at] > left->times_ns[largest])
            largest = at;
    if (left->times_ns[largest] * 100 <= left->times_ns[PFW_BUDGET_SPAN] * LEAST_PERCENT)
        return PFW_BUDGET_SPAN;
    left->times_ns[largest] = 0;
    return largest;
}

const char *pfw_shares_describe(pfw_reporter *reporter, const pfw_shares *shares)
{
    pfw_shares left = *shares;
    pfw_buffer text = {0};

    for (size_t part = take_largest(&left); part != PFW_BUDGET_SPAN;) {
        size_t next = take_largest(&left);

        if (text.length)
            pfw_buffer_add_text(&text, next == PFW_BUDGET_SPAN ? " and " : ", ");
        pfw_buffer_format(&text, "%.0f%% %s",
                          100 * shares->times_ns[part] / shares->times_ns[PFW_BUDGET_SPAN],
                          part == PFW_BUDGET_OTHER ? "other" : pfw_budget_part_name(part));
        part = next;
    }
    return pfw_reporter_keep(reporter, &text);
}
