#include "index/build/row_group.h"

struct pfw_held_piece {
    uint64_t stripe; /* the same for the pieces that lie together */
    size_t number;
    pfw_piece piece;
};

void pfw_row_group_free(pfw_row_group *group)
{
    pfw_buffer_free(&group->bytes);
    free(group->pieces.items);
    free(group->places.items);
}

pfw_column_piece pfw_row_group_add(pfw_row_group *group, uint32_t series, uint32_t column,
                                   bool is_map, pfw_piece piece)
{
    struct pfw_held_piece held = {(uint64_t)series << 32 | column << 1 | is_map,
                                  group->pieces.count, piece};

    group->bytes.failed |= !PFW_PUSH(group->pieces, held);
    return (pfw_column_piece){.rest = held.number};
}

static int by_stripe(const void *a, const void *b)
{
    const struct pfw_held_piece *first = a;
    const struct pfw_held_piece *second = b;

    if (first->stripe != second->stripe)
        return PFW_COMPARE(first->stripe, second->stripe);
    return PFW_COMPARE(first->number, second->number);
}

static void lay_out(pfw_row_group *group, pfw_buffer *extent)
{
    const struct pfw_held_piece *pieces = group->pieces.items;
    size_t count = group->pieces.count;

    qsort(group->pieces.items, count, sizeof *pieces, by_stripe);
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint64_t rest = 0;

        for (; end < count && pieces[end].stripe == pieces[first].stripe; end++)
            rest += pieces[end].piece.length;
        for (size_t at = first; at < end; at++) {
            pfw_piece piece = pieces[at].piece;

            rest -= piece.length;
            group->places.items[pieces[at].number] =
                (pfw_column_piece){{extent->length, piece.length, piece.hash}, rest};
            pfw_buffer_add(extent, (pfw_bytes){group->bytes.data + piece.offset, piece.length});
        }
    }
}

void pfw_row_group_write(pfw_row_group *group, pfw_buffer *extent, pfw_column_summary *columns,
                         size_t column_count)
{
    extent->failed |= group->bytes.failed || !PFW_RESERVE(group->places, group->pieces.count);
    if (!extent->failed && group->pieces.count)
        lay_out(group, extent);

    for (size_t at = 0; !extent->failed && at < column_count; at++) {
        if (columns[at].flags & PFW_COLUMN_IS_STORED)
            columns[at].values = group->places.items[columns[at].values.rest];
        if (columns[at].flags & PFW_COLUMN_IS_MAPPED)
            columns[at].map = group->places.items[columns[at].map.rest];
    }
    group->bytes.length = group->pieces.count = 0;
}
