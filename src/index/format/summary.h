/* What a chunk, a group of chunks or an extent holds: statistics by series, bounds by argument. */
#ifndef PFW_INDEX_FORMAT_SUMMARY_H
#define PFW_INDEX_FORMAT_SUMMARY_H

#include "index/format/entry.h"
#include "trace/parsed.h"

typedef struct {
    uint32_t key;
    bool is_present;
    unsigned flags; /* PFW_ARGUMENT_* */
    pfw_bounds numbers;
} pfw_argument_entry;

/* Empty when zeroed. One that is being merged into is indexed by id, and has gaps. */
typedef struct {
    PFW_ARRAY(pfw_entry) entries;
    PFW_ARRAY(pfw_argument_entry) arguments;
} pfw_summary;

void pfw_summary_clear(pfw_summary *summary);
void pfw_summary_free(pfw_summary *summary);

/* These return false if memory is short. */

/* With the parsed chunk's own ids, in their order. flags are its series'. */
bool pfw_summary_of_batch(pfw_summary *summary, const pfw_parsed *parsed, const unsigned *flags);
bool pfw_summary_merge(pfw_summary *into, const pfw_summary *from);

/* Ids must be below the counts. What is read has no gaps. */
bool pfw_summary_get(pfw_summary *summary, pfw_wire *in, size_t series_count, size_t key_count);
void pfw_summary_put(pfw_buffer *out, const pfw_summary *summary);

static inline void pfw_bounds_add(pfw_bounds *bounds, pfw_bounds other)
{
    bounds->least = PFW_MIN(bounds->least, other.least);
    bounds->most = PFW_MAX(bounds->most, other.most);
}

#endif
