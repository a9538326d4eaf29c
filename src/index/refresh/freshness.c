/* Decides by its bytes what is left of a trace's index when its stamp cannot. Hashing stored bytes
 * is about fifty times faster than indexing them. */
#include "base/cancel.h"
#include "base/parallel.h"
#include "index/refresh/folder_index.h"
#include "index/refresh/stretches.h"

enum {
    /* Trailing extents are indexed again with what follows them, so that appends leave few: those
     * below the first size always, and those below the second if they are not much larger. */
    SMALL_STRETCH_BYTES = 64 << 10,
    LARGE_STRETCH_BYTES = 4 << 20,
    /* Starting a thread costs about as much as hashing this, and opening a file a tenth of it. */
    BYTES_A_THREAD = 512 << 10,
    BYTES_A_FILE = BYTES_A_THREAD / 10,
};

typedef struct {
    pfw_folder_index *folder_index;
    int64_t listed_ns;
    PFW_ARRAY(pfw_trace_entry *) entries;
} checker;

static size_t count_extents_to_keep(const pfw_trace_record *record, uint64_t size)
{
    size_t count = record->extent_count;

    for (; count; count--) {
        const pfw_extent *last = &record->extents[count - 1];
        uint64_t stretch = pfw_stretch_bytes(record, count - 1);
        bool is_small = stretch < SMALL_STRETCH_BYTES ||
                        (stretch < LARGE_STRETCH_BYTES && stretch < 2 * (size - last->stretch_end));

        if (last->is_resumable && !is_small)
            break;
    }
    return count;
}

static void classify(pfw_trace_entry *entry, bool is_intact)
{
    pfw_trace_record *record = &entry->record;
    uint64_t size = entry->file->stamp.size;

    if (is_intact && size == record->stamp.size) {
        entry->state = PFW_ENTRY_READY;
        return;
    }
    entry->state = PFW_ENTRY_CHANGED;
    record->extent_count = is_intact ? count_extents_to_keep(record, size) : 0;
}

/* A read that fails finds the file changed, and indexing it then tells the cause. */
static pfw_status read_file(pfw_trace_entry *entry, const char *path, pfw_error *error)
{
    const pfw_trace_record *record = &entry->record;
    bool has_shrunk = entry->file->stamp.size < record->stamp.size;
    size_t intact = 0;

    if (!has_shrunk)
        PFW_TRY(pfw_stretches_check(path, record, &intact, record->extent_count, NULL, error));
    classify(entry, !has_shrunk && intact == record->extent_count);
    return PFW_OK;
}

static pfw_status check_entry(void *context, const pfw_task *task, pfw_error *error)
{
    const checker *check = context;
    const pfw_run_options *options = check->folder_index->options;
    pfw_trace_entry *entry = check->entries.items[task->item];
    pfw_trace_record *record = &entry->record;

    PFW_TRY(pfw_check_cancelled(options, error));

    pfw_path path = pfw_stored_path(check->folder_index->folder, record->name);
    if (entry->state == PFW_ENTRY_UNCHECKED)
        PFW_TRY(read_file(entry, path.text, error));

    record->stamp = entry->file->stamp;
    record->is_settled = pfw_stamp_is_settled(&record->stamp, check->listed_ns);
    record->is_private = !options->no_index && pfw_has_access_list(path.text);

    /* A stamp that has yet to settle would spare the next reader nothing. */
    entry->is_unsaved |=
        entry->state == PFW_ENTRY_CHANGED ||
        (entry->state == PFW_ENTRY_READY && record->is_settled && !entry->has_misleading_stamp);
    entry->has_misleading_stamp &= entry->state == PFW_ENTRY_CHANGED;
    return PFW_OK;
}

pfw_status pfw_folder_index_check(pfw_folder_index *folder_index, int64_t listed_ns,
                                  pfw_error *error)
{
    checker check = {.folder_index = folder_index, .listed_ns = listed_ns};
    pfw_status status = PFW_OK;
    uint64_t work = 0;

    for (size_t at = 0; at < folder_index->entries.count && status == PFW_OK; at++) {
        pfw_trace_entry *entry = &folder_index->entries.items[at];

        if (entry->state != PFW_ENTRY_UNCHECKED && entry->state != PFW_ENTRY_NEW) {
            entry->has_misleading_stamp = false;
            continue;
        }
        work += BYTES_A_FILE + entry->record.stamp.size;
        if (!PFW_PUSH(check.entries, entry))
            status = pfw_fail_memory(error);
    }

    if (status == PFW_OK && check.entries.count) {
        uint64_t threads =
            PFW_MIN(work / BYTES_A_THREAD + 1, pfw_thread_count(folder_index->options->threads));

        status = pfw_parallel((unsigned)threads, check.entries.count, check_entry, &check, error);
    }
    free((void *)check.entries.items);
    return status;
}
