/* Bloom filters over 64-bit hashes, as plain bytes. */
#ifndef PFW_SKETCH_BLOOM_H
#define PFW_SKETCH_BLOOM_H

#include "base/buffer.h"

/* Appends a filter that holds the hashes, and wrongly claims about 1 in 100 others. */
void pfw_bloom_write(pfw_buffer *out, const uint64_t *hashes, size_t count);

/* An empty filter rules out nothing. */
bool pfw_bloom_may_hold(pfw_bytes filter, uint64_t hash);

#endif
