/* A run: the traces under some paths, with an index that is up to date.
 * One call at a time on a run; each call spreads its own work over threads. */
#ifndef PFW_RUN_H
#define PFW_RUN_H

#include "pfw/common.h"
#include "pfw/table.h"

typedef struct pfw_run pfw_run;

/* A larger chunk_bytes counts as this, since offsets in a chunk are 32-bit. */
enum {
    PFW_MOST_CHUNK_BYTES = 256 << 20
};

/* Zero in every member gives the defaults. Callbacks may be NULL, and may come from any thread;
 * progress and notice come one at a time. */
typedef struct {
    unsigned threads;
    const char *index_dir; /* keep indexes here, not beside the traces */
    size_t chunk_bytes;
    bool force;      /* index everything again */
    bool must_store; /* fail if the index cannot be written; otherwise answer without storing it */
    bool no_index;   /* read every line, and neither read nor leave an index */
    bool no_refresh; /* trust the index without looking at the traces */
    void (*progress)(void *context, uint64_t done_bytes, uint64_t total_bytes);
    void (*notice)(void *context, const char *line); /* worth a line, and harmless to the answer */
    bool (*cancelled)(void *context); /* polled; true ends a call with PFW_CANCELLED */
    void *context;
    const struct pfw_peers *peers; /* for pfw-mpi alone */
    bool share; /* let whoever can read the traces read the index; refreshes keep it so */
    /* Sorts, groups and percentiles spill to temporary files so that a question stays within this.
     * The default is half of what the machine, the cgroup and the resource limits allow. */
    uint64_t memory_bytes;
    /* The job's own span names, as --phase takes them: "step=timestep,checkpoint=dump,save_*". */
    const char *phases;
    /* Times to add to those that hosts recorded, as in "node02=-0.8s,node03=2ms". Every answer,
     * line and fact has them; the index does not. A host that the run lacks is PFW_USAGE. */
    const char *shifts;
    bool may_be_empty; /* for following: a folder with no trace is a run, and is not converted */
} pfw_run_options;

typedef struct {
    uint64_t files;
    uint64_t events;           /* aggregated rows count as their calls */
    uint64_t aggregated_calls; /* those of the events that are in aggregated rows */
    uint64_t counters;
    uint64_t stored_bytes;
    uint64_t text_bytes;
    uint64_t chunks;
    uint64_t index_bytes;
    uint64_t indexed_files; /* read by this call, whole or in part */
    uint64_t indexed_bytes;
    uint64_t cut_files;
    uint64_t skipped_lines;
    uint64_t failed_files; /* unreadable, damaged or no trace: answers lack data */
    int64_t origin_ns;     /* these three are PFW_MISSING in a run with no record */
    int64_t first_ns;
    int64_t last_ns; /* the latest end; stray events set none of the three */
    unsigned threads;
    uint64_t empty_files;    /* see PFW_PROBLEM_EMPTY */
    uint64_t repeated_lines; /* that an old tracer wrote again; each counts once */
    uint64_t stray_events;   /* see PFW_PROBLEM_STRAY */
    int64_t interval_ns;     /* what an aggregated row covers; 0 if there is none */
} pfw_run_facts;

typedef enum {
    PFW_PROBLEM_CUT,     /* a gzip member or the last line is incomplete */
    PFW_PROBLEM_SKIPPED, /* broken lines */
    PFW_PROBLEM_FAILED,  /* data is missing */
    PFW_PROBLEM_STALE,   /* from pfw_index_status: new, changed or gone since the last build */
    PFW_PROBLEM_EMPTY,   /* the main trace of a process holds no record */
    /* The rest are of the run as a whole, and path may be a rank or a host. */
    PFW_PROBLEM_MISSING_RANKS,
    PFW_PROBLEM_STRAY,        /* a few events lie more than a day from all others */
    PFW_PROBLEM_SEVERAL_JOBS, /* one folder holds them */
    PFW_PROBLEM_CLOCKS,       /* a host's clock disagrees with the others' */
    /* These are of an input of another format, and its trace remembers them. */
    PFW_PROBLEM_CUT_INPUT,
    PFW_PROBLEM_SKIPPED_RECORDS,
    PFW_PROBLEM_LOST_EVENTS,  /* by its tracer's own account; count is at least that many */
    PFW_PROBLEM_NO_CLOCK,     /* its timestamps are no times */
    PFW_PROBLEM_UNKNOWN_UNIT, /* they count ticks of an unknown length */
    PFW_PROBLEM_KIND_COUNT
} pfw_problem_kind;

/* Whether answers lack, or may lack, events because of it. */
static inline bool pfw_problem_is_loss(pfw_problem_kind kind)
{
    return (kind != PFW_PROBLEM_STALE && kind <= PFW_PROBLEM_MISSING_RANKS) ||
           (kind >= PFW_PROBLEM_CUT_INPUT && kind <= PFW_PROBLEM_LOST_EVENTS);
}

typedef struct {
    pfw_problem_kind kind;
    const char *path;
    uint64_t line; /* the first line concerned, from 1; 0 if none is known */
    uint64_t count;
    const char *cause;
} pfw_problem;

/* The problem is valid during the call. */
typedef void pfw_problem_visitor(void *context, const pfw_problem *problem);

/* Opens the folders and files named, or the default run if there are none, and indexes what is new
 * or changed. A trace that cannot be read is a problem of the run, not a failure of this call.
 * Inputs of other formats are converted by pfw-import, which it runs as a child when one is due.
 * The paths and the options are copied; options may be NULL. */
PFW_API PFW_MUST_USE pfw_status pfw_run_open(const char *const *paths, size_t path_count,
                                             const pfw_run_options *options, pfw_run **run,
                                             pfw_error *error);

/* Close its tables first. Accepts NULL. */
PFW_API void pfw_run_close(pfw_run *run);

/* Valid until the next query, which may index again. */
PFW_API const pfw_run_facts *pfw_run_describe(const pfw_run *run);

/* Visits at most one problem of each kind for each trace, in trace order, and then those of the
 * whole run. */
PFW_API void pfw_run_problems(const pfw_run *run, pfw_problem_visitor *visit, void *context);

/* Its texts last as long as the run. */
typedef struct {
    /* The host whose clock the others now keep; NULL if none were compared. */
    const char *reference;
    uint64_t moved_hosts;
    int64_t uncertainty_ns; /* how far apart the ends of a collective usually stay, at worst */
    const char *doubt;      /* which clocks could not be compared, and why; or NULL */
} pfw_alignment;

/* Estimates how far the hosts' clocks are apart from the ends of their collectives, and adds that
 * to the run's shifts. */
PFW_API PFW_MUST_USE pfw_status pfw_run_align(pfw_run *run, pfw_alignment *alignment,
                                              pfw_error *error);

/* The shifts that are applied, as the options take them; empty if there are none. Each is rounded
 * to the coarsest unit in which its host recorded. The text lasts as long as the run. */
PFW_API const char *pfw_run_shifts(const pfw_run *run);

/* The pool behind every table of this run. */
PFW_API pfw_texts *pfw_run_texts(pfw_run *run);

typedef struct {
    pfw_run_facts facts; /* of the traces whose index is up to date */
    uint64_t stale_files;
    uint64_t segments;
    uint64_t column_bytes;
    uint64_t window_bytes;
    uint64_t summary_bytes;
    uint64_t bloom_bytes;
    uint64_t sketch_bytes;
    uint64_t name_bytes;
    uint64_t derived_bytes; /* columns that questions have computed and kept */
} pfw_index_state;

/* Describes the index as it is, and writes nothing. */
PFW_API PFW_MUST_USE pfw_status pfw_index_status(const char *const *paths, size_t path_count,
                                                 const pfw_run_options *options,
                                                 pfw_problem_visitor *visit, pfw_index_state *state,
                                                 pfw_error *error);

/* Reads every trace and every byte of the index again, visits each damaged place (each skipped line
 * on its own), and writes nothing. Visitors get the options' context. */
PFW_API PFW_MUST_USE pfw_status pfw_index_verify(const char *const *paths, size_t path_count,
                                                 const pfw_run_options *options,
                                                 pfw_problem_visitor *visit, pfw_run_facts *facts,
                                                 pfw_error *error);

/* Removes the index's own files, and adds up their sizes. */
PFW_API PFW_MUST_USE pfw_status pfw_index_clean(const char *const *paths, size_t path_count,
                                                const pfw_run_options *options,
                                                uint64_t *removed_bytes, pfw_error *error);

#endif
