#include "index/format/summary.h"

#include "trace/kernels.h"

void pfw_summary_clear(pfw_summary *summary)
{
    summary->entries.count = 0;
    summary->arguments.count = 0;
}

void pfw_summary_free(pfw_summary *summary)
{
    free(summary->entries.items);
    free(summary->arguments.items);
}

/* A branch is cheaper than a store here: new extremes are rare. */
static inline void include(pfw_bounds *bounds, int64_t value)
{
    if (__builtin_expect(value < bounds->least, 0))
        bounds->least = value;
    if (__builtin_expect(value > bounds->most, 0))
        bounds->most = value;
}

static void add_aggregated(pfw_entry *entry, const pfw_aggregated *row)
{
    entry->calls += (uint64_t)row->calls - 1;
    pfw_bounds_add(&entry->dur, (pfw_bounds){row->dur.least, row->dur.most});
    pfw_bounds_add(&entry->size, (pfw_bounds){row->size.least, row->size.most});
    entry->dur_sum += row->dur.sum;
    entry->size_sum += row->size.sum;
    pfw_squares_add_even(&entry->dur_squares, row->dur.sum, row->calls);
    entry->last_end = entry->ts.most;
}

static void add_rows(pfw_entry *entries, const pfw_parsed *parsed, const unsigned *flags)
{
    const pfw_aggregated *aggregated = parsed->aggregated.items;

    for (size_t row = 0, rows = parsed->rows; row < rows; row++) {
        pfw_entry *entry = &entries[parsed->series[row]];
        unsigned has = flags[parsed->series[row]];
        int64_t ts = parsed->ts_ns[row];
        int64_t dur = parsed->dur_ns[row];
        int64_t size = parsed->sizes[row];

        entry->rows++;
        include(&entry->tid, parsed->tid[row]);
        pfw_bounds_add(&entry->ts, (pfw_bounds){ts, ts});
        if (has & PFW_SERIES_AGGREGATED) {
            add_aggregated(entry, aggregated++);
            continue;
        }
        entry->last_end = PFW_MAX(entry->last_end, ts + dur);
        include(&entry->dur, dur);
        include(&entry->size, size);
        entry->dur_sum += dur;
        entry->size_sum += size;
        pfw_squares_add(&entry->dur_squares, dur);
    }
}

bool pfw_summary_of_batch(pfw_summary *summary, const pfw_parsed *parsed, const unsigned *flags)
{
    size_t series_count = parsed->series_keys.keys.count;
    size_t key_count = parsed->arguments.by_key.count;

    if (!PFW_RESERVE(summary->entries, series_count) || !PFW_RESERVE(summary->arguments, key_count))
        return false;
    summary->entries.count = series_count;
    summary->arguments.count = key_count;

    pfw_entry *entries = summary->entries.items;
    for (uint32_t series = 0; series < series_count; series++)
        entries[series] = (pfw_entry){.series = series,
                                      .tid = PFW_NO_BOUNDS,
                                      .ts = PFW_NO_BOUNDS,
                                      .last_end = INT64_MIN,
                                      .dur = PFW_NO_BOUNDS,
                                      .size = PFW_NO_BOUNDS};
    add_rows(entries, parsed, flags);
    for (size_t series = 0; series < series_count; series++)
        entries[series].calls += entries[series].rows;

    for (uint32_t key = 0; key < key_count; key++) {
        const pfw_argument *argument = &parsed->arguments.by_key.items[key];

        summary->arguments.items[key] =
            (pfw_argument_entry){key, true, argument->flags, {argument->least, argument->most}};
    }
    return true;
}

static void merge_entry(pfw_entry *into, const pfw_entry *from)
{
    if (!into->rows) {
        *into = *from;
        return;
    }
    into->rows += from->rows;
    into->calls += from->calls;
    pfw_bounds_add(&into->tid, from->tid);
    pfw_bounds_add(&into->ts, from->ts);
    into->last_end = PFW_MAX(into->last_end, from->last_end);
    pfw_bounds_add(&into->dur, from->dur);
    pfw_bounds_add(&into->size, from->size);
    into->dur_sum += from->dur_sum;
    into->size_sum += from->size_sum;
    pfw_squares_merge(&into->dur_squares, from->dur_squares);
}

static void merge_argument(pfw_argument_entry *into, const pfw_argument_entry *from)
{
    if (!into->is_present)
        *into = *from;
    into->flags |= from->flags;
    pfw_bounds_add(&into->numbers, from->numbers);
}

bool pfw_summary_merge(pfw_summary *into, const pfw_summary *from)
{
    for (size_t at = 0; at < from->entries.count; at++) {
        const pfw_entry *entry = &from->entries.items[at];

        if (!entry->rows)
            continue;
        if (!PFW_EXTEND(into->entries, (size_t)entry->series + 1))
            return false;
        merge_entry(&into->entries.items[entry->series], entry);
    }

    for (size_t at = 0; at < from->arguments.count; at++) {
        const pfw_argument_entry *argument = &from->arguments.items[at];

        if (!argument->is_present)
            continue;
        if (!PFW_EXTEND(into->arguments, (size_t)argument->key + 1))
            return false;
        merge_argument(&into->arguments.items[argument->key], argument);
    }
    return true;
}

static int64_t plus(int64_t base, int64_t difference)
{
    return (int64_t)((uint64_t)base + (uint64_t)difference);
}

static int64_t minus(int64_t value, int64_t base)
{
    return (int64_t)((uint64_t)value - (uint64_t)base);
}

static void put_bounds(pfw_buffer *out, pfw_bounds bounds, int64_t base)
{
    pfw_put_signed(out, minus(bounds.least, base));
    pfw_put_unsigned(out, (uint64_t)minus(bounds.most, bounds.least));
}

static pfw_bounds get_bounds(pfw_wire *in, int64_t base)
{
    int64_t least = plus(base, pfw_get_signed(in));

    return (pfw_bounds){least, plus(least, (int64_t)pfw_get_unsigned(in))};
}

static pfw_bounds get_field_bounds(pfw_wire *in, int64_t base)
{
    pfw_bounds bounds = get_bounds(in, base);

    if (bounds.least <= -PFW_INTEGER_LIMIT / 2 || bounds.most < bounds.least ||
        bounds.most >= PFW_INTEGER_LIMIT)
        pfw_wire_fail(in);
    return bounds;
}

static void put_entry(pfw_buffer *out, const pfw_entry *entry, const pfw_entry *previous)
{
    pfw_put_unsigned(out, entry->series);
    pfw_put_unsigned(out, entry->rows);
    pfw_put_unsigned(out, entry->calls - entry->rows);
    put_bounds(out, entry->tid, previous->tid.least);
    put_bounds(out, entry->ts, previous->ts.least);
    pfw_put_signed(out, minus(entry->last_end, entry->ts.most));
    put_bounds(out, entry->dur, 0);
    put_bounds(out, entry->size, 0);
    pfw_put_wide(out, (pfw_unsigned_wide)entry->dur_sum);
    pfw_put_wide(out, (pfw_unsigned_wide)entry->size_sum);
    pfw_put_wide(out, entry->dur_squares.low);
    pfw_put_wide(out, entry->dur_squares.high);
}

static void get_entry(pfw_wire *in, pfw_entry *entry, const pfw_entry *previous)
{
    entry->rows = pfw_get_unsigned(in);
    entry->calls = entry->rows + pfw_get_unsigned(in);
    entry->tid = get_field_bounds(in, previous->tid.least);
    entry->ts = get_field_bounds(in, previous->ts.least);
    entry->last_end = plus(entry->ts.most, pfw_get_signed(in));
    entry->dur = get_field_bounds(in, 0);
    entry->size = get_field_bounds(in, 0);
    entry->dur_sum = (pfw_wide)pfw_get_wide(in);
    entry->size_sum = (pfw_wide)pfw_get_wide(in);
    entry->dur_squares.low = pfw_get_wide(in);
    entry->dur_squares.high = pfw_get_wide(in);

    if (!entry->rows || entry->calls < entry->rows || entry->last_end <= -PFW_INTEGER_LIMIT)
        pfw_wire_fail(in);
}

static const pfw_entry no_entry;

static void put_arguments(pfw_buffer *out, const pfw_summary *summary)
{
    size_t present = 0;

    for (size_t at = 0; at < summary->arguments.count; at++)
        present += summary->arguments.items[at].is_present;
    pfw_put_unsigned(out, present);

    for (size_t at = 0; at < summary->arguments.count; at++) {
        const pfw_argument_entry *argument = &summary->arguments.items[at];

        if (!argument->is_present)
            continue;
        pfw_put_unsigned(out, argument->key);
        pfw_put_unsigned(out, argument->flags);
        put_bounds(out, argument->numbers, 0);
    }
}

void pfw_summary_put(pfw_buffer *out, const pfw_summary *summary)
{
    const pfw_entry *previous = &no_entry;
    size_t present = 0;

    for (size_t at = 0; at < summary->entries.count; at++)
        present += summary->entries.items[at].rows != 0;
    pfw_put_unsigned(out, present);

    for (size_t at = 0; at < summary->entries.count; at++) {
        const pfw_entry *entry = &summary->entries.items[at];

        if (!entry->rows)
            continue;
        put_entry(out, entry, previous);
        previous = entry;
    }
    put_arguments(out, summary);
}

bool pfw_summary_get(pfw_summary *summary, pfw_wire *in, size_t series_count, size_t key_count)
{
    size_t count = pfw_get_below(in, series_count + 1);

    if (!PFW_RESERVE(summary->entries, count))
        return false;
    summary->entries.count = count;
    for (size_t at = 0; at < count; at++) {
        pfw_entry *entry = &summary->entries.items[at];

        entry->series = (uint32_t)pfw_get_below(in, series_count);
        get_entry(in, entry, at ? entry - 1 : &no_entry);
    }

    count = pfw_get_below(in, key_count + 1);
    if (!PFW_RESERVE(summary->arguments, count))
        return false;
    summary->arguments.count = count;
    for (size_t at = 0; at < count; at++) {
        pfw_argument_entry *argument = &summary->arguments.items[at];

        argument->is_present = true;
        argument->key = (uint32_t)pfw_get_below(in, key_count);
        argument->flags = (unsigned)pfw_get_unsigned(in);
        argument->numbers = get_bounds(in, 0);
    }
    return true;
}
