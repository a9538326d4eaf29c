#include "exec/aggregate/time_axis.h"

static const pfw_interval ALL_TIME = {.begin_ns = INT64_MIN, .end_ns = INT64_MAX};

static pfw_interval overlap(pfw_interval a, pfw_interval b)
{
    return (pfw_interval){.begin_ns = PFW_MAX(a.begin_ns, b.begin_ns),
                          .end_ns = PFW_MIN(a.end_ns, b.end_ns)};
}

/* "During" is a test that the event starts in the window, or else is running as it opens. */
static bool is_window(const pfw_expression *test)
{
    return test->op == PFW_OP_OR && test->children && test->children->next &&
           test->children->next->op == PFW_OP_RUNNING;
}

bool pfw_tests_only_windows(const pfw_expression *test)
{
    if (is_window(test) || test->op != PFW_OP_OR)
        return is_window(test);
    for (const pfw_expression *child = test->children; child; child = child->next)
        if (!pfw_tests_only_windows(child))
            return false;
    return test->children != NULL;
}

/* Of that first test: a range, a range for each end, or nothing. */
static pfw_interval starts_of(const pfw_expression *test, int64_t origin_ns)
{
    pfw_wide from_ns = test->field.id == PFW_FIELD_START ? origin_ns : 0;

    if (test->op == PFW_OP_AND)
        return overlap(starts_of(test->children, origin_ns),
                       starts_of(test->children->next, origin_ns));
    if (test->op != PFW_OP_RANGE)
        return (pfw_interval){0};
    return (pfw_interval){
        .begin_ns = test->least == INT64_MIN ? INT64_MIN : pfw_time_clamp(from_ns + test->least),
        .end_ns = test->most == INT64_MAX ? INT64_MAX : pfw_time_clamp(from_ns + test->most + 1)};
}

static bool intersect(pfw_intervals *set, const pfw_intervals *other)
{
    pfw_intervals outside = {0};
    pfw_intervals inside = {0};
    bool is_done = pfw_intervals_subtract(set, other, &outside) &&
                   pfw_intervals_subtract(set, &outside, &inside);

    free(outside.items);
    free(set->items);
    *set = inside;
    return is_done;
}

static bool add_windows(pfw_intervals *set, const pfw_expression *test, int64_t origin_ns);

static bool add_common_windows(pfw_intervals *set, const pfw_expression *tests, int64_t origin_ns)
{
    pfw_intervals common = {0};
    pfw_intervals own = {0};
    bool is_done = PFW_PUSH(common, ALL_TIME);

    for (const pfw_expression *test = tests; is_done && test; test = test->next) {
        own.count = 0;
        is_done = add_windows(&own, test, origin_ns) && pfw_intervals_unite(&own, 1) &&
                  intersect(&common, &own);
    }
    for (size_t at = 0; is_done && at < common.count; at++)
        is_done = PFW_PUSH(*set, common.items[at]);
    free(common.items);
    free(own.items);
    return is_done;
}

/* Any other test leaves all of time. False if memory is short. */
static bool add_windows(pfw_intervals *set, const pfw_expression *test, int64_t origin_ns)
{
    if (is_window(test))
        return PFW_PUSH(*set, starts_of(test->children, origin_ns));
    if (test->op == PFW_OP_AND)
        return add_common_windows(set, test->children, origin_ns);
    if (test->op != PFW_OP_OR)
        return PFW_PUSH(*set, ALL_TIME);

    for (const pfw_expression *child = test->children; child; child = child->next) {
        if (!add_windows(set, child, origin_ns))
            return false;
    }
    return true;
}

bool pfw_time_axis_start(pfw_time_axis *axis, const pfw_run_facts *facts,
                         const pfw_selection *selection)
{
    int64_t origin_ns = facts->origin_ns == PFW_MISSING ? 0 : facts->origin_ns;

    *axis = (pfw_time_axis){
        .bucket_key = PFW_NO_COLUMN, .key_origin_ns = origin_ns, .row_ns = facts->interval_ns};
    return add_windows(&axis->windows, pfw_selection_expression(selection), origin_ns) &&
           pfw_intervals_unite(&axis->windows, 1);
}

void pfw_time_axis_find_buckets(pfw_time_axis *axis, pfw_schema input, const pfw_grouping *grouping)
{
    for (size_t key = 0; key < grouping->key_count && !axis->bucket_ns; key++) {
        pfw_field_id field = pfw_field_named(input.items[grouping->keys[key].column].name).id;

        if (grouping->keys[key].bucket_ns > 0 &&
            (field == PFW_FIELD_START || field == PFW_FIELD_TS)) {
            axis->bucket_key = key;
            axis->bucket_ns = grouping->keys[key].bucket_ns;
            axis->key_origin_ns = field == PFW_FIELD_START ? axis->key_origin_ns : 0;
        }
    }
}

bool pfw_time_axis_is_whole(const pfw_time_axis *axis)
{
    return !axis->bucket_ns && pfw_intervals_length(&axis->windows) == UINT64_MAX;
}

size_t pfw_time_axis_window_after(const pfw_time_axis *axis, int64_t time_ns)
{
    size_t first = 0;

    for (size_t end = axis->windows.count; first < end;) {
        size_t middle = first + (end - first) / 2;

        if (axis->windows.items[middle].end_ns > time_ns)
            end = middle;
        else
            first = middle + 1;
    }
    return first;
}

pfw_interval pfw_time_axis_bucket(const pfw_time_axis *axis, int64_t time_ns)
{
    if (!axis->bucket_ns)
        return ALL_TIME;

    int64_t into_ns = pfw_time_clamp((pfw_wide)time_ns - axis->key_origin_ns) % axis->bucket_ns;
    pfw_wide begin_ns = (pfw_wide)time_ns - into_ns - (into_ns < 0 ? axis->bucket_ns : 0);

    return (pfw_interval){.begin_ns = pfw_time_clamp(begin_ns),
                          .end_ns = pfw_time_clamp(begin_ns + axis->bucket_ns)};
}

pfw_interval pfw_time_axis_uncut(const pfw_time_axis *axis, int64_t time_ns)
{
    size_t window = pfw_time_axis_window_after(axis, time_ns);

    if (window == axis->windows.count || axis->windows.items[window].begin_ns > time_ns)
        return (pfw_interval){0};
    return overlap(axis->windows.items[window], pfw_time_axis_bucket(axis, time_ns));
}

uint64_t pfw_time_axis_length(const pfw_time_axis *axis, pfw_cell key)
{
    pfw_wide begin_ns = (pfw_wide)key + axis->key_origin_ns;
    pfw_interval bucket = {.begin_ns = pfw_time_clamp(begin_ns),
                           .end_ns = pfw_time_clamp(begin_ns + axis->bucket_ns)};
    uint64_t length_ns = 0;

    for (size_t at = pfw_time_axis_window_after(axis, bucket.begin_ns);
         at < axis->windows.count && axis->windows.items[at].begin_ns < bucket.end_ns; at++) {
        pfw_interval part = overlap(axis->windows.items[at], bucket);

        length_ns += (uint64_t)part.end_ns - (uint64_t)part.begin_ns;
    }
    return length_ns;
}
