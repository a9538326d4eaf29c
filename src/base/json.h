/* JSON as tracers write it: one scanner that takes a value apart without copying, and forgives what
 * can be repaired (spare commas before a closing bracket, control bytes other than NUL, bytes that
 * are not UTF-8, unknown escapes, lone surrogates, bare nan and inf, leading zeros). */
#ifndef PFW_BASE_JSON_H
#define PFW_BASE_JSON_H

#include "base/array.h"
#include "base/buffer.h"
#include "base/json_string.h"

enum {
    PFW_JSON_MAX_DEPTH = 128
};

typedef enum {
    PFW_JSON_STRING,
    PFW_JSON_NUMBER,
    PFW_JSON_WORD, /* true or false; or nan, inf and the like, which repair turns into strings */
    PFW_JSON_NULL,
    PFW_JSON_OBJECT,
    PFW_JSON_ARRAY,
} pfw_json_type;

/* Nodes come in text order, a container before its members. Both views point into the text. */
typedef struct {
    pfw_bytes key;   /* without quotes, still escaped; empty for the root and in an array */
    pfw_bytes value; /* a string without quotes, still escaped; a container with its brackets */
    uint32_t next;   /* the index after this node and all that it contains */
    pfw_json_type type;
    bool key_escaped; /* holds a backslash */
    bool value_escaped;
} pfw_json_node;

/* Empty when zeroed, and reusable. The owner frees nodes.items. */
typedef struct {
    PFW_ARRAY(pfw_json_node) nodes;
    size_t length;     /* the bytes scanned: up to the value's end, or to the fault */
    bool needs_repair; /* strict JSON in UTF-8 would refuse it */
} pfw_json;

typedef enum {
    PFW_JSON_SCANNED,
    PFW_JSON_CUT, /* the text ended first */
    PFW_JSON_BROKEN,
    PFW_JSON_TOO_DEEP,
    PFW_JSON_NO_MEMORY,
} pfw_json_result;

static inline bool pfw_json_is_space(char byte)
{
    return (unsigned char)byte <= ' ' &&
           (byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r');
}

static inline pfw_bytes pfw_json_skip_space(pfw_bytes text)
{
    while (text.length && pfw_json_is_space(text.data[0]))
        text = pfw_bytes_after(text, 1);
    return text;
}

/* Scans the one value that starts the text, after any white space. Reads nothing outside it. */
pfw_json_result pfw_json_scan(pfw_json *json, pfw_bytes text);

/* The last member of an object with this key, or NULL. NULL too if object is NULL or no object. */
const pfw_json_node *pfw_json_member(const pfw_json *json, const pfw_json_node *object,
                                     pfw_bytes key);

/* Appends a value that pfw_json_scan accepted, changed only where strict JSON needs it. */
void pfw_json_repair(pfw_buffer *out, pfw_bytes value);

#endif
