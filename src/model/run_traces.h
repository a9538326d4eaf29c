/* A run's members, and the records of its traces. Code outside the model includes run.h. */
#ifndef PFW_MODEL_RUN_TRACES_H
#define PFW_MODEL_RUN_TRACES_H

#include <pthread.h>

#include "base/texts.h"
#include "index/refresh/index.h"

/* What higher layers find by a scan of the whole run, and leave with it. */
typedef enum {
    PFW_CACHED_NESTING_ORDER,
    PFW_CACHED_PROGRAMS,
    PFW_CACHED_EPOCHS,
    PFW_CACHED_STEPS,
    PFW_CACHED_SWEEPS,
    PFW_CACHED_COUNT
} pfw_cached_id;

typedef struct {
    void *value;
    void (*close)(void *value);
} pfw_cached;

struct pfw_run {
    pfw_run_options options;
    pfw_index index;
    pfw_shifts shifts; /* see shifts.h */
    pfw_texts *texts;
    struct pfw_names *names;
    struct pfw_ranks *ranks;
    pfw_path_dictionary *paths; /* in storage; NULL until a scan needs them. Set under the lock */
    struct pfw_run_paths *paths_room;    /* holds them, and serves again once the run has changed */
    pfw_cached cached[PFW_CACHED_COUNT]; /* set under the lock too */
    pfw_arena storage;

    _Atomic bool is_stopping;     /* a cursor is being closed, so its work counts as cancelled */
    _Atomic bool has_own_kernels; /* a report found that its category kernel is not a GPU's */

    pthread_mutex_t lock;
    PFW_ARRAY(size_t) trace_of_text; /* by text number, for the cells of the field trace */
};

/* With no_refresh, a run of many traces reads its catalog a page at a time. A trace that a scan has
 * reached is loaded. Before any other is given to a function of the model, load it with one of
 * these two. They are safe on any thread, cost next to nothing once it is loaded, and may give
 * PFW_DAMAGED. */
static inline pfw_status pfw_run_load(const pfw_run *run, size_t trace, pfw_error *error)
{
    return pfw_index_load_traces(&run->index, trace, trace + 1, error);
}

static inline pfw_status pfw_run_load_all(const pfw_run *run, pfw_error *error)
{
    return pfw_index_load_traces(&run->index, 0, run->index.traces.count, error);
}

static inline const pfw_trace_record *pfw_run_record(const pfw_run *run, size_t trace)
{
    return run->index.traces.items[trace].record;
}

/* The field run_dir. PFW_MISSING if memory is short. */
static inline pfw_cell pfw_run_folder_cell(const pfw_run *run, size_t trace)
{
    return pfw_texts_add(run->texts, pfw_bytes_of(run->index.traces.items[trace].folder->path));
}

/* A trace that holds the parent of one of this one's processes, or SIZE_MAX. It may not be loaded.
 * Pids are reused, so parents can form a ring. */
static inline size_t pfw_run_parent_trace(const pfw_run *run, size_t trace)
{
    size_t parent = pfw_identities_parent(pfw_identities_of(pfw_run_record(run, trace)));

    return parent < run->index.traces.count ? parent : SIZE_MAX;
}

#endif
