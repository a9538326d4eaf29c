/* Each poll adds an extent to each trace that has grown. Small ones are later indexed again as one,
 * so a trace has a few of each size, and each byte is read again only a few times. */
#include "index/refresh/growth_poll.h"

enum {
    FAN_IN = 6,             /* extents of one tier that are merged */
    SMALLEST_TIER = 256,    /* stored bytes; each tier holds FAN_IN times the one before */
    LARGEST_TIER = 2 << 20, /* larger extents stay */
    /* A poll merges this much, and a multiple of what it has gained, so that merging keeps up. */
    MERGED_BYTES_A_POLL = 1 << 20,
    MERGED_BYTES_A_NEW_BYTE = 4,
    SEGMENT_BYTES = 256 << 20,
};

/* Some extents of an entry that are to become one. */
typedef struct {
    size_t entry;
    size_t first;
    size_t end;
} merge;

typedef struct {
    pfw_folder_index *folder_index;
    pfw_tail *tails;
    bool is_followed;
    pfw_build_target target;
    PFW_ARRAY(merge) merges;
    pfw_trace_entries merged; /* for each of those, the trace up to its end */
} grower;

/* One at a time, to find those that cannot go on from their extents. */
static pfw_status build_each(grower *self, const pfw_trace_entry *before, pfw_error *error)
{
    pfw_trace_entries *entries = &self->folder_index->entries;

    for (size_t at = 0; at < entries->count; at++) {
        pfw_trace_entry *entry = &entries->items[at];

        *entry = before[at];

        pfw_status status = pfw_trace_entries_build(
            &(pfw_trace_entries){entry, 1, 1}, self->folder_index->folder, &self->target, error);
        if (status != PFW_DAMAGED)
            PFW_TRY(status);
        self->tails[at].must_restart = status == PFW_DAMAGED;
    }
    return PFW_OK;
}

static pfw_status build_new_bytes(grower *self, pfw_error *error)
{
    pfw_trace_entries *entries = &self->folder_index->entries;
    pfw_trace_entry *before = calloc(entries->count, sizeof *before);

    if (!before)
        return pfw_fail_memory(error);
    memcpy(before, entries->items, entries->count * sizeof *before);

    pfw_status status =
        pfw_trace_entries_build(entries, self->folder_index->folder, &self->target, error);

    if (status == PFW_DAMAGED)
        status = build_each(self, before, error);
    free(before);
    return status;
}

/* The end of the extents that no one needs apart any more. */
static size_t count_mergeable(const grower *self, size_t entry)
{
    const pfw_trace_record *record = &self->folder_index->entries.items[entry].record;
    const pfw_tail *tail = &self->tails[entry];
    uint64_t chunks = 0;
    size_t end = 0;

    for (; end < tail->kept_extents && !tail->must_restart; end++) {
        chunks += record->extents[end].chunks;
        if (record->extents[end].stretch_end > tail->checked_bytes ||
            (self->is_followed && chunks > tail->given_chunks))
            break;
    }
    return end;
}

/* The longest run of extents before end that a tier bounds, and that has enough of that tier. */
static size_t find_first_to_merge(const pfw_trace_record *record, size_t end)
{
    size_t chosen = end;
    size_t first = end;

    for (uint64_t tier = SMALLEST_TIER; tier <= LARGEST_TIER; tier *= FAN_IN) {
        size_t count = 0;

        while (first && pfw_stretch_bytes(record, first - 1) < tier &&
               record->extents[first - 1].is_resumable)
            first--;
        for (size_t at = first; at < end; at++)
            count += tier == SMALLEST_TIER || pfw_stretch_bytes(record, at) >= tier / FAN_IN;
        if (count >= FAN_IN && (!first || record->extents[first - 1].is_resumable))
            chosen = first;
    }
    return chosen;
}

/* The merged extent will vouch for the bytes as they are now, so they are checked first. */
static pfw_status plan_merge(grower *self, merge planned, pfw_error *error)
{
    pfw_trace_entry entry = self->folder_index->entries.items[planned.entry];
    size_t intact = planned.first;
    pfw_trace_path path;

    PFW_TRY(
        pfw_stretches_check(pfw_trace_path_of(self->folder_index->folder, entry.record.name, &path),
                            &entry.record, &intact, planned.end, NULL, error));
    if (intact < planned.end) {
        self->tails[planned.entry].is_suspect = true;
        return PFW_OK;
    }
    entry.state = PFW_ENTRY_CHANGED;
    entry.record.stamp.size = pfw_stretch_begin(&entry.record, planned.end);
    entry.record.extent_count = planned.first;
    return PFW_PUSH(self->merges, planned) && PFW_PUSH(self->merged, entry)
               ? PFW_OK
               : pfw_fail_memory(error);
}

static pfw_status plan_merges(grower *self, uint64_t most_bytes, pfw_error *error)
{
    pfw_folder_index *folder_index = self->folder_index;
    uint64_t bytes = 0;

    for (size_t left = folder_index->entries.count; left && bytes < most_bytes; left--) {
        size_t entry = folder_index->next_to_merge++ % folder_index->entries.count;
        const pfw_trace_record *record = &folder_index->entries.items[entry].record;
        size_t end = count_mergeable(self, entry);
        size_t first = find_first_to_merge(record, end);

        if (first == end)
            continue;
        bytes += pfw_stretch_begin(record, end) - pfw_stretch_begin(record, first);
        PFW_TRY(plan_merge(self, (merge){entry, first, end}, error));
    }
    return PFW_OK;
}

static bool has_same_events(const pfw_trace_record *merged, pfw_trace_record old, size_t end)
{
    pfw_run_facts before = {0};
    pfw_run_facts after = {0};

    old.extent_count = end;
    pfw_facts_add_record(&before, &old);
    pfw_facts_add_record(&after, merged);
    return !merged->is_failure_transient &&
           merged->extents[merged->extent_count - 1].is_resumable &&
           before.events == after.events && before.counters == after.counters;
}

static pfw_status splice(grower *self, merge done, const pfw_trace_record *merged, pfw_error *error)
{
    pfw_trace_record *record = &self->folder_index->entries.items[done.entry].record;
    pfw_tail *tail = &self->tails[done.entry];
    size_t later = record->extent_count - done.end;
    size_t count = merged->extent_count;

    if (!has_same_events(merged, *record, done.end))
        return PFW_OK;

    pfw_extent *extents = pfw_arena_array(self->target.storage, count + later, sizeof *extents);
    if (!extents)
        return pfw_fail_memory(error);
    memcpy(extents, merged->extents, count * sizeof *extents);
    memcpy(extents + count, record->extents + done.end, later * sizeof *extents);

    if (self->is_followed)
        tail->given_chunks +=
            pfw_record_chunks(merged, count) - pfw_record_chunks(record, done.end);
    record->extents = extents;
    record->extent_count = count + later;
    return PFW_OK;
}

static pfw_status merge_small_extents(grower *self, uint64_t new_bytes, pfw_error *error)
{
    PFW_TRY(plan_merges(self, MERGED_BYTES_A_POLL + MERGED_BYTES_A_NEW_BYTE * new_bytes, error));

    pfw_status status =
        pfw_trace_entries_build(&self->merged, self->folder_index->folder, &self->target, error);

    for (size_t at = 0; status == PFW_OK && at < self->merges.count; at++)
        status = splice(self, self->merges.items[at], &self->merged.items[at].record, error);
    return status == PFW_DAMAGED ? PFW_OK : status; /* the old extents serve as well */
}

static pfw_status grow(grower *self, const pfw_compaction *how, pfw_segments *kept,
                       pfw_error *error)
{
    pfw_folder_index *folder_index = self->folder_index;
    uint64_t new_bytes = pfw_folder_index_pending_bytes(folder_index);

    PFW_TRY(build_new_bytes(self, error));
    PFW_TRY(merge_small_extents(self, new_bytes, error));
    PFW_TRY(pfw_folder_index_compact(folder_index, &folder_index->entries, how, kept, error));
    PFW_TRY(pfw_transaction_finish(how->transaction, error));
    return pfw_segments_append(kept, pfw_transaction_segments(how->transaction))
               ? PFW_OK
               : pfw_fail_memory(error);
}

pfw_status pfw_folder_index_grow(pfw_folder_index *folder_index, pfw_tail *tails, bool is_followed,
                                 pfw_error *error)
{
    pfw_run_options options = *folder_index->options;
    pfw_compaction how = {pfw_transaction_open_scratch(&folder_index->store, 0),
                          .segment_bytes = SEGMENT_BYTES, .is_scratch = true};
    pfw_extent_sink sink = {.folder_index = folder_index, .transaction = how.transaction};
    grower self = {folder_index, tails, is_followed,
                   .target = pfw_extent_sink_target(&sink, &options)};
    pfw_segments kept = {0};

    /* A poll that stopped half way would leave nothing to go on from. */
    options.cancelled = NULL;
    options.progress = NULL;

    pfw_status status = how.transaction ? grow(&self, &how, &kept, error) : pfw_fail_memory(error);

    pfw_transaction_close(how.transaction);
    if (status == PFW_OK)
        pfw_store_release_scratch(&folder_index->store, &kept);
    free((void *)kept.items);
    free(self.merges.items);
    free(self.merged.items);
    return status;
}
