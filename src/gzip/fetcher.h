/* Reads a chunk's text again from its place. One fetcher a thread. */
#ifndef PFW_GZIP_FETCHER_H
#define PFW_GZIP_FETCHER_H

#include "gzip/chunker.h"

typedef struct pfw_fetcher pfw_fetcher;

/* NULL if memory is short. */
pfw_fetcher *pfw_fetcher_open(void);
void pfw_fetcher_close(pfw_fetcher *fetcher);

/* Turns to a chunk, given what pfw_chunk_pack_window wrote for it. PFW_CHANGED if the file no
 * longer holds its bytes, and PFW_DAMAGED if the place or the window makes no sense. */
PFW_MUST_USE pfw_status pfw_fetcher_seek(pfw_fetcher *fetcher, int descriptor, const char *path,
                                         const pfw_place *place, pfw_bytes window,
                                         pfw_error *error);

/* The chunk's text from its start: at least wanted bytes, or all of it. Calling again with more
 * goes on inflating, and the text does not move until the next seek. PFW_BUFFER_SLACK bytes after
 * it may be read. */
PFW_MUST_USE pfw_status pfw_fetcher_read(pfw_fetcher *fetcher, size_t wanted, pfw_bytes *text,
                                         pfw_error *error);

#endif
