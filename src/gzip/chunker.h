/* Cuts a plain or gzip file into chunks of whole lines, each of which can be read again on its own
 * (fetcher.h). A line belongs to the chunk in which it starts. */
#ifndef PFW_GZIP_CHUNKER_H
#define PFW_GZIP_CHUNKER_H

#include "gzip/chunk.h"
#include "gzip/ranges.h"

/* The longest line that is read; a longer one ends its file as damaged. */
enum {
    PFW_MAX_LINE_BYTES = 64 << 20
};

/* What the file has shown so far, the part before a bookmark included. */
typedef struct {
    uint64_t cut_members;
    uint64_t damaged_places;
    uint64_t first_damage_offset; /* in the stored file */
    const char *first_damage;     /* a constant phrase, such as "a gzip checksum does not match" */
} pfw_chunker_findings;

typedef struct pfw_chunker pfw_chunker;

/* Reads the first size bytes of the file, which stays the caller's, from the start or else from a
 * bookmark. A chunk ends at the first access point after about chunk_bytes of text, or without one
 * if that is far. path is for messages, and must outlive the chunker. A bookmark that makes no
 * sense is PFW_DAMAGED; so, very rarely, is one after which the new bytes show that the old ones
 * meant something else. Then read the file from its start. */
PFW_MUST_USE pfw_status pfw_chunker_open(int descriptor, const char *path, uint64_t size,
                                         size_t chunk_bytes, pfw_bytes bookmark,
                                         pfw_chunker **chunker, pfw_error *error);
void pfw_chunker_close(pfw_chunker *chunker);

/* As pfw_chunker_open, but it yields nothing after a chunk that has ends_range. */
PFW_MUST_USE pfw_status pfw_chunker_open_range(const pfw_chunker_input *input, pfw_bytes bookmark,
                                               pfw_chunker **chunker, pfw_error *error);

/* For a chunker that was opened at a guess: takes over the findings of the actual bookmark, which
 * its own lack until then. PFW_END if that stands elsewhere, and then its chunks are not the
 * file's. */
PFW_MUST_USE pfw_status pfw_chunker_confirm(pfw_chunker *chunker, pfw_bytes guess, pfw_bytes actual,
                                            pfw_error *error);

/* Yields the next chunk. The last has is_last, and is the only one that may be empty; after it
 * comes PFW_END. A cut or damaged member is no failure: reading goes on at the next good one. A
 * file that has shrunk is PFW_CHANGED. One thread at a time. */
PFW_MUST_USE pfw_status pfw_chunker_next(pfw_chunker *chunker, pfw_chunk *chunk, pfw_error *error);

const pfw_chunker_findings *pfw_chunker_found(const pfw_chunker *chunker);

/* The stored bytes read so far. */
uint64_t pfw_chunker_position(const pfw_chunker *chunker);

/* The offset of the access point that a bookmark would now have. */
uint64_t pfw_chunker_bookmark_offset(const pfw_chunker *chunker);

/* Appends a bookmark, from which a later chunker yields what follows the chunks so far, checksums
 * verified. After the last chunk, it stands at the start of the open line if there is one, and
 * serves once the file has grown.
 *
 * A bookmark also ends a stretch: all the stored bytes read since the one before, or since the one
 * given to pfw_chunker_open. Stretches tile the file, and the last ends at size. */
PFW_MUST_USE pfw_status pfw_chunker_bookmark(pfw_chunker *chunker, pfw_buffer *out,
                                             uint64_t *stretch_end, uint64_t *stretch_hash,
                                             pfw_error *error);

#endif
