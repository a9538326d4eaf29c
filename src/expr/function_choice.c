/* The functions that give one of their operands: if and coalesce. */
#include "expr/function.h"
#include "expr/kind.h"
#include "expr/text_map.h"

static pfw_status widen(pfw_type *type, pfw_type other, pfw_error *error)
{
    pfw_type not_text = *type == PFW_TYPE_TEXT ? other : *type;

    if (*type == other)
        return PFW_OK;
    if (*type == PFW_TYPE_TEXT || other == PFW_TYPE_TEXT) {
        *type = PFW_TYPE_ANY;
        if (pfw_kind_of(not_text) == PFW_KIND_PLAIN && !pfw_type_is_real(not_text))
            return PFW_OK;
        return pfw_fail(error, PFW_USAGE, "a text and %s do not go together",
                        not_text == PFW_TYPE_REAL ? "a real number" : pfw_type_noun(not_text));
    }

    bool has_id = *type == PFW_TYPE_ID || other == PFW_TYPE_ID;

    PFW_TRY(pfw_common_type(*type, other, type, error));
    *type = has_id && *type == PFW_TYPE_COUNT ? PFW_TYPE_ID : *type;
    return PFW_OK;
}

static pfw_status type_of_coalesce(const pfw_expression *call, const pfw_type *operands,
                                   size_t count, pfw_type *type, pfw_error *error)
{
    (void)call;
    *type = operands[0];
    for (size_t at = 1; at < count; at++)
        PFW_TRY(widen(type, operands[at], error));
    return PFW_OK;
}

static pfw_status type_of_if(const pfw_expression *call, const pfw_type *operands, size_t count,
                             pfw_type *type, pfw_error *error)
{
    if (operands[0] != PFW_TYPE_BOOLEAN)
        return pfw_fail(error, PFW_USAGE, "if starts with a test, not with %s",
                        pfw_type_noun(operands[0]));
    return type_of_coalesce(call, operands + 1, count - 1, type, error);
}

/* Numbers the texts of all the choices in one list. */
static pfw_status share_texts(const pfw_evaluation *evaluation, const pfw_value *call,
                              pfw_vector *choices, size_t count, const pfw_text_list **list)
{
    const pfw_value *operands = call->operands + call->operand_count - count;
    pfw_result_texts *results = pfw_map_cache_room(call->cache);
    pfw_distinct_texts distinct[PFW_MOST_OPERANDS] = {0};
    size_t total = 0;
    pfw_bytes *texts;
    pfw_cell *shared;

    for (size_t at = 0; at < count; at++) {
        if (!(choices[at].kinds & PFW_CELLS_TEXTS))
            continue;
        if (results && operands[at].type == PFW_TYPE_TEXT)
            PFW_TRY(pfw_adopt_lasting_texts(evaluation, call, &choices[at]));
        if (!results || choices[at].texts != &results->list)
            PFW_TRY(pfw_distinct_texts_find(evaluation, &choices[at], false, &distinct[at]));
        total += distinct[at].count;
    }
    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, texts, total));
    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, shared, total));
    for (size_t at = 0, first = 0; at < count; first += distinct[at++].count) {
        if (distinct[at].count)
            memcpy(texts + first, distinct[at].texts, distinct[at].count * sizeof *texts);
        distinct[at].cells = shared + first;
    }
    PFW_TRY(pfw_result_texts_add(results, evaluation, texts, total, shared, list));

    for (size_t at = 0; at < count; at++) {
        size_t rows = pfw_evaluation_cells(evaluation, &choices[at]);
        pfw_cell *cells;

        if (!distinct[at].count)
            continue;
        PFW_TRY(PFW_EVALUATION_ROOM(evaluation, cells, rows));
        pfw_distinct_texts_spread(&distinct[at], choices[at].cells, rows, cells);
        choices[at].cells = cells;
    }
    return PFW_OK;
}

/* Brings the operands from first on to the call's type, one scale and one list, and describes what
 * any mix of their cells is. */
static pfw_status unify(const pfw_evaluation *evaluation, const pfw_value *call,
                        pfw_vector *operands, size_t first, pfw_vector *mixed)
{
    size_t count = call->operand_count - first;
    pfw_vector *choices = operands + first;

    for (size_t at = 0; at < count; at++)
        PFW_TRY(pfw_convert(evaluation, &choices[at], call->operands[first + at].type, call->type));
    PFW_TRY(pfw_exact_align(evaluation, choices, count));

    *mixed = (pfw_vector){.is_constant = operands[0].is_constant, .numbers = PFW_NO_BOUNDS};
    for (size_t at = 0; at < count; at++) {
        mixed->is_constant &= choices[at].is_constant;
        mixed->kinds |= choices[at].kinds;
        mixed->scale = choices[at].scale;
        if (choices[at].kinds & PFW_CELLS_NUMBERS)
            pfw_bounds_add(&mixed->numbers, choices[at].numbers);
    }
    if (pfw_type_is_real(call->type)) {
        mixed->kinds = PFW_CELLS_MISSING | PFW_CELLS_NUMBERS;
        mixed->numbers = pfw_vector_of(NULL, NULL).numbers;
    }
    if (!(mixed->kinds & PFW_CELLS_TEXTS))
        return PFW_OK;
    return share_texts(evaluation, call, choices, count, &mixed->texts);
}

/* Sets each cell to the choice's, unless the guard's cell has none of the bits, once flipped. */
PFW_VECTORISED static void overlay(const pfw_vector *guard, pfw_cell flip, pfw_cell bits,
                                   const pfw_vector *choice, size_t count, pfw_cell *restrict cells)
{
    const pfw_cell *guards = guard->cells;
    const pfw_cell *choices = choice->cells;

    if (guard->is_constant && (guards[0] ^ flip) & bits) {
        for (size_t row = 0; choice->is_constant && row < count; row++)
            cells[row] = choices[0];
        if (!choice->is_constant && count)
            memcpy(cells, choices, count * sizeof *cells);
    }
    for (size_t row = 0; !guard->is_constant && row < count; row++) {
        pfw_cell takes = -(pfw_cell)(((guards[row] ^ flip) & bits) != 0);
        pfw_cell chosen = choice->is_constant ? choices[0] : choices[row];

        cells[row] = (chosen & takes) | (cells[row] & ~takes);
    }
}

static void overlay_where(const pfw_vector *test, const pfw_vector *choice, size_t count,
                          pfw_cell *cells)
{
    overlay(test, 0, 1, choice, count, cells);
}

static pfw_status start_with(const pfw_evaluation *evaluation, const pfw_vector *last,
                             pfw_vector *result, pfw_cell **cells)
{
    static const pfw_cell always = 1;
    const pfw_vector test = pfw_vector_constant(&always);

    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, *cells, pfw_evaluation_cells(evaluation, result)));
    overlay_where(&test, last, pfw_evaluation_cells(evaluation, result), *cells);
    result->cells = *cells;
    return PFW_OK;
}

static pfw_status evaluate_if(const pfw_evaluation *evaluation, const pfw_value *call,
                              pfw_vector *operands, pfw_vector *result)
{
    static const pfw_cell missing = PFW_MISSING;
    pfw_cell *cells;

    PFW_TRY(unify(evaluation, call, operands, 1, result));
    if (call->operand_count == 2) {
        operands[2] = pfw_vector_constant(&missing);
        result->kinds |= PFW_CELLS_MISSING;
    }
    PFW_TRY(start_with(evaluation, &operands[2], result, &cells));
    overlay_where(&operands[0], &operands[1], pfw_evaluation_cells(evaluation, result), cells);
    return PFW_OK;
}

static pfw_status evaluate_coalesce(const pfw_evaluation *evaluation, const pfw_value *call,
                                    pfw_vector *operands, pfw_vector *result)
{
    const pfw_vector *last = &operands[call->operand_count - 1];
    pfw_cell *cells;

    PFW_TRY(unify(evaluation, call, operands, 0, result));
    PFW_TRY(start_with(evaluation, last, result, &cells));
    for (size_t at = call->operand_count - 1; at-- > 0;)
        overlay(&operands[at], PFW_MISSING, ~(pfw_cell)0, &operands[at],
                pfw_evaluation_cells(evaluation, result), cells);
    if (!(last->kinds & PFW_CELLS_MISSING))
        result->kinds &= ~(unsigned)PFW_CELLS_MISSING;
    return PFW_OK;
}

static pfw_status bound_as_chosen(const pfw_evaluation *evaluation, const pfw_value *call,
                                  const pfw_range *operands, size_t chosen, pfw_range *result)
{
    if (chosen == call->operand_count)
        return pfw_range_between(evaluation, (pfw_bounds){PFW_MISSING, PFW_MISSING}, false, result);
    if (!operands[chosen].is_known)
        return PFW_OK;

    *result = operands[chosen];
    PFW_TRY(pfw_convert(evaluation, &result->ends, call->operands[chosen].type, call->type));
    if (!result->ends.is_constant && result->ends.kinds & PFW_CELLS_TEXTS)
        *result = PFW_ANYTHING;
    return PFW_OK;
}

static pfw_status bound_if(const pfw_evaluation *evaluation, const pfw_value *call,
                           const pfw_range *operands, pfw_range *result)
{
    bool may_hold = pfw_range_may_hold(operands);

    if (may_hold && pfw_range_may_fail(operands))
        return PFW_OK;
    return bound_as_chosen(evaluation, call, operands, may_hold ? 1 : 2, result);
}

/* An argument that is a word becomes missing only when it is converted. */
static pfw_status bound_coalesce(const pfw_evaluation *evaluation, const pfw_value *call,
                                 const pfw_range *operands, pfw_range *result)
{
    for (size_t at = 0; at < call->operand_count; at++) {
        *result = PFW_ANYTHING;
        PFW_TRY(bound_as_chosen(evaluation, call, operands, at, result));
        if (result->may_be_missing && at + 1 < call->operand_count)
            *result = PFW_ANYTHING;
        if (!pfw_range_is_missing(result))
            break;
    }
    return PFW_OK;
}

const pfw_function PFW_CHOICE_FUNCTIONS[] = {
    {"if", "if(dur > 5ms, 'slow', 'fast')", 2, 3, .takes_missing = true, type_of_if, evaluate_if,
     bound_if},
    {"coalesce", "coalesce(size, 0)", 1, PFW_MOST_OPERANDS, .takes_missing = true, type_of_coalesce,
     evaluate_coalesce, bound_coalesce},
    {0},
};
