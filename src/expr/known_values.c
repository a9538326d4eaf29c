#include "expr/known_values.h"

#include "index/format/head.h"
#include "index/format/summary.h"
#include "model/run.h"
#include "trace/arguments.h"

/* Neighbours with equal sets of names mostly share one, which is then passed over. */
static bool visit_set(pfw_bytes names, const char **last, pfw_name_visitor *visit, void *context)
{
    if (names.data == *last)
        return false;
    *last = names.data;
    for (pfw_wire in = pfw_wire_over(names); in.left;) {
        pfw_bytes cat = pfw_get_string(&in);

        if (visit(context, cat, pfw_get_string(&in)))
            return true;
    }
    return false;
}

bool pfw_run_visit_names(const pfw_run *run, pfw_name_visitor *visit, void *context)
{
    const pfw_index *index = &run->index;
    const char *last = NULL;

    for (size_t at = 0; at < index->page_count; at++) {
        if (visit_set(index->pages[at].names, &last, visit, context))
            return true;
    }
    for (size_t trace = 0; !index->page_count && trace < index->traces.count; trace++) {
        const pfw_trace_record *record = pfw_run_record(run, trace);

        for (size_t at = 0; at < record->extent_count; at++) {
            if (visit_set(record->extents[at].names, &last, visit, context))
                return true;
        }
    }
    return false;
}

typedef struct {
    bool is_cat;
    pfw_bytes wanted;
    pfw_suggestions *nearest;
} value_search;

static bool is_wanted(void *context, pfw_bytes cat, pfw_bytes name)
{
    const value_search *search = context;

    return pfw_bytes_equal(search->wanted, search->is_cat ? cat : name);
}

bool pfw_run_knows_value(const pfw_run *run, pfw_field_id field, pfw_bytes value)
{
    return pfw_run_visit_names(run, is_wanted,
                               &(value_search){field == PFW_FIELD_CAT, .wanted = value});
}

static bool offer(void *context, pfw_bytes cat, pfw_bytes name)
{
    const value_search *search = context;

    pfw_suggestions_offer(search->nearest, search->is_cat ? cat : name);
    return false;
}

void pfw_run_suggest_value(const pfw_run *run, pfw_field_id field, pfw_suggestions *nearest)
{
    pfw_run_visit_names(run, offer, &(value_search){field == PFW_FIELD_CAT, .nearest = nearest});
}

typedef struct {
    pfw_bytes key;
    pfw_head head;
    pfw_arena storage;
    bool has_numbers;
    bool has_texts;
} argument_search;

static pfw_status search_summary(argument_search *search, pfw_bytes bytes, uint32_t id)
{
    const pfw_head *head = &search->head;
    pfw_wire in = pfw_wire_over(bytes);

    for (pfw_stored_series next; pfw_stored_series_next(&in, head->series.count, &next);) {
        pfw_series_summary summary;

        pfw_arena_clear(&search->storage);
        PFW_TRY(pfw_series_summary_get(&summary, &next, head->series.items[next.series].flags, id,
                                       &search->storage));

        const pfw_column_summary *column = pfw_summary_column(&summary, id);
        search->has_numbers |= column && column->numbers.least <= column->numbers.most;
        search->has_texts |= column && column->flags & PFW_COLUMN_HAS_WORDS;
    }
    return in.failed ? PFW_DAMAGED : PFW_OK;
}

static pfw_status search_extent(argument_search *search, const pfw_extent *extent, pfw_error *error)
{
    pfw_node root = {0};

    PFW_TRY(pfw_head_read(&search->head, extent, error));

    pfw_wire nodes = pfw_node_list_over(search->head.root).nodes;
    uint32_t id = pfw_head_column(&search->head, search->key);

    if (id == PFW_NO_ID)
        return PFW_OK;
    pfw_node_get(&nodes, &root);
    return pfw_extent_explain(extent,
                              nodes.failed ? PFW_DAMAGED : search_summary(search, root.summary, id),
                              "summary", error);
}

static pfw_status search_run(argument_search *search, const pfw_run *run, pfw_error *error)
{
    for (size_t trace = 0; trace < run->index.traces.count && !search->has_texts; trace++) {
        PFW_TRY(pfw_run_load(run, trace, error));

        const pfw_trace_record *record = pfw_run_record(run, trace);

        for (size_t at = 0; at < record->extent_count && !search->has_texts; at++)
            PFW_TRY(search_extent(search, &record->extents[at], error));
    }
    return PFW_OK;
}

pfw_status pfw_run_argument_is_numeric(const pfw_run *run, pfw_bytes key, bool *is_numeric,
                                       pfw_error *error)
{
    argument_search search = {.key = key, .has_texts = pfw_is_hash_key(key.data)};
    pfw_status status = search_run(&search, run, error);

    *is_numeric = search.has_numbers && !search.has_texts;
    pfw_head_free(&search.head);
    pfw_arena_free(&search.storage);
    return status;
}
