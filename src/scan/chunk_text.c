/* Reads the lines of a chunk's rows from the trace, inflating no further than the last of them. */
#include <fcntl.h>
#include <unistd.h>

#include "model/run.h"
#include "scan/chunk_reader.h"
#include "trace/line.h"

enum {
    INFLATE_MARGIN_BYTES = 16 << 10,
    SHORTEST_SPELLING = 3, /* fewer digits than this are in every time stamp */
};

static pfw_status open_trace(pfw_chunk_reader *reader, pfw_error *error)
{
    const pfw_extent_view *view = reader->judge.view;

    if (reader->open_trace == view->trace + 1)
        return PFW_OK;
    if (reader->open_trace)
        close(reader->descriptor);
    reader->open_trace = 0;

    const char *path = pfw_run_trace_path(view->run, view->trace, &reader->path);
    if (!path)
        return pfw_fail_memory(error);
    reader->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (reader->descriptor < 0) {
        pfw_error_format_errno(error, "%s", path);
        return PFW_CHANGED;
    }
    reader->open_trace = view->trace + 1;
    return PFW_OK;
}

static pfw_status seek(pfw_chunk_reader *reader, pfw_error *error)
{
    const pfw_node *node = reader->judge.node;

    if (!reader->fetcher) {
        reader->fetcher = pfw_fetcher_open();
        reader->kernels = pfw_kernels_choose();
    }
    if (!reader->fetcher || !PFW_SCRATCH(reader, reader->chunk.line_ends, node->lines))
        return pfw_fail_memory(error);

    PFW_TRY(pfw_chunk_line_of(reader, error));
    PFW_TRY(open_trace(reader, error));
    PFW_TRY(pfw_judge_read(&reader->judge, node->window, &reader->window, error));
    reader->judge.stats.inflated_chunks++;
    return pfw_fetcher_seek(reader->fetcher, reader->descriptor, reader->path.data, &node->place,
                            pfw_buffer_bytes(&reader->window), error);
}

/* Inflates about as much as the lines still wanted should take, and finds their ends. */
static pfw_status read_on(pfw_chunk_reader *reader, size_t lines, pfw_error *error)
{
    const pfw_node *node = reader->judge.node;
    pfw_chunk_state *chunk = &reader->chunk;
    size_t before = chunk->text.length;
    size_t from = chunk->lines_split ? chunk->line_ends[chunk->lines_split - 1] : 0;
    size_t guess = from + (lines - chunk->lines_split) * node->place.text_length / node->lines;

    if (before < node->place.text_length)
        PFW_TRY(pfw_fetcher_read(reader->fetcher,
                                 PFW_MAX(guess, before + before / 8) + INFLATE_MARGIN_BYTES,
                                 &chunk->text, error));
    reader->judge.stats.inflated_bytes += chunk->text.length - before;
    chunk->lines_split += reader->kernels->split(
        chunk->text, from, chunk->line_ends + chunk->lines_split, lines - chunk->lines_split);

    if (chunk->lines_split < lines && chunk->text.length >= node->place.text_length)
        chunk->line_ends[chunk->lines_split++] = (uint32_t)chunk->text.length; /* an open line */
    return PFW_OK;
}

static pfw_status load_text(pfw_chunk_reader *reader, pfw_row_set set, pfw_error *error)
{
    pfw_chunk_state *chunk = &reader->chunk;
    size_t lines = 0;

    if (set.count && !chunk->line_ends)
        PFW_TRY(seek(reader, error));
    for (size_t at = 0; at < set.count; at++)
        lines = PFW_MAX(lines, (size_t)chunk->line_of[pfw_row_at(set, at)] + 1);
    if (lines > reader->judge.node->lines)
        return pfw_fail_extent(error, reader->judge.view->head.extent, "line number");

    while (chunk->lines_split < lines)
        PFW_TRY(read_on(reader, lines, error));
    return PFW_OK;
}

/* From the start of a row's record to the end of its line. */
static inline pfw_bytes rest_of_line(const pfw_chunk_state *chunk, uint32_t row)
{
    uint32_t line = chunk->line_of[row];
    size_t end = chunk->line_ends[line];
    size_t start = line ? chunk->line_ends[line - 1] : 0;

    start = PFW_MIN(start + (chunk->start_of[row] ? chunk->start_of[row] - 1 : 0), end);
    return (pfw_bytes){chunk->text.data + start, end - start};
}

static pfw_status scan_record(pfw_chunk_reader *reader, pfw_bytes text, pfw_error *error)
{
    pfw_json_result result = pfw_json_scan(&reader->json, text);

    if (result == PFW_JSON_NO_MEMORY)
        return pfw_fail_memory(error);
    if (result != PFW_JSON_SCANNED)
        return pfw_fail_extent(error, reader->judge.view->head.extent, "place of a record");
    return PFW_OK;
}

/* Gives what stands in reader->unescaped a life as long as the chunk's. */
static pfw_status keep_unescaped(pfw_chunk_reader *reader, pfw_bytes *text, pfw_error *error)
{
    *text = pfw_buffer_bytes(&reader->unescaped);
    text->data = pfw_arena_copy(&reader->scratch, *text);
    return text->data && !reader->unescaped.failed ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status cut_out_record(pfw_chunk_reader *reader, pfw_bytes *text, pfw_error *error)
{
    PFW_TRY(scan_record(reader, *text, error));
    text->length = reader->json.length;
    if (!reader->json.needs_repair)
        return PFW_OK;

    reader->unescaped.length = 0;
    pfw_json_repair(&reader->unescaped, *text);
    return keep_unescaped(reader, text, error);
}

pfw_status pfw_chunk_lines(pfw_chunk_reader *reader, pfw_row_set set, pfw_bytes *lines,
                           pfw_error *error)
{
    PFW_TRY(load_text(reader, set, error));
    for (size_t at = 0; at < set.count; at++) {
        uint32_t row = pfw_row_at(set, at);

        lines[at] = pfw_line_trim(rest_of_line(&reader->chunk, row));
        if (reader->chunk.start_of[row])
            PFW_TRY(cut_out_record(reader, &lines[at], error));
    }
    return PFW_OK;
}

static pfw_status read_argument(pfw_chunk_reader *reader, pfw_bytes record, pfw_bytes key,
                                pfw_bytes *text, pfw_error *error)
{
    const pfw_json *json = &reader->json;

    PFW_TRY(scan_record(reader, record, error));

    const pfw_json_node *arguments = pfw_json_member(json, json->nodes.items, PFW_LITERAL("args"));
    const pfw_json_node *node = pfw_argument_find(json, arguments, key, &reader->unescaped);
    if (node && node->type != PFW_JSON_NULL)
        *text = pfw_node_text(node, &reader->unescaped);
    if (text->data && text->data == reader->unescaped.data)
        return keep_unescaped(reader, text, error);
    return pfw_buffer_status(&reader->unescaped, error);
}

/* A search that only moves forward, so that each byte is passed once. */
typedef struct {
    pfw_bytes needle;  /* empty is found everywhere */
    const char *found; /* the next place, or the end of the text */
} sweep;

static inline bool is_in(const pfw_chunk_reader *reader, sweep *search, pfw_bytes record)
{
    if (!search->needle.length)
        return true;
    if (!search->found || search->found < record.data) {
        pfw_bytes text = reader->chunk.text;
        pfw_bytes rest = pfw_bytes_after(text, (size_t)(record.data - text.data));
        const char *found = reader->kernels->find(rest, search->needle);

        search->found = found ? found : text.data + text.length;
    }
    return search->found < record.data + record.length;
}

/* What a line must hold if it has the key: its last word, and the closing quote. */
static pfw_bytes needle_for(pfw_chunk_reader *reader, pfw_bytes key)
{
    const char *dot = memrchr(key.data, '.', key.length);
    pfw_bytes word = dot ? pfw_bytes_after(key, (size_t)(dot + 1 - key.data)) : key;
    char *needle = pfw_arena_copy(&reader->scratch, word);

    if (!needle)
        return word;
    needle[word.length] = '"';
    return (pfw_bytes){needle, word.length + 1};
}

pfw_status pfw_chunk_argument(pfw_chunk_reader *reader, pfw_row_set set, pfw_bytes key,
                              pfw_bytes spelling, pfw_bytes *texts, pfw_error *error)
{
    const pfw_argument_entry *argument =
        pfw_summary_argument(&reader->judge.summary, pfw_extent_view_key(reader->judge.view, key));
    sweep for_key = {0};
    sweep for_value = {0};

    memset(texts, 0, set.count * sizeof *texts);
    if (!argument)
        return PFW_OK;
    if (!(argument->flags & PFW_ARGUMENT_RESPELT)) {
        for_key.needle = needle_for(reader, key);
        if (spelling.length >= SHORTEST_SPELLING)
            for_value.needle = spelling;
    }

    PFW_TRY(load_text(reader, set, error));
    for (size_t at = 0; at < set.count; at++) {
        pfw_bytes record = rest_of_line(&reader->chunk, pfw_row_at(set, at));

        if (is_in(reader, &for_value, record) && is_in(reader, &for_key, record))
            PFW_TRY(read_argument(reader, record, key, &texts[at], error));
    }
    return PFW_OK;
}
