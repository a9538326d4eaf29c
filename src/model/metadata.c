#include "model/metadata.h"

#include "base/dictionary.h"
#include "base/table.h"
#include "model/run.h"

pfw_status pfw_run_hash_name(pfw_run *run, pfw_cell trace, pfw_bytes hash, pfw_bytes *name,
                             pfw_error *error)
{
    pfw_cell cell;

    PFW_TRY(pfw_names_find(run->names, pfw_run_trace_of(run, trace), hash, &cell, error));
    *name = cell == PFW_MISSING ? PFW_LITERAL("") : pfw_texts_get(run->texts, cell);
    return PFW_OK;
}

typedef pfw_status table_filler(pfw_run *run, pfw_table *table, pfw_error *error);

static pfw_status make_table(pfw_run *run, const pfw_column *columns, size_t column_count,
                             table_filler *fill, pfw_table **made, pfw_error *error)
{
    pfw_table *table = pfw_table_open(run->texts, columns, column_count);
    pfw_status status = table ? fill(run, table, error) : pfw_fail_memory(error);

    if (status != PFW_OK)
        pfw_table_close(table);
    *made = status == PFW_OK ? table : NULL;
    return status;
}

static pfw_cell integer_or_missing(int64_t value)
{
    return pfw_cell_is_integer(value) ? value : PFW_MISSING;
}

static pfw_status add_facts(pfw_run *run, size_t trace, pfw_bytes facts, pfw_table *table,
                            pfw_error *error)
{
    enum {
        TEXT_COLUMNS = PFW_METADATA_RANK - PFW_METADATA_RECORD
    };
    pfw_cell trace_cell = pfw_run_trace_cell(run, trace);

    for (pfw_wire in = pfw_wire_over(facts); in.left;) {
        pfw_fact fact;

        pfw_fact_get(&in, &fact);
        pfw_producer process = {trace, integer_or_missing(fact.pid), .reference = fact.host};
        PFW_TRY(pfw_run_identify(run, &process, true, error));

        pfw_bytes texts[TEXT_COLUMNS] = {fact.record, fact.name, fact.value, fact.json};
        pfw_cell cells[PFW_METADATA_COLUMNS] = {
            trace_cell, process.host, process.pid,
            integer_or_missing(fact.tid), [PFW_METADATA_RANK] = process.rank};

        PFW_TRY(pfw_run_name_process(run, &process, &cells[PFW_METADATA_PROCESS], error));
        if (trace_cell == PFW_MISSING ||
            !pfw_texts_add_many(run->texts, texts, TEXT_COLUMNS, cells + PFW_METADATA_RECORD) ||
            !pfw_table_add_row(table, cells))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

static pfw_status fill_metadata(pfw_run *run, pfw_table *table, pfw_error *error)
{
    pfw_codec codec = {0};
    pfw_buffer facts = {0};
    pfw_status status = pfw_run_load_all(run, error);

    for (size_t trace = 0; status == PFW_OK && trace < run->index.traces.count; trace++) {
        status = pfw_run_trace_table(run, trace, PFW_TABLE_FACTS, &codec, &facts, error);
        if (status == PFW_OK)
            status = add_facts(run, trace, pfw_buffer_bytes(&facts), table, error);
    }
    pfw_codec_free(&codec);
    pfw_buffer_free(&facts);
    return status;
}

pfw_status pfw_run_metadata(pfw_run *run, pfw_table **table, pfw_error *error)
{
    static const pfw_column columns[] = {
        {.name = "trace", .type = PFW_TYPE_TEXT},  {.name = "host", .type = PFW_TYPE_TEXT},
        {.name = "pid", .type = PFW_TYPE_ID},      {.name = "tid", .type = PFW_TYPE_ID},
        {.name = "record", .type = PFW_TYPE_TEXT}, {.name = "name", .type = PFW_TYPE_TEXT},
        {.name = "value", .type = PFW_TYPE_TEXT},  {.name = "json", .type = PFW_TYPE_TEXT},
        {.name = "rank", .type = PFW_TYPE_ID},     {.name = "process", .type = PFW_TYPE_TEXT},
    };

    return make_table(run, columns, PFW_COUNT_OF(columns), fill_metadata, table, error);
}

static pfw_status gather_keys(const pfw_trace_record *record, pfw_head *head, pfw_dictionary *keys,
                              pfw_error *error)
{
    for (size_t extent = 0; extent < record->extent_count; extent++) {
        PFW_TRY(pfw_head_read(head, &record->extents[extent], error));
        for (size_t at = 0; at < head->keys.count; at++) {
            if (pfw_dictionary_add(keys, head->keys.items[at].name) == PFW_NO_ID)
                return pfw_fail_memory(error);
        }
    }
    return PFW_OK;
}

static int in_byte_order(const void *a, const void *b)
{
    return pfw_bytes_compare(*(const pfw_bytes *)a, *(const pfw_bytes *)b);
}

static pfw_status fill_keys(pfw_run *run, pfw_table *table, pfw_error *error)
{
    pfw_head head = {0};
    pfw_dictionary keys = {0};
    pfw_status status = pfw_run_load_all(run, error);

    for (size_t trace = 0; status == PFW_OK && trace < run->index.traces.count; trace++)
        status = gather_keys(pfw_run_record(run, trace), &head, &keys, error);

    size_t count = keys.keys.count;
    if (status == PFW_OK && count) {
        qsort(keys.keys.items, count, sizeof(pfw_bytes), in_byte_order);
        if (pfw_table_reserve(table, count) &&
            pfw_texts_add_many(run->texts, keys.keys.items, count, table->columns[0].cells))
            table->row_count = count;
        else
            status = pfw_fail_memory(error);
    }
    pfw_head_free(&head);
    pfw_dictionary_free(&keys);
    return status;
}

pfw_status pfw_run_argument_keys(pfw_run *run, pfw_table **table, pfw_error *error)
{
    static const pfw_column column = {.name = "key", .type = PFW_TYPE_TEXT};

    return make_table(run, &column, 1, fill_keys, table, error);
}
