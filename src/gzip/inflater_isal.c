#include "gzip/inflater.h"

#ifdef PFW_WITH_ISAL

#include <isa-l/igzip_lib.h>
#include <stdlib.h>

static void *open_isal(void)
{
    return malloc(sizeof(struct inflate_state));
}

static bool start_isal(void *state, unsigned bits, unsigned bit_count, pfw_bytes window)
{
    struct inflate_state *stream = state;

    isal_inflate_init(stream);
    if (window.length)
        isal_inflate_set_dict(stream, (uint8_t *)window.data, (uint32_t)window.length);

    /* ISA-L stops only at the end of a stream, so it is told that every block is the final one. */
    stream->read_in = bits | 1;
    stream->read_in_length = (int32_t)bit_count;
    return true;
}

static pfw_inflate_result run_isal(void *state, pfw_inflation *step)
{
    struct inflate_state *stream = state;

    stream->next_in = (uint8_t *)step->input.data;
    stream->avail_in = (uint32_t)step->input.length;
    stream->next_out = (uint8_t *)step->out;
    stream->avail_out = (uint32_t)step->room;

    if (isal_inflate(stream) < 0)
        return PFW_INFLATE_BROKEN;

    step->consumed = step->input.length - stream->avail_in;
    step->made = step->room - stream->avail_out;
    step->spare_bits = (unsigned)stream->read_in_length;
    return stream->block_state == ISAL_BLOCK_FINISH ? PFW_INFLATE_BLOCK_END : PFW_INFLATE_GOING;
}

const pfw_inflater_methods pfw_isal_methods = {open_isal, free, start_isal, run_isal};

#endif
