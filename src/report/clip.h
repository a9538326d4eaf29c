/* The parts of the selected events that lie inside the selection's windows. All that these give
 * lasts until the current report returns. */
#ifndef PFW_REPORT_CLIP_H
#define PFW_REPORT_CLIP_H

#include "exec/aggregate/time_axis.h"
#include "report/reporter.h"

typedef struct {
    pfw_time_axis axis; /* without buckets */
    bool cuts_events;   /* a selected event crosses the edge of a window */
    /* Expressions for an event's dur and size inside the windows. */
    const char *time;
    const char *bytes;
} pfw_clip;

PFW_MUST_USE pfw_status pfw_clip_start(pfw_reporter *reporter, pfw_clip *clip, pfw_error *error);

/* The same, and sets time and bytes. */
PFW_MUST_USE pfw_status pfw_clip_start_with_sums(pfw_reporter *reporter, pfw_clip *clip,
                                                 pfw_error *error);

/* For a clip that cuts events: what lies outside the windows, of the reporter's selection or one
 * that narrows it. */
enum {
    PFW_OUTSIDE_CAT,
    PFW_OUTSIDE_NAME,
    PFW_OUTSIDE_STACK,
    PFW_OUTSIDE_DUR, /* the columns are named as the fields */
    PFW_OUTSIDE_SELF,
    PFW_OUTSIDE_SIZE
};

PFW_MUST_USE pfw_status pfw_clip_outside(pfw_reporter *reporter, const pfw_clip *clip,
                                         const pfw_selection *selection, pfw_table **outside,
                                         pfw_error *error);

typedef struct {
    pfw_interval bounds; /* from the first start to the last end, within the outer windows */
    pfw_cell length_ns;  /* of its part inside the windows; missing if there is no event */
    bool has_aggregated_rows;
} pfw_span;

/* Of the events that pass, without strays. An aggregated row covers its interval. The key is an
 * expression or NULL; each of its values has a span, and this is the longest. */
PFW_MUST_USE pfw_status pfw_clip_span(pfw_reporter *reporter, const pfw_clip *clip,
                                      const pfw_expression *test, const char *key, pfw_span *span,
                                      pfw_error *error);

/* How much of an interval lies in a united set. */
pfw_wide pfw_time_inside(const pfw_intervals *set, int64_t begin_ns, int64_t end_ns);

/* Whether one folder holds several jobs, whose span is then no job's wall time. */
bool pfw_folder_has_several_jobs(const pfw_run *run);

#endif
