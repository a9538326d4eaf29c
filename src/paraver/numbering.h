/* Gives each label of a group one value, and each value at most one label. 0 is left alone. The
 * result depends only on the files and their order. */
#ifndef PFW_PARAVER_NUMBERING_H
#define PFW_PARAVER_NUMBERING_H

#include "paraver/groups.h"

typedef struct {
    bool keeps_values;  /* a label keeps its first value if that is free */
    bool sorts_by_name; /* the labels that get new values; or else they go by first appearance */
    bool separates_groups;
} pfw_prv_numbering_rules;

typedef struct {
    size_t group;
    pfw_bytes label;
    pfw_wide first_value;
    pfw_wide value;
    bool is_fixed; /* it comes from the base, and keeps its value if at all possible */
} pfw_prv_meaning;

/* The owner sets rules, and zeroes the rest. */
typedef struct {
    pfw_prv_numbering_rules rules;
    pfw_dictionary labels;
    PFW_ARRAY(pfw_prv_meaning) meanings; /* by label */
    PFW_ARRAY(pfw_prv_meaning) sorted;   /* by group, and then value */
    pfw_dictionary reserved;
    pfw_dictionary taken;
    pfw_buffer key;
} pfw_prv_numbering;

/* The place of the label in meanings. PFW_NO_ID here, and false below, if memory is short. */
uint32_t pfw_prv_numbering_add(pfw_prv_numbering *numbering, size_t group,
                               const pfw_prv_label *label, bool is_fixed);

/* Keeps labels off a value, from the next assignment on. */
bool pfw_prv_numbering_reserve(pfw_prv_numbering *numbering, size_t group, pfw_wide value);
bool pfw_prv_numbering_assign(pfw_prv_numbering *numbering);
void pfw_prv_numbering_free(pfw_prv_numbering *numbering);

/* The first place in sorted that is not before this group and value. */
size_t pfw_prv_numbering_search(const pfw_prv_numbering *numbering, size_t group, pfw_wide value);

/* Whether a label of the group has the value. */
bool pfw_prv_numbering_uses(const pfw_prv_numbering *numbering, size_t group, pfw_wide value);

#endif
