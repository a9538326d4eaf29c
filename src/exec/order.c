/* Rows are radix sorted on their first key, and each run of ties on the next. Texts are compared
 * once for each distinct one, never for each row. */
#include "exec/order.h"

#include "base/array.h"

enum {
    PREFETCH_ROWS = 16
};

/* A distinct cell, ready to be compared, and the rows that hold it. */
typedef struct {
    pfw_decimal number;
    pfw_bytes text; /* no data for a number */
    size_t first_row;
    size_t end_row;
} value;

bool pfw_cell_decimal(const pfw_texts *texts, pfw_cell cell, pfw_decimal *number)
{
    if (!pfw_cell_is_integer(cell))
        return cell != PFW_MISSING && pfw_decimal_parse(pfw_texts_get(texts, cell), number);
    *number = pfw_decimal_of(cell);
    return true;
}

static value value_of(const pfw_texts *texts, pfw_type type, pfw_cell cell)
{
    value result = {0};

    if (type == PFW_TYPE_TEXT || !pfw_cell_decimal(texts, cell, &result.number))
        result.text = pfw_texts_get(texts, cell);
    return result;
}

static int compare_values(const value *a, const value *b)
{
    if (a->text.data && b->text.data)
        return pfw_bytes_compare(a->text, b->text);
    if (a->text.data || b->text.data)
        return a->text.data ? 1 : -1;
    return pfw_decimal_compare(a->number, b->number);
}

int pfw_cells_compare_slowly(const pfw_texts *texts, pfw_type type, pfw_cell a, pfw_cell b)
{
    value first = value_of(texts, type, a);
    value second = value_of(texts, type, b);

    return compare_values(&first, &second);
}

static int compare_places(const void *a, const void *b, void *context)
{
    const value *values = context;

    return compare_values(&values[*(const uint32_t *)a], &values[*(const uint32_t *)b]);
}

/* Replaces the cells in the keys of rows, which are sorted by cell, with their places by value. */
static bool rank_values(const pfw_texts *texts, pfw_type type, pfw_pair *rows, size_t count)
{
    PFW_ARRAY(value) values = {0};
    PFW_ARRAY(uint32_t) places = {0};
    bool has_room = true;

    for (size_t row = 0, end; has_room && row < count; row = end) {
        end = pfw_pairs_run_end(rows, count, row);
        if (rows[row].key == PFW_MISSING)
            continue;

        value next = value_of(texts, type, rows[row].key);
        next.first_row = row;
        next.end_row = end;
        has_room = PFW_PUSH(places, (uint32_t)values.count) && PFW_PUSH(values, next);
    }

    if (has_room && places.count)
        qsort_r(places.items, places.count, sizeof *places.items, compare_places, values.items);
    for (size_t place = 0; has_room && place < places.count; place++) {
        const value *ranked = &values.items[places.items[place]];

        for (size_t row = ranked->first_row; row < ranked->end_row; row++)
            rows[row].key = (int64_t)place;
    }
    free(values.items);
    free(places.items);
    return has_room;
}

/* Copies each row's cell to its key. True if one is a text. */
static bool load_cells(pfw_sort_key key, pfw_pair *rows, size_t count)
{
    bool has_text = false;

    for (size_t row = 0; row < count; row++) {
        if (row + PREFETCH_ROWS < count)
            __builtin_prefetch((const pfw_cell *)rows[row + PREFETCH_ROWS].item + key.cell);
        rows[row].key = ((const pfw_cell *)rows[row].item)[key.cell];
        has_text |= pfw_cell_is_text(rows[row].key);
    }
    return has_text && !pfw_type_is_real(key.type);
}

/* Turns integers, reals and ranks into keys that ascend in the order wanted. */
static void orient(pfw_sort_key key, pfw_pair *rows, size_t count)
{
    bool is_real = pfw_type_is_real(key.type);

    for (size_t row = 0; row < count; row++) {
        pfw_cell cell = rows[row].key;
        int64_t number = is_real && cell < 0 ? cell ^ INT64_MAX : cell;

        if (cell == PFW_MISSING)
            rows[row].key = INT64_MAX;
        else
            rows[row].key = key.is_descending ? -number : number - 1;
    }
}

static bool order_from(const pfw_ordering *ordering, size_t depth, pfw_pair *rows, size_t count,
                       size_t wanted)
{
    pfw_sort_key key = ordering->keys[depth];

    if (load_cells(key, rows, count) && !(pfw_sort_least(rows, count, count, ordering->threads) &&
                                          rank_values(ordering->texts, key.type, rows, count)))
        return false;
    orient(key, rows, count);
    if (!pfw_sort_least(rows, count, wanted, ordering->threads))
        return false;
    if (depth + 1 == ordering->key_count)
        return true;

    for (size_t row = 0, end; row < PFW_MIN(wanted, count); row = end) {
        end = pfw_pairs_run_end(rows, count, row);
        if (end - row > 1 && !order_from(ordering, depth + 1, rows + row, end - row, wanted - row))
            return false;
    }
    return true;
}

bool pfw_order_rows(const pfw_ordering *ordering, pfw_pair *rows, size_t count, size_t wanted)
{
    return count < 2 || !ordering->key_count || order_from(ordering, 0, rows, count, wanted);
}
