/* Events repeat a few shapes: the same text with other values in it. Once one has been converted,
 * the next of its shape is matched with vector instructions, and its line is that of the first with
 * the new values put in. So this gives the bytes that the general way does, only sooner. */
#ifndef PFW_IMPORT_CHROME_SHAPES_H
#define PFW_IMPORT_CHROME_SHAPES_H

#include "import/chrome_members.h"
#include "import/chrome_time.h"
#include "trace/kernels.h"
#include "trace/writer.h"

enum {
    PFW_CHROME_MOST_SHAPES = 32
};

/* Empty when zeroed, and idle without kernels. Shapes only save time, so one that memory has no
 * room for is done without. */
typedef struct {
    const pfw_kernels *kernels;
    struct pfw_chrome_shape *recent[PFW_CHROME_MOST_SHAPES]; /* the last searched for first */
    size_t count;
    struct pfw_chrome_shape *latest; /* to match; may be NULL */
    unsigned debt;                   /* what learning has cost, and matches have not yet saved */
    pfw_json line;
} pfw_chrome_shapes;

void pfw_chrome_shapes_clear(pfw_chrome_shapes *shapes);
void pfw_chrome_shapes_free(pfw_chrome_shapes *shapes);

/* Learns from an event of strict JSON, and the one line that it became. */
void pfw_chrome_shapes_learn(pfw_chrome_shapes *shapes, const pfw_json *event,
                             const pfw_chrome_members *members, const pfw_author *author,
                             pfw_bytes line);

typedef struct {
    size_t length; /* of the event; 0 if it has none of the shapes */
    int64_t pid;
    int64_t tid;
    bool is_counter;
} pfw_chrome_match;

/* Converts the event that starts the text, which lies in a buffer that has a NUL at its end. */
pfw_chrome_match pfw_chrome_shapes_convert(pfw_chrome_shapes *shapes, pfw_bytes text,
                                           pfw_chrome_clock *clock, pfw_buffer *lines);

#endif
