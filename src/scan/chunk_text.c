#include "scan/chunk_text.h"

#include <fcntl.h>
#include <unistd.h>

#include "model/run.h"
#include "trace/line.h"

enum {
    INFLATE_MARGIN_BYTES = 16 << 10
};

void pfw_chunk_text_free(pfw_chunk_text *reader)
{
    pfw_fetcher_close(reader->fetcher);
    pfw_buffer_free(&reader->window);
    pfw_buffer_free(&reader->path);
    if (reader->open_trace)
        close(reader->descriptor);
    free(reader->json.nodes.items);
    pfw_buffer_free(&reader->unescaped);
    free(reader->line_ends.items);
}

static pfw_status open_trace(pfw_chunk_text *reader, const pfw_extent_view *view, pfw_error *error)
{
    if (reader->open_trace == view->trace + 1)
        return PFW_OK;
    if (reader->open_trace)
        close(reader->descriptor);
    reader->open_trace = 0;

    const pfw_indexed_trace *trace = &view->context->run->index.traces.items[view->trace];
    const char *path = pfw_run_trace_path(view->context->run, view->trace, &reader->path);
    if (!path)
        return pfw_fail_memory(error);
    reader->descriptor = open(pfw_stored_path(trace->folder, trace->record->name).text,
                              O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (reader->descriptor < 0) {
        pfw_error_format_errno(error, "%s", path);
        return PFW_CHANGED;
    }
    reader->open_trace = view->trace + 1;
    return PFW_OK;
}

static pfw_status seek(pfw_chunk_text *reader, const pfw_extent_view *view, const pfw_node *node,
                       pfw_error *error)
{
    if (!reader->fetcher) {
        reader->fetcher = pfw_fetcher_open();
        reader->kernels = pfw_kernels_choose();
    }
    if (!reader->fetcher || !PFW_RESERVE(reader->line_ends, node->lines))
        return pfw_fail_memory(error);
    reader->extent = view->head.extent;
    reader->node = *node;
    reader->line_ends.count = 0;
    reader->text = (pfw_bytes){0};

    PFW_TRY(open_trace(reader, view, error));
    PFW_TRY(pfw_piece_read(reader->extent, node->window, &reader->window, error));
    return pfw_fetcher_seek(reader->fetcher, reader->descriptor, reader->path.data,
                            &reader->node.place, pfw_buffer_bytes(&reader->window), error);
}

/* Inflates about as much as the lines still wanted should take, and finds their ends. */
static pfw_status read_on(pfw_chunk_text *reader, size_t lines, pfw_error *error)
{
    size_t length = reader->node.place.text_length;
    uint32_t *ends = reader->line_ends.items;
    size_t *split = &reader->line_ends.count;
    size_t before = reader->text.length;
    size_t from = *split ? ends[*split - 1] : 0;
    size_t guess = from + (lines - *split) * length / reader->node.lines;

    if (before < length)
        PFW_TRY(pfw_fetcher_read(reader->fetcher,
                                 PFW_MAX(guess, before + before / 8) + INFLATE_MARGIN_BYTES,
                                 &reader->text, error));
    *split += reader->kernels->split(reader->text, from, ends + *split, lines - *split);

    if (*split < lines && reader->text.length >= length)
        ends[(*split)++] = (uint32_t)reader->text.length; /* an open line */
    return PFW_OK;
}

pfw_status pfw_chunk_text_load(pfw_chunk_text *reader, const pfw_extent_view *view,
                               const pfw_node *node, uint64_t number, size_t lines,
                               pfw_query_stats *stats, pfw_error *error)
{
    if (lines > node->lines)
        return pfw_fail_extent(error, view->head.extent, "line number");
    if (reader->chunk != number + 1) {
        reader->chunk = 0;
        PFW_TRY(seek(reader, view, node, error));
        reader->chunk = number + 1;
        stats->inflated_chunks++;
        stats->index_bytes_read += node->window.length;
    }

    size_t before = reader->text.length;
    while (reader->line_ends.count < lines)
        PFW_TRY(read_on(reader, lines, error));
    stats->inflated_bytes += reader->text.length - before;
    return PFW_OK;
}

/* From the start of a record to the end of its line. */
static inline pfw_bytes rest_of_line(const pfw_chunk_text *reader, uint32_t line, uint32_t start)
{
    size_t end = reader->line_ends.items[line];
    size_t first = line ? reader->line_ends.items[line - 1] : 0;

    first = PFW_MIN(first + (start ? start - 1 : 0), end);
    return (pfw_bytes){reader->text.data + first, end - first};
}

static pfw_status scan_record(pfw_chunk_text *reader, pfw_bytes text, pfw_error *error)
{
    pfw_json_result result = pfw_json_scan(&reader->json, text);

    if (result == PFW_JSON_NO_MEMORY)
        return pfw_fail_memory(error);
    if (result != PFW_JSON_SCANNED)
        return pfw_fail_extent(error, reader->extent, "place of a record");
    return PFW_OK;
}

pfw_status pfw_chunk_text_record(pfw_chunk_text *reader, uint32_t line, uint32_t start,
                                 pfw_arena *storage, pfw_bytes *record, pfw_error *error)
{
    *record = pfw_line_trim(rest_of_line(reader, line, start));
    if (!start)
        return PFW_OK;
    PFW_TRY(scan_record(reader, *record, error));
    record->length = reader->json.length;
    if (!reader->json.needs_repair)
        return PFW_OK;

    reader->unescaped.length = 0;
    pfw_json_repair(&reader->unescaped, *record);
    *record = pfw_buffer_bytes(&reader->unescaped);
    record->data = pfw_arena_copy(storage, *record);
    return record->data && !reader->unescaped.failed ? PFW_OK : pfw_fail_memory(error);
}

pfw_status pfw_chunk_text_argument(pfw_chunk_text *reader, uint32_t line, uint32_t start,
                                   pfw_bytes key, pfw_bytes *text, pfw_error *error)
{
    const pfw_json *json = &reader->json;

    PFW_TRY(scan_record(reader, rest_of_line(reader, line, start), error));

    const pfw_json_node *arguments = pfw_json_member(json, json->nodes.items, PFW_LITERAL("args"));
    const pfw_json_node *node = pfw_argument_find(json, arguments, key, &reader->unescaped);

    *text = node && node->type != PFW_JSON_NULL ? pfw_node_text(node, &reader->unescaped)
                                                : (pfw_bytes){0};
    return pfw_buffer_status(&reader->unescaped, error);
}
