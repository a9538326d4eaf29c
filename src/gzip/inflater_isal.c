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

static pfw_inflate_result run_direct(void *state, pfw_inflation *step)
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

/* The text in ISA-L's buffer that it can hand over without reaching the block's end. */
static size_t spare_text(const struct inflate_state *stream)
{
    int32_t buffered = stream->tmp_out_valid - stream->tmp_out_processed;

    return buffered ? (size_t)buffered - 1 : 0;
}

/* Takes up to most bytes of text, while ISA-L refills its buffer. False if the block is broken. */
static bool take_text(struct inflate_state *stream, pfw_inflation *step, size_t most)
{
    size_t room = PFW_MIN(most, step->room - step->made);

    stream->next_out = (uint8_t *)step->out + step->made;
    stream->avail_out = (uint32_t)room;

    bool is_valid = isal_inflate(stream) >= 0;
    step->made += room - stream->avail_out;
    return is_valid;
}

/* Stops when the input or the room runs out, or the block is decoded. */
static bool decode(struct inflate_state *stream, pfw_inflation *step)
{
    while (stream->block_state != ISAL_BLOCK_INPUT_DONE && step->made < step->room) {
        size_t spare = spare_text(stream);

        /* A block without text finishes at once, at a bit that only zlib can tell. */
        if (!take_text(stream, step, spare) || stream->block_state == ISAL_BLOCK_FINISH)
            return false;
        if (!spare && !spare_text(stream))
            break;
    }
    return true;
}

/* From 2.32 on, ISA-L forgets the bit at which a stream ended as it hands over the last text. So
 * all text goes through its buffer, where a byte stays until that bit has been noted. The copy
 * costs about a tenth of the speed. */
static pfw_inflate_result run_buffered(void *state, pfw_inflation *step)
{
    struct inflate_state *stream = state;

    stream->next_in = (uint8_t *)step->input.data;
    stream->avail_in = (uint32_t)step->input.length;
    if (!decode(stream, step)) {
        step->made = 0;
        return PFW_INFLATE_BROKEN;
    }

    step->consumed = step->input.length - stream->avail_in;
    step->spare_bits = (unsigned)stream->read_in_length;
    if (stream->block_state == ISAL_BLOCK_INPUT_DONE)
        take_text(stream, step, SIZE_MAX);
    return stream->block_state == ISAL_BLOCK_FINISH ? PFW_INFLATE_BLOCK_END : PFW_INFLATE_GOING;
}

const pfw_inflater_methods pfw_isal_methods = {"ISA-L", open_isal, free, start_isal, run_direct};
const pfw_inflater_methods pfw_isal_buffered_methods = {"ISA-L", open_isal, free, start_isal,
                                                        run_buffered};

#endif
