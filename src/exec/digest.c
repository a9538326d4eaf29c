#include "exec/digest.h"

pfw_digest pfw_digest_of_value(pfw_cell value, uint64_t count)
{
    pfw_digest digest = {.known = PFW_KNOWS_ALL,
                         .count = value == PFW_MISSING ? 0 : count,
                         .value = value,
                         .least = value,
                         .most = value};

    if (pfw_cell_is_integer(value)) {
        digest.sum = (pfw_wide)value * count;
        pfw_squares_add_many(&digest.squares, value, count);
    }
    return digest;
}

static pfw_digest of_range(int64_t least, int64_t most, uint64_t count)
{
    if (least == most)
        return pfw_digest_of_value(least, count);
    return (pfw_digest){.known = PFW_KNOWS_RANGE, .count = count, .least = least, .most = most};
}

static pfw_digest of_dur(const pfw_part *part)
{
    const pfw_entry *entry = part->entry;
    pfw_digest digest = of_range(entry->dur.least, entry->dur.most, entry->calls);

    if (part->series->flags & PFW_SERIES_AGGREGATED)
        digest.known = PFW_KNOWS_RANGE; /* a record's sum need not agree with its bounds */
    digest.known |= PFW_KNOWS_SUM | PFW_KNOWS_SQUARES | (part->has_sketch ? PFW_KNOWS_BINS : 0);
    digest.sum = entry->dur_sum;
    digest.squares = entry->dur_squares;
    digest.bins = part->bins;
    digest.bin_count = part->bin_count;
    return digest;
}

static pfw_digest of_size(const pfw_part *part)
{
    const pfw_entry *entry = part->entry;
    pfw_digest digest = of_range(entry->size.least, entry->size.most, entry->calls);

    if (part->series->flags & PFW_SERIES_AGGREGATED)
        digest.known = PFW_KNOWS_RANGE;
    digest.known |= PFW_KNOWS_SUM;
    digest.sum = entry->size_sum;
    return digest;
}

static pfw_digest of_end(const pfw_entry *entry)
{
    return (pfw_digest){.known = PFW_KNOWS_BOUNDS | PFW_KNOWS_MOST,
                        .count = entry->calls,
                        .least = entry->ts.least + entry->dur.least,
                        .most = entry->last_end};
}

static pfw_digest of_calls(const pfw_entry *entry)
{
    if (entry->calls == entry->rows)
        return pfw_digest_of_value(1, entry->rows);
    return (pfw_digest){.known = PFW_KNOWS_SUM, .count = entry->rows, .sum = entry->calls};
}

static bool lacks(unsigned flags, pfw_field_id field)
{
    switch (field) {
    case PFW_FIELD_TID:
        return !(flags & PFW_SERIES_HAS_TID);
    case PFW_FIELD_END:
        return !(flags & PFW_SERIES_HAS_DUR) || (flags & PFW_SERIES_AGGREGATED);
    case PFW_FIELD_DUR:
        return !(flags & PFW_SERIES_HAS_DUR);
    case PFW_FIELD_SIZE:
        return !(flags & PFW_SERIES_HAS_SIZE);
    case PFW_FIELD_FILE:
        return !(flags & PFW_SERIES_HAS_FILE);
    default:
        return false;
    }
}

pfw_digest pfw_digest_of_part(const pfw_part *part, pfw_field_id field, int64_t origin_ns)
{
    const pfw_entry *entry = part->entry;

    if ((int)field < PFW_SERIES_FIELD_COUNT)
        return pfw_digest_of_value(part->series->cells[field], entry->calls);
    if (lacks(part->series->flags, field))
        return pfw_digest_of_value(PFW_MISSING, 0);

    switch (field) {
    case PFW_FIELD_TID:
        return of_range(entry->tid.least, entry->tid.most, entry->calls);
    case PFW_FIELD_TS:
        return of_range(entry->ts.least, entry->ts.most, entry->calls);
    case PFW_FIELD_START:
        return of_range(entry->ts.least - origin_ns, entry->ts.most - origin_ns, entry->calls);
    case PFW_FIELD_END:
        return of_end(entry);
    case PFW_FIELD_DUR:
        return of_dur(part);
    case PFW_FIELD_SIZE:
        return of_size(part);
    case PFW_FIELD_CALLS:
        return of_calls(entry);
    default:
        return (pfw_digest){0};
    }
}

/* Whether a field of an aggregated row is about the row, not about each of its calls. */
static bool describes_row(const pfw_field *field)
{
    static const char *const endings[] = {"_cnt", "_sum", "_min", "_max"};
    const char *ending = field->key ? strrchr(field->key, '_') : NULL;

    for (size_t at = 0; ending && at < PFW_COUNT_OF(endings); at++)
        if (strcmp(ending, endings[at]) == 0)
            return true;
    return field->id == PFW_FIELD_CALLS;
}

pfw_digest pfw_digest_of_row(const pfw_aggregated *row, const pfw_field *field, pfw_cell cell)
{
    if (cell == PFW_MISSING || (field->id != PFW_FIELD_DUR && field->id != PFW_FIELD_SIZE))
        return pfw_digest_of_value(cell, describes_row(field) ? 1 : (uint64_t)row->calls);

    pfw_spread spread = field->id == PFW_FIELD_DUR ? row->dur : row->size;
    pfw_digest digest = {.known = PFW_KNOWS_ALL,
                         .count = (uint64_t)row->calls,
                         .value = cell,
                         .least = spread.least,
                         .most = spread.most,
                         .sum = spread.sum};

    pfw_squares_add_even(&digest.squares, spread.sum, row->calls);
    return digest;
}
