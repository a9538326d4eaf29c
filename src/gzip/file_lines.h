/* The lines of a plain or gzip file, read in order on one thread. A file that cannot be opened or
 * read seems to end, and the stream's source holds the failure. */
#ifndef PFW_GZIP_FILE_LINES_H
#define PFW_GZIP_FILE_LINES_H

#include "gzip/stream.h"
#include "pfw/run.h"

/* It must not move while it is open. */
typedef struct {
    pfw_stream stream;
    pfw_buffer text;
    size_t next; /* where in text the next line starts */
    bool has_ended;
} pfw_file_lines;

/* For the first size bytes of the file. The path must outlive it. */
void pfw_file_lines_open(pfw_file_lines *lines, const char *path, uint64_t size);
void pfw_file_lines_close(pfw_file_lines *lines);

/* Turns to the first line. Call it before reading. */
PFW_MUST_USE pfw_status pfw_file_lines_rewind(pfw_file_lines *lines, pfw_error *error);

/* Gives a line with its newline, or nothing at the end. It is valid until the next call. A line of
 * over a mebibyte comes in pieces. Fails only if the options' caller cancels. */
PFW_MUST_USE pfw_status pfw_file_lines_next(pfw_file_lines *lines, const pfw_run_options *options,
                                            pfw_bytes *line, pfw_error *error);

#endif
