#include "exec/aggregate/holistic.h"

#include <pthread.h>

#include "base/bulk.h"
#include "base/hash.h"
#include "exec/aggregate/busy.h"
#include "sketch/percentile.h"

enum {
    MOST_GATHERED = 1 << 12, /* more values than this are read where they are, in several passes */
    DIGIT_BITS = 11,
    VALUES_A_SET = 1 << 13, /* so that a hash set stays in the second-level cache */
    MOST_SET_BITS = 11,
    LOG_BYTES_A_THREAD = 1 << 20,
    READS_A_STRIPE = 16, /* threads that share a pass take stripes of the values in turn */
    BITS_A_VALUE = 64,   /* a sparser bitmap would take more memory than the values */
};

/* One group's values at one scale, and what a first pass found. */
typedef struct {
    pfw_holistic *holistic;
    const pfw_value_log *log;
    uint32_t group;
    int scale;
    bool overflows; /* some number does not fit a cell at the scale */
    size_t count;
    uint64_t weight; /* of the numbers */
    pfw_bounds numbers;
    pfw_bounds texts;
    bool is_gathered; /* all are in the pairs */
    unsigned share;   /* of the stripes, which is all that the reader gives */
    unsigned share_count;
    size_t reads;
    pfw_value_reader reader;
} group_values;

/* A pass that threads may share. Each adds what it found to whole or context, under the lock. */
typedef struct shared_pass {
    void (*read)(struct shared_pass *pass, group_values *share);
    group_values *whole;
    void *context;
    unsigned threads;
    pthread_mutex_t lock;
} shared_pass;

static void start_pass(group_values *self)
{
    self->reads = 0;
    pfw_value_reader_start(&self->reader, self->log, self->group);
}

/* As pfw_value_reader_next, with values of a smaller scale brought up to the group's. */
static bool next_values(group_values *self)
{
    pfw_value_reader *reader = &self->reader;
    int64_t factor = 1;

    do {
        if (!pfw_value_reader_next(reader))
            return false;
    } while (self->share_count > 1 &&
             self->reads++ / READS_A_STRIPE % self->share_count != self->share);

    for (int scale = reader->values.scale; scale < self->scale; scale++)
        factor *= 10;
    for (size_t at = 0; factor > 1 && at < reader->values.count; at++) {
        pfw_cell cell = reader->values.cells[at];

        if (pfw_cell_is_integer(cell))
            self->overflows |=
                __builtin_mul_overflow(cell, factor, &cell) || !pfw_cell_is_integer(cell);
        reader->cells[at] = cell;
    }
    reader->values.cells = factor > 1 ? reader->cells : reader->values.cells;
    return true;
}

static void start_values(group_values *self, pfw_holistic *holistic, const pfw_value_log *log,
                         uint32_t group, int scale)
{
    /* All but the reader, which is large. */
    memset(self, 0, offsetof(group_values, reader));
    self->holistic = holistic;
    self->log = log;
    self->group = group;
    self->scale = scale;
    self->numbers = PFW_NO_BOUNDS;
    self->texts = PFW_NO_BOUNDS;
}

static pfw_status read_share(void *context, const pfw_task *task, pfw_error *error)
{
    shared_pass *pass = context;
    const group_values *whole = pass->whole;
    group_values share;

    (void)error;
    start_values(&share, whole->holistic, whole->log, whole->group, whole->scale);
    share.share = (unsigned)task->item;
    share.share_count = pass->threads;
    start_pass(&share);
    pass->read(pass, &share);
    return PFW_OK;
}

static void run_pass(group_values *self, void (*read)(shared_pass *, group_values *), void *context)
{
    size_t worthwhile = self->log->slab_bytes / LOG_BYTES_A_THREAD + 1;
    unsigned threads = (unsigned)PFW_MIN(self->holistic->threads, worthwhile);
    shared_pass pass = {read, self, context, threads, PTHREAD_MUTEX_INITIALIZER};
    pfw_error unused;

    /* No share fails. */
    (void)!(threads > 1 ? pfw_parallel(threads, threads, read_share, &pass, &unused)
                        : read_share(&pass, &(pfw_task){0}, &unused));
}

static inline void widen(pfw_bounds *bounds, int64_t value)
{
    bounds->least = PFW_MIN(bounds->least, value);
    bounds->most = PFW_MAX(bounds->most, value);
}

/* Returns the weight of the numbers. */
PFW_VECTORISED static uint64_t measure(const pfw_values *values, pfw_bounds *numbers,
                                       pfw_bounds *texts)
{
    pfw_bounds all = PFW_NO_BOUNDS;
    uint64_t weight = 0;

    for (size_t at = 0; at < values->count; at++) {
        widen(&all, values->cells[at]);
        weight += values->weights[at];
    }
    if (pfw_cell_is_integer(all.least)) {
        pfw_bounds_add(numbers, all);
        return weight;
    }
    for (size_t at = 0; at < values->count; at++) {
        bool is_number = pfw_cell_is_integer(values->cells[at]);

        widen(is_number ? numbers : texts, values->cells[at]);
        weight -= is_number ? 0 : values->weights[at];
    }
    return weight;
}

static void note_values(group_values *self, const pfw_values *values)
{
    self->weight += measure(values, &self->numbers, &self->texts);
    self->is_gathered = self->share_count == 1 && self->count + values->count <= MOST_GATHERED;
    for (size_t at = 0; self->is_gathered && at < values->count; at++)
        self->holistic->pairs.items[self->count + at] =
            (pfw_pair){.key = values->cells[at], .weight = values->weights[at]};
    self->count += values->count;
}

/* The context is the greatest scale so far. */
static void survey_share(shared_pass *pass, group_values *share)
{
    group_values *whole = pass->whole;
    int *greatest_scale = pass->context;
    int scale = share->scale;

    while (next_values(share)) {
        scale = PFW_MAX(scale, share->reader.values.scale);
        note_values(share, &share->reader.values);
    }

    pthread_mutex_lock(&pass->lock);
    *greatest_scale = PFW_MAX(*greatest_scale, scale);
    whole->overflows |= share->overflows;
    whole->count += share->count;
    whole->weight += share->weight;
    pfw_bounds_add(&whole->numbers, share->numbers);
    pfw_bounds_add(&whole->texts, share->texts);
    whole->is_gathered = share->is_gathered;
    pthread_mutex_unlock(&pass->lock);
}

/* Starts again at each greater scale that it meets. */
static void survey(group_values *self)
{
    int scale = self->log->scale;

    do {
        start_values(self, self->holistic, self->log, self->group, scale);
        run_pass(self, survey_share, &scale);
    } while (scale != self->scale);
}

static inline uint64_t distance(int64_t from, int64_t to)
{
    return (uint64_t)to - (uint64_t)from;
}

/* Percentiles */

PFW_VECTORISED static size_t count_within(const pfw_values *values, pfw_bounds bounds)
{
    uint64_t span = distance(bounds.least, bounds.most);
    uint64_t found = 0;

    for (size_t at = 0; at < values->count; at++)
        found += distance(bounds.least, values->cells[at]) <= span;
    return found;
}

/* The weight of each leading digit of the values' distances into some bounds. */
typedef struct {
    pfw_bounds bounds;
    int shift;
    uint64_t weights[1 << DIGIT_BITS];
} digit_weights;

PFW_VECTORISED static void weigh_digits(const pfw_values *values, pfw_bounds bounds, int shift,
                                        uint64_t *restrict weights)
{
    uint64_t span = distance(bounds.least, bounds.most);

#pragma GCC unroll 4
    for (size_t at = 0; at < values->count; at++) {
        uint64_t offset = distance(bounds.least, values->cells[at]);

        if (offset <= span)
            weights[offset >> shift] += values->weights[at];
    }
}

static void weigh_share(shared_pass *pass, group_values *share)
{
    digit_weights *digits = pass->context;
    uint64_t weights[1 << DIGIT_BITS] = {0};

    while (next_values(share))
        weigh_digits(&share->reader.values, digits->bounds, digits->shift, weights);

    pthread_mutex_lock(&pass->lock);
    for (size_t digit = 0; digit < PFW_COUNT_OF(weights); digit++)
        digits->weights[digit] += weights[digit];
    pthread_mutex_unlock(&pass->lock);
}

/* One pass of a radix selection: narrows the bounds to the digit that holds the rank, which becomes
 * one within them. Returns the digit's weight. */
static uint64_t narrow(group_values *self, pfw_bounds *bounds, uint64_t *rank)
{
    int64_t least = bounds->least;
    uint64_t span = distance(least, bounds->most);
    int shift = PFW_MAX(64 - __builtin_clzll(span) - DIGIT_BITS, 0);
    digit_weights digits = {*bounds, shift, {0}};
    uint64_t digit = 0;

    run_pass(self, weigh_share, &digits);
    for (; digit < span >> shift && digits.weights[digit] < *rank; digit++)
        *rank -= digits.weights[digit];

    uint64_t last = PFW_MIN((digit << shift) + ((UINT64_C(1) << shift) - 1), span);
    *bounds = (pfw_bounds){(int64_t)((uint64_t)least + (digit << shift)),
                           (int64_t)((uint64_t)least + last)};
    return digits.weights[digit];
}

/* The values within some bounds, which go to the pairs. */
typedef struct {
    pfw_bounds bounds;
    atomic_size_t count;
} gathering;

static void gather_share(shared_pass *pass, group_values *share)
{
    gathering *found = pass->context;
    const pfw_values *values = &share->reader.values;
    pfw_bounds bounds = found->bounds;
    uint64_t span = distance(bounds.least, bounds.most);

    while (next_values(share)) {
        size_t count = count_within(values, bounds);
        size_t first = count ? atomic_fetch_add(&found->count, count) : 0;
        pfw_pair *pair = share->holistic->pairs.items + first;

        for (size_t at = 0; count; at++) {
            if (distance(bounds.least, values->cells[at]) <= span) {
                *pair++ = (pfw_pair){.key = values->cells[at], .weight = values->weights[at]};
                count--;
            }
        }
    }
}

/* There must be some number. */
static pfw_cell select_percentile(group_values *self, uint64_t percentile)
{
    pfw_pair *pairs = self->holistic->pairs.items;
    uint64_t rank = pfw_percentile_rank(percentile, self->weight);
    pfw_bounds bounds = self->numbers;

    if (self->is_gathered && self->texts.least > self->texts.most)
        return pfw_select_rank(pairs, self->count, rank);

    for (uint64_t most_values = self->count; most_values > MOST_GATHERED;) {
        if (bounds.least == bounds.most)
            return bounds.least;
        most_values = narrow(self, &bounds, &rank);
    }
    self->is_gathered = false;

    gathering found = {.bounds = bounds};
    run_pass(self, gather_share, &found);
    return pfw_select_rank(pairs, found.count, rank);
}

/* Distinct values. Here and below, false means that memory is short. */

static bool count_in_bitmap(group_values *self, pfw_bounds bounds, pfw_cell *distinct)
{
    size_t word_count = distance(bounds.least, bounds.most) / 64 + 1;
    uint64_t *bits = pfw_array_slots(word_count, sizeof *bits);
    pfw_cell found = 0;

    if (!bits)
        return false;
    for (start_pass(self); next_values(self);) {
        for (size_t at = 0, count = self->reader.values.count; at < count; at++) {
            uint64_t place = distance(bounds.least, self->reader.values.cells[at]);

            found += !(bits[place / 64] >> place % 64 & 1);
            bits[place / 64] |= UINT64_C(1) << place % 64;
        }
    }
    free(bits);
    *distinct = found;
    return true;
}

/* Equal only for equal cells. */
static inline uint64_t hash_of(pfw_cell cell)
{
    uint64_t hash = pfw_scatter((uint64_t)cell);

    return pfw_scatter(hash ^ hash >> 32);
}

/* The hashes of a group's values, in partitions by their leading bits. */
typedef struct {
    uint64_t *hashes;
    unsigned bits;
    size_t ends[1 << MOST_SET_BITS];
    atomic_size_t distinct;
} hash_partitions;

static inline size_t partition_of(uint64_t hash, unsigned bits)
{
    return hash >> 1 >> (63 - bits);
}

static pfw_status count_partition(void *context, const pfw_task *task, pfw_error *error)
{
    hash_partitions *all = context;
    size_t first = task->item ? all->ends[task->item - 1] : 0;
    size_t end = all->ends[task->item];
    unsigned bits = 65 - (unsigned)__builtin_clzll((end - first) | 1);
    size_t mask = ((size_t)1 << bits) - 1;
    uint64_t *slots = calloc(mask + 1, sizeof *slots);
    uint64_t empty = hash_of(PFW_MISSING);
    size_t distinct = 0;

    if (!slots)
        return pfw_fail_memory(error);
    for (size_t next = first; next < end; next++) {
        uint64_t hash = all->hashes[next] ^ empty; /* so never 0 */
        size_t at = hash << all->bits >> (64 - bits);

        while (slots[at] && slots[at] != hash)
            at = (at + 1) & mask;
        distinct += !slots[at];
        slots[at] = hash;
    }
    free(slots);
    all->distinct += distinct;
    return PFW_OK;
}

static void partition_hashes(group_values *self, hash_partitions *all)
{
    size_t partition_count = (size_t)1 << all->bits;
    unsigned bits = all->bits;

    memset(all->ends, 0, partition_count * sizeof *all->ends);
    for (start_pass(self); bits && next_values(self);) {
        for (size_t at = 0, count = self->reader.values.count; at < count; at++)
            all->ends[partition_of(hash_of(self->reader.values.cells[at]), bits)]++;
    }
    for (size_t at = 0, start = 0; at < partition_count; at++) {
        size_t length = all->ends[at];

        all->ends[at] = start;
        start += length;
    }
    for (start_pass(self); next_values(self);) {
        for (size_t at = 0, count = self->reader.values.count; at < count; at++) {
            uint64_t hash = hash_of(self->reader.values.cells[at]);

            all->hashes[all->ends[partition_of(hash, bits)]++] = hash;
        }
    }
}

static bool count_in_sets(group_values *self, pfw_cell *distinct)
{
    hash_partitions all;
    pfw_error unused;

    all.hashes = pfw_bulk_array(self->count, sizeof *all.hashes);
    all.bits = 0;
    atomic_init(&all.distinct, 0);
    if (!all.hashes)
        return false;
    while (all.bits < MOST_SET_BITS && self->count >> all.bits > VALUES_A_SET)
        all.bits++;
    partition_hashes(self, &all);

    pfw_status status = all.bits ? pfw_parallel(self->holistic->threads, (size_t)1 << all.bits,
                                                count_partition, &all, &unused)
                                 : count_partition(&all, &(pfw_task){0}, &unused);
    free(all.hashes);
    *distinct = (pfw_cell)all.distinct;
    return status == PFW_OK;
}

static bool count_distinct(group_values *self, pfw_cell *distinct)
{
    pfw_bounds bounds = {PFW_MIN(self->texts.least, self->numbers.least),
                         PFW_MAX(self->texts.most, self->numbers.most)};

    *distinct = self->count > 0;
    if (bounds.least >= bounds.most)
        return true;
    return distance(bounds.least, bounds.most) / BITS_A_VALUE < self->count
               ? count_in_bitmap(self, bounds, distinct)
               : count_in_sets(self, distinct);
}

static bool measure_busy(const group_values *self, pfw_cell *cell)
{
    pfw_holistic *holistic = self->holistic;
    uint64_t busy_ns;

    if (!pfw_busy_time(self->log, self->group, &holistic->pairs, holistic->threads, &busy_ns))
        return false;
    *cell = pfw_group_texts_add_wide(holistic->results, busy_ns);
    return *cell != PFW_MISSING;
}

static bool finalize_call(group_values *self, const pfw_aggregate_call *call, pfw_cell *cell)
{
    if (call->function == PFW_AGGREGATE_BUSY)
        return measure_busy(self, cell);
    if (call->function == PFW_AGGREGATE_DISTINCT)
        return count_distinct(self, cell);
    if (!self->weight)
        return true;

    *cell = select_percentile(self, call->percentile);
    if (self->scale)
        *cell = pfw_group_texts_add_number(self->holistic->results,
                                           pfw_scaled_decimal(*cell, self->scale));
    return *cell != PFW_MISSING;
}

/* Whether some text of the group may spell a number that matters: to a percentile, or because a
 * cell may hold it too. */
static bool has_numbers_as_texts(const group_values *self, const pfw_state *state)
{
    const pfw_group_table *table = self->holistic->table;
    const pfw_group_layout *layout = table->layout;
    bool has_percentile = false;

    if (self->texts.least > self->texts.most || !table->texts.has_numbers ||
        layout->input.items[state->column].type == PFW_TYPE_TEXT)
        return false;
    for (size_t call = 0; call < layout->grouping->call_count; call++)
        has_percentile |= &layout->states[layout->calls[call].state] == state &&
                          layout->grouping->calls[call].function == PFW_AGGREGATE_PERCENTILE;
    return has_percentile || self->weight;
}

static pfw_status finalize_sorted(const group_values *self, const pfw_state *state,
                                  pfw_sorted_values *spilled, pfw_cell *cells, pfw_error *error)
{
    pfw_sorted_values *sorted = spilled;
    pfw_status status =
        pfw_sorted_values_add(&sorted, self->holistic->table, state, self->group, error);

    if (status == PFW_OK)
        status = pfw_sorted_values_finish(sorted, self->holistic->results, cells, error);
    if (!spilled)
        pfw_sorted_values_close(sorted);
    return status;
}

pfw_status pfw_holistic_finalize(pfw_holistic *holistic, const pfw_state *state, uint32_t group,
                                 pfw_sorted_values *spilled, pfw_cell *cells, pfw_error *error)
{
    const pfw_group_layout *layout = holistic->table->layout;
    group_values self;

    start_values(&self, holistic, pfw_state_log(holistic->table, state), group, 0);
    if (spilled)
        return finalize_sorted(&self, state, spilled, cells, error);
    if (!PFW_RESERVE(holistic->pairs, MOST_GATHERED))
        return pfw_fail_memory(error);
    if (state->kind != PFW_STATE_INTERVALS) {
        survey(&self);
        if (self.overflows || has_numbers_as_texts(&self, state))
            return finalize_sorted(&self, state, NULL, cells, error);
    }

    for (size_t call = 0; call < layout->grouping->call_count; call++) {
        if (&layout->states[layout->calls[call].state] == state &&
            !finalize_call(&self, &layout->grouping->calls[call], &cells[call]))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}
