/* A file that appears whole or not at all, even if its writer is killed. It has no name until it is
 * committed, or a hidden one on a file system without O_TMPFILE. What cannot be replaced (a device,
 * a FIFO, /dev/stdout) is written directly. One thread at a time.
 * It bears pfw's mark (output_mark.h); what it may replace is for trace/overwrite.h to say. */
#ifndef PFW_BASE_OUTPUT_FILE_H
#define PFW_BASE_OUTPUT_FILE_H

#include <sys/types.h>

#include "base/buffer.h"

typedef struct pfw_output_file pfw_output_file;

/* A file that is replaced keeps its mode, group and access control list, and a symbolic link keeps
 * pointing to it. */
PFW_MUST_USE pfw_status pfw_output_file_open(const char *path, pfw_output_file **file,
                                             pfw_error *error);

/* The same with no permission outside the limit. It is for one file of many, so it leaves
 * pfw_output_remove_abandoned to the caller. */
PFW_MUST_USE pfw_status pfw_output_file_open_limited(const char *path, mode_t limit,
                                                     pfw_output_file **file, pfw_error *error);

/* Writes to a descriptor that stays the caller's, such as standard output. */
PFW_MUST_USE pfw_status pfw_output_file_borrow(int descriptor, pfw_output_file **file,
                                               pfw_error *error);

int pfw_output_file_descriptor(const pfw_output_file *file);

/* The name that it is to get, with links followed. NULL if it is written directly. */
const char *pfw_output_file_target(const pfw_output_file *file);

/* Not buffered. PFW_END if the reader has closed the pipe. */
PFW_MUST_USE pfw_status pfw_output_file_write(pfw_output_file *file, pfw_bytes bytes,
                                              pfw_error *error);

/* Gives the file its name. Only closing may follow. */
PFW_MUST_USE pfw_status pfw_output_file_commit(pfw_output_file *file, pfw_error *error);

/* The same with another path in its folder. */
PFW_MUST_USE pfw_status pfw_output_file_commit_as(pfw_output_file *file, const char *path,
                                                  pfw_error *error);

/* Discards the file unless it was committed. Accepts NULL. */
void pfw_output_file_close(pfw_output_file *file);

/* All of the above for contents that are at hand. A NULL path is standard output. */
PFW_MUST_USE pfw_status pfw_output_file_save(const char *path, pfw_bytes contents,
                                             pfw_error *error);

/* The descriptor that a path such as /dev/stdout stands for, or -1. */
int pfw_output_descriptor_named(const char *path);

/* Replaces the buffer's contents with a new hidden path in the folder of another. NULL if memory is
 * short. */
const char *pfw_output_hidden_path(pfw_buffer *path, const char *beside);

/* Removes the files with such paths that killed writers left there long ago. */
void pfw_output_remove_abandoned(const char *beside);

#endif
