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
    pfw_put_string(out, fact->json);
}

void pfw_fact_get(pfw_cursor *in, pfw_fact *fact)
{
    fact->record = pfw_get_string(in);
    fact->pid = pfw_get_signed(in);
    fact->tid = pfw_get_signed(in);
    fact->host = pfw_get_string(in);
    fact->name = pfw_get_string(in);
    fact->value = pfw_get_string(in);
    fact->json = pfw_get_string(in);
}

void pfw_batch_clear(pfw_batch *batch)
{
    batch->rows = 0;
    batch->file_runs.count = 0;
    batch->aggregated.count = 0;
    pfw_dictionary_clear(&batch->series_keys);
    batch->file_references.count = 0;
    pfw_arena_clear(&batch->file_storage);
    pfw_arguments_clear(&batch->arguments);
    batch->marks.count = 0;

    batch->declared_hashes.length = 0;
    batch->declared_names.length = 0;
    batch->facts.length = 0;
    batch->process_facts.length = 0;
    pfw_time_units_clear(&batch->units);
    batch->changed_units = false;

    batch->lines = 0;
    batch->has_records = false;
    batch->has_quoted = false;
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
    free(batch->file_runs.items);
    free(batch->aggregated.items);
    pfw_dictionary_free(&batch->series_keys);
    free(batch->file_references.items);
    pfw_arena_free(&batch->file_storage);
    pfw_arguments_free(&batch->arguments);
    free(batch->marks.items);

    pfw_buffer_free(&batch->declared_hashes);
    pfw_buffer_free(&batch->declared_names);
    pfw_buffer_free(&batch->facts);
    pfw_buffer_free(&batch->process_facts);
    pfw_time_units_free(&batch->units);
    free(batch->skipped.items);
}

pfw_status pfw_batch_status(const pfw_batch *batch, pfw_error *error)
{
    bool failed = batch->failed || batch->arguments.failed || batch->arguments.scratch.failed ||
                  batch->declared_hashes.failed || batch->declared_names.failed ||
                  batch->facts.failed || batch->process_facts.failed;

    return failed ? pfw_fail_memory(error) : PFW_OK;
}

pfw_series pfw_batch_series(const pfw_batch *batch, size_t id)
{
    pfw_cursor in = pfw_cursor_over(batch->series_keys.keys.items[id]);
    pfw_series series;

    pfw_series_get(&in, &series);
    return series;
}

static bool is_reference(const pfw_batch *batch, uint32_t file, char mark, pfw_bytes text)
{
    if (file >= batch->file_references.count)
        return false;

    pfw_bytes known = batch->file_references.items[file];
    return known.length == text.length + 1 && known.data[0] == mark &&
           memcmp(known.data + 1, text.data, text.length) == 0;
}

static bool add_reference(pfw_batch *batch, char mark, pfw_bytes text)
{
    char *reference = pfw_arena_room(&batch->file_storage, text.length + 1, 1);

    if (!reference)
        return false;
    reference[0] = mark;
    memcpy(reference + 1, text.data, text.length);
    return PFW_PUSH(batch->file_references, (pfw_bytes){reference, text.length + 1});
}

void pfw_batch_turn_to_file(pfw_batch *batch, char mark, pfw_bytes text)
{
    uint32_t *recent = &batch->recent_files[pfw_hash(text, 0) % PFW_RECENT_FILES];
    size_t runs = batch->file_runs.count;

    if (!is_reference(batch, *recent, mark, text)) {
        *recent = (uint32_t)batch->file_references.count;
        batch->failed |= !add_reference(batch, mark, text);
    }
    if (!runs || batch->file_runs.items[runs - 1].file != *recent)
        batch->failed |= !PFW_PUSH(batch->file_runs, (pfw_file_run){*recent, 0});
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

    if (!batch->failed)
        batch->capacity = capacity;
    return !batch->failed;
}
