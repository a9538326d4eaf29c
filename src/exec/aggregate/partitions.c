#include "exec/aggregate/partitions.h"

#include <pthread.h>

#include "base/hash.h"
#include "base/spool.h"
#include "exec/aggregate/piece.h"

typedef struct {
    uint64_t offset;
    size_t length;
} piece_place;

typedef struct {
    PFW_ARRAY(piece_place) pieces;
    uint64_t hash; /* of one of its keys */
    bool has_other_hashes;
} partition;

struct pfw_partitions {
    unsigned depth;
    pthread_mutex_t lock;
    pfw_spool spool;
    partition items[PFW_PARTITION_COUNT];
};

/* The groups of a table that go to one partition. */
typedef struct {
    pfw_partitions *partitions;
    partition *into;
    uint64_t hash;
    bool has_other_hashes;
} delivery;

pfw_partitions *pfw_partitions_open(unsigned depth, size_t memory_bytes)
{
    pfw_partitions *partitions = calloc(1, sizeof *partitions);

    if (partitions) {
        partitions->depth = depth;
        partitions->spool.memory_limit = memory_bytes;
        pthread_mutex_init(&partitions->lock, NULL);
    }
    return partitions;
}

void pfw_partitions_close(pfw_partitions *partitions)
{
    if (!partitions)
        return;
    for (size_t at = 0; at < PFW_PARTITION_COUNT; at++)
        free(partitions->items[at].pieces.items);
    pfw_spool_free(&partitions->spool);
    pthread_mutex_destroy(&partitions->lock);
    free(partitions);
}

/* Each table numbers its own texts, so those are hashed by their bytes. */
static inline uint64_t hash_of(const pfw_group_table *table, size_t key_count, size_t group,
                               unsigned depth)
{
    const pfw_group_layout *layout = table->layout;
    uint64_t hash = pfw_scatter(depth + 1);

    for (size_t key = 0; key < key_count; key++) {
        pfw_cell cell = table->groups.columns[key][group];
        size_t column = layout->cell_columns[key];

        if (pfw_cell_is_text(cell) && !layout->lasting[column] &&
            !pfw_type_is_real(layout->input.items[column].type))
            cell = (pfw_cell)pfw_hash(table->texts.dictionary.keys.items[pfw_text_number(cell)],
                                      depth);
        hash = pfw_scatter(hash ^ (uint64_t)cell);
        hash ^= hash >> 29;
    }
    return pfw_scatter(hash);
}

static pfw_status store_piece(void *context, pfw_bytes piece, pfw_error *error)
{
    const delivery *self = context;
    partition *into = self->into;

    pthread_mutex_lock(&self->partitions->lock);
    into->has_other_hashes |=
        self->has_other_hashes || (into->pieces.count && into->hash != self->hash);
    into->hash = self->hash;

    piece_place place = {pfw_spool_length(&self->partitions->spool), piece.length};
    pfw_status status = PFW_PUSH(into->pieces, place)
                            ? pfw_spool_append(&self->partitions->spool, piece, error)
                            : pfw_fail_memory(error);
    pthread_mutex_unlock(&self->partitions->lock);
    return status;
}

/* Inlined for one key and for more. */
static inline void choose_partitions(const pfw_group_table *table, size_t key_count, unsigned depth,
                                     uint8_t *restrict chosen)
{
    for (size_t group = 0, count = table->groups.count; group < count; group++)
        chosen[group] =
            (uint8_t)(hash_of(table, key_count, group, depth) >> (64 - PFW_PARTITION_BITS));
}

/* A counting sort. The groups of partition p end at ends[p]. */
static void sort_groups(const pfw_group_table *table, unsigned depth, uint8_t *chosen,
                        uint32_t *groups, uint32_t *ends)
{
    size_t count = table->groups.count;

    if (table->layout->key_count == 1)
        choose_partitions(table, 1, depth, chosen);
    else
        choose_partitions(table, table->layout->key_count, depth, chosen);
    for (size_t group = 0; group < count; group++)
        ends[chosen[group]]++;
    for (uint32_t at = 0, start = 0; at < PFW_PARTITION_COUNT; at++) {
        uint32_t length = ends[at];

        ends[at] = start;
        start += length;
    }
    for (uint32_t group = 0; group < count; group++)
        groups[ends[chosen[group]]++] = group;
}

static pfw_status write_sorted(pfw_partitions *partitions, const pfw_group_table *table,
                               const uint32_t *groups, const uint32_t *ends, pfw_error *error)
{
    size_t key_count = table->layout->key_count;
    delivery next = {.partitions = partitions};
    pfw_piece_writer writer = {.table = table, .write = store_piece, .context = &next};
    pfw_status status = PFW_OK;

    for (uint32_t at = 0, first = 0; status == PFW_OK && at < PFW_PARTITION_COUNT;
         first = ends[at++]) {
        if (first == ends[at])
            continue;
        next.into = &partitions->items[at];
        next.hash = hash_of(table, key_count, groups[first], partitions->depth);
        next.has_other_hashes = false;
        for (size_t other = first + 1; other < ends[at] && !next.has_other_hashes; other++)
            next.has_other_hashes =
                hash_of(table, key_count, groups[other], partitions->depth) != next.hash;
        status = pfw_piece_write_groups(&writer, groups + first, ends[at] - first, error);
    }
    pfw_buffer_free(&writer.out);
    return status;
}

pfw_status pfw_partitions_take(pfw_partitions *partitions, pfw_group_table *table, pfw_error *error)
{
    size_t count = table->groups.count;
    uint32_t ends[PFW_PARTITION_COUNT] = {0};

    PFW_TRY(pfw_group_table_flush(table, error));

    uint32_t *groups = reallocarray(NULL, count + 1, sizeof *groups + sizeof(uint8_t));
    if (!groups)
        return pfw_fail_memory(error);
    sort_groups(table, partitions->depth, (uint8_t *)(groups + count), groups, ends);

    pfw_status status = write_sorted(partitions, table, groups, ends, error);
    free(groups);
    pfw_group_table_clear(table);
    return status;
}

bool pfw_partition_is_one_key(const pfw_partitions *partitions, size_t at)
{
    return !partitions->items[at].has_other_hashes;
}

pfw_status pfw_partition_read(const pfw_partitions *partitions, size_t at, pfw_state_writer *take,
                              void *context, pfw_error *error)
{
    const partition *source = &partitions->items[at];
    pfw_buffer piece = {0};
    pfw_status status = PFW_OK;

    for (size_t next = 0; status == PFW_OK && next < source->pieces.count; next++) {
        piece_place place = source->pieces.items[next];
        char *room = pfw_buffer_room(&piece, place.length);

        status = room ? pfw_spool_read(&partitions->spool, place.offset, room, place.length, error)
                      : pfw_fail_memory(error);
        if (status == PFW_OK)
            status = take(context, (pfw_bytes){room, place.length}, error);
    }
    pfw_buffer_free(&piece);
    return status;
}
