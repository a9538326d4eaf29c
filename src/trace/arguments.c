#include "trace/arguments.h"

void pfw_arguments_clear(pfw_arguments *arguments)
{
    pfw_dictionary_clear(&arguments->keys);
    arguments->by_key.count = 0;
    pfw_dictionary_clear(&arguments->lane_ids);
    arguments->hashes.count = 0;
    memset(arguments->recent, 0, sizeof arguments->recent);
}

void pfw_arguments_free(pfw_arguments *arguments)
{
    pfw_dictionary_free(&arguments->keys);
    free(arguments->by_key.items);
    pfw_dictionary_free(&arguments->lane_ids);
    for (size_t at = 0; at < arguments->lanes.count; at++) {
        free(arguments->lanes.items[at].values);
        free(arguments->lanes.items[at].rows);
    }
    free(arguments->lanes.items);
    free(arguments->hashes.items);
    pfw_buffer_free(&arguments->path);
    pfw_buffer_free(&arguments->scratch);
}

static pfw_bytes unescaped(pfw_bytes text, bool is_escaped, pfw_buffer *scratch)
{
    if (!is_escaped)
        return text;
    scratch->length = 0;
    pfw_json_unescape(scratch, text);
    return scratch->failed ? text : pfw_buffer_bytes(scratch);
}

pfw_bytes pfw_node_text(const pfw_json_node *node, pfw_buffer *scratch)
{
    if (!node)
        return PFW_LITERAL("");
    return unescaped(node->value, node->type == PFW_JSON_STRING && node->value_escaped, scratch);
}

pfw_bytes pfw_node_key(const pfw_json_node *node, pfw_buffer *scratch)
{
    return unescaped(node->key, node->key_escaped, scratch);
}

static uint64_t number_hash(uint64_t seed, pfw_decimal number, pfw_buffer *scratch)
{
    int64_t integer;

    if (pfw_decimal_integer(number, &integer))
        return pfw_hash_integer(integer, seed);
    scratch->length = 0;
    pfw_decimal_write(scratch, number);
    return pfw_hash(pfw_buffer_bytes(scratch), seed);
}

uint64_t pfw_argument_hash(uint64_t seed, pfw_bytes text, pfw_buffer *scratch)
{
    pfw_decimal number;

    return pfw_decimal_parse(text, &number) ? number_hash(seed, number, scratch)
                                            : pfw_hash(text, seed);
}

/* Most values repeat, so a small table of the recent ones spares their hashing. */
static inline bool is_new(pfw_arguments *arguments, uint64_t tag)
{
    uint64_t *recent = &arguments->recent[tag >> (64 - PFW_RECENT_BITS)];

    if (*recent == tag && tag) /* 0 marks an empty place */
        return false;
    *recent = tag;
    return true;
}

static void add_hash(pfw_arguments *arguments, uint64_t hash)
{
    if (is_new(arguments, hash))
        arguments->failed |= !PFW_PUSH(arguments->hashes, hash);
}

static void widen(pfw_argument *argument, int64_t least, int64_t most)
{
    argument->least = PFW_MIN(argument->least, least);
    argument->most = PFW_MAX(argument->most, most);
}

static void add_integers(pfw_arguments *arguments, uint32_t key, const int64_t *values,
                         size_t count)
{
    pfw_argument *argument = &arguments->by_key.items[key];
    uint64_t seed = argument->seed;

    for (size_t at = 0; at < count; at++) {
        if (!is_new(arguments, pfw_scatter((uint64_t)values[at]) ^ seed))
            continue;
        widen(argument, values[at], values[at]);
        arguments->failed |= !PFW_PUSH(arguments->hashes, pfw_hash_integer(values[at], seed));
    }
}

void pfw_arguments_finish(pfw_arguments *arguments)
{
    for (size_t at = 0; !arguments->failed && at < arguments->lane_ids.keys.count; at++) {
        const pfw_lane *lane = &arguments->lanes.items[at];

        add_integers(arguments, lane->key, lane->values, lane->count);
    }
}

bool pfw_lane_grow(pfw_lane *lane)
{
    size_t for_values = lane->capacity;
    size_t for_rows = lane->capacity;

    lane->values = pfw_array_grow(lane->values, &for_values, lane->count + 1, sizeof *lane->values);
    lane->rows = pfw_array_grow(lane->rows, &for_rows, lane->count + 1, sizeof *lane->rows);
    lane->capacity = PFW_MIN(for_values, for_rows);
    return lane->capacity > lane->count;
}

static uint32_t lane_for(pfw_arguments *arguments, uint32_t key, uint32_t series)
{
    uint32_t pair[] = {key, series};
    size_t known = arguments->lane_ids.keys.count;
    uint32_t id = PFW_NO_ID;

    if (PFW_EXTEND(arguments->lanes, known + 1))
        id = pfw_dictionary_add(&arguments->lane_ids, (pfw_bytes){(const char *)pair, sizeof pair});
    if (id == known) {
        arguments->lanes.items[id].key = key;
        arguments->lanes.items[id].series = series;
        arguments->lanes.items[id].count = 0;
    }
    arguments->failed |= id == PFW_NO_ID;
    return id;
}

void pfw_argument_enclose(pfw_decimal number, int64_t *least, int64_t *most)
{
    pfw_wide below;
    bool exact;

    if (!pfw_decimal_floor(number, 0, &below, &exact) || below <= INT64_MIN || below >= INT64_MAX) {
        below = number.mantissa > 0 ? INT64_MAX - 1 : INT64_MIN;
        exact = false;
    }
    *least = (int64_t)below;
    *most = (int64_t)below + !exact;
}

/* Notes any value but an integer, which it gives back. */
static bool note_unless_integer(pfw_arguments *arguments, uint32_t key, pfw_bytes text,
                                int64_t *integer)
{
    pfw_argument *argument = &arguments->by_key.items[key];
    pfw_decimal number;
    int64_t least;
    int64_t most;

    if (!pfw_decimal_parse(text, &number)) {
        argument->flags |= PFW_ARGUMENT_TEXT | PFW_ARGUMENT_IN_TEXT;
        add_hash(arguments, pfw_hash(text, argument->seed));
        return false;
    }

    /* Only an integer is ever searched for by its digits, and "5.0" holds them as "5" does. */
    for (size_t at = 0; at < text.length; at++)
        argument->flags |= (text.data[at] | ' ') == 'e' ? PFW_ARGUMENT_RESPELT : 0;
    if (pfw_decimal_integer(number, integer))
        return true;

    argument->flags |= PFW_ARGUMENT_IN_TEXT;
    pfw_argument_enclose(number, &least, &most);
    widen(argument, least, most);
    add_hash(arguments, number_hash(argument->seed, number, &arguments->scratch));
    return false;
}

void pfw_arguments_note_text(pfw_arguments *arguments, pfw_argument_place place, uint32_t row,
                             pfw_bytes text)
{
    int64_t integer;

    if (!note_unless_integer(arguments, place.key, text, &integer))
        return;
    if (place.lane == PFW_NO_ID)
        add_integers(arguments, place.key, &integer, 1);
    else
        pfw_arguments_note_integer(arguments, place.lane, row, integer);
}

/* The id of the key path that stands in arguments->path. */
static uint32_t add_key(pfw_arguments *arguments)
{
    pfw_bytes path = pfw_buffer_bytes(&arguments->path);
    uint32_t key = pfw_dictionary_add(&arguments->keys, path);

    if (key == arguments->by_key.count &&
        !PFW_PUSH(arguments->by_key,
                  (pfw_argument){pfw_argument_seed(path), INT64_MAX, INT64_MIN, 0, 0}))
        key = PFW_NO_ID;
    arguments->failed |= key == PFW_NO_ID || arguments->path.failed || arguments->scratch.failed;
    return key;
}

/* The row whose arguments are being noted. */
typedef struct {
    const pfw_json_node *nodes;
    uint32_t series;
    uint32_t row;
    pfw_argument_place *places;
} source;

static void note_node(pfw_arguments *arguments, const source *from, uint32_t at)
{
    const pfw_json_node *node = &from->nodes[at];
    pfw_argument_place *place = &from->places[at];
    pfw_argument *argument = &arguments->by_key.items[place->key];
    int64_t integer;

    if (node->key_escaped || node->value_escaped)
        argument->flags |= PFW_ARGUMENT_RESPELT;
    if (argument->rows_seen > from->row) /* a key that stands twice */
        argument->flags |= PFW_ARGUMENT_IN_TEXT;
    argument->rows_seen = (size_t)from->row + 1;

    if (node->type == PFW_JSON_OBJECT || node->type == PFW_JSON_ARRAY) {
        argument->flags |= PFW_ARGUMENT_CONTAINER | PFW_ARGUMENT_TEXT | PFW_ARGUMENT_IN_TEXT;
        return;
    }
    if (node->type == PFW_JSON_NULL ||
        !note_unless_integer(arguments, place->key, pfw_node_text(node, &arguments->scratch),
                             &integer))
        return;

    place->lane = lane_for(arguments, place->key, from->series);
    if (place->lane != PFW_NO_ID)
        pfw_arguments_note_integer(arguments, place->lane, from->row, integer);
}

static void note_members(pfw_arguments *arguments, const source *from, uint32_t object)
{
    size_t prefix_length = arguments->path.length;

    for (uint32_t at = object + 1; at < from->nodes[object].next; at = from->nodes[at].next) {
        arguments->path.length = prefix_length;
        pfw_buffer_add(&arguments->path, pfw_node_key(&from->nodes[at], &arguments->scratch));
        from->places[at].key = add_key(arguments);
        if (arguments->failed)
            return;

        note_node(arguments, from, at);
        if (from->nodes[at].type == PFW_JSON_OBJECT) {
            pfw_buffer_add_byte(&arguments->path, '.');
            note_members(arguments, from, at);
        }
    }
}

void pfw_arguments_note_all(pfw_arguments *arguments, const pfw_json *json,
                            const pfw_json_node *object, uint32_t series, uint32_t row,
                            pfw_argument_place *places)
{
    source from = {json->nodes.items, series, row, places};

    for (size_t at = 0; at < json->nodes.count; at++)
        places[at] = (pfw_argument_place){PFW_NO_ID, PFW_NO_ID};
    arguments->path.length = 0;
    if (object)
        note_members(arguments, &from, (uint32_t)(object - from.nodes));
}

const pfw_json_node *pfw_argument_find(const pfw_json *json, const pfw_json_node *object,
                                       pfw_bytes path, pfw_buffer *scratch)
{
    const pfw_json_node *nodes = json->nodes.items;
    const pfw_json_node *found = NULL;

    if (!object || object->type != PFW_JSON_OBJECT)
        return NULL;

    for (uint32_t at = (uint32_t)(object - nodes) + 1; at < object->next; at = nodes[at].next) {
        pfw_bytes key = pfw_node_key(&nodes[at], scratch);

        if (key.length > path.length || !pfw_bytes_equal(key, (pfw_bytes){path.data, key.length}))
            continue;
        if (key.length == path.length) {
            found = &nodes[at];
        } else if (path.data[key.length] == '.') {
            const pfw_json_node *nested =
                pfw_argument_find(json, &nodes[at], pfw_bytes_after(path, key.length + 1), scratch);

            found = nested ? nested : found;
        }
    }
    return found;
}
