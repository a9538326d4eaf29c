/* One trace's part in unify: what each of its values becomes, and its new .pcf. */
#ifndef PFW_PARAVER_RELABEL_H
#define PFW_PARAVER_RELABEL_H

#include "paraver/numbering.h"
#include "paraver/record.h"

/* Empty when zeroed. */
typedef struct {
    const pfw_prv_labels *labels;
    const pfw_prv_numbering *numbering;
    PFW_ARRAY(size_t) groups;     /* by block; none for a block without values */
    PFW_ARRAY(uint32_t) meanings; /* by value, where that is in a group and not 0 */
    uint64_t first_type;          /* no type outside these is in a group */
    uint64_t last_type;
} pfw_prv_relabeling;

/* Adds the file's labels to the numbering. False if memory is short. */
bool pfw_prv_relabeling_open(pfw_prv_relabeling *relabeling, const pfw_prv_labels *labels,
                             const pfw_prv_groups *groups, pfw_prv_numbering *numbering,
                             bool is_base);
void pfw_prv_relabeling_close(pfw_prv_relabeling *relabeling);

/* The rest are for after values were assigned, on any thread. */

typedef struct {
    size_t group; /* none if the pair is not to be touched */
    bool has_label;
    pfw_wide value; /* as it was, if it has none */
} pfw_prv_new_value;

pfw_prv_new_value pfw_prv_relabel(const pfw_prv_relabeling *relabeling, const pfw_prv_pair *pair);

/* The .pcf, in which each block of a group has all the group's values, and its own label for 0. */
PFW_MUST_USE pfw_status pfw_prv_relabeling_write(const pfw_prv_relabeling *relabeling,
                                                 pfw_buffer *out, pfw_error *error);

#endif
