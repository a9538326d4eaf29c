/* Finds the group of a part or of each row, as seldom as the keys allow. One thread. */
#ifndef PFW_EXEC_PLACER_H
#define PFW_EXEC_PLACER_H

#include "exec/keys.h"
#include "exec/request.h"
#include "scan/scan.h"

/* Start with the first two members. The rest is scratch. */
typedef struct {
    const pfw_request *request;
    int64_t origin_ns;
    PFW_ARRAY(pfw_cell) part_keys;
    PFW_ARRAY(uint32_t) part_groups;
    PFW_ARRAY(pfw_cell) buckets;
    PFW_ARRAY(const pfw_cell *) columns;
} pfw_placer;

void pfw_placer_free(pfw_placer *placer);

/* Whether all the events of a part are in one group. Safe on any thread. */
bool pfw_part_has_one_group(const pfw_placer *placer, const pfw_part *part);

/* That group, new or old. PFW_NO_ID if memory is short. */
uint32_t pfw_place_part(pfw_placer *placer, pfw_keys *keys, const pfw_part *part);

PFW_MUST_USE pfw_status pfw_place_rows(pfw_placer *placer, pfw_keys *keys, pfw_batch *rows,
                                       uint32_t *groups, pfw_error *error);

#endif
