#include "stats/difference.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

/* With more degrees of freedom Student's distribution is the normal one, and GSL's series for it
 * may not converge. */
static const double MOST_FREEDOM = 1e4;

pfw_difference pfw_difference_of(pfw_summary_statistics a, pfw_summary_statistics b)
{
    double gap = b.mean - a.mean;

    if (a.count < 2 || b.count < 2)
        return (pfw_difference){NAN, NAN};
    if (a.stdev == 0 && b.stdev == 0)
        return gap == 0 ? (pfw_difference){0, 1} : (pfw_difference){NAN, 0};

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

    return (pfw_difference){gap / sqrt(pooled), 2 * tail};
}
