/* Which event types share their values. Groups that have a type in common are one, and a type
 * brings with it every block that lists it, in any of the .pcf files. */
#ifndef PFW_PARAVER_GROUPS_H
#define PFW_PARAVER_GROUPS_H

#include "paraver/labels.h"

#define PFW_PRV_NO_GROUP SIZE_MAX

/* Both ends included. Groups are numbered from 0, and their ranges come in that order. */
typedef struct {
    uint64_t first;
    uint64_t last;
    size_t group;
} pfw_prv_range;

typedef PFW_ARRAY(pfw_prv_range) pfw_prv_ranges;

/* Empty when zeroed. */
typedef struct {
    size_t count; /* as given; those that were merged into an earlier one are empty */
    pfw_dictionary types;
    PFW_ARRAY(size_t) leaders; /* for each group and then each type: an earlier one, or itself */
} pfw_prv_groups;

/* False if memory is short. */
bool pfw_prv_groups_form(pfw_prv_groups *groups, const pfw_prv_ranges *ranges,
                         const pfw_prv_labels *files, size_t file_count);
void pfw_prv_groups_free(pfw_prv_groups *groups);

/* The group of a block of one of those files, or PFW_PRV_NO_GROUP. */
size_t pfw_prv_group_of(const pfw_prv_groups *groups, const pfw_prv_labels *file,
                        const pfw_prv_block *block);

#endif
