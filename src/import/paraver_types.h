/* What each event type of a Paraver trace stands for. The format does not say, so it is told from
 * the labels, from Extrae's numbering, and from how the trace uses the type. */
#ifndef PFW_IMPORT_PARAVER_TYPES_H
#define PFW_IMPORT_PARAVER_TYPES_H

#include "paraver/labels.h"
#include "paraver/reader.h"

typedef enum {
    PFW_PARAVER_COUNTER,
    PFW_PARAVER_CALLS, /* a value enters a region, inside any that are open, and 0 leaves one */
    PFW_PARAVER_STEPS, /* the same, but a value also leaves the region before it */
} pfw_paraver_role;

typedef struct {
    uint64_t number;
    pfw_paraver_role role;
    pfw_bytes name;
    const pfw_prv_type *labelled; /* or NULL */
    bool has_values;
    uint64_t zeros;
    uint64_t others;
} pfw_paraver_type;

/* Empty when zeroed. */
typedef struct {
    pfw_dictionary numbers;
    PFW_ARRAY(pfw_paraver_type) by_id;
    pfw_arena names;
} pfw_paraver_types;

/* Reads the whole trace. The labels must outlive the types. */
PFW_MUST_USE pfw_status pfw_paraver_types_survey(pfw_paraver_types *types, const char *path,
                                                 const pfw_prv_labels *labels,
                                                 const pfw_run_options *run, pfw_error *error);
void pfw_paraver_types_free(pfw_paraver_types *types);

/* NULL if the trace does not use it. */
const pfw_paraver_type *pfw_paraver_type_of(const pfw_paraver_types *types, uint64_t number);

#endif
