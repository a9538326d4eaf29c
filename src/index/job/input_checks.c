#include "index/job/input_checks.h"

#include "index/format/overview.h"
#include "trace/input_problems.h"
#include "trace/process_facts.h"

static void add_problem(pfw_buffer *out, size_t trace, pfw_bytes value)
{
    pfw_buffer text = {0};
    pfw_problem found;

    pfw_buffer_add(&text, value);
    if (pfw_buffer_string(&text) && pfw_input_problem_parse(text.data, &found))
        pfw_overview_put_problem(
            out, &(pfw_overview_problem){found.kind, trace, "", found.count, found.cause});
    out->failed |= text.failed;
    pfw_buffer_free(&text);
}

void pfw_check_inputs(const pfw_indexed_trace *traces, size_t trace_count, pfw_buffer *out)
{
    for (size_t trace = 0; trace < trace_count; trace++) {
        const pfw_trace_record *record = traces[trace].record;

        for (size_t at = 0; at < record->extent_count; at++) {
            pfw_wire in = pfw_wire_over(record->extents[at].processes);

            for (pfw_process_fact fact = {0}; pfw_process_fact_next(&in, &fact);) {
                if (fact.flags & PFW_FACT_OF_INPUT_PROBLEM)
                    add_problem(out, trace, fact.name);
            }
        }
    }
}
