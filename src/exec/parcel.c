#include "exec/parcel.h"

#include "base/texts.h"

void pfw_packer_free(pfw_packer *packer)
{
    pfw_buffer_free(&packer->bytes);
    free(packer->numbers.items);
}

static void pack_cell(pfw_packer *packer, pfw_cell cell)
{
    if (!pfw_cell_is_text(cell)) {
        pfw_put_fixed(&packer->bytes, (uint64_t)cell);
        return;
    }
    if (!PFW_EXTEND(packer->numbers, pfw_text_number(cell) + 1)) {
        packer->bytes.failed = true;
        return;
    }

    uint32_t *number = &packer->numbers.items[pfw_text_number(cell)];
    bool is_new = !*number;

    if (is_new)
        *number = ++packer->text_count;
    pfw_put_fixed(&packer->bytes, (uint64_t)PFW_FIRST_TEXT + *number - 1);
    if (is_new)
        pfw_put_string(&packer->bytes, pfw_texts_get(packer->texts, cell));
}

static pfw_cell unpack_cell(pfw_unpacker *unpacker)
{
    pfw_cell cell = (pfw_cell)pfw_get_fixed(&unpacker->in);

    if (!pfw_cell_is_text(cell))
        return cell;
    if (pfw_text_number(cell) < unpacker->cells.count)
        return unpacker->cells.items[pfw_text_number(cell)];

    cell = pfw_texts_add(unpacker->texts, pfw_get_string(&unpacker->in));
    if (cell == PFW_MISSING || !PFW_PUSH(unpacker->cells, cell))
        pfw_wire_fail(&unpacker->in);
    return cell;
}

static void pack_ledger(pfw_packer *packer, pfw_ledger *ledger)
{
    pfw_ledger_flush(ledger);
    packer->bytes.failed |= ledger->failed;
    pfw_put_unsigned(&packer->bytes, ledger->page_count);

    for (const pfw_ledger_page *page = ledger->newest; page; page = page->older) {
        pfw_put_unsigned(&packer->bytes, page->count);
        for (size_t at = 0; at < page->count; at++) {
            pfw_put_unsigned(&packer->bytes, page->groups[at]);
            pack_cell(packer, page->pairs[at].key);
            pfw_put_unsigned(&packer->bytes, page->pairs[at].weight);
        }
    }
}

static void unpack_ledger(pfw_unpacker *unpacker, pfw_ledger *ledger)
{
    pfw_wire *in = &unpacker->in;

    for (size_t pages = pfw_get_count(in); pages; pages--) {
        for (size_t count = pfw_get_count(in); count; count--) {
            uint32_t group = (uint32_t)pfw_get_unsigned(in);
            pfw_pair pair = {.key = unpack_cell(unpacker)};

            pair.weight = pfw_get_unsigned(in);
            pfw_ledger_append(ledger, group, pair);
        }
    }
}

static void pack_tally(pfw_packer *packer, pfw_tally *tally)
{
    pfw_buffer *out = &packer->bytes;

    for (size_t group = 0; group < tally->calls.count; group++)
        pfw_put_unsigned(out, tally->calls.items[group]);
    for (size_t group = 0; group < tally->sums.count; group++) {
        pfw_put_wide(out, (pfw_unsigned_wide)tally->sums.items[group].sum);
        pfw_put_unsigned(out, tally->sums.items[group].count);
    }
    for (size_t group = 0; group < tally->squares.count; group++) {
        pfw_put_wide(out, tally->squares.items[group].low);
        pfw_put_wide(out, tally->squares.items[group].high);
    }
    for (size_t group = 0; group < tally->extremes.count; group++)
        pack_cell(packer, tally->extremes.items[group]);
    pack_ledger(packer, &tally->ledger);
}

static void unpack_tally(pfw_unpacker *unpacker, pfw_tally *tally)
{
    pfw_wire *in = &unpacker->in;

    for (size_t group = 0; group < tally->calls.count; group++)
        tally->calls.items[group] = pfw_get_unsigned(in);
    for (size_t group = 0; group < tally->sums.count; group++) {
        tally->sums.items[group].sum = (pfw_wide)pfw_get_wide(in);
        tally->sums.items[group].count = pfw_get_unsigned(in);
    }
    for (size_t group = 0; group < tally->squares.count; group++) {
        tally->squares.items[group].low = pfw_get_wide(in);
        tally->squares.items[group].high = pfw_get_wide(in);
    }
    for (size_t group = 0; group < tally->extremes.count; group++)
        tally->extremes.items[group] = unpack_cell(unpacker);
    unpack_ledger(unpacker, &tally->ledger);
}

void pfw_pack_groups(pfw_packer *packer, pfw_groups *groups)
{
    pfw_put_unsigned(&packer->bytes, groups->left_out);
    pfw_put_unsigned(&packer->bytes, groups->estimated);
    pfw_put_unsigned(&packer->bytes, groups->aggregated_flags);
    pfw_put_unsigned(&packer->bytes, groups->keys.count);

    for (size_t at = 0; at < groups->keys.cells.count; at++)
        pack_cell(packer, groups->keys.cells.items[at]);
    for (size_t at = 0; at < groups->tally_count; at++)
        pack_tally(packer, &groups->tallies[at]);
}

bool pfw_unpack_groups(pfw_unpacker *unpacker, pfw_groups *groups)
{
    pfw_keys *keys = &groups->keys;

    groups->left_out = pfw_get_unsigned(&unpacker->in);
    groups->estimated = pfw_get_unsigned(&unpacker->in);
    groups->aggregated_flags = (unsigned)pfw_get_unsigned(&unpacker->in);

    /* The keys are only to be merged from, so they need no slots. */
    keys->count = pfw_get_count(&unpacker->in);
    if (!PFW_EXTEND(keys->cells, keys->count * keys->width) || !pfw_groups_reserve(groups))
        return false;
    for (size_t at = 0; at < keys->cells.count; at++)
        keys->cells.items[at] = unpack_cell(unpacker);
    for (size_t at = 0; at < groups->tally_count; at++)
        unpack_tally(unpacker, &groups->tallies[at]);
    return !unpacker->in.failed;
}

void pfw_pack_batch(pfw_packer *packer, const pfw_table *batch)
{
    size_t text_bytes = 0;

    for (size_t row = 0; batch->lines && row < batch->row_count; row++)
        text_bytes += batch->lines[row].length;
    pfw_put_unsigned(&packer->bytes, batch->row_count);
    pfw_put_unsigned(&packer->bytes, text_bytes);

    for (size_t row = 0; row < batch->row_count; row++) {
        for (size_t column = 0; column < batch->column_count; column++)
            pack_cell(packer, batch->columns[column].cells[row]);
        if (batch->lines)
            pfw_put_string(&packer->bytes, batch->lines[row]);
    }
}

pfw_block *pfw_unpack_batch(pfw_unpacker *unpacker, const pfw_pile *pile, uint64_t first_address)
{
    size_t row_count = pfw_get_count(&unpacker->in);
    pfw_block *block = pfw_block_open(pile, NULL, row_count, pfw_get_unsigned(&unpacker->in));

    for (size_t row = 0; block && row < row_count; row++) {
        pfw_cell *cells = block->cells + row * pfw_pile_width(pile);

        for (size_t field = 0; field < pile->field_count; field++)
            cells[field] = unpack_cell(unpacker);
        cells[pfw_pile_address_cell(pile)] = (pfw_cell)(first_address + row);
        if (pile->has_lines)
            pfw_block_set_line(pile, block, row, pfw_get_string(&unpacker->in));
    }
    if (!unpacker->in.failed)
        return block;
    pfw_block_close(block);
    return NULL;
}

/* Every member of the stats is a counter. */
typedef union {
    pfw_query_stats stats;
    uint64_t counters[sizeof(pfw_query_stats) / sizeof(uint64_t)];
} stats_view;

void pfw_put_stats(pfw_buffer *out, pfw_query_stats stats)
{
    stats_view view = {stats};

    view.stats.rows = 0;
    view.stats.groups = 0;
    for (size_t at = 0; at < PFW_COUNT_OF(view.counters); at++)
        pfw_put_unsigned(out, view.counters[at]);
}

void pfw_add_stats(pfw_wire *in, pfw_query_stats *stats)
{
    stats_view view = {*stats};

    for (size_t at = 0; at < PFW_COUNT_OF(view.counters); at++)
        view.counters[at] += pfw_get_unsigned(in);
    *stats = view.stats;
}
