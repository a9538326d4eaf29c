/* When a kernel trace does not say what its CPUs did. */
#ifndef PFW_REPORT_LOSSES_H
#define PFW_REPORT_LOSSES_H

#include "report/reporter.h"

/* Empty when zeroed. It lasts until the current report returns. */
typedef struct {
    pfw_table *stretches; /* in which events were lost, by CPU and start; NULL if there are none */
    bool has_losses;
    bool lacks_places; /* of its losses, as a cut of a trace does */
    bool is_cut;
    bool lacks_clock;
    bool lacks_unit;
} pfw_losses;

typedef struct {
    int64_t begin_ns;
    int64_t end_ns;
} pfw_lost_stretch;

/* Of the traces that hold selected events. */
PFW_MUST_USE pfw_status pfw_losses_read(pfw_losses *losses, pfw_reporter *reporter,
                                        pfw_error *error);

/* Whether the CPU lost events in a stretch of time; then, from the first such moment to the last.
 */
bool pfw_losses_find(const pfw_losses *losses, size_t cpu, int64_t begin_ns, int64_t end_ns,
                     pfw_lost_stretch *found);

#endif
