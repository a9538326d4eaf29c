#include "import/chrome_members.h"

#include "trace/writer.h"

#define IS(key, text)                                                                              \
    ((key).length == sizeof(text) - 1 && memcmp((key).data, text, sizeof(text) - 1) == 0)
#define PICK(key, text, member, otherwise) (IS(key, text) ? (member) : (otherwise))

/* Comparisons with constants compile to a word each, which a table would not. */
static inline pfw_chrome_member member_named(pfw_bytes key)
{
    static const pfw_chrome_member none = PFW_CHROME_MEMBER_COUNT;

    switch (key.length ? key.data[0] : '\0') {
    case 'a':
        return PICK(key, "args", PFW_CHROME_ARGS, none);
    case 'b':
        return PICK(key, "bind_id", PFW_CHROME_BIND_ID, PICK(key, "bp", PFW_CHROME_BP, none));
    case 'c':
        return PICK(key, "cat", PFW_CHROME_CAT, none);
    case 'd':
        return PICK(key, "dur", PFW_CHROME_DUR, none);
    case 'f':
        return PICK(key, "flow_in", PFW_CHROME_FLOW_IN,
                    PICK(key, "flow_out", PFW_CHROME_FLOW_OUT, none));
    case 'i':
        return PICK(key, "id", PFW_CHROME_ID, PICK(key, "id2", PFW_CHROME_ID2, none));
    case 'n':
        return PICK(key, "name", PFW_CHROME_NAME, none);
    case 'p':
        return PICK(key, "ph", PFW_CHROME_PH, PICK(key, "pid", PFW_CHROME_PID, none));
    case 's':
        return PICK(key, "scope", PFW_CHROME_SCOPE, PICK(key, "s", PFW_CHROME_INSTANT_SCOPE, none));
    case 't':
        return PICK(key, "ts", PFW_CHROME_TS,
                    PICK(key, "tid", PFW_CHROME_TID, PICK(key, "tdur", PFW_CHROME_TDUR, none)));
    default:
        return none;
    }
}

pfw_chrome_members pfw_chrome_members_find(const pfw_json *json)
{
    const pfw_json_node *nodes = json->nodes.items;
    pfw_chrome_members members = {0};

    for (uint32_t at = 1; at < nodes[0].next; at = nodes[at].next) {
        pfw_chrome_member member = member_named(nodes[at].key);

        if (member != PFW_CHROME_MEMBER_COUNT)
            members.nodes[member] = nodes[at].type == PFW_JSON_NULL ? NULL : &nodes[at];
    }

    const pfw_json_node **scope = &members.nodes[PFW_CHROME_INSTANT_SCOPE];
    if (*scope && IS((*scope)->value, "t")) /* the default */
        *scope = NULL;
    return members;
}

/* Strict JSON has line breaks only between tokens, so they can go, with the indent after them. */
static char *copy_on_one_line(char *out, pfw_bytes text)
{
    while (text.length) {
        size_t length = 0;

        while (length < text.length && text.data[length] != '\n' && text.data[length] != '\r')
            length++;
        out = mempcpy(out, text.data, length);
        text = pfw_json_skip_space(pfw_bytes_after(text, length));
    }
    return out;
}

static void write_named(pfw_buffer *out, pfw_bytes key, const pfw_json_node *node)
{
    pfw_bytes value = node->value;
    char *room = pfw_buffer_room(out, key.length + value.length + sizeof ",\"\":\"\"");
    char *at = room;

    if (!room)
        return;
    if (out->length)
        *at++ = ',';
    *at++ = '"';
    at = mempcpy(at, key.data, key.length);
    *at++ = '"';
    *at++ = ':';

    if (node->type == PFW_JSON_STRING)
        at = mempcpy(at, value.data - 1, value.length + 2);
    else if (node->type == PFW_JSON_OBJECT || node->type == PFW_JSON_ARRAY)
        at = copy_on_one_line(at, value);
    else
        at = mempcpy(at, value.data, value.length);
    out->length += (size_t)(at - room);
}

void pfw_chrome_write_member(pfw_buffer *out, const pfw_json_node *node)
{
    write_named(out, node->key, node);
}

static void write_moved(pfw_buffer *out, const pfw_json *json, const pfw_json_node *arguments,
                        const pfw_json_node *node)
{
    size_t key_offset = out->length + (out->length > 0) + 1;

    if (!node)
        return;
    pfw_chrome_write_member(out, node);
    if (!out->failed && pfw_json_member(json, arguments, node->key))
        pfw_buffer_insert(out, key_offset, PFW_LITERAL(PFW_CLASH_PREFIX));
}

void pfw_chrome_write_arguments(pfw_buffer *out, const pfw_json *json,
                                const pfw_chrome_members *members, char phase)
{
    const pfw_json_node *nodes = json->nodes.items;
    const pfw_json_node *arguments = members->nodes[PFW_CHROME_ARGS];

    if (arguments && arguments->type == PFW_JSON_OBJECT) {
        for (const pfw_json_node *node = arguments + 1; node < nodes + arguments->next;
             node = nodes + node->next)
            pfw_chrome_write_member(out, node);
    } else if (arguments) {
        write_named(out, PFW_LITERAL("value"), arguments);
    }

    for (pfw_chrome_member member = PFW_CHROME_ID; member < PFW_CHROME_MEMBER_COUNT; member++)
        write_moved(out, json, arguments, members->nodes[member]);
    /* The line's own ph tells these apart, and an end takes that of its begin. */
    if (!strchr("XBEiICeF", phase) ||
        (!strchr("EeF", phase) && pfw_json_member(json, arguments, PFW_LITERAL("ph"))))
        write_moved(out, json, arguments, members->nodes[PFW_CHROME_PH]);
}
