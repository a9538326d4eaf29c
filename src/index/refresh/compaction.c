/* Keeps the segments few and full. A segment is absorbed when it is not much larger than what is
 * being written, so sizes grow geometrically and each byte is copied only a few times. */
#include "index/refresh/sidecar.h"

enum {
    GROWTH = 4,
    ALWAYS_ABSORBED_BYTES = 256 << 10,
};

typedef struct {
    pfw_segment *segment;
    uint64_t live_bytes;
} usage;

typedef struct {
    pfw_sidecar *sidecar;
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

static void measure(const pfw_slots *slots, const pfw_segments *segments, usage *usages)
{
    for (size_t at = 0; at < segments->count; at++)
        usages[at].segment = segments->items[at];

    for (size_t slot = 0; slot < slots->count; slot++) {
        const pfw_trace_record *record = &slots->items[slot].record;

        for (size_t at = 0; at < record->extent_count; at++)
            usages[pfw_segments_find(segments, record->extents[at].segment)].live_bytes +=
                record->extents[at].length;
    }
    qsort(usages, segments->count, sizeof *usages, smallest_first);
}

static bool must_move(const compactor *job, const usage *used, uint64_t written_bytes)
{
    const pfw_compaction *how = job->how;

    if (!pfw_store_holds(&job->sidecar->store, job->sidecar->site, used->segment))
        return !pfw_store_can_keep(used->segment, (pfw_audience){.reach = PFW_EVERYONE});
    if (how->moves_all || used->live_bytes < pfw_segment_length(used->segment) / 2)
        return true;
    if (used->live_bytes < how->segment_bytes / 2 &&
        used->live_bytes <= PFW_MAX(GROWTH * written_bytes, (uint64_t)ALWAYS_ABSORBED_BYTES))
        return true;
    return !pfw_store_can_keep(used->segment, how->audience);
}

static bool choose(compactor *job, const usage *usages, size_t count)
{
    const pfw_segments *fresh = pfw_edition_segments(job->how->edition);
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
    return pfw_edition_add(job->how->edition, (pfw_bytes){room, extent->length}, &extent->segment,
                           &extent->position, error);
}

static pfw_status move_record(compactor *job, pfw_trace_record *record, pfw_error *error)
{
    const pfw_extent *original = record->extents;

    for (size_t at = 0; at < record->extent_count; at++) {
        if (pfw_segments_find(&job->moved, original[at].segment) == job->moved.count)
            continue;
        if (record->extents == original) {
            pfw_extent *copy =
                pfw_arena_array(&job->sidecar->storage, record->extent_count, sizeof *copy);

            if (!copy)
                return pfw_fail_memory(error);
            record->extents = memcpy(copy, original, record->extent_count * sizeof *copy);
        }
        PFW_TRY(move_extent(job, &record->extents[at], error));
    }
    return PFW_OK;
}

pfw_status pfw_sidecar_compact(pfw_sidecar *sidecar, pfw_slots *slots, const pfw_compaction *how,
                               pfw_segments *kept, pfw_error *error)
{
    const pfw_segments *all = &sidecar->store.segments;
    compactor job = {.sidecar = sidecar, .how = how, .kept = kept};
    usage *usages = calloc(all->count + 1, sizeof *usages);

    if (!usages)
        return pfw_fail_memory(error);
    measure(slots, all, usages);

    pfw_status status = choose(&job, usages, all->count) ? PFW_OK : pfw_fail_memory(error);
    for (size_t at = 0; at < slots->count && status == PFW_OK; at++)
        status = move_record(&job, &slots->items[at].record, error);

    free(usages);
    free((void *)job.moved.items);
    pfw_buffer_free(&job.bytes);
    return status;
}
