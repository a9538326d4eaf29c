#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "index/refresh/folders.h"

typedef struct {
    pfw_problem_visitor *visit;
    pfw_index_state *state;
} inspection;

static void report_stale(const inspection *job, const pfw_folder_index *folder_index,
                         const char *name, const char *cause)
{
    pfw_trace_path path;

    job->state->stale_files++;
    job->visit(folder_index->options->context,
               &(pfw_problem){PFW_PROBLEM_STALE,
                              pfw_trace_path_of(folder_index->folder, name, &path), 0, 1, cause});
}

/* No build catches up with a trace that cannot be opened, so it has failed and is not stale. */
static pfw_status mark_if_unreadable(pfw_folder_index *folder_index, pfw_trace_entry *entry,
                                     pfw_error *error)
{
    const char *name = entry->record.name;
    pfw_trace_path path;

    if (!entry->is_listed || entry->is_unreadable)
        return PFW_OK;

    int descriptor = open(pfw_trace_path_of(folder_index->folder, name, &path),
                          O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor >= 0) {
        close(descriptor);
        return PFW_OK;
    }

    const char *cause = pfw_arena_copy(&folder_index->storage, pfw_bytes_of(strerror(errno)));
    entry->state = PFW_ENTRY_READY;
    entry->record =
        (pfw_trace_record){.name = name, .failure = cause, .is_failure_transient = true};
    return cause ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status inspect(const inspection *job, pfw_folder_index *folder_index, pfw_error *error)
{
    const pfw_segments *segments = &pfw_folder_index_current(folder_index)->snapshot.segments;

    for (size_t at = 0; at < folder_index->entries.count; at++)
        PFW_TRY(mark_if_unreadable(folder_index, &folder_index->entries.items[at], error));

    pfw_status status = pfw_folder_index_audit(folder_index, true, job->state, error);
    if (status == PFW_OK)
        status = pfw_folder_index_audit_sets(folder_index, true, &job->state->derived_bytes, error);
    if (status != PFW_OK && status != PFW_DAMAGED)
        return status;
    if (status == PFW_DAMAGED || folder_index->damage)
        pfw_notice(folder_index->options, "%s",
                   folder_index->damage ? folder_index->damage : error->message);

    for (size_t at = 0; at < segments->count; at++)
        job->state->segments += segments->items[at] != NULL;
    for (size_t at = 0; at < folder_index->entries.count; at++) {
        const pfw_trace_entry *entry = &folder_index->entries.items[at];

        if (pfw_trace_entry_is_pending(entry))
            report_stale(job, folder_index, entry->record.name,
                         entry->state == PFW_ENTRY_NEW ? "not indexed" : "changed");
    }
    for (size_t at = 0; at < folder_index->gone.count; at++)
        report_stale(job, folder_index, folder_index->gone.items[at]->name, "gone");
    return PFW_OK;
}

pfw_status pfw_index_status(const char *const *paths, size_t path_count,
                            const pfw_run_options *options, pfw_problem_visitor *visit,
                            pfw_index_state *state, pfw_error *error)
{
    inspection job = {visit, state};
    pfw_index index;
    pfw_status status = pfw_index_find_folders(&index, paths, path_count, options, error);

    *state = (pfw_index_state){0};
    if (status == PFW_OK) {
        index.folders->conversion = PFW_CONVERT_NOTHING;
        status = pfw_index_compare(&index, PFW_TRUST_STAMPS, error);
    }
    for (size_t at = 0; status == PFW_OK && at < index.folders->count; at++)
        status = inspect(&job, &index.folders->indexes[at], error);
    if (status == PFW_OK)
        status = pfw_index_summarize(&index, error);
    if (status == PFW_OK) {
        state->facts = index.facts;
        state->facts.index_bytes += state->derived_bytes;
        pfw_index_problems(&index, job.visit, options->context);
    }
    pfw_index_close(&index);
    return status;
}
