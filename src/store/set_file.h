/* The file of a derived set: checksummed values under 64-bit keys, written in any order and then
 * read. index-format/derived.md describes it. */
#ifndef PFW_STORE_SET_FILE_H
#define PFW_STORE_SET_FILE_H

#include "base/buffer.h"
#include "store/folder.h"

typedef struct pfw_set_file pfw_set_file;

/* Starts a set that is to have this name in the folder. It is written to the descriptor, which it
 * takes; with no folder and -1, and from the first write that fails, it goes to scratch. NULL if
 * memory is short.
 */
pfw_set_file *pfw_set_file_create(const char *folder_path, const char *name, int descriptor);

/* Each key at most once. Safe on any thread; after one failure, every call fails. */
PFW_MUST_USE pfw_status pfw_set_file_put(pfw_set_file *file, uint64_t key, pfw_bytes value,
                                         pfw_error *error);

/* Makes it readable. */
PFW_MUST_USE pfw_status pfw_set_file_finish(pfw_set_file *file, pfw_error *error);

/* The descriptor, if all of a finished set is in it; else -1, with errno as the write left it. */
int pfw_set_file_descriptor(const pfw_set_file *file);

/* Reads and checks the root. PFW_END if there is no such file. Close it after a failure too. */
PFW_MUST_USE pfw_status pfw_set_file_open(const pfw_folder *folder, const char *name,
                                          pfw_set_file **file, pfw_error *error);
void pfw_set_file_close(pfw_set_file *file);

/* Replaces the buffer's contents with a checked value, or with nothing. Safe on any thread. */
PFW_MUST_USE pfw_status pfw_set_file_get(const pfw_set_file *file, uint64_t key, pfw_buffer *value,
                                         pfw_error *error);

/* Checks every page and value. */
PFW_MUST_USE pfw_status pfw_set_file_audit(const pfw_set_file *file, pfw_error *error);

#endif
