/* The figures of two runs, side by side. */
#ifndef PFW_REPORT_COMPARE_RUNS_H
#define PFW_REPORT_COMPARE_RUNS_H

#include "report/reporter.h"

/* The keys of a name. Names that end in #N are one, whose text stops after the #. */
enum {
    PFW_COMPARED_CAT,
    PFW_COMPARED_NAME,
    PFW_COMPARED_IS_NUMBERED,
    PFW_COMPARED_KEYS
};

/* Then come these for A, and again for B. All are missing in a run that lacks the name. */
typedef enum {
    PFW_FIGURE_COUNT,
    PFW_FIGURE_MEAN,
    PFW_FIGURE_P99,
    PFW_FIGURE_STDDEV,
    PFW_FIGURE_MAX,
    PFW_FIGURE_UNIT,
    PFW_FIGURE_QUARTILES,
    PFW_FIGURE_SELF = PFW_FIGURE_QUARTILES + 3, /* in all, inside the windows */
    PFW_FIGURES
} pfw_figure;

/* A time that a run does not tell is NAN. */
typedef struct {
    const pfw_table *names;
    double wall_ns[2];
    double step_ns[2]; /* the mean */
    int64_t steps[2];  /* over all ranks */
    bool has_profile;  /* whose wall time includes the start of the profiler */
    bool is_by_step; /* the runs take different numbers of steps, so their wall times say little */
    bool is_step_time; /* the slowdown is that of a step */
    double slowdown;   /* of the job, as a share of A; NAN if it is not known */
} pfw_compared_runs;

PFW_MUST_USE pfw_status pfw_compare_runs(pfw_reporter *reporter, pfw_compared_runs *runs,
                                         pfw_error *error);

static inline size_t pfw_figure_column(size_t side, pfw_figure figure)
{
    return PFW_COMPARED_KEYS + side * PFW_FIGURES + figure;
}

#endif
