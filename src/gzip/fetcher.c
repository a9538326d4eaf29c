#include "gzip/fetcher.h"

#include <stdlib.h>

#include "base/hash.h"
#include "gzip/framing.h"
#include "gzip/window.h"

struct pfw_fetcher {
    pfw_source source;
    pfw_place place;
    pfw_buffer text;

    /* The rest is for gzip, and outlives a seek to a later chunk from the same access point. */
    bool is_sound;
    bool is_in_member;
    uint64_t next_member;
    uint64_t position; /* in the text from the access point */
    uint64_t window_hash;
    pfw_range_hash stored_hash;
    pfw_decoder decoder;
    pfw_point point;
    pfw_window_unpacker unpacker;
};

pfw_fetcher *pfw_fetcher_open(void)
{
    pfw_fetcher *fetcher = calloc(1, sizeof *fetcher);

    if (!fetcher)
        return NULL;
    fetcher->decoder.skips_crc = true; /* the hash of the stored bytes vouches for the text */
    fetcher->stored_hash.hasher = pfw_hasher_open();
    if (fetcher->stored_hash.hasher)
        return fetcher;
    free(fetcher);
    return NULL;
}

void pfw_fetcher_close(pfw_fetcher *fetcher)
{
    if (!fetcher)
        return;
    pfw_buffer_free(&fetcher->source.held);
    pfw_buffer_free(&fetcher->text);
    pfw_buffer_free(&fetcher->point.window);
    pfw_hasher_close(fetcher->stored_hash.hasher);
    pfw_decoder_free(&fetcher->decoder);
    pfw_window_unpacker_free(&fetcher->unpacker);
    free(fetcher);
}

static pfw_status fail_place(const char *path, pfw_error *error)
{
    return pfw_fail(error, PFW_DAMAGED, "%s: its index holds a bad access point", path);
}

static pfw_status check_hash(const pfw_fetcher *fetcher, uint64_t hash, pfw_error *error)
{
    if (fetcher->source.failure != PFW_CHANGED)
        PFW_TRY(pfw_source_status(&fetcher->source, error));
    if (fetcher->source.failure == PFW_CHANGED || hash != fetcher->place.stored_hash)
        return pfw_fail(error, PFW_CHANGED, "%s: changed since it was indexed",
                        fetcher->source.path);
    return PFW_OK;
}

static bool makes_sense(const pfw_place *place)
{
    if (place->stored_offset > INT64_MAX / 2 ||
        place->stored_length > INT64_MAX / PFW_MAX_DEFLATE_RATIO)
        return false;
    if (place->kind == PFW_POINT_PLAIN)
        return place->text_skip == 0 && place->text_length == place->stored_length;

    uint64_t most_text = place->stored_length * PFW_MAX_DEFLATE_RATIO;
    return place->kind < PFW_POINT_KINDS && place->bit < 8 && place->text_length <= most_text;
}

static pfw_status seek_plain(pfw_fetcher *fetcher, pfw_error *error)
{
    const pfw_place *place = &fetcher->place;
    pfw_buffer *text = &fetcher->text;
    char last;

    /* The last byte first, so that no memory is taken for more than the file holds. */
    if (place->text_length &&
        !pfw_source_copy(&fetcher->source, fetcher->source.size - 1, 1, &last))
        return check_hash(fetcher, 0, error);
    if (!pfw_buffer_room(text, place->text_length))
        return pfw_fail_memory(error);
    if (pfw_source_copy(&fetcher->source, place->stored_offset, place->text_length, text->data))
        text->length = place->text_length;
    return check_hash(fetcher, pfw_hash(pfw_buffer_bytes(text), 0), error);
}

/* Whether the decoder can go on from where it is. The hash proves that the bytes which it has
 * consumed begin this chunk's too, whichever file they came from. */
static bool can_continue(pfw_fetcher *fetcher, const pfw_place *place, uint64_t window_hash)
{
    const pfw_point *point = &fetcher->point;
    pfw_source *source = &fetcher->source;

    return point->kind == place->kind && point->offset == place->stored_offset &&
           point->bit == place->bit && fetcher->window_hash == window_hash &&
           fetcher->position <= place->text_skip && fetcher->stored_hash.end <= source->size &&
           pfw_range_hash_extend(&fetcher->stored_hash, source, source->size) == place->stored_hash;
}

static pfw_status restart(pfw_fetcher *fetcher, pfw_bytes window, pfw_error *error)
{
    const pfw_place *place = &fetcher->place;
    pfw_source *source = &fetcher->source;
    pfw_point *point = &fetcher->point;

    pfw_range_hash_restart(&fetcher->stored_hash, place->stored_offset);
    PFW_TRY(check_hash(fetcher, pfw_range_hash_extend(&fetcher->stored_hash, source, source->size),
                       error));
    if (!fetcher->decoder.fast.methods)
        PFW_TRY(pfw_inflater_choose(&fetcher->decoder.fast, error));
    PFW_TRY(pfw_window_unpack(&fetcher->unpacker, window, source->path, &point->window, error));

    point->kind = place->kind;
    point->offset = place->stored_offset;
    point->bit = place->bit;
    fetcher->position = 0;
    fetcher->next_member = place->stored_offset;
    fetcher->is_in_member = place->kind == PFW_POINT_BLOCK;
    if (fetcher->is_in_member)
        pfw_decoder_seek(&fetcher->decoder, source, point);
    return pfw_source_status(source, error);
}

pfw_status pfw_fetcher_seek(pfw_fetcher *fetcher, int descriptor, const char *path,
                            const pfw_place *place, pfw_bytes window, pfw_error *error)
{
    uint64_t window_hash = pfw_hash(window, 0);
    bool was_sound = fetcher->is_sound;

    fetcher->is_sound = false;
    fetcher->text.length = 0;
    if (!makes_sense(place))
        return fail_place(path, error);
    fetcher->place = *place;
    pfw_source_reset(&fetcher->source, descriptor, path,
                     place->stored_offset + place->stored_length);
    if (place->kind == PFW_POINT_PLAIN)
        return seek_plain(fetcher, error);

    if (!was_sound || !can_continue(fetcher, place, window_hash))
        PFW_TRY(restart(fetcher, window, error));
    if (!pfw_buffer_room(&fetcher->text, place->text_length))
        return pfw_fail_memory(error);
    fetcher->window_hash = window_hash;
    fetcher->is_sound = true;
    return PFW_OK;
}

static bool enter_member(pfw_fetcher *fetcher)
{
    pfw_source *source = &fetcher->source;
    uint64_t start = pfw_source_skip_zeros(source, fetcher->next_member);
    pfw_point body = {.kind = PFW_POINT_BLOCK};

    if (start >= source->size)
        return false;

    pfw_header header = pfw_header_read(source, start, source->size, &body.offset);
    pfw_decoder_seek(&fetcher->decoder, source, &body);
    fetcher->is_in_member = true;
    return header == PFW_HEADER_WHOLE || header == PFW_HEADER_BAD_CRC;
}

/* Inflates up to a position, into out or else nowhere. No chunk spans a cut or damage, so anything
 * but the next block or member means that the place is wrong. */
static bool inflate_until(pfw_fetcher *fetcher, uint64_t end, char *out)
{
    pfw_decoder *decoder = &fetcher->decoder;
    pfw_source *source = &fetcher->source;
    uint64_t start = fetcher->position;

    while (fetcher->position < end) {
        size_t made;

        if (!fetcher->is_in_member && !enter_member(fetcher))
            return false;

        pfw_decoded result = pfw_decoder_read(decoder, source, source->size,
                                              out ? out + (fetcher->position - start) : NULL,
                                              end - fetcher->position, &made);
        fetcher->position += made;
        if (result == PFW_DECODED_END) {
            fetcher->is_in_member = false;
            fetcher->next_member = decoder->offset + PFW_TRAILER_BYTES;
        } else if (result == PFW_DECODED_BROKEN ||
                   (result == PFW_DECODED_STARVED && !pfw_decoder_drain(decoder))) {
            return false;
        }
    }
    return source->failure == PFW_OK;
}

pfw_status pfw_fetcher_read(pfw_fetcher *fetcher, size_t wanted, pfw_bytes *text, pfw_error *error)
{
    const pfw_place *place = &fetcher->place;
    pfw_buffer *made = &fetcher->text;
    size_t length = PFW_MIN(wanted, place->text_length);

    if (length > made->length) {
        fetcher->is_sound =
            fetcher->is_sound && inflate_until(fetcher, place->text_skip, NULL) &&
            inflate_until(fetcher, place->text_skip + length, made->data + made->length);
        PFW_TRY(pfw_source_status(&fetcher->source, error));
        if (!fetcher->is_sound)
            return fail_place(fetcher->source.path, error);
        made->length = length;
    }
    *text = pfw_buffer_bytes(made);
    return PFW_OK;
}
