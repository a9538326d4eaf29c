#include "sketch/intervals.h"

#include "base/bulk.h"
#include "base/bytes.h"

enum {
    /* Ascending runs are merged if they are this long in the mean, and until that has taken so many
     * steps for each interval. Otherwise a sort is quicker. */
    SHORTEST_RUN = 32,
    MOST_MERGE_STEPS = 4
};

bool pfw_intervals_add(pfw_intervals *set, int64_t begin_ns, int64_t end_ns)
{
    pfw_interval added = {.begin_ns = begin_ns, .end_ns = end_ns};

    if (end_ns <= begin_ns)
        return true;
    /* A call is recorded just after the calls inside it, so most overlaps end here. */
    while (set->count && pfw_interval_absorb(&added, set->items[set->count - 1]))
        set->count--;
    return PFW_PUSH(*set, added);
}

/* Appends the union of two ascending lists, which must start no earlier than the set's last, to a
 * united set that has room. The set may grow over what has been read of them. */
static void append_union(pfw_intervals *set, const pfw_interval *a, const pfw_interval *a_end,
                         const pfw_interval *b, const pfw_interval *b_end)
{
    size_t count = set->count;
    pfw_interval last =
        count ? set->items[--count] : (pfw_interval){.begin_ns = INT64_MIN, .end_ns = INT64_MIN};

    while (a < a_end || b < b_end) {
        pfw_interval next = b == b_end || (a < a_end && a->begin_ns <= b->begin_ns) ? *a++ : *b++;

        if (next.begin_ns <= last.end_ns) {
            last.end_ns = PFW_MAX(last.end_ns, next.end_ns);
        } else {
            if (last.begin_ns < last.end_ns)
                set->items[count++] = last;
            last = next;
        }
    }
    if (last.begin_ns < last.end_ns)
        set->items[count++] = last;
    set->count = count;
}

static const pfw_interval *end_of_run(const pfw_interval *first, const pfw_interval *end)
{
    while (++first < end && first[-1].begin_ns <= first->begin_ns)
        continue;
    return first;
}

/* The first start and the place of each ascending run, in order of those starts. False if they are
 * too many, or memory is short. */
static bool list_runs(const pfw_intervals *set, pfw_intervals *runs)
{
    const pfw_interval *end = set->items + set->count;

    for (const pfw_interval *first = set->items; first < end; first = end_of_run(first, end))
        if (runs->count > set->count / SHORTEST_RUN ||
            !PFW_PUSH(*runs, (pfw_pair){.key = first->begin_ns, .value = first - set->items}))
            return false;
    return runs->count > 1 && pfw_sort_pairs(runs->items, runs->count);
}

/* Each run meets only the tail of the union so far. False if it gives up. */
static bool merge_runs(const pfw_intervals *set, const pfw_intervals *runs, pfw_intervals *united)
{
    pfw_intervals tail = {0};
    size_t steps = 0;
    bool goes_on = true;

    for (size_t at = 0; goes_on && at < runs->count; at++) {
        const pfw_interval *first = set->items + runs->items[at].value;

        for (tail.count = 0;
             united->count && united->items[united->count - 1].begin_ns > first->begin_ns;
             united->count--)
            tail.count++;
        steps += tail.count;
        goes_on = steps <= MOST_MERGE_STEPS * set->count && PFW_RESERVE(tail, tail.count + 1);
        if (goes_on) {
            memcpy(tail.items, united->items + united->count, tail.count * sizeof *tail.items);
            append_union(united, tail.items, tail.items + tail.count, first,
                         end_of_run(first, set->items + set->count));
        }
    }
    free(tail.items);
    return goes_on;
}

/* Batches each bring an ascending run, and those of a thread hardly overlap. */
static bool unite_runs(pfw_intervals *set)
{
    pfw_intervals runs = {0};
    pfw_intervals united = {.capacity = set->count};
    bool is_done = list_runs(set, &runs) &&
                   (united.items = pfw_bulk_array(set->count, sizeof *set->items)) &&
                   merge_runs(set, &runs, &united);

    free(runs.items);
    free(is_done ? set->items : united.items);
    if (is_done)
        *set = united;
    return is_done;
}

bool pfw_intervals_unite(pfw_intervals *set, unsigned threads)
{
    size_t count = set->count;

    if (!count || unite_runs(set))
        return true;
    if (!pfw_sort_least(set->items, count, count, threads))
        return false;
    set->count = 0;
    append_union(set, set->items, set->items + count, set->items, set->items);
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
