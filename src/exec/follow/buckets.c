#include "exec/follow/buckets.h"

#include "base/clock.h"
#include "base/human.h"
#include "base/notice.h"
#include "exec/follow/plan.h"
#include "model/run.h"

int64_t pfw_followed_buckets_given_ns(const pfw_followed_buckets *self)
{
    if (self->complete_ns == INT64_MIN || self->complete_ns == INT64_MAX)
        return self->complete_ns;
    return (int64_t)PFW_MAX((pfw_wide)self->complete_ns + pfw_run_describe(self->run)->origin_ns,
                            INT64_MIN);
}

int64_t pfw_followed_buckets_first_needed_ns(const pfw_followed_buckets *self)
{
    return (int64_t)PFW_MAX((pfw_wide)pfw_followed_buckets_given_ns(self) -
                                pfw_run_describe(self->run)->interval_ns,
                            INT64_MIN);
}

static pfw_status give_late_events(pfw_followed_buckets *self, const pfw_address_ranges *rows,
                                   pfw_follow_table *into, pfw_error *error)
{
    pfw_table *bounds;

    PFW_TRY(pfw_ask_rows(self->run, self->plan->selection, rows,
                         (pfw_stage){.aggregates = "min:start,max:dur"}, &bounds, error));

    pfw_cell first_ns = bounds->columns[0].cells[0];
    self->longest_ns = PFW_MAX(self->longest_ns, bounds->columns[1].cells[0]);
    pfw_table_close(bounds);
    if (first_ns == PFW_MISSING || first_ns >= self->complete_ns)
        return PFW_OK;

    if (!self->has_told_late)
        pfw_notice(&self->run->options,
                   "an event that starts at %s came after its bucket; such a bucket is given "
                   "again, with its late events alone",
                   pfw_human_time((double)first_ns).text);
    self->has_told_late = true;
    return pfw_follow_table_add(into, self->run,
                                pfw_plan_on_buckets(self->plan, rows, INT64_MIN, self->complete_ns),
                                error);
}

/* The start of the first bucket that may yet gain events. An event is written when it ends, and an
 * aggregated row when its interval does, so the watermark is taken back by their lengths. */
static int64_t first_incomplete_ns(const pfw_followed_buckets *self, int64_t watermark_ns,
                                   int64_t held_ns)
{
    const pfw_run_facts *facts = pfw_run_describe(self->run);
    int64_t width_ns = self->width_ns;

    if (watermark_ns == INT64_MAX)
        return INT64_MAX;
    if (watermark_ns == INT64_MIN || facts->origin_ns == PFW_MISSING)
        return INT64_MIN;

    int64_t length_ns = PFW_MIN(self->longest_ns, PFW_MAX(width_ns, PFW_SECOND_NS));
    pfw_wide time_ns = (pfw_wide)watermark_ns - PFW_MAX(length_ns, facts->interval_ns);
    pfw_wide start_ns = PFW_MIN(time_ns, held_ns) - facts->origin_ns;

    return (int64_t)PFW_MAX(start_ns - (start_ns % width_ns + width_ns) % width_ns, INT64_MIN);
}

pfw_status pfw_followed_buckets_give(pfw_followed_buckets *self, const pfw_given_rows *given,
                                     int64_t watermark_ns, int64_t held_ns, pfw_follow_table *into,
                                     pfw_error *error)
{
    if (given->offered.count)
        PFW_TRY(give_late_events(self, &given->offered, into, error));

    int64_t end_ns = first_incomplete_ns(self, watermark_ns, held_ns);
    if (end_ns <= self->complete_ns)
        return PFW_OK;

    pfw_address_ranges rows = {0};
    pfw_status status = pfw_given_rows_list(given, PFW_CHUNKS_UNSPENT, &rows, error);

    if (status == PFW_OK)
        status = pfw_follow_table_add(
            into, self->run, pfw_plan_on_buckets(self->plan, &rows, self->complete_ns, end_ns),
            error);
    if (status == PFW_OK)
        self->complete_ns = end_ns;
    free(rows.items);
    return status;
}
