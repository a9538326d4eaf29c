/* What an import is asked for, and what it reports. */
#ifndef PFW_IMPORT_OPTIONS_H
#define PFW_IMPORT_OPTIONS_H

#include "pfw/run.h"
#include "trace/foreign.h"

/* What became of one input. It holds no pointer, so that it can come from another process. */
typedef struct {
    uint64_t records;  /* read */
    uint64_t events;   /* written */
    uint64_t counters; /* written */
    uint64_t paired;   /* events made of a begin and an end */
    uint64_t unclosed; /* begins without an end, kept as instants */
    uint64_t unopened; /* ends without a begin, left out */
    uint64_t repaired;
    uint64_t skipped;
    uint64_t lost_events; /* by the tracer's own account */
    uint64_t gaps;        /* places where it lost events, and does not say how many */
    bool is_cut;
    bool lacks_clock;
    bool lacks_labels;
    bool names_host;      /* so its trace is the same beside other inputs */
    char clock[32];       /* the name of one that does not count nanoseconds; else empty */
    char first_skip[160]; /* the place and the cause */
    uint64_t hash;        /* of the trace that was written */
} pfw_import_stats;

typedef struct {
    const char *path;
    pfw_foreign format;
    const pfw_import_stats *stats;
    const char *trace;   /* its name in the folder; NULL if the input is left out */
    const char *same_as; /* then, the earlier input that has the same events */
    bool replaces;       /* an earlier import of this input, or of the same events */
} pfw_import_result;

typedef struct {
    const char *folder;
    bool is_strict;     /* a cut input or a skipped record is a failure */
    bool force;         /* an input replaces its earlier trace even if that has changed since */
    size_t block_bytes; /* of text that a thread takes at a time; 0 for the default */
    const pfw_run_options *run; /* for threads and progress */
    /* Called for each input, with the run's context, once all the traces are in place. */
    void (*report)(void *context, const pfw_import_result *result);
} pfw_import_options;

#endif
