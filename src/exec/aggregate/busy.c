/* Intervals come a series at a time, so they are far from sorted. Where they are dense and their
 * ends are whole ticks of the tracer's clock, a bitmap of the ticks saves sorting them. */
#include "exec/aggregate/busy.h"

#include "base/bulk.h"
#include "base/bytes.h"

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

static extent extent_of(pfw_value_reader *reader)
{
    extent all = {0, INT64_MAX, INT64_MIN, 0};

    for (; pfw_value_reader_next(reader); all.count += reader->values.count) {
        for (size_t at = 0, count = reader->values.count; at < count; at++) {
            all.begin_ns = PFW_MIN(all.begin_ns, reader->cells[at]);
            all.end_ns = PFW_MAX(all.end_ns, reader->cells[at] + (int64_t)reader->weights[at]);
            all.total_ns += reader->weights[at];
        }
    }
    return all;
}

/* The first is below the end. */
static inline void set_bits(uint64_t *words, uint64_t first, uint64_t end)
{
    uint64_t *word = words + first / 64;
    uint64_t *last = words + (end - 1) / 64;
    uint64_t mask = UINT64_MAX << first % 64;

    for (; word < last; mask = UINT64_MAX)
        *word++ |= mask;
    *word |= mask & UINT64_MAX >> (63 - (end - 1) % 64);
}

/* With shifts and additions, which every vector unit has. */
static uint64_t count_bits(const uint64_t *words, size_t count)
{
    uint64_t total = 0;

    for (size_t at = 0; at < count; at++) {
        uint64_t sums = words[at] - (words[at] >> 1 & 0x5555555555555555);

        sums = (sums & 0x3333333333333333) + (sums >> 2 & 0x3333333333333333);
        sums = (sums + (sums >> 4)) & 0x0f0f0f0f0f0f0f0f;
        sums += sums >> 8;
        sums += sums >> 16;
        total += (sums + (sums >> 32)) & 0x7f;
    }
    return total;
}

/* False if some end is between two ticks. */
static bool set_intervals(pfw_value_reader *reader, pfw_grid ticks, uint64_t tick_count,
                          uint64_t *words)
{
    while (pfw_value_reader_next(reader)) {
        for (size_t at = 0, count = reader->values.count; at < count; at++) {
            uint64_t first = pfw_grid_place(ticks, reader->cells[at]);
            uint64_t end = pfw_grid_place(ticks, reader->cells[at] + (int64_t)reader->weights[at]);

            if (first >= end || end > tick_count)
                return false;
            set_bits(words, first, end);
        }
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

    size_t word_count = tick_count / 64 + 1;
    uint64_t *words = pfw_bulk_array(word_count, sizeof *words);
    if (!words)
        return false;
    explicit_bzero(words, word_count * sizeof *words);
    pfw_value_reader_start(&reader, log, group);

    bool is_set = set_intervals(&reader, pfw_grid_of(all.begin_ns, tick_ns), tick_count, words);
    *busy_ns = count_bits(words, word_count) * tick_ns;
    free(words);
    return is_set;
}

bool pfw_busy_time(const pfw_value_log *log, uint32_t group, pfw_intervals *scratch,
                   unsigned threads, uint64_t *busy_ns)
{
    pfw_value_reader reader;

    pfw_value_reader_start(&reader, log, group);

    extent all = extent_of(&reader);
    if (all.count >= LEAST_FOR_BITMAP && measure_by_bitmap(log, group, all, busy_ns))
        return true;
    if (!PFW_RESERVE(*scratch, all.count))
        return false;

    scratch->count = 0;
    for (pfw_value_reader_start(&reader, log, group); pfw_value_reader_next(&reader);) {
        for (size_t at = 0; at < reader.values.count; at++)
            scratch->items[scratch->count++] =
                (pfw_interval){.begin_ns = reader.cells[at],
                               .end_ns = reader.cells[at] + (int64_t)reader.weights[at]};
    }
    if (!pfw_intervals_unite(scratch, threads))
        return false;
    *busy_ns = pfw_intervals_length(scratch);
    return true;
}
