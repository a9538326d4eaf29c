/* The test of a consumer that wants only some rows. */
#ifndef PFW_SCAN_ADDRESS_RANGES_H
#define PFW_SCAN_ADDRESS_RANGES_H

#include "scan/consumer.h"

typedef enum {
    PFW_OVERLAP_NONE,
    PFW_OVERLAP_SOME,
    PFW_OVERLAP_ALL,
} pfw_overlap;

pfw_overlap pfw_ranges_search(const pfw_address_ranges *ranges, pfw_bounds addresses);

static inline pfw_overlap pfw_consumer_overlap(const pfw_consumer *consumer, uint64_t first_chunk,
                                               uint64_t chunks)
{
    return consumer->rows
               ? pfw_ranges_search(consumer->rows, pfw_chunks_addresses(first_chunk, chunks))
               : PFW_OVERLAP_ALL;
}

/* Drops the batch's other rows. */
PFW_MUST_USE pfw_status pfw_ranges_keep(const pfw_address_ranges *ranges, pfw_batch *batch,
                                        pfw_error *error);

#endif
