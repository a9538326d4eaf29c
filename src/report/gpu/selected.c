#include "report/gpu/selected.h"

#include "exec/aggregate/time_axis.h"
#include "expr/selection.h"

/* The first of the tests that the selection joins with "and". */
static const pfw_expression *first_test(const pfw_reporter *reporter)
{
    const pfw_expression *root = pfw_selection_expression(reporter->options->selection);

    return root->op == PFW_OP_AND ? root->children : root;
}

bool pfw_selects_windows(const pfw_reporter *reporter)
{
    for (const pfw_expression *test = first_test(reporter); test; test = test->next)
        if (pfw_tests_only_windows(test))
            return true;
    return false;
}

pfw_plan *pfw_plan_without_windows(const pfw_reporter *reporter)
{
    if (!pfw_selects_windows(reporter))
        return pfw_reporter_plan(reporter, NULL);

    pfw_plan *plan = pfw_plan_open(NULL);

    for (const pfw_expression *test = first_test(reporter); test; test = test->next)
        if (!pfw_tests_only_windows(test))
            pfw_plan_filter(plan, test);
    return plan;
}

const pfw_expression *pfw_gpu_work_test(pfw_reporter *reporter)
{
    return pfw_reporter_keep_span(reporter, pfw_reporter_roles(reporter, PFW_ROLES_OF_GPU));
}

bool pfw_selects_profile(const pfw_reporter *reporter)
{
    for (size_t row = 0; row < reporter->totals->row_count; row++) {
        pfw_cell cat = pfw_cell_at(reporter->totals, PFW_TOTALS_CAT, row);

        if (pfw_cell_is(reporter->texts, cat, "cuda_runtime") ||
            (pfw_cell_is_text(cat) &&
             pfw_torch_part_of(pfw_texts_get(reporter->texts, cat), PFW_LITERAL(""))))
            return true;
    }
    return false;
}

/* Between two ranges of starts or of steps, a GPU runs work that is not selected. DFTracer's steps
 * start anew in each epoch. */
bool pfw_selects_all_work(const pfw_reporter *reporter)
{
    const unsigned places =
        1U << PFW_FLAG_TRACE | 1U << PFW_FLAG_HOST | 1U << PFW_FLAG_RANK | 1U << PFW_FLAG_DURING;
    unsigned ranges =
        1U << PFW_FLAG_TS | 1U << (pfw_selects_profile(reporter) ? PFW_FLAG_STEP : PFW_FLAG_EPOCH);
    size_t count;
    const pfw_setting *settings = pfw_selection_settings(reporter->options->selection, &count);

    for (size_t at = 0; at < count; at++) {
        unsigned flag = 1U << settings[at].flag;

        if (!(places & flag) && (!(ranges & flag) || strchr(settings[at].value, ',')))
            return false;
        ranges &= ~flag;
    }
    return true;
}
