/* What the records of a run add up to. */
#include "base/parallel.h"
#include "index/homes.h"

enum {
    ORIGIN_CLASS_COUNT = PFW_ORIGIN_COUNTER + 1
};

typedef struct {
    pfw_run_facts facts;
    int64_t origins_ns[ORIGIN_CLASS_COUNT];
    pfw_bounds time_ns;
} totals;

static inline void add_record(totals *sum, const pfw_trace_record *record)
{
    pfw_run_facts *facts = &sum->facts;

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
        sum->time_ns.least = PFW_MIN(sum->time_ns.least, extent->time_ns.least);
        sum->time_ns.most = PFW_MAX(sum->time_ns.most, extent->time_ns.most);
        for (size_t class = 0; class < ORIGIN_CLASS_COUNT; class ++)
            sum->origins_ns[class] = PFW_MIN(sum->origins_ns[class], extent->origins_ns[class]);
    }
}

static void add_sidecar(totals *sum, const pfw_sidecar *sidecar)
{
    const pfw_shelf *shelf = sidecar->trusted ? sidecar->trusted : pfw_sidecar_shelf(sidecar);
    const pfw_segments *segments = &shelf->snapshot.segments;

    sum->facts.indexed_files += sidecar->indexed_files;
    sum->facts.indexed_bytes += sidecar->indexed_bytes;
    if (segments->count)
        sum->facts.index_bytes += (uint64_t)shelf->snapshot.status.st_size;
    for (size_t at = 0; at < segments->count; at++) {
        if (segments->items[at])
            sum->facts.index_bytes += pfw_segment_file_bytes(segments->items[at]);
    }
}

static pfw_run_facts conclude(const totals *sum)
{
    pfw_run_facts facts = sum->facts;
    bool has_times = sum->time_ns.least <= sum->time_ns.most;

    facts.first_ns = has_times ? sum->time_ns.least : PFW_MISSING;
    facts.last_ns = has_times ? sum->time_ns.most : PFW_MISSING;
    facts.origin_ns = PFW_MISSING;
    for (size_t class = 0; class < ORIGIN_CLASS_COUNT && has_times; class ++) {
        if (sum->origins_ns[class] != INT64_MAX) {
            facts.origin_ns = sum->origins_ns[class];
            break;
        }
    }
    return facts;
}

static pfw_status list_traces(pfw_index *index, const pfw_sidecar *sidecar, pfw_error *error)
{
    const pfw_catalog *catalog = sidecar->trusted ? &sidecar->trusted->catalog : NULL;
    size_t count = catalog ? catalog->record_count : sidecar->slots.count;

    if (!PFW_RESERVE(index->traces, index->traces.count + count))
        return pfw_fail_memory(error);
    for (size_t at = 0; at < count; at++) {
        if (catalog || sidecar->slots.items[at].state == PFW_SLOT_READY)
            index->traces.items[index->traces.count++] = (pfw_indexed_trace){
                sidecar->home, catalog ? &catalog->records[at] : &sidecar->slots.items[at].record};
    }
    return PFW_OK;
}

pfw_status pfw_index_gather(pfw_index *index, pfw_error *error)
{
    const struct pfw_index_homes *homes = index->homes;
    totals sum = {.origins_ns = {INT64_MAX, INT64_MAX, INT64_MAX}, .time_ns = PFW_NO_BOUNDS};

    index->traces.count = 0;
    for (size_t at = 0; at < homes->count; at++) {
        PFW_TRY(list_traces(index, &homes->sidecars[at], error));
        add_sidecar(&sum, &homes->sidecars[at]);
    }
    for (size_t at = 0; at < index->traces.count; at++)
        add_record(&sum, index->traces.items[at].record);

    index->facts = conclude(&sum);
    index->facts.files = index->traces.count;
    index->facts.threads = pfw_thread_count(homes->options->threads);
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
    if (!skipped.count && !record->is_cut && !record->failure)
        return;

    pfw_trace_path_of(trace->home, record->name, &path);
    if (skipped.count)
        visit(context, &skipped);
    if (record->is_cut)
        visit(context, &(pfw_problem){PFW_PROBLEM_CUT, path.text, 0, 1,
                                      "is cut short; its complete lines are kept"});
    if (record->failure)
        visit(context, &(pfw_problem){PFW_PROBLEM_FAILED, path.text, 0, 1, record->failure});
}

void pfw_index_problems(const pfw_index *index, pfw_problem_visitor *visit, void *context)
{
    const pfw_run_facts *facts = &index->facts;

    if (!facts->cut_files && !facts->skipped_lines && !facts->failed_files)
        return;
    for (size_t at = 0; at < index->traces.count; at++)
        pfw_trace_problems(&index->traces.items[at], true, visit, context);
}
