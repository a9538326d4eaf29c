/* Whether the means of two samples differ by more than noise. */
#ifndef PFW_STATS_DIFFERENCE_H
#define PFW_STATS_DIFFERENCE_H

typedef struct {
    double count;
    double mean;
    double stdev; /* of the sample: divided by count - 1 */
    double quartiles[3];
    double max;
    double tick; /* the step in which values are recorded */
} pfw_summary_statistics;

/* Each is NAN where it is not defined. */
typedef struct {
    double effect_size; /* Cohen's d: b's mean less a's, in pooled deviations */
    double p_value;     /* of Welch's test, two-sided */
    /* A few very slow calls can drown a shift of all others in the mean's noise. This is of the
     * medians, with errors from the quartiles; 1 unless they moved the way that the means did. */
    double median_p_value;
} pfw_difference;

pfw_difference pfw_difference_of(pfw_summary_statistics a, pfw_summary_statistics b);

#endif
