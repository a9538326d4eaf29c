#include "write/chrome_members.h"

#include "base/hash.h"
#include "base/number.h"
#include "trace/writer.h"

static const char *const KEYS[PFW_MOVED_COUNT] = {
    "ph", "id", "id2", "scope", "bp", "s", "bind_id", "flow_in", "flow_out", "unclosed"};

static void find_all(pfw_moved_members *moved, const pfw_members *members)
{
    const pfw_json_node *nodes = members->json->nodes.items;
    const pfw_json_node *arguments = members->nodes[PFW_MEMBER_ARGS];

    for (uint32_t at = (uint32_t)(arguments - nodes) + 1; at < arguments->next;
         at = nodes[at].next) {
        bool clashed = pfw_bytes_starts_with(nodes[at].key, PFW_CLASH_PREFIX);
        pfw_bytes key = pfw_bytes_after(nodes[at].key, clashed ? strlen(PFW_CLASH_PREFIX) : 0);

        for (size_t member = 0; member < PFW_MOVED_COUNT; member++) {
            /* The importer writes a name that clashed after the argument that had it. */
            if (pfw_bytes_is(key, KEYS[member]) && clashed == (moved->nodes[member] != NULL))
                moved->nodes[member] = &nodes[at];
        }
    }
}

/* The letter if the node is one of these; else NUL. */
static char letter_among(const pfw_json_node *node, const char *letters)
{
    if (!node || node->type != PFW_JSON_STRING || node->value.length != 1 ||
        !strchr(letters, node->value.data[0]))
        return '\0';
    return node->value.data[0];
}

static void keep_if(pfw_moved_members *moved, bool is_kept, pfw_moved_member first,
                    pfw_moved_member last)
{
    for (pfw_moved_member member = first; !is_kept && member <= last; member++)
        moved->nodes[member] = NULL;
}

/* Kineto binds each flow's end to the span around it, which the imports of 0.1.0 did not keep. */
static const pfw_json_node *usual_binding(const pfw_members *members)
{
    static const pfw_json_node enclosing = {.value = {&"\"e\""[1], 1}, .type = PFW_JSON_STRING};
    const pfw_json_node *cat = members->nodes[PFW_MEMBER_CAT];
    pfw_bytes name = members->nodes[PFW_MEMBER_NAME]->value;

    return pfw_bytes_is(name, "ac2g") || pfw_bytes_is(name, "fwdbwd") ||
                   (pfw_bytes_is(name, "launch") && cat && pfw_bytes_is(cat->value, "async"))
               ? &enclosing
               : NULL;
}

void pfw_moved_members_find(pfw_moved_members *moved, const pfw_members *members)
{
    const pfw_json_node *const *nodes = moved->nodes;

    if (!members->nodes[PFW_MEMBER_ARGS])
        return;
    find_all(moved, members);

    bool is_counter = moved->phase == 'C';
    bool is_unclosed = moved->phase == 'i' && nodes[PFW_MOVED_UNCLOSED] &&
                       pfw_bytes_is(nodes[PFW_MOVED_UNCLOSED]->value, "true");
    char own = letter_among(nodes[PFW_MOVED_PH], is_counter ? ""
                                                 : moved->phase == 'X' || is_unclosed
                                                     ? "bS"
                                                     : "stfnTpRPNODvVc()");
    if (own)
        moved->phase = own;
    else if (is_unclosed)
        moved->phase = 'B';
    if (own == 'f' && !nodes[PFW_MOVED_BP])
        moved->nodes[PFW_MOVED_BP] = usual_binding(members);

    keep_if(moved, own || (nodes[PFW_MOVED_PH] && !pfw_bytes_is(nodes[PFW_MOVED_PH]->key, "ph")),
            PFW_MOVED_PH, PFW_MOVED_PH);
    keep_if(moved, own || is_counter, PFW_MOVED_ID, PFW_MOVED_ID2);
    keep_if(moved, own, PFW_MOVED_SCOPE, PFW_MOVED_BP);
    keep_if(moved, moved->phase == 'i' && letter_among(nodes[PFW_MOVED_INSTANT_SCOPE], "gp"),
            PFW_MOVED_INSTANT_SCOPE, PFW_MOVED_INSTANT_SCOPE);
    keep_if(moved, nodes[PFW_MOVED_BIND_ID] && !is_counter, PFW_MOVED_BIND_ID, PFW_MOVED_FLOW_OUT);
    keep_if(moved, is_unclosed, PFW_MOVED_UNCLOSED, PFW_MOVED_UNCLOSED);
}

void pfw_moved_members_end(pfw_moved_members *moved)
{
    moved->phase = moved->phase == 'b' ? 'e' : 'F';
    keep_if(moved, false, PFW_MOVED_BP, PFW_MOVED_FLOW_OUT);
}

/* A viewer joins equal ids across the whole file, except those of counters. */
static bool is_made_anew(const pfw_moved_members *moved, size_t member)
{
    return moved->id_space && moved->phase != 'C' &&
           (member == PFW_MOVED_ID || member == PFW_MOVED_BIND_ID);
}

bool pfw_moved_members_hold(const pfw_moved_members *moved, const pfw_json_node *argument)
{
    for (size_t member = 0; member < PFW_MOVED_COUNT; member++) {
        if (moved->nodes[member] == argument)
            return !is_made_anew(moved, member) || !pfw_bytes_is(argument->key, KEYS[member]);
    }
    return false;
}

void pfw_moved_members_write(const pfw_moved_members *moved, pfw_buffer *out)
{
    const uint64_t exact_in_a_double = (UINT64_C(1) << 53) - 1;

    for (size_t member = PFW_MOVED_ID; member < PFW_MOVED_UNCLOSED; member++) {
        const pfw_json_node *node = moved->nodes[member];

        if (!node)
            continue;
        pfw_buffer_add_text(out, ",\"");
        pfw_buffer_add_text(out, KEYS[member]);
        pfw_buffer_add_text(out, "\":");
        if (is_made_anew(moved, member))
            pfw_integer_write(
                out, (int64_t)(pfw_hash(node->value, moved->id_space) & exact_in_a_double));
        else
            pfw_buffer_add(out, pfw_node_source(node));
    }
}
