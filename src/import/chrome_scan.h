/* Scanning one event, and finding events in text that starts anywhere. */
#ifndef PFW_IMPORT_CHROME_SCAN_H
#define PFW_IMPORT_CHROME_SCAN_H

#include "import/chrome_event.h"

/* Scans the event that starts the text into block->json. Decimal commas become points. */
pfw_json_result pfw_chrome_scan(pfw_chrome_block *block, pfw_bytes text);

/* Whether what was scanned is an event or a sample. */
bool pfw_chrome_is_event(const pfw_json *json);

/* Where the last event in the text that is whole seems to start; 0 if that cannot be told. */
size_t pfw_chrome_guess_last_event(pfw_chrome_block *block, pfw_bytes text);

/* After a broken event, which starts the text: the offset of the next that is whole, or 0. Counts
 * the broken ones that it passes, the first included. is_last says that no text follows. */
size_t pfw_chrome_find_next_event(pfw_chrome_block *block, pfw_bytes text, bool is_last,
                                  uint64_t *broken);

/* After a last event that is broken: the offset of the bracket that ends the events, or 0. */
size_t pfw_chrome_find_end_of_events(pfw_chrome_block *block, pfw_bytes text, bool is_bare);

#endif
