#include "report/compare/change.h"

#include <math.h>

#include "stats/difference.h"

/* An outlier is this many times the slowest call of the other run. */
static const double OUTLIER_FACTOR = 3;

static pfw_summary_statistics statistics_of(const pfw_table *names, size_t side, size_t row)
{
    const size_t first = pfw_figure_column(side, 0);
    pfw_summary_statistics sample = {.count = pfw_number_at(names, first + PFW_FIGURE_COUNT, row),
                                     .mean = pfw_number_at(names, first + PFW_FIGURE_MEAN, row),
                                     .stdev = pfw_number_at(names, first + PFW_FIGURE_STDDEV, row),
                                     .max = pfw_number_at(names, first + PFW_FIGURE_MAX, row),
                                     .tick = pfw_number_at(names, first + PFW_FIGURE_UNIT, row)};

    for (size_t at = 0; at < PFW_COUNT_OF(sample.quartiles); at++)
        sample.quartiles[at] = pfw_number_at(names, first + PFW_FIGURE_QUARTILES + at, row);
    return sample;
}

/* Whether a few calls make the one slower, and by enough for the job to notice. */
static bool has_outliers(const pfw_compared_runs *runs, pfw_summary_statistics slow,
                         pfw_summary_statistics usual)
{
    double gap_ns = slow.mean - usual.mean;
    double wall_ns = fmin(runs->wall_ns[0], runs->wall_ns[1]);

    return slow.max >= OUTLIER_FACTOR * usual.max && gap_ns >= PFW_LEAST_CHANGE * usual.mean &&
           slow.quartiles[2] - usual.quartiles[2] < gap_ns / 2 &&
           gap_ns * slow.count > PFW_LEAST_CHANGE * wall_ns &&
           slow.max > PFW_LEAST_CHANGE / 10 * wall_ns;
}

/* Whether the number of calls explains more of the change in total time than their mean does. Calls
 * that only follow the number of steps do not count. */
static bool has_other_count(const pfw_compared_runs *runs, pfw_summary_statistics a,
                            pfw_summary_statistics b)
{
    const int64_t *steps = runs->steps;
    double expected = runs->is_by_step ? a.count * (double)steps[1] / (double)steps[0] : a.count;
    double more_calls = b.count - expected;

    return more_calls * (b.count - a.count) > 0 &&
           fabs(more_calls) >= PFW_LEAST_CHANGE * expected &&
           fabs(more_calls * a.mean) >= fabs((b.mean - a.mean) * b.count);
}

static pfw_change_kind classify_change(const pfw_compared_runs *runs, pfw_summary_statistics a,
                                       pfw_summary_statistics b, pfw_difference difference)
{
    double threshold = PFW_FALSE_ALARM / (2 * (double)runs->names->row_count);
    double gap_ns = b.mean - a.mean;

    if (a.count == 0 || b.count == 0)
        return a.count == 0 ? PFW_ONLY_B : PFW_ONLY_A;
    if (has_other_count(runs, a, b))
        return b.count > a.count ? PFW_MORE_CALLS : PFW_FEWER_CALLS;
    if (has_outliers(runs, b, a) || has_outliers(runs, a, b))
        return PFW_OUTLIERS;
    if (isnan(difference.p_value))
        return PFW_UNSURE;
    if (fmin(difference.p_value, difference.median_p_value) < threshold &&
        fabs(gap_ns) >= fmax(PFW_LEAST_CHANGE * fabs(a.mean), fmax(a.tick, b.tick)))
        return gap_ns > 0 ? PFW_SLOWER : PFW_FASTER;
    return PFW_NOISE;
}

pfw_change pfw_change_of(const pfw_compared_runs *runs, size_t row)
{
    pfw_summary_statistics a = statistics_of(runs->names, 0, row);
    pfw_summary_statistics b = statistics_of(runs->names, 1, row);
    bool has_means =
        pfw_cell_at(runs->names, pfw_figure_column(0, PFW_FIGURE_MEAN), row) != PFW_MISSING &&
        pfw_cell_at(runs->names, pfw_figure_column(1, PFW_FIGURE_MEAN), row) != PFW_MISSING;
    pfw_difference difference = has_means ? pfw_difference_of(a, b) : (pfw_difference){NAN, NAN, 1};
    pfw_change change = {classify_change(runs, a, b, difference), NAN, difference.effect_size};
    double gap_ns = b.mean - a.mean;

    if (has_means && (a.mean != 0 || gap_ns == 0))
        change.percent = gap_ns == 0 ? 0 : 100 * gap_ns / fabs(a.mean);
    return change;
}
