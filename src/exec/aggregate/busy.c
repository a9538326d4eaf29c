/* Intervals come a series at a time, so they are far from sorted. Where they are dense and their
 * ends are whole ticks of the tracer's clock, a bitmap of the ticks saves sorting them. */
#include "exec/aggregate/busy.h"

#include "base/bulk.h"
#include "base/integers.h"
#include "exec/aggregate/peak.h"

enum {
    LEAST_FOR_BITMAP = 256,
    TICKS_AN_INTERVAL = 256,      /* a sparser bitmap takes more memory than sorting */
    SET_TICKS_AN_INTERVAL = 1024, /* on average; longer ones take more time */
};

typedef struct {
    size_t count;
    int64_t begin_ns;
    int64_t end_ns;
    pfw_unsigned_wide total_ns;
} extent;

PFW_VECTORISED static void add_to_extent(extent *all, const pfw_values *intervals)
{
    int64_t begin_ns = all->begin_ns;
    int64_t end_ns = all->end_ns;
    uint64_t lows = 0; /* the two halves of the lengths, whose sums cannot overflow */
    uint64_t highs = 0;

    for (size_t at = 0; at < intervals->count; at++) {
        int64_t stop_ns = intervals->cells[at] + (int64_t)intervals->weights[at];

        begin_ns = PFW_MIN(begin_ns, intervals->cells[at]);
        end_ns = PFW_MAX(end_ns, stop_ns);
        lows += intervals->weights[at] & UINT32_MAX;
        highs += intervals->weights[at] >> 32;
    }
    *all = (extent){all->count + intervals->count, begin_ns, end_ns,
                    all->total_ns + ((pfw_unsigned_wide)highs << 32) + lows};
}

static extent extent_of(const pfw_value_log *log, uint32_t group)
{
    extent all = {0, INT64_MAX, INT64_MIN, 0};
    pfw_value_reader reader;

    for (pfw_value_reader_start(&reader, log, group); pfw_value_reader_next(&reader);)
        add_to_extent(&all, &reader.values);
    return all;
}

/* The first is below the end, and there is a word of room after that. Whether a short interval
 * reaches the next word cannot be predicted, so that word is always written. */
static inline void set_bits(uint64_t *words, uint64_t first, uint64_t end)
{
    uint64_t *word = words + first / 64;
    uint64_t length = end - first;
    unsigned shift = first % 64;

    for (; __builtin_expect(length >= 64, false); length -= 64, word++) {
        word[0] |= UINT64_MAX << shift;
        word[1] |= ~(UINT64_MAX << shift);
    }

    uint64_t mask = (UINT64_C(1) << length) - 1;
    word[0] |= mask << shift;
    word[1] |= mask >> 1 >> (63 - shift);
}

PFW_VECTORISED static uint64_t count_bits(const uint64_t *words, size_t count)
{
    uint64_t total = 0;

    for (size_t at = 0; at < count; at++)
        total += (uint64_t)__builtin_popcountll(words[at]);
    return total;
}

static inline bool set_interval(const pfw_value_reader *reader, size_t at, pfw_grid ticks,
                                uint64_t tick_count, uint64_t *words)
{
    uint64_t first = pfw_grid_place(ticks, reader->cells[at]);
    uint64_t end = pfw_grid_place(ticks, reader->cells[at] + (int64_t)reader->weights[at]);

    if (first >= end || end > tick_count)
        return false;
    set_bits(words, first, end);
    return true;
}

/* False if some end is between two ticks. Neighbours would wait for each other's word, so the two
 * halves are taken side by side. */
PFW_VECTORISED static bool set_intervals(const pfw_value_reader *reader, pfw_grid ticks,
                                         uint64_t tick_count, uint64_t *restrict words)
{
    size_t count = reader->values.count;

    for (size_t at = 0; at < (count + 1) / 2; at++) {
        if (!set_interval(reader, at, ticks, tick_count, words) ||
            !set_interval(reader, count / 2 + at, ticks, tick_count, words))
            return false;
    }
    return true;
}

/* False if a bitmap does not suit the intervals, or there is no memory for it. */
static bool measure_by_bitmap(const pfw_value_log *log, uint32_t group, extent all,
                              uint64_t *busy_ns)
{
    uint64_t span_ns = (uint64_t)all.end_ns - (uint64_t)all.begin_ns;
    uint64_t tick_ns = pfw_common_divisor((uint64_t)log->largest_unit, span_ns);
    pfw_value_reader reader;

    pfw_value_reader_start(&reader, log, group);
    pfw_value_reader_next(&reader);
    for (size_t at = 0; at < reader.values.count; at++)
        tick_ns = reader.weights[at] % tick_ns ? pfw_common_divisor(tick_ns, reader.weights[at])
                                               : tick_ns;

    uint64_t tick_count = span_ns / tick_ns;
    if (tick_count / TICKS_AN_INTERVAL > all.count ||
        all.total_ns / tick_ns / SET_TICKS_AN_INTERVAL > all.count)
        return false;

    size_t word_count = tick_count / 64 + 2;
    uint64_t *words = pfw_bulk_array(word_count, sizeof *words);
    if (!words)
        return false;
    explicit_bzero(words, word_count * sizeof *words);
    pfw_value_reader_start(&reader, log, group);

    pfw_grid ticks = pfw_grid_of(all.begin_ns, tick_ns);
    bool is_set = true;
    while (is_set && pfw_value_reader_next(&reader))
        is_set = set_intervals(&reader, ticks, tick_count, words);
    *busy_ns = count_bits(words, word_count) * tick_ns;
    free(words);
    return is_set;
}

static bool gather(const pfw_value_log *log, uint32_t group, size_t count, pfw_intervals *set)
{
    pfw_value_reader reader;

    if (!PFW_RESERVE(*set, count))
        return false;
    set->count = 0;
    for (pfw_value_reader_start(&reader, log, group); pfw_value_reader_next(&reader);) {
        for (size_t at = 0; at < reader.values.count; at++)
            set->items[set->count++] =
                (pfw_interval){.begin_ns = reader.cells[at],
                               .end_ns = reader.cells[at] + (int64_t)reader.weights[at]};
    }
    return true;
}

bool pfw_busy_time(const pfw_value_log *log, uint32_t group, pfw_intervals *scratch,
                   unsigned threads, uint64_t *busy_ns)
{
    extent all = extent_of(log, group);

    if (all.count >= LEAST_FOR_BITMAP && measure_by_bitmap(log, group, all, busy_ns))
        return true;
    if (!gather(log, group, all.count, scratch) || !pfw_intervals_unite(scratch, threads))
        return false;
    *busy_ns = pfw_intervals_length(scratch);
    return true;
}

bool pfw_busy_peak(const pfw_value_log *log, uint32_t group, pfw_intervals *scratch,
                   unsigned threads, pfw_cell *peak)
{
    size_t count = extent_of(log, group).count;
    pfw_peak running = {0};
    bool is_done =
        gather(log, group, count, scratch) && pfw_sort_least(scratch->items, count, count, threads);

    for (size_t at = 0; is_done && at < count; at++)
        is_done = pfw_peak_add(&running, scratch->items[at].begin_ns, scratch->items[at].end_ns);
    *peak = (pfw_cell)running.ends_ns.count;
    free(running.ends_ns.items);
    return is_done;
}
