#include "trace/parsed.h"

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

void pfw_fact_get(pfw_wire *in, pfw_fact *fact)
{
    fact->record = pfw_get_string(in);
    fact->pid = pfw_get_signed(in);
    fact->tid = pfw_get_signed(in);
    fact->host = pfw_get_string(in);
    fact->name = pfw_get_string(in);
    fact->value = pfw_get_string(in);
    fact->json = pfw_get_string(in);
}

void pfw_parsed_clear(pfw_parsed *parsed)
{
    parsed->rows = 0;
    parsed->file = 0;
    parsed->series_rows.count = 0;
    parsed->aggregated.count = 0;
    pfw_dictionary_clear(&parsed->series_keys);
    parsed->file_references.count = 0;
    pfw_arena_clear(&parsed->file_storage);
    pfw_arguments_clear(&parsed->arguments);
    parsed->marks.count = 0;

    parsed->declared_hashes.length = 0;
    parsed->declared_names.length = 0;
    parsed->facts.length = 0;
    parsed->process_facts.length = 0;
    pfw_time_units_clear(&parsed->units);
    parsed->changed_units = false;

    parsed->lines = 0;
    parsed->has_records = false;
    parsed->has_quoted = false;
    parsed->skipped.count = 0;
    parsed->open_line_is_cut = false;
    parsed->open_line_counted = false;
}

void pfw_parsed_free(pfw_parsed *parsed)
{
    free(parsed->series);
    free(parsed->places);
    free(parsed->series_rows.items);
    free(parsed->tid);
    free(parsed->ts_ns);
    free(parsed->dur_ns);
    free(parsed->sizes);
    free(parsed->files);
    free(parsed->aggregated.items);
    pfw_dictionary_free(&parsed->series_keys);
    free(parsed->file_references.items);
    pfw_arena_free(&parsed->file_storage);
    pfw_arguments_free(&parsed->arguments);
    free(parsed->marks.items);

    pfw_buffer_free(&parsed->declared_hashes);
    pfw_buffer_free(&parsed->declared_names);
    pfw_buffer_free(&parsed->facts);
    pfw_buffer_free(&parsed->process_facts);
    pfw_time_units_free(&parsed->units);
    free(parsed->skipped.items);
}

pfw_status pfw_parsed_status(const pfw_parsed *parsed, pfw_error *error)
{
    bool failed = parsed->failed || parsed->arguments.failed || parsed->arguments.scratch.failed ||
                  parsed->declared_hashes.failed || parsed->declared_names.failed ||
                  parsed->facts.failed || parsed->process_facts.failed;

    return failed ? pfw_fail_memory(error) : PFW_OK;
}

pfw_series pfw_parsed_series(const pfw_parsed *parsed, size_t id)
{
    pfw_wire in = pfw_wire_over(parsed->series_keys.keys.items[id]);
    pfw_series series;

    pfw_series_get(&in, &series);
    return series;
}

static bool is_reference(const pfw_parsed *parsed, uint32_t file, char mark, pfw_bytes text)
{
    if (file >= parsed->file_references.count)
        return false;

    pfw_bytes known = parsed->file_references.items[file];
    return known.data[0] == mark && pfw_bytes_equal(pfw_bytes_after(known, 1), text);
}

static bool add_reference(pfw_parsed *parsed, char mark, pfw_bytes text)
{
    char *reference = pfw_arena_room(&parsed->file_storage, text.length + 1, 1);

    if (!reference)
        return false;
    reference[0] = mark;
    memcpy(reference + 1, text.data, text.length);
    return PFW_PUSH(parsed->file_references, (pfw_bytes){reference, text.length + 1});
}

void pfw_parsed_turn_to_file(pfw_parsed *parsed, char mark, pfw_bytes text)
{
    uint32_t *recent = &parsed->recent_files[pfw_hash(text, 0) % PFW_RECENT_FILES];

    if (!is_reference(parsed, *recent, mark, text)) {
        *recent = (uint32_t)parsed->file_references.count;
        parsed->failed |= !add_reference(parsed, mark, text);
    }
    parsed->file = *recent;
}

static void *resized(pfw_parsed *parsed, void *column, size_t bytes)
{
    void *larger = realloc(column, bytes);

    parsed->failed |= !larger;
    return larger ? larger : column;
}

bool pfw_parsed_grow(pfw_parsed *parsed)
{
    size_t capacity = parsed->capacity ? parsed->capacity * 2 : FIRST_CAPACITY;

    parsed->series = resized(parsed, parsed->series, capacity * sizeof *parsed->series);
    parsed->places = resized(parsed, parsed->places, capacity * sizeof *parsed->places);
    parsed->tid = resized(parsed, parsed->tid, capacity * sizeof *parsed->tid);
    parsed->ts_ns = resized(parsed, parsed->ts_ns, capacity * sizeof *parsed->ts_ns);
    parsed->dur_ns = resized(parsed, parsed->dur_ns, capacity * sizeof *parsed->dur_ns);
    parsed->sizes = resized(parsed, parsed->sizes, capacity * sizeof *parsed->sizes);
    parsed->files = resized(parsed, parsed->files, capacity * sizeof *parsed->files);

    parsed->failed |= capacity > PFW_ROW_MASK + 1;
    if (!parsed->failed)
        parsed->capacity = capacity;
    return !parsed->failed;
}
