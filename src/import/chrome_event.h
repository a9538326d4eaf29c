/* From Chrome's events to lines. Nothing here depends on an earlier event, so blocks of a file can
 * be converted at once; what does is set aside in the block, to be merged in order. */
#ifndef PFW_IMPORT_CHROME_EVENT_H
#define PFW_IMPORT_CHROME_EVENT_H

#include "import/chrome_outline.h"
#include "import/chrome_shapes.h"
#include "import/sink.h"

/* A begin or an end. Names are unescaped. */
typedef struct {
    bool is_begin;
    pfw_author author;
    pfw_written_event event;
} pfw_chrome_half;

typedef struct {
    int64_t document;
    int64_t pid;
    int64_t tid;
} pfw_chrome_thread;

/* Empty when zeroed, but for the first four members. */
typedef struct {
    const pfw_chrome_outline *outline;
    pfw_buffer *lines;
    pfw_dictionary *labels;
    bool may_add_labels;

    pfw_import_stats stats;
    bool has_samples;
    size_t document;
    pfw_chrome_clock clock;
    pfw_dictionary threads; /* of pfw_chrome_thread */
    pfw_chrome_thread last_thread;
    pfw_buffer halves; /* for each, two wire strings: what it pairs by, and itself */

    pfw_chrome_shapes shapes; /* of that document */
    pfw_json json;
    bool was_repaired; /* the event in json */
    pfw_buffer with_points;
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

/* Call it for each event, with its offset in the whole text. If the event that starts the text has
 * the shape of an earlier one, converts it and gives its length; else 0. */
size_t pfw_chrome_event_match(pfw_chrome_block *block, pfw_bytes text, uint64_t offset);

/* Converts the object that was just scanned into block->json, and that stands at this offset of the
 * text. False, with nothing done, if it needs a label that may not be added. */
bool pfw_chrome_event_convert(pfw_chrome_block *block, uint64_t offset);

/* What is read points into the bytes. */
pfw_chrome_half pfw_chrome_half_get(pfw_bytes stored);

/* Whether an end of this name can close the stored begin. Either may lack a name. */
bool pfw_chrome_end_suits(pfw_bytes name, pfw_bytes stored_begin);

#endif
