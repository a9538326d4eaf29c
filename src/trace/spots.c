#include "trace/spots.h"

enum {
    /* A value of known width needs no search for its end. */
    NARROWEST_FIXED = 5,
    WIDEST_FIXED = 19,
    LONGEST_CONSTANT = 64, /* a longer value is matched faster as a slot */
};

/* The slot that would match a node's value, or PFW_SLOT_NONE. */
static pfw_slot_kind slot_for(const pfw_json_node *node, bool wants_span)
{
    const char *end = node->value.data + node->value.length;
    uint64_t value;

    if (node->type != PFW_JSON_STRING && node->type != PFW_JSON_NUMBER)
        return PFW_SLOT_NONE;
    if (!wants_span && pfw_slot_integer(node->value.data, &value) == end)
        return PFW_SLOT_INTEGER;
    if (node->type == PFW_JSON_NUMBER)
        return PFW_SLOT_TOKEN;
    return node->value_escaped ? PFW_SLOT_NONE : PFW_SLOT_TEXT;
}

static pfw_member member_at(const pfw_members *members, const pfw_json_node *node)
{
    pfw_member member = PFW_MEMBER_ID;

    while (member < PFW_MEMBER_COUNT && members->nodes[member] != node)
        member++;
    return member;
}

/* Where a member's value goes; -1 if the series depends on it, so that it must stay literal. */
static int target_of(pfw_member member, const pfw_members *members, const pfw_meaning *meaning)
{
    bool has_size = meaning->row.flags & PFW_SERIES_HAS_SIZE;

    switch (member) {
    case PFW_MEMBER_TS:
        return PFW_VALUE_TS;
    case PFW_MEMBER_DUR:
        return PFW_VALUE_DUR;
    case PFW_MEMBER_TID:
        return meaning->row.flags & PFW_SERIES_HAS_TID ? PFW_VALUE_TID : -1;
    case PFW_MEMBER_SIZE:
    case PFW_MEMBER_RET:
    case PFW_MEMBER_RET_LEN:
    case PFW_MEMBER_STR_LEN:
    case PFW_MEMBER_S_LEN:
    case PFW_MEMBER_BYTES:
        if (!meaning->call.transfer || member != meaning->call.count)
            return PFW_VALUE_OTHERS;
        return has_size ? PFW_VALUE_RET : -1;
    case PFW_MEMBER_ITEM_SIZE:
        if (meaning->call.transfer != PFW_TRANSFER_ITEMS)
            return PFW_VALUE_OTHERS;
        return has_size ? PFW_VALUE_ITEM_SIZE : -1;
    case PFW_MEMBER_ID:
    case PFW_MEMBER_COUNT:
        return PFW_VALUE_OTHERS;
    default:
        return member == members->file ? PFW_VALUE_FILE : -1;
    }
}

/* Integers qualify, and hashes: the parser checks each new file for the one bad byte in their
 * range. */
static uint16_t fixed_width(const pfw_spot *found, pfw_bytes value)
{
    bool is_fixed = found->slot == PFW_SLOT_INTEGER && found->target != PFW_VALUE_DUR &&
                    (value.length < WIDEST_FIXED || value.data[0] <= '3');

    if (value.length < NARROWEST_FIXED || value.length > WIDEST_FIXED)
        return 0;
    if (found->slot == PFW_SLOT_TEXT && found->target == PFW_VALUE_FILE)
        is_fixed = strspn(value.data, "0123456789abcdef") == value.length;
    return is_fixed ? (uint16_t)value.length : 0;
}

bool pfw_spots_find(pfw_spots *spots, pfw_bytes line, const pfw_members *members,
                    const pfw_meaning *meaning)
{
    spots->count = 0;
    for (uint32_t at = 0; at < members->json->nodes.count; at++) {
        const pfw_json_node *node = &members->json->nodes.items[at];
        pfw_member member = member_at(members, node);
        int target = target_of(member, members, meaning);
        pfw_slot_kind slot = slot_for(node, target == PFW_VALUE_FILE);

        if (target >= 0 && target < PFW_VALUE_FILE && slot != PFW_SLOT_INTEGER)
            return false;
        if (target == PFW_VALUE_FILE && slot == PFW_SLOT_NONE)
            return false;
        if (target < 0 || slot == PFW_SLOT_NONE)
            continue;

        pfw_spot found = {.offset = (uint32_t)(node->value.data - line.data),
                          .length = (uint32_t)node->value.length,
                          .node = at,
                          .slot = (uint16_t)slot,
                          .target = (uint16_t)target};
        found.varies = target <= PFW_VALUE_DUR || target == PFW_VALUE_FILE ||
                       member == PFW_MEMBER_ID || found.length > LONGEST_CONSTANT;
        found.is_wanted = member != PFW_MEMBER_ID;
        found.width = fixed_width(&found, node->value);
        if (target == PFW_VALUE_OTHERS)
            found.target += (uint16_t)at;
        if (!PFW_PUSH(*spots, found))
            return false;
    }
    return true;
}

static pfw_step *begin_step(pfw_step *step)
{
    *step = (pfw_step){.fixed.slot = PFW_SLOT_NONE, .slot = PFW_SLOT_NONE};
    memset(step->above, UINT8_MAX, sizeof step->above);
    return step;
}

/* This and the next two take the step that is being filled, and return the one that then is. */
static pfw_step *add_range(pfw_step *step, char lowest, char highest)
{
    if (step->length == PFW_STEP_BYTES)
        step = begin_step(step + 1);
    step->lowest[step->length] = (uint8_t)lowest;
    step->above[step->length++] = (uint8_t)(highest - lowest);
    return step;
}

static pfw_step *add_literal(pfw_step *step, pfw_bytes literal)
{
    while (literal.length) {
        if (step->length == PFW_STEP_BYTES)
            step = begin_step(step + 1);

        size_t length = PFW_MIN(literal.length, (size_t)PFW_STEP_BYTES - step->length);
        memcpy(step->lowest + step->length, literal.data, length);
        memset(step->above + step->length, 0, length);
        step->length += (uint16_t)length;
        literal = pfw_bytes_after(literal, length);
    }
    return step;
}

static pfw_step *add_spot(pfw_step *step, const pfw_spot *next)
{
    bool is_integer = next->slot == PFW_SLOT_INTEGER;

    if (!next->width) {
        step->slot = next->slot;
        step->target = next->target;
        return begin_step(step + 1);
    }

    if (next->is_wanted && step->fixed.slot != PFW_SLOT_NONE)
        step = begin_step(step + 1);
    if (next->is_wanted)
        step->fixed = (pfw_fixed_value){(uint8_t)next->slot, (uint8_t)step->length,
                                        (uint8_t)next->width, next->target};

    /* No leading zero, and nothing near PFW_INTEGER_LIMIT. */
    if (is_integer)
        step = add_range(step, '1', next->width == WIDEST_FIXED ? '3' : '9');
    for (size_t at = is_integer; at < next->width; at++)
        step = add_range(step, '0', is_integer ? '9' : 'f');
    return step;
}

void pfw_spots_compile(const pfw_spot *spots, size_t count, pfw_bytes line, pfw_step *steps)
{
    pfw_step *step = begin_step(steps);
    size_t from = 0;

    for (size_t at = 0; at < count; at++) {
        const pfw_spot *next = &spots[at];

        if (!next->varies)
            continue;
        step = add_literal(step, (pfw_bytes){line.data + from, next->offset - from});
        step = add_spot(step, next);
        from = next->offset + next->length;
    }
    add_literal(step, pfw_bytes_after(line, from))->slot = PFW_SLOT_END;
}

size_t pfw_spots_most_steps(size_t count, size_t line_length)
{
    return count + 2 + (line_length + count * WIDEST_FIXED) / PFW_STEP_BYTES;
}
