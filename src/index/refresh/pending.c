/* Indexes the pending entries of a folder. */
#include "base/parallel.h"
#include "index/refresh/folder_index.h"

enum {
    /* A build takes memory for each of its traces, so very many are built in batches. The large
     * ones all go in the first, where no thread waits for a batch to end while there is work. */
    BATCH_TRACES_A_THREAD = 128,
    LARGE_TRACE_BYTES = 1 << 20,
};

typedef struct {
    pfw_trace_entries *entries;
    const pfw_trace_folder *folder;
    const pfw_build_target *target;
    pfw_build_progress progress;
    size_t next_small; /* the first entry that no batch has passed */

    /* Of the current batch. */
    PFW_ARRAY(pfw_build_job) jobs;
    pfw_arena paths;
    uint64_t bytes;
} batcher;

uint64_t pfw_trace_entry_pending_bytes(const pfw_trace_entry *entry)
{
    if (!pfw_trace_entry_is_pending(entry))
        return 0;
    return entry->record.stamp.size - pfw_record_indexed_bytes(&entry->record);
}

uint64_t pfw_folder_index_pending_bytes(const pfw_folder_index *folder_index)
{
    uint64_t bytes = 0;

    for (size_t at = 0; at < folder_index->entries.count; at++)
        bytes += pfw_trace_entry_pending_bytes(&folder_index->entries.items[at]);
    return bytes;
}

static void relay_progress(void *context, uint64_t done_bytes, uint64_t total_bytes)
{
    const pfw_build_progress *progress = context;

    progress->outer->progress(progress->outer->context, progress->done_bytes + done_bytes,
                              PFW_MAX(progress->total_bytes, progress->done_bytes + total_bytes));
}

static bool relay_cancelled(void *context)
{
    const pfw_build_progress *progress = context;

    return progress->outer->cancelled(progress->outer->context);
}

void pfw_build_progress_start(pfw_build_progress *progress, const pfw_run_options *options,
                              uint64_t total_bytes)
{
    *progress =
        (pfw_build_progress){.options = *options, .outer = options, .total_bytes = total_bytes};
    progress->options.progress = options->progress ? relay_progress : NULL;
    progress->options.cancelled = options->cancelled ? relay_cancelled : NULL;
    progress->options.notice = NULL;
    progress->options.context = progress;
}

static pfw_status keep_extent(void *context, pfw_bytes bytes, pfw_extent *extent, pfw_error *error)
{
    pfw_extent_sink *sink = context;
    pfw_dictionary *name_sets = &sink->folder_index->name_sets;

    pthread_mutex_lock(&sink->lock);
    uint32_t id = pfw_dictionary_add(name_sets, extent->names);
    if (id != PFW_NO_ID)
        extent->names = name_sets->keys.items[id];
    pthread_mutex_unlock(&sink->lock);

    if (id == PFW_NO_ID)
        return pfw_fail_memory(error);
    return pfw_transaction_add(sink->transaction, bytes, &extent->segment, &extent->position,
                               error);
}

pfw_build_target pfw_extent_sink_target(pfw_extent_sink *sink, const pfw_run_options *options)
{
    return (pfw_build_target){.options = options,
                              .storage = &sink->folder_index->storage,
                              .without_value_counts = options->no_index,
                              .keep = keep_extent,
                              .context = sink};
}

static pfw_status relay_extent(void *context, pfw_bytes bytes, pfw_extent *extent, pfw_error *error)
{
    const batcher *batch = context;

    return batch->target->keep(batch->target->context, bytes, extent, error);
}

static void relay_skipped(void *context, size_t job, uint64_t line, const char *cause)
{
    const batcher *batch = context;
    const pfw_trace_entry *entry = pfw_trace_entry_of(batch->jobs.items[job].record);

    batch->target->skipped(batch->target->context, (size_t)(entry - batch->entries->items), line,
                           cause);
}

static bool add_job(batcher *batch, pfw_trace_entry *entry)
{
    pfw_path path = pfw_stored_path(batch->folder, entry->record.name);
    pfw_build_job job = {pfw_arena_copy(&batch->paths, pfw_bytes_of(path.text)), &entry->record};

    batch->bytes += pfw_trace_entry_pending_bytes(entry);
    entry->state = PFW_ENTRY_READY;
    return job.path && PFW_PUSH(batch->jobs, job);
}

static bool add_large_traces(batcher *batch)
{
    for (size_t at = 0; at < batch->entries->count; at++) {
        pfw_trace_entry *entry = &batch->entries->items[at];

        if (pfw_trace_entry_pending_bytes(entry) >= LARGE_TRACE_BYTES && !add_job(batch, entry))
            return false;
    }
    return true;
}

static bool fill_batch(batcher *batch)
{
    size_t most = (size_t)BATCH_TRACES_A_THREAD * pfw_thread_count(batch->target->options->threads);

    for (; batch->next_small < batch->entries->count && batch->jobs.count < most;
         batch->next_small++) {
        pfw_trace_entry *entry = &batch->entries->items[batch->next_small];

        if (pfw_trace_entry_is_pending(entry) && !add_job(batch, entry))
            return false;
    }
    return true;
}

static pfw_status build_batch(batcher *batch, pfw_error *error)
{
    pfw_build_target target = *batch->target;

    target.options = &batch->progress.options;
    target.keep = relay_extent;
    target.skipped = target.skipped ? relay_skipped : NULL;
    target.context = batch;
    PFW_TRY(pfw_build(&target, batch->jobs.items, batch->jobs.count, error));

    for (size_t at = 0; at < batch->jobs.count; at++) {
        pfw_trace_record *record = batch->jobs.items[at].record;

        pfw_trace_entry_of(record)->is_unsaved |= !record->is_failure_transient;
    }
    batch->progress.done_bytes += batch->bytes;
    batch->bytes = batch->jobs.count = 0;
    pfw_arena_clear(&batch->paths);
    return PFW_OK;
}

pfw_status pfw_trace_entries_build(pfw_trace_entries *entries, const pfw_trace_folder *folder,
                                   const pfw_build_target *target, pfw_error *error)
{
    batcher batch = {.entries = entries, .folder = folder, .target = target};
    pfw_status status = add_large_traces(&batch) ? PFW_OK : pfw_fail_memory(error);

    pfw_build_progress_start(&batch.progress, target->options, batch.bytes);
    for (size_t at = 0; at < entries->count; at++)
        batch.progress.total_bytes += pfw_trace_entry_pending_bytes(&entries->items[at]);

    while (status == PFW_OK && batch.next_small < entries->count) {
        if (!fill_batch(&batch))
            status = pfw_fail_memory(error);
        else if (batch.jobs.count)
            status = build_batch(&batch, error);
    }
    free(batch.jobs.items);
    pfw_arena_free(&batch.paths);
    return status;
}
