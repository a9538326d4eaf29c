/* The slowest single calls, and where and when each was made: those of I/O or, in a run that has
 * none, those with most self time, since the longest spans merely hold the rest. */
#include "report/kinds.h"

enum {
    SHOWN_CALLS = 10
};

pfw_status pfw_make_slowest_calls(pfw_reporter *reporter, pfw_error *error)
{
    static const char *const columns[] = {"start", "name", "rank", "process",
                                          "file",  "size", "dur"};
    const pfw_roles of_io = PFW_ROLES_OF_IO | PFW_ROLE(LIBRARY);
    bool has_io = reporter->roles & of_io;
    const pfw_expression *test =
        has_io ? pfw_reporter_roles(reporter, of_io)
        : reporter->roles & PFW_ROLE(MARK)
            ? pfw_expr_not(&reporter->tests, pfw_reporter_roles(reporter, PFW_ROLE(MARK)))
            : NULL;
    const char *time = has_io ? "dur" : "self";
    pfw_table *calls;

    PFW_TRY(pfw_reporter_keep_single(reporter, reporter->options->selection, &test, error));

    pfw_plan *plan = pfw_reporter_plan(reporter, pfw_reporter_keep_span(reporter, test));

    pfw_plan_filter(plan, pfw_expr_between(&reporter->tests, time, 1, INT64_MAX));
    pfw_plan_sort(plan, time, PFW_DESCENDING);
    pfw_plan_limit(plan, reporter->options->limit ? reporter->options->limit : SHOWN_CALLS);
    for (size_t at = 0; at < PFW_COUNT_OF(columns); at++)
        pfw_plan_project(plan, columns[at]);
    if (!has_io)
        pfw_plan_project(plan, time);
    PFW_TRY(pfw_reporter_ask(reporter, plan, &calls, error));

    const char *title = has_io ? "The slowest I/O calls" : "The slowest calls, by self time";

    pfw_reporter_section_of(reporter,
                            (pfw_section_spec){"slowest", title, .bar = time,
                                               .names_kernels = reporter->roles & PFW_ROLES_OF_GPU},
                            calls);
    return PFW_OK;
}
