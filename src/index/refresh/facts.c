/* What the records of a run add up to. */
#include "base/parallel.h"
#include "base/peers.h"
#include "index/job/checks.h"
#include "index/refresh/folders.h"

static void add_folder_index(pfw_run_facts *facts, const pfw_folder_index *folder_index)
{
    const pfw_loaded_index *loaded =
        folder_index->trusted ? folder_index->trusted : pfw_folder_index_current(folder_index);

    facts->indexed_files += folder_index->indexed_files;
    facts->indexed_bytes += folder_index->indexed_bytes;
    facts->index_bytes += pfw_snapshot_bytes(&loaded->snapshot);
}

static void list_page(const pfw_index *index, size_t number)
{
    const pfw_folder_index *folder_index = &index->folders->indexes[0];
    pfw_trace_record *records = folder_index->trusted->catalog.records;
    size_t first = number * PFW_PAGE_TRACES;

    for (size_t at = first; at < first + index->pages[number].totals.files; at++)
        index->traces.items[at] = (pfw_indexed_trace){folder_index->folder, &records[at]};
}

pfw_status pfw_index_load_traces(const pfw_index *index, size_t first, size_t end, pfw_error *error)
{
    pfw_status status = PFW_OK;

    if (!index->page_count)
        return PFW_OK;

    pfw_loaded_index *loaded = index->folders->indexes[0].trusted;
    pthread_mutex_lock(&index->folders->page_lock);
    for (size_t number = first / PFW_PAGE_TRACES;
         number * PFW_PAGE_TRACES < end && status == PFW_OK; number++) {
        if (index->pages[number].is_loaded)
            continue;
        status = pfw_catalog_load_page(&loaded->catalog, &loaded->snapshot, number, error);
        if (status == PFW_OK)
            list_page(index, number);
    }
    pthread_mutex_unlock(&index->folders->page_lock);
    return status;
}

static pfw_status list_pages(pfw_index *index, const pfw_catalog *catalog, pfw_run_facts *facts,
                             pfw_error *error)
{
    free(index->traces.items);
    index->traces.items = calloc(catalog->record_count, sizeof *index->traces.items);
    index->traces.count = index->traces.capacity = index->traces.items ? catalog->record_count : 0;
    if (!index->traces.items)
        return pfw_fail_memory(error);

    index->pages = catalog->pages;
    index->page_count = catalog->page_count;
    for (size_t number = 0; number < catalog->page_count; number++) {
        pfw_facts_add_page(facts, &catalog->pages[number]);
        if (catalog->pages[number].is_loaded)
            list_page(index, number);
    }
    return PFW_OK;
}

static pfw_status list_traces(pfw_index *index, const pfw_folder_index *folder_index,
                              pfw_run_facts *facts, pfw_error *error)
{
    const pfw_catalog *catalog = folder_index->trusted ? &folder_index->trusted->catalog : NULL;
    size_t count = catalog ? catalog->record_count : folder_index->entries.count;

    if (catalog && catalog->page_count)
        return list_pages(index, catalog, facts, error);
    if (!PFW_RESERVE(index->traces, index->traces.count + count))
        return pfw_fail_memory(error);
    for (size_t at = 0; at < count; at++) {
        if (!catalog && folder_index->entries.items[at].state != PFW_ENTRY_READY)
            continue;

        pfw_trace_record *record =
            catalog ? &catalog->records[at] : &folder_index->entries.items[at].record;
        index->traces.items[index->traces.count++] =
            (pfw_indexed_trace){folder_index->folder, record};
        pfw_facts_add_record(facts, record);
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
    if (index->folders->count > 1 || !folder_index->folder->is_whole || folder_index->is_dirty)
        return (pfw_bytes){0};
    if (folder_index->published_overview.length &&
        index->traces.count == folder_index->published_traces)
        return folder_index->published_overview;

    bool is_same = !folder_index->indexed_files && index->traces.count == catalog->record_count;
    for (size_t at = 0; is_same && at < index->traces.count; at++)
        is_same = index->traces.items[at].record->extents == catalog->records[at].extents;
    return is_same ? catalog->overview : (pfw_bytes){0};
}

static bool has_whole_folders(const pfw_index *index)
{
    bool is_whole = true;

    for (size_t at = 0; at < index->folders->count; at++)
        is_whole &= index->folders->indexes[at].folder->is_whole &&
                    !pfw_folder_index_pending_bytes(&index->folders->indexes[at]);
    return is_whole;
}

static pfw_status make_overview(pfw_index *index, pfw_error *error)
{
    pfw_bytes bytes;

    PFW_TRY(pfw_overview_make(index->traces.items, index->traces.count, has_whole_folders(index),
                              &index->folders->overviews, &bytes, error));
    pfw_overview_get(bytes, SIZE_MAX, &index->overview);
    return PFW_OK;
}

/* Peers are sent what is left. Times that were read in a wrong unit must be corrected first. */
static pfw_status resolve_overlaps(pfw_index *index, pfw_run_facts *facts, pfw_error *error)
{
    const pfw_peers *peers = index->folders->options->peers;
    size_t count = index->traces.count;

    if (!index->overview.has_overlaps || index->overview.has_wrong_units || (peers && peers->rank))
        return PFW_OK;
    PFW_TRY(pfw_index_leave_out_exports(index, error));
    if (index->traces.count == count)
        return PFW_OK;

    index->page_count = 0;
    *facts = (pfw_run_facts){0};
    for (size_t at = 0; at < index->traces.count; at++)
        pfw_facts_add_record(facts, index->traces.items[at].record);
    return make_overview(index, error);
}

static void add_overview(pfw_run_facts *facts, const pfw_index *index)
{
    const pfw_overview *overview = &index->overview;
    pfw_wire problems = pfw_wire_over(overview->problems);

    facts->origin_ns = index->keeps_origin ? index->origin_ns : overview->origin_ns;
    facts->first_ns = overview->first_ns;
    facts->last_ns = overview->last_ns;
    facts->interval_ns = overview->interval_ns;
    facts->stray_events = 0;
    for (pfw_overview_problem found; pfw_overview_next(&problems, &found);)
        facts->stray_events += found.kind == PFW_PROBLEM_STRAY ? found.count : 0;
}

pfw_status pfw_index_summarize(pfw_index *index, pfw_error *error)
{
    const struct pfw_index_folders *folders = index->folders;
    pfw_run_facts facts = {0};

    index->traces.count = index->page_count = 0;
    index->overview = (pfw_overview){0};
    for (size_t at = 0; at < folders->count; at++)
        PFW_TRY(list_traces(index, &folders->indexes[at], &facts, error));
    if (!pfw_overview_get(stored_overview(index), index->traces.count, &index->overview))
        PFW_TRY(make_overview(index, error));
    PFW_TRY(resolve_overlaps(index, &facts, error));

    facts.threads = pfw_thread_count(folders->options->threads);
    for (size_t at = 0; at < folders->count; at++)
        add_folder_index(&facts, &folders->indexes[at]);
    add_overview(&facts, index);
    index->facts = facts;
    return PFW_OK;
}

pfw_status pfw_index_shift(pfw_index *index, pfw_shifts *shifts, pfw_error *error)
{
    pfw_overview shifted;
    pfw_bytes bytes;

    PFW_TRY(pfw_index_load_traces(index, 0, index->traces.count, error));
    PFW_TRY(pfw_overview_make_shifted(index->traces.items, index->traces.count,
                                      has_whole_folders(index), shifts, &index->folders->overviews,
                                      &bytes, error));
    pfw_overview_get(bytes, SIZE_MAX, &shifted);
    shifted.has_wrong_units = index->overview.has_wrong_units;
    shifted.interval_ns = index->overview.interval_ns;
    index->overview = shifted;
    add_overview(&index->facts, index);
    if (index->sharing == PFW_SHARED)
        index->sharing = PFW_NOT_YET_SHARED;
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
    if (!skipped.count && !record->is_cut && !record->failure &&
        !pfw_trace_lacks_its_records(record))
        return;

    pfw_trace_path_of(trace->folder, record->name, &path);
    if (skipped.count)
        visit(context, &skipped);
    if (record->is_cut)
        visit(context, &(pfw_problem){PFW_PROBLEM_CUT, path.text, 0, 1,
                                      "is cut short; its complete lines are kept"});
    if (pfw_trace_lacks_its_records(record))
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
    for (size_t at = 0; pfw_facts_have_problems(&index->facts) && at < index->traces.count; at++) {
        if (!index->page_count ||
            pfw_facts_have_problems(&index->pages[at / PFW_PAGE_TRACES].totals))
            pfw_trace_problems(&index->traces.items[at], true, visit, context);
    }
    pfw_index_run_problems(index, visit, context);
}
