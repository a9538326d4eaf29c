/* A sweep's outputs as a set of derived values holds them: for each extent and output, a directory
 * of its parts and their packed cells. index-format/derived.md has the bytes. */
#ifndef PFW_CONTEXT_STORED_COLUMN_H
#define PFW_CONTEXT_STORED_COLUMN_H

#include "index/refresh/derived.h"
#include "scan/derived.h"

/* No column has this key. */
#define PFW_NAMES_KEY UINT64_MAX

/* One series in one chunk; or in several, if all its rows there have the same value. */
typedef struct {
    uint32_t series;
    uint32_t first_chunk;
    uint32_t last_chunk;
    unsigned flags;
    pfw_bounds cells; /* of those that are not missing */
    size_t offset;    /* of its packed cells, if it has any */
    size_t length;
} pfw_stored_part;

/* One output in one extent. Empty when zeroed. */
typedef struct {
    PFW_ARRAY(pfw_stored_part) parts;
    pfw_buffer packed;
} pfw_stored_parts;

void pfw_stored_parts_free(pfw_stored_parts *stored);

/* Describes some cells, which it overwrites, and replaces the buffer's contents with what must be
 * stored of them. cells is NULL if they equal the rows' dur. */
pfw_stored_part pfw_stored_part_pack(const pfw_integer_kernels *kernels, pfw_cell *cells,
                                     size_t count, pfw_buffer *packed);

/* In any order. False if memory is short. */
PFW_MUST_USE bool pfw_stored_parts_add(pfw_stored_parts *stored, pfw_stored_part part,
                                       const pfw_buffer *packed);

PFW_MUST_USE pfw_status pfw_stored_parts_write(pfw_stored_parts *stored, pfw_derived_set *set,
                                               const pfw_run *run, pfw_extent_place place,
                                               unsigned output, pfw_error *error);

typedef struct {
    pfw_derived_column base;
    const pfw_run *run;
    const pfw_derived_set *set;
    unsigned output;
    size_t text_count;     /* above the number of every stored text */
    const pfw_cell *table; /* may be NULL; else the cell that each stored text stands for */
    bool may_spell_numbers;
} pfw_stored_column;

extern const pfw_derived_methods PFW_STORED_COLUMN_METHODS;

#endif
