/* Lines repeat a few shapes: the same literal text, with numbers and names in the same spots.
 *
 * A shape is learnt from lines that the general scanner has read. Each chunk's first line of a
 * shape goes through that scanner too and arms the shape with what it came to, so all that a
 * matching line needs is the values that vary. */
#ifndef PFW_TRACE_SHAPE_H
#define PFW_TRACE_SHAPE_H

#include "trace/spots.h"

/* A value that each line must note, or check to be a number. */
typedef struct {
    uint32_t column; /* or PFW_NO_ID */
    uint32_t scale;  /* of a constant, shifted to stand above a row */
    uint16_t target;
    uint16_t slot;
} pfw_shape_note;

typedef struct pfw_shape {
    pfw_step *steps;
    uint64_t *values;
    struct pfw_shape *followers[4]; /* the shapes that came next, latest first */

    uint64_t armed_epoch;
    uint32_t series;
    unsigned flags;
    int64_t unit_ns;
    uint64_t fixed_size;   /* added to the product of its count and item size */
    uint64_t time_limit;   /* in its own unit */
    pfw_shape_note *notes; /* first those of integers and constants, whose values are cells */
    unsigned integer_note_count;
    unsigned note_count;
    bool has_tokens;
    pfw_shape_note file;
    pfw_member file_member;

    struct pfw_shape *next_in_bucket;
    pfw_spot *spots;
    size_t spot_count;
    pfw_bytes sample;
} pfw_shape;

enum {
    PFW_SHAPE_BUCKETS = 2048
};

/* Empty when zeroed. Shapes only save time, so one that memory has no room for is done without. */
typedef struct {
    pfw_dictionary skeletons;
    PFW_ARRAY(pfw_shape *) by_skeleton;
    pfw_shape *buckets[PFW_SHAPE_BUCKETS];
    pfw_arena storage;
    pfw_buffer skeleton;
    pfw_spots spots;
} pfw_shapes;

void pfw_shapes_free(pfw_shapes *shapes);

/* Forgets every shape if there are too many, and says whether it did. */
bool pfw_shapes_trim(pfw_shapes *shapes);

/* The chain of shapes that a line, newline included, may have. */
pfw_shape **pfw_shapes_bucket(pfw_shapes *shapes, const pfw_kernels *kernels, pfw_bytes line);

/* Learns from a line of valid JSON whose one event has just been added to the parsed chunk, and
 * arms its shape but for the epoch. NULL if it can have none. */
pfw_shape *pfw_shapes_learn(pfw_shapes *shapes, pfw_shape **bucket, pfw_bytes line,
                            const pfw_members *members, const pfw_meaning *meaning,
                            const pfw_parsed *parsed);

#endif
