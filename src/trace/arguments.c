#include "trace/arguments.h"

void pfw_arguments_clear(pfw_arguments *arguments)
{
    pfw_dictionary_clear(&arguments->keys);
    arguments->by_key.count = 0;
    arguments->hashes.count = 0;
    memset(arguments->recent, 0, sizeof arguments->recent);
}

void pfw_arguments_free(pfw_arguments *arguments)
{
    pfw_dictionary_free(&arguments->keys);
    free(arguments->by_key.items);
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

static void add_hash(pfw_arguments *arguments, uint64_t hash)
{
    arguments->failed |= !PFW_PUSH(arguments->hashes, hash);
}

static void widen(pfw_argument *argument, int64_t least, int64_t most)
{
    argument->least = PFW_MIN(argument->least, least);
    argument->most = PFW_MAX(argument->most, most);
}

void pfw_arguments_note_fresh(pfw_arguments *arguments, uint32_t key, int64_t value)
{
    pfw_argument *argument = &arguments->by_key.items[key];

    widen(argument, value, value);
    add_hash(arguments, pfw_hash_integer(value, argument->seed));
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

static void note_number(pfw_arguments *arguments, uint32_t key, pfw_bytes text, pfw_decimal number)
{
    pfw_argument *argument = &arguments->by_key.items[key];
    int64_t integer;

    /* Only an integer is ever searched for by its digits, and "5.0" holds them as "5" does. */
    if (memchr(text.data, 'e', text.length) || memchr(text.data, 'E', text.length))
        argument->flags |= PFW_ARGUMENT_RESPELT;

    if (pfw_decimal_integer(number, &integer)) {
        pfw_arguments_note_integer(arguments, key, argument->seed, integer);
        return;
    }

    uint64_t hash = number_hash(argument->seed, number, &arguments->scratch);
    int64_t least;
    int64_t most;

    pfw_argument_enclose(number, &least, &most);
    widen(argument, least, most);
    if (!pfw_arguments_is_recent(arguments, hash) || !hash)
        add_hash(arguments, hash);
}

bool pfw_arguments_note_text(pfw_arguments *arguments, uint32_t key, pfw_bytes text)
{
    pfw_argument *argument = &arguments->by_key.items[key];
    pfw_decimal number;

    if (pfw_decimal_parse(text, &number)) {
        note_number(arguments, key, text, number);
        return true;
    }

    uint64_t hash = pfw_hash(text, argument->seed);
    argument->flags |= PFW_ARGUMENT_TEXT;
    if (!pfw_arguments_is_recent(arguments, hash) || !hash)
        add_hash(arguments, hash);
    return false;
}

/* The id of the key path that stands in arguments->path. */
static uint32_t add_key(pfw_arguments *arguments)
{
    pfw_bytes path = pfw_buffer_bytes(&arguments->path);
    uint32_t key = pfw_dictionary_add(&arguments->keys, path);

    if (key == arguments->by_key.count &&
        !PFW_PUSH(arguments->by_key,
                  (pfw_argument){pfw_argument_seed(path), INT64_MAX, INT64_MIN, 0}))
        key = PFW_NO_ID;
    arguments->failed |= key == PFW_NO_ID || arguments->path.failed || arguments->scratch.failed;
    return key;
}

static void note_members(pfw_arguments *arguments, const pfw_json *json,
                         const pfw_json_node *object, uint32_t *key_of)
{
    const pfw_json_node *nodes = json->nodes.items;
    size_t prefix_length = arguments->path.length;

    for (uint32_t at = (uint32_t)(object - nodes) + 1; at < object->next; at = nodes[at].next) {
        const pfw_json_node *node = &nodes[at];

        if (node->type == PFW_JSON_NULL)
            continue;
        arguments->path.length = prefix_length;
        pfw_buffer_add(&arguments->path, pfw_node_key(node, &arguments->scratch));
        key_of[at] = add_key(arguments);
        if (arguments->failed)
            return;

        unsigned *flags = &arguments->by_key.items[key_of[at]].flags;
        if (node->key_escaped || node->value_escaped)
            *flags |= PFW_ARGUMENT_RESPELT;
        if (node->type == PFW_JSON_OBJECT || node->type == PFW_JSON_ARRAY)
            *flags |= PFW_ARGUMENT_CONTAINER | PFW_ARGUMENT_TEXT;
        else
            pfw_arguments_note_text(arguments, key_of[at],
                                    pfw_node_text(node, &arguments->scratch));

        if (node->type == PFW_JSON_OBJECT) {
            pfw_buffer_add_byte(&arguments->path, '.');
            note_members(arguments, json, node, key_of);
        }
    }
}

void pfw_arguments_note_all(pfw_arguments *arguments, const pfw_json *json,
                            const pfw_json_node *object, uint32_t *key_of)
{
    arguments->path.length = 0;
    if (object)
        note_members(arguments, json, object, key_of);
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
