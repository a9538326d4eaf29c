/* Where a line holds values that may vary, and the steps that match every line like it. */
#ifndef PFW_TRACE_SPOTS_H
#define PFW_TRACE_SPOTS_H

#include "trace/kernels.h"
#include "trace/meaning.h"

/* The values with a meaning of their own come first. */
enum {
    PFW_VALUE_TS,
    PFW_VALUE_DUR,
    PFW_VALUE_TID,
    PFW_VALUE_RET,
    PFW_VALUE_ITEM_SIZE,
    PFW_VALUE_FILE,
    PFW_VALUE_OTHERS,
};

/* A value that may differ between lines of one shape. Until it does, it is part of a literal. */
typedef struct {
    uint32_t offset; /* in the line */
    uint32_t length;
    uint32_t node;
    uint16_t slot;
    uint16_t target;
    bool varies;
    bool is_wanted;
    uint16_t width; /* 0 unless it is taken to be fixed */
    uint16_t width_changes;
} pfw_spot;

typedef PFW_ARRAY(pfw_spot) pfw_spots;

/* Lists the line's spots. False if a value with a meaning of its own has an unusual form, or memory
 * is short. */
bool pfw_spots_find(pfw_spots *spots, pfw_bytes line, const pfw_members *members,
                    const pfw_meaning *meaning);

/* Writes the steps that match the line with any values in those of its spots that vary. */
void pfw_spots_compile(const pfw_spot *spots, size_t count, pfw_bytes line, pfw_step *steps);

/* The room that those steps may need, whichever spots vary. */
size_t pfw_spots_most_steps(size_t count, size_t line_length);

#endif
