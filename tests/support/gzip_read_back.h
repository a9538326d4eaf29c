/* Reads bytes through the chunker, and aborts unless every guarantee of chunker.h and fetcher.h
 * holds. For the unit tests and the fuzzer. */
#ifndef PFW_TESTS_GZIP_READ_BACK_H
#define PFW_TESTS_GZIP_READ_BACK_H

#include "gzip/fetcher.h"

/* Follows each open line in the text, so that one glued to the next text would show. */
#define OPEN_MARK "<open>\n"

typedef struct {
    pfw_buffer text;
    size_t settled_length; /* without an open line at the very end */
    pfw_chunker_findings found;
    size_t chunks;
    size_t longest_chunk;
    size_t points; /* chunks with an access point of their own */
    size_t window_bytes;
    pfw_buffer bookmark; /* the last */
} read_result;

/* A file in memory. The caller closes it. */
int file_holding(pfw_bytes stored);

read_result read_stored(pfw_bytes stored, size_t chunk_bytes);
void read_result_free(read_result *result);
bool read_results_agree(const read_result *a, const read_result *b);

/* Reads the first bytes, and then the rest from the bookmark, which must come to the same as whole.
 * False if the bookmark is refused. */
bool resumes_after_growth(pfw_bytes stored, size_t first_length, size_t chunk_bytes,
                          const read_result *whole);

/* The same from the bookmark after each chunk of the whole file. */
void check_every_bookmark(pfw_bytes stored, size_t chunk_bytes, const read_result *whole);

#endif
