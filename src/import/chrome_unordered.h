/* Keeps the begins and ends of the keys that a file has out of time order, and gives them back in
 * an order in which a stack pairs them.
 *
 * That is time order, and the file's own brackets break its ties. A begin and an end are bracketed
 * if the file has them as a pair of parentheses, around nothing that lies outside their times. */
#ifndef PFW_IMPORT_CHROME_UNORDERED_H
#define PFW_IMPORT_CHROME_UNORDERED_H

#include "import/chrome_event.h"

/* Empty when zeroed. */
typedef struct {
    PFW_ARRAY(struct pfw_chrome_kept) halves;
    pfw_buffer stored;
    PFW_ARRAY(size_t) innermost; /* by key: its open bracket, as 1 more than an index; else 0 */
    size_t next;
    PFW_ARRAY(size_t) retries; /* indexes of ends that are to come again */
    bool is_retrying;
} pfw_chrome_unordered;

void pfw_chrome_unordered_free(pfw_chrome_unordered *kept);

/* Takes the halves in the file's order, as pfw_chrome_half_get reads them. False if memory is
 * short. */
bool pfw_chrome_unordered_add(pfw_chrome_unordered *kept, uint32_t key, pfw_bytes stored);

/* After the last was added: gives the next half, or false if there is none. */
bool pfw_chrome_unordered_next(pfw_chrome_unordered *kept, uint32_t *key, pfw_bytes *stored);

/* For an end that was just given and found no begin. It may belong to a pair of no length, so it
 * comes again after the begins of its time that have no bracket. False if it has come again. */
bool pfw_chrome_unordered_retry(pfw_chrome_unordered *kept);

#endif
