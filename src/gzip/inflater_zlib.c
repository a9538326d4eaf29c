#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

#include "gzip/inflater.h"

/* What inflate() reports in data_type. */
enum {
    SPARE_BITS_MASK = 63,
    AT_BLOCK_END = 128
};

static void *open_zlib(void)
{
    z_stream *stream = calloc(1, sizeof *stream);

    if (stream && inflateInit2(stream, -MAX_WBITS) == Z_OK)
        return stream;
    free(stream);
    return NULL;
}

static void close_zlib(void *state)
{
    inflateEnd(state);
    free(state);
}

static bool start_zlib(void *state, unsigned bits, unsigned bit_count, pfw_bytes window)
{
    return inflateReset(state) == Z_OK && inflatePrime(state, (int)bit_count, (int)bits) == Z_OK &&
           (window.length == 0 ||
            inflateSetDictionary(state, (const Bytef *)window.data, (uInt)window.length) == Z_OK);
}

static pfw_inflate_result run_zlib(void *state, pfw_inflation *step)
{
    z_stream *stream = state;

    stream->next_in = (const Bytef *)step->input.data;
    stream->avail_in = (uInt)step->input.length;
    stream->next_out = (Bytef *)step->out;
    stream->avail_out = (uInt)step->room;

    int code = inflate(stream, Z_BLOCK);

    step->consumed = step->input.length - stream->avail_in;
    step->made = step->room - stream->avail_out;
    step->spare_bits = (unsigned)stream->data_type & SPARE_BITS_MASK;
    if (code == Z_MEM_ERROR)
        return PFW_INFLATE_NO_MEMORY;
    if (code == Z_DATA_ERROR)
        return PFW_INFLATE_BROKEN;
    return stream->data_type & AT_BLOCK_END ? PFW_INFLATE_BLOCK_END : PFW_INFLATE_GOING;
}

const pfw_inflater_methods pfw_zlib_methods = {"zlib", open_zlib, close_zlib, start_zlib, run_zlib};
