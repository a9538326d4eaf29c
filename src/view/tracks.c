/* The threads that the timeline shows, in its order. */
#include "base/hash.h"
#include "exec/run_table.h"
#include "exec/threads.h"
#include "view/viewer.h"

static uint32_t hash_tracks(const pfw_table *tracks)
{
    uint64_t hash = 0;

    for (size_t column = 0; column < PFW_THREAD_COLUMNS; column++) {
        for (size_t row = 0; row < tracks->row_count; row++) {
            pfw_cell cell = tracks->columns[column].cells[row];

            hash = pfw_cell_is_text(cell) ? pfw_hash(pfw_texts_get(tracks->texts, cell), hash)
                                          : pfw_hash_integer(cell, hash);
        }
    }
    return (uint32_t)hash;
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
    viewer->tracks_hash = hash_tracks(viewer->tracks);
    return pfw_run_table(viewer->run, pfw_run_argument_keys, &viewer->argument_keys, error);
}
