/* A file that appears whole or not at all, even if its writer is killed. It has no name until it is
 * committed, or a hidden one on a file system without O_TMPFILE. What cannot be replaced (a device,
 * a FIFO, /dev/stdout) is written directly. One thread at a time. */
#ifndef PFW_BASE_OUTPUT_FILE_H
#define PFW_BASE_OUTPUT_FILE_H

#include "pfw/common.h"

typedef struct pfw_output_file pfw_output_file;

/* A file that is replaced keeps its permissions, and a symbolic link keeps pointing to it. */
PFW_MUST_USE pfw_status pfw_output_file_open(const char *path, pfw_output_file **file,
                                             pfw_error *error);

/* Writes to a descriptor that stays the caller's, such as standard output. */
PFW_MUST_USE pfw_status pfw_output_file_borrow(int descriptor, pfw_output_file **file,
                                               pfw_error *error);

bool pfw_output_file_is_terminal(const pfw_output_file *file);

/* Not buffered. PFW_END if the reader has closed the pipe. */
PFW_MUST_USE pfw_status pfw_output_file_write(pfw_output_file *file, pfw_bytes bytes,
                                              pfw_error *error);

/* Gives the file its name. Only closing may follow. */
PFW_MUST_USE pfw_status pfw_output_file_commit(pfw_output_file *file, pfw_error *error);

/* Discards the file unless it was committed. Accepts NULL. */
void pfw_output_file_close(pfw_output_file *file);

/* All of the above for contents that are at hand. A NULL path is standard output. */
PFW_MUST_USE pfw_status pfw_output_file_save(const char *path, pfw_bytes contents,
                                             pfw_error *error);

#endif
