/* What the summary of a part that a scan gave says of its events' arguments. */
#ifndef PFW_SCAN_PART_ARGUMENTS_H
#define PFW_SCAN_PART_ARGUMENTS_H

#include "expr/batch.h"
#include "index/format/summary.h"

typedef struct {
    pfw_bytes key;
    unsigned flags; /* PFW_COLUMN_* */
} pfw_part_argument;

/* Gives the next one that some event may have, or false. place starts at 0. Only those among the
 * consumer's fields are sure to come. */
bool pfw_part_next_argument(const pfw_part *part, size_t *place, pfw_part_argument *argument);

#endif
