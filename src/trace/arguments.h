/* What a chunk's arguments were, as far as bounds and bloom filters need to know. */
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
};

typedef struct {
    uint64_t seed;
    int64_t least; /* integers around all the numbers; INT64_MIN and INT64_MAX are unbounded */
    int64_t most;
    unsigned flags;
} pfw_argument;

enum {
    PFW_RECENT_BITS = 11
};

/* Empty when zeroed. A failed allocation is remembered in failed. */
typedef struct {
    pfw_dictionary keys;
    PFW_ARRAY(pfw_argument) by_key;
    PFW_ARRAY(uint64_t) hashes; /* of each key and value, with few repeats */
    uint64_t recent[1 << PFW_RECENT_BITS];
    pfw_buffer path;
    pfw_buffer scratch;
    bool failed;
} pfw_arguments;

void pfw_arguments_clear(pfw_arguments *arguments);
void pfw_arguments_free(pfw_arguments *arguments);

/* Notes all that an args object holds, and sets key_of[i] for each node i that has a key path. */
void pfw_arguments_note_all(pfw_arguments *arguments, const pfw_json *json,
                            const pfw_json_node *object, uint32_t *key_of);

/* Notes one more value of a known key. Returns whether the text spells a number. */
bool pfw_arguments_note_text(pfw_arguments *arguments, uint32_t key, pfw_bytes text);
void pfw_arguments_note_fresh(pfw_arguments *arguments, uint32_t key, int64_t value);

/* Most values repeat, so a small table of the recent ones spares their hashing. */
static inline bool pfw_arguments_is_recent(pfw_arguments *arguments, uint64_t tag)
{
    uint64_t *recent = &arguments->recent[tag >> (64 - PFW_RECENT_BITS)];

    if (*recent == tag)
        return true;
    *recent = tag;
    return false;
}

static inline void pfw_arguments_note_integer(pfw_arguments *arguments, uint32_t key, uint64_t seed,
                                              int64_t value)
{
    uint64_t tag = pfw_scatter((uint64_t)value) ^ seed;

    if (!pfw_arguments_is_recent(arguments, tag) || !tag) /* 0 marks an empty place */
        pfw_arguments_note_fresh(arguments, key, value);
}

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

/* What a node stands for as text, without escapes. May point into scratch, which it overwrites. */
pfw_bytes pfw_node_text(const pfw_json_node *node, pfw_buffer *scratch);
pfw_bytes pfw_node_key(const pfw_json_node *node, pfw_buffer *scratch);

#endif
