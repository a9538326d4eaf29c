#include "import/chrome_shapes.h"

#include "base/number.h"
#include "trace/spots.h"
#include "write/digits.h"

enum {
    MOST_NODES = 256,
    LONGEST_EVENT = 16 << 10,
    COPY_BYTES = 32,
    /* In events, about. Where shapes do not repeat, they are soon learnt only now and then. */
    COST_OF_LEARNING = 64,
    MOST_DEBT = 64 * COST_OF_LEARNING,
};

/* Some bytes of the line, and then a value. */
typedef struct {
    uint32_t offset;
    uint32_t length;
    uint16_t slot; /* PFW_SLOT_END after the last */
    uint16_t node; /* of the event */
} piece;

/* Values are by the event's nodes, and 0 stands for none. */
typedef struct pfw_chrome_shape {
    struct pfw_chrome_shape *follower;
    uint16_t name, pid, tid, ts, dur;
    uint16_t token_count;
    uint16_t tokens[MOST_NODES]; /* the values that must be checked to be numbers */
    pfw_chrome_match match;
    pfw_buffer line;
    piece pieces[MOST_NODES + 2];
    pfw_step steps[];
} shape;

/* A shape in the making. */
typedef struct {
    const pfw_json *event;
    const pfw_json *line;
    pfw_spot spots[MOST_NODES];
    size_t spot_count;
    piece sources[2 * MOST_NODES]; /* by the line's nodes: the value that each shows, if any */
} shape_builder;

static void close_shape(shape *closed)
{
    pfw_buffer_free(&closed->line);
    free(closed);
}

static void drop_oldest(pfw_chrome_shapes *shapes)
{
    close_shape(shapes->recent[--shapes->count]);
    shapes->latest = NULL;
    for (size_t at = 0; at < shapes->count; at++)
        shapes->recent[at]->follower = NULL;
}

void pfw_chrome_shapes_clear(pfw_chrome_shapes *shapes)
{
    while (shapes->count)
        drop_oldest(shapes);
}

void pfw_chrome_shapes_free(pfw_chrome_shapes *shapes)
{
    pfw_chrome_shapes_clear(shapes);
    free(shapes->line.nodes.items);
}

static uint16_t number_of(const pfw_json *json, const pfw_json_node *node)
{
    return node ? (uint16_t)(node - json->nodes.items) : 0;
}

static pfw_slot_kind slot_of(const pfw_json_node *node)
{
    uint64_t value;

    if (node->type == PFW_JSON_STRING)
        return node->value_escaped ? PFW_SLOT_NONE : PFW_SLOT_TEXT;
    if (node->type != PFW_JSON_NUMBER)
        return PFW_SLOT_NONE;
    return pfw_slot_integer(node->value.data, &value) == node->value.data + node->value.length
               ? PFW_SLOT_INTEGER
               : PFW_SLOT_TOKEN;
}

/* Lets a value vary, if it has a slot. shown is its place in the line, or NULL. */
static void vary(shape_builder *builder, const pfw_json_node *node, pfw_slot_kind slot,
                 const pfw_json_node *shown)
{
    uint16_t number = number_of(builder->event, node);

    if (slot == PFW_SLOT_NONE)
        return;
    builder->spots[builder->spot_count++] =
        (pfw_spot){.offset = (uint32_t)(node->value.data - builder->event->nodes.items->value.data),
                   .length = (uint32_t)node->value.length,
                   .slot = (uint16_t)slot,
                   .target = number,
                   .varies = true};
    if (shown)
        builder->sources[number_of(builder->line, shown)] = (piece){.slot = slot, .node = number};
}

/* A member that the line's args has under the same key. False if it has that key twice. */
static bool vary_argument(shape_builder *builder, const pfw_json_node *node)
{
    const pfw_json *line = builder->line;
    const pfw_json_node *arguments = pfw_json_member(line, line->nodes.items, PFW_LITERAL("args"));
    const pfw_json_node *shown = pfw_json_member(line, arguments, node->key);
    size_t count = node->next - number_of(builder->event, node);

    for (const pfw_json_node *other = arguments + 1; shown && other < shown;
         other = line->nodes.items + other->next) {
        if (pfw_bytes_equal(other->key, node->key))
            return false;
    }
    if (!shown || node->key_escaped || shown->next - number_of(line, shown) != count)
        return false;
    for (size_t at = 0; at < count; at++)
        vary(builder, node + at, slot_of(node + at), shown + at);
    return true;
}

static bool vary_arguments(shape_builder *builder, const pfw_json_node *arguments)
{
    const pfw_json_node *nodes = builder->event->nodes.items;
    bool is_usual = arguments->type == PFW_JSON_OBJECT;

    for (const pfw_json_node *node = arguments + 1; is_usual && node < nodes + arguments->next;
         node = nodes + node->next)
        is_usual = vary_argument(builder, node);
    return is_usual;
}

/* False if the member is too unusual for a shape. */
static bool vary_member(shape_builder *builder, const pfw_chrome_members *members,
                        const pfw_json_node *node)
{
    const pfw_json_node *shown =
        pfw_json_member(builder->line, builder->line->nodes.items, node->key);
    pfw_slot_kind slot = slot_of(node);
    pfw_chrome_member member = PFW_CHROME_PH;

    while (member < PFW_CHROME_MEMBER_COUNT && members->nodes[member] != node)
        member++;
    switch (member) {
    case PFW_CHROME_PH:
    case PFW_CHROME_CAT:
    case PFW_CHROME_INSTANT_SCOPE:
        return true;
    case PFW_CHROME_NAME:
        vary(builder, node, slot == PFW_SLOT_TEXT ? slot : PFW_SLOT_NONE, shown);
        return true;
    case PFW_CHROME_PID:
    case PFW_CHROME_TID:
        vary(builder, node, slot == PFW_SLOT_INTEGER ? slot : PFW_SLOT_NONE, shown);
        return true;
    case PFW_CHROME_TS:
    case PFW_CHROME_DUR:
        vary(builder, node, PFW_SLOT_TOKEN, shown);
        return shown && node->type == PFW_JSON_NUMBER;
    case PFW_CHROME_ARGS:
        return vary_arguments(builder, node);
    case PFW_CHROME_MEMBER_COUNT: /* it is dropped, as is an instant's default scope */
        vary(builder, node, pfw_bytes_is(node->key, "s") ? PFW_SLOT_NONE : slot, NULL);
        return true;
    default:
        return !pfw_json_member(builder->event, members->nodes[PFW_CHROME_ARGS], node->key) &&
               vary_argument(builder, node);
    }
}

static bool find_spots(shape_builder *builder, const pfw_chrome_members *members)
{
    const pfw_json *line = builder->line;
    const pfw_json_node *nodes = builder->event->nodes.items;

    for (uint32_t at = 1; at < nodes->next; at = nodes[at].next) {
        if (!vary_member(builder, members, &nodes[at]))
            return false;
    }

    const pfw_json_node *size = pfw_json_member(line, line->nodes.items, PFW_LITERAL("size"));
    const pfw_json_node *bytes =
        pfw_json_member(builder->event, members->nodes[PFW_CHROME_ARGS], PFW_LITERAL("bytes"));
    if (size)
        builder->sources[number_of(line, size)] =
            (piece){.slot = slot_of(bytes), .node = number_of(builder->event, bytes)};
    return true;
}

/* The node's number if its value varies, else 0. */
static uint16_t varying(const shape_builder *builder, const pfw_json_node *node)
{
    uint16_t number = number_of(builder->event, node);

    for (size_t at = 0; at < builder->spot_count; at++) {
        if (builder->spots[at].target == number)
            return number;
    }
    return 0;
}

static void cut_line(shape *added, const shape_builder *builder, pfw_bytes line)
{
    piece *next = added->pieces;
    uint32_t from = 0;

    for (size_t at = 0; at < builder->line->nodes.count; at++) {
        pfw_bytes value = builder->line->nodes.items[at].value;
        piece source = builder->sources[at];

        if (!source.node)
            continue;
        if (source.node == added->ts || source.node == added->dur)
            source.slot = PFW_SLOT_INTEGER; /* once it is read */
        *next++ =
            (piece){from, (uint32_t)(value.data - line.data) - from, source.slot, source.node};
        from = (uint32_t)(value.data - line.data + value.length);
    }
    *next = (piece){from, (uint32_t)line.length - from, .slot = PFW_SLOT_END};
    pfw_buffer_add(&added->line, line);
}

static shape *open_shape(const shape_builder *builder, const pfw_chrome_members *members,
                         pfw_bytes line)
{
    pfw_bytes event = builder->event->nodes.items->value;
    shape *added =
        calloc(1, sizeof *added +
                      pfw_spots_most_steps(builder->spot_count, event.length) * sizeof(pfw_step));

    if (!added)
        return NULL;
    added->name = varying(builder, members->nodes[PFW_CHROME_NAME]);
    added->pid = varying(builder, members->nodes[PFW_CHROME_PID]);
    added->tid = varying(builder, members->nodes[PFW_CHROME_TID]);
    added->ts = varying(builder, members->nodes[PFW_CHROME_TS]);
    added->dur = varying(builder, members->nodes[PFW_CHROME_DUR]);
    for (size_t at = 0; at < builder->spot_count; at++) {
        uint16_t node = builder->spots[at].target;

        if (builder->spots[at].slot == PFW_SLOT_TOKEN && node != added->ts && node != added->dur)
            added->tokens[added->token_count++] = node;
    }
    pfw_spots_compile(builder->spots, builder->spot_count, event, added->steps);
    cut_line(added, builder, line);
    if (!added->line.failed)
        return added;
    close_shape(added);
    return NULL;
}

static void move_to_front(pfw_chrome_shapes *shapes, size_t place)
{
    shape *moved = shapes->recent[place];

    for (; place; place--)
        shapes->recent[place] = shapes->recent[place - 1];
    shapes->recent[0] = moved;
}

void pfw_chrome_shapes_learn(pfw_chrome_shapes *shapes, const pfw_json *event,
                             const pfw_chrome_members *members, const pfw_author *author,
                             pfw_bytes line)
{
    if (!shapes->kernels || !shapes->kernels->match || shapes->debt > MOST_DEBT ||
        event->nodes.count > MOST_NODES || event->length > LONGEST_EVENT)
        return;
    shapes->debt += COST_OF_LEARNING;

    shape_builder builder = {.event = event, .line = &shapes->line};
    shape *added = NULL;

    if (pfw_json_scan(&shapes->line, line) == PFW_JSON_SCANNED && find_spots(&builder, members))
        added = open_shape(&builder, members, line);
    if (!added)
        return;
    added->match = (pfw_chrome_match){0, author->pid, author->tid,
                                      pfw_bytes_is(members->nodes[PFW_CHROME_PH]->value, "C")};
    if (shapes->count == PFW_CHROME_MOST_SHAPES)
        drop_oldest(shapes);
    shapes->recent[shapes->count] = added;
    move_to_front(shapes, shapes->count++);
}

/* Replaces the span of a time with its nanoseconds. */
static bool read_time(const char *event, uint64_t *value)
{
    pfw_bytes text = pfw_span_unpack(event, *value);

    if (pfw_chrome_usual_time(text, (int64_t *)value))
        return true;
    return text.data[0] != '-' && pfw_is_plain_number(text) &&
           pfw_chrome_number(text, 3, (int64_t *)value);
}

/* False if the general way would do something else with these values. */
static bool read_values(const shape *known, const char *event, uint64_t *values,
                        pfw_chrome_clock *clock)
{
    for (size_t at = 0; at < known->token_count; at++) {
        if (!pfw_is_plain_number(pfw_span_unpack(event, values[known->tokens[at]])))
            return false;
    }
    if (known->name) {
        pfw_bytes name = pfw_span_unpack(event, values[known->name]);

        /* The closing quote stops it, so it may read whole words. */
        if (pfw_json_skip_plain(name.data, name.data + name.length + 8) != name.data + name.length)
            return false;
    }
    return (!known->dur || read_time(event, &values[known->dur])) &&
           read_time(event, &values[known->ts]) && clock->base_ns >= 0 &&
           pfw_chrome_clock_place(clock, (int64_t *)&values[known->ts]);
}

/* Both sides have a buffer's slack. */
static inline char *copy(char *to, const char *from, size_t length)
{
    size_t at = 0;

    do
        memcpy(to + at, from + at, COPY_BYTES);
    while ((at += COPY_BYTES) < length);
    return to + length;
}

static void write_line(const shape *known, pfw_bytes event, const uint64_t *values,
                       pfw_buffer *lines)
{
    /* Only the size is shown twice, and only times grow. */
    char *room = pfw_buffer_room(lines, known->line.length + 2 * (event.length + PFW_NUMBER_ROOM));
    char *at = room;

    for (const piece *next = known->pieces; room; next++) {
        at = copy(at, known->line.data + next->offset, next->length);
        if (next->slot == PFW_SLOT_END)
            break;
        if (next->slot == PFW_SLOT_INTEGER) {
            at = pfw_put_digits(at, values[next->node]);
        } else {
            pfw_bytes value = pfw_span_unpack(event.data, values[next->node]);

            at = copy(at, value.data, value.length);
        }
    }
    lines->length += (size_t)(at - room);
}

/* The shape of the event, whose end and values it sets; or NULL. The likeliest is the one that came
 * next the last time. */
static shape *find_shape(pfw_chrome_shapes *shapes, const char *event, const char **end,
                         uint64_t *values)
{
    shape *latest = shapes->latest;
    shape *likeliest = latest ? latest->follower : NULL;

    if (likeliest && (*end = shapes->kernels->match(likeliest->steps, event, values)))
        return shapes->latest = likeliest;
    for (size_t at = 0; at < shapes->count; at++) {
        shape *known = shapes->recent[at];

        if (known == likeliest || !(*end = shapes->kernels->match(known->steps, event, values)))
            continue;
        if (latest)
            latest->follower = known;
        move_to_front(shapes, at);
        return shapes->latest = known;
    }
    return NULL;
}

pfw_chrome_match pfw_chrome_shapes_convert(pfw_chrome_shapes *shapes, pfw_bytes text,
                                           pfw_chrome_clock *clock, pfw_buffer *lines)
{
    uint64_t values[MOST_NODES];
    const char *end;
    const shape *known = find_shape(shapes, text.data, &end, values);

    shapes->debt -= shapes->debt > 0;
    if (!known || (size_t)(end - text.data) > PFW_MIN(text.length, (size_t)LONGEST_EVENT) ||
        !read_values(known, text.data, values, clock))
        return (pfw_chrome_match){0};

    pfw_chrome_match found = {
        (size_t)(end - text.data), known->pid ? (int64_t)values[known->pid] : known->match.pid,
        known->tid ? (int64_t)values[known->tid] : known->match.tid, known->match.is_counter};
    write_line(known, (pfw_bytes){text.data, found.length}, values, lines);
    return found;
}
