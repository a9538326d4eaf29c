#include "index/format/head.h"

#include "index/format/summary.h"

enum {
    MOST_TEXTS = 1 << 28
};

static bool decode(pfw_head *head, pfw_wire *in)
{
    for (size_t table = 0; table < PFW_TABLE_COUNT; table++)
        head->tables[table] = pfw_piece_get(in);

    size_t count = pfw_get_count(in);
    if (!PFW_RESERVE(head->series, count))
        return false;
    head->series.count = count;
    for (size_t at = 0; at < count; at++)
        pfw_series_get(in, &head->series.items[at]);

    count = pfw_get_count(in);
    if (!PFW_RESERVE(head->keys, count))
        return false;
    head->keys.count = count;
    for (size_t at = 0; at < count; at++) {
        pfw_key *key = &head->keys.items[at];

        key->name = pfw_get_string(in);
        key->text_count = pfw_get_below(in, MOST_TEXTS);
        key->texts = pfw_piece_get(in);
    }

    head->root = pfw_get_bytes(in, in->left);
    return true;
}

pfw_status pfw_head_read(pfw_head *head, const pfw_extent *extent, pfw_error *error)
{
    pfw_piece piece = {extent->length - extent->head_length, extent->head_length,
                       extent->head_hash};

    head->extent = extent;
    PFW_TRY(pfw_piece_read(extent, piece, &head->bytes, error));

    pfw_wire in = pfw_wire_over(pfw_buffer_bytes(&head->bytes));
    if (!decode(head, &in))
        return pfw_fail_memory(error);
    return in.failed ? pfw_fail_extent(error, extent, "head") : PFW_OK;
}

void pfw_head_free(pfw_head *head)
{
    free(head->series.items);
    free(head->keys.items);
    pfw_buffer_free(&head->bytes);
}

pfw_status pfw_head_table(const pfw_head *head, pfw_extent_table table, pfw_codec *codec,
                          pfw_buffer *into, pfw_error *error)
{
    return pfw_codec_read(codec, head->extent, head->tables[table], SIZE_MAX, into, error);
}

uint32_t pfw_head_column(const pfw_head *head, pfw_bytes key)
{
    for (uint32_t id = 0; id < head->keys.count; id++) {
        if (pfw_bytes_equal(head->keys.items[id].name, key))
            return PFW_COLUMN_FIRST_KEY + id;
    }
    return PFW_NO_ID;
}
