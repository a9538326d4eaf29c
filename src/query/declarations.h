/* The names that FH, SH and HH records give to hashes. Empty when zeroed; one thread writes. */
#ifndef PFW_QUERY_DECLARATIONS_H
#define PFW_QUERY_DECLARATIONS_H

#include "base/buffer.h"
#include "base/dictionary.h"
#include "pfw/run.h"

/* Stands between the names of a hash that has several. The tracer writes no bar in a name. */
#define PFW_NAME_SEPARATOR " | "

typedef struct {
    pfw_dictionary hashes;
    PFW_ARRAY(pfw_bytes) names; /* by the hash's id */
    pfw_arena storage;
    pfw_buffer hash_table; /* as stored for one trace */
    pfw_buffer name_table;
} pfw_declarations;

/* Frees it, and leaves it empty. */
void pfw_declarations_free(pfw_declarations *table);
size_t pfw_declarations_bytes(const pfw_declarations *table);

/* Makes it the table of one trace. */
PFW_MUST_USE pfw_status pfw_declarations_load(pfw_declarations *table, const pfw_run *run,
                                              size_t trace, pfw_error *error);

/* Adds a trace to a table of several, in which a long hash keeps its first name. */
PFW_MUST_USE pfw_status pfw_declarations_gather(pfw_declarations *table, const pfw_run *run,
                                                size_t trace, pfw_error *error);

/* NULL data if the hash has no name. */
pfw_bytes pfw_declarations_find(const pfw_declarations *table, pfw_bytes hash);

/* 16 bits in decimal. These collide, and longer ones do not. */
static inline bool pfw_hash_is_short(pfw_bytes hash)
{
    return hash.length < sizeof "65535";
}

/* Takes the first of the names in *rest. False when none is left. */
bool pfw_names_next(pfw_bytes *rest, pfw_bytes *name);

#endif
