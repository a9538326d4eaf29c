#include "exec/sort_value.h"

#include "base/sort.h"

enum {
    PREFIX_BYTES = 7 /* of a text in one key; the eighth byte says how many it has */
};

typedef struct {
    pfw_decimal number;
    size_t place; /* in the set of distinct cells */
} distinct_number;

/* Distinct values on their way to ranks. */
typedef struct {
    const pfw_bytes *texts;
    pfw_cell *ranks;
    pfw_cell next_rank;
} ranking;

pfw_status pfw_sort_key_values(const pfw_sort_buffer *buffer, size_t row, pfw_arena *storage,
                               pfw_sort_value *values, pfw_error *error)
{
    for (size_t key = 0; key < buffer->layout->key_count; key++) {
        const pfw_vector *vector = &buffer->vectors[buffer->layout->keys[key].column];

        PFW_TRY(
            pfw_sort_value_of(vector, pfw_vector_cell(vector, row), storage, &values[key], error));
    }
    return PFW_OK;
}

/* A double is a sign and a magnitude, and its magnitude's bits ascend with it. */
static pfw_cell rank_of_real(pfw_cell cell)
{
    return cell < 0 && cell != PFW_MISSING ? INT64_MIN - cell : cell;
}

bool pfw_sort_value_number(pfw_type type, const pfw_sort_value *value, pfw_decimal *number)
{
    if (!pfw_cell_is_integer(value->cell))
        return type != PFW_TYPE_TEXT && pfw_decimal_parse(value->text, number);

    *number = pfw_decimal_of(value->cell);
    number->exponent -= number->mantissa ? value->scale : 0;
    return true;
}

static int compare_present(pfw_type type, const pfw_sort_value *a, const pfw_sort_value *b)
{
    if (pfw_type_is_real(type))
        return PFW_COMPARE(rank_of_real(a->cell), rank_of_real(b->cell));
    if (pfw_cell_is_integer(a->cell) && pfw_cell_is_integer(b->cell) && a->scale == b->scale)
        return PFW_COMPARE(a->cell, b->cell);

    pfw_decimal first;
    pfw_decimal second;
    bool is_first_number = pfw_sort_value_number(type, a, &first);
    bool is_second_number = pfw_sort_value_number(type, b, &second);

    if (is_first_number != is_second_number)
        return is_first_number ? -1 : 1;
    return is_first_number ? pfw_decimal_compare(first, second)
                           : pfw_bytes_compare(a->text, b->text);
}

int pfw_sort_compare(pfw_type type, bool is_descending, const pfw_sort_value *a,
                     const pfw_sort_value *b)
{
    if (a->cell == PFW_MISSING || b->cell == PFW_MISSING)
        return (a->cell == PFW_MISSING) - (b->cell == PFW_MISSING);
    return is_descending ? compare_present(type, b, a) : compare_present(type, a, b);
}

static int compare_numbers(const void *a, const void *b)
{
    return pfw_decimal_compare(((const distinct_number *)a)->number,
                               ((const distinct_number *)b)->number);
}

static void rank_numbers(ranking *self, distinct_number *numbers, size_t count)
{
    if (count)
        qsort(numbers, count, sizeof *numbers, compare_numbers);
    for (size_t at = 0; at < count; at++) {
        self->ranks[numbers[at].place] = self->next_rank;
        self->next_rank += at + 1 == count || compare_numbers(&numbers[at], &numbers[at + 1]);
    }
}

/* How many bytes all the texts start with, given that they share the first known. */
static size_t shared_length(const ranking *self, const pfw_pair *pairs, size_t count, size_t known)
{
    pfw_bytes first = self->texts[pairs[0].value];
    size_t shared = first.length;

    for (size_t at = 1; at < count && shared > known; at++) {
        pfw_bytes text = self->texts[pairs[at].value];

        shared = PFW_MIN(shared, text.length);
        if (memcmp(first.data + known, text.data + known, shared - known) == 0)
            continue;
        for (shared = known; first.data[shared] == text.data[shared];)
            shared++;
    }
    return shared;
}

static int64_t prefix_key(pfw_bytes text, size_t offset)
{
    size_t length = PFW_MIN(text.length - offset, (size_t)PREFIX_BYTES);
    uint64_t key = length;

    for (size_t at = 0; at < length; at++)
        key |= (uint64_t)(unsigned char)text.data[offset + at] << 8 * (PREFIX_BYTES - at);
    return (int64_t)(key ^ (uint64_t)INT64_MIN);
}

/* Each pair's value is the place of a text. Sorts by the first bytes that differ, and then each run
 * of ties by the bytes after those. */
static bool rank_texts(ranking *self, pfw_pair *pairs, size_t count, size_t offset)
{
    offset = shared_length(self, pairs, count, offset);
    for (size_t at = 0; at < count; at++)
        pairs[at].key = prefix_key(self->texts[pairs[at].value], offset);
    if (!pfw_sort_pairs(pairs, count))
        return false;

    for (size_t at = 0, end; at < count; at = end) {
        end = pfw_pairs_run_end(pairs, count, at);
        if (end - at > 1 && (pairs[at].key & UINT8_MAX) == PREFIX_BYTES) {
            if (!rank_texts(self, pairs + at, end - at, offset + PREFIX_BYTES))
                return false;
            continue;
        }
        for (size_t tied = at; tied < end; tied++)
            self->ranks[pairs[tied].value] = self->next_rank;
        self->next_rank++;
    }
    return true;
}

/* Replaces each cell of the buffer's set with its rank. */
static pfw_status rank_set(pfw_sort_buffer *buffer, size_t column, pfw_error *error)
{
    const pfw_vector *vector = &buffer->vectors[column];
    pfw_cell *cells = buffer->set.cells.items;
    size_t count = buffer->set.cells.count;
    pfw_bytes *texts = pfw_arena_array(&buffer->scratch, count, sizeof *texts);
    pfw_pair *pairs = pfw_arena_room(&buffer->scratch, count, sizeof *pairs);

    if (!texts || !pairs)
        return pfw_fail_memory(error);
    PFW_TRY(vector->texts->fetch(vector->texts, cells, count, texts, &buffer->scratch, error));

    PFW_ARRAY(distinct_number) numbers = {0};
    size_t text_count = 0;
    bool has_room = true;
    for (size_t at = 0; has_room && at < count; at++) {
        pfw_sort_value value = {cells[at], vector->scale, texts[at]};
        distinct_number next = {.place = at};

        if (pfw_sort_value_number(buffer->layout->columns[column].type, &value, &next.number))
            has_room = PFW_PUSH(numbers, next);
        else
            pairs[text_count++].value = (int64_t)at;
    }

    ranking self = {texts, cells, 0};
    rank_numbers(&self, numbers.items, numbers.count);
    free(numbers.items);
    if (!has_room || (text_count && !rank_texts(&self, pairs, text_count, 0)))
        return pfw_fail_memory(error);
    return PFW_OK;
}

pfw_status pfw_sort_rank(pfw_sort_buffer *buffer, size_t column, const pfw_cell **ranks,
                         pfw_error *error)
{
    const pfw_vector *vector = &buffer->vectors[column];
    pfw_type type = buffer->layout->columns[column].type;
    size_t count = buffer->count;

    *ranks = vector->cells;
    if (pfw_cells_are_ordered(type, vector))
        return PFW_OK;

    pfw_cell *cells = pfw_arena_room(&buffer->scratch, count, sizeof *cells);
    if (!cells)
        return pfw_fail_memory(error);
    *ranks = memcpy(cells, vector->cells, count * sizeof *cells);
    if (pfw_type_is_real(type)) {
        for (size_t row = 0; row < count; row++)
            cells[row] = rank_of_real(cells[row]);
        return PFW_OK;
    }

    if (!pfw_cell_set_number(&buffer->set, cells, count, true))
        return pfw_fail_memory(error);
    PFW_TRY(rank_set(buffer, column, error));
    for (size_t row = 0; row < count; row++) {
        if (cells[row] != PFW_MISSING)
            cells[row] = buffer->set.cells.items[pfw_text_number(cells[row])];
    }
    return PFW_OK;
}
