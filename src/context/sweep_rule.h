/* What a sweep (sweep.h) is to compute, and for which events. */
#ifndef PFW_CONTEXT_SWEEP_RULE_H
#define PFW_CONTEXT_SWEEP_RULE_H

#include "context/nest.h"
#include "index/refresh/derived.h"
#include "scan/derived.h"

enum {
    PFW_MOST_SWEEP_INPUTS = 16,
    PFW_MOST_SWEEP_OUTPUTS = 8
};

/* One series' events in one chunk. It lasts until a window begins after they have all ended. */
typedef struct {
    const pfw_resolved_series *series; /* with its name, cat, trace, host, pid and rank */
    uint32_t process;                  /* its number in this sweep */
    size_t count;
    /* A cell for each row. Texts, and numbers that are not whole, are cells of the run's pool; but
     * those of file and stack are of the field's own list. */
    const pfw_cell *inputs[PFW_MOST_SWEEP_INPUTS];
    pfw_cell *outputs[PFW_MOST_SWEEP_OUTPUTS]; /* missing until the rule sets them */
    unsigned equal_to_dur; /* the rule's: a bit for each output whose cells are the rows' dur */
    unsigned kind;         /* the rule's, as are the next two */
    unsigned subkind;
    uint64_t note;
} pfw_sweep_part;

/* Each slice's owner is its part, and its row is in that. Later windows have only later starts.
 * Windows may hold several processes, which then have their last one together. */
typedef struct {
    const pfw_slice *slices;
    size_t count;
    int64_t end_ns; /* no later event starts before this; INT64_MAX in the last window */
    bool ends_rank; /* no series that follows_rank is left that could need what came so far */
} pfw_sweep_window;

/* state is one thread's own: state_size bytes, zeroed at first, for all its windows. */
typedef struct {
    const pfw_field *inputs;
    size_t input_count;
    size_t output_count;
    /* Events that start together come in recorded order, and their slices tell only their start.
     * Otherwise they come as pfw_slice_compare has them. */
    bool is_in_recorded_order;
    size_t state_size;
    void *context;

    /* Whether it wants a series' events. Counter samples never come. */
    bool (*takes)(void *context, const pfw_resolved_series *series);
    /* May be NULL. Such a series depends on all of its rank, or of its host if it has none. It
     * comes after the others of those, on the same thread, as if it were of a process of its own.
     */
    bool (*follows_rank)(void *context, const pfw_resolved_series *series);
    /* May be NULL. Before any of the part's events is visited. */
    pfw_status (*begin_part)(void *context, void *state, pfw_sweep_part *part, pfw_error *error);
    pfw_status (*visit)(void *context, void *state, const pfw_sweep_window *window,
                        pfw_error *error);
    void (*free_state)(void *state);
} pfw_sweep_rule;

typedef struct {
    pfw_run *run;
    const pfw_deriver *deriver;       /* for inputs that are derived */
    const pfw_derived_demand *demand; /* NULL for the whole run */
    /* May be NULL. It then leaves out parts that lie wholly before or after these times, which
     * leaves right the ancestors of every event that runs in them. */
    const pfw_bounds *time_ns;
    pfw_derived_set *set; /* gets the outputs, as context/stored_column.h has them */
    bool is_whole;        /* set by the sweep: it left no process out */
} pfw_sweep;

#endif
