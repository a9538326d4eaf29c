/* How a field is distributed, in powers of two. */
#include "report/bins.h"
#include "report/kinds.h"
#include "report/measure.h"

static pfw_status make_histogram(pfw_reporter *reporter, pfw_error *error)
{
    pfw_field field;
    pfw_histogram bins;

    PFW_TRY(pfw_measure_parse(reporter->options, &reporter->scratch, &field, error));
    PFW_TRY(pfw_bins_count(reporter, NULL, field.name, &bins, error));

    bool is_length = field.type == PFW_TYPE_DURATION || field.type == PFW_TYPE_OFFSET;
    pfw_type type = field.type == PFW_TYPE_ANY ? PFW_TYPE_COUNT : field.type;
    const pfw_table *table =
        pfw_bins_section(reporter, pfw_reporter_format(reporter, "Events by %s", field.name),
                         is_length ? PFW_TYPE_DURATION : type, &bins);

    if (table && table->row_count == 0)
        pfw_measure_warn_empty(reporter, &field);
    return PFW_OK;
}

const pfw_report_kind PFW_HISTOGRAM_REPORT = {
    .heading = "Distribution",
    .make = make_histogram,
    .example = "run/ --op read --field size",
    .options = PFW_MEASURE_OPTIONS,
    .check = pfw_check_measure,
    .applies_to = PFW_WITH_DURATIONS,
};
