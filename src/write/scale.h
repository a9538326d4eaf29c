/* An axis of values, with round ticks. */
#ifndef PFW_WRITE_SCALE_H
#define PFW_WRITE_SCALE_H

#include "base/human.h"
#include "pfw/table.h"

typedef struct {
    pfw_type type;
    double tick;
    int first; /* the multiple of that at which it starts */
    int steps; /* from there to the last */
} pfw_scale;

/* It holds these finite values and 0, in about five steps that are round in their labels' unit. */
pfw_scale pfw_scale_fit(pfw_type type, double least, double most);

/* The least of 1, 2 or 5 times a power of ten that is not below a finite number above 0. */
double pfw_round_step(double least);

static inline double pfw_scale_tick(const pfw_scale *scale, int step)
{
    return (scale->first + step) * scale->tick;
}

/* 0 at the first tick, and 1 at the last. */
static inline double pfw_scale_share(const pfw_scale *scale, double value)
{
    return (value / scale->tick - scale->first) / scale->steps;
}

/* With its unit. */
pfw_human pfw_scale_label(pfw_type type, double value);

#endif
