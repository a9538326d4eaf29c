/* The names that FH, SH and HH records give to hashes. A hash is looked for in its own trace first,
 * then in its parent's, since a forked child uses its parent's declarations, and then across its
 * trace folder. A table is empty when zeroed, and for one thread at a time. */
#ifndef PFW_INDEX_PATHS_DECLARATIONS_H
#define PFW_INDEX_PATHS_DECLARATIONS_H

#include "base/buffer.h"
#include "base/dictionary.h"
#include "index/format/head.h"

/* Stands between the names of a hash that has several. The tracer writes no bar in a name. */
#define PFW_NAME_SEPARATOR " | "

/* The traces of a run, all loaded. */
typedef struct {
    const pfw_indexed_trace *items;
    size_t count;
    const pfw_trace_folder *folders; /* the array that theirs are in */
} pfw_trace_list;

/* It holds every declaration that it has read (find), or only wanted hashes (want and fill). */
typedef struct {
    pfw_dictionary hashes;
    PFW_ARRAY(pfw_bytes) names; /* by the hash's id */
    pfw_arena storage;
    size_t unsettled;    /* of the wanted hashes */
    size_t extents_read; /* of the current trace */
    bool has_read_start; /* of its first extent, and no more */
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

/* Working memory for reading extents. Empty when zeroed. */
typedef struct {
    pfw_head head;
    pfw_codec codec;
    pfw_buffer tables[2];
} pfw_declaration_reader;

void pfw_declaration_reader_free(pfw_declaration_reader *reader);

/* The hash's id, or PFW_NO_ID if memory is short. */
uint32_t pfw_declarations_want(pfw_declarations *table, pfw_bytes hash);

/* Gives the wanted hashes the names that an extent declares for them. */
PFW_MUST_USE pfw_status pfw_declarations_fill(pfw_declarations *table,
                                              pfw_declaration_reader *reader,
                                              const pfw_extent *extent, pfw_error *error);

/* Wants no hash any more. The names' bytes stay in storage. */
void pfw_declarations_forget(pfw_declarations *table);

/* The places of the traces that share a trace folder with this one, in the order for a search, and
 * how many they are. The caller frees them. NULL if memory is short. */
size_t *pfw_declarations_search_order(pfw_trace_list traces, size_t trace, size_t *count);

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
