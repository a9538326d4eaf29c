#include "view/viewer.h"

#include "pfw/follow.h"

pfw_status pfw_viewer_refresh(pfw_viewer *viewer, pfw_error *error)
{
    pfw_viewer fresh = {viewer->paths, viewer->path_count, viewer->options, viewer->selection,
                        .was_described = true};

    if (viewer->was_described) {
        PFW_TRY(pfw_run_open(fresh.paths, fresh.path_count, fresh.options, &fresh.run, error));
    } else {
        fresh.run = viewer->run;
        viewer->run = NULL;
        pfw_viewer_close(viewer);
        viewer->was_described = true;
    }

    pfw_status status = pfw_viewer_list_tracks(&fresh, error);

    pfw_viewer_close(status == PFW_OK ? viewer : &fresh);
    if (status == PFW_OK)
        *viewer = fresh;
    return status;
}

pfw_status pfw_viewer_grow(pfw_viewer *viewer, pfw_error *error)
{
    bool has_changed = false;
    pfw_status status = pfw_run_refresh(viewer->run, &has_changed, error);

    if (status != PFW_OK || !has_changed)
        return status;
    viewer->was_described = false;
    return pfw_viewer_refresh(viewer, error);
}

void pfw_viewer_close(pfw_viewer *viewer)
{
    if (viewer->budget)
        viewer->close_budget(viewer->budget);
    viewer->budget = NULL;
    pfw_table_close(viewer->tracks);
    pfw_table_close(viewer->argument_keys);
    pfw_run_close(viewer->run);
    viewer->tracks = NULL;
    viewer->argument_keys = NULL;
    viewer->run = NULL;
}
