/* From Chrome's events to lines. Nothing here depends on an earlier event, so blocks of a file can
 * be converted at once; what does is set aside in the block, to be merged in order. */
#ifndef PFW_IMPORT_CHROME_EVENT_H
#define PFW_IMPORT_CHROME_EVENT_H

#include "base/json.h"
#include "import/sink.h"

/* A begin or an end. Names are unescaped. */
typedef struct {
    bool is_begin;
    pfw_author author;
    pfw_written_event event;
} pfw_chrome_half;

/* Empty when zeroed, but for the first four members. */
typedef struct {
    int64_t base_ns;
    pfw_buffer *lines;
    pfw_dictionary *labels;
    bool may_add_labels;

    pfw_import_stats stats;
    pfw_dictionary threads; /* a pid, then a tid */
    int64_t last_thread[2];
    pfw_buffer halves; /* for each, two wire strings: what it pairs by, and itself */

    pfw_json json;
    pfw_buffer repaired;
    pfw_buffer name;
    pfw_buffer cat;
    pfw_buffer arguments;
    pfw_buffer scratch;
} pfw_chrome_block;

/* Forgets what was converted. */
void pfw_chrome_block_clear(pfw_chrome_block *block);
void pfw_chrome_block_free(pfw_chrome_block *block);
bool pfw_chrome_block_failed(const pfw_chrome_block *block);

/* Converts the object that was just scanned into block->json, and that stands at this offset of the
 * text. False, with nothing done, if it needs a label that may not be added. */
bool pfw_chrome_event_convert(pfw_chrome_block *block, uint64_t offset);

/* What is read points into the bytes. */
pfw_chrome_half pfw_chrome_half_get(pfw_bytes stored);

/* A number times 10^power, to the nearest integer, if the engine can hold that. */
bool pfw_chrome_number(pfw_bytes text, int power, int64_t *value);

#endif
