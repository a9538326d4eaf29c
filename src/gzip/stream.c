#include "gzip/stream.h"

#include "gzip/framing.h"

enum {
    /* Damage that hides a member's end alters its length by a few matches. Random bytes come this
     * close to a length once in a million times. */
    LENGTH_TOLERANCE = 2048,
    MOST_OVERRUN_BYTES = 512,
    LEAST_MEMBER_BYTES = 20,
};

const char *pfw_damage_phrase(pfw_damage damage)
{
    static const char *const phrases[PFW_DAMAGE_KINDS] = {
        [PFW_DAMAGE_HEADER] = "a gzip header is not valid",
        [PFW_DAMAGE_DATA] = "the compressed data is not valid",
        [PFW_DAMAGE_CHECKSUM] = "a gzip checksum does not match",
        [PFW_DAMAGE_LONG_LINE] = "a line is longer than the limit of 64 MiB",
    };

    return phrases[damage];
}

void pfw_faults_prepend(pfw_faults *faults, const pfw_faults *earlier)
{
    faults->cut_members += earlier->cut_members;
    faults->damaged_places += earlier->damaged_places;
    if (earlier->damaged_places) {
        faults->first_damage = earlier->first_damage;
        faults->first_damage_offset = earlier->first_damage_offset;
    }
}

void pfw_stream_free(pfw_stream *stream)
{
    pfw_buffer_free(&stream->source.held);
    pfw_decoder_free(&stream->decoder);
    pfw_decoder_free(&stream->ahead.probe);
}

const pfw_point *pfw_stream_point(const pfw_stream *stream)
{
    return stream->is_in_member ? &stream->decoder.block : &stream->outside;
}

uint64_t pfw_stream_reach(const pfw_stream *stream)
{
    if (stream->outside.kind == PFW_POINT_PLAIN)
        return stream->outside.offset + stream->point_text;
    return stream->decoder.reach;
}

void pfw_stream_note_damage(pfw_stream *stream, pfw_damage damage, uint64_t offset)
{
    if (stream->faults.damaged_places++ > 0)
        return;
    stream->faults.first_damage = damage;
    stream->faults.first_damage_offset = offset;
}

pfw_status pfw_stream_seek(pfw_stream *stream, const pfw_point *point, pfw_error *error)
{
    bool is_plain = point->kind == PFW_POINT_PLAIN;

    if (!is_plain && !stream->decoder.fast.methods)
        PFW_TRY(pfw_inflater_choose(&stream->decoder.fast, error));

    stream->ahead.source = &stream->source;
    stream->outside =
        (pfw_point){.kind = is_plain ? PFW_POINT_PLAIN : PFW_POINT_MEMBER, .offset = point->offset};
    stream->is_in_member = point->kind == PFW_POINT_BLOCK;
    stream->point_text = 0;
    stream->decoder.reach = point->offset;
    if (stream->is_in_member) {
        pfw_decoder_seek(&stream->decoder, &stream->source, point);
        pfw_lookahead_start(&stream->ahead, point->offset);
    }
    return pfw_source_status(&stream->source, error);
}

static pfw_stream_event leave_member(pfw_stream *stream, uint64_t next, pfw_stream_event event)
{
    stream->is_in_member = false;
    stream->outside.offset = next;
    stream->point_text = 0;
    return pfw_source_view(&stream->source, next, 1).length ? event : PFW_STREAM_END;
}

/* Goes on after the stop, from a member that is damaged or else cut. */
static pfw_stream_event abandon_member(pfw_stream *stream, pfw_damage damage, uint64_t offset)
{
    if (damage == PFW_DAMAGE_NONE)
        stream->faults.cut_members++;
    else
        pfw_stream_note_damage(stream, damage, offset);
    return leave_member(stream, stream->ahead.next_member, PFW_STREAM_BREAK);
}

/* A flipped flag can make a header swallow its member, which then still ends as a whole one. */
static bool could_be_whole(pfw_stream *stream, uint64_t start)
{
    uint64_t length = stream->ahead.boundary - start;

    if (length < LEAST_MEMBER_BYTES)
        return false;

    uint64_t stated = pfw_trailer_length(&stream->source, stream->ahead.boundary);
    return stated != 0 && stated <= length * PFW_MAX_DEFLATE_RATIO;
}

static pfw_stream_event abandon_header(pfw_stream *stream, uint64_t start)
{
    uint64_t body;
    bool is_cut = pfw_header_read(&stream->source, start, stream->ahead.boundary, &body) ==
                      PFW_HEADER_SHORT &&
                  !could_be_whole(stream, start);

    return abandon_member(stream, is_cut ? PFW_DAMAGE_NONE : PFW_DAMAGE_HEADER, start);
}

static pfw_stream_event enter_member(pfw_stream *stream)
{
    pfw_source *source = &stream->source;
    pfw_lookahead *ahead = &stream->ahead;
    uint64_t start = pfw_source_skip_zeros(source, stream->outside.offset);
    pfw_point body = {.kind = PFW_POINT_BLOCK};

    if (pfw_source_view(source, start, 1).length == 0)
        return PFW_STREAM_END;

    pfw_header header = pfw_header_read(source, start, source->size, &body.offset);
    pfw_lookahead_start(ahead, start + 1);
    ahead->is_provisional |= header == PFW_HEADER_SHORT;
    if (header == PFW_HEADER_SHORT || header == PFW_HEADER_INVALID)
        pfw_lookahead_find_stop(ahead);
    while (!ahead->is_stop && ahead->boundary < body.offset)
        pfw_lookahead_advance(ahead, &body);
    if (ahead->is_stop)
        return abandon_header(stream, start);

    if (header == PFW_HEADER_BAD_CRC)
        pfw_stream_note_damage(stream, PFW_DAMAGE_HEADER, start);
    pfw_decoder_seek(&stream->decoder, source, &body);
    stream->is_in_member = true;
    stream->member_offset = start;
    return PFW_STREAM_POINT;
}

/* A final block often ends in zeros, which read as a small length. So a small member must come
 * closer. */
static bool states_about(pfw_source *source, uint64_t trailer_end, uint32_t member_text)
{
    uint32_t stated = pfw_trailer_length(source, trailer_end);
    uint32_t tolerance =
        PFW_MIN(member_text, (uint32_t)LENGTH_TOLERANCE - MOST_OVERRUN_BYTES) + MOST_OVERRUN_BYTES;

    return stated != 0 && (uint32_t)(stated - member_text + tolerance) <= 2 * tolerance;
}

/* Whether the block is stored, as far as it goes before the stop. Its type is its second and third
 * bits, which may lie in the next byte. */
static bool is_stored_block(pfw_source *source, const pfw_point *block, uint64_t stop)
{
    pfw_bytes bytes = pfw_source_view(source, block->offset, 2);
    unsigned bits = bytes.length ? (unsigned char)bytes.data[0] : UINT8_MAX;

    if (bytes.length > 1 && block->offset + 1 < stop)
        bits |= (unsigned)(unsigned char)bytes.data[1] << 8;
    return (bits >> (block->bit + 1) & 3) == 0;
}

/* A flush that is cut in half ends in two zeros, as a short member's trailer does. But only from a
 * block that is not final can a decoder come to a flush, so the empty final block of a writer that
 * flushes then precedes the trailer. And the decoder has made a little too much text. */
static bool overran_into_trailer(pfw_stream *stream)
{
    const pfw_bytes empty_final_block = PFW_LITERAL("\x03\x00");
    uint64_t stop = stream->ahead.boundary;
    uint32_t stated = pfw_trailer_length(&stream->source, stop);
    uint32_t excess = pfw_decoder_member_text(&stream->decoder) - stated;
    pfw_bytes last =
        pfw_source_view(&stream->source, stop - PFW_TRAILER_BYTES - empty_final_block.length,
                        empty_final_block.length);

    last.length = PFW_MIN(last.length, empty_final_block.length);
    return excess <= PFW_MIN(stated / 2, (uint32_t)MOST_OVERRUN_BYTES) &&
           pfw_bytes_equal(last, empty_final_block);
}

/* Whether the bytes before the stop are the trailer of a member whose end the decoder missed. */
static bool ends_in_trailer(pfw_stream *stream)
{
    const pfw_point *block = &stream->decoder.block;
    pfw_source *source = &stream->source;
    uint32_t member_text = pfw_decoder_member_text(&stream->decoder);
    uint64_t stop = stream->ahead.boundary;

    if (member_text == 0)
        return block->offset + PFW_TRAILER_BYTES > stop &&
               block->offset > stream->outside.offset + PFW_FIXED_HEADER_BYTES &&
               could_be_whole(stream, stream->outside.offset);
    if (is_stored_block(source, block, stop))
        return overran_into_trailer(stream);

    /* A hole takes in the zeros with which a length ends. With two of them, too little is left. */
    return states_about(source, stop, member_text) ||
           (stream->ahead.next_member > stop && states_about(source, stop + 1, member_text));
}

static pfw_stream_event check_trailer(pfw_stream *stream)
{
    const pfw_decoder *decoder = &stream->decoder;
    pfw_lookahead *ahead = &stream->ahead;
    uint64_t start = decoder->offset;
    uint64_t end = start + PFW_TRAILER_BYTES;
    size_t right =
        pfw_trailer_match(&stream->source, start, decoder->crc, pfw_decoder_member_text(decoder));

    if (right == PFW_TRAILER_BYTES)
        return leave_member(stream, end, PFW_STREAM_POINT);

    pfw_lookahead_start(ahead, start);
    pfw_lookahead_find_stop(ahead);

    /* Damage can make the final block swallow the trailer, but then it has made some text. */
    bool is_cut =
        ahead->boundary <= start + right && ahead->next_member != end &&
        (ahead->boundary > start + 1 || decoder->block_text == 0 || !ends_in_trailer(stream));
    return abandon_member(stream, is_cut ? PFW_DAMAGE_NONE : PFW_DAMAGE_CHECKSUM, start);
}

/* The member's own trailer in place of a block means that the final block has lost its mark. */
static pfw_stream_event enter_block(pfw_stream *stream)
{
    const pfw_point *block = &stream->decoder.block;

    stream->point_text = 0;
    if (block->member_text == 0 ||
        pfw_trailer_match(&stream->source, block->offset + (block->bit != 0), block->crc,
                          block->member_text) < PFW_TRAILER_BYTES)
        return PFW_STREAM_POINT;
    pfw_lookahead_find_stop(&stream->ahead);
    return abandon_member(stream, PFW_DAMAGE_DATA, block->offset);
}

static pfw_stream_event read_member(pfw_stream *stream, char *out, size_t room, size_t *made)
{
    pfw_decoder *decoder = &stream->decoder;
    pfw_lookahead *ahead = &stream->ahead;

    for (;;) {
        switch (pfw_decoder_read(decoder, &stream->source, ahead->boundary, out, room, made)) {
        case PFW_DECODED_TEXT:
            return PFW_STREAM_TEXT;
        case PFW_DECODED_BLOCK:
            return enter_block(stream);
        case PFW_DECODED_END:
            return check_trailer(stream);
        case PFW_DECODED_BROKEN:
            pfw_lookahead_find_stop(ahead);
            return abandon_member(stream, PFW_DAMAGE_DATA, decoder->offset);
        case PFW_DECODED_STARVED:
            break;
        }
        if (!ahead->is_stop)
            pfw_lookahead_advance(ahead, &decoder->block);
        else if (!pfw_decoder_drain(decoder))
            return abandon_member(stream,
                                  ends_in_trailer(stream) ? PFW_DAMAGE_DATA : PFW_DAMAGE_NONE,
                                  decoder->block.offset);
    }
}

static pfw_stream_event read_plain(pfw_stream *stream, char *out, size_t room, size_t *made)
{
    uint64_t offset = pfw_stream_reach(stream);
    size_t length = PFW_MIN(room, stream->source.size - offset);

    if (length == 0 || (out && !pfw_source_copy(&stream->source, offset, length, out)))
        return PFW_STREAM_END;
    *made = length;
    return PFW_STREAM_TEXT;
}

pfw_stream_event pfw_stream_read(pfw_stream *stream, char *out, size_t room, size_t *made)
{
    pfw_stream_event event;

    *made = 0;
    if (stream->outside.kind == PFW_POINT_PLAIN)
        event = read_plain(stream, out, room, made);
    else if (stream->is_in_member)
        event = read_member(stream, out, room, made);
    else
        event = enter_member(stream);
    stream->point_text += *made;
    return stream->source.failure == PFW_OK ? event : PFW_STREAM_END;
}
