#include "trace/batch.h"

enum {
    FIRST_CAPACITY = 1024
};

void pfw_fact_put(pfw_buffer *out, const pfw_fact *fact)
{
    pfw_put_string(out, fact->record);
    pfw_put_signed(out, fact->pid);
    pfw_put_signed(out, fact->tid);
    pfw_put_string(out, fact->host);
    pfw_put_string(out, fact->name);
    pfw_put_string(out, fact->value);
}

void pfw_fact_get(pfw_cursor *in, pfw_fact *fact)
{
    fact->record = pfw_get_string(in);
    fact->pid = pfw_get_signed(in);
    fact->tid = pfw_get_signed(in);
    fact->host = pfw_get_string(in);
    fact->name = pfw_get_string(in);
    fact->value = pfw_get_string(in);
}

void pfw_batch_clear(pfw_batch *batch)
{
    batch->rows = 0;
    batch->size_count = 0;
    batch->file_count = 0;
    batch->aggregated.count = 0;
    pfw_dictionary_clear(&batch->series_keys);
    pfw_dictionary_clear(&batch->file_references);
    pfw_arguments_clear(&batch->arguments);
    batch->marks.count = 0;

    batch->declared_hashes.length = 0;
    batch->declared_names.length = 0;
    batch->facts.length = 0;
    batch->declared_origins_ns.count = 0;
    batch->changed_units = false;

    batch->lines = 0;
    batch->has_records = false;
    batch->skipped.count = 0;
    batch->open_line_is_cut = false;
    batch->open_line_counted = false;
}

void pfw_batch_free(pfw_batch *batch)
{
    free(batch->series);
    free(batch->tid);
    free(batch->ts_ns);
    free(batch->dur_ns);
    free(batch->sizes);
    free(batch->files);
    free(batch->aggregated.items);
    pfw_dictionary_free(&batch->series_keys);
    pfw_dictionary_free(&batch->file_references);
    pfw_arguments_free(&batch->arguments);
    free(batch->marks.items);

    pfw_buffer_free(&batch->declared_hashes);
    pfw_buffer_free(&batch->declared_names);
    pfw_buffer_free(&batch->facts);
    free(batch->declared_origins_ns.items);
    free(batch->units.by_pid.items);
    free(batch->skipped.items);
}

pfw_status pfw_batch_status(const pfw_batch *batch, pfw_error *error)
{
    bool failed = batch->failed || batch->arguments.failed || batch->arguments.scratch.failed ||
                  batch->declared_hashes.failed || batch->declared_names.failed ||
                  batch->facts.failed;

    return failed ? pfw_fail_memory(error) : PFW_OK;
}

static void *resized(pfw_batch *batch, void *column, size_t bytes)
{
    void *larger = realloc(column, bytes);

    batch->failed |= !larger;
    return larger ? larger : column;
}

bool pfw_batch_grow(pfw_batch *batch)
{
    size_t capacity = batch->capacity ? batch->capacity * 2 : FIRST_CAPACITY;

    batch->series = resized(batch, batch->series, capacity * sizeof *batch->series);
    batch->tid = resized(batch, batch->tid, capacity * sizeof *batch->tid);
    batch->ts_ns = resized(batch, batch->ts_ns, capacity * sizeof *batch->ts_ns);
    batch->dur_ns = resized(batch, batch->dur_ns, capacity * sizeof *batch->dur_ns);
    batch->sizes = resized(batch, batch->sizes, capacity * sizeof *batch->sizes);
    batch->files = resized(batch, batch->files, capacity * sizeof *batch->files);

    if (!batch->failed)
        batch->capacity = capacity;
    return !batch->failed;
}
