#include "exec/pile.h"

#include "base/bulk.h"

void pfw_block_close(pfw_block *block)
{
    if (block && !block->is_in_arena)
        free(block);
}

static void drop_blocks(pfw_pile *pile)
{
    while (pile->blocks.count)
        pfw_block_close((pfw_block *)pile->blocks.items[--pile->blocks.count].item);
    pile->row_count = 0;
}

void pfw_pile_free(pfw_pile *pile)
{
    drop_blocks(pile);
    free(pile->blocks.items);
}

pfw_block *pfw_block_open(const pfw_pile *pile, pfw_arena *arena, size_t row_count,
                          size_t text_bytes)
{
    size_t cell_count = row_count * pfw_pile_width(pile);
    size_t size = sizeof(pfw_block) + cell_count * sizeof(pfw_cell) + text_bytes;
    pfw_block *block = arena ? pfw_arena_room(arena, size, 1) : malloc(size);

    if (block) {
        block->row_count = row_count;
        block->is_in_arena = arena;
        block->text_end = (char *)(block->cells + cell_count);
    }
    return block;
}

void pfw_block_set_line(const pfw_pile *pile, pfw_block *block, size_t row, pfw_bytes line)
{
    pfw_bytes copy = {block->text_end, line.length};

    memcpy(block->text_end, line.data, line.length);
    block->text_end += line.length;
    memcpy(block->cells + row * pfw_pile_width(pile) + pfw_pile_line_cell(pile), &copy,
           sizeof copy);
}

pfw_bytes pfw_pile_line(const pfw_pile *pile, const pfw_cell *row)
{
    pfw_bytes line = PFW_LITERAL("");

    if (pile->has_lines)
        memcpy(&line, row + pfw_pile_line_cell(pile), sizeof line);
    return line;
}

bool pfw_pile_add(pfw_pile *pile, pfw_block *block)
{
    pfw_pair entry = {.key = block->cells[pfw_pile_address_cell(pile)], .item = block};

    if (!PFW_PUSH(pile->blocks, entry)) {
        pfw_block_close(block);
        return false;
    }
    pile->row_count += block->row_count;
    return true;
}

static void list_rows(const pfw_pile *pile, pfw_pair *rows)
{
    size_t width = pfw_pile_width(pile);

    for (size_t at = 0; at < pile->blocks.count; at++) {
        const pfw_block *block = pile->blocks.items[at].item;
        const pfw_cell *end = block->cells + block->row_count * width;

        for (const pfw_cell *row = block->cells; row < end; row += width)
            *rows++ = (pfw_pair){.key = row[pfw_pile_address_cell(pile)], .item = row};
    }
}

pfw_pair *pfw_pile_sort(pfw_pile *pile, const pfw_ordering *ordering, size_t wanted)
{
    size_t count = pile->row_count;
    pfw_pair *rows = pfw_bulk_array(count, sizeof *rows);

    /* A block is one chunk's rows unless it was trimmed, so sorting blocks nearly sorts rows. */
    if (rows && pfw_sort_pairs(pile->blocks.items, pile->blocks.count)) {
        list_rows(pile, rows);
        if (pfw_sort_least(rows, count, count, ordering->threads) &&
            pfw_order_rows(ordering, rows, count, wanted))
            return rows;
    }
    free(rows);
    return NULL;
}

static pfw_block *copy_rows(const pfw_pile *pile, const pfw_pair *rows, size_t count)
{
    size_t width = pfw_pile_width(pile);
    size_t text_bytes = 0;

    for (size_t row = 0; row < count; row++)
        text_bytes += pfw_pile_line(pile, rows[row].item).length;

    pfw_block *block = pfw_block_open(pile, NULL, count, text_bytes);
    for (size_t row = 0; block && row < count; row++) {
        memcpy(block->cells + row * width, rows[row].item, width * sizeof(pfw_cell));
        if (pile->has_lines)
            pfw_block_set_line(pile, block, row, pfw_pile_line(pile, rows[row].item));
    }
    return block;
}

const pfw_cell *pfw_pile_trim(pfw_pile *pile, const pfw_ordering *ordering, size_t wanted)
{
    pfw_pair *rows = pfw_pile_sort(pile, ordering, wanted);
    pfw_block *block = rows ? copy_rows(pile, rows, wanted) : NULL;

    free(rows);
    if (!block)
        return NULL;
    drop_blocks(pile);
    return pfw_pile_add(pile, block) ? block->cells + (wanted - 1) * pfw_pile_width(pile) : NULL;
}
