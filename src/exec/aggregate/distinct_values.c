#include "exec/aggregate/distinct_values.h"

#include <stdatomic.h>

#include "base/bulk.h"
#include "base/hash.h"
#include "base/parallel.h"

enum {
    VALUES_A_SET = 1 << 13, /* so that a hash set stays in the second-level cache */
    MOST_SET_BITS = 11,
    BITS_A_VALUE = 64, /* a sparser bitmap would take more memory than the values */
};

static bool count_in_bitmap(pfw_group_values *self, pfw_bounds bounds, pfw_cell *distinct)
{
    size_t word_count = pfw_cell_distance(bounds.least, bounds.most) / 64 + 1;
    uint64_t *bits = pfw_array_slots(word_count, sizeof *bits);
    pfw_cell found = 0;

    if (!bits)
        return false;
    for (pfw_group_values_rewind(self); pfw_group_values_next(self);) {
        for (size_t at = 0, count = self->reader.values.count; at < count; at++) {
            uint64_t place = pfw_cell_distance(bounds.least, self->reader.values.cells[at]);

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

static void partition_hashes(pfw_group_values *self, hash_partitions *all)
{
    size_t partition_count = (size_t)1 << all->bits;
    unsigned bits = all->bits;

    memset(all->ends, 0, partition_count * sizeof *all->ends);
    for (pfw_group_values_rewind(self); bits && pfw_group_values_next(self);) {
        for (size_t at = 0, count = self->reader.values.count; at < count; at++)
            all->ends[partition_of(hash_of(self->reader.values.cells[at]), bits)]++;
    }
    for (size_t at = 0, start = 0; at < partition_count; at++) {
        size_t length = all->ends[at];

        all->ends[at] = start;
        start += length;
    }
    for (pfw_group_values_rewind(self); pfw_group_values_next(self);) {
        for (size_t at = 0, count = self->reader.values.count; at < count; at++) {
            uint64_t hash = hash_of(self->reader.values.cells[at]);

            all->hashes[all->ends[partition_of(hash, bits)]++] = hash;
        }
    }
}

static bool count_in_sets(pfw_group_values *self, pfw_cell *distinct)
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

    pfw_status status = all.bits ? pfw_parallel(self->threads, (size_t)1 << all.bits,
                                                count_partition, &all, &unused)
                                 : count_partition(&all, &(pfw_task){0}, &unused);
    free(all.hashes);
    *distinct = (pfw_cell)all.distinct;
    return status == PFW_OK;
}

bool pfw_distinct_values_count(pfw_group_values *self, pfw_cell *distinct)
{
    pfw_bounds bounds = {PFW_MIN(self->texts.least, self->numbers.least),
                         PFW_MAX(self->texts.most, self->numbers.most)};

    *distinct = self->count > 0;
    if (bounds.least >= bounds.most)
        return true;
    return pfw_cell_distance(bounds.least, bounds.most) / BITS_A_VALUE < self->count
               ? count_in_bitmap(self, bounds, distinct)
               : count_in_sets(self, distinct);
}
