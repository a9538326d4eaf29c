#include "trace/shape.h"

enum {
    MOST_SHAPES = 8192,
    MOST_STORAGE_BYTES = 16 << 20,
    MOST_NODES = 512,
    MOST_WIDTH_CHANGES = 4, /* each costs a general scan */
    LONGEST_LINE = 1 << 16,
};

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

/* The line with each spot replaced by a control byte, which valid JSON cannot hold there. */
static pfw_bytes skeleton_of(pfw_shapes *shapes, pfw_bytes line)
{
    size_t from = 0;

    shapes->skeleton.length = 0;
    for (size_t at = 0; at < shapes->spots.count; at++) {
        const pfw_spot *found = &shapes->spots.items[at];

        pfw_buffer_add(&shapes->skeleton, (pfw_bytes){line.data + from, found->offset - from});
        pfw_buffer_add_byte(&shapes->skeleton, (char)found->slot);
        from = found->offset + found->length;
    }
    pfw_buffer_add(&shapes->skeleton, pfw_bytes_after(line, from));
    return pfw_buffer_bytes(&shapes->skeleton);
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
        pfw_arena_array(storage, pfw_spots_most_steps(count, line.length), sizeof(pfw_step));
    shape->spots = pfw_arena_array(storage, count, sizeof *shape->spots);
    shape->sample = (pfw_bytes){pfw_arena_copy(storage, line), line.length};
    if (!shape->values || !shape->notes || !shape->steps || !shape->spots || !shape->sample.data)
        return NULL;

    shape->spot_count = count;
    memcpy(shape->spots, shapes->spots.items, count * sizeof *shape->spots);
    pfw_spots_compile(shape->spots, shape->spot_count, shape->sample, shape->steps);
    return shape;
}

/* Makes a slot of each spot where the line differs from the shape's sample. */
static void generalise(pfw_shape *shape, const pfw_spot *found, pfw_bytes line)
{
    bool changed = false;

    for (size_t at = 0; at < shape->spot_count; at++) {
        pfw_spot *known = &shape->spots[at];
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
        pfw_spots_compile(shape->spots, shape->spot_count, shape->sample, shape->steps);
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
    } else if (note.column != PFW_NO_ID) {
        shape->notes[shape->note_count++] = shape->notes[shape->integer_note_count];
        shape->notes[shape->integer_note_count++] = note;
    }
}

/* known is NULL for a node that is no spot. */
static void arm_node(pfw_shape *shape, uint32_t node, const pfw_spot *known, uint32_t id,
                     const pfw_parsed *parsed)
{
    if (known && known->target == PFW_VALUE_FILE) {
        shape->file = (pfw_shape_note){PFW_NO_ID, 0, known->target, known->slot};
        return;
    }
    if (known && known->varies) {
        if (id != PFW_NO_ID || known->slot == PFW_SLOT_TOKEN)
            add_note(shape, (pfw_shape_note){id, 0, known->target, known->slot});
        return;
    }

    if (known && known->target < PFW_VALUE_FILE)
        pfw_slot_integer(shape->sample.data + known->offset, &shape->values[known->target]);
    if (id != PFW_NO_ID) {
        const pfw_argument_column *column = &parsed->arguments.columns.items[id];

        shape->values[PFW_VALUE_OTHERS + node] = (uint64_t)column->cells[column->count - 1];
        add_note(shape,
                 (pfw_shape_note){
                     id, column->has_rows ? column->rows[column->count - 1] & ~PFW_ROW_MASK : 0,
                     (uint16_t)(PFW_VALUE_OTHERS + node), PFW_SLOT_INTEGER});
    }
}

static void arm(pfw_shape *shape, const pfw_members *members, const pfw_meaning *meaning,
                const pfw_parsed *parsed)
{
    shape->series = meaning->row.series;
    shape->flags = meaning->row.flags;
    shape->unit_ns = meaning->unit_ns;
    shape->time_limit = (uint64_t)((PFW_INTEGER_LIMIT - 1) / meaning->unit_ns);
    shape->file_member = members->file;
    shape->fixed_size =
        meaning->call.transfer == PFW_TRANSFER_ONE_BYTE && shape->flags & PFW_SERIES_HAS_SIZE;
    shape->values[PFW_VALUE_ITEM_SIZE] = !shape->fixed_size;

    shape->note_count = 0;
    shape->integer_note_count = 0;
    shape->has_tokens = false;

    const pfw_spot *next = shape->spots;
    for (uint32_t node = 0; node < members->json->nodes.count; node++) {
        bool is_spot = next < shape->spots + shape->spot_count && next->node == node;

        arm_node(shape, node, is_spot ? next++ : NULL, meaning->columns.items[node], parsed);
    }
}

pfw_shape *pfw_shapes_learn(pfw_shapes *shapes, pfw_shape **bucket, pfw_bytes line,
                            const pfw_members *members, const pfw_meaning *meaning,
                            const pfw_parsed *parsed)
{
    if (members->kind == PFW_RECORD_AGGREGATED || meaning->gave_fact ||
        line.length >= LONGEST_LINE || members->json->nodes.count > MOST_NODES ||
        !pfw_spots_find(&shapes->spots, line, members, meaning))
        return NULL;

    pfw_shape *shape = shape_for(shapes, line, members->json->nodes.count);
    if (!shape)
        return NULL;

    if (!shape->armed_epoch) {
        shape->next_in_bucket = *bucket;
        *bucket = shape;
    }
    arm(shape, members, meaning, parsed);
    return shape;
}
