#include "report/io/tables.h"

#include "base/texts.h"
#include "trace/calls.h"

const char *pfw_io_spell_calls(pfw_reporter *reporter, const char *list)
{
    const pfw_table *totals = reporter->totals;
    pfw_buffer text = {0};

    /* A variant differs from its call by letters, digits and underscores, so it needs no quotes. */
    pfw_buffer_format(&text, "name in (%s", list);
    for (size_t row = 0; row < totals->row_count; row++) {
        pfw_cell name = pfw_cell_at(totals, PFW_TOTALS_NAME, row);

        if (pfw_cell_is_text(name) && pfw_call_is_among(pfw_texts_get(totals->texts, name), list))
            pfw_buffer_format(&text, ",%s", pfw_texts_get(totals->texts, name).data);
    }
    pfw_buffer_add_byte(&text, ')');
    return pfw_reporter_keep(reporter, &text);
}

pfw_status pfw_io_warn_of_no_calls(pfw_reporter *reporter, pfw_error *error)
{
    pfw_table *all;

    PFW_TRY(pfw_reporter_ask(
        reporter, PFW_STAGES(pfw_plan_open(NULL), {.where = PFW_IS_IO, .aggregates = "count"}),
        &all, error));
    if (pfw_cell_at(all, 0, 0) == 0)
        pfw_reporter_note(reporter, PFW_NOTE_WARNING, "%s", PFW_NO_IO_CALLS);
    else
        pfw_reporter_note(reporter, PFW_NOTE_WARNING,
                          "the selection leaves out all of the run's I/O calls (%s)",
                          pfw_reporter_shown(reporter, all, 0, 0));
    return PFW_OK;
}
