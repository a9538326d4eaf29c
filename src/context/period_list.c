#include "context/period_list.h"

enum {
    BLOCK_CHANGES = 64
};

static int in_order(const void *a, const void *b)
{
    const pfw_numbered_span *first = a;
    const pfw_numbered_span *second = b;

    if (first->end_ns != second->end_ns)
        return PFW_COMPARE(second->end_ns, first->end_ns);
    return PFW_COMPARE(first->number, second->number);
}

static bool is_sorted(const pfw_numbered_spans *spans)
{
    for (size_t at = 1; at < spans->count; at++) {
        if (spans->items[at - 1].begin_ns >= spans->items[at].begin_ns)
            return false;
    }
    return true;
}

static bool sort_into(const pfw_numbered_spans *spans, pfw_pair *pairs, pfw_numbered_span *sorted)
{
    for (size_t at = 0; at < spans->count; at++)
        pairs[at] = (pfw_pair){.key = spans->items[at].begin_ns, .item = &spans->items[at]};
    if (!pfw_sort_pairs(pairs, spans->count))
        return false;

    for (size_t at = 0; at < spans->count; at++)
        sorted[at] = *(const pfw_numbered_span *)pairs[at].item;
    for (size_t first = 0, end; first < spans->count; first = end) {
        end = pfw_pairs_run_end(pairs, spans->count, first);
        if (end - first > 1)
            qsort(sorted + first, end - first, sizeof *sorted, in_order);
    }
    return true;
}

bool pfw_numbered_spans_sort(pfw_numbered_spans *spans)
{
    if (is_sorted(spans))
        return true;

    pfw_pair *pairs = reallocarray(NULL, spans->count, sizeof *pairs);
    pfw_numbered_span *sorted = reallocarray(NULL, spans->count, sizeof *sorted);
    bool is_done = pairs && sorted && sort_into(spans, pairs, sorted);

    if (is_done)
        memcpy(spans->items, sorted, spans->count * sizeof *sorted);
    free(pairs);
    free(sorted);
    return is_done;
}

static bool add_change(pfw_period_list *list, int64_t from_ns, pfw_cell number)
{
    if (list->changes.items[list->changes.count - 1].key == from_ns)
        list->changes.count--;
    return list->changes.items[list->changes.count - 1].value == number ||
           PFW_PUSH(list->changes, (pfw_pair){.key = from_ns, .value = number});
}

/* open holds the spans that have begun, in order. Those below the last may have ended. */
static bool end_spans(pfw_period_list *list, pfw_numbered_spans *open, int64_t until_ns)
{
    while (open->count && open->items[open->count - 1].end_ns <= until_ns) {
        int64_t end_ns = open->items[open->count - 1].end_ns;

        while (open->count && open->items[open->count - 1].end_ns <= end_ns)
            open->count--;
        if (!add_change(list, end_ns,
                        open->count ? open->items[open->count - 1].number : PFW_MISSING))
            return false;
    }
    return true;
}

static bool list_changes(pfw_period_list *list, const pfw_numbered_spans *spans,
                         pfw_numbered_spans *open)
{
    if (!PFW_RESERVE(list->changes, 2 * spans->count + 1))
        return false;
    list->changes.items[list->changes.count++] = (pfw_pair){.key = INT64_MIN, .value = PFW_MISSING};

    for (size_t at = 0; at < spans->count; at++) {
        pfw_numbered_span span = spans->items[at];

        if (span.number != PFW_MISSING &&
            !(end_spans(list, open, span.begin_ns) && PFW_PUSH(*open, span) &&
              add_change(list, span.begin_ns, span.number)))
            return false;
    }
    return end_spans(list, open, INT64_MAX);
}

static void add_changes(pfw_period_bounds *bounds, const pfw_period_list *list, size_t first,
                        size_t end)
{
    for (size_t at = first; at < end; at++) {
        pfw_cell number = list->changes.items[at].value;

        if (number == PFW_MISSING)
            bounds->has_missing = true;
        else
            pfw_bounds_add(&bounds->numbers, (pfw_bounds){number, number});
    }
}

bool pfw_period_list_build(pfw_period_list *list, const pfw_numbered_spans *spans)
{
    pfw_numbered_spans open = {0};
    bool is_done = list_changes(list, spans, &open);

    for (size_t end = BLOCK_CHANGES; is_done && end <= list->changes.count; end += BLOCK_CHANGES) {
        pfw_period_bounds block = {PFW_NO_BOUNDS, false};

        add_changes(&block, list, end - BLOCK_CHANGES, end);
        is_done = PFW_PUSH(list->blocks, block);
    }
    free(open.items);
    return is_done;
}

void pfw_period_list_free(pfw_period_list *list)
{
    free(list->changes.items);
    free(list->blocks.items);
}

/* The last change at or before a moment. */
static size_t find_change(const pfw_period_list *list, int64_t ts)
{
    size_t low = 0;

    for (size_t left = list->changes.count; left > 1; left -= left / 2)
        low += list->changes.items[low + left / 2].key <= ts ? left / 2 : 0;
    return low;
}

pfw_period_bounds pfw_period_list_bounds(const pfw_period_list *list, pfw_bounds ts)
{
    pfw_period_bounds bounds = {PFW_NO_BOUNDS, .has_missing = !list};

    if (!list)
        return bounds;

    size_t first = find_change(list, ts.least);
    size_t end = find_change(list, ts.most) + 1;
    size_t at = PFW_MIN((first / BLOCK_CHANGES + 1) * BLOCK_CHANGES, end);

    add_changes(&bounds, list, first, at);
    for (; at + BLOCK_CHANGES <= end; at += BLOCK_CHANGES) {
        const pfw_period_bounds *block = &list->blocks.items[at / BLOCK_CHANGES];

        pfw_bounds_add(&bounds.numbers, block->numbers);
        bounds.has_missing |= block->has_missing;
    }
    add_changes(&bounds, list, at, end);
    return bounds;
}

/* The same, where it is likely to be this change or one of the next few. */
static size_t find_change_near(const pfw_period_list *list, size_t near, int64_t ts)
{
    enum {
        FEW = 8
    };
    const pfw_pair *changes = list->changes.items;

    if (changes[near].key > ts || near + FEW >= list->changes.count ||
        changes[near + FEW].key <= ts)
        return find_change(list, ts);
    while (changes[near + 1].key <= ts)
        near++;
    return near;
}

void pfw_period_list_number(const pfw_period_list *list, const int64_t *ts, size_t count,
                            pfw_cell *numbers)
{
    size_t at = 0;

    for (size_t row = 0; !list && row < count; row++)
        numbers[row] = PFW_MISSING;

    for (size_t row = 0; list && row < count;) {
        at = find_change_near(list, at, ts[row]);

        pfw_pair change = list->changes.items[at];
        int64_t end_ns = at + 1 < list->changes.count ? list->changes.items[at + 1].key : INT64_MAX;

        do
            numbers[row++] = change.value;
        while (row < count && ts[row] >= change.key && ts[row] < end_ns);
    }
}
