/* The names that FH, SH and HH records give to hashes. Empty when zeroed; one thread at a time. */
#ifndef PFW_MODEL_DECLARATIONS_H
#define PFW_MODEL_DECLARATIONS_H

#include "base/buffer.h"
#include "base/dictionary.h"
#include "index/format/record.h"

/* Stands between the names of a hash that has several. The tracer writes no bar in a name. */
#define PFW_NAME_SEPARATOR " | "

typedef struct {
    pfw_dictionary hashes;
    PFW_ARRAY(pfw_bytes) names; /* by the hash's id */
    pfw_arena storage;
    size_t extents_read; /* of the trace in hand */
    /* The first stored tables are pointed into; of later ones, only what is new is copied. */
    pfw_buffer first_tables[2];
} pfw_declarations;

/* Frees it, and leaves it empty. */
void pfw_declarations_free(pfw_declarations *table);
size_t pfw_declarations_bytes(const pfw_declarations *table);

/* Reads on in the trace until the hash's name is settled or no extent is left. The name has NULL
 * data if there is none, and lasts as long as the table. To turn to another trace, zero
 * extents_read. */
PFW_MUST_USE pfw_status pfw_declarations_find(pfw_declarations *table,
                                              const pfw_trace_record *trace, pfw_bytes hash,
                                              pfw_bytes *name, pfw_error *error);

/* A hash of 64 bits does not collide, so its first name settles it. A shorter one has every name
 * that is declared for it. */
static inline bool pfw_name_is_settled(pfw_bytes hash, pfw_bytes name)
{
    enum {
        LEAST_WIDE_DIGITS = 12
    };

    return name.data && hash.length >= LEAST_WIDE_DIGITS;
}

/* Takes the first of the names in *rest. False when none is left. */
bool pfw_names_next(pfw_bytes *rest, pfw_bytes *name);

#endif
