#include "gzip/decoder.h"

enum {
    /* The history slides once it is this long, so each byte of short steps moves once at most. */
    MOST_HISTORY_BYTES = 2 * PFW_WINDOW_BYTES,
    DROPPED_STEP_BYTES = 128 << 10,
    LONGEST_STEP_BYTES = 1 << 30,
};

static bool set_bytes(pfw_buffer *buffer, pfw_bytes bytes)
{
    buffer->length = 0;
    buffer->failed = false;
    if (bytes.length)
        pfw_buffer_add(buffer, bytes);
    return !buffer->failed;
}

static pfw_bytes last_window(pfw_bytes text)
{
    return text.length > PFW_WINDOW_BYTES ? pfw_bytes_after(text, text.length - PFW_WINDOW_BYTES)
                                          : text;
}

bool pfw_point_copy(pfw_point *to, const pfw_point *from)
{
    pfw_buffer window = to->window;

    *to = *from;
    to->window = window;
    return set_bytes(&to->window, pfw_buffer_bytes(&from->window));
}

void pfw_decoder_free(pfw_decoder *decoder)
{
    pfw_inflater_close(&decoder->fast);
    pfw_inflater_close(&decoder->reference);
    pfw_buffer_free(&decoder->block.window);
    pfw_buffer_free(&decoder->history);
}

static void rewind_block(pfw_decoder *decoder, pfw_inflater *inflater)
{
    decoder->inflater = inflater;
    decoder->offset = decoder->block.offset;
    decoder->state = PFW_INFLATE_GOING;
    decoder->is_started = false;
    decoder->repeated_text = decoder->block_text;
}

static void enter_block(pfw_decoder *decoder)
{
    decoder->block_text = 0;
    rewind_block(decoder, decoder->fast.methods ? &decoder->fast : &decoder->reference);
}

void pfw_decoder_seek(pfw_decoder *decoder, pfw_source *source, const pfw_point *point)
{
    if (!pfw_point_copy(&decoder->block, point) ||
        !set_bytes(&decoder->history, pfw_buffer_bytes(&point->window)))
        pfw_source_fail(source, PFW_NO_MEMORY);
    decoder->crc = point->crc;
    decoder->reach = point->offset;
    enter_block(decoder);
}

bool pfw_decoder_drain(pfw_decoder *decoder)
{
    if (decoder->inflater != &decoder->fast || decoder->fast.methods == &pfw_zlib_methods)
        return false;
    rewind_block(decoder, &decoder->reference);
    return true;
}

static pfw_decoded leave_block(pfw_decoder *decoder, pfw_source *source)
{
    pfw_point *block = &decoder->block;

    if (decoder->is_final)
        return PFW_DECODED_END;

    block->offset = decoder->offset - (decoder->next_bit != 0);
    block->bit = decoder->next_bit;
    block->crc = decoder->crc;
    block->member_text = pfw_decoder_member_text(decoder);
    if (!set_bytes(&block->window, last_window(pfw_buffer_bytes(&decoder->history))))
        pfw_source_fail(source, PFW_NO_MEMORY);
    enter_block(decoder);
    return PFW_DECODED_BLOCK;
}

/* Hands the block's first byte to the inflater. False if memory is short. */
static bool start_block(pfw_decoder *decoder, unsigned char first_byte)
{
    pfw_inflater *inflater = decoder->inflater;
    unsigned bits = (unsigned)first_byte >> decoder->block.bit;

    if (!inflater->methods && !pfw_inflater_open(inflater, &pfw_zlib_methods))
        return false;
    decoder->is_started = true;
    decoder->is_final = bits & 1;
    decoder->offset++;
    return inflater->methods->start(inflater->state, bits, 8 - decoder->block.bit,
                                    pfw_buffer_bytes(&decoder->block.window));
}

/* Room after the history, which text that nobody wants also goes to. */
static char *history_room(pfw_buffer *history, size_t length)
{
    if (history->length > MOST_HISTORY_BYTES) {
        memmove(history->data, last_window(pfw_buffer_bytes(history)).data, PFW_WINDOW_BYTES);
        history->length = PFW_WINDOW_BYTES;
    }
    return pfw_buffer_room(history, length);
}

/* False if memory is short. */
static bool take_text(pfw_decoder *decoder, pfw_bytes text, bool is_in_history)
{
    pfw_buffer *history = &decoder->history;

    decoder->block_text += text.length;
    if (!decoder->skips_crc)
        decoder->crc = pfw_crc32(decoder->crc, text);

    if (decoder->is_final)
        return true;
    if (is_in_history)
        history->length += text.length;
    else if (text.length >= PFW_WINDOW_BYTES)
        return set_bytes(history, last_window(text));
    else if (history_room(history, text.length))
        pfw_buffer_add(history, text);
    return !history->failed;
}

/* Calls the inflater once, and keeps in step->made only the text that is new. */
static pfw_inflate_result inflate_step(pfw_decoder *decoder, pfw_inflation *step)
{
    bool is_dropped = !step->out || decoder->repeated_text;

    if (is_dropped) {
        step->room = PFW_MIN(decoder->repeated_text ? decoder->repeated_text : step->room,
                             (size_t)DROPPED_STEP_BYTES);
        step->out = history_room(&decoder->history, step->room);
        if (!step->out)
            return PFW_INFLATE_NO_MEMORY;
    }

    pfw_inflate_result result = decoder->inflater->methods->run(decoder->inflater->state, step);
    decoder->offset += step->consumed;
    decoder->reach = PFW_MAX(decoder->reach, decoder->offset);
    if (result == PFW_INFLATE_BLOCK_END) {
        decoder->offset -= step->spare_bits / 8;
        decoder->next_bit = (8 - step->spare_bits % 8) % 8;
    }

    if (decoder->repeated_text) {
        decoder->repeated_text -= step->made;
        step->made = 0;
    } else if (!take_text(decoder, (pfw_bytes){step->out, step->made}, is_dropped)) {
        return PFW_INFLATE_NO_MEMORY;
    }
    return result;
}

static pfw_bytes input_before(pfw_source *source, uint64_t offset, uint64_t limit)
{
    if (offset >= limit)
        return PFW_LITERAL("");

    pfw_bytes input = pfw_source_view(source, offset, 1);
    input.length = PFW_MIN(input.length, limit - offset);
    return input;
}

pfw_decoded pfw_decoder_read(pfw_decoder *decoder, pfw_source *source, uint64_t limit, char *out,
                             size_t room, size_t *made)
{
    *made = 0;
    while (decoder->state == PFW_INFLATE_GOING) {
        pfw_bytes input = input_before(source, decoder->offset, limit);
        pfw_inflation step = {.input = input, out, PFW_MIN(room, (size_t)LONGEST_STEP_BYTES)};
        uint64_t repeated = decoder->repeated_text;

        if (decoder->is_started)
            decoder->state = inflate_step(decoder, &step);
        else if (input.length && !start_block(decoder, (unsigned char)input.data[0]))
            decoder->state = PFW_INFLATE_NO_MEMORY;

        *made = step.made;
        if (step.made)
            return PFW_DECODED_TEXT;
        if (decoder->state == PFW_INFLATE_BROKEN && pfw_decoder_drain(decoder))
            continue;
        if (decoder->state == PFW_INFLATE_GOING && !input.length &&
            repeated == decoder->repeated_text)
            return PFW_DECODED_STARVED;
    }
    if (decoder->state == PFW_INFLATE_NO_MEMORY)
        pfw_source_fail(source, PFW_NO_MEMORY);
    return decoder->state == PFW_INFLATE_BLOCK_END ? leave_block(decoder, source)
                                                   : PFW_DECODED_BROKEN;
}
