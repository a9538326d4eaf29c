/* Shows the arguments that are hashes, such as exec_hash and cwd, as the texts that they name. */
#ifndef PFW_SCAN_HASH_TEXTS_H
#define PFW_SCAN_HASH_TEXTS_H

#include "expr/vector.h"
#include "pfw/run.h"

/* Replaces each value that the run declares for this trace. The new cells are in scratch. */
PFW_MUST_USE pfw_status pfw_name_hashes(pfw_run *run, size_t trace, pfw_vector *vector, size_t rows,
                                        pfw_arena *scratch, pfw_error *error);

#endif
