#include "expr/vector.h"

#include "base/number.h"

enum {
    CELLS_AT_ONCE = 256
};

uint64_t pfw_text_list_new_identity(void)
{
    static uint64_t last;

    return __atomic_add_fetch(&last, 1, __ATOMIC_RELAXED);
}

static pfw_status fetch_from_pool(const pfw_text_list *list, const pfw_cell *cells, size_t count,
                                  pfw_bytes *texts, pfw_arena *storage, pfw_error *error)
{
    (void)storage;
    (void)error;
    for (size_t at = 0; at < count; at++) {
        if (pfw_cell_is_text(cells[at]))
            texts[at] = pfw_texts_get(list->pool, cells[at]);
    }
    return PFW_OK;
}

pfw_text_list pfw_text_list_of_pool(const pfw_texts *pool, bool is_lasting)
{
    return (pfw_text_list){fetch_from_pool, .count = SIZE_MAX, .is_lasting = is_lasting,
                           .pool = pool};
}

/* With no branch, so that it can be vectorised. All other cells are below the numbers. */
PFW_VECTORISED static pfw_vector measure(const pfw_cell *cells, size_t count)
{
    pfw_bounds numbers = PFW_NO_BOUNDS;
    size_t missing = 0;
    size_t others = 0;

    for (size_t row = 0; row < count; row++) {
        pfw_cell cell = cells[row];
        int64_t is_other = -(int64_t)!pfw_cell_is_integer(cell); /* all ones or none */
        pfw_cell as_least = (cell & ~is_other) | (INT64_MAX & is_other);

        numbers.least = PFW_MIN(numbers.least, as_least);
        numbers.most = PFW_MAX(numbers.most, cell);
        missing += cell == PFW_MISSING;
        others -= (size_t)is_other;
    }
    return (pfw_vector){.cells = cells,
                        .kinds = (missing ? PFW_CELLS_MISSING : 0) |
                                 (others > missing ? PFW_CELLS_TEXTS : 0) |
                                 (count > others ? PFW_CELLS_NUMBERS : 0),
                        .numbers = count > others ? numbers : PFW_NO_BOUNDS};
}

pfw_vector pfw_vector_measured(const pfw_cell *cells, size_t count, const pfw_text_list *texts)
{
    pfw_vector vector = measure(cells, count);

    vector.texts = texts;
    return vector;
}

pfw_status pfw_vector_text(const pfw_vector *vector, pfw_cell cell, pfw_buffer *digits,
                           pfw_arena *storage, pfw_bytes *text, pfw_error *error)
{
    *text = (pfw_bytes){0};
    if (pfw_cell_is_text(cell))
        return vector->texts->fetch(vector->texts, &cell, 1, text, storage, error);
    if (cell == PFW_MISSING)
        return PFW_OK;

    digits->length = 0;
    pfw_decimal_write(digits, pfw_decimal_scaled(cell, vector->scale));
    *text = pfw_buffer_bytes(digits);
    return pfw_buffer_status(digits, error);
}

/* A whole number that was too large for the scale is a text, by now of the pool. */
static bool remove_scale(pfw_cell *cell, int scale, pfw_texts *pool, pfw_buffer *digits)
{
    pfw_decimal number;
    pfw_cell whole;

    if (!pfw_cell_is_integer(*cell)) {
        if (*cell != PFW_MISSING && pfw_decimal_parse(pfw_texts_get(pool, *cell), &number) &&
            pfw_decimal_integer(number, &whole))
            *cell = whole;
        return true;
    }

    number = pfw_decimal_scaled(*cell, scale);
    if (pfw_decimal_integer(number, cell))
        return true;
    digits->length = 0;
    pfw_decimal_write(digits, number);
    *cell = digits->failed ? PFW_MISSING : pfw_texts_add(pool, pfw_buffer_bytes(digits));
    return *cell != PFW_MISSING;
}

static pfw_status intern_texts(const pfw_text_list *list, pfw_cell *cells, size_t count,
                               pfw_texts *pool, pfw_arena *storage, pfw_error *error)
{
    pfw_cell wanted[CELLS_AT_ONCE];
    pfw_bytes texts[CELLS_AT_ONCE];
    size_t found = 0;

    for (size_t at = 0; at < count; at++) {
        wanted[found] = cells[at];
        found += pfw_cell_is_text(cells[at]);
    }
    PFW_TRY(list->fetch(list, wanted, found, texts, storage, error));
    if (!pfw_texts_add_many(pool, texts, found, wanted))
        return pfw_fail_memory(error);

    found = 0;
    for (size_t at = 0; at < count; at++) {
        if (pfw_cell_is_text(cells[at]))
            cells[at] = wanted[found++];
    }
    return PFW_OK;
}

pfw_status pfw_vector_intern(const pfw_vector *vector, size_t count, pfw_texts *pool,
                             pfw_cell *cells, pfw_error *error)
{
    size_t distinct = vector->is_constant ? PFW_MIN(count, 1) : count;
    bool has_foreign_texts = vector->kinds & PFW_CELLS_TEXTS && vector->texts->pool != pool;
    pfw_status status = PFW_OK;
    pfw_arena storage = {0};
    pfw_buffer digits = {0};

    if (distinct)
        memmove(cells, vector->cells, distinct * sizeof *cells);
    for (size_t at = 0; has_foreign_texts && status == PFW_OK && at < distinct;
         at += CELLS_AT_ONCE) {
        status = intern_texts(vector->texts, cells + at, PFW_MIN(distinct - at, CELLS_AT_ONCE),
                              pool, &storage, error);
        pfw_arena_clear(&storage);
    }
    for (size_t at = 0; vector->scale && status == PFW_OK && at < distinct; at++) {
        if (!remove_scale(&cells[at], vector->scale, pool, &digits))
            status = pfw_fail_memory(error);
    }
    for (size_t at = distinct; at < count; at++)
        cells[at] = cells[0];

    pfw_arena_free(&storage);
    pfw_buffer_free(&digits);
    return status;
}
