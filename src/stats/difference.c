#include "stats/difference.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

/* With more degrees of freedom Student's distribution is the normal one, and GSL's series for it
 * may not converge. */
static const double MOST_FREEDOM = 1e4;

/* Quartiles of fewer values say little about the error of their median. */
static const double FEWEST_FOR_MEDIANS = 30;

/* A median's standard error is about this times the interquartile range over the root of the count:
 * 1.25 deviations, at 1.35 deviations to the range. */
static const double MEDIAN_ERROR = 0.93;

static double median_p_value(const pfw_summary_statistics *a, const pfw_summary_statistics *b)
{
    double gap = b->quartiles[1] - a->quartiles[1];
    double range_a = a->quartiles[2] - a->quartiles[0];
    double range_b = b->quartiles[2] - b->quartiles[0];

    /* Without a range, the values are within one tick of the clock. */
    if (fmin(a->count, b->count) < FEWEST_FOR_MEDIANS || fmin(range_a, range_b) == 0 ||
        gap * (b->mean - a->mean) <= 0)
        return 1;

    double noise = range_a * range_a / a->count + range_b * range_b / b->count;

    return 2 * gsl_cdf_ugaussian_Q(fabs(gap) / (MEDIAN_ERROR * sqrt(noise)));
}

pfw_difference pfw_difference_of(pfw_summary_statistics a, pfw_summary_statistics b)
{
    double gap = b.mean - a.mean;

    if (a.count < 2 || b.count < 2)
        return (pfw_difference){NAN, NAN, 1};
    if (a.stdev == 0 && b.stdev == 0)
        return gap == 0 ? (pfw_difference){0, 1, 1} : (pfw_difference){NAN, 0, 1};

    double pooled = ((a.count - 1) * a.stdev * a.stdev + (b.count - 1) * b.stdev * b.stdev) /
                    (a.count + b.count - 2);
    double noise_a = a.stdev * a.stdev / a.count;
    double noise_b = b.stdev * b.stdev / b.count;
    double noise = noise_a + noise_b;
    double freedom =
        noise * noise / (noise_a * noise_a / (a.count - 1) + noise_b * noise_b / (b.count - 1));
    double score = fabs(gap) / sqrt(noise);
    double tail =
        freedom > MOST_FREEDOM ? gsl_cdf_ugaussian_Q(score) : gsl_cdf_tdist_Q(score, freedom);

    return (pfw_difference){gap / sqrt(pooled), 2 * tail, median_p_value(&a, &b)};
}
