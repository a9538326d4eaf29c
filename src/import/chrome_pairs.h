/* Pairs begins with ends, on a stack for each key, in time order. An end with a name takes the
 * innermost begin of that name. Nearly all files have them in that order, so they are paired as
 * they come. A key that turns out not to is marked, and on a second pass its halves are kept,
 * sorted and paired at the end. */
#ifndef PFW_IMPORT_CHROME_PAIRS_H
#define PFW_IMPORT_CHROME_PAIRS_H

#include "import/chrome_unordered.h"

/* Empty when zeroed. */
typedef struct {
    pfw_dictionary keys;
    PFW_ARRAY(struct pfw_chrome_stack) stacks; /* by key */
    PFW_ARRAY(struct pfw_chrome_begin) begins; /* open ones, and free places */
    uint32_t free_begin;                       /* 1 more than its index; 0 if there is none */
    uint32_t outermost_key; /* likewise; of the latest async begin that is outermost at its time */
    bool found_disorder;    /* so what has been written is wrong */

    pfw_chrome_unordered unordered;
    size_t next_stack; /* that pfw_chrome_pairs_finish is to empty */

    pfw_json json;
    pfw_dictionary end_keys;
    pfw_buffer scratch;
    pfw_buffer merged;
} pfw_chrome_pairs;

void pfw_chrome_pairs_free(pfw_chrome_pairs *pairs);

/* Forgets all but which keys are out of order. */
void pfw_chrome_pairs_restart(pfw_chrome_pairs *pairs);

/* Takes the halves of a block. A failed allocation is remembered in lines, here and below. */
void pfw_chrome_pairs_add(pfw_chrome_pairs *pairs, pfw_bytes halves, pfw_import_sink *sink,
                          pfw_buffer *lines);

/* After the last block: writes about a block of what is left. False once there is no more. */
bool pfw_chrome_pairs_finish(pfw_chrome_pairs *pairs, pfw_import_sink *sink, pfw_buffer *lines);

#endif
