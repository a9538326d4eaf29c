/* What a file says outside its events, and what they need in order to be converted. It can stand
 * anywhere, so a first reading works from a guess, and a wrong guess costs another. */
#ifndef PFW_IMPORT_CHROME_OUTLINE_H
#define PFW_IMPORT_CHROME_OUTLINE_H

#include "base/dictionary.h"
#include "base/json.h"
#include "trace/writer.h"

/* Of one document. Files that were joined have several. */
typedef struct {
    uint64_t offset;
    int64_t base_ns;
    pfw_bytes rank; /* each may be empty */
    pfw_bytes host;
    pfw_name_hash host_hash;
} pfw_chrome_header;

/* Empty when zeroed. */
typedef struct {
    PFW_ARRAY(pfw_chrome_header) headers;
    bool has_several_hosts; /* so each record must name its own */
    bool is_zero_unset;     /* see pfw_chrome_clock */
    pfw_dictionary frame_ids;
    PFW_ARRAY(struct pfw_chrome_frame) frames; /* by id */
    pfw_arena storage;
    pfw_buffer scratch;
    bool failed;
} pfw_chrome_outline;

void pfw_chrome_outline_free(pfw_chrome_outline *outline);

/* A copy of a string's or a number's text, which lives as long as the outline; else empty. */
pfw_bytes pfw_chrome_outline_keep(pfw_chrome_outline *outline, const pfw_json_node *node);

/* Adds the entry of the last document's stackFrames that was just scanned. */
void pfw_chrome_outline_add_frame(pfw_chrome_outline *outline, pfw_bytes id, const pfw_json *json);

/* Once the file is read: turns each host into the one to declare. False if memory is short. */
bool pfw_chrome_outline_finish(pfw_chrome_outline *outline);

/* The number of the document that holds an offset. There must be one. */
size_t pfw_chrome_document_at(const pfw_chrome_outline *outline, uint64_t offset);

/* What the records of a document have as their hhash; mostly nothing. */
pfw_bytes pfw_chrome_host_hash(const pfw_chrome_outline *outline, size_t document);

/* Replaces stack with the names down to a frame, as "main;draw", and gives the frame's own. Both
 * are empty if there is no such frame. */
pfw_bytes pfw_chrome_stack_of(const pfw_chrome_outline *outline, size_t document, pfw_bytes id,
                              pfw_buffer *stack);

#endif
