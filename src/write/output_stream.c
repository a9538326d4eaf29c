#include "write/output_stream.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/endings.h"
#include "base/output_file.h"
#include "base/terminal.h"
#include "model/claims.h"
#include "write/format.h"
#include "write/split.h"

enum {
    LEAST_MEMBER_BYTES = 32 << 10,
    PIPE_BYTES = 1 << 20, /* a whole batch, so that its writer need not wait for the reader */
};

struct pfw_output_stream {
    const pfw_output *output;
    const pfw_run *run;
    bool is_compressed;
    bool is_terminal;
    bool is_closed_by_reader;

    pfw_output_file *file;
    pfw_ordered_writer *writer; /* with that as its one target */
    pfw_buffer escaped;

    pfw_split *split; /* NULL for one file */
};

static pfw_status open_file(pfw_output_stream *stream, pfw_error *error)
{
    const pfw_output *output = stream->output;

    if (!output->path) {
        (void)fcntl(output->descriptor, F_SETPIPE_SZ, PIPE_BYTES);
        return pfw_output_file_borrow(output->descriptor, &stream->file, error);
    }
    if (output->split_bytes) {
        PFW_TRY(pfw_split_open(output, stream->run, &stream->split, error));
        return pfw_split_open_part(stream->split, &stream->file, error);
    }

    if (pfw_output_is_dftracer(output) && pfw_run_would_find(stream->run, output->path))
        return pfw_fail(error, PFW_USAGE, PFW_CLAIMED_PATH, output->path);
    PFW_TRY(pfw_run_check_output(stream->run, output->path, output->force, error));
    return pfw_output_file_open(output->path, &stream->file, error);
}

pfw_status pfw_output_stream_open(const pfw_output *output, const pfw_run *run,
                                  pfw_output_stream **stream, pfw_error *error)
{
    unsigned threads = pfw_run_describe(run)->threads;
    pfw_output_stream *opened = calloc(1, sizeof *opened);
    pfw_status status;

    *stream = NULL;
    if (!opened)
        return pfw_fail_memory(error);
    opened->output = output;
    opened->run = run;
    opened->is_compressed = output->path && pfw_path_is_compressed(output->path);
    opened->writer = pfw_ordered_writer_open(threads, 1, LEAST_MEMBER_BYTES);

    status = opened->writer ? open_file(opened, error) : pfw_fail_memory(error);
    if (status != PFW_OK) {
        pfw_output_stream_close(opened);
        return status;
    }
    pfw_ordered_writer_set_target(opened->writer, 0, opened->file, opened->is_compressed);
    opened->is_terminal =
        output->terminal_width ||
        (!output->is_forwarded && isatty(pfw_output_file_descriptor(opened->file)));
    *stream = opened;
    return PFW_OK;
}

void pfw_output_stream_close(pfw_output_stream *stream)
{
    if (!stream)
        return;
    pfw_output_file_close(stream->file);
    pfw_ordered_writer_close(stream->writer);
    pfw_buffer_free(&stream->escaped);
    pfw_split_close(stream->split);
    free(stream);
}

bool pfw_output_stream_is_terminal(const pfw_output_stream *stream)
{
    return stream->is_terminal;
}

pfw_buffer *pfw_output_stream_begin(pfw_output_stream *stream, unsigned worker)
{
    return pfw_ordered_writer_begin(stream->writer, worker);
}

pfw_status pfw_output_stream_end_span(pfw_output_stream *stream, unsigned worker,
                                      pfw_text_span *span, pfw_error *error)
{
    return pfw_ordered_writer_end_span(stream->writer, worker, 0, span, error);
}

static pfw_status note_closed_pipe(pfw_output_stream *stream, pfw_status status)
{
    stream->is_closed_by_reader |= status == PFW_END;
    return status;
}

static bool needs_escapes(const pfw_output_stream *stream)
{
    return stream->is_terminal && !stream->is_compressed &&
           pfw_format_is_json(stream->output->format);
}

static pfw_status write_text(pfw_output_stream *stream, pfw_bytes text, pfw_error *error)
{
    if (needs_escapes(stream)) {
        stream->escaped.length = 0;
        pfw_terminal_json(&stream->escaped, text);
        PFW_TRY(pfw_buffer_status(&stream->escaped, error));
        text = pfw_buffer_bytes(&stream->escaped);
    }
    return note_closed_pipe(stream, pfw_ordered_writer_write_text(stream->writer, 0, text, error));
}

pfw_status pfw_output_stream_send(pfw_output_stream *stream, unsigned worker,
                                  const pfw_text_span *span, pfw_error *error)
{
    pfw_ordered_writer *writer = stream->writer;

    if (needs_escapes(stream))
        return write_text(stream, pfw_ordered_writer_text(writer, worker, span), error);
    return note_closed_pipe(stream, pfw_ordered_writer_write_span(writer, worker, span, error));
}

pfw_status pfw_output_stream_write(pfw_output_stream *stream, pfw_buffer *text, pfw_error *error)
{
    pfw_bytes bytes = pfw_buffer_bytes(text);

    PFW_TRY(pfw_buffer_status(text, error));
    text->length = 0;
    return write_text(stream, bytes, error);
}

static pfw_status flush(pfw_output_stream *stream, pfw_error *error)
{
    if (stream->is_closed_by_reader)
        return PFW_END;
    return pfw_ordered_writer_flush(stream->writer, 0, error);
}

pfw_status pfw_output_stream_next_file(pfw_output_stream *stream, pfw_error *error)
{
    PFW_TRY(flush(stream, error));
    PFW_TRY(pfw_split_add_part(stream->split, stream->file, error));
    pfw_output_file_close(stream->file);
    stream->file = NULL;
    PFW_TRY(pfw_split_open_part(stream->split, &stream->file, error));
    pfw_ordered_writer_next_file(stream->writer, 0, stream->file);
    return PFW_OK;
}

pfw_status pfw_output_stream_finish(pfw_output_stream *stream, pfw_error *error)
{
    const pfw_output *output = stream->output;

    PFW_TRY(flush(stream, error));
    if (stream->split) {
        PFW_TRY(pfw_split_add_part(stream->split, stream->file, error));
        return pfw_split_commit(stream->split, error);
    }

    /* A trace may have taken the name while the answer was being written. */
    if (output->path)
        PFW_TRY(pfw_run_check_output(NULL, output->path, output->force, error));
    return pfw_output_file_commit(stream->file, error);
}
