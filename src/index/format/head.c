#include "index/format/head.h"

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
    for (size_t at = 0; at < count; at++)
        head->keys.items[at] = pfw_get_string(in);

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

pfw_status pfw_head_explain(const pfw_head *head, pfw_status status, const char *part,
                            pfw_error *error)
{
    if (status == PFW_OK)
        return PFW_OK;
    return status == PFW_NO_MEMORY ? pfw_fail_memory(error)
                                   : pfw_fail_extent(error, head->extent, part);
}

pfw_status pfw_head_table(const pfw_head *head, pfw_extent_table table, pfw_codec *codec,
                          pfw_buffer *into, pfw_error *error)
{
    into->length = 0;
    if (!head->tables[table].length)
        return PFW_OK;

    pfw_buffer stored = {0};
    pfw_status status = pfw_piece_read(head->extent, head->tables[table], &stored, error);
    pfw_wire in = pfw_wire_over(pfw_buffer_bytes(&stored));

    if (status == PFW_OK)
        status = pfw_head_explain(head, pfw_codec_get_bytes(codec, &in, into), "table", error);
    pfw_buffer_free(&stored);
    return status;
}
