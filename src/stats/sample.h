/* Observations as distinct values with counts. A trace's clock makes ties the rule, so millions of
 * durations are often a few thousand points. */
#ifndef PFW_STATS_SAMPLE_H
#define PFW_STATS_SAMPLE_H

#include "base/array.h"

enum {
    PFW_SAMPLE_RECENT_BITS = 10
};

typedef struct {
    double value;
    double count;
    double below; /* how many observations are smaller */
} pfw_sample_point;

/* Empty when zeroed. Add, then finish; only then is it ascending, distinct and summed up. */
typedef struct {
    PFW_ARRAY(pfw_sample_point) points;
    uint32_t
        recent[1 << PFW_SAMPLE_RECENT_BITS]; /* by a value's hash, the point that may hold it */
    double count;
    double mean;
    double variance; /* divided by count, as maximum likelihood has it */
} pfw_sample;

/* False if memory is short. */
bool pfw_sample_add(pfw_sample *sample, double value, double count);
void pfw_sample_finish(pfw_sample *sample);
void pfw_sample_free(pfw_sample *sample);

/* By nearest rank, of a sample that is not empty. */
double pfw_sample_quantile(const pfw_sample *sample, double fraction);

/* The least gap between two values, of a sample with at least two: its clock's tick, or above. */
double pfw_sample_tick(const pfw_sample *sample);

/* The Kolmogorov-Smirnov distance between two samples that are not empty. */
double pfw_sample_distance(const pfw_sample *a, const pfw_sample *b);

#endif
