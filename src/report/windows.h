/* Streams events one window of time after another. Events are not recorded in time order, so what
 * needs that order must hold them; by windows, it holds one to four million at a time. */
#ifndef PFW_REPORT_WINDOWS_H
#define PFW_REPORT_WINDOWS_H

#include "report/reporter.h"

typedef struct {
    pfw_query query;
    bool includes_running; /* an event comes in each window that it touches, not only its first */
    /* The window of the batches now coming, from the run's origin. The outer ends are open. */
    int64_t begin_ns;
    int64_t end_ns;
    /* Batches come one at a time, in the run's order. False means that memory is short. */
    bool (*take)(void *context, const pfw_table *batch);
    pfw_status (*end_window)(void *context, pfw_error *error);
    void *context;
} pfw_windows;

PFW_MUST_USE pfw_status pfw_windows_walk(pfw_reporter *reporter, pfw_windows *windows,
                                         pfw_error *error);

/* The same in one window, which needs no end_window. */
PFW_MUST_USE pfw_status pfw_stream_events(pfw_reporter *reporter, pfw_query query,
                                          bool (*take)(void *context, const pfw_table *batch),
                                          void *context, pfw_error *error);

#endif
