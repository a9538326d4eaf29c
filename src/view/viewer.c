#include "view/viewer.h"

#include "base/hash.h"
#include "exec/run_table.h"
#include "exec/threads.h"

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

static pfw_status list_tracks(pfw_viewer *viewer, pfw_error *error)
{
    pfw_plan *plan = pfw_plan_open(viewer->selection);
    pfw_query_stats stats = {0};

    pfw_plan_group_by_thread(plan);
    pfw_plan_aggregate(plan, (pfw_aggregation){.function = PFW_AGGREGATE_COUNT});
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

pfw_status pfw_viewer_refresh(pfw_viewer *viewer, pfw_error *error)
{
    pfw_viewer fresh = {viewer->paths, viewer->path_count, viewer->options, viewer->selection,
                        .was_described = true};

    if (viewer->was_described) {
        PFW_TRY(pfw_run_open(fresh.paths, fresh.path_count, fresh.options, &fresh.run, error));
    } else {
        fresh.run = viewer->run;
        viewer->run = NULL;
        viewer->was_described = true;
    }

    pfw_status status = list_tracks(&fresh, error);

    pfw_viewer_close(status == PFW_OK ? viewer : &fresh);
    if (status == PFW_OK)
        *viewer = fresh;
    return status;
}

void pfw_viewer_close(pfw_viewer *viewer)
{
    pfw_table_close(viewer->tracks);
    pfw_table_close(viewer->argument_keys);
    pfw_run_close(viewer->run);
    viewer->tracks = NULL;
    viewer->argument_keys = NULL;
    viewer->run = NULL;
}
