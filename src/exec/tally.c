#include "exec/tally.h"

enum {
    BLOCK_ROWS = 512
};

pfw_tally pfw_tally_start(const pfw_request *request, size_t measure, const pfw_texts *texts)
{
    pfw_measure kept = request->measures.items[measure];
    bool has_field = kept.field != PFW_NO_FIELD;

    return (pfw_tally){.keeps = kept.keeps,
                       .type = has_field ? request->fields.items[kept.field].type : PFW_TYPE_COUNT,
                       .texts = texts,
                       .ledger = {.holds_intervals = kept.keeps == PFW_KEEP_INTERVALS}};
}

void pfw_tally_free(pfw_tally *tally)
{
    free(tally->calls.items);
    free(tally->sums.items);
    free(tally->squares.items);
    free(tally->extremes.items);
    pfw_ledger_free(&tally->ledger);
    *tally = (pfw_tally){0};
}

static bool reserve_extremes(pfw_tally *tally, size_t group_count)
{
    if (!PFW_RESERVE(tally->extremes, group_count))
        return false;
    while (tally->extremes.count < group_count)
        tally->extremes.items[tally->extremes.count++] = PFW_MISSING;
    return true;
}

bool pfw_tally_reserve(pfw_tally *tally, size_t group_count)
{
    if (tally->ledger.failed)
        return false;

    switch (tally->keeps) {
    case PFW_KEEP_CALLS:
        return PFW_EXTEND(tally->calls, group_count);
    case PFW_KEEP_SUM:
        return PFW_EXTEND(tally->sums, group_count);
    case PFW_KEEP_SQUARES:
        return PFW_EXTEND(tally->sums, group_count) && PFW_EXTEND(tally->squares, group_count);
    case PFW_KEEP_LEAST:
    case PFW_KEEP_MOST:
        return reserve_extremes(tally, group_count);
    default:
        return true;
    }
}

static inline void add_sum(pfw_sum *into, pfw_wide sum, uint64_t count)
{
    into->sum += sum;
    into->count += count;
}

static inline void offer_extreme(const pfw_tally *tally, uint32_t group, pfw_cell cell)
{
    pfw_sort_key best_first = {.type = tally->type, .is_descending = tally->keeps == PFW_KEEP_MOST};
    pfw_cell *best = &tally->extremes.items[group];

    if (pfw_cells_compare(tally->texts, best_first, cell, *best) < 0)
        *best = cell;
}

static void add_extremes(const pfw_tally *tally, const uint32_t *groups, const pfw_cell *cells,
                         size_t count)
{
    pfw_cell *best = tally->extremes.items;

    if (tally->type == PFW_TYPE_TEXT || tally->type == PFW_TYPE_ANY) {
        for (size_t row = 0; row < count; row++)
            offer_extreme(tally, groups[row], cells[row]);
        return;
    }

    /* A missing cell is the least of all, and negation leaves it so: it loses without a branch. */
    uint64_t sign = tally->keeps == PFW_KEEP_MOST ? 1 : UINT64_MAX;

    for (size_t row = 0; row < count; row++) {
        pfw_cell held = best[groups[row]];
        bool is_better = (int64_t)((uint64_t)cells[row] * sign) > (int64_t)((uint64_t)held * sign);

        best[groups[row]] = is_better ? cells[row] : held;
    }
}

static void add_sums(pfw_tally *tally, const uint32_t *groups, const pfw_cell *cells, size_t count)
{
    pfw_sum *sums = tally->sums.items;

    for (size_t row = 0; row < count; row++) {
        if (pfw_cell_is_integer(cells[row]))
            add_sum(&sums[groups[row]], cells[row], 1);
        else if (cells[row] != PFW_MISSING)
            pfw_ledger_add_value(&tally->ledger, groups[row], cells[row], 1);
    }
}

static void add_squares(pfw_squares *squares, const uint32_t *groups, const pfw_cell *cells,
                        size_t count)
{
    for (size_t row = 0; row < count; row++)
        if (cells[row] != PFW_MISSING)
            pfw_squares_add(&squares[groups[row]], cells[row]);
}

static inline pfw_cell binned(pfw_cell cell)
{
    return cell == PFW_MISSING ? cell : pfw_sketch_middle(pfw_sketch_bin_of(cell));
}

static void add_binned(pfw_ledger *ledger, const uint32_t *groups, const pfw_cell *cells,
                       size_t count)
{
    pfw_cell middles[BLOCK_ROWS];

    for (size_t first = 0; first < count; first += BLOCK_ROWS) {
        size_t block = PFW_MIN(count - first, BLOCK_ROWS);

        for (size_t row = 0; row < block; row++)
            middles[row] = binned(cells[first + row]);
        pfw_ledger_add_values(ledger, groups + first, middles, block);
    }
}

void pfw_tally_add_rows(pfw_tally *tally, const uint32_t *groups, const pfw_cell *cells,
                        const pfw_cell *more, size_t count)
{
    switch (tally->keeps) {
    case PFW_KEEP_CALLS:
        for (size_t row = 0; row < count; row++)
            tally->calls.items[groups[row]]++;
        break;
    case PFW_KEEP_SQUARES:
        add_squares(tally->squares.items, groups, cells, count);
        add_sums(tally, groups, cells, count);
        break;
    case PFW_KEEP_SUM:
        add_sums(tally, groups, cells, count);
        break;
    case PFW_KEEP_LEAST:
    case PFW_KEEP_MOST:
        add_extremes(tally, groups, cells, count);
        break;
    case PFW_KEEP_VALUES:
        pfw_ledger_add_values(&tally->ledger, groups, cells, count);
        break;
    case PFW_KEEP_BINS:
        add_binned(&tally->ledger, groups, cells, count);
        break;
    case PFW_KEEP_INTERVALS:
        pfw_ledger_add_intervals(&tally->ledger, groups, cells, more, count);
        break;
    }
}

unsigned pfw_tally_needs(pfw_keeping keeps)
{
    static const unsigned needs[] = {
        [PFW_KEEP_CALLS] = 0,
        [PFW_KEEP_SUM] = PFW_KNOWS_SUM,
        [PFW_KEEP_SQUARES] = PFW_KNOWS_SUM | PFW_KNOWS_SQUARES,
        [PFW_KEEP_LEAST] = PFW_KNOWS_LEAST,
        [PFW_KEEP_MOST] = PFW_KNOWS_MOST,
        [PFW_KEEP_VALUES] = PFW_KNOWS_VALUE,
        [PFW_KEEP_BINS] = PFW_KNOWS_BINS,
        [PFW_KEEP_INTERVALS] = PFW_KNOWS_ALL, /* which only a missing end is */
    };

    return needs[keeps];
}

static void add_digest_bins(pfw_ledger *ledger, uint32_t group, const pfw_digest *digest)
{
    if (digest->known & PFW_KNOWS_VALUE) {
        pfw_ledger_add_value(ledger, group, binned(digest->value), digest->count);
        return;
    }
    for (size_t at = 0; at < digest->bin_count; at++)
        pfw_ledger_add_value(ledger, group, pfw_sketch_middle(digest->bins[at].bin),
                             digest->bins[at].count);
}

void pfw_tally_add_digest(pfw_tally *tally, uint32_t group, const pfw_digest *digest)
{
    if (!digest->count)
        return;

    switch (tally->keeps) {
    case PFW_KEEP_CALLS:
        tally->calls.items[group] += digest->count;
        break;
    case PFW_KEEP_SQUARES:
        pfw_squares_merge(&tally->squares.items[group], digest->squares);
        add_sum(&tally->sums.items[group], digest->sum, digest->count);
        break;
    case PFW_KEEP_SUM:
        if ((digest->known & PFW_KNOWS_VALUE) && pfw_cell_is_text(digest->value))
            pfw_ledger_add_value(&tally->ledger, group, digest->value, digest->count);
        else
            add_sum(&tally->sums.items[group], digest->sum, digest->count);
        break;
    case PFW_KEEP_LEAST:
        offer_extreme(tally, group, digest->least);
        break;
    case PFW_KEEP_MOST:
        offer_extreme(tally, group, digest->most);
        break;
    case PFW_KEEP_VALUES:
        pfw_ledger_add_value(&tally->ledger, group, digest->value, digest->count);
        break;
    case PFW_KEEP_BINS:
        add_digest_bins(&tally->ledger, group, digest);
        break;
    case PFW_KEEP_INTERVALS:
        break;
    }
}

void pfw_tally_merge(pfw_tally *into, pfw_tally *from, const uint32_t *renumbered)
{
    for (size_t group = 0; group < from->calls.count; group++)
        into->calls.items[renumbered[group]] += from->calls.items[group];
    for (size_t group = 0; group < from->sums.count; group++)
        add_sum(&into->sums.items[renumbered[group]], from->sums.items[group].sum,
                from->sums.items[group].count);
    for (size_t group = 0; group < from->squares.count; group++)
        pfw_squares_merge(&into->squares.items[renumbered[group]], from->squares.items[group]);
    for (size_t group = 0; group < from->extremes.count; group++)
        offer_extreme(into, renumbered[group], from->extremes.items[group]);
    pfw_ledger_merge(&into->ledger, &from->ledger, renumbered);
    pfw_tally_free(from);
}
