/* Indexes what is pending and stores it, or else keeps it in scratch. */
#include "index/job/checks.h"
#include "index/refresh/distributed.h"
#include "store/sets.h"

enum {
    LEAST_SEGMENT_BYTES = 512 << 20,
    MOST_FULL_SEGMENTS = 16,
    STORED_BYTES_AN_INDEX_BYTE = 4,
};

/* One try at an update. */
typedef struct {
    pfw_folder_index *folder_index;
    pfw_compaction how;
    bool is_scratch;
} attempt;

/* What an attempt changes in an entry, kept so that a failure leaves it fit for the next. */
typedef struct {
    pfw_extent *extents;
    uint32_t extent_count;
    uint8_t state;
    bool is_unsaved;
} saved_entry;

static size_t count_pending(const pfw_trace_entries *entries)
{
    size_t count = 0;

    for (size_t at = 0; at < entries->count; at++)
        count += pfw_trace_entry_is_pending(&entries->items[at]);
    return count;
}

/* A trace that could not be read is left out, so such a catalog cannot stand for a listing. */
static bool is_whole(const pfw_folder_index *folder_index)
{
    const pfw_trace_entries *entries = &folder_index->entries;

    for (size_t at = 0; at < entries->count; at++) {
        if (entries->items[at].record.is_failure_transient)
            return false;
    }
    return folder_index->is_whole;
}

static bool has_unsaved(const pfw_folder_index *folder_index)
{
    const pfw_trace_entries *entries = &folder_index->entries;
    const pfw_loaded_index *loaded = pfw_folder_index_current(folder_index);

    for (size_t at = 0; at < entries->count; at++) {
        if (entries->items[at].is_unsaved)
            return true;
    }
    if (pfw_snapshot_exists(&loaded->snapshot) && !loaded->snapshot.tables[PFW_KV_PATHS])
        return true;
    return folder_index->is_dirty ||
           (folder_index->folder->is_whole && pfw_snapshot_exists(&loaded->snapshot) &&
            is_whole(folder_index) != loaded->catalog.is_whole);
}

static size_t list_stored(pfw_folder_index *folder_index, pfw_indexed_trace *traces)
{
    size_t count = 0;

    for (size_t at = 0; at < folder_index->entries.count; at++) {
        pfw_trace_record *record = &folder_index->entries.items[at].record;

        if (!record->is_failure_transient)
            traces[count++] = (pfw_indexed_trace){folder_index->folder, record};
    }
    return count;
}

/* Leaves in source the number of traces and their overview. */
static pfw_status write_catalog(const attempt *try, const pfw_segments *kept,
                                pfw_catalog_source *source, uint64_t *fingerprint, pfw_error *error)
{
    pfw_folder_index *folder_index = try->folder_index;
    pfw_indexed_trace *traces = calloc(folder_index->entries.count + 1, sizeof *traces);
    pfw_segments all = {0};
    pfw_status status =
        traces && pfw_segments_append(&all, kept) &&
                pfw_segments_append(&all, pfw_transaction_segments(try->how.transaction))
            ? PFW_OK
            : pfw_fail_memory(error);

    if (status == PFW_OK) {
        *source = (pfw_catalog_source){traces, list_stored(folder_index, traces), &all,
                                       .is_whole = is_whole(folder_index)};
        *fingerprint = pfw_fingerprint_of(traces, source->trace_count);
        status = pfw_overview_make(traces, source->trace_count, true, &folder_index->storage,
                                   &source->overview, error);
    }
    if (status == PFW_OK)
        status = pfw_catalog_write(source, try->how.transaction, error);
    if (status == PFW_OK) /* new extents must be readable */
        status = pfw_transaction_finish(try->how.transaction, error);
    if (status == PFW_OK)
        status = pfw_folder_index_store_paths(folder_index, source, &try->how, error);
    source->traces = NULL;
    source->segments = NULL;
    free(traces);
    free((void *)all.items);
    return status;
}

/* Swaps the snapshot for the one that it replaces. The old catalog stays, since entries point into
 * it. */
static void note_published(pfw_folder_index *folder_index, const pfw_catalog_source *source,
                           pfw_snapshot *snapshot)
{
    pfw_loaded_index *loaded = &folder_index->loaded[folder_index->location];
    pfw_snapshot replaced = loaded->snapshot;

    snapshot->folder = replaced.folder;
    loaded->snapshot = *snapshot;
    *snapshot = replaced;
    loaded->catalog.is_whole = source->is_whole;
    loaded->catalog.overview = (pfw_bytes){0};

    folder_index->published_overview = source->overview;
    folder_index->published_traces = source->trace_count;
    folder_index->is_dirty = false;
    for (size_t at = 0; at < folder_index->entries.count; at++)
        folder_index->entries.items[at].is_unsaved = false;
}

static pfw_status publish(const attempt *try, pfw_error *error)
{
    pfw_folder_index *folder_index = try->folder_index;
    pfw_segments kept = {0};
    pfw_catalog_source source = {0};
    pfw_snapshot snapshot = {0};
    pfw_status status =
        pfw_folder_index_compact(folder_index, &folder_index->entries, &try->how, &kept, error);

    if (status == PFW_OK)
        status = write_catalog(try, &kept, &source, &snapshot.fingerprint, error);
    if (status == PFW_OK)
        status = pfw_transaction_publish(try->how.transaction, &kept, try->how.readers, &snapshot,
                                         error);
    if (status == PFW_OK)
        note_published(folder_index, &source, &snapshot);
    free((void *)snapshot.segments.items);
    free((void *)kept.items);
    return status;
}

static pfw_status build_and_publish(const attempt *try, const pfw_run_options *options,
                                    pfw_error *error)
{
    pfw_folder_index *folder_index = try->folder_index;
    pfw_extent_sink sink = {.folder_index = folder_index, .transaction = try->how.transaction};
    pfw_build_target target = pfw_extent_sink_target(&sink, options);

    folder_index->published_overview = (pfw_bytes){0};
    if (options->peers && !try->is_scratch)
        PFW_TRY(
            pfw_distributed_build(folder_index, &folder_index->entries, &try->how, &target, error));
    else
        PFW_TRY(
            pfw_trace_entries_build(&folder_index->entries, folder_index->folder, &target, error));
    if (!try->is_scratch && has_unsaved(folder_index))
        return publish(try, error);
    return pfw_transaction_finish(try->how.transaction, error);
}

static void save_entries(const pfw_trace_entries *entries, saved_entry *saved)
{
    for (size_t at = 0; at < entries->count; at++) {
        const pfw_trace_entry *entry = &entries->items[at];

        saved[at] = (saved_entry){entry->record.extents, (uint32_t)entry->record.extent_count,
                                  entry->state, entry->is_unsaved};
    }
}

static void restore_entries(pfw_trace_entries *entries, const saved_entry *saved)
{
    for (size_t at = 0; at < entries->count; at++) {
        pfw_trace_entry *entry = &entries->items[at];

        entry->record.extents = saved[at].extents;
        entry->record.extent_count = saved[at].extent_count;
        entry->state = saved[at].state;
        entry->is_unsaved = saved[at].is_unsaved;
    }
}

/* Closes the transaction. */
static pfw_status make_attempt(attempt try, const pfw_run_options *options, pfw_error *error)
{
    pfw_trace_entries *entries = &try.folder_index->entries;
    saved_entry *saved = calloc(entries->count + 1, sizeof *saved);
    pfw_status status = saved && try.how.transaction ? PFW_OK : pfw_fail_memory(error);

    if (status == PFW_OK) {
        save_entries(entries, saved);
        status = build_and_publish(&try, options, error);
        if (status != PFW_OK)
            restore_entries(entries, saved);
    }
    pfw_transaction_close(try.how.transaction);
    free(saved);
    return status;
}

static attempt attempt_to_store(pfw_folder_index *folder_index, pfw_readers readers)
{
    uint64_t stored_bytes = 0;

    for (size_t at = 0; at < folder_index->entries.count; at++)
        stored_bytes += folder_index->entries.items[at].record.stamp.size;

    uint64_t segment_bytes = PFW_MAX(stored_bytes / STORED_BYTES_AN_INDEX_BYTE / MOST_FULL_SEGMENTS,
                                     (uint64_t)LEAST_SEGMENT_BYTES);

    return (attempt){.folder_index = folder_index,
                     .how = {.transaction = pfw_transaction_open(
                                 &folder_index->store, folder_index->location, segment_bytes),
                             .readers = readers,
                             .segment_bytes = segment_bytes}};
}

static attempt attempt_in_scratch(pfw_folder_index *folder_index, uint64_t memory_bytes)
{
    return (attempt){.folder_index = folder_index,
                     .how.transaction =
                         pfw_transaction_open_scratch(&folder_index->store, memory_bytes),
                     .is_scratch = true};
}

static pfw_status store(pfw_folder_index *folder_index, pfw_build_progress *progress,
                        pfw_error *error)
{
    const pfw_run_options *options = folder_index->options;
    pfw_readers readers = pfw_folder_index_restrict(folder_index);

    /* Private segments are copied, not opened up: they may hold what is left of a private trace. */
    bool moves_all =
        options->share &&
        pfw_snapshot_is_hidden(&folder_index->loaded[folder_index->location].snapshot, readers);

    folder_index->readers = readers;
    folder_index->is_dirty |= moves_all;
    if (moves_all || options->force)
        pfw_store_remove_sets(&folder_index->store, folder_index->location);
    if (count_pending(&folder_index->entries) || has_unsaved(folder_index)) {
        attempt try = attempt_to_store(folder_index, readers);

        try.how.moves_all = moves_all;
        PFW_TRY(make_attempt(try, &progress->options, error));
    } else if (options->must_store) {
        pfw_store_tidy(&folder_index->store, folder_index->location);
    }
    return options->share ? pfw_folder_index_share(folder_index, readers, error) : PFW_OK;
}

static pfw_status store_or_do_without(pfw_folder_index *folder_index, pfw_build_progress *progress,
                                      uint64_t scratch_bytes, pfw_error *error)
{
    const pfw_run_options *options = folder_index->options;

    if (!options->no_index) {
        pfw_status status = store(folder_index, progress, error);

        if (status != PFW_SYSTEM)
            return status;
        if (options->must_store)
            return pfw_fail(error, status, "%s; --index-dir DIR keeps the index elsewhere",
                            error->message);
        if (!count_pending(&folder_index->entries)) {
            if (options->share)
                pfw_notice(options, "%s", error->message);
            return PFW_OK;
        }
        pfw_notice(options, "%s; answering without storing the index", error->message);
    }
    return make_attempt(attempt_in_scratch(folder_index, scratch_bytes), &progress->options, error);
}

static pfw_status update_once(pfw_folder_index *folder_index, pfw_build_progress *progress,
                              uint64_t scratch_bytes, pfw_error *error)
{
    size_t files = count_pending(&folder_index->entries);
    uint64_t bytes = pfw_folder_index_pending_bytes(folder_index);

    /* Damage that this user cannot mend needs no notice once it has been worked round. */
    if (folder_index->damage && files)
        pfw_notice(folder_index->options, "%s; rebuilding the index", folder_index->damage);
    folder_index->damage = NULL;

    PFW_TRY(store_or_do_without(folder_index, progress, scratch_bytes, error));
    folder_index->indexed_files =
        PFW_MAX(folder_index->indexed_files, files); /* some may come twice */
    folder_index->indexed_bytes += bytes;
    progress->done_bytes += bytes;
    return PFW_OK;
}

pfw_status pfw_folder_index_update(pfw_folder_index *folder_index, pfw_build_progress *progress,
                                   uint64_t scratch_bytes, pfw_error *error)
{
    pfw_status status = update_once(folder_index, progress, scratch_bytes, error);

    if (status != PFW_DAMAGED)
        return status;

    /* An extent that was to be resumed or moved cannot be read. */
    pfw_notice(folder_index->options, "%s; rebuilding the index", error->message);
    pfw_folder_index_discard(folder_index);
    return update_once(folder_index, progress, scratch_bytes, error);
}

pfw_status pfw_folder_index_rewrite(pfw_folder_index *folder_index, pfw_error *error)
{
    attempt try = attempt_to_store(folder_index, pfw_folder_index_restrict(folder_index));

    try.how.moves_all = true;
    folder_index->is_dirty = true;
    return make_attempt(try, folder_index->options, error);
}
