#include "base/json.h"

#include "base/c_locale.h"
#include "base/digit_word.h"
#include "base/json_string.h"
#include "base/number.h"
#include "base/utf8.h"

/* Each step takes the place where it starts and returns the place after it, so that the place stays
 * in a register. A step that fails says why in the scanner, and returns NULL. */
typedef struct {
    pfw_json *json;
    const char *end;
    const char *fault;
    pfw_json_result result;
    unsigned depth;
    char closer; /* of the innermost open container */
    uint32_t open[PFW_JSON_MAX_DEPTH];
} scanner;

static const char *stop(scanner *in, const char *at, pfw_json_result result)
{
    in->fault = at;
    in->result = result;
    return NULL;
}

static const char *unexpected(scanner *in, const char *at)
{
    return stop(in, at, at == in->end ? PFW_JSON_CUT : PFW_JSON_BROKEN);
}

static inline const char *skip_space(const char *at, const char *end)
{
    while (at < end && pfw_json_is_space(*at))
        at++;
    return at;
}

/* Steps over an escape, a control byte or a character beyond ASCII. */
static const char *scan_special(scanner *in, const char *at, bool *escaped)
{
    pfw_bytes rest = {at, (size_t)(in->end - at)};
    uint32_t code_point;

    if (at == in->end || *at == '\0')
        return unexpected(in, at);
    if (*at == '\\') {
        pfw_json_escape escape = pfw_json_read_escape(rest);

        *escaped = true;
        in->json->needs_repair |= !escape.is_strict;
        return at + escape.length;
    }

    size_t length = pfw_utf8_decode(rest, &code_point);
    in->json->needs_repair |= length == 0 || code_point < ' ';
    return at + PFW_MAX(length, 1);
}

static inline const char *scan_string(scanner *in, const char *quote, pfw_bytes *inside,
                                      bool *escaped)
{
    const char *end = in->end;
    const char *at = pfw_json_skip_plain(quote + 1, end);

    while (at == end || *at != '"') {
        at = scan_special(in, at, escaped);
        if (!at)
            return NULL;
        at = pfw_json_skip_plain(at, end);
    }
    *inside = (pfw_bytes){quote + 1, (size_t)(at - quote - 1)};
    return at + 1;
}

static inline const char *scan_digits(scanner *in, const char *first)
{
    const char *end = in->end;
    const char *at = first;

    for (; end - at >= 8; at += 8) {
        uint64_t marks = pfw_digit_word_above(pfw_digit_word_load(at), 9);

        if (marks) {
            at += __builtin_ctzll(marks) / 8;
            return at > first ? at : unexpected(in, at);
        }
    }
    while (at < end && pfw_is_digit(*at))
        at++;
    return at > first ? at : unexpected(in, at);
}

static inline const char *scan_number(scanner *in, const char *first_digit)
{
    const char *end = in->end;
    const char *at = scan_digits(in, first_digit);

    if (at && *first_digit == '0' && at - first_digit > 1)
        in->json->needs_repair = true;
    if (at && at < end && *at == '.')
        at = scan_digits(in, at + 1);
    if (at && at < end && (*at | 0x20) == 'e') {
        bool has_sign = at + 1 < end && (at[1] == '+' || at[1] == '-');

        at = scan_digits(in, at + 1 + has_sign);
    }
    return at;
}

/* No letter is a NUL, so this stops at the end of a shorter word. */
static bool starts_word(const char *word, const char *letters, size_t length, bool minds_case)
{
    for (size_t at = 0; at < length; at++) {
        if (minds_case ? word[at] != letters[at]
                       : pfw_ascii_lower(word[at]) != pfw_ascii_lower(letters[at]))
            return false;
    }
    return true;
}

static const char *scan_word(scanner *in, const char *first, pfw_json_type *type)
{
    static const char *const strict_words[] = {"null", "true", "false"};
    static const char *const loose_words[] = {"nan",  "-nan",     "inf",
                                              "-inf", "infinity", "-infinity"};
    const char *at = first + (*first == '-');
    bool may_grow = false;

    while (at < in->end && (*at | 0x20) >= 'a' && (*at | 0x20) <= 'z')
        at++;

    size_t length = (size_t)(at - first);
    for (size_t word = 0; word < PFW_COUNT_OF(strict_words) + PFW_COUNT_OF(loose_words); word++) {
        bool is_strict = word < PFW_COUNT_OF(strict_words);
        const char *spelling =
            is_strict ? strict_words[word] : loose_words[word - PFW_COUNT_OF(strict_words)];

        if (!starts_word(spelling, first, length, is_strict))
            continue;
        if (spelling[length] == '\0') {
            *type = word == 0 ? PFW_JSON_NULL : PFW_JSON_WORD;
            in->json->needs_repair |= !is_strict;
            return at;
        }
        may_grow = true;
    }
    return unexpected(in, may_grow ? at : first);
}

/* Reads a scalar whole, and of a container only its opening bracket. */
static inline const char *scan_value(scanner *in, const char *first, pfw_json_node *node)
{
    if (first == in->end)
        return unexpected(in, first);
    if (*first == '"') {
        node->type = PFW_JSON_STRING;
        return scan_string(in, first, &node->value, &node->value_escaped);
    }

    const char *unsigned_part = first + (*first == '-');
    const char *at = first + 1;

    if (unsigned_part < in->end && pfw_is_digit(*unsigned_part)) {
        node->type = PFW_JSON_NUMBER;
        at = scan_number(in, unsigned_part);
    } else if (*first == '{' || *first == '[') {
        node->type = *first == '{' ? PFW_JSON_OBJECT : PFW_JSON_ARRAY;
    } else {
        at = scan_word(in, first, &node->type);
    }
    node->value = (pfw_bytes){first, at ? (size_t)(at - first) : 0};
    return at;
}

static inline const char *scan_key(scanner *in, const char *at, pfw_json_node *node)
{
    if (at == in->end || *at != '"')
        return unexpected(in, at);
    at = scan_string(in, at, &node->key, &node->key_escaped);
    if (!at)
        return NULL;
    at = skip_space(at, in->end);
    if (at == in->end || *at != ':')
        return unexpected(in, at);
    return skip_space(at + 1, in->end);
}

static inline char closer_of(const pfw_json_node *container)
{
    return container->type == PFW_JSON_OBJECT ? '}' : ']';
}

static inline void close_container(scanner *in, const char *after)
{
    pfw_json_node *nodes = in->json->nodes.items;
    pfw_json_node *closed = &nodes[in->open[--in->depth]];

    closed->value.length = (size_t)(after - closed->value.data);
    closed->next = (uint32_t)in->json->nodes.count;
    if (in->depth)
        in->closer = closer_of(&nodes[in->open[in->depth - 1]]);
}

/* Steps from spare commas to the closing bracket that must follow them. */
static const char *scan_spare_commas(scanner *in, const char *at)
{
    while (at < in->end && *at == ',')
        at = skip_space(at + 1, in->end);
    if (at == in->end || *at != in->closer)
        return unexpected(in, at);
    in->json->needs_repair = true;
    return at;
}

/* Steps from a value or an opening bracket to the next member, or to the end of the root. */
static inline const char *scan_to_member(scanner *in, const char *at, bool is_first)
{
    const char *end = in->end;

    for (; in->depth; is_first = false) {
        at = skip_space(at, end);
        if (at == end)
            return unexpected(in, at);

        if (*at == ',') {
            const char *next = skip_space(at + 1, end);

            if (!is_first && next < end && *next != ',' && *next != in->closer)
                return next;
            at = scan_spare_commas(in, at);
            if (!at)
                return NULL;
        } else if (*at != in->closer) {
            return is_first ? at : unexpected(in, at);
        }
        close_container(in, ++at);
    }
    return at;
}

static inline const char *scan_node(scanner *in, const char *at)
{
    pfw_json *json = in->json;
    size_t index = json->nodes.count;

    if (index == UINT32_MAX || !PFW_RESERVE(json->nodes, index + 1))
        return stop(in, at, PFW_JSON_NO_MEMORY);

    pfw_json_node *node = &json->nodes.items[index];
    *node = (pfw_json_node){.key = {at, 0}, .next = (uint32_t)index + 1};
    if (in->closer == '}')
        at = scan_key(in, at, node);
    if (at)
        at = scan_value(in, at, node);
    if (!at)
        return NULL;
    json->nodes.count++;

    bool opens = node->type == PFW_JSON_OBJECT || node->type == PFW_JSON_ARRAY;
    if (opens) {
        if (in->depth == PFW_JSON_MAX_DEPTH)
            return stop(in, at - 1, PFW_JSON_TOO_DEEP);
        in->open[in->depth++] = (uint32_t)index;
        in->closer = closer_of(node);
    }
    return scan_to_member(in, at, opens);
}

pfw_json_result pfw_json_scan(pfw_json *json, pfw_bytes text)
{
    json->nodes.count = 0;
    json->length = 0;
    json->needs_repair = false;
    if (text.length == 0)
        return PFW_JSON_CUT;

    scanner in; /* not zeroed: the stack of containers is larger than most lines */
    in.json = json;
    in.end = text.data + text.length;
    in.fault = in.end;
    in.result = PFW_JSON_SCANNED;
    in.depth = 0;
    in.closer = '\0';

    const char *at = skip_space(text.data, in.end);
    do
        at = scan_node(&in, at);
    while (at && in.depth);

    json->length = (size_t)((at ? at : in.fault) - text.data);
    return in.result;
}

const pfw_json_node *pfw_json_member(const pfw_json *json, const pfw_json_node *object,
                                     pfw_bytes key)
{
    const pfw_json_node *nodes = json->nodes.items;
    const pfw_json_node *found = NULL;

    if (!object || object->type != PFW_JSON_OBJECT)
        return NULL;
    for (const pfw_json_node *node = object + 1; node < nodes + object->next;
         node = nodes + node->next) {
        if (node->key_escaped ? pfw_json_stands_for(node->key, key)
                              : pfw_bytes_equal(node->key, key))
            found = node;
    }
    return found;
}
