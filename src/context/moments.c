#include "context/moments.h"

#include "pfw/run.h"

int64_t pfw_moment_of_field(pfw_field field, const pfw_run *run)
{
    int64_t origin_ns = pfw_run_describe(run)->origin_ns;
    pfw_field_id clock;
    int64_t moment_ns = pfw_field_moment(field, &clock);

    if (clock == PFW_FIELD_TS || origin_ns == PFW_MISSING)
        return moment_ns;
    return __builtin_add_overflow(moment_ns, origin_ns, &moment_ns) ? INT64_MAX : moment_ns;
}

static pfw_wide length_of(pfw_bounds bounds)
{
    return (pfw_wide)bounds.most - bounds.least;
}

/* A long event can pass two tests at moments far apart, so a conjunction takes the narrowest. */
static pfw_bounds moments_of_children(const pfw_test *test, const pfw_run *run)
{
    pfw_bounds all = test->op == PFW_OP_AND ? PFW_ALL_TIME : PFW_NO_BOUNDS;

    for (size_t at = 0; at < test->child_count; at++) {
        pfw_bounds one = pfw_moments_of_test(&test->children[at], run);

        if (test->op == PFW_OP_OR)
            pfw_bounds_add(&all, one);
        else if (length_of(one) < length_of(all))
            all = one;
    }
    return all;
}

pfw_bounds pfw_moments_of_test(const pfw_test *test, const pfw_run *run)
{
    if (test->op == PFW_OP_AND || test->op == PFW_OP_OR)
        return moments_of_children(test, run);
    if (test->op == PFW_OP_RUNNING)
        return (pfw_bounds){test->range.least, test->range.least};
    if (test->op == PFW_OP_RANGE && test->field == PFW_FIELD_TS)
        return test->range;
    if (test->op != PFW_OP_RANGE || test->field != PFW_FIELD_INNERMOST)
        return PFW_ALL_TIME;

    int64_t moment_ns = pfw_moment_of_field(test->expression->field, run);
    return (pfw_bounds){moment_ns, moment_ns};
}
