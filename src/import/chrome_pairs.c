#include "import/chrome_pairs.h"

#include "base/wire.h"
#include "import/chrome_members.h"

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
    uint32_t below; /* on its stack, or among the free places */
} begin;

typedef struct pfw_chrome_kept {
    int64_t ts;
    int64_t end_hint; /* of a begin: when the file says it ends, if its end comes next */
    size_t offset;    /* in kept_bytes */
    uint32_t key;
    bool is_begin;
} kept;

void pfw_chrome_pairs_free(pfw_chrome_pairs *pairs)
{
    for (size_t at = 0; at < pairs->begins.count; at++)
        pfw_buffer_free(&pairs->begins.items[at].stored);
    free(pairs->begins.items);
    free(pairs->stacks.items);
    free(pairs->kept.items);
    free(pairs->json.nodes.items);
    pfw_dictionary_free(&pairs->keys);
    pfw_dictionary_free(&pairs->end_keys);
    pfw_buffer_free(&pairs->kept_bytes);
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
    pairs->kept.count = 0;
    pairs->kept_bytes.length = 0;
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

static void take_half(pfw_chrome_pairs *pairs, stack *of_key, pfw_bytes stored,
                      const pfw_chrome_half *half, pfw_import_sink *sink, pfw_buffer *lines)
{
    if (half->event.ts != of_key->waiting_end)
        write_waiting(pairs, of_key, lines);
    of_key->waiting_end = half->event.ts;
    if (half->is_begin) {
        lines->failed |= !push(pairs, &of_key->top, stored, half->event.ts);
        return;
    }
    if (!of_key->top) {
        sink->stats->unopened++;
        return;
    }

    pfw_chrome_half whole = pfw_chrome_half_get(pop(pairs, &of_key->top));
    pfw_bytes *arguments = &whole.event.arguments;

    whole.event.dur = PFW_MIN(half->event.ts - whole.event.ts, PFW_IMPORT_MOST);
    if (arguments->length == 0) {
        *arguments = half->event.arguments;
    } else if (half->event.arguments.length) {
        lines->failed |= !merge_arguments(pairs, *arguments, half->event.arguments);
        *arguments = pfw_buffer_bytes(&pairs->merged);
    }
    write_pair(pairs, of_key, &whole, sink, lines);
    sink->stats->paired++;
}

static bool keep(pfw_chrome_pairs *pairs, uint32_t key, pfw_bytes stored,
                 const pfw_chrome_half *half)
{
    kept entry = {half->event.ts, INT64_MAX, pairs->kept_bytes.length, key, half->is_begin};
    kept *last = pairs->kept.count ? &pairs->kept.items[pairs->kept.count - 1] : NULL;

    if (last && last->key == key && last->is_begin && !half->is_begin)
        last->end_hint = half->event.ts;
    pfw_put_string(&pairs->kept_bytes, stored);
    return !pairs->kept_bytes.failed && PFW_PUSH(pairs->kept, entry);
}

void pfw_chrome_pairs_add(pfw_chrome_pairs *pairs, pfw_bytes halves, pfw_import_sink *sink,
                          pfw_buffer *lines)
{
    for (pfw_wire in = pfw_wire_over(halves); in.left && !lines->failed;) {
        uint32_t key = pfw_dictionary_add(&pairs->keys, pfw_get_string(&in));
        pfw_bytes stored = pfw_get_string(&in);
        pfw_chrome_half half = pfw_chrome_half_get(stored);

        if (key == PFW_NO_ID || (key == pairs->stacks.count &&
                                 !PFW_PUSH(pairs->stacks, (stack){.last_ts = INT64_MIN}))) {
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
            lines->failed |= !keep(pairs, key, stored, &half);
        else
            take_half(pairs, of_key, stored, &half, sink, lines);
    }
}

static int compare_times(const void *first, const void *second)
{
    const kept *a = first;
    const kept *b = second;

    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    if (a->ts != b->ts)
        return a->ts < b->ts ? -1 : 1;
    return a->offset < b->offset ? -1 : 1;
}

static int compare_outermost(const void *first, const void *second)
{
    const kept *a = first;
    const kept *b = second;

    return a->end_hint == b->end_hint ? compare_times(a, b) : a->end_hint > b->end_hint ? -1 : 1;
}

/* clang writes each pair when it ends, so of begins at one time the later can be the outer. */
static void sort_kept(kept *halves, size_t count)
{
    qsort(halves, count, sizeof *halves, compare_times);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && halves[first].is_begin && halves[end].is_begin &&
               halves[end].key == halves[first].key && halves[end].ts == halves[first].ts)
            end++;
        if (end - first > 1)
            qsort(halves + first, end - first, sizeof *halves, compare_outermost);
    }
}

static void take_kept(pfw_chrome_pairs *pairs, const kept *entry, pfw_import_sink *sink,
                      pfw_buffer *lines)
{
    pfw_wire in =
        pfw_wire_over(pfw_bytes_after(pfw_buffer_bytes(&pairs->kept_bytes), entry->offset));
    pfw_bytes stored = pfw_get_string(&in);
    pfw_chrome_half half = pfw_chrome_half_get(stored);

    take_half(pairs, &pairs->stacks.items[entry->key], stored, &half, sink, lines);
}

static void write_unclosed(pfw_chrome_pairs *pairs, stack *from, pfw_import_sink *sink,
                           pfw_buffer *lines)
{
    write_waiting(pairs, from, lines);

    pfw_chrome_half half = pfw_chrome_half_get(pop(pairs, &from->top));

    lines->failed |=
        !merge_arguments(pairs, half.event.arguments, PFW_LITERAL(PFW_UNCLOSED_ARGUMENT));
    half.event.arguments = pfw_buffer_bytes(&pairs->merged);
    pfw_sink_event(sink, lines, &half.author, &half.event);
    sink->stats->unclosed++;
}

bool pfw_chrome_pairs_finish(pfw_chrome_pairs *pairs, pfw_import_sink *sink, pfw_buffer *lines)
{
    if (pairs->next_kept == 0 && pairs->kept.count)
        sort_kept(pairs->kept.items, pairs->kept.count);

    while (lines->length < sink->block_bytes && !lines->failed &&
           pairs->next_stack < pairs->stacks.count) {
        stack *next = &pairs->stacks.items[pairs->next_stack];

        if (pairs->next_kept < pairs->kept.count)
            take_kept(pairs, &pairs->kept.items[pairs->next_kept++], sink, lines);
        else if (next->top)
            write_unclosed(pairs, next, sink, lines);
        else
            pairs->next_stack++;
    }
    return lines->length || lines->failed;
}
