/* What a run knows besides its events. */
#ifndef PFW_MODEL_METADATA_H
#define PFW_MODEL_METADATA_H

#include "pfw/run.h"
#include "trace/parsed.h" /* PFW_ORIGIN_KEY */

/* The name that a hash, as recorded and without quotes, has for a trace (a cell of the field
 * trace): "A | B" if it has two, and empty if it has none. It lives as long as the run. Safe inside
 * a sink, on any thread. */
PFW_MUST_USE pfw_status pfw_run_hash_name(pfw_run *run, pfw_cell trace, pfw_bytes hash,
                                          pfw_bytes *name, pfw_error *error);

enum {
    PFW_METADATA_TRACE,
    PFW_METADATA_HOST,
    PFW_METADATA_PID,
    PFW_METADATA_TID,
    PFW_METADATA_RECORD, /* "CM", "thread_name" */
    PFW_METADATA_NAME,   /* its args.name */
    PFW_METADATA_VALUE,  /* its args.value */
    PFW_METADATA_JSON,   /* all of a record of a kind that pfw does not know, else empty */
    PFW_METADATA_RANK,
    PFW_METADATA_PROCESS,
    PFW_METADATA_COLUMNS
};

/* Every metadata record but FH, SH and HH, in trace then line order, under those columns. */
PFW_MUST_USE pfw_status pfw_run_metadata(pfw_run *run, pfw_table **table, pfw_error *error);

/* The keys of all arguments, nested ones with dots, sorted, in one column. */
PFW_MUST_USE pfw_status pfw_run_argument_keys(pfw_run *run, pfw_table **table, pfw_error *error);

#endif
