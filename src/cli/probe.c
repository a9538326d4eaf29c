#include "cli/probe.h"

#include "exec/recovery.h"
#include "model/metadata.h"
#include "scan/run_paths.h"

pfw_table *pfw_probe(pfw_run *run, pfw_query query)
{
    pfw_table *table;
    pfw_error ignored;

    return pfw_query_collect(run, &query, &table, NULL, &ignored) == PFW_OK ? table : NULL;
}

pfw_table *pfw_probe_values(pfw_run *run, const pfw_selection *selection, const char *field)
{
    return pfw_probe(
        run, (pfw_query){
                 .selection = selection, .group_by = field, .aggregates = "count", .sort = field});
}

typedef struct {
    pfw_run *run;
    pfw_table *table;
} key_search;

static pfw_status find_keys(void *context, pfw_error *error)
{
    key_search *search = context;

    return pfw_run_argument_keys(search->run, &search->table, error);
}

pfw_table *pfw_probe_keys(pfw_run *run)
{
    key_search search = {run, NULL};
    pfw_error ignored;

    return pfw_with_recovery(run, find_keys, &search, &ignored) == PFW_OK ? search.table : NULL;
}

bool pfw_probe_many_paths(pfw_run *run)
{
    enum {
        MOST_LISTED_PATHS = 1 << 16
    };
    const pfw_run_paths *paths;
    pfw_error ignored;

    return pfw_run_paths_get(run, &paths, &ignored) == PFW_OK &&
           paths->list.count > MOST_LISTED_PATHS;
}

bool pfw_probe_any(pfw_run *run, const char *flag, const char *value)
{
    pfw_selection *selection = NULL;
    pfw_table *first = NULL;
    pfw_error ignored;

    if (pfw_selection_open(&selection, &ignored) == PFW_OK &&
        pfw_selection_add(selection, flag, value, &ignored) == PFW_OK)
        first = pfw_probe(
            run,
            (pfw_query){.selection = selection, .fields = "name", .limited = true, .limit = 1});

    bool is_found = first && first->row_count;

    pfw_table_close(first);
    pfw_selection_close(selection);
    return is_found;
}
