/* A chunk's arguments: the integers as columns, and of the rest what bounds and blooms need. */
#ifndef PFW_TRACE_ARGUMENTS_H
#define PFW_TRACE_ARGUMENTS_H

#include "base/dictionary.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/number.h"

enum {
    PFW_ARGUMENT_TEXT = 1 << 0,      /* some value is no number */
    PFW_ARGUMENT_CONTAINER = 1 << 1, /* some value is an array or object, which no bloom holds */
    PFW_ARGUMENT_RESPELT = 1 << 2,   /* searching the text for a key or value could miss it */
    PFW_ARGUMENT_IN_TEXT = 1 << 3,   /* its lanes do not hold all its values */
};

typedef struct {
    uint64_t seed;
    int64_t least; /* integers around all the numbers; INT64_MIN and INT64_MAX are unbounded */
    int64_t most;
    unsigned flags;
    size_t rows_seen; /* 1 more than the last row that the general scanner found it in */
} pfw_argument;

/* The integer values of one key in one series. */
typedef struct {
    uint32_t key;
    uint32_t series;
    size_t count;
    size_t capacity;
    int64_t *values;
    uint32_t *rows;
} pfw_lane;

/* Where a value stands, and where it goes. */
typedef struct {
    uint32_t key;  /* PFW_NO_ID for a node that is no argument */
    uint32_t lane; /* PFW_NO_ID if the value is no integer */
} pfw_argument_place;

enum {
    PFW_RECENT_BITS = 11
};

/* Empty when zeroed. A failed allocation is remembered in failed. */
typedef struct {
    pfw_dictionary keys;
    PFW_ARRAY(pfw_argument) by_key;
    pfw_dictionary lane_ids;
    PFW_ARRAY(pfw_lane) lanes;  /* those past the last id only keep their memory */
    PFW_ARRAY(uint64_t) hashes; /* of each key and value, with few repeats */
    uint64_t recent[1 << PFW_RECENT_BITS];
    pfw_buffer path;
    pfw_buffer scratch;
    bool failed;
} pfw_arguments;

void pfw_arguments_clear(pfw_arguments *arguments);
void pfw_arguments_free(pfw_arguments *arguments);

/* Notes all that a row's args object holds, and sets places[i] for each node i with a key path. */
void pfw_arguments_note_all(pfw_arguments *arguments, const pfw_json *json,
                            const pfw_json_node *object, uint32_t series, uint32_t row,
                            pfw_argument_place *places);

/* Notes one more value of a known key. An integer goes to the lane, if there is one. */
void pfw_arguments_note_text(pfw_arguments *arguments, pfw_argument_place place, uint32_t row,
                             pfw_bytes text);

bool pfw_lane_grow(pfw_lane *lane);

static inline void pfw_arguments_note_integer(pfw_arguments *arguments, uint32_t lane_id,
                                              uint32_t row, int64_t value)
{
    pfw_lane *lane = &arguments->lanes.items[lane_id];
    size_t count = lane->count;

    if (count == lane->capacity && !pfw_lane_grow(lane)) {
        arguments->failed = true;
        return;
    }
    lane->count = count + 1;
    lane->values[count] = value;
    lane->rows[count] = row;
}

/* Brings the bounds and the hashes up to date with the lanes. */
void pfw_arguments_finish(pfw_arguments *arguments);

static inline uint64_t pfw_argument_seed(pfw_bytes key)
{
    return pfw_hash(key, 0);
}

/* The nearest integers around a number, as pfw_argument keeps them. */
void pfw_argument_enclose(pfw_decimal number, int64_t *least, int64_t *most);

/* The hash under which a bloom filter holds this value of the key with this seed. */
uint64_t pfw_argument_hash(uint64_t seed, pfw_bytes text, pfw_buffer *scratch);

/* The node for a key path such as "cfg.io" under an args object, which may be NULL; else NULL. */
const pfw_json_node *pfw_argument_find(const pfw_json *json, const pfw_json_node *object,
                                       pfw_bytes path, pfw_buffer *scratch);

/* What a node stands for as text, without escapes. May point into scratch, which it overwrites.
 * Empty if node is NULL. */
pfw_bytes pfw_node_text(const pfw_json_node *node, pfw_buffer *scratch);
pfw_bytes pfw_node_key(const pfw_json_node *node, pfw_buffer *scratch);

#endif
