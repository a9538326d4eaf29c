/* Cuts a run into windows of time. Events are not recorded in time order, so what needs that order
 * must hold them; window by window, it holds one to four million at a time. */
#ifndef PFW_REPORT_WINDOWS_H
#define PFW_REPORT_WINDOWS_H

#include "report/reporter.h"

/* Window N is [edges_ns[N], edges_ns[N + 1]), on the trace's clock. The outer edges are INT64_MIN
 * and INT64_MAX. They last until the current report returns. */
typedef struct {
    int64_t *edges_ns;
    size_t count;
} pfw_windows;

PFW_MUST_USE pfw_status pfw_windows_cut(pfw_reporter *reporter, pfw_windows *windows,
                                        pfw_error *error);

#endif
