/* How a field is distributed, in powers of two. */
#include "report/bins.h"
#include "report/makers.h"
#include "report/measure.h"

pfw_status pfw_make_histogram(pfw_draft *draft, pfw_error *error)
{
    pfw_field field;
    pfw_bins bins;

    PFW_TRY(pfw_measure_parse(draft->options, &draft->scratch, &field, error));
    PFW_TRY(pfw_bins_scan(draft, draft->options->selection, field, &bins, error));

    bool is_length = field.type == PFW_TYPE_DURATION || field.type == PFW_TYPE_OFFSET;
    pfw_type type = field.type == PFW_TYPE_ANY ? PFW_TYPE_COUNT : field.type;
    const pfw_table *table =
        pfw_bins_section(draft, pfw_draft_format(draft, "Events by %s", field.name),
                         is_length ? PFW_TYPE_DURATION : type, &bins);

    if (table && table->row_count == 0)
        pfw_measure_warn_empty(draft, &field);
    return PFW_OK;
}
