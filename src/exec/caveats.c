#include "exec/caveats.h"

#include "trace/series.h"

static bool is_unknown(pfw_field_id field, unsigned flags)
{
    return field == PFW_FIELD_END || (field == PFW_FIELD_FILE && !(flags & PFW_SERIES_HAS_FILE));
}

static bool is_mean(pfw_field_id field, unsigned flags)
{
    return (field == PFW_FIELD_DUR && (flags & PFW_SERIES_HAS_DUR)) ||
           (field == PFW_FIELD_SIZE && (flags & PFW_SERIES_HAS_SIZE));
}

static unsigned of_key(pfw_field_id field, unsigned flags)
{
    if (is_unknown(field, flags))
        return PFW_CAVEAT_DROPPED;
    return is_mean(field, flags) ? PFW_CAVEAT_ESTIMATED : 0;
}

static unsigned of_measure(const pfw_request *request, pfw_measure measure, unsigned flags)
{
    if (measure.keeps == PFW_KEEP_CALLS)
        return 0;

    pfw_field_id field = request->fields.items[measure.field].id;
    bool is_recorded = measure.keeps == PFW_KEEP_SUM || measure.keeps == PFW_KEEP_LEAST ||
                       measure.keeps == PFW_KEEP_MOST;
    bool is_rough = field == PFW_FIELD_SIZE && (flags & PFW_SERIES_ROUGH_SIZE);

    if (measure.keeps == PFW_KEEP_INTERVALS || is_unknown(field, flags))
        return PFW_CAVEAT_LEFT_OUT;
    return is_mean(field, flags) && (is_rough || !is_recorded) ? PFW_CAVEAT_ESTIMATED : 0;
}

unsigned pfw_caveats_of_column(const pfw_request *request, size_t column, unsigned flags)
{
    if (!(flags & PFW_SERIES_AGGREGATED))
        return 0;
    if (column < request->keys.count)
        return of_key(request->fields.items[request->keys.items[column]].id, flags);

    size_t measure = request->aggregates.items[column - request->keys.count].measure;
    return of_measure(request, request->measures.items[measure], flags);
}

unsigned pfw_caveats_of_series(const pfw_request *request, unsigned flags)
{
    unsigned caveats = 0;

    if (!(flags & PFW_SERIES_AGGREGATED))
        return 0;
    for (size_t column = 0; column < request->columns.count; column++)
        caveats |= pfw_caveats_of_column(request, column, flags);
    return caveats & PFW_CAVEAT_DROPPED ? PFW_CAVEAT_DROPPED | PFW_CAVEAT_LEFT_OUT : caveats;
}
