/* Keeps an open index up to date while its traces are being written. New bytes become new extents
 * in scratch, so nothing is stored and no other process can change what has been read. */
#ifndef PFW_INDEX_REFRESH_GROWTH_H
#define PFW_INDEX_REFRESH_GROWTH_H

#include "index/refresh/index.h"
#include "index/refresh/tail.h"

/* Told before any extent goes, while the index is still the old one. kept_extents is set. */
typedef struct pfw_growth_reader {
    pfw_status (*before_loss)(void *context, pfw_error *error);
    void *context;
} pfw_growth_reader;

/* Sets index->tails afresh. With a reader, which must last until
 * it is replaced, the index no longer recovers, since that would move the chunks. So it is first
 * checked: PFW_DAMAGED asks to recover and to call again. */
PFW_MUST_USE pfw_status pfw_index_start_growth(pfw_index *index, const pfw_growth_reader *reader,
                                               pfw_error *error);

/* Polls the traces. The origin stays once there is one. After a change, earlier traces, extents and
 * tails are no longer valid. */
PFW_MUST_USE pfw_status pfw_index_grow(pfw_index *index, bool *has_changed, pfw_error *error);

#endif
