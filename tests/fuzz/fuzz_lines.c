/* Any text gives the same batch from every fast parser as from the general scanner, both when its
 * shapes are new and when an earlier chunk has taught them. */
#include "base/error.h"
#include "trace/parser.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void put_memory(pfw_buffer *out, const void *items, size_t count, size_t item_size)
{
    pfw_put_string(out, (pfw_bytes){count ? items : "", count * item_size});
}

static void put_dictionary(pfw_buffer *out, const pfw_dictionary *dictionary)
{
    for (size_t id = 0; id < dictionary->keys.count; id++)
        pfw_put_string(out, dictionary->keys.items[id]);
}

static void put_columns(pfw_buffer *out, const pfw_batch *batch)
{
    put_memory(out, batch->series, batch->rows, sizeof *batch->series);
    put_memory(out, batch->tid, batch->rows, sizeof *batch->tid);
    put_memory(out, batch->ts_ns, batch->rows, sizeof *batch->ts_ns);
    put_memory(out, batch->dur_ns, batch->rows, sizeof *batch->dur_ns);
    put_memory(out, batch->sizes, batch->size_count, sizeof *batch->sizes);
    put_memory(out, batch->files, batch->file_count, sizeof *batch->files);
    put_memory(out, batch->aggregated.items, batch->aggregated.count, sizeof(pfw_aggregated));
    put_memory(out, batch->marks.items, batch->marks.count, sizeof(pfw_mark));
    put_dictionary(out, &batch->series_keys);
    put_dictionary(out, &batch->file_references);
}

static void put_other_lines(pfw_buffer *out, const pfw_batch *batch)
{
    put_memory(out, batch->declared_hashes.data, batch->declared_hashes.length, 1);
    put_memory(out, batch->declared_names.data, batch->declared_names.length, 1);
    put_memory(out, batch->facts.data, batch->facts.length, 1);
    pfw_time_units_write(&batch->units, out);
    for (size_t at = 0; at < batch->skipped.count; at++)
        pfw_put_signed(out, batch->skipped.items[at].line);
    pfw_buffer_format(out, "%u %d %d %d", batch->lines, batch->has_records, batch->open_line_is_cut,
                      batch->open_line_counted);
}

static int compare_hashes(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(uint64_t));
}

/* The hashes count as a set: their order and repeats depend on the way through the parser. */
static void put_arguments(pfw_buffer *out, pfw_arguments *arguments)
{
    uint64_t *hashes = arguments->hashes.items;

    put_dictionary(out, &arguments->keys);
    for (size_t key = 0; key < arguments->by_key.count; key++) {
        pfw_put_signed(out, arguments->by_key.items[key].least);
        pfw_put_signed(out, arguments->by_key.items[key].most);
        pfw_put_signed(out, arguments->by_key.items[key].flags);
    }
    if (hashes)
        qsort(hashes, arguments->hashes.count, sizeof *hashes, compare_hashes);
    for (size_t at = 0; hashes && at < arguments->hashes.count; at++) {
        if (at == 0 || hashes[at] != hashes[at - 1])
            put_memory(out, &hashes[at], 1, sizeof *hashes);
    }
}

/* All that two chunks of this text give. */
static pfw_buffer describe(const pfw_kernels *kernels, pfw_bytes text)
{
    pfw_parser *parser = pfw_parser_open(kernels);
    pfw_batch batch = {0};
    pfw_buffer out = {0};
    pfw_error error;

    for (int chunk = 0; chunk < 2; chunk++) {
        if (!parser || pfw_parser_read(parser, text, &batch, &error) != PFW_OK)
            abort();
        put_columns(&out, &batch);
        put_other_lines(&out, &batch);
        put_arguments(&out, &batch.arguments);
    }
    pfw_batch_free(&batch);
    pfw_parser_close(parser);
    return out;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const fast[] = {"portable", "avx2", "neon"};
    char *padded = calloc(1, size + PFW_BUFFER_SLACK);

    if (!padded)
        abort();
    pfw_bytes text = {memcpy(padded, data, size), size};
    pfw_buffer wanted = describe(pfw_kernels_named("general"), text);

    for (size_t at = 0; at < PFW_COUNT_OF(fast); at++) {
        const pfw_kernels *kernels = pfw_kernels_named(fast[at]);
        if (!kernels)
            continue;

        pfw_buffer got = describe(kernels, text);
        if (got.length != wanted.length || memcmp(got.data, wanted.data, got.length) != 0)
            abort();
        pfw_buffer_free(&got);
    }
    pfw_buffer_free(&wanted);
    free(padded);
    return 0;
}
