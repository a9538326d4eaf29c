/* Finds the members of a scanned record that DFTracer gives a meaning. */
#ifndef PFW_TRACE_MEMBERS_H
#define PFW_TRACE_MEMBERS_H

#include "base/json.h"

typedef enum {
    PFW_MEMBER_ID,
    PFW_MEMBER_NAME,
    PFW_MEMBER_CAT,
    PFW_MEMBER_PID,
    PFW_MEMBER_TID,
    PFW_MEMBER_TS,
    PFW_MEMBER_DUR,
    PFW_MEMBER_SIZE, /* only pfw-import writes it */
    PFW_MEMBER_PH,
    PFW_MEMBER_ARGS,
    /* The rest are inside args. */
    PFW_MEMBER_HHASH,
    PFW_MEMBER_HOSTNAME,
    PFW_MEMBER_FHASH,
    PFW_MEMBER_FNAME,
    PFW_MEMBER_FILENAME,
    PFW_MEMBER_RET,
    PFW_MEMBER_RET_LEN,
    PFW_MEMBER_STR_LEN,
    PFW_MEMBER_S_LEN,
    PFW_MEMBER_BYTES,
    PFW_MEMBER_ITEM_SIZE,
    PFW_MEMBER_CALLS,
    PFW_MEMBER_DUR_SUM,
    PFW_MEMBER_COUNT,
} pfw_member;

typedef enum {
    PFW_RECORD_NONE, /* an object that lacks a name, or both a phase and a time */
    PFW_RECORD_EVENT,
    PFW_RECORD_AGGREGATED,
    PFW_RECORD_COUNTER,
    PFW_RECORD_METADATA,
} pfw_record_kind;

/* Valid until the next scan. A member that is absent or null has no node. */
typedef struct {
    const pfw_json *json;
    const pfw_json_node *nodes[PFW_MEMBER_COUNT];
    pfw_record_kind kind;
    /* The members that name its host and file, or PFW_MEMBER_COUNT. */
    pfw_member host;
    pfw_member file;
} pfw_members;

void pfw_members_find(pfw_members *members, const pfw_json *json, pfw_buffer *scratch);

const char *pfw_member_key(pfw_member member);

/* Any member of args, or NULL. */
const pfw_json_node *pfw_members_argument(const pfw_members *members, const char *key);

/* A node as JSON again. */
static inline pfw_bytes pfw_node_source(const pfw_json_node *node)
{
    if (node->type == PFW_JSON_STRING)
        return (pfw_bytes){node->value.data - 1, node->value.length + 2};
    return node->value;
}

/* Whether a host or file member's text names something: a hash of zeros does not. */
bool pfw_member_names_something(pfw_member member, pfw_bytes text);

/* The mark of the reference (series.h) that a host or file member makes. */
char pfw_member_mark(pfw_member member);

/* A node's number, quoted or not, times 10^power and rounded down. False if it is absent, no
 * number, or outside (-PFW_INTEGER_LIMIT / 2, PFW_INTEGER_LIMIT). */
bool pfw_node_number(const pfw_json_node *node, int power, int64_t *value);

/* The same with no scaling, or PFW_MISSING. */
int64_t pfw_node_integer(const pfw_json_node *node);

#endif
