/* Checks every byte of the stored index, then reads every trace as a build would. */
#include "base/dictionary.h"
#include "index/refresh/folders.h"

#define REMEDY "`pfw-index build --force` mends it"

typedef struct {
    size_t entry;
    uint64_t line;
    const char *cause;
} skipped_line;

typedef struct {
    pfw_problem_visitor *visit;
    void *context;
    /* Traces are read side by side, and reported one after another. */
    PFW_ARRAY(skipped_line) skipped;
    pfw_dictionary causes;
    bool lacks_memory;
} verifier;

static pfw_status drop_extent(void *context, pfw_bytes bytes, pfw_extent *extent, pfw_error *error)
{
    (void)context;
    (void)bytes;
    (void)error;
    extent->names.length = 0;
    return PFW_OK;
}

static void note_skipped(void *context, size_t entry, uint64_t line, const char *cause)
{
    verifier *verify = context;
    uint32_t id = pfw_dictionary_add(&verify->causes, pfw_bytes_of(cause));

    verify->lacks_memory |=
        id == PFW_NO_ID ||
        !PFW_PUSH(verify->skipped, (skipped_line){entry, line, verify->causes.keys.items[id].data});
}

static int compare_skipped(const void *a, const void *b)
{
    const skipped_line *first = a;
    const skipped_line *second = b;

    if (first->entry != second->entry)
        return first->entry < second->entry ? -1 : 1;
    return PFW_COMPARE(first->line, second->line);
}

static void report_failure(const verifier *verify, const char *path, const char *cause)
{
    pfw_error text;

    pfw_error_format(&text, "%s; " REMEDY, cause);
    verify->visit(verify->context, &(pfw_problem){PFW_PROBLEM_FAILED, path, 0, 1, text.message});
}

static pfw_status verify_index(const verifier *verify, pfw_folder_index *folder_index,
                               pfw_error *error)
{
    pfw_status status = pfw_folder_index_audit(folder_index, false, &(pfw_index_state){0}, error);
    pfw_trace_path path;

    if (status == PFW_OK)
        status = pfw_folder_index_audit_sets(folder_index, false, &(uint64_t){0}, error);
    if (status != PFW_OK && status != PFW_DAMAGED)
        return status;
    if (folder_index->damage && !folder_index->is_older)
        report_failure(verify, folder_index->folder->path, folder_index->damage);
    if (status == PFW_DAMAGED)
        report_failure(verify, folder_index->folder->path, error->message);

    for (size_t at = 0; at < folder_index->entries.count; at++) {
        const pfw_trace_entry *entry = &folder_index->entries.items[at];

        if (entry->has_misleading_stamp)
            report_failure(verify,
                           pfw_trace_path_of(folder_index->folder, entry->record.name, &path),
                           "its bytes have changed since it was indexed, and its times have not");
    }
    return PFW_OK;
}

static bool is_read(const pfw_trace_entry *entry)
{
    return entry->is_listed && !entry->is_unreadable;
}

static void mark_all_pending(pfw_folder_index *folder_index)
{
    for (size_t at = 0; at < folder_index->entries.count; at++) {
        pfw_trace_entry *entry = &folder_index->entries.items[at];

        if (is_read(entry)) {
            entry->state = PFW_ENTRY_NEW;
            entry->record.extent_count = 0;
        }
    }
}

static void report_traces(const verifier *verify, pfw_folder_index *folder_index)
{
    size_t next = 0;

    pfw_trace_path path;

    for (size_t at = 0; at < folder_index->entries.count; at++) {
        pfw_trace_entry *entry = &folder_index->entries.items[at];

        if (!entry->is_listed)
            continue;
        pfw_trace_path_of(folder_index->folder, entry->record.name, &path);

        for (; next < verify->skipped.count && verify->skipped.items[next].entry <= at; next++) {
            const skipped_line *skipped = &verify->skipped.items[next];

            verify->visit(verify->context, &(pfw_problem){PFW_PROBLEM_SKIPPED, path.text,
                                                          skipped->line, 1, skipped->cause});
        }
        pfw_trace_problems(&(pfw_indexed_trace){folder_index->folder, &entry->record}, false,
                           verify->visit, verify->context);
    }
}

static pfw_status verify_traces(verifier *verify, pfw_folder_index *folder_index,
                                pfw_build_progress *progress, pfw_error *error)
{
    uint64_t bytes = pfw_folder_index_pending_bytes(folder_index);
    pfw_build_target target = {.options = &progress->options,
                               .storage = &folder_index->storage,
                               .without_value_counts = true,
                               .keep = drop_extent,
                               .skipped = note_skipped,
                               .context = verify};

    verify->skipped.count = 0;
    PFW_TRY(pfw_trace_entries_build(&folder_index->entries, folder_index->folder, &target, error));
    if (verify->lacks_memory)
        return pfw_fail_memory(error);
    progress->done_bytes += bytes;

    if (verify->skipped.count)
        qsort(verify->skipped.items, verify->skipped.count, sizeof(skipped_line), compare_skipped);
    report_traces(verify, folder_index);
    return PFW_OK;
}

static pfw_status verify_all(verifier *verify, pfw_index *index, pfw_error *error)
{
    const struct pfw_index_folders *folders = index->folders;
    pfw_build_progress progress;

    PFW_TRY(pfw_index_compare(index, PFW_TRUST_NOTHING, error));
    for (size_t at = 0; at < folders->count; at++) {
        PFW_TRY(verify_index(verify, &folders->indexes[at], error));
        mark_all_pending(&folders->indexes[at]);
    }

    pfw_index_start_progress(index, &progress);
    for (size_t at = 0; at < folders->count; at++)
        PFW_TRY(verify_traces(verify, &folders->indexes[at], &progress, error));
    PFW_TRY(pfw_index_summarize(index, error));
    pfw_index_run_problems(index, verify->visit, verify->context);
    return PFW_OK;
}

pfw_status pfw_index_verify(const char *const *paths, size_t path_count,
                            const pfw_run_options *options, pfw_problem_visitor *visit,
                            pfw_run_facts *facts, pfw_error *error)
{
    verifier verify = {.visit = visit, .context = options->context};
    pfw_index index;
    pfw_status status = pfw_index_find_folders(&index, paths, path_count, options, error);

    if (status == PFW_OK)
        status = verify_all(&verify, &index, error);
    *facts = index.facts;
    pfw_index_close(&index);
    free(verify.skipped.items);
    pfw_dictionary_free(&verify.causes);
    return status;
}
