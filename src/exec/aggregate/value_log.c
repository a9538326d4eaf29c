#include "exec/aggregate/value_log.h"

#include "base/bulk.h"
#include "base/bytes.h"
#include "base/hash.h"
#include "base/integers.h"

enum {
    LEAST_BLOCK_WORDS = 4,
    MOST_BLOCK_WORDS = 1 << 13,
    LEAST_SLAB_BYTES = 1 << 10,
    SMALL_SLAB_BYTES = 1 << 17,
    HUGE_SLAB_BYTES = 2 << 20, /* one huge page, which costs as much as a small slab's faults */
    WEIGHTED_WORDS = 3,
    LENGTH_BITS = 24,
    CACHE_BITS = 12,
    VALUES_BEFORE_CACHE = 1 << 13,  /* fewer do not pay for its pages */
    CACHE_TRIAL = 4 << CACHE_BITS,  /* lookups after which its hits are checked */
    CACHE_PAUSE = 32 * CACHE_TRIAL, /* values that bypass it if it mostly missed */
};

/* A value of weight 1 is one word. Any other is PFW_MISSING, the weight and the value. A block of
 * intervals has the start of its last one first. Each then is a value weighted by its length, or if
 * they fit, one word of the distance from the start before it above its length. */
typedef struct pfw_value_block {
    struct pfw_value_block *older;
    uint16_t count;
    uint16_t capacity;
    uint8_t scale;
    bool has_weights;
    int64_t words[];
} block;

typedef struct pfw_counted_value {
    pfw_cell cell;
    uint32_t group;
    uint32_t weight; /* 0 in an empty slot */
} counted_value;

void pfw_value_log_free(pfw_value_log *log)
{
    free((void *)log->newest.items);
    while (log->slabs.count)
        free(log->slabs.items[--log->slabs.count]);
    free((void *)log->slabs.items);
    free(log->histogram.counts);
    free(log->cache);
    *log = (pfw_value_log){.holds_intervals = log->holds_intervals,
                           .largest_unit = log->largest_unit,
                           .takes_huge_pages = log->takes_huge_pages};
}

size_t pfw_value_log_bytes(const pfw_value_log *log)
{
    return log->slab_bytes + log->newest.count * sizeof(block *) +
           log->histogram.rows * log->histogram.width * sizeof *log->histogram.counts;
}

static bool add_slab(pfw_value_log *log, size_t least_bytes)
{
    size_t bytes = PFW_MIN(log->slab_bytes + LEAST_SLAB_BYTES, (size_t)SMALL_SLAB_BYTES);

    bytes = log->takes_huge_pages && log->slab_bytes > SMALL_SLAB_BYTES
                ? HUGE_SLAB_BYTES
                : PFW_MAX(bytes, least_bytes);
    if (!PFW_RESERVE(log->slabs, log->slabs.count + 1) || !(log->room = pfw_bulk_array(bytes, 1)))
        return false;
    log->slabs.items[log->slabs.count++] = log->room;
    log->room_bytes = bytes;
    log->slab_bytes += bytes;
    return true;
}

static block *add_block(pfw_value_log *log, uint32_t group, int scale)
{
    block *older = log->newest.items[group];
    size_t capacity =
        PFW_MIN(LEAST_BLOCK_WORDS + (older ? 2U * older->count : 0), MOST_BLOCK_WORDS);
    size_t bytes = sizeof(block) + capacity * sizeof(int64_t);

    if (log->failed || (bytes > log->room_bytes && !add_slab(log, bytes))) {
        log->failed = true;
        return NULL;
    }

    block *added = (block *)log->room;
    log->room += bytes;
    log->room_bytes -= bytes;
    *added = (block){.older = older, .capacity = (uint16_t)capacity, .scale = (uint8_t)scale};
    log->newest.items[group] = added;
    return added;
}

/* The group's newest block, with room for some words. NULL if memory is short. */
static inline block *block_for(pfw_value_log *log, uint32_t group, int scale, int words)
{
    block *newest = log->newest.items[group];

    if (newest && newest->count + words <= newest->capacity && newest->scale == scale)
        return newest;
    return add_block(log, group, scale);
}

static inline void append(pfw_value_log *log, uint32_t group, int scale, pfw_cell cell,
                          uint64_t weight)
{
    block *into = block_for(log, group, scale, weight == 1 ? 1 : WEIGHTED_WORDS);

    if (!into)
        return;
    if (weight != 1) {
        into->has_weights = true;
        into->words[into->count++] = PFW_MISSING;
        into->words[into->count++] = (int64_t)weight;
    }
    into->words[into->count++] = cell;
}

static inline uint32_t group_at(const pfw_values *values, size_t row)
{
    return values->groups ? values->groups[row] : values->group;
}

/* Returns the row of the first that the block has no room for. */
static inline size_t fill_with_intervals(block *into, const pfw_values *values, size_t row,
                                         size_t end)
{
    const pfw_cell *starts_ns = values->cells;
    const int64_t *lengths_ns = (const int64_t *)values->weights;
    int64_t *word = into->words + PFW_MAX(into->count, 1);
    const int64_t *last_word = into->words + into->capacity - WEIGHTED_WORDS;
    int64_t last_ns = into->count ? into->words[0] : 0;

    for (; row < end && word <= last_word; row++) {
        int64_t start_ns = starts_ns[row];
        int64_t length_ns = PFW_MAX(lengths_ns[row], 0);
        uint64_t step = (uint64_t)start_ns - (uint64_t)last_ns;
        int64_t packed = (int64_t)(step << LENGTH_BITS | (uint64_t)length_ns);

        if (packed >> LENGTH_BITS == (int64_t)step && !(length_ns >> LENGTH_BITS) &&
            start_ns >= PFW_LEAST_INTEGER && start_ns < INT64_MAX / 2) {
            /* Many calls take no time, in no pattern, so these are dropped without a branch. */
            *word = packed;
            word += length_ns > 0;
            last_ns = length_ns > 0 ? start_ns : last_ns;
        } else if (length_ns > 0 && pfw_cell_is_integer(start_ns) && start_ns < INT64_MAX) {
            *word++ = PFW_MISSING;
            *word++ = PFW_MIN(length_ns, INT64_MAX - PFW_MAX(start_ns, 0));
            *word++ = start_ns;
            last_ns = start_ns;
        }
    }
    into->words[0] = last_ns;
    into->count = (uint16_t)(word - into->words);
    return row;
}

static void add_intervals(pfw_value_log *log, const pfw_values *values)
{
    for (size_t row = 0; row < values->count;) {
        block *into = block_for(log, group_at(values, row), 0, WEIGHTED_WORDS);

        if (!into)
            return;
        row = fill_with_intervals(into, values, row, values->groups ? row + 1 : values->count);
    }
}

/* Direct-mapped: a value that loses its slot goes to the log, with its count so far. */
static void count_in_cache(pfw_value_log *log, uint32_t group, pfw_cell cell, uint64_t weight)
{
    uint64_t hash = pfw_scatter((uint64_t)cell + ((uint64_t)group << 40));
    counted_value *slot = &log->cache[pfw_scatter(hash ^ hash >> 32) >> (64 - CACHE_BITS)];

    if (slot->cell == cell && slot->group == group && weight <= UINT32_MAX - slot->weight) {
        slot->weight += (uint32_t)weight;
        log->cache_hits++;
    } else {
        if (slot->weight)
            append(log, slot->group, log->scale, slot->cell, slot->weight);
        *slot = (counted_value){cell, group, (uint32_t)weight};
    }

    if (++log->cache_lookups == CACHE_TRIAL) {
        log->values_to_bypass = 2 * log->cache_hits < CACHE_TRIAL ? CACHE_PAUSE : 0;
        log->cache_lookups = 0;
        log->cache_hits = 0;
    }
}

/* For a value of the log's scale that the histogram cannot count. */
static inline void add_uncounted(pfw_value_log *log, uint32_t group, pfw_cell cell, uint64_t weight)
{
    if (cell == PFW_MISSING || !weight)
        return;
    if (!log->values_to_bypass && !log->cache)
        log->cache = pfw_array_slots(1U << CACHE_BITS, sizeof *log->cache);

    if (log->values_to_bypass || !log->cache || weight > UINT32_MAX) {
        log->values_to_bypass -= log->values_to_bypass > 0;
        append(log, group, log->scale, cell, weight);
    } else {
        count_in_cache(log, group, cell, weight);
    }
}

/* Returns the first row from this one that no counter has room for. */
static inline size_t count_in_bins(const pfw_value_histogram *histogram, const pfw_values *values,
                                   size_t row, const uint32_t *groups, const uint64_t *weights)
{
    const pfw_grid bins = histogram->bins;
    const pfw_cell *cells = values->cells;
    size_t width = histogram->width;
    uint16_t *counts = histogram->counts + (groups ? 0 : values->group * width);

    for (size_t count = values->count; row < count; row++) {
        uint64_t bin = pfw_grid_place(bins, cells[row]);
        size_t place = (groups ? groups[row] * width : 0) + bin;
        uint64_t weight = weights ? weights[row] : 1;

        if (bin >= width || weight > (uint64_t)(UINT16_MAX - counts[place]))
            break;
        counts[place] += (uint16_t)weight;
    }
    return row;
}

/* A function of its own, so that its loops keep everything in registers. */
__attribute__((noinline)) static size_t count_in_histogram(const pfw_value_histogram *histogram,
                                                           const pfw_values *values, size_t row)
{
    if (values->weights)
        return count_in_bins(histogram, values, row, values->groups, values->weights);
    return values->groups ? count_in_bins(histogram, values, row, values->groups, NULL)
                          : count_in_bins(histogram, values, row, NULL, NULL);
}

static void count_values(pfw_value_log *log, const pfw_values *values)
{
    pfw_value_histogram *histogram = &log->histogram;

    for (size_t row = 0; (row = count_in_histogram(histogram, values, row)) < values->count;
         row++) {
        uint32_t group = group_at(values, row);
        uint64_t bin = pfw_grid_place(histogram->bins, values->cells[row]);
        uint64_t weight = values->weights ? values->weights[row] : 1;

        if (bin < histogram->width) {
            weight += histogram->counts[group * histogram->width + bin];
            histogram->counts[group * histogram->width + bin] = 0;
        }
        add_uncounted(log, group, values->cells[row], weight);
    }
}

/* Copies the cells that are not missing, and returns how many they are. */
PFW_VECTORISED static size_t copy_present(int64_t *restrict words, const pfw_cell *cells,
                                          size_t count)
{
    size_t present = 0;

    for (size_t row = 0; row < count; row++) {
        words[row] = cells[row];
        present += cells[row] != PFW_MISSING;
    }
    if (present == count)
        return count;
    for (size_t row = 0, at = 0; row < count; row++) {
        words[at] = cells[row];
        at += cells[row] != PFW_MISSING;
    }
    return present;
}

/* For unweighted values of one group. */
static void append_all(pfw_value_log *log, const pfw_values *values)
{
    for (size_t row = 0; row < values->count;) {
        block *into = block_for(log, values->group, values->scale, 1);

        if (!into)
            return;

        size_t count = PFW_MIN(values->count - row, (size_t)(into->capacity - into->count));
        into->count +=
            (uint16_t)copy_present(into->words + into->count, values->cells + row, count);
        row += count;
    }
}

static bool fit_histogram(pfw_value_log *log, size_t group_count, const pfw_values *values)
{
    pfw_value_histogram *histogram = &log->histogram;
    size_t rows;
    size_t width;

    if (!pfw_value_histogram_review(histogram, values->cells, values->count, values->weights,
                                    group_count, &rows, &width))
        return true;
    for (uint32_t group = 0; width < histogram->width && group < histogram->rows; group++) {
        for (size_t bin = width; bin < histogram->width; bin++)
            add_uncounted(log, group, pfw_grid_value(histogram->bins, bin),
                          histogram->counts[group * histogram->width + bin]);
    }
    return pfw_value_histogram_resize(histogram, rows, width);
}

static void add_values(pfw_value_log *log, size_t group_count, const pfw_values *values)
{
    if (!log->has_scale) {
        pfw_value_histogram_start(&log->histogram, values->cells, values->count, log->largest_unit);
        log->has_scale = true;
        log->scale = values->scale;
        log->values_to_bypass = VALUES_BEFORE_CACHE;
    }

    if (values->scale != log->scale) {
        for (size_t row = 0; row < values->count; row++) {
            if (values->cells[row] != PFW_MISSING)
                append(log, group_at(values, row), values->scale, values->cells[row],
                       values->weights ? values->weights[row] : 1);
        }
    } else if (!fit_histogram(log, group_count, values)) {
        log->failed = true;
    } else if (!values->weights && !values->groups && log->values_to_bypass >= values->count &&
               pfw_value_histogram_mostly_misses(&log->histogram)) {
        log->values_to_bypass -= values->count;
        append_all(log, values);
    } else {
        count_values(log, values);
    }
}

static bool reserve(pfw_value_log *log, size_t group_count)
{
    if (group_count > log->newest.count && !PFW_EXTEND(log->newest, group_count))
        log->failed = true;
    return !log->failed;
}

void pfw_value_log_add(pfw_value_log *log, size_t group_count, const pfw_values *values)
{
    if (!values->count || !reserve(log, group_count))
        return;
    if (log->holds_intervals)
        add_intervals(log, values);
    else
        add_values(log, group_count, values);
}

void pfw_value_log_flush(pfw_value_log *log)
{
    for (size_t at = 0; log->cache && at < 1U << CACHE_BITS; at++) {
        const counted_value *slot = &log->cache[at];

        if (slot->weight)
            append(log, slot->group, log->scale, slot->cell, slot->weight);
    }
    free(log->cache);
    log->cache = NULL;
}

bool pfw_value_log_move(pfw_value_log *into, size_t group_count, uint32_t group,
                        pfw_value_log *from, uint32_t from_group)
{
    block *moved = from_group < from->newest.count ? from->newest.items[from_group] : NULL;
    bool is_empty = into->scale == from->scale &&
                    pfw_value_histogram_move(&into->histogram, group, &from->histogram, from_group);

    if (!moved || !reserve(into, group_count))
        return is_empty;

    block *oldest = moved;
    while (oldest->older)
        oldest = oldest->older;
    oldest->older = into->newest.items[group];
    into->newest.items[group] = moved;
    from->newest.items[from_group] = NULL;
    return is_empty;
}

void pfw_value_reader_start(pfw_value_reader *reader, const pfw_value_log *log, uint32_t group)
{
    reader->values = (pfw_values){reader->cells, reader->weights, .group = group};
    reader->ones = 0;
    reader->log = log;
    reader->next_bin = group < log->histogram.rows ? 0 : log->histogram.width;
    reader->block = group < log->newest.count ? log->newest.items[group] : NULL;
    reader->next_word = 0;
}

static size_t read_bins(pfw_value_reader *reader)
{
    const pfw_value_histogram *histogram = &reader->log->histogram;
    const uint16_t *counts = histogram->counts + reader->values.group * histogram->width;
    size_t end = PFW_MIN(reader->next_bin + PFW_VALUES_AT_ONCE, histogram->width);
    pfw_cell cell = pfw_grid_value(histogram->bins, reader->next_bin);
    size_t found = 0;

    for (size_t bin = reader->next_bin, unit = histogram->bins.unit; bin < end; bin++) {
        reader->cells[found] = cell;
        reader->weights[found] = counts[bin];
        found += counts[bin] != 0;
        cell += (pfw_cell)unit;
    }
    reader->next_bin = end;
    reader->values.scale = reader->log->scale;
    return found;
}

/* Inlined for intervals and for values. */
__attribute__((always_inline)) static inline size_t read_block(pfw_value_reader *reader,
                                                               bool holds_intervals)
{
    const block *source = reader->block;
    const int64_t *word = source->words + PFW_MAX(reader->next_word, (size_t)holds_intervals);
    const int64_t *end = source->words + source->count;
    pfw_cell cell = reader->next_word ? reader->last_cell : 0;
    size_t found = 0;

    for (const int64_t *stop = word + PFW_MIN(end - word, PFW_VALUES_AT_ONCE); word < stop;
         found++, word++) {
        uint64_t weight = holds_intervals ? *word & ((1 << LENGTH_BITS) - 1) : 1;

        if (__builtin_expect(*word == PFW_MISSING, false)) {
            weight = (uint64_t) * ++word;
            cell = *++word;
        } else {
            cell = holds_intervals ? (pfw_cell)((uint64_t)cell + (uint64_t)(*word >> LENGTH_BITS))
                                   : *word;
        }
        reader->cells[found] = cell;
        reader->weights[found] = weight;
    }
    reader->last_cell = cell;
    reader->ones = 0;
    reader->values.cells = reader->cells;
    reader->values.scale = source->scale;
    reader->next_word = word < end ? (size_t)(word - source->words) : 0;
    reader->block = word < end ? source : source->older;
    return found;
}

/* Gives the words of a block that has no weights as they are. */
static size_t borrow_block(pfw_value_reader *reader)
{
    const block *source = reader->block;
    size_t found = PFW_MIN(source->count - reader->next_word, (size_t)PFW_VALUES_AT_ONCE);

    for (; reader->ones < found; reader->ones++)
        reader->weights[reader->ones] = 1;
    reader->values.cells = source->words + reader->next_word;
    reader->values.scale = source->scale;
    reader->next_word = reader->next_word + found < source->count ? reader->next_word + found : 0;
    reader->block = reader->next_word ? source : source->older;
    return found;
}

bool pfw_value_reader_next(pfw_value_reader *reader)
{
    size_t found = 0;

    while (!found && reader->next_bin < reader->log->histogram.width)
        found = read_bins(reader);
    while (!found && reader->block) {
        if (reader->log->holds_intervals)
            found = read_block(reader, true);
        else
            found = reader->block->has_weights ? read_block(reader, false) : borrow_block(reader);
    }
    reader->values.count = found;
    return found;
}
