/* Splits the time of threads among layers of events, so that each moment counts once: for the first
 * layer that covers it. Only a bounded number of events is held at a time. */
#ifndef PFW_EXEC_COVER_H
#define PFW_EXEC_COVER_H

#include "exec/threads.h"
#include "sketch/intervals.h"

enum {
    PFW_COVER_LAYERS = 6
};

typedef struct {
    pfw_thread thread; /* no two tracks are of one process */
    pfw_interval span;
    uint64_t events; /* at most */
} pfw_track;

/* What covers one track during some of its span. */
typedef struct {
    pfw_interval span;
    pfw_intervals layers[PFW_COVER_LAYERS]; /* united */
    size_t passed[PFW_COVER_LAYERS];
} pfw_cover;

/* Adds each moment of a stretch to the time of its layer, or to the last time if it has none. The
 * stretches of one cover must come in order. */
void pfw_cover_measure(pfw_cover *cover, pfw_interval stretch,
                       int64_t times_ns[PFW_COVER_LAYERS + 1]);

typedef struct {
    const pfw_selection *selection;
    const pfw_expression *test; /* narrows it, and drops aggregated rows */
    const pfw_track *tracks;
    size_t track_count;
    /* Of a series with its name and cat; PFW_COVER_LAYERS for none. On any thread. */
    size_t (*layer_of)(void *context, const pfw_resolved_series *series);
    /* On the caller's thread, between scans. Tracks come in order, a long one in several parts. */
    pfw_status (*visit)(void *context, size_t track, pfw_cover *cover, pfw_error *error);
    void *context;
} pfw_cover_request;

PFW_MUST_USE pfw_status pfw_cover_run(pfw_run *run, const pfw_cover_request *request,
                                      pfw_error *error);

#endif
