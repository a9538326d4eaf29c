#include "scan/hash_texts.h"

#include "model/run.h"

enum {
    HASH_DIGITS = 16,
    MOST_EXPONENT_DIGITS = 3 /* of a text that is taken for a number */
};

typedef struct {
    pfw_run *run;
    size_t trace;
    pfw_arena *scratch;
    pfw_buffer digits;
    pfw_buffer spelling;
} namer;

/* Writes the number in HASH_DIGITS bytes, of which width follow an e. False if it has no such form.
 */
static bool spell(pfw_buffer *out, pfw_decimal number, int width)
{
    size_t wanted = (size_t)(HASH_DIGITS - 1 - width);

    out->length = 0;
    pfw_wide_write(out, number.mantissa);
    for (; out->length < wanted && !out->failed; number.exponent--)
        pfw_buffer_add_byte(out, '0');
    pfw_buffer_format(out, "e%0*d", width, number.exponent);
    return number.exponent >= 0 && out->length == HASH_DIGITS;
}

/* A hexadecimal hash such as 1234567890123e45 is stored as the number that it spells. */
static pfw_status find_name(namer *self, pfw_bytes hash, pfw_cell *name, pfw_error *error)
{
    pfw_decimal number;

    PFW_TRY(pfw_names_find(self->run->names, self->trace, hash, name, error));
    if (*name != PFW_MISSING || !pfw_decimal_parse(hash, &number))
        return PFW_OK;

    for (int width = 1; width <= MOST_EXPONENT_DIGITS && *name == PFW_MISSING; width++) {
        if (spell(&self->spelling, number, width))
            PFW_TRY(pfw_names_find(self->run->names, self->trace, pfw_buffer_bytes(&self->spelling),
                                   name, error));
    }
    return pfw_buffer_status(&self->spelling, error);
}

/* Sets each cell's name, or PFW_MISSING, and counts those that have one. */
static pfw_status find_names(namer *self, const pfw_vector *vector, size_t count, pfw_cell *names,
                             size_t *named, pfw_error *error)
{
    for (size_t row = 0; row < count; row++) {
        pfw_cell cell = vector->cells[row];
        pfw_bytes hash;

        names[row] = PFW_MISSING;
        if (row && cell == vector->cells[row - 1]) {
            names[row] = names[row - 1];
        } else if (cell != PFW_MISSING) {
            PFW_TRY(pfw_vector_text(vector, cell, &self->digits, self->scratch, &hash, error));
            PFW_TRY(find_name(self, hash, &names[row], error));
        }
        *named += names[row] != PFW_MISSING;
    }
    return PFW_OK;
}

/* A vector has one list of texts, so the values without a name join the run's pool too. */
static pfw_status replace_cells(namer *self, pfw_vector *vector, size_t count, pfw_error *error)
{
    pfw_cell *names = pfw_arena_room(self->scratch, count, sizeof *names);
    pfw_cell *cells = pfw_arena_room(self->scratch, count, sizeof *cells);
    pfw_text_list *pool = pfw_arena_room(self->scratch, 1, sizeof *pool);
    pfw_vector unnamed = *vector;
    size_t named = 0;

    if (!names || !cells || !pool)
        return pfw_fail_memory(error);
    PFW_TRY(find_names(self, vector, count, names, &named, error));
    if (!named)
        return PFW_OK;

    for (size_t row = 0; row < count; row++)
        cells[row] = names[row] == PFW_MISSING ? vector->cells[row] : PFW_MISSING;
    unnamed.cells = cells;
    PFW_TRY(pfw_vector_intern(&unnamed, count, self->run->texts, cells, error));
    for (size_t row = 0; row < count; row++)
        cells[row] = names[row] == PFW_MISSING ? cells[row] : names[row];

    *pool = pfw_text_list_of_pool(self->run->texts, false);
    *vector = pfw_vector_measured(cells, count, pool);
    vector->is_constant = unnamed.is_constant;
    return PFW_OK;
}

pfw_status pfw_name_hashes(pfw_run *run, size_t trace, pfw_vector *vector, size_t rows,
                           pfw_arena *scratch, pfw_error *error)
{
    namer self = {run, trace, .scratch = scratch};
    pfw_status status = replace_cells(&self, vector, vector->is_constant ? 1 : rows, error);

    pfw_buffer_free(&self.digits);
    pfw_buffer_free(&self.spelling);
    return status;
}
