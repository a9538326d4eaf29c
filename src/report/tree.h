/* The table of the tree report, for those who draw it. Rows come depth first, the child with the
 * largest total first. A path is names joined by ';', and a ';' in a name has become ':'. In a
 * report for people all but its last name are empty, since nothing shows them. */
#ifndef PFW_REPORT_TREE_H
#define PFW_REPORT_TREE_H

#include "pfw/table.h"

enum {
    PFW_TREE_PATH,
    PFW_TREE_COUNT,
    PFW_TREE_TOTAL,
    PFW_TREE_SELF,
    PFW_TREE_BYTES /* may be missing */
};

/* The last name of a row's path, and the number of names before it. */
pfw_bytes pfw_tree_name(const pfw_table *tree, size_t row, size_t *depth);

/* The most rows with the largest totals, each path as its last name, indented by its depth. NULL if
 * memory is short. */
pfw_table *pfw_tree_outline(const pfw_table *tree, size_t most);

#endif
