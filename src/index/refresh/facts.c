/* What the records of a run add up to. */
#include "base/parallel.h"
#include "index/job/checks.h"
#include "index/refresh/folders.h"

static inline void add_record(pfw_run_facts *facts, const pfw_trace_record *record)
{
    facts->stored_bytes += record->stamp.size;
    facts->cut_files += record->is_cut;
    facts->failed_files += record->failure != NULL;
    for (size_t at = 0; at < record->extent_count; at++) {
        const pfw_extent *extent = &record->extents[at];

        facts->events += extent->events;
        facts->aggregated_calls += extent->aggregated_calls;
        facts->counters += extent->counters;
        facts->text_bytes += extent->text_bytes;
        facts->chunks += extent->chunks;
        facts->skipped_lines += extent->skipped_lines;
        facts->repeated_lines += extent->repeated_lines;
    }
}

static void add_folder_index(pfw_run_facts *facts, const pfw_folder_index *folder_index)
{
    const pfw_loaded_index *loaded =
        folder_index->trusted ? folder_index->trusted : pfw_folder_index_current(folder_index);
    const pfw_segments *segments = &loaded->snapshot.segments;

    facts->indexed_files += folder_index->indexed_files;
    facts->indexed_bytes += folder_index->indexed_bytes;
    if (segments->count)
        facts->index_bytes += (uint64_t)loaded->snapshot.status.st_size;
    for (size_t at = 0; at < segments->count; at++) {
        if (segments->items[at])
            facts->index_bytes += pfw_segment_file_bytes(segments->items[at]);
    }
}

static pfw_status list_traces(pfw_index *index, const pfw_folder_index *folder_index,
                              pfw_error *error)
{
    const pfw_catalog *catalog = folder_index->trusted ? &folder_index->trusted->catalog : NULL;
    size_t count = catalog ? catalog->record_count : folder_index->entries.count;

    if (!PFW_RESERVE(index->traces, index->traces.count + count))
        return pfw_fail_memory(error);
    for (size_t at = 0; at < count; at++) {
        if (catalog || folder_index->entries.items[at].state == PFW_ENTRY_READY)
            index->traces.items[index->traces.count++] = (pfw_indexed_trace){
                folder_index->folder,
                catalog ? &catalog->records[at] : &folder_index->entries.items[at].record};
    }
    return PFW_OK;
}

/* The catalog's overview, if the run is exactly that catalog's traces; else empty. */
static pfw_bytes stored_overview(const pfw_index *index)
{
    const pfw_folder_index *folder_index = &index->folders->indexes[0];
    const pfw_catalog *catalog = &pfw_folder_index_current(folder_index)->catalog;

    if (folder_index->trusted)
        return folder_index->trusted->catalog.overview;

    bool is_same = index->folders->count == 1 && folder_index->folder->is_whole &&
                   !folder_index->is_dirty && !folder_index->indexed_files &&
                   index->traces.count == catalog->record_count;
    for (size_t at = 0; is_same && at < index->traces.count; at++)
        is_same = index->traces.items[at].record->extents == catalog->records[at].extents;
    return is_same ? catalog->overview : (pfw_bytes){0};
}

static pfw_status find_overview(pfw_index *index, pfw_error *error)
{
    pfw_buffer *bytes = &index->overview_bytes;
    bool is_whole = true;

    if (pfw_overview_get(stored_overview(index), index->traces.count, &index->overview))
        return PFW_OK;

    for (size_t at = 0; at < index->folders->count; at++)
        is_whole &= index->folders->indexes[at].folder->is_whole &&
                    !pfw_folder_index_pending_bytes(&index->folders->indexes[at]);
    pfw_buffer_free(bytes);
    PFW_TRY(pfw_overview_write(bytes, index->traces.items, index->traces.count, is_whole, error));
    pfw_overview_get(pfw_buffer_bytes(bytes), SIZE_MAX, &index->overview);
    return PFW_OK;
}

/* The tracer opens a file for each fork, which stays empty if an exec follows. */
static bool lacks_its_records(const pfw_trace_record *record)
{
    return record->is_empty && !record->failure && !strstr(record->name, "-fork.pfw");
}

pfw_status pfw_index_summarize(pfw_index *index, pfw_error *error)
{
    const struct pfw_index_folders *folders = index->folders;
    pfw_run_facts facts = {.threads = pfw_thread_count(folders->options->threads)};

    index->traces.count = 0;
    index->overview = (pfw_overview){0};
    for (size_t at = 0; at < folders->count; at++) {
        PFW_TRY(list_traces(index, &folders->indexes[at], error));
        add_folder_index(&facts, &folders->indexes[at]);
    }
    for (size_t at = 0; at < index->traces.count; at++) {
        add_record(&facts, index->traces.items[at].record);
        facts.empty_files += lacks_its_records(index->traces.items[at].record);
    }
    PFW_TRY(find_overview(index, error));

    facts.files = index->traces.count;
    facts.origin_ns = index->overview.origin_ns;
    facts.first_ns = index->overview.first_ns;
    facts.last_ns = index->overview.last_ns;
    pfw_wire problems = pfw_wire_over(index->overview.problems);
    for (pfw_overview_problem found; pfw_overview_next(&problems, &found);)
        facts.stray_events += found.kind == PFW_PROBLEM_STRAY ? found.count : 0;
    facts.interval_ns = index->overview.interval_ns;
    index->facts = facts;
    return PFW_OK;
}

void pfw_trace_problems(const pfw_indexed_trace *trace, bool with_skipped,
                        pfw_problem_visitor *visit, void *context)
{
    const pfw_trace_record *record = trace->record;
    pfw_trace_path path;
    pfw_problem skipped = {.kind = PFW_PROBLEM_SKIPPED, .path = path.text, .cause = "broken line"};

    for (size_t at = 0; at < record->extent_count && with_skipped; at++) {
        if (!skipped.count)
            skipped.line = record->extents[at].first_skipped_line;
        skipped.count += record->extents[at].skipped_lines;
    }
    if (!skipped.count && !record->is_cut && !record->failure && !lacks_its_records(record))
        return;

    pfw_trace_path_of(trace->folder, record->name, &path);
    if (skipped.count)
        visit(context, &skipped);
    if (record->is_cut)
        visit(context, &(pfw_problem){PFW_PROBLEM_CUT, path.text, 0, 1,
                                      "is cut short; its complete lines are kept"});
    if (lacks_its_records(record))
        visit(context, &(pfw_problem){PFW_PROBLEM_EMPTY, path.text, 0, 1,
                                      "is empty: its process was killed, or has yet to write"});
    if (record->failure)
        visit(context, &(pfw_problem){PFW_PROBLEM_FAILED, path.text, 0, 1, record->failure});
}

void pfw_index_run_problems(const pfw_index *index, pfw_problem_visitor *visit, void *context)
{
    pfw_wire in = pfw_wire_over(index->overview.problems);
    pfw_trace_path path;

    for (pfw_overview_problem found; !index->has_failed && pfw_overview_next(&in, &found);) {
        if (!*found.place) {
            const pfw_indexed_trace *trace = &index->traces.items[found.trace];

            found.place = pfw_trace_path_of(trace->folder, trace->record->name, &path);
        }
        visit(context, &(pfw_problem){found.kind, found.place, 0, found.count, found.cause});
    }
}

void pfw_index_problems(const pfw_index *index, pfw_problem_visitor *visit, void *context)
{
    const pfw_run_facts *facts = &index->facts;
    bool has_any =
        facts->cut_files || facts->skipped_lines || facts->failed_files || facts->empty_files;

    for (size_t at = 0; has_any && at < index->traces.count; at++)
        pfw_trace_problems(&index->traces.items[at], true, visit, context);
    pfw_index_run_problems(index, visit, context);
}
