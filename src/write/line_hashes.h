/* The hashes that a recorded line uses. */
#ifndef PFW_WRITE_LINE_HASHES_H
#define PFW_WRITE_LINE_HASHES_H

#include "write/hashes.h"

/* A member whose key says that it is a hash. */
typedef struct {
    pfw_hash_kind kind;
    pfw_bytes json;
    pfw_bytes text; /* without quotes */
} pfw_line_hash;

/* Finds the first hash after a place in a line. */
bool pfw_line_hash_find(pfw_bytes line, const char *from, pfw_line_hash *member);

/* Appends each hash in a record that has a name, as its kind, its JSON and that name. */
PFW_MUST_USE pfw_status pfw_line_hashes_list(pfw_run *run, pfw_cell trace, pfw_bytes record,
                                             pfw_buffer *out, pfw_error *error);

#endif
