#include "import/chrome_pairs.h"

#include "base/wire.h"
#include "import/chrome_members.h"

enum {
    FEW_BEGINS = 64 /* a search that fails after no more than these is cheap enough to repeat */
};

typedef struct pfw_chrome_stack {
    int64_t last_ts;
    int64_t waiting_end;
    uint32_t top; /* 1 more than an index of begins; 0 if it is empty */
    /* Likewise, the lines of pairs that ended at waiting_end and began with an open one, outermost
     * first. Chrome JSON has the outer of two equal intervals first, so they wait to see if that
     * ends too. */
    uint32_t waiting;
    bool is_unordered;
} stack;

typedef struct pfw_chrome_begin {
    pfw_buffer stored;
    int64_t ts;
    uint32_t below;         /* on its stack, or among the free places */
    uint32_t outermost_key; /* of the stack where its line may have to wait */
} begin;

void pfw_chrome_pairs_free(pfw_chrome_pairs *pairs)
{
    for (size_t at = 0; at < pairs->begins.count; at++)
        pfw_buffer_free(&pairs->begins.items[at].stored);
    free(pairs->begins.items);
    free(pairs->stacks.items);
    free(pairs->json.nodes.items);
    pfw_dictionary_free(&pairs->keys);
    pfw_dictionary_free(&pairs->end_keys);
    pfw_chrome_unordered_free(&pairs->unordered);
    pfw_buffer_free(&pairs->scratch);
    pfw_buffer_free(&pairs->merged);
}

/* The top of a stack, which is valid until the next push. */
static pfw_bytes pop(pfw_chrome_pairs *pairs, uint32_t *from)
{
    uint32_t place = *from;
    begin *top = &pairs->begins.items[place - 1];

    *from = top->below;
    top->below = pairs->free_begin;
    pairs->free_begin = place;
    return pfw_buffer_bytes(&top->stored);
}

static bool push(pfw_chrome_pairs *pairs, uint32_t *onto, pfw_bytes stored, int64_t ts)
{
    if (!pairs->free_begin) {
        if (pairs->begins.count == UINT32_MAX || !PFW_PUSH(pairs->begins, (begin){0}))
            return false;
        pairs->free_begin = (uint32_t)pairs->begins.count;
    }

    uint32_t place = pairs->free_begin;
    begin *top = &pairs->begins.items[place - 1];

    pairs->free_begin = top->below;
    top->below = *onto;
    *onto = place;
    top->ts = ts;
    top->stored.length = 0;
    pfw_buffer_add(&top->stored, stored);
    return !top->stored.failed;
}

void pfw_chrome_pairs_restart(pfw_chrome_pairs *pairs)
{
    for (size_t at = 0; at < pairs->stacks.count; at++) {
        while (pairs->stacks.items[at].top)
            pop(pairs, &pairs->stacks.items[at].top);
        while (pairs->stacks.items[at].waiting)
            pop(pairs, &pairs->stacks.items[at].waiting);
        pairs->stacks.items[at].last_ts = INT64_MIN;
    }
    pairs->found_disorder = false;
    pfw_chrome_unordered_free(&pairs->unordered);
}

static bool scan_members(pfw_chrome_pairs *pairs, pfw_bytes members)
{
    pairs->scratch.length = 0;
    pfw_buffer_add_byte(&pairs->scratch, '{');
    pfw_buffer_add(&pairs->scratch, members);
    pfw_buffer_add_byte(&pairs->scratch, '}');
    return pfw_json_scan(&pairs->json, pfw_buffer_bytes(&pairs->scratch)) == PFW_JSON_SCANNED;
}

/* Leaves in pairs->merged the arguments of both halves. The end's win. */
static bool merge_arguments(pfw_chrome_pairs *pairs, pfw_bytes of_begin, pfw_bytes of_end)
{
    const pfw_json *json = &pairs->json;

    /* Clearing costs what the largest object did. */
    if (pairs->end_keys.keys.count > PFW_JSON_MAX_DEPTH)
        pfw_dictionary_free(&pairs->end_keys);
    pfw_dictionary_clear(&pairs->end_keys);

    if (!scan_members(pairs, of_end))
        return false;
    for (uint32_t at = 1; at < json->nodes.count; at = json->nodes.items[at].next) {
        if (pfw_dictionary_add(&pairs->end_keys, json->nodes.items[at].key) == PFW_NO_ID)
            return false;
    }

    if (!scan_members(pairs, of_begin))
        return false;
    pairs->merged.length = 0;
    for (uint32_t at = 1; at < json->nodes.count; at = json->nodes.items[at].next) {
        if (pfw_dictionary_find(&pairs->end_keys, json->nodes.items[at].key) == PFW_NO_ID)
            pfw_chrome_write_member(&pairs->merged, &json->nodes.items[at]);
    }
    pfw_argument_open(&pairs->merged, "");
    pfw_buffer_add(&pairs->merged, of_end);
    return !pairs->merged.failed;
}

static void write_waiting(pfw_chrome_pairs *pairs, stack *of_key, pfw_buffer *lines)
{
    while (of_key->waiting)
        pfw_buffer_add(lines, pop(pairs, &of_key->waiting));
}

static bool begins_with_top(const pfw_chrome_pairs *pairs, const stack *of_key, int64_t ts)
{
    return of_key->top && pairs->begins.items[of_key->top - 1].ts == ts;
}

static void write_pair(pfw_chrome_pairs *pairs, stack *of_key, const pfw_chrome_half *whole,
                       pfw_import_sink *sink, pfw_buffer *lines)
{
    pfw_buffer *line = &pairs->scratch;

    if (whole->event.dur && begins_with_top(pairs, of_key, whole->event.ts)) {
        line->length = 0;
        pfw_sink_event(sink, line, &whole->author, &whole->event);
        lines->failed |= line->failed || !push(pairs, &of_key->waiting, pfw_buffer_bytes(line), 0);
        return;
    }
    pfw_sink_event(sink, lines, &whole->author, &whole->event);
    if (whole->event.dur)
        write_waiting(pairs, of_key, lines);
}

/* The id of a key, new or old. PFW_NO_ID if memory is short. It may move the stacks. */
static uint32_t add_key(pfw_chrome_pairs *pairs, pfw_bytes key)
{
    if (!PFW_RESERVE(pairs->stacks, pairs->stacks.count + 1))
        return PFW_NO_ID;

    uint32_t id = pfw_dictionary_add(&pairs->keys, key);
    if (id == pairs->stacks.count)
        pairs->stacks.items[pairs->stacks.count++] = (stack){.last_ts = INT64_MIN};
    return id;
}

/* Of the stack for a key's begins of one name that an end has passed over. Only an end of that name
 * can still close them. */
static pfw_bytes passed_key(pfw_chrome_pairs *pairs, uint32_t key, pfw_bytes name)
{
    pairs->scratch.length = 0;
    pfw_buffer_add_byte(&pairs->scratch, 'N');
    pfw_put_unsigned(&pairs->scratch, key);
    pfw_buffer_add(&pairs->scratch, name);
    return pfw_buffer_bytes(&pairs->scratch);
}

static pfw_bytes stored_at(const pfw_chrome_pairs *pairs, uint32_t place)
{
    return pfw_buffer_bytes(&pairs->begins.items[place - 1].stored);
}

static void move_top(pfw_chrome_pairs *pairs, uint32_t *from, uint32_t *onto)
{
    uint32_t place = *from;

    *from = pairs->begins.items[place - 1].below;
    pairs->begins.items[place - 1].below = *onto;
    *onto = place;
}

/* Moves begins from the top to the stacks of their names. False if memory is short. */
static bool pass_over(pfw_chrome_pairs *pairs, uint32_t key, size_t count)
{
    uint32_t outermost = 0;

    for (; count; count--)
        move_top(pairs, &pairs->stacks.items[key].top, &outermost);
    while (outermost) {
        pfw_bytes name = pfw_chrome_half_get(stored_at(pairs, outermost)).event.name;
        uint32_t id = add_key(pairs, passed_key(pairs, key, name));

        if (id == PFW_NO_ID)
            return false;
        move_top(pairs, &outermost, &pairs->stacks.items[id].top);
    }
    return !pairs->scratch.failed;
}

/* The stack that has an end's begin on top, or NULL. A long search passes over all that it saw, so
 * that none is made twice. */
static stack *find_begin(pfw_chrome_pairs *pairs, uint32_t key, pfw_bytes name, pfw_buffer *lines)
{
    uint32_t place = pairs->stacks.items[key].top;
    size_t above = 0;

    for (; place && !pfw_chrome_end_suits(name, stored_at(pairs, place)); above++)
        place = pairs->begins.items[place - 1].below;
    if (above && (place || above > FEW_BEGINS))
        lines->failed |= !pass_over(pairs, key, above);
    if (!place)
        key = pfw_dictionary_find(&pairs->keys, passed_key(pairs, key, name));
    return key != PFW_NO_ID && pairs->stacks.items[key].top ? &pairs->stacks.items[key] : NULL;
}

/* Of an async key whose stack is not empty. */
static pfw_bytes key_without_name(const pfw_chrome_pairs *pairs, uint32_t key)
{
    pfw_bytes whole = pairs->keys.keys.items[key];
    pfw_chrome_half top = pfw_chrome_half_get(stored_at(pairs, pairs->stacks.items[key].top));

    return (pfw_bytes){whole.data, whole.length - top.event.name.length};
}

/* Async spans of one id nest, though each name has a stack of its own. Gives the key of the first
 * that began together with the one on top of this stack. */
static uint32_t find_outermost(pfw_chrome_pairs *pairs, uint32_t key, int64_t ts)
{
    uint32_t latest = pairs->outermost_key;

    if (!pfw_bytes_starts_with(pairs->keys.keys.items[key], "b"))
        return key;
    if (latest && begins_with_top(pairs, &pairs->stacks.items[latest - 1], ts) &&
        pfw_bytes_equal(key_without_name(pairs, latest - 1), key_without_name(pairs, key)))
        return latest - 1;
    pairs->outermost_key = key + 1;
    return key;
}

/* Lines wait only while the time stands still. */
static stack *stack_at_time(pfw_chrome_pairs *pairs, uint32_t key, int64_t ts, pfw_buffer *lines)
{
    stack *of_key = &pairs->stacks.items[key];

    if (ts != of_key->waiting_end)
        write_waiting(pairs, of_key, lines);
    of_key->waiting_end = ts;
    return of_key;
}

/* False for an end without a begin. */
static bool take_half(pfw_chrome_pairs *pairs, uint32_t key, pfw_bytes stored,
                      const pfw_chrome_half *half, pfw_import_sink *sink, pfw_buffer *lines)
{
    stack *of_key = stack_at_time(pairs, key, half->event.ts, lines);

    if (half->is_begin) {
        if (push(pairs, &of_key->top, stored, half->event.ts))
            pairs->begins.items[of_key->top - 1].outermost_key =
                find_outermost(pairs, key, half->event.ts);
        else
            lines->failed = true;
        return true;
    }

    stack *holder = find_begin(pairs, key, half->event.name, lines);
    if (!holder)
        return false;

    uint32_t outermost_key = pairs->begins.items[holder->top - 1].outermost_key;
    stack *outermost = stack_at_time(pairs, outermost_key, half->event.ts, lines);
    pfw_chrome_half whole = pfw_chrome_half_get(pop(pairs, &holder->top));
    pfw_bytes *arguments = &whole.event.arguments;

    whole.event.dur = PFW_MIN(half->event.ts - whole.event.ts, PFW_IMPORT_MOST);
    if (arguments->length == 0) {
        *arguments = half->event.arguments;
    } else if (half->event.arguments.length) {
        lines->failed |= !merge_arguments(pairs, *arguments, half->event.arguments);
        *arguments = pfw_buffer_bytes(&pairs->merged);
    }
    write_pair(pairs, outermost, &whole, sink, lines);
    sink->stats->paired++;
    return true;
}

void pfw_chrome_pairs_add(pfw_chrome_pairs *pairs, pfw_bytes halves, pfw_import_sink *sink,
                          pfw_buffer *lines)
{
    for (pfw_wire in = pfw_wire_over(halves); in.left && !lines->failed;) {
        uint32_t key = add_key(pairs, pfw_get_string(&in));
        pfw_bytes stored = pfw_get_string(&in);
        pfw_chrome_half half = pfw_chrome_half_get(stored);

        if (key == PFW_NO_ID) {
            lines->failed = true;
            return;
        }

        stack *of_key = &pairs->stacks.items[key];
        if (!of_key->is_unordered && half.event.ts < of_key->last_ts)
            of_key->is_unordered = pairs->found_disorder = true;
        of_key->last_ts = half.event.ts;

        if (pairs->found_disorder)
            continue;
        if (of_key->is_unordered)
            lines->failed |= !pfw_chrome_unordered_add(&pairs->unordered, key, stored);
        else
            sink->stats->unopened += !take_half(pairs, key, stored, &half, sink, lines);
    }
}

/* False if there is none left. */
static bool take_unordered(pfw_chrome_pairs *pairs, pfw_import_sink *sink, pfw_buffer *lines)
{
    uint32_t key;
    pfw_bytes stored;

    if (!pfw_chrome_unordered_next(&pairs->unordered, &key, &stored))
        return false;

    pfw_chrome_half half = pfw_chrome_half_get(stored);
    if (!take_half(pairs, key, stored, &half, sink, lines))
        sink->stats->unopened += !pfw_chrome_unordered_retry(&pairs->unordered);
    lines->failed |= pairs->unordered.stored.failed;
    return true;
}

static void write_unclosed(pfw_chrome_pairs *pairs, stack *from, pfw_import_sink *sink,
                           pfw_buffer *lines)
{
    pfw_chrome_half half = pfw_chrome_half_get(pop(pairs, &from->top));

    lines->failed |=
        !merge_arguments(pairs, half.event.arguments, PFW_LITERAL(PFW_UNCLOSED_ARGUMENT));
    half.event.arguments = pfw_buffer_bytes(&pairs->merged);
    pfw_sink_event(sink, lines, &half.author, &half.event);
    sink->stats->unclosed++;
}

bool pfw_chrome_pairs_finish(pfw_chrome_pairs *pairs, pfw_import_sink *sink, pfw_buffer *lines)
{
    while (lines->length < sink->block_bytes && !lines->failed &&
           pairs->next_stack < pairs->stacks.count) {
        if (take_unordered(pairs, sink, lines))
            continue;

        stack *next = &pairs->stacks.items[pairs->next_stack];
        if (next->waiting)
            write_waiting(pairs, next, lines);
        else if (next->top)
            write_unclosed(pairs, next, sink, lines);
        else
            pairs->next_stack++;
    }
    return lines->length || lines->failed;
}
