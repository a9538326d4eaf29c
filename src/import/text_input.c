#include "import/text_input.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/cancel.h"
#include "gzip/framing.h"
#include "paraver/files.h"

enum {
    SKIPPED_PIECE_BYTES = 512 << 10
};

pfw_status pfw_text_input_open(pfw_text_input *input, const char *path, pfw_error *error)
{
    pfw_source *source = &input->stream.source;
    int descriptor;
    uint64_t size;

    *input = (pfw_text_input){.stream.source.descriptor = -1};
    PFW_TRY(pfw_prv_file_open(path, &descriptor, &size, error));
    pfw_source_reset(source, descriptor, path, size);

    pfw_point start = {.kind = pfw_source_is_gzip(source) ? PFW_POINT_MEMBER : PFW_POINT_PLAIN};
    return pfw_stream_seek(&input->stream, &start, error);
}

void pfw_text_input_close(pfw_text_input *input)
{
    if (input->stream.source.descriptor >= 0)
        close(input->stream.source.descriptor);
    pfw_stream_free(&input->stream);
}

pfw_status pfw_text_input_read(pfw_text_input *input, pfw_buffer *out, size_t length,
                               pfw_error *error)
{
    pfw_stream *stream = &input->stream;
    pfw_stream_event event = PFW_STREAM_TEXT;

    if (!pfw_buffer_room(out, length))
        return pfw_fail_memory(error);
    while (length && !input->is_finished && event != PFW_STREAM_BREAK) {
        size_t made;

        event = pfw_stream_read(stream, out->data + out->length, length, &made);
        out->length += made;
        length -= made;
        input->is_finished = event == PFW_STREAM_END;
    }
    PFW_TRY(pfw_source_status(&stream->source, error));

    input->is_cut = stream->faults.cut_members > 0;
    if (stream->faults.damaged_places)
        return pfw_fail(error, PFW_BAD_INPUT, "%s: is damaged at byte %" PRIu64 ": %s",
                        stream->source.path, stream->faults.first_damage_offset,
                        pfw_damage_phrase(stream->faults.first_damage));
    if (event == PFW_STREAM_BREAK)
        return pfw_fail(error, PFW_BAD_INPUT,
                        "%s: is damaged before byte %" PRIu64
                        ": a gzip member is cut, and another follows",
                        stream->source.path, pfw_stream_point(stream)->offset);
    return PFW_OK;
}

pfw_status pfw_text_input_read_tail(pfw_text_input *input, pfw_buffer *out, size_t length,
                                    const pfw_run_options *run, pfw_error *error)
{
    pfw_stream *stream = &input->stream;
    uint64_t size = stream->source.size;

    if (pfw_stream_point(stream)->kind == PFW_POINT_PLAIN &&
        size - pfw_stream_reach(stream) > length) {
        out->length = 0;
        PFW_TRY(pfw_stream_seek(stream, &(pfw_point){.offset = size - length}, error));
    }
    while (!input->is_finished) {
        PFW_TRY(pfw_check_cancelled(run, error));
        if (out->length > length) {
            memmove(out->data, out->data + out->length - length, length);
            out->length = length;
        }
        PFW_TRY(pfw_text_input_read(input, out, SKIPPED_PIECE_BYTES, error));
    }
    return PFW_OK;
}
