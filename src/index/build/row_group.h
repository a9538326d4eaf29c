/* Holds the column pieces of a row group's chunks until it ends, and then lays them out so that
 * each column of each series lies together. Empty when zeroed. A failed allocation is remembered.
 */
#ifndef PFW_INDEX_BUILD_ROW_GROUP_H
#define PFW_INDEX_BUILD_ROW_GROUP_H

#include "index/format/summary.h"

typedef struct {
    pfw_buffer bytes; /* a writer appends pieces here */
    PFW_ARRAY(struct pfw_held_piece) pieces;
    PFW_ARRAY(pfw_column_piece) places;
} pfw_row_group;

void pfw_row_group_free(pfw_row_group *group);

/* Takes a piece of group->bytes, which is to lie with the others of that series and column. The
 * result stands for it until the group is written. */
pfw_column_piece pfw_row_group_add(pfw_row_group *group, uint32_t series, uint32_t column,
                                   bool is_map, pfw_piece piece);

/* Appends the pieces to the extent, tells the columns where they are, and empties the group. */
void pfw_row_group_write(pfw_row_group *group, pfw_buffer *extent, pfw_column_summary *columns,
                         size_t column_count);

#endif
