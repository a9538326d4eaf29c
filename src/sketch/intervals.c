#include "sketch/intervals.h"

#include "base/bytes.h"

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

bool pfw_intervals_unite(pfw_intervals *set, unsigned threads)
{
    size_t kept = 0;

    if (!pfw_sort_least(set->items, set->count, set->count, threads))
        return false;
    for (size_t at = 0; at < set->count; at++) {
        pfw_interval next = set->items[at];

        if (next.begin_ns >= next.end_ns)
            continue;
        if (!kept || !pfw_interval_absorb(&set->items[kept - 1], next))
            set->items[kept++] = next;
    }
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
