#include "trace/shape.h"

enum {
    MOST_SHAPES = 8192,
    MOST_STORAGE_BYTES = 16 << 20,
    MOST_NODES = 512,
    /* A value of known width needs no search for its end, but each change costs a general scan. */
    NARROWEST_FIXED = 5,
    WIDEST_FIXED = 19,
    MOST_WIDTH_CHANGES = 4,
    LONGEST_LINE = 1 << 16,
    LONGEST_CONSTANT = 64, /* a longer value is matched faster as a slot */
};

/* A value that may differ between lines of one shape. Until it does, it is part of a literal. */
typedef struct pfw_spot {
    uint32_t offset; /* in the line */
    uint32_t length;
    uint32_t node;
    uint16_t slot;
    uint16_t target;
    bool varies;
    bool is_wanted;
    uint16_t width; /* 0 unless it is taken to be fixed */
    uint16_t width_changes;
} spot;

void pfw_shapes_free(pfw_shapes *shapes)
{
    pfw_dictionary_free(&shapes->skeletons);
    free(shapes->by_skeleton.items);
    pfw_arena_free(&shapes->storage);
    pfw_buffer_free(&shapes->skeleton);
    free(shapes->spots.items);
}

static bool is_full(const pfw_shapes *shapes)
{
    return shapes->skeletons.keys.count >= MOST_SHAPES ||
           shapes->storage.total_bytes >= MOST_STORAGE_BYTES;
}

bool pfw_shapes_trim(pfw_shapes *shapes)
{
    if (!is_full(shapes))
        return false;
    pfw_dictionary_clear(&shapes->skeletons);
    shapes->by_skeleton.count = 0;
    memset(shapes->buckets, 0, sizeof shapes->buckets);
    pfw_arena_clear(&shapes->storage);
    return true;
}

/* Hashes from a key to the next comma: near enough to its value, for choosing a bucket. */
static uint64_t hash_member(const pfw_kernels *kernels, pfw_bytes line, pfw_bytes key,
                            uint64_t seed)
{
    const char *start = kernels->find(line, key);
    const char *end = start ? memchr(start, ',', (size_t)(line.data + line.length - start)) : NULL;

    return end ? pfw_hash((pfw_bytes){start, (size_t)(end - start)}, seed) : seed;
}

pfw_shape **pfw_shapes_bucket(pfw_shapes *shapes, const pfw_kernels *kernels, pfw_bytes line)
{
    uint64_t hash = hash_member(kernels, line, PFW_LITERAL("\"name\":"), 0);

    hash = hash_member(kernels, line, PFW_LITERAL("\"pid\":"), hash);
    return &shapes->buckets[hash % PFW_SHAPE_BUCKETS];
}

/* The slot that would match a node's value, or PFW_SLOT_NONE. */
static pfw_slot slot_for(const pfw_json_node *node, bool wants_span)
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
    case PFW_MEMBER_RET:
        return has_size ? PFW_VALUE_RET : meaning->transfer ? -1 : PFW_VALUE_OTHERS;
    case PFW_MEMBER_ITEM_SIZE:
        if (meaning->transfer != PFW_TRANSFER_ITEMS)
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
static uint16_t fixed_width(const spot *found, pfw_bytes value)
{
    bool is_fixed = found->slot == PFW_SLOT_INTEGER && found->target != PFW_VALUE_DUR &&
                    (value.length < WIDEST_FIXED || value.data[0] <= '3');

    if (value.length < NARROWEST_FIXED || value.length > WIDEST_FIXED)
        return 0;
    if (found->slot == PFW_SLOT_TEXT && found->target == PFW_VALUE_FILE)
        is_fixed = strspn(value.data, "0123456789abcdef") == value.length;
    return is_fixed ? (uint16_t)value.length : 0;
}

/* Lists the line's spots. False if a value with a meaning of its own has an unusual form. */
static bool find_spots(pfw_shapes *shapes, pfw_bytes line, const pfw_members *members,
                       const pfw_meaning *meaning)
{
    shapes->spots.count = 0;
    for (uint32_t at = 0; at < members->json->nodes.count; at++) {
        const pfw_json_node *node = &members->json->nodes.items[at];
        pfw_member member = member_at(members, node);
        int target = target_of(member, members, meaning);
        pfw_slot slot = slot_for(node, target == PFW_VALUE_FILE);

        if (target >= 0 && target < PFW_VALUE_FILE && slot != PFW_SLOT_INTEGER)
            return false;
        if (target == PFW_VALUE_FILE && slot == PFW_SLOT_NONE)
            return false;
        if (target < 0 || slot == PFW_SLOT_NONE)
            continue;

        spot found = {.offset = (uint32_t)(node->value.data - line.data),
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
        if (!PFW_PUSH(shapes->spots, found))
            return false;
    }
    return true;
}

/* The line with each spot replaced by a control byte, which valid JSON cannot hold there. */
static pfw_bytes skeleton_of(pfw_shapes *shapes, pfw_bytes line)
{
    size_t from = 0;

    shapes->skeleton.length = 0;
    for (size_t at = 0; at < shapes->spots.count; at++) {
        const spot *found = &shapes->spots.items[at];

        pfw_buffer_add(&shapes->skeleton, (pfw_bytes){line.data + from, found->offset - from});
        pfw_buffer_add_byte(&shapes->skeleton, (char)found->slot);
        from = found->offset + found->length;
    }
    pfw_buffer_add(&shapes->skeleton, pfw_bytes_after(line, from));
    return pfw_buffer_bytes(&shapes->skeleton);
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

static pfw_step *add_spot(pfw_step *step, const spot *next)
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

static void compile(pfw_shape *shape)
{
    pfw_step *step = begin_step(shape->steps);
    size_t from = 0;

    for (size_t at = 0; at < shape->spot_count; at++) {
        const spot *next = &shape->spots[at];

        if (!next->varies)
            continue;
        step = add_literal(step, (pfw_bytes){shape->sample.data + from, next->offset - from});
        step = add_spot(step, next);
        from = next->offset + next->length;
    }
    add_literal(step, pfw_bytes_after(shape->sample, from))->slot = PFW_SLOT_END;
}

static pfw_shape *new_shape(pfw_shapes *shapes, pfw_bytes line, size_t node_count)
{
    pfw_arena *storage = &shapes->storage;
    size_t count = shapes->spots.count;
    pfw_shape *shape = pfw_arena_array(storage, 1, sizeof *shape);

    if (!shape)
        return NULL;
    shape->values = pfw_arena_array(storage, PFW_VALUE_OTHERS + node_count, sizeof *shape->values);
    shape->notes = pfw_arena_array(storage, node_count, sizeof *shape->notes);
    shape->steps =
        pfw_arena_array(storage, count + 2 + (line.length + count * WIDEST_FIXED) / PFW_STEP_BYTES,
                        sizeof(pfw_step));
    shape->spots = pfw_arena_array(storage, count, sizeof *shape->spots);
    shape->sample = (pfw_bytes){pfw_arena_copy(storage, line), line.length};
    if (!shape->values || !shape->notes || !shape->steps || !shape->spots || !shape->sample.data)
        return NULL;

    shape->spot_count = count;
    memcpy(shape->spots, shapes->spots.items, count * sizeof *shape->spots);
    compile(shape);
    return shape;
}

/* Makes a slot of each spot where the line differs from the shape's sample. */
static void generalise(pfw_shape *shape, const spot *found, pfw_bytes line)
{
    bool changed = false;

    for (size_t at = 0; at < shape->spot_count; at++) {
        spot *known = &shape->spots[at];
        pfw_bytes before = {shape->sample.data + known->offset, known->length};

        if (!known->varies &&
            !pfw_bytes_equal(before, (pfw_bytes){line.data + found[at].offset, found[at].length})) {
            known->varies = true;
            changed = true;
        }
        if (known->width != found[at].width && known->width_changes < MOST_WIDTH_CHANGES) {
            known->width_changes += known->width != 0;
            known->width = known->width_changes < MOST_WIDTH_CHANGES ? found[at].width : 0;
            changed |= known->varies;
        }
    }
    if (changed)
        compile(shape);
}

static pfw_shape *shape_for(pfw_shapes *shapes, pfw_bytes line, size_t node_count)
{
    pfw_bytes skeleton = skeleton_of(shapes, line);
    uint32_t id = is_full(shapes) ? pfw_dictionary_find(&shapes->skeletons, skeleton)
                                  : pfw_dictionary_add(&shapes->skeletons, skeleton);

    if (shapes->skeleton.failed || id == PFW_NO_ID || !PFW_EXTEND(shapes->by_skeleton, id + 1))
        return NULL;

    pfw_shape **shape = &shapes->by_skeleton.items[id];
    if (*shape)
        generalise(*shape, shapes->spots.items, line);
    else
        *shape = new_shape(shapes, line, node_count);
    return *shape;
}

static void add_note(pfw_shape *shape, pfw_shape_note note)
{
    if (note.slot != PFW_SLOT_INTEGER) {
        shape->has_tokens |= note.slot == PFW_SLOT_TOKEN;
        shape->notes[shape->note_count++] = note;
    } else if (note.place.lane != PFW_NO_ID) {
        shape->notes[shape->note_count++] = shape->notes[shape->integer_note_count];
        shape->notes[shape->integer_note_count++] = note;
    }
}

/* known is NULL for a node that is no spot. */
static void arm_node(pfw_shape *shape, uint32_t node, const spot *known, pfw_argument_place place,
                     const pfw_batch *batch)
{
    if (known && known->target == PFW_VALUE_FILE) {
        shape->file = (pfw_shape_note){{place.key, PFW_NO_ID}, known->target, known->slot};
        return;
    }
    if (known && known->varies) {
        if (place.key != PFW_NO_ID || known->slot == PFW_SLOT_TOKEN)
            add_note(shape, (pfw_shape_note){place, known->target, known->slot});
        return;
    }

    if (known && known->target < PFW_VALUE_FILE)
        pfw_slot_integer(shape->sample.data + known->offset, &shape->values[known->target]);
    if (place.lane != PFW_NO_ID) {
        const pfw_lane *lane = &batch->arguments.lanes.items[place.lane];

        shape->values[PFW_VALUE_OTHERS + node] = (uint64_t)lane->values[lane->count - 1];
        add_note(shape,
                 (pfw_shape_note){place, (uint16_t)(PFW_VALUE_OTHERS + node), PFW_SLOT_INTEGER});
    }
}

static void arm(pfw_shape *shape, const pfw_members *members, const pfw_meaning *meaning,
                const pfw_batch *batch)
{
    shape->series = meaning->row.series;
    shape->flags = meaning->row.flags;
    shape->unit_ns = meaning->unit_ns;
    shape->time_limit = (uint64_t)((PFW_INTEGER_LIMIT - 1) / meaning->unit_ns);
    shape->file_member = members->file;
    shape->values[PFW_VALUE_ITEM_SIZE] = 1;

    shape->note_count = 0;
    shape->integer_note_count = 0;
    shape->has_tokens = false;

    const spot *next = shape->spots;
    for (uint32_t node = 0; node < members->json->nodes.count; node++) {
        bool is_spot = next < shape->spots + shape->spot_count && next->node == node;

        arm_node(shape, node, is_spot ? next++ : NULL, meaning->places.items[node], batch);
    }
}

pfw_shape *pfw_shapes_learn(pfw_shapes *shapes, pfw_shape **bucket, pfw_bytes line,
                            const pfw_members *members, const pfw_meaning *meaning,
                            const pfw_batch *batch)
{
    if (members->kind == PFW_RECORD_AGGREGATED || meaning->gave_fact ||
        line.length >= LONGEST_LINE || members->json->nodes.count > MOST_NODES ||
        !find_spots(shapes, line, members, meaning))
        return NULL;

    pfw_shape *shape = shape_for(shapes, line, members->json->nodes.count);
    if (!shape)
        return NULL;

    if (!shape->armed_epoch) {
        shape->next_in_bucket = *bucket;
        *bucket = shape;
    }
    arm(shape, members, meaning, batch);
    return shape;
}
