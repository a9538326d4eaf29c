#include "gzip/file_lines.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/cancel.h"
#include "gzip/framing.h"

enum {
    READ_BYTES = 256 << 10,
    MOST_LINE_BYTES = 1 << 20,
};

void pfw_file_lines_open(pfw_file_lines *lines, const char *path, uint64_t size)
{
    pfw_source *source = &lines->stream.source;

    *lines = (pfw_file_lines){0};
    pfw_source_reset(source, open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), path, size);
    if (source->descriptor < 0)
        pfw_source_fail(source, PFW_SYSTEM);
}

void pfw_file_lines_close(pfw_file_lines *lines)
{
    if (lines->stream.source.descriptor >= 0)
        close(lines->stream.source.descriptor);
    pfw_stream_free(&lines->stream);
    pfw_buffer_free(&lines->text);
}

pfw_status pfw_file_lines_rewind(pfw_file_lines *lines, pfw_error *error)
{
    pfw_source *source = &lines->stream.source;
    pfw_point start = {.kind = pfw_source_is_gzip(source) ? PFW_POINT_MEMBER : PFW_POINT_PLAIN};

    lines->text.length = lines->next = 0;
    lines->has_ended = false;
    if (!pfw_buffer_room(&lines->text, READ_BYTES))
        return pfw_fail_memory(error);

    pfw_status status = pfw_stream_seek(&lines->stream, &start, error);
    return source->failure == PFW_OK ? status : PFW_OK;
}

static void read_more(pfw_file_lines *lines)
{
    pfw_buffer *text = &lines->text;
    size_t made = 0;

    text->length -= lines->next;
    memmove(text->data, text->data + lines->next, text->length);
    lines->next = 0;

    char *room = pfw_buffer_room(text, READ_BYTES);
    if (!room)
        pfw_source_fail(&lines->stream.source, PFW_NO_MEMORY);
    lines->has_ended = lines->stream.source.failure != PFW_OK ||
                       pfw_stream_read(&lines->stream, room, READ_BYTES, &made) == PFW_STREAM_END;
    text->length += made;
}

pfw_status pfw_file_lines_next(pfw_file_lines *lines, const pfw_run_options *options,
                               pfw_bytes *line, pfw_error *error)
{
    for (size_t searched = 0;; searched = line->length) {
        *line = pfw_bytes_after(pfw_buffer_bytes(&lines->text), lines->next);
        line->length = PFW_MIN(line->length, (size_t)MOST_LINE_BYTES);

        const char *newline = memchr(line->data + searched, '\n', line->length - searched);
        if (newline)
            line->length = (size_t)(newline + 1 - line->data);
        if (newline || line->length == MOST_LINE_BYTES || lines->has_ended)
            break;
        PFW_TRY(pfw_check_cancelled(options, error));
        read_more(lines);
    }
    lines->next += line->length;
    return PFW_OK;
}
