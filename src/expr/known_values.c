#include "expr/known_values.h"

#include "index/format/head.h"
#include "index/format/summary.h"
#include "model/run.h"
#include "trace/arguments.h"

/* Returns true to end the walk. */
typedef bool value_visitor(void *context, pfw_bytes value);

static bool visit_names(pfw_bytes names, pfw_field_id field, value_visitor *visit, void *context)
{
    for (pfw_wire in = pfw_wire_over(names); in.left;) {
        pfw_bytes cat = pfw_get_string(&in);
        pfw_bytes name = pfw_get_string(&in);

        if (visit(context, field == PFW_FIELD_CAT ? cat : name))
            return true;
    }
    return false;
}

static bool visit_pages(const pfw_index *index, pfw_field_id field, value_visitor *visit,
                        void *context)
{
    for (size_t at = 0; at < index->page_count; at++) {
        pfw_bytes names = index->pages[at].names;

        if ((!at || names.data != index->pages[at - 1].names.data) &&
            visit_names(names, field, visit, context))
            return true;
    }
    return false;
}

static bool visit_values(const pfw_run *run, pfw_field_id field, value_visitor *visit,
                         void *context)
{
    const char *last_names = NULL;

    if (run->index.page_count)
        return visit_pages(&run->index, field, visit, context);
    for (size_t trace = 0; trace < run->index.traces.count; trace++) {
        const pfw_trace_record *record = pfw_run_record(run, trace);

        for (size_t at = 0; at < record->extent_count; at++) {
            pfw_bytes names = record->extents[at].names;

            if (names.data != last_names && visit_names(names, field, visit, context))
                return true;
            last_names = names.data;
        }
    }
    return false;
}

static bool is_wanted(void *wanted, pfw_bytes value)
{
    return pfw_bytes_equal(*(const pfw_bytes *)wanted, value);
}

bool pfw_run_knows_value(const pfw_run *run, pfw_field_id field, pfw_bytes value)
{
    return visit_values(run, field, is_wanted, &value);
}

static bool offer(void *nearest, pfw_bytes value)
{
    pfw_suggestions_offer(nearest, value);
    return false;
}

void pfw_run_suggest_value(const pfw_run *run, pfw_field_id field, pfw_suggestions *nearest)
{
    visit_values(run, field, offer, nearest);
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
