#include "query/known_values.h"

#include "base/parallel.h"
#include "query/run.h"
#include "trace/batch.h"

typedef struct {
    pfw_head head;
    pfw_codec codec;
    pfw_buffer table;
    const char *last_names; /* a set of names that is known to lack the value */
} searcher;

/* Each of its functions returns PFW_END on finding the value. */
typedef struct {
    pfw_run *run;
    pfw_field_id field;
    pfw_bytes value;
    searcher *searchers;
} search;

static bool is_plain_value(const search *wanted, pfw_bytes reference)
{
    return reference.length && reference.data[0] == PFW_REFERENCE_PLAIN &&
           pfw_bytes_equal(pfw_bytes_after(reference, 1), wanted->value);
}

static pfw_status search_names(const search *wanted, searcher *own, const pfw_extent *extent)
{
    if (extent->names.data == own->last_names)
        return PFW_OK;
    own->last_names = extent->names.data;

    for (pfw_cursor in = pfw_cursor_over(extent->names); in.left;) {
        pfw_bytes cat = pfw_get_string(&in);
        pfw_bytes name = pfw_get_string(&in);

        if (pfw_bytes_equal(wanted->field == PFW_FIELD_CAT ? cat : name, wanted->value))
            return PFW_END;
    }
    return PFW_OK;
}

static pfw_status search_hosts(const search *wanted, searcher *own, pfw_error *error)
{
    for (size_t at = 0; at < own->head.series.count; at++) {
        if (is_plain_value(wanted, own->head.series.items[at].host))
            return PFW_END;
    }

    PFW_TRY(pfw_head_table(&own->head, PFW_TABLE_FACTS, &own->codec, &own->table, error));
    for (pfw_cursor in = pfw_cursor_over(pfw_buffer_bytes(&own->table)); in.left;) {
        pfw_fact fact;

        pfw_fact_get(&in, &fact);
        if (pfw_bytes_is(fact.record, "HH") && pfw_bytes_equal(fact.name, wanted->value))
            return PFW_END;
    }
    return PFW_OK;
}

static pfw_status search_files(const search *wanted, searcher *own, pfw_extent_table table,
                               pfw_error *error)
{
    PFW_TRY(pfw_head_table(&own->head, table, &own->codec, &own->table, error));
    for (pfw_cursor in = pfw_cursor_over(pfw_buffer_bytes(&own->table)); in.left;) {
        pfw_bytes text = pfw_get_string(&in);

        if (table == PFW_TABLE_FILES ? is_plain_value(wanted, text)
                                     : pfw_bytes_equal(text, wanted->value))
            return PFW_END;
    }
    return PFW_OK;
}

static pfw_status search_extent(const search *wanted, searcher *own, const pfw_extent *extent,
                                pfw_error *error)
{
    if (wanted->field == PFW_FIELD_NAME || wanted->field == PFW_FIELD_CAT)
        return search_names(wanted, own, extent);

    PFW_TRY(pfw_head_read(&own->head, extent, error));
    if (wanted->field == PFW_FIELD_HOST)
        return search_hosts(wanted, own, error);
    PFW_TRY(search_files(wanted, own, PFW_TABLE_DECLARED_NAMES, error));
    return search_files(wanted, own, PFW_TABLE_FILES, error);
}

static pfw_status search_trace(void *context, const pfw_task *task, pfw_error *error)
{
    const search *wanted = context;
    const pfw_trace_record *record = pfw_run_record(wanted->run, task->item);

    if (wanted->field == PFW_FIELD_TRACE) {
        pfw_cell cell = pfw_run_trace_cell(wanted->run, task->item);

        if (cell == PFW_MISSING)
            return pfw_fail_memory(error);
        return pfw_bytes_equal(pfw_texts_get(wanted->run->texts, cell), wanted->value) ? PFW_END
                                                                                       : PFW_OK;
    }
    for (size_t at = 0; at < record->extent_count; at++)
        PFW_TRY(
            search_extent(wanted, &wanted->searchers[task->worker], &record->extents[at], error));
    return PFW_OK;
}

pfw_status pfw_run_knows_value(pfw_run *run, pfw_field_id field, pfw_bytes value, bool *is_known,
                               pfw_error *error)
{
    unsigned threads = field == PFW_FIELD_FILE ? run->options.threads : 1;
    search wanted = {run, field, value, calloc(threads, sizeof(searcher))};

    if (!wanted.searchers)
        return pfw_fail_memory(error);

    pfw_status status =
        pfw_parallel(threads, run->index.traces.count, search_trace, &wanted, error);
    for (unsigned at = 0; at < threads; at++) {
        pfw_head_free(&wanted.searchers[at].head);
        pfw_codec_free(&wanted.searchers[at].codec);
        pfw_buffer_free(&wanted.searchers[at].table);
    }
    free(wanted.searchers);

    *is_known = status == PFW_END;
    return status == PFW_END ? PFW_OK : status;
}

static void offer_names(pfw_bytes names, pfw_field_id field, pfw_suggestions *nearest)
{
    for (pfw_cursor in = pfw_cursor_over(names); in.left;) {
        pfw_bytes cat = pfw_get_string(&in);
        pfw_bytes name = pfw_get_string(&in);

        pfw_suggestions_offer(nearest, field == PFW_FIELD_CAT ? cat : name);
    }
}

void pfw_run_suggest_value(const pfw_run *run, pfw_field_id field, pfw_suggestions *nearest)
{
    const char *last_names = NULL;

    for (size_t trace = 0; trace < run->index.traces.count; trace++) {
        const pfw_trace_record *record = pfw_run_record(run, trace);

        for (size_t at = 0; at < record->extent_count; at++) {
            if (record->extents[at].names.data != last_names)
                offer_names(record->extents[at].names, field, nearest);
            last_names = record->extents[at].names.data;
        }
    }
}
