#include "cli/probe.h"

#include "base/suggest.h"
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

bool pfw_probe_find_key(const pfw_table *keys, pfw_field field, pfw_buffer *advice)
{
    const char *wanted = pfw_field_key_read(field);
    pfw_suggestions nearest = {.typed = pfw_bytes_of(wanted)};

    if (pfw_names_argument(nearest.typed))
        nearest.typed = pfw_bytes_after(nearest.typed, strlen("args."));
    for (size_t row = 0; row < keys->row_count; row++) {
        pfw_bytes key = pfw_texts_get(keys->texts, keys->columns[0].cells[row]);

        if (pfw_bytes_is(key, wanted))
            return true;
        pfw_suggestions_offer(&nearest, key);
    }

    char *prefix = strndup(field.name, (size_t)(wanted - field.name));

    nearest.prefix = prefix;
    pfw_suggestions_write(advice, &nearest);
    free(prefix);
    return false;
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
