#include "sketch/intervals.h"

#include "base/bulk.h"
#include "base/bytes.h"

enum {
    SHORTEST_RUN = 64 /* in the mean; for shorter ascending runs a sort is quicker than a merge */
};

/* Widens an interval to hold another, if the two overlap or touch. */
static bool absorb(pfw_interval *into, pfw_interval other)
{
    if (other.begin_ns > into->end_ns || other.end_ns < into->begin_ns)
        return false;
    into->begin_ns = PFW_MIN(into->begin_ns, other.begin_ns);
    into->end_ns = PFW_MAX(into->end_ns, other.end_ns);
    return true;
}

bool pfw_intervals_add(pfw_intervals *set, int64_t begin_ns, int64_t end_ns)
{
    pfw_interval added = {.begin_ns = begin_ns, .end_ns = end_ns};

    if (end_ns <= begin_ns)
        return true;
    /* A call is recorded just after the calls inside it, so most overlaps end here. */
    while (set->count && absorb(&added, set->items[set->count - 1]))
        set->count--;
    return PFW_PUSH(*set, added);
}

/* To a united set that has room, of an interval that starts no earlier than its last. */
static inline void append(pfw_interval *items, size_t *count, pfw_interval next)
{
    if (*count && next.begin_ns <= items[*count - 1].end_ns)
        items[*count - 1].end_ns = PFW_MAX(items[*count - 1].end_ns, next.end_ns);
    else if (next.begin_ns < next.end_ns)
        items[(*count)++] = next;
}

/* The first start and the place of each ascending run, in order of those starts. False if they are
 * one or too many, or memory is short. */
static bool list_runs(const pfw_intervals *set, pfw_intervals *runs)
{
    for (size_t at = 0; at < set->count; at++) {
        if (at && set->items[at - 1].begin_ns <= set->items[at].begin_ns)
            continue;
        if (runs->count > set->count / SHORTEST_RUN ||
            !PFW_PUSH(*runs, (pfw_pair){.key = set->items[at].begin_ns, .value = (int64_t)at}))
            return false;
    }
    return runs->count > 1 && pfw_sort_pairs(runs->items, runs->count);
}

/* Returns the size of the union. Few runs overlap at a time, so those stay near the heap's top. */
static size_t merge_runs(pfw_intervals set, pfw_pair *heap, size_t runs, pfw_interval *united)
{
    size_t count = 0;

    while (runs) {
        size_t at = (size_t)heap->value;
        pfw_interval next = set.items[at++];

        append(united, &count, next);
        if (at < set.count && set.items[at].begin_ns >= next.begin_ns) {
            pfw_pairs_replace_least(
                heap, runs, (pfw_pair){.key = set.items[at].begin_ns, .value = (int64_t)at});
        } else {
            runs--;
            pfw_pairs_replace_least(heap, runs, heap[runs]);
        }
    }
    return count;
}

/* Batches each bring an ascending run. */
static bool unite_runs(pfw_intervals *set)
{
    pfw_intervals runs = {0};
    pfw_interval *united =
        list_runs(set, &runs) ? pfw_bulk_array(set->count, sizeof *united) : NULL;

    if (united) {
        size_t count = merge_runs(*set, runs.items, runs.count, united);

        free(set->items);
        *set = (pfw_intervals){united, count, set->count};
    }
    free(runs.items);
    return united;
}

bool pfw_intervals_unite(pfw_intervals *set, unsigned threads)
{
    size_t kept = 0;

    if (unite_runs(set))
        return true;
    if (!pfw_sort_least(set->items, set->count, set->count, threads))
        return false;
    for (size_t at = 0; at < set->count; at++)
        append(set->items, &kept, set->items[at]);
    set->count = kept;
    return true;
}

uint64_t pfw_intervals_length(const pfw_intervals *set)
{
    uint64_t length_ns = 0;

    for (size_t at = 0; at < set->count; at++)
        length_ns += (uint64_t)set->items[at].end_ns - (uint64_t)set->items[at].begin_ns;
    return length_ns;
}

bool pfw_intervals_subtract(const pfw_intervals *set, const pfw_intervals *removed,
                            pfw_intervals *difference)
{
    size_t next = 0;

    difference->count = 0;
    for (size_t at = 0; at < set->count; at++) {
        pfw_interval rest = set->items[at];

        for (; next < removed->count && removed->items[next].begin_ns < rest.end_ns; next++) {
            pfw_interval hole = removed->items[next];

            if (!pfw_intervals_add(difference, rest.begin_ns, hole.begin_ns))
                return false;
            rest.begin_ns = PFW_MAX(rest.begin_ns, hole.end_ns);
            if (hole.end_ns > rest.end_ns)
                break; /* it may reach into the next interval too */
        }
        if (!pfw_intervals_add(difference, rest.begin_ns, rest.end_ns))
            return false;
    }
    return true;
}
