#include "gzip/chunk.h"

#include <stdlib.h>

#include "gzip/chunk_storage.h"

void pfw_place_put(pfw_buffer *out, const pfw_place *place)
{
    pfw_put_unsigned(out, place->kind * 8U + place->bit);
    pfw_put_unsigned(out, place->stored_offset);
    pfw_put_unsigned(out, place->stored_length);
    pfw_put_fixed(out, place->stored_hash);
    pfw_put_unsigned(out, place->text_skip);
    pfw_put_unsigned(out, place->text_length);
}

void pfw_place_get(pfw_wire *in, pfw_place *place)
{
    uint64_t kind_and_bit = pfw_get_below(in, (uint64_t)PFW_POINT_KINDS * 8);

    place->kind = (uint8_t)(kind_and_bit / 8);
    place->bit = (uint8_t)(kind_and_bit % 8);
    place->stored_offset = pfw_get_below(in, INT64_MAX / 2); /* so that the end is an off_t too */
    place->stored_length = pfw_get_below(in, INT64_MAX / 2);
    place->stored_hash = pfw_get_fixed(in);
    place->text_skip = pfw_get_unsigned(in);
    place->text_length = pfw_get_unsigned(in);
}

void pfw_chunk_free(pfw_chunk *chunk)
{
    pfw_chunk_storage *storage = chunk->storage;

    if (storage) {
        pfw_buffer_free(&storage->text);
        pfw_buffer_free(&storage->point.window);
        pfw_buffer_free(&storage->stored);
        pfw_window_packer_free(&storage->packer);
        free(storage);
    }
    *chunk = (pfw_chunk){0};
}

pfw_status pfw_chunk_pack_window(pfw_chunk *chunk, pfw_buffer *out, pfw_error *error)
{
    pfw_chunk_storage *storage = chunk->storage;

    if (chunk->text.length == 0)
        return PFW_OK;
    return pfw_window_pack_sparse(&storage->packer, &storage->point, &storage->stored,
                                  chunk->place.text_skip + chunk->place.text_length, out, error);
}
