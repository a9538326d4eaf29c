#include "exec/field_statistics.h"

#include "expr/value.h"
#include "scan/derived.h"

static void set_value(pfw_field_statistics *statistics, pfw_cell value)
{
    statistics->known = PFW_HAS_VALUE;
    statistics->value = value;
}

static void set_range(pfw_field_statistics *statistics, pfw_bounds bounds)
{
    statistics->known = PFW_HAS_LEAST | PFW_HAS_MOST;
    statistics->least = bounds.least;
    statistics->most = bounds.most;
    if (bounds.least == bounds.most) {
        statistics->known |= PFW_HAS_VALUE;
        statistics->value = bounds.least;
    }
}

static void set_amounts(pfw_field_statistics *statistics, const pfw_part *part, pfw_bounds bounds,
                        pfw_wide sum)
{
    set_range(statistics, bounds);
    if (part->series->flags & PFW_SERIES_AGGREGATED)
        statistics->known &= ~(unsigned)PFW_HAS_VALUE; /* a record's sum may belie its bounds */
    statistics->known |= PFW_HAS_SUM;
    statistics->sum = sum;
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

static void of_own_field(const pfw_part *part, pfw_field_id field, int64_t origin_ns,
                         pfw_field_statistics *statistics)
{
    const pfw_entry *entry = part->entry;

    switch (field) {
    case PFW_FIELD_TID:
        set_range(statistics, entry->tid);
        break;
    case PFW_FIELD_TS:
        set_range(statistics, entry->ts);
        break;
    case PFW_FIELD_START:
        set_range(statistics,
                  (pfw_bounds){entry->ts.least - origin_ns, entry->ts.most - origin_ns});
        break;
    case PFW_FIELD_END:
        statistics->known = PFW_HAS_MOST;
        statistics->most = entry->last_end;
        break;
    case PFW_FIELD_DUR:
        set_amounts(statistics, part, entry->dur, entry->dur_sum);
        statistics->known |= PFW_HAS_SQUARES;
        statistics->known |=
            part->has_sketch && !(statistics->known & PFW_HAS_VALUE) ? PFW_HAS_BINS : 0;
        statistics->squares = entry->dur_squares;
        break;
    case PFW_FIELD_SIZE:
        set_amounts(statistics, part, entry->size, entry->size_sum);
        break;
    case PFW_FIELD_CALLS:
        statistics->known = PFW_HAS_SUM | (entry->calls == entry->rows ? PFW_HAS_VALUE : 0);
        statistics->count = entry->rows;
        statistics->value = 1;
        statistics->sum = entry->calls;
        break;
    default:
        break;
    }
}

/* A derived column's bounds may be wider than its values, so only a constant says much. */
static void of_derived(const pfw_part *part, const pfw_field *field,
                       pfw_field_statistics *statistics)
{
    const pfw_column_summary *column = pfw_part_derived(part, field);
    pfw_cell cell = PFW_MISSING;

    if (!column || (pfw_column_is_constant(column, &cell) && pfw_cell_is_integer(cell)))
        set_value(statistics, cell);
    else if (column->flags & PFW_COLUMN_IS_STORED) /* it is the events' dur */
        set_amounts(statistics, part, part->entry->dur, part->entry->dur_sum);
}

void pfw_statistics_of_part(const pfw_part *part, const pfw_field *field, int64_t origin_ns,
                            pfw_field_statistics *statistics)
{
    statistics->known = 0;
    statistics->count = part->entry->calls;
    if (!field)
        return;
    if ((int)field->id < PFW_SERIES_FIELD_COUNT)
        set_value(statistics, part->series->cells[field->id]);
    else if (lacks(part->series->flags, field->id))
        set_value(statistics, PFW_MISSING);
    else if (pfw_field_is_derived(field->id))
        of_derived(part, field, statistics);
    else
        of_own_field(part, field->id, origin_ns, statistics);
}

static bool best_of_field(const pfw_part *part, const pfw_field *field, bool is_descending,
                          int64_t origin_ns, pfw_cell *best)
{
    pfw_field_statistics statistics;

    /* Nothing holds an aggregated row's mean size within the bounds that it records. */
    if (!field || ((part->series->flags & PFW_SERIES_AGGREGATED) && field->id == PFW_FIELD_SIZE))
        return false;

    pfw_statistics_of_part(part, field, origin_ns, &statistics);
    if (statistics.known & (is_descending ? PFW_HAS_MOST : PFW_HAS_LEAST))
        *best = is_descending ? statistics.most : statistics.least;
    else if (statistics.known & PFW_HAS_VALUE)
        *best = statistics.value;
    else if (field->id == PFW_FIELD_END) /* the earliest end is not stored, but none is earlier */
        *best = part->entry->ts.least + part->entry->dur.least;
    else if (field->id == PFW_FIELD_SELF)
        *best = is_descending ? pfw_part_derived(part, field)->numbers.most
                              : pfw_part_derived(part, field)->numbers.least;
    else
        return false;
    return true;
}

typedef struct {
    const pfw_part *part;
    const pfw_plan_column *columns;
    int64_t origin_ns;
} part_columns;

static pfw_status find_range(const void *context, const pfw_evaluation *evaluation, size_t column,
                             pfw_range *range)
{
    const part_columns *self = context;
    const pfw_field *field = self->columns[column].field;
    pfw_bounds ends;

    if (!field || field->type == PFW_TYPE_TEXT ||
        !best_of_field(self->part, field, false, self->origin_ns, &ends.least) ||
        !best_of_field(self->part, field, true, self->origin_ns, &ends.most))
        return PFW_OK;
    return pfw_range_between(evaluation, ends, false, range);
}

/* Its least and most cells. What fails here is left to the rows, where the failure is reported. */
static bool ends_of_value(const part_columns *columns, const pfw_value *value, pfw_cell ends[2],
                          bool *may_be_missing)
{
    pfw_arena scratch = {0};
    pfw_error ignored;
    pfw_range range;
    bool is_known = pfw_value_range(&(pfw_evaluation){.scratch = &scratch, &ignored}, value,
                                    &(pfw_column_ranges){find_range, columns}, &range) == PFW_OK &&
                    range.is_known && !range.ends.scale;

    for (size_t end = 0; is_known && end < 2; end++) {
        ends[end] = pfw_vector_cell(&range.ends, end);
        is_known = !pfw_cell_is_text(ends[end]);
    }
    *may_be_missing = !is_known || range.may_be_missing;
    pfw_arena_free(&scratch);
    return is_known;
}

/* A part's events lie close together in time and in little else, so only then is this worth a try.
 */
bool pfw_part_computed_key(const pfw_part *part, const pfw_plan_column *column, int64_t origin_ns,
                           pfw_cell *key)
{
    const pfw_field_set starts = PFW_FIELD_BIT(PFW_FIELD_TS) | PFW_FIELD_BIT(PFW_FIELD_START);
    pfw_cell ends[2];
    bool may_be_missing;

    if (!column->value || pfw_column_fields(column) & ~starts ||
        !ends_of_value(&(part_columns){part, column->inputs, origin_ns}, column->value, ends,
                       &may_be_missing))
        return false;
    *key = ends[0];
    return !may_be_missing && ends[0] == ends[1] && !pfw_type_is_real(column->type);
}

bool pfw_part_best_cell(const pfw_part *part, const pfw_plan_column *column, bool is_descending,
                        int64_t origin_ns, pfw_cell *best)
{
    pfw_cell ends[2];
    bool may_be_missing;

    if (!column->value)
        return best_of_field(part, column->field, is_descending, origin_ns, best);
    if (part->series->flags & PFW_SERIES_AGGREGATED ||
        !ends_of_value(&(part_columns){part, column->inputs, origin_ns}, column->value, ends,
                       &may_be_missing))
        return false;
    *best = ends[is_descending];
    return true;
}

bool pfw_field_describes_row(const pfw_field *field)
{
    static const char *const endings[] = {"_cnt", "_sum", "_min", "_max"};
    const char *ending = field->key ? strrchr(field->key, '_') : NULL;

    for (size_t at = 0; ending && at < PFW_COUNT_OF(endings); at++)
        if (strcmp(ending, endings[at]) == 0)
            return true;
    return field->id == PFW_FIELD_CALLS;
}

void pfw_statistics_of_row(const pfw_aggregated *row, const pfw_field *field, pfw_cell cell,
                           pfw_field_statistics *statistics)
{
    *statistics = (pfw_field_statistics){
        .known = PFW_HAS_VALUE,
        .count = field && pfw_field_describes_row(field) ? 1 : (uint64_t)row->calls,
        .value = cell};
    if (!field || (field->id != PFW_FIELD_DUR && field->id != PFW_FIELD_SIZE))
        return;

    pfw_spread spread = field->id == PFW_FIELD_DUR ? row->dur : row->size;
    statistics->known |= PFW_HAS_LEAST | PFW_HAS_MOST | PFW_HAS_SUM | PFW_HAS_SQUARES;
    statistics->least = spread.least;
    statistics->most = spread.most;
    statistics->sum = spread.sum;
    pfw_squares_add_even(&statistics->squares, spread.sum, row->calls);
}
