#include "view/viewer.h"

#include "base/hash.h"

static uint32_t hash_tracks(const pfw_table *tracks)
{
    uint64_t hash = 0;

    for (size_t column = PFW_TRACK_HOST; column <= PFW_TRACK_TID; column++) {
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
    pfw_query query = {.selection = viewer->selection,
                       .group_by = "host,pid,tid",
                       .aggregates = "count,min:rank",
                       .sort = "host,min_rank,pid,tid",
                       .limited = true,
                       .limit = PFW_VIEW_MAX_ROWS};
    pfw_query_stats stats = {0};

    PFW_TRY(pfw_query_collect(viewer->run, &query, &viewer->tracks, &stats, error));
    viewer->thread_count = stats.groups;
    viewer->tracks_hash = hash_tracks(viewer->tracks);
    return PFW_OK;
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
    pfw_run_close(viewer->run);
    viewer->tracks = NULL;
    viewer->run = NULL;
}
