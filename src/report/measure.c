#include "report/measure.h"

const pfw_report_option PFW_MEASURE_OPTIONS[] = {
    {"field", "FIELD", PFW_REPORT_TEXT, PFW_REPORT_MEMBER(field),
     "dur (the default), size, args.KEY"},
    {0},
};

pfw_status pfw_measure_parse(const pfw_report_options *options, pfw_arena *storage,
                             pfw_field *field, pfw_error *error)
{
    PFW_TRY(pfw_field_parse(pfw_bytes_of(options->field ? options->field : "dur"), storage, field,
                            error));
    if (field->type == PFW_TYPE_TEXT || field->type == PFW_TYPE_ID)
        return pfw_fail(error, PFW_USAGE,
                        "--field: '%s' is no quantity; use dur, size or an argument, as in "
                        "args.count",
                        field->name);
    return PFW_OK;
}

pfw_status pfw_check_measure(const pfw_report_options *options, pfw_error *error)
{
    pfw_arena storage = {0};
    pfw_field field;
    pfw_status status = pfw_measure_parse(options, &storage, &field, error);

    pfw_arena_free(&storage);
    return status;
}

void pfw_measure_warn_empty(pfw_reporter *reporter, const pfw_field *field)
{
    bool is_argument = field->id == PFW_FIELD_SIZE || field->id == PFW_FIELD_ARGUMENT;

    if (reporter->totals->row_count > 0)
        pfw_reporter_note(
            reporter, PFW_NOTE_WARNING, "no selected event has a number in %s%s", field->name,
            is_argument ? "; if the trace has no arguments, " PFW_RECORD_ARGUMENTS : "");
}
