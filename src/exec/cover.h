/* The time that each of a few layers of events covers, for each thread or rank in turn. Events are
 * recorded in any order, so it scans a few tracks, or a part of one, at a time: memory stays flat.
 */
#ifndef PFW_EXEC_COVER_H
#define PFW_EXEC_COVER_H

#include "exec/threads.h"
#include "sketch/intervals.h"

enum {
    PFW_COVER_LAYERS = 8
};

typedef struct {
    pfw_thread thread;
    bool has_all_threads; /* or only that with this tid */
    pfw_interval span;
    uint64_t events; /* at most */
} pfw_track;

/* What covers one track during some of its span. */
typedef struct {
    pfw_interval span;
    pfw_intervals layers[PFW_COVER_LAYERS]; /* united, and inside the span */
    bool is_recorded[PFW_COVER_LAYERS];     /* if only by an event of no length */
    size_t passed[PFW_COVER_LAYERS];
} pfw_cover;

/* Adds each moment of a stretch to the time of the first layer that covers it, or else to the last
 * time. The stretches of one cover must come in order. */
void pfw_cover_measure(pfw_cover *cover, pfw_interval stretch,
                       int64_t times_ns[PFW_COVER_LAYERS + 1]);

typedef struct {
    const pfw_selection *selection;
    const pfw_expression *test; /* narrows it; aggregated rows never count */
    const pfw_track *tracks;
    size_t track_count;
    /* On any thread, of a series with its name, its cat and the columns of a thread. They give
     * track_count, and PFW_COVER_LAYERS, for none. */
    size_t (*track_of)(void *context, const pfw_resolved_series *series);
    size_t (*layer_of)(void *context, const pfw_resolved_series *series);
    /* On the caller's thread, between scans. Tracks come in order, a long one in several parts. */
    pfw_status (*visit)(void *context, size_t track, pfw_cover *cover, pfw_error *error);
    void *context;
    /* A bit for each layer that any thread fills, as a GPU's do. With one, series have their trace.
     */
    unsigned shared_layers;
} pfw_cover_request;

PFW_MUST_USE pfw_status pfw_cover_run(pfw_run *run, const pfw_cover_request *request,
                                      pfw_error *error);

#endif
