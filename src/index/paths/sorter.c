#include "index/paths/sorter.h"

#include "base/sort.h"
#include "index/paths/front_coding.h"

enum {
    SPOOL_MEMORY_BYTES = 2 << 20,
    PIECE_BYTES = 8 << 10,
    KEY_BYTES = 7, /* of a path, in a sort key; the eighth says how many of them it has */
};

typedef struct {
    uint64_t offset;
    size_t length;
} piece;

/* Entries that are written to the spool, and then read back, a piece at a time. */
typedef struct {
    PFW_ARRAY(piece) pieces;
    pfw_buffer bytes;
    size_t pieces_read;
    pfw_wire rest;
} stream;

typedef struct pfw_sorted_batch {
    size_t path_count;
    size_t extent_count;
    stream paths;
    stream maps;     /* to the paths' ranks in the batch */
    stream numbers;  /* by rank */
    pfw_buffer path; /* the least that is not yet merged */
    size_t paths_read;
} sorted_batch;

static void free_stream(stream *self)
{
    free(self->pieces.items);
    pfw_buffer_free(&self->bytes);
    *self = (stream){0};
}

/* Call it between entries. */
static pfw_status flush(stream *self, pfw_spool *spool, bool is_last, pfw_error *error)
{
    piece added = {pfw_spool_length(spool), self->bytes.length};

    if (!is_last && added.length < PIECE_BYTES)
        return PFW_OK;
    if (self->bytes.failed || !PFW_PUSH(self->pieces, added))
        return pfw_fail_memory(error);
    PFW_TRY(pfw_spool_append(spool, pfw_buffer_bytes(&self->bytes), error));
    self->bytes.length = 0;
    if (is_last)
        pfw_buffer_free(&self->bytes);
    return PFW_OK;
}

/* Call it before each entry. */
static pfw_status refill(stream *self, const pfw_spool *spool, pfw_error *error)
{
    if (self->rest.left)
        return PFW_OK;

    piece next = self->pieces.items[self->pieces_read++];
    char *room = pfw_buffer_room(&self->bytes, next.length);
    if (!room)
        return pfw_fail_memory(error);
    self->rest = pfw_wire_over((pfw_bytes){room, next.length});
    return pfw_spool_read(spool, next.offset, room, next.length, error);
}

void pfw_path_batch_free(pfw_path_batch *batch)
{
    pfw_dictionary_free(&batch->paths);
    free(batch->extents.items);
    free(batch->files.items);
    *batch = (pfw_path_batch){0};
}

pfw_path_sorter pfw_path_sorter_new(void)
{
    return (pfw_path_sorter){.spool.memory_limit = SPOOL_MEMORY_BYTES};
}

static void free_sorted_batch(sorted_batch *batch)
{
    free_stream(&batch->paths);
    free_stream(&batch->maps);
    free_stream(&batch->numbers);
    pfw_buffer_free(&batch->path);
}

void pfw_path_sorter_free(pfw_path_sorter *sorter)
{
    for (size_t at = 0; at < sorter->batches.count; at++)
        free_sorted_batch(&sorter->batches.items[at]);
    free(sorter->batches.items);
    pfw_spool_free(&sorter->spool);
}

static int64_t sort_key(pfw_bytes rest)
{
    uint64_t key = 0;

    if (rest.length > KEY_BYTES) {
        key = __builtin_bswap64(pfw_load_u64(rest.data)) >> 8;
    } else {
        for (size_t at = 0; at < KEY_BYTES; at++)
            key = key << 8 | (at < rest.length ? (unsigned char)rest.data[at] : 0);
    }
    return (int64_t)((key << 8 | PFW_MIN(rest.length, (size_t)KEY_BYTES)) ^ UINT64_C(1) << 63);
}

static int by_path(const void *a, const void *b)
{
    const pfw_bytes *first = ((const pfw_pair *)a)->item;
    const pfw_bytes *second = ((const pfw_pair *)b)->item;

    return pfw_bytes_compare(*first, *second);
}

/* Items are distinct paths that share their first bytes. Sorts by the next bytes in which some
 * differ, and then each run of ties in the same way. False if memory is short. */
static bool sort_paths(pfw_pair *pairs, size_t count, size_t shared, unsigned levels_left)
{
    enum {
        FEWEST_FOR_RADIX = 16
    };

    if (count < FEWEST_FOR_RADIX || !levels_left) {
        if (count > 1)
            qsort(pairs, count, sizeof *pairs, by_path);
        return true;
    }

    pfw_bytes common = pfw_bytes_after(*(const pfw_bytes *)pairs[0].item, shared);
    for (size_t at = 1; at < count && common.length; at++)
        common.length =
            pfw_shared_start(common, pfw_bytes_after(*(const pfw_bytes *)pairs[at].item, shared));
    shared += common.length;
    for (size_t at = 0; at < count; at++)
        pairs[at].key = sort_key(pfw_bytes_after(*(const pfw_bytes *)pairs[at].item, shared));

    bool is_sorted = pfw_sort_pairs(pairs, count);
    for (size_t first = 0, end; is_sorted && first < count; first = end) {
        end = pfw_pairs_run_end(pairs, count, first);
        is_sorted = sort_paths(pairs + first, end - first, shared + KEY_BYTES, levels_left - 1);
    }
    return is_sorted;
}

static pfw_status put_paths(sorted_batch *sorted, pfw_spool *spool, const pfw_bytes *paths,
                            pfw_pair *pairs, uint32_t *ranks, pfw_error *error)
{
    enum {
        MOST_LEVELS = 32,
        PREFETCHED = 8,
    };
    pfw_bytes before = {0};

    for (size_t at = 0; at < sorted->path_count; at++)
        pairs[at].item = &paths[at];
    if (!sort_paths(pairs, sorted->path_count, 0, MOST_LEVELS))
        return pfw_fail_memory(error);

    for (uint32_t rank = 0; rank < sorted->path_count; rank++) {
        const pfw_bytes *path = pairs[rank].item;

        /* In this order each path is far from the last, as is what points at it. */
        if (rank + 2 * PREFETCHED < sorted->path_count) {
            __builtin_prefetch(pairs[rank + 2 * PREFETCHED].item);
            __builtin_prefetch(((const pfw_bytes *)pairs[rank + PREFETCHED].item)->data);
        }
        ranks[path - paths] = rank;
        pfw_put_change(&sorted->paths.bytes, before, *path);
        before = *path;
        PFW_TRY(flush(&sorted->paths, spool, false, error));
    }
    return flush(&sorted->paths, spool, true, error);
}

static pfw_status put_maps(sorted_batch *sorted, pfw_spool *spool, const pfw_path_batch *batch,
                           const uint32_t *ranks, pfw_error *error)
{
    pfw_buffer *out = &sorted->maps.bytes;
    size_t file = 0;

    for (size_t at = 0; at < batch->extents.count; at++) {
        const pfw_batch_extent *extent = &batch->extents.items[at];

        pfw_put_fixed(out, extent->key);
        pfw_put_unsigned(out, extent->is_settled);
        pfw_put_unsigned(out, extent->file_count);
        for (size_t end = file + extent->file_count; file < end; file++)
            pfw_put_unsigned(out, ranks[batch->files.items[file]]);
        PFW_TRY(flush(&sorted->maps, spool, false, error));
    }
    return flush(&sorted->maps, spool, true, error);
}

pfw_status pfw_path_sorter_add(pfw_path_sorter *sorter, pfw_path_batch *batch, pfw_error *error)
{
    size_t count = batch->paths.keys.count;

    if (!PFW_PUSH(sorter->batches, (sorted_batch){count, .extent_count = batch->extents.count}))
        return pfw_fail_memory(error);

    sorted_batch *sorted = &sorter->batches.items[sorter->batches.count - 1];
    pfw_pair *pairs = calloc(count + 1, sizeof *pairs);
    uint32_t *ranks = calloc(count + 1, sizeof *ranks);
    pfw_status status = pairs && ranks ? put_paths(sorted, &sorter->spool, batch->paths.keys.items,
                                                   pairs, ranks, error)
                                       : pfw_fail_memory(error);

    if (status == PFW_OK)
        status = put_maps(sorted, &sorter->spool, batch, ranks, error);
    free(pairs);
    free(ranks);
    pfw_dictionary_clear(&batch->paths);
    batch->extents.count = batch->files.count = 0;
    return status;
}

typedef struct {
    sorted_batch *batches;
    pfw_spool *spool;
    PFW_ARRAY(uint32_t) heap;    /* the batches that have paths left, the least path's first */
    PFW_ARRAY(uint32_t) holders; /* those that had the current path */
    pfw_buffer path;
    const pfw_path_table *base;
    pfw_path_cursor in_base;
    uint64_t base_number; /* no later path is before it */
    pfw_path_writer *writer;
} merger;

static bool comes_first(const merger *self, uint32_t a, uint32_t b)
{
    int order = pfw_bytes_compare(pfw_buffer_bytes(&self->batches[a].path),
                                  pfw_buffer_bytes(&self->batches[b].path));

    return order ? order < 0 : a < b;
}

static void sift_down(merger *self, size_t at)
{
    uint32_t *heap = self->heap.items;
    uint32_t moved = heap[at];

    for (size_t child; (child = 2 * at + 1) < self->heap.count; at = child) {
        child += child + 1 < self->heap.count && comes_first(self, heap[child + 1], heap[child]);
        if (!comes_first(self, heap[child], moved))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

static pfw_status read_path(sorted_batch *batch, const pfw_spool *spool, pfw_error *error)
{
    PFW_TRY(refill(&batch->paths, spool, error));
    pfw_get_change(&batch->paths.rest, &batch->path);
    batch->paths_read++;
    return pfw_buffer_status(&batch->path, error);
}

/* Takes the least path from every batch that has it. */
static pfw_status take_least(merger *self, pfw_error *error)
{
    uint32_t *heap = self->heap.items;

    self->holders.count = self->path.length = 0;
    pfw_buffer_add(&self->path, pfw_buffer_bytes(&self->batches[heap[0]].path));
    do {
        sorted_batch *batch = &self->batches[heap[0]];

        self->holders.items[self->holders.count++] = heap[0];
        if (batch->paths_read < batch->path_count)
            PFW_TRY(read_path(batch, self->spool, error));
        else
            heap[0] = heap[--self->heap.count];
        sift_down(self, 0);
    } while (self->heap.count && pfw_bytes_equal(pfw_buffer_bytes(&self->batches[heap[0]].path),
                                                 pfw_buffer_bytes(&self->path)));
    return pfw_buffer_status(&self->path, error);
}

static pfw_status number_path(merger *self, uint64_t *number, pfw_error *error)
{
    pfw_bytes path = pfw_buffer_bytes(&self->path);

    PFW_TRY(pfw_path_search(&self->in_base, self->base, path, false, &self->base_number, error));
    *number = self->base_number;
    if (*number < self->base->root.path_count &&
        pfw_bytes_equal(pfw_buffer_bytes(&self->in_base.path), path))
        return PFW_OK;
    *number = self->writer->root.first_number + self->writer->root.path_count;
    return pfw_path_writer_add_path(self->writer, path, self->holders.items, self->holders.count,
                                    error);
}

static pfw_status start_merge(merger *self, size_t batch_count, pfw_error *error)
{
    if (!PFW_RESERVE(self->heap, batch_count) || !PFW_RESERVE(self->holders, batch_count))
        return pfw_fail_memory(error);
    for (uint32_t at = 0; at < batch_count; at++) {
        if (!self->batches[at].path_count)
            continue;
        PFW_TRY(read_path(&self->batches[at], self->spool, error));
        self->heap.items[self->heap.count++] = at;
    }
    for (size_t at = self->heap.count / 2; at--;)
        sift_down(self, at);
    return PFW_OK;
}

static pfw_status merge(merger *self, size_t batch_count, pfw_error *error)
{
    PFW_TRY(start_merge(self, batch_count, error));
    for (uint64_t number; self->heap.count;) {
        PFW_TRY(take_least(self, error));
        PFW_TRY(number_path(self, &number, error));
        for (size_t at = 0; at < self->holders.count; at++) {
            sorted_batch *batch = &self->batches[self->holders.items[at]];

            pfw_put_unsigned(&batch->numbers.bytes, number);
            PFW_TRY(flush(&batch->numbers, self->spool, false, error));
        }
    }
    for (size_t at = 0; at < batch_count; at++)
        PFW_TRY(flush(&self->batches[at].numbers, self->spool, true, error));
    return PFW_OK;
}

typedef PFW_ARRAY(int64_t) number_list;

static pfw_status write_maps(const merger *self, uint32_t batch_number, number_list *by_rank,
                             number_list *map, pfw_error *error)
{
    sorted_batch *batch = &self->batches[batch_number];
    pfw_wire *in = &batch->maps.rest;

    if (!PFW_RESERVE(*by_rank, batch->path_count))
        return pfw_fail_memory(error);
    for (size_t rank = 0; rank < batch->path_count; rank++) {
        PFW_TRY(refill(&batch->numbers, self->spool, error));
        by_rank->items[rank] = (int64_t)pfw_get_unsigned(&batch->numbers.rest);
    }
    for (size_t extent = 0; extent < batch->extent_count; extent++) {
        PFW_TRY(refill(&batch->maps, self->spool, error));

        pfw_map_place place = {pfw_get_fixed(in), .batch = batch_number};
        place.is_settled = pfw_get_unsigned(in);
        size_t count = pfw_get_count(in);
        if (!PFW_RESERVE(*map, count))
            return pfw_fail_memory(error);
        for (size_t id = 0; id < count; id++)
            map->items[id] = by_rank->items[pfw_get_unsigned(in)];
        PFW_TRY(pfw_path_writer_add_map(self->writer, place, map->items, count, error));
    }
    free_sorted_batch(batch);
    return PFW_OK;
}

pfw_status pfw_path_sorter_write(pfw_path_sorter *sorter, const pfw_path_table *base,
                                 pfw_path_writer *writer, pfw_error *error)
{
    merger self = {sorter->batches.items, &sorter->spool, .base = base, .writer = writer};
    number_list by_rank = {0};
    number_list map = {0};

    writer->root.first_number = base->root.path_count;
    writer->root.batch_count = sorter->batches.count;

    pfw_status status = merge(&self, sorter->batches.count, error);
    for (uint32_t at = 0; status == PFW_OK && at < sorter->batches.count; at++)
        status = write_maps(&self, at, &by_rank, &map, error);

    free(by_rank.items);
    free(map.items);
    free(self.heap.items);
    free(self.holders.items);
    pfw_buffer_free(&self.path);
    pfw_path_cursor_free(&self.in_base);
    return status == PFW_OK ? pfw_path_writer_finish(writer, error) : status;
}
