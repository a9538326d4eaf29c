#include "gzip/ranges.h"

#include "gzip/bookmark.h"
#include "gzip/framing.h"

enum {
    /* A range's stretch ends this far past the next range's access point. That covers what its last
     * line needs, which depends on the inflater, with an end that a guess can know. */
    RANGE_OVERLAP_BYTES = 128 << 10,
    /* A guess gives up on a line that is longer. */
    MOST_GUESSED_LINE_BYTES = 4 << 20,
    SEARCH_BYTES = 1 << 10, /* a few lines */
};

uint64_t pfw_chunker_range_limit(const pfw_chunker_input *input, uint64_t offset)
{
    uint64_t step = input->range_bytes;
    uint64_t limit = step ? offset - offset % step + step : input->size;

    return limit + step / 2 < input->size ? limit : UINT64_MAX;
}

void pfw_range_open_source(pfw_source *source, const pfw_chunker_input *input)
{
    pfw_source_reset(source, input->descriptor, input->path, input->size);
    source->pages = input->pages;
}

uint64_t pfw_range_stretch_end(const pfw_source *source, uint64_t next_offset)
{
    return PFW_MIN(next_offset + RANGE_OVERLAP_BYTES, source->size);
}

/* Reads to the first newline, and gives the text from the stream's access point to just past it. */
static bool find_newline(pfw_stream *stream, uint64_t *point_text)
{
    char text[SEARCH_BYTES];
    size_t made;

    for (size_t total = 0; total < MOST_GUESSED_LINE_BYTES; total += made + 1) {
        if (pfw_stream_read(stream, text, sizeof text, &made) == PFW_STREAM_END)
            return false;

        const char *newline = memchr(text, '\n', made);
        if (newline) {
            *point_text = stream->point_text - made + (size_t)(newline + 1 - text);
            return true;
        }
    }
    return false;
}

static pfw_status guess_bookmark(pfw_stream *stream, uint64_t begin, uint64_t end,
                                 pfw_bookmark *guess, pfw_error *error)
{
    pfw_point member = {.kind = PFW_POINT_MEMBER};

    if (!pfw_source_is_gzip(&stream->source))
        return PFW_END;
    member.offset = pfw_lookahead_find_member(&stream->ahead, begin, end);
    if (member.offset == end)
        return PFW_END;

    PFW_TRY(pfw_stream_seek(stream, &member, error));
    if (!find_newline(stream, &guess->replay.text))
        return PFW_END;
    guess->point = *pfw_stream_point(stream);
    guess->stretch_end = pfw_range_stretch_end(&stream->source, guess->point.offset);
    return PFW_OK;
}

pfw_status pfw_chunker_guess(const pfw_chunker_input *input, uint64_t limit, pfw_buffer *out,
                             uint64_t *offset, pfw_error *error)
{
    pfw_stream stream = {.ahead.source = &stream.source};
    pfw_bookmark guess = {0}; /* borrows the stream's window */
    uint64_t end = PFW_MIN(limit + input->range_bytes, input->size);

    pfw_range_open_source(&stream.source, input);
    stream.source.keep = UINT64_MAX;

    pfw_status status = guess_bookmark(&stream, limit, end, &guess, error);
    if (status == PFW_OK)
        status = pfw_bookmark_put(out, &guess, error);
    *offset = guess.point.offset;
    pfw_stream_free(&stream);
    return status;
}
