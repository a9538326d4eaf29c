#include "trace/members.h"

#include "base/number.h"
#include "pfw/table.h"
#include "trace/arguments.h"
#include "trace/kernels.h"
#include "trace/series.h"

#define KEY(text)                                                                                  \
    {                                                                                              \
        text, sizeof(text) - 1                                                                     \
    }

static const pfw_bytes keys[PFW_MEMBER_COUNT] = {
    KEY("id"),    KEY("name"),  KEY("cat"),      KEY("pid"),     KEY("tid"),     KEY("ts"),
    KEY("dur"),   KEY("size"),  KEY("ph"),       KEY("args"),    KEY("hhash"),   KEY("hostname"),
    KEY("fhash"), KEY("fname"), KEY("filename"), KEY("ret"),     KEY("ret_len"), KEY("str_len"),
    KEY("s_len"), KEY("bytes"), KEY("size"),     KEY("dft_cnt"), KEY("dur_sum"),
};

const char *pfw_member_key(pfw_member member)
{
    return keys[member].data;
}

static bool is_wanted(const pfw_json_node *node, pfw_member member)
{
    if (member == PFW_MEMBER_ARGS)
        return node->type == PFW_JSON_OBJECT;
    return node->type == PFW_JSON_STRING || node->type == PFW_JSON_NUMBER ||
           node->type == PFW_JSON_WORD;
}

static void find_in(pfw_members *members, const pfw_json_node *object, pfw_member first,
                    pfw_member end, pfw_buffer *scratch)
{
    const pfw_json_node *nodes = members->json->nodes.items;

    for (uint32_t at = (uint32_t)(object - nodes) + 1; at < object->next; at = nodes[at].next) {
        pfw_bytes key = pfw_node_key(&nodes[at], scratch);

        for (pfw_member member = first; member < end; member++) {
            if (key.length == keys[member].length && key.data[0] == keys[member].data[0] &&
                pfw_bytes_equal(key, keys[member])) {
                members->nodes[member] = is_wanted(&nodes[at], member) ? &nodes[at] : NULL;
                break;
            }
        }
    }
}

/* A letter, or a digit in any spelling: tools that pass numbers through doubles write 4.0. */
static char phase_of(const pfw_json_node *phase)
{
    int64_t number;

    if (phase && phase->value.length == 1)
        return phase->value.data[0];
    if (pfw_node_number(phase, 0, &number) && number >= 0 && number <= 9)
        return (char)('0' + number);
    return 'X';
}

static pfw_record_kind kind_of(const pfw_members *members)
{
    const pfw_json_node *const *nodes = members->nodes;
    const pfw_json_node *phase = nodes[PFW_MEMBER_PH];

    if (!nodes[PFW_MEMBER_NAME] || (!phase && !nodes[PFW_MEMBER_TS]))
        return PFW_RECORD_NONE;

    switch (phase_of(phase)) {
    case 'M':
    case '4':
        return PFW_RECORD_METADATA;
    case '3':
        return PFW_RECORD_AGGREGATED;
    case 'C':
        return nodes[PFW_MEMBER_CALLS] || nodes[PFW_MEMBER_DUR_SUM] ? PFW_RECORD_AGGREGATED
                                                                    : PFW_RECORD_COUNTER;
    case '2':
        return PFW_RECORD_COUNTER;
    default:
        return PFW_RECORD_EVENT;
    }
}

static bool is_hash(pfw_member member)
{
    return member == PFW_MEMBER_HHASH || member == PFW_MEMBER_FHASH;
}

bool pfw_member_names_something(pfw_member member, pfw_bytes text)
{
    size_t zeros = 0;

    while (is_hash(member) && zeros < text.length && text.data[zeros] == '0')
        zeros++;
    return zeros < text.length;
}

char pfw_member_mark(pfw_member member)
{
    return is_hash(member) ? PFW_REFERENCE_HASH : PFW_REFERENCE_PLAIN;
}

static pfw_member first_that_names(const pfw_members *members, pfw_member first, pfw_member last)
{
    for (pfw_member member = first; member <= last; member++) {
        const pfw_json_node *node = members->nodes[member];

        if (node && pfw_member_names_something(member, node->value))
            return member;
    }
    return PFW_MEMBER_COUNT;
}

void pfw_members_find(pfw_members *members, const pfw_json *json, pfw_buffer *scratch)
{
    *members = (pfw_members){.json = json};

    find_in(members, json->nodes.items, PFW_MEMBER_ID, PFW_MEMBER_HHASH, scratch);
    if (members->nodes[PFW_MEMBER_ARGS])
        find_in(members, members->nodes[PFW_MEMBER_ARGS], PFW_MEMBER_HHASH, PFW_MEMBER_COUNT,
                scratch);

    members->kind = kind_of(members);
    members->host = first_that_names(members, PFW_MEMBER_HHASH, PFW_MEMBER_HOSTNAME);
    members->file = first_that_names(members, PFW_MEMBER_FHASH, PFW_MEMBER_FILENAME);
}

const pfw_json_node *pfw_members_argument(const pfw_members *members, const char *key)
{
    const pfw_json_node *node =
        pfw_json_member(members->json, members->nodes[PFW_MEMBER_ARGS], pfw_bytes_of(key));

    return node && node->type != PFW_JSON_NULL ? node : NULL;
}

bool pfw_node_number(const pfw_json_node *node, int power, int64_t *value)
{
    pfw_decimal number;
    pfw_wide scaled;
    bool exact;

    if (!node || !pfw_decimal_parse(node->value, &number) ||
        !pfw_decimal_floor(number, power, &scaled, &exact))
        return false;
    if (scaled <= -PFW_INTEGER_LIMIT / 2 || scaled >= PFW_INTEGER_LIMIT)
        return false;
    *value = (int64_t)scaled;
    return true;
}

int64_t pfw_node_integer(const pfw_json_node *node)
{
    int64_t value;

    return pfw_node_number(node, 0, &value) ? value : PFW_MISSING;
}
