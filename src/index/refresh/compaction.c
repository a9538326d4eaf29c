/* Keeps the segments few and full. A segment is absorbed when it is not much larger than what is
 * being written, so sizes grow geometrically and each byte is copied only a few times. */
#include "index/refresh/folder_index.h"

enum {
    GROWTH = 4,
    ALWAYS_ABSORBED_BYTES = 256 << 10,
    MOST_COPIED_TO_SCRATCH_BYTES = 64 << 20,
};

typedef struct {
    pfw_segment *segment;
    uint64_t live_bytes;
} usage;

typedef struct {
    pfw_folder_index *folder_index;
    const pfw_compaction *how;
    pfw_segments *kept;
    pfw_segments moved;
    pfw_buffer bytes;
} compactor;

static int smallest_first(const void *a, const void *b)
{
    const usage *first = a;
    const usage *second = b;

    return PFW_COMPARE(first->live_bytes, second->live_bytes);
}

static void measure(const pfw_trace_entries *entries, const pfw_segments *segments, usage *usages)
{
    for (size_t at = 0; at < segments->count; at++)
        usages[at].segment = segments->items[at];

    for (size_t entry = 0; entry < entries->count; entry++) {
        const pfw_trace_record *record = &entries->items[entry].record;

        for (size_t at = 0; at < record->extent_count; at++)
            usages[pfw_segments_find(segments, record->extents[at].segment)].live_bytes +=
                record->extents[at].length;
    }
    qsort(usages, segments->count, sizeof *usages, smallest_first);
}

static bool must_move(const compactor *job, const usage *used, uint64_t written_bytes)
{
    const pfw_compaction *how = job->how;

    /* Another process may remove a stored segment, which NFS then takes from its readers too. */
    if (how->is_scratch && pfw_segment_file_bytes(used->segment))
        return used->live_bytes <= MOST_COPIED_TO_SCRATCH_BYTES;
    if (!how->is_scratch &&
        !pfw_store_holds(&job->folder_index->store, job->folder_index->location, used->segment))
        return !pfw_store_can_keep(used->segment, (pfw_readers){.scope = PFW_EVERYONE});
    if (how->moves_all || used->live_bytes < pfw_segment_length(used->segment) / 2)
        return true;
    if (used->live_bytes < how->segment_bytes / 2 &&
        used->live_bytes <= PFW_MAX(GROWTH * written_bytes, (uint64_t)ALWAYS_ABSORBED_BYTES))
        return true;
    return !how->is_scratch && !pfw_store_can_keep(used->segment, how->readers);
}

static bool choose(compactor *job, const usage *usages, size_t count)
{
    const pfw_segments *fresh = pfw_transaction_segments(job->how->transaction);
    uint64_t written_bytes = fresh->count ? pfw_segment_length(fresh->items[fresh->count - 1]) : 0;

    for (const usage *used = usages; used < usages + count; used++) {
        if (!used->live_bytes || pfw_segments_find(fresh, used->segment) < fresh->count)
            continue;

        pfw_segments *list = must_move(job, used, written_bytes) ? &job->moved : job->kept;
        if (!PFW_PUSH(*list, used->segment))
            return false;
        if (list == &job->moved)
            written_bytes += used->live_bytes;
    }
    return true;
}

static pfw_status move_extent(compactor *job, pfw_extent *extent, pfw_error *error)
{
    char *room = pfw_buffer_room(&job->bytes, extent->length);

    if (!room)
        return pfw_fail_memory(error);
    PFW_TRY(pfw_segment_read(extent->segment, extent->position, extent->length, room, error));
    return pfw_transaction_add(job->how->transaction, (pfw_bytes){room, extent->length},
                               &extent->segment, &extent->position, error);
}

static pfw_status move_record(compactor *job, pfw_trace_record *record, pfw_error *error)
{
    const pfw_extent *original = record->extents;

    for (size_t at = 0; at < record->extent_count; at++) {
        if (pfw_segments_find(&job->moved, original[at].segment) == job->moved.count)
            continue;
        if (record->extents == original) {
            pfw_extent *copy =
                pfw_arena_array(&job->folder_index->storage, record->extent_count, sizeof *copy);

            if (!copy)
                return pfw_fail_memory(error);
            record->extents = memcpy(copy, original, record->extent_count * sizeof *copy);
        }
        PFW_TRY(move_extent(job, &record->extents[at], error));
    }
    return PFW_OK;
}

pfw_status pfw_folder_index_compact(pfw_folder_index *folder_index, pfw_trace_entries *entries,
                                    const pfw_compaction *how, pfw_segments *kept, pfw_error *error)
{
    const pfw_segments *all = &folder_index->store.segments;
    compactor job = {.folder_index = folder_index, .how = how, .kept = kept};
    usage *usages = calloc(all->count + 1, sizeof *usages);

    if (!usages)
        return pfw_fail_memory(error);
    measure(entries, all, usages);

    pfw_status status = choose(&job, usages, all->count) ? PFW_OK : pfw_fail_memory(error);
    for (size_t at = 0; at < entries->count && status == PFW_OK; at++)
        status = move_record(&job, &entries->items[at].record, error);

    free(usages);
    free((void *)job.moved.items);
    pfw_buffer_free(&job.bytes);
    return status;
}
