/* Follows a Chrome trace through text that comes in pieces: an array of events, or an object with
 * one among its members, or one event a line. Documents may follow each other. Events are scanned;
 * all else is only stepped over, so it has no limit. */
#ifndef PFW_IMPORT_CHROME_DOCUMENT_H
#define PFW_IMPORT_CHROME_DOCUMENT_H

#include "import/chrome_event.h"

enum {
    PFW_CHROME_MAX_EVENT_BYTES = 32 << 20
};

typedef enum {
    PFW_CHROME_BEFORE,
    PFW_CHROME_IN_MEMBERS,
    PFW_CHROME_IN_EVENTS,
    PFW_CHROME_AFTER,
} pfw_chrome_part;

/* At the start when zeroed, but for the path. */
typedef struct {
    const char *path;
    pfw_chrome_part part;
    bool is_bare; /* the document is the array, or has none */
    bool has_events;
    bool is_cut;

    /* Among the members. */
    uint64_t depth;
    bool is_in_string;
    char last_mark; /* the last byte outside strings that is no space */
    bool is_in_frames;

    pfw_chrome_outline outline; /* so far; the owner frees it */
} pfw_chrome_document;

/* Text in a buffer that ends with a NUL, and its offset in the whole. */
typedef struct {
    pfw_bytes text;
    uint64_t offset;
    bool is_last;
} pfw_chrome_piece;

/* Converts the events in a piece, and leaves in it what must come again with more text. */
PFW_MUST_USE pfw_status pfw_chrome_document_read(pfw_chrome_document *document,
                                                 pfw_chrome_block *block, pfw_chrome_piece *piece,
                                                 pfw_error *error);

/* For a piece that starts between two events: converts those that are whole and ordinary, and
 * leaves in it all from the first thing that is not. Gives what scanning that came to. */
pfw_json_result pfw_chrome_take_events(pfw_chrome_block *block, pfw_chrome_piece *piece);

/* Whether some part of a document seems to state a base time. */
bool pfw_chrome_guess_base(pfw_json *json, pfw_bytes text, int64_t *base_ns);

#endif
