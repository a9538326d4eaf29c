/* Files that appear together or not at all. Each waits under a hidden name, holding no descriptor,
 * until the set is committed; a commit that fails puts back what it had replaced or removed.
 *
 * While a set is open, interrupts are delayed (base/interrupt.h), so that they leave nothing
 * behind. SIGKILL can still stop a commit halfway, and the owner decides how that shows: by the
 * order of the steps, or by a sentinel. Open and close a set on one thread, and use it on one at a
 * time. */
#ifndef PFW_WRITE_FILE_SET_H
#define PFW_WRITE_FILE_SET_H

#include "write/privacy.h"

typedef struct pfw_file_set pfw_file_set;

PFW_MUST_USE pfw_status pfw_file_set_open(pfw_file_set **set, pfw_error *error);

/* Removes the files that were not committed, and empties the set. */
void pfw_file_set_discard(pfw_file_set *set);

/* Discards too. Accepts NULL. */
void pfw_file_set_close(pfw_file_set *set);

/* Adds a file that is completely written, and is then only good for closing. *staged, unless that
 * is NULL, gets the path of its contents, which is NULL for a file that is written directly. */
PFW_MUST_USE pfw_status pfw_file_set_add(pfw_file_set *set, pfw_output_file *file,
                                         const char **staged, pfw_error *error);

/* Adds a finished file, to be renamed to the target. */
PFW_MUST_USE pfw_status pfw_file_set_move(pfw_file_set *set, const char *staged, const char *target,
                                          pfw_error *error);

/* The commit is to remove this file, if it exists. */
PFW_MUST_USE pfw_status pfw_file_set_remove(pfw_file_set *set, const char *path, pfw_error *error);

/* A file at this path exists from before the commit's first step until after its last, so only a
 * commit that was killed leaves it. It holds head, then an explanation: choose the path and the
 * head so that whatever reads the set fails on it. */
PFW_MUST_USE pfw_status pfw_file_set_sentinel(pfw_file_set *set, const char *path, const char *head,
                                              pfw_error *error);

/* Makes the removals, then gives the files their names in the order in which they were added. */
PFW_MUST_USE pfw_status pfw_file_set_commit(pfw_file_set *set, pfw_error *error);

#endif
