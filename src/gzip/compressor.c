#include "gzip/compressor.h"

#include <stdlib.h>

enum {
    /* The libraries count in 32 bits. */
    PIECE_BYTES = 1 << 30,
    LEAST_ROOM_BYTES = 4 << 10,
};

/* One call of the library, which leaves in text.length and room what it did not use, and gives
 * PFW_END once the member is complete. */
typedef struct {
    pfw_bytes text;
    bool is_last; /* no text follows this */
    char *out;
    size_t room;
} deflation;

#ifdef PFW_WITH_ISAL

#include <isa-l/igzip_lib.h>

struct pfw_compressor {
    struct isal_zstream stream;
    /* Its size sets that of the blocks, and so the distance between access points. */
    uint8_t workspace[ISAL_DEF_LVL1_MEDIUM];
};

pfw_compressor *pfw_compressor_open(void)
{
    return calloc(1, sizeof(pfw_compressor));
}

void pfw_compressor_close(pfw_compressor *compressor)
{
    free(compressor);
}

static void begin_member(pfw_compressor *compressor)
{
    struct isal_zstream *stream = &compressor->stream;

    isal_deflate_init(stream);
    stream->gzip_flag = IGZIP_GZIP;
    stream->level = 1;
    stream->level_buf = compressor->workspace;
    stream->level_buf_size = sizeof compressor->workspace;
}

static pfw_status deflate_some(pfw_compressor *compressor, deflation *step)
{
    struct isal_zstream *stream = &compressor->stream;

    stream->next_in = (uint8_t *)step->text.data;
    stream->avail_in = (uint32_t)step->text.length;
    stream->next_out = (uint8_t *)step->out;
    stream->avail_out = (uint32_t)step->room;
    stream->end_of_stream = step->is_last;
    if (isal_deflate(stream) != COMP_OK)
        return PFW_SYSTEM;

    step->text.length = stream->avail_in;
    step->room = stream->avail_out;
    return stream->internal_state.state == ZSTATE_END ? PFW_END : PFW_OK;
}

#else

#define ZLIB_CONST
#include <zlib.h>

enum {
    GZIP_WRAPPER = 16,
    USUAL_MEMORY_LEVEL = 8
};

struct pfw_compressor {
    z_stream stream;
};

pfw_compressor *pfw_compressor_open(void)
{
    pfw_compressor *compressor = calloc(1, sizeof *compressor);

    if (compressor &&
        deflateInit2(&compressor->stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WRAPPER + MAX_WBITS,
                     USUAL_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK)
        return compressor;
    free(compressor);
    return NULL;
}

void pfw_compressor_close(pfw_compressor *compressor)
{
    if (compressor)
        deflateEnd(&compressor->stream);
    free(compressor);
}

static void begin_member(pfw_compressor *compressor)
{
    deflateReset(&compressor->stream);
}

static pfw_status deflate_some(pfw_compressor *compressor, deflation *step)
{
    z_stream *stream = &compressor->stream;

    stream->next_in = (const Bytef *)step->text.data;
    stream->avail_in = (uInt)step->text.length;
    stream->next_out = (Bytef *)step->out;
    stream->avail_out = (uInt)step->room;

    int code = deflate(stream, step->is_last ? Z_FINISH : Z_NO_FLUSH);
    step->text.length = stream->avail_in;
    step->room = stream->avail_out;
    if (code == Z_STREAM_END)
        return PFW_END;
    return code == Z_OK ? PFW_OK : PFW_SYSTEM;
}

#endif

pfw_status pfw_compressor_member(pfw_compressor *compressor, pfw_bytes text, pfw_buffer *out,
                                 pfw_error *error)
{
    pfw_status status = PFW_OK;

    if (text.length == 0)
        text = PFW_LITERAL("");
    begin_member(compressor);
    while (status == PFW_OK) {
        size_t piece = PFW_MIN(text.length, (size_t)PIECE_BYTES);
        size_t room = piece / 2 + LEAST_ROOM_BYTES;
        deflation step = {
            {text.data, piece}, piece == text.length, pfw_buffer_room(out, room), room};

        if (!step.out)
            return pfw_fail_memory(error);
        status = deflate_some(compressor, &step);
        text = pfw_bytes_after(text, piece - step.text.length);
        out->length += room - step.room;
    }
    return status == PFW_END ? PFW_OK : pfw_fail(error, status, "the gzip compressor failed");
}
