#include "exec/sort/buffer.h"

#include "base/bulk.h"
#include "base/number.h"
#include "expr/text_array.h"

enum {
    /* Up to here small pages cost less than a huge one, as only those that are used are made. */
    SMALL_BUFFER_BYTES = 768 << 10,
    HUGE_PAGE_BYTES = 2 << 20,
    TEXT_OVERHEAD_BYTES = 64, /* in a dictionary, and while it is ranked */
    SAMPLED_TEXTS = 8 << 10,  /* tell whether texts repeat */
};

static const pfw_bounds ALL_NUMBERS = {PFW_LEAST_INTEGER, INT64_MAX};

/* Some cells of one column. */
typedef struct {
    pfw_cell *items;
    size_t count;
} cell_span;

static pfw_status fetch_own(const pfw_text_list *list, const pfw_cell *cells, size_t count,
                            pfw_bytes *texts, pfw_arena *storage, pfw_error *error)
{
    const pfw_buffer_column *column = (const pfw_buffer_column *)list;

    (void)storage;
    (void)error;
    pfw_fetch_from_array(column->dictionary.keys.items, cells, count, texts);
    return PFW_OK;
}

pfw_sort_buffer *pfw_sort_buffer_open(pfw_sort_layout *layout)
{
    pfw_sort_buffer *buffer = calloc(1, sizeof *buffer);

    if (!buffer)
        return NULL;
    buffer->layout = layout;
    buffer->vectors = calloc(layout->column_count + 1, sizeof *buffer->vectors);
    buffer->columns = calloc(layout->column_count + 1, sizeof *buffer->columns);
    if (!buffer->vectors || !buffer->columns) {
        pfw_sort_buffer_close(buffer);
        return NULL;
    }
    pfw_sort_buffer_clear(buffer);
    return buffer;
}

void pfw_sort_buffer_close(pfw_sort_buffer *buffer)
{
    if (!buffer)
        return;
    for (size_t at = 0; buffer->columns && at < buffer->layout->column_count; at++)
        pfw_dictionary_free(&buffer->columns[at].dictionary);
    free(buffer->vectors);
    free(buffer->columns);
    free(buffer->lines.items);
    pfw_arena_free(&buffer->line_storage);
    free(buffer->order);
    free(buffer->set.cells.items);
    free(buffer->set.slots.items);
    pfw_arena_free(&buffer->scratch);
    pfw_buffer_free(&buffer->bytes);
    free(buffer);
}

void pfw_sort_buffer_clear(pfw_sort_buffer *buffer)
{
    for (size_t at = 0; at < buffer->layout->column_count; at++) {
        pfw_buffer_column *column = &buffer->columns[at];

        pfw_dictionary_clear(&column->dictionary);
        column->list = (pfw_text_list){.fetch = fetch_own};
        column->spells_fractions = false;
        buffer->vectors[at] =
            (pfw_vector){.cells = column->cells, .is_constant = true, .numbers = PFW_NO_BOUNDS};
    }
    pfw_arena_clear(&buffer->line_storage);
    buffer->lines.count = 0;
    buffer->count = 0;
    buffer->text_bytes = 0;
}

static cell_span held_cells(const pfw_sort_buffer *buffer, size_t column)
{
    bool is_constant = buffer->vectors[column].is_constant;

    return (cell_span){buffer->columns[column].cells,
                       is_constant ? PFW_MIN(buffer->count, 1) : buffer->count};
}

/* The order and all the columns are one allocation. */
static bool grow(pfw_sort_buffer *buffer, size_t wanted)
{
    size_t row_bytes = pfw_sort_row_bytes(buffer->layout);
    size_t bytes = PFW_MAX(wanted, 2 * buffer->capacity) * row_bytes;

    if (buffer->count && bytes > SMALL_BUFFER_BYTES)
        bytes = (bytes + HUGE_PAGE_BYTES - 1) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    else if (buffer->count && bytes > SMALL_BUFFER_BYTES / 8)
        bytes = SMALL_BUFFER_BYTES;

    size_t capacity = bytes / row_bytes;
    uint64_t *room = wanted <= UINT32_MAX ? pfw_bulk_array(capacity, row_bytes) : NULL;
    if (!room)
        return false;

    for (size_t at = 0; at < buffer->layout->column_count; at++) {
        pfw_cell *cells = (pfw_cell *)room + (at + 2) * capacity;
        cell_span held = held_cells(buffer, at);

        if (held.count)
            memcpy(cells, held.items, held.count * sizeof *cells);
        buffer->vectors[at].cells = buffer->columns[at].cells = cells;
    }
    free(buffer->order);
    buffer->order = room;
    buffer->capacity = capacity;
    return true;
}

static void note_new_texts(pfw_sort_buffer *buffer, size_t at)
{
    pfw_buffer_column *column = &buffer->columns[at];

    for (; column->list.count < column->dictionary.keys.count; column->list.count++)
        buffer->text_bytes +=
            column->dictionary.keys.items[column->list.count].length + TEXT_OVERHEAD_BYTES;
    buffer->vectors[at].texts = &column->list;
    buffer->vectors[at].kinds |= PFW_CELLS_TEXTS;
}

/* Equal texts rank alike whatever their numbers, so looking for them only saves memory and work. */
static bool add_texts(pfw_sort_buffer *buffer, size_t column, const pfw_bytes *texts, size_t count,
                      uint32_t *ids)
{
    pfw_sort_column *shared = &buffer->layout->columns[column];
    pfw_dictionary *dictionary = &buffer->columns[column].dictionary;
    size_t held = dictionary->keys.count;

    if (!shared->skips_search && held >= SAMPLED_TEXTS && buffer->count < held + held / 16)
        shared->skips_search = true;
    return (shared->skips_search ? pfw_dictionary_append
                                 : pfw_dictionary_add_many)(dictionary, texts, count, ids);
}

/* Gives each cell's text a new number. Leaves them, if repeats among them could cost much memory.
 */
static pfw_status append_texts(pfw_sort_buffer *buffer, size_t column, const pfw_text_list *list,
                               cell_span cells, bool *is_done, pfw_error *error)
{
    pfw_bytes *texts = pfw_arena_room(&buffer->scratch, cells.count, sizeof *texts);
    uint32_t *ids = pfw_arena_room(&buffer->scratch, cells.count, sizeof *ids);
    size_t count = 0;
    size_t bytes = 0;

    if (!texts || !ids)
        return pfw_fail_memory(error);
    PFW_TRY(list->fetch(list, cells.items, cells.count, texts, &buffer->scratch, error));
    for (size_t at = 0; at < cells.count; at++) {
        if (pfw_cell_is_text(cells.items[at])) {
            bytes += texts[at].length;
            texts[count++] = texts[at];
        }
    }
    *is_done = bytes <= count * TEXT_OVERHEAD_BYTES;
    if (!*is_done)
        return PFW_OK;
    if (!pfw_dictionary_append(&buffer->columns[column].dictionary, texts, count, ids))
        return pfw_fail_memory(error);

    for (size_t at = 0, next = 0; next < count; at++) {
        if (pfw_cell_is_text(cells.items[at]))
            cells.items[at] = PFW_FIRST_TEXT + ids[next++];
    }
    note_new_texts(buffer, column);
    return PFW_OK;
}

/* Turns texts of a list into texts of the column's dictionary, fetching each distinct one once. */
static pfw_status copy_texts(pfw_sort_buffer *buffer, size_t column, const pfw_text_list *list,
                             cell_span cells, pfw_error *error)
{
    bool is_done = false;

    pfw_arena_clear(&buffer->scratch);
    if (buffer->layout->columns[column].skips_search)
        PFW_TRY(append_texts(buffer, column, list, cells, &is_done, error));
    if (is_done)
        return PFW_OK;
    if (!pfw_cell_set_number(&buffer->set, cells.items, cells.count, false))
        return pfw_fail_memory(error);

    size_t count = buffer->set.cells.count;
    pfw_bytes *texts = pfw_arena_room(&buffer->scratch, count, sizeof *texts);
    uint32_t *ids = pfw_arena_room(&buffer->scratch, count, sizeof *ids);
    if (!texts || !ids)
        return pfw_fail_memory(error);
    PFW_TRY(list->fetch(list, buffer->set.cells.items, count, texts, &buffer->scratch, error));
    if (!add_texts(buffer, column, texts, count, ids))
        return pfw_fail_memory(error);

    for (size_t at = 0; at < cells.count; at++) {
        if (pfw_cell_is_text(cells.items[at]))
            cells.items[at] = PFW_FIRST_TEXT + ids[pfw_text_number(cells.items[at])];
    }
    note_new_texts(buffer, column);
    return PFW_OK;
}

static pfw_status copy_held_texts(pfw_sort_buffer *buffer, size_t column, pfw_error *error)
{
    const pfw_text_list *list = buffer->vectors[column].texts;

    if (!list || !list->is_lasting)
        return PFW_OK;
    return copy_texts(buffer, column, list, held_cells(buffer, column), error);
}

/* Whether the list is the column's lasting one. The first that comes is. */
static bool is_lasting(pfw_sort_layout *layout, pfw_sort_column *column, const pfw_text_list *list)
{
    if (!list->is_lasting)
        return false;
    if (!column->lasting) {
        pthread_mutex_lock(&layout->lock);
        if (!column->lasting) {
            column->pool_list = pfw_text_list_of_pool(list->pool, true);
            column->lasting = list->pool ? &column->pool_list : list;
        }
        pthread_mutex_unlock(&layout->lock);
    }
    return list == column->lasting || (list->pool && list->pool == column->lasting->pool);
}

static pfw_status adopt_texts(pfw_sort_buffer *buffer, size_t at, const pfw_text_list *list,
                              cell_span added, pfw_error *error)
{
    pfw_sort_column *shared = &buffer->layout->columns[at];

    if (!shared->is_mixed && !is_lasting(buffer->layout, shared, list))
        shared->is_mixed = true;
    if (!shared->is_mixed && !buffer->copies_lasting_texts) {
        buffer->vectors[at].texts = shared->lasting;
        return PFW_OK;
    }
    PFW_TRY(copy_held_texts(buffer, at, error));
    return copy_texts(buffer, at, list, added, error);
}

/* Multiplies the numbers by 10^digits. False, with nothing changed, if one would not fit. */
static bool raise_scale(cell_span cells, int digits)
{
    int64_t factor = pfw_power_of_ten(digits);
    pfw_bounds fitting = {PFW_LEAST_INTEGER / factor, INT64_MAX / factor};

    for (size_t at = 0; at < cells.count; at++) {
        pfw_cell cell = cells.items[at];

        if (pfw_cell_is_integer(cell) && (cell < fitting.least || cell > fitting.most))
            return false;
    }
    for (size_t at = 0; at < cells.count; at++)
        cells.items[at] *= pfw_cell_is_integer(cells.items[at]) ? factor : 1;
    return true;
}

/* Brings numbers to scale 0, with texts for those that are not whole. */
static pfw_status spell_fractions(pfw_sort_buffer *buffer, size_t column, cell_span cells,
                                  int scale, pfw_error *error)
{
    pfw_buffer digits = {0};
    uint32_t id = 0;

    for (size_t at = 0; scale && id != PFW_NO_ID && at < cells.count; at++) {
        if (!pfw_cell_is_integer(cells.items[at]))
            continue;

        pfw_decimal number = pfw_decimal_scaled(cells.items[at], scale);
        if (pfw_decimal_integer(number, &cells.items[at]))
            continue;
        digits.length = 0;
        pfw_decimal_write(&digits, number);
        id = digits.failed ? PFW_NO_ID
                           : pfw_dictionary_add(&buffer->columns[column].dictionary,
                                                pfw_buffer_bytes(&digits));
        cells.items[at] = PFW_FIRST_TEXT + id;
    }
    pfw_buffer_free(&digits);
    note_new_texts(buffer, column);
    return id == PFW_NO_ID ? pfw_fail_memory(error) : PFW_OK;
}

/* Gives the held and the added numbers one scale. */
static pfw_status match_scales(pfw_sort_buffer *buffer, size_t at, int scale, cell_span added,
                               pfw_error *error)
{
    pfw_vector *vector = &buffer->vectors[at];
    int held_scale = vector->scale;

    buffer->layout->columns[at].is_mixed = true;
    vector->numbers = ALL_NUMBERS;
    if (!buffer->columns[at].spells_fractions &&
        raise_scale(scale < held_scale ? added : held_cells(buffer, at), abs(scale - held_scale))) {
        vector->scale = PFW_MAX(scale, held_scale);
        return PFW_OK;
    }

    buffer->columns[at].spells_fractions = true;
    vector->scale = 0;
    /* The added cells follow the held ones, and their texts are of the same list by now. */
    if (vector->texts && vector->texts->is_lasting) {
        const pfw_text_list *list = vector->texts;

        PFW_TRY(copy_held_texts(buffer, at, error));
        PFW_TRY(copy_texts(buffer, at, list, added, error));
    }
    PFW_TRY(spell_fractions(buffer, at, held_cells(buffer, at), held_scale, error));
    return spell_fractions(buffer, at, added, scale, error);
}

static void gather(const pfw_cell *cells, const uint64_t *order, cell_span into)
{
#pragma GCC unroll 4
    for (size_t at = 0; at < into.count; at++)
        into.items[at] = cells[(uint32_t)order[at]];
}

static void repeat_first(pfw_cell *cells, size_t count)
{
    pfw_cell first = cells[0];

    for (size_t at = 1; at < count; at++)
        cells[at] = first;
}

/* A vector of numbers may claim texts that it lacks, and those would make its rows dear to rank. */
static bool has_text(pfw_type type, cell_span cells)
{
    for (size_t at = 0; !pfw_type_is_real(type) && at < cells.count; at++) {
        if (pfw_cell_is_text(cells.items[at]))
            return true;
    }
    return false;
}

static pfw_status append_column(pfw_sort_buffer *buffer, size_t at, const pfw_vector *from,
                                pfw_sort_rows rows, pfw_error *error)
{
    pfw_vector *vector = &buffer->vectors[at];
    pfw_cell *cells = buffer->columns[at].cells;
    cell_span added = {cells + buffer->count, from->is_constant ? 1 : rows.count};
    unsigned kinds = from->kinds;

    buffer->columns[at].has_coding = false;
    if (rows.order && !from->is_constant)
        gather(from->cells, rows.order, added);
    else
        memcpy(added.items, from->cells, added.count * sizeof *cells);

    if ((kinds & PFW_CELLS_TEXTS) && !has_text(buffer->layout->columns[at].type, added))
        kinds &= ~(unsigned)PFW_CELLS_TEXTS;
    vector->kinds |= kinds;
    if (kinds & PFW_CELLS_TEXTS)
        PFW_TRY(adopt_texts(buffer, at, from->texts, added, error));
    if (kinds & PFW_CELLS_NUMBERS) {
        vector->numbers.least = PFW_MIN(vector->numbers.least, from->numbers.least);
        vector->numbers.most = PFW_MAX(vector->numbers.most, from->numbers.most);
        if (from->scale != vector->scale)
            PFW_TRY(match_scales(buffer, at, from->scale, added, error));
    }

    if (vector->is_constant && added.count == 1 && added.items[0] == cells[0])
        return PFW_OK;
    if (vector->is_constant)
        repeat_first(cells, buffer->count);
    if (from->is_constant)
        repeat_first(added.items, rows.count);
    vector->is_constant = false;
    return PFW_OK;
}

static bool append_lines(pfw_sort_buffer *buffer, pfw_sort_rows rows)
{
    if (!PFW_RESERVE(buffer->lines, buffer->count + rows.count))
        return false;

    for (size_t at = 0; at < rows.count; at++) {
        pfw_bytes line = rows.is_keys_only ? PFW_LITERAL("")
                                           : rows.lines[rows.order ? (uint32_t)rows.order[at] : at];

        line.data = pfw_arena_copy(&buffer->line_storage, line);
        if (!line.data)
            return false;
        buffer->lines.items[buffer->lines.count++] = line;
        buffer->text_bytes += line.length + sizeof line;
    }
    return true;
}

pfw_status pfw_sort_buffer_append(pfw_sort_buffer *buffer, pfw_sort_rows rows, pfw_error *error)
{
    static const pfw_cell missing = PFW_MISSING;
    static const pfw_vector left_out = {&missing, .is_constant = true, .kinds = PFW_CELLS_MISSING};
    const pfw_sort_layout *layout = buffer->layout;

    if (!rows.count)
        return PFW_OK;
    if (buffer->count + rows.count > buffer->capacity && !grow(buffer, buffer->count + rows.count))
        return pfw_fail_memory(error);

    for (size_t at = 0; at < layout->column_count; at++) {
        bool is_kept = !rows.is_keys_only || layout->columns[at].is_key;

        PFW_TRY(append_column(buffer, at, is_kept ? &rows.vectors[at] : &left_out, rows, error));
    }
    if (layout->has_lines && !append_lines(buffer, rows))
        return pfw_fail_memory(error);
    buffer->count += rows.count;
    return PFW_OK;
}
