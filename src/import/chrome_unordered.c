#include "import/chrome_unordered.h"

#include "base/wire.h"

/* The first five members are the sort key. At one time, what began earlier ends first, from the
 * innermost out. Then come the begins, from the outermost in, and last the pairs of no length. */
typedef struct pfw_chrome_kept {
    uint32_t key;
    int64_t ts_ns;
    bool ends_earlier; /* it is an end, and not bracketed with a begin of its own time */
    int64_t other_ns;  /* of the other half of its bracket, or else the furthest possible time */
    size_t order;

    size_t offset; /* in stored */
    /* Of a begin whose bracket is open. */
    size_t enclosing;  /* as innermost */
    int64_t latest_ns; /* of itself and all that it encloses */
} kept_half;

void pfw_chrome_unordered_free(pfw_chrome_unordered *kept)
{
    free(kept->halves.items);
    free(kept->innermost.items);
    free(kept->retries.items);
    pfw_buffer_free(&kept->stored);
    *kept = (pfw_chrome_unordered){0};
}

static pfw_bytes stored_of(const pfw_chrome_unordered *kept, const kept_half *half)
{
    pfw_wire in = pfw_wire_over(pfw_bytes_after(pfw_buffer_bytes(&kept->stored), half->offset));

    return pfw_get_string(&in);
}

static bool fits_bracket(const pfw_chrome_unordered *kept, const kept_half *begin,
                         const pfw_chrome_half *half)
{
    if (half->is_begin)
        return half->event.ts >= begin->ts_ns;
    return half->event.ts >= begin->latest_ns &&
           pfw_chrome_end_suits(half->event.name, stored_of(kept, begin));
}

static void close_bracket(kept_half *halves, size_t *innermost, kept_half *end)
{
    kept_half *begin = &halves[*innermost - 1];

    begin->other_ns = end->ts_ns;
    end->other_ns = begin->ts_ns;
    end->ends_earlier = begin->ts_ns < end->ts_ns;
    if (end->ends_earlier) /* so that equal intervals end in the reverse order of their begins */
        end->order = SIZE_MAX - begin->order;

    *innermost = begin->enclosing;
    if (*innermost)
        halves[*innermost - 1].latest_ns = PFW_MAX(halves[*innermost - 1].latest_ns, end->ts_ns);
}

bool pfw_chrome_unordered_add(pfw_chrome_unordered *kept, uint32_t key, pfw_bytes stored)
{
    if (!PFW_EXTEND(kept->innermost, (size_t)key + 1))
        return false;

    pfw_chrome_half half = pfw_chrome_half_get(stored);
    size_t *innermost = &kept->innermost.items[key];

    if (*innermost && !fits_bracket(kept, &kept->halves.items[*innermost - 1], &half))
        *innermost = 0;

    kept_half added = {.key = key,
                       .ts_ns = half.event.ts,
                       .ends_earlier = !half.is_begin,
                       .other_ns = half.is_begin ? INT64_MAX : INT64_MIN,
                       .order = kept->halves.count,
                       .offset = kept->stored.length,
                       .enclosing = *innermost,
                       .latest_ns = half.event.ts};

    if (half.is_begin)
        *innermost = kept->halves.count + 1;
    else if (*innermost)
        close_bracket(kept->halves.items, innermost, &added);
    pfw_put_string(&kept->stored, stored);
    return !kept->stored.failed && PFW_PUSH(kept->halves, added);
}

static int compare_halves(const void *first, const void *second)
{
    const kept_half *a = first;
    const kept_half *b = second;

    if (a->key != b->key)
        return PFW_COMPARE(a->key, b->key);
    if (a->ts_ns != b->ts_ns)
        return PFW_COMPARE(a->ts_ns, b->ts_ns);
    if (a->ends_earlier != b->ends_earlier)
        return a->ends_earlier ? -1 : 1;
    if (a->other_ns != b->other_ns)
        return PFW_COMPARE(b->other_ns, a->other_ns);
    return PFW_COMPARE(a->order, b->order);
}

static bool is_retry_due(const pfw_chrome_unordered *kept)
{
    if (kept->retries.count == 0 || kept->next == kept->halves.count)
        return kept->retries.count > 0;

    const kept_half *next = &kept->halves.items[kept->next];
    return next->key != next[-1].key || next->ts_ns != next[-1].ts_ns ||
           !(next->ends_earlier || next->other_ns == INT64_MAX);
}

bool pfw_chrome_unordered_next(pfw_chrome_unordered *kept, uint32_t *key, pfw_bytes *stored)
{
    kept_half *halves = kept->halves.items;

    kept->is_retrying = is_retry_due(kept);
    if (!kept->is_retrying && kept->next == kept->halves.count)
        return false;
    if (kept->next == 0)
        qsort(halves, kept->halves.count, sizeof *halves, compare_halves);

    size_t place = kept->is_retrying ? kept->retries.items[--kept->retries.count] : kept->next++;
    *key = halves[place].key;
    *stored = stored_of(kept, &halves[place]);
    return true;
}

bool pfw_chrome_unordered_retry(pfw_chrome_unordered *kept)
{
    if (kept->is_retrying)
        return false;
    kept->stored.failed |= !PFW_PUSH(kept->retries, kept->next - 1);
    return true;
}
