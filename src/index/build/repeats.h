/* Finds the lines that a trace holds more than once. In the releases that quote their numbers, a
 * forked worker writes its parent's buffered lines again, the same but for leading blanks.
 *
 * Lines are compared by hash. A thread writes its events about in the order of their ends, so a
 * chunk is compared only with those few earlier ones in which one of its threads had such ends. */
#ifndef PFW_INDEX_BUILD_REPEATS_H
#define PFW_INDEX_BUILD_REPEATS_H

#include "base/spool.h"
#include "index/format/record.h"
#include "trace/parsed.h"

/* The lines of one chunk that could be repeats. Empty when zeroed, and reusable. */
typedef struct {
    PFW_ARRAY(uint32_t) line_ends;
    PFW_ARRAY(struct pfw_hashed_line) lines;
    PFW_ARRAY(uint64_t) hashes; /* by line */
    PFW_ARRAY(uint32_t) slots;  /* a hash table of lines, each as 1 more than its number */
    PFW_ARRAY(bool) is_quoted;  /* by series */
    pfw_dictionary threads;
    PFW_ARRAY(pfw_bounds) ends_ns; /* by thread */
    size_t repeat_count;
} pfw_hashed_chunk;

void pfw_hashed_chunk_free(pfw_hashed_chunk *chunk);

/* Hashes the lines of a parsed chunk, and marks those that repeat one of its own. */
PFW_MUST_USE pfw_status pfw_hashed_chunk_fill(pfw_hashed_chunk *chunk, pfw_bytes text,
                                              const pfw_parsed *parsed, pfw_error *error);

/* Overwrites the marked lines of the chunk's text with blanks. */
void pfw_hashed_chunk_erase(const pfw_hashed_chunk *chunk, char *text);

/* The chunks of one trace so far. Empty when zeroed. */
typedef struct {
    pfw_spool hashes;
    PFW_ARRAY(struct pfw_stored_chunk) chunks;
    pfw_dictionary threads;
    PFW_ARRAY(size_t) latest_visits; /* by thread; 1 more than a place in visits */
    PFW_ARRAY(struct pfw_thread_visit) visits;
    PFW_ARRAY(uint64_t) scratch;
    size_t searches; /* one for each chunk whose repeats were sought */
} pfw_line_history;

void pfw_line_history_free(pfw_line_history *history);

/* Marks the chunk's lines that an earlier chunk had, and remembers the chunk. */
PFW_MUST_USE pfw_status pfw_line_history_add(pfw_line_history *history, pfw_hashed_chunk *chunk,
                                             pfw_error *error);

/* Adds the chunks of a history that was begun empty, for the lines that follow. PFW_END, with
 * nothing added, if one of those repeats a line of the earlier history. */
PFW_MUST_USE pfw_status pfw_line_history_append(pfw_line_history *history,
                                                const pfw_line_history *later, pfw_error *error);

#endif
