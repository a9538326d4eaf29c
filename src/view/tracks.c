/* The threads that the timeline shows, in its order. */
#include "base/hash.h"
#include "exec/run_table.h"
#include "exec/threads.h"
#include "view/viewer.h"

static uint64_t hash_columns(const pfw_table *tracks, size_t first, size_t end, uint64_t hash)
{
    for (size_t column = first; column < end; column++) {
        for (size_t row = 0; row < tracks->row_count; row++) {
            pfw_cell cell = tracks->columns[column].cells[row];

            hash = pfw_cell_is_text(cell) ? pfw_hash(pfw_texts_get(tracks->texts, cell), hash)
                                          : pfw_hash_integer(cell, hash);
        }
    }
    return hash;
}

pfw_status pfw_viewer_list_tracks(pfw_viewer *viewer, pfw_error *error)
{
    pfw_plan *plan = pfw_plan_open(viewer->selection);
    pfw_query_stats stats = {0};

    pfw_plan_group_by_thread(plan);
    pfw_plan_aggregate(plan, (pfw_aggregation){.function = PFW_AGGREGATE_COUNT});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "dur"});
    pfw_plan_sort(plan, "host", PFW_ASCENDING);
    pfw_plan_sort(plan, "rank", PFW_ASCENDING);
    pfw_plan_sort(plan, "pid", PFW_ASCENDING);
    pfw_plan_sort(plan, "tid", PFW_ASCENDING);
    pfw_plan_limit(plan, PFW_VIEW_MAX_ROWS);

    pfw_status status = pfw_plan_collect(viewer->run, plan, &viewer->tracks, &stats, error);

    pfw_plan_close(plan);
    PFW_TRY(status);
    viewer->thread_count = stats.groups;
    viewer->tracks_hash = (uint32_t)hash_columns(viewer->tracks, 0, PFW_THREAD_COLUMNS, 0);
    viewer->totals_hash = hash_columns(viewer->tracks, PFW_THREAD_COLUMNS,
                                       viewer->tracks->column_count, viewer->tracks_hash);
    return pfw_run_table(viewer->run, pfw_run_argument_keys, &viewer->argument_keys, error);
}

uint32_t pfw_viewer_fingerprint(const pfw_viewer *viewer)
{
    const pfw_run_facts *facts = pfw_run_describe(viewer->run);
    const uint64_t sizes[] = {facts->files, facts->events, facts->counters, facts->text_bytes,
                              facts->failed_files};
    const int64_t times_ns[] = {facts->origin_ns, facts->first_ns, facts->last_ns};

    return (uint32_t)pfw_hash(PFW_BYTES_OF_VALUE(sizes),
                              pfw_hash(PFW_BYTES_OF_VALUE(times_ns), viewer->totals_hash));
}
