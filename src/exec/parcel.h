/* Partial results as bytes, for another process of the same program. A text cell means nothing in
 * another pool, so each text is spelled out the first time that it comes. */
#ifndef PFW_EXEC_PARCEL_H
#define PFW_EXEC_PARCEL_H

#include "base/wire.h"
#include "exec/groups.h"
#include "exec/pile.h"

/* Start with {.texts = pool}. A failed allocation is remembered in bytes. */
typedef struct {
    const pfw_texts *texts;
    pfw_buffer bytes;
    PFW_ARRAY(uint32_t) numbers; /* for each text of the pool: its number here plus 1, or 0 */
    uint32_t text_count;
} pfw_packer;

/* Start with {.texts = pool}, and read one packer's bytes in order. */
typedef struct {
    pfw_texts *texts;
    pfw_wire in; /* fails if memory is short */
    PFW_ARRAY(pfw_cell) cells;
} pfw_unpacker;

void pfw_packer_free(pfw_packer *packer);

/* Flushes the ledgers. */
void pfw_pack_groups(pfw_packer *packer, pfw_groups *groups);

/* Fills groups that have just been started. False if memory is short. */
PFW_MUST_USE bool pfw_unpack_groups(pfw_unpacker *unpacker, pfw_groups *groups);

/* A batch of events, which becomes a block whose addresses count up from first_address. NULL if
 * memory is short. */
void pfw_pack_batch(pfw_packer *packer, const pfw_table *batch);
pfw_block *pfw_unpack_batch(pfw_unpacker *unpacker, const pfw_pile *pile, uint64_t first_address);

/* Reading adds to all but rows and groups. */
void pfw_put_stats(pfw_buffer *out, pfw_query_stats stats);
void pfw_add_stats(pfw_wire *in, pfw_query_stats *stats);

#endif
