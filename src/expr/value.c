#include "expr/value.h"

#include "expr/text_array.h"

enum {
    MOST_OPERANDS = 3
};

typedef struct {
    /* Checks the types of the operands, and sets that of the result. */
    pfw_status (*choose_type)(pfw_value *value, pfw_error *error);
    pfw_status (*evaluate)(const pfw_value *value, const pfw_vector *operands, pfw_batch *batch,
                           pfw_vector *result, pfw_error *error);
} function;

static pfw_status type_of_constant(pfw_value *value, pfw_error *error)
{
    (void)error;
    value->type = value->expression->field.type;
    return PFW_OK;
}

static pfw_status evaluate_constant(const pfw_value *value, const pfw_vector *operands,
                                    pfw_batch *batch, pfw_vector *result, pfw_error *error)
{
    static const pfw_cell first_text = PFW_FIRST_TEXT;
    const pfw_expression *constant = value->expression;
    pfw_text_array *texts = NULL;

    (void)operands;
    if (constant->text.data && !PFW_BATCH_ROOM(batch, texts, 1))
        return pfw_fail_memory(error);
    if (texts)
        *texts = pfw_text_array_of(&constant->text, 1);

    *result =
        texts ? pfw_vector_of(&first_text, &texts->list) : pfw_vector_of(&constant->least, NULL);
    result->is_constant = true;
    return PFW_OK;
}

static pfw_status type_of_bucket(pfw_value *value, pfw_error *error)
{
    value->type = value->operands[0].type;
    if (value->type == PFW_TYPE_TEXT || value->type == PFW_TYPE_ANY ||
        pfw_type_is_real(value->type))
        return pfw_fail(error, PFW_USAGE, "only a column of whole numbers has buckets");
    return PFW_OK;
}

static pfw_status evaluate_bucket(const pfw_value *value, const pfw_vector *operands,
                                  pfw_batch *batch, pfw_vector *result, pfw_error *error)
{
    size_t count = operands[0].is_constant ? 1 : batch->count;
    int64_t width = value->expression->least;
    pfw_cell *cells;

    if (!PFW_BATCH_ROOM(batch, cells, count))
        return pfw_fail_memory(error);
    for (size_t row = 0; row < count; row++) {
        pfw_cell cell = operands[0].cells[row];
        int64_t excess = (cell % width + width) % width;

        cells[row] = cell >= PFW_LEAST_INTEGER + excess ? cell - excess : PFW_MISSING;
    }
    *result = pfw_vector_of(cells, NULL);
    result->is_constant = operands[0].is_constant;
    return PFW_OK;
}

static const function FUNCTIONS[] = {
    [PFW_OP_CONSTANT] = {type_of_constant, evaluate_constant},
    [PFW_OP_BUCKET] = {type_of_bucket, evaluate_bucket},
};

pfw_status pfw_value_bind(pfw_value *value, const pfw_expression *expression,
                          const pfw_column_finder *columns, pfw_arena *storage, pfw_error *error)
{
    *value = (pfw_value){.expression = expression};
    if (expression->op == PFW_OP_COLUMN)
        return columns->find(columns->context, expression->field.name, &value->column, &value->type,
                             error);
    if (!FUNCTIONS[expression->op].evaluate)
        return pfw_fail(error, PFW_USAGE, "a test has no value");

    value->operands = pfw_arena_array(storage, MOST_OPERANDS, sizeof *value);
    if (!value->operands)
        return pfw_fail_memory(error);
    for (const pfw_expression *child = expression->children; child; child = child->next)
        PFW_TRY(pfw_value_bind(&value->operands[value->operand_count++], child, columns, storage,
                               error));
    return FUNCTIONS[expression->op].choose_type(value, error);
}

pfw_status pfw_value_evaluate(const pfw_value *value, pfw_batch *batch, pfw_vector *result,
                              pfw_error *error)
{
    pfw_vector operands[MOST_OPERANDS];

    if (value->expression->op == PFW_OP_COLUMN)
        return pfw_batch_vector(batch, value->column, result, error);
    for (size_t at = 0; at < value->operand_count; at++)
        PFW_TRY(pfw_value_evaluate(&value->operands[at], batch, &operands[at], error));
    return FUNCTIONS[value->expression->op].evaluate(value, operands, batch, result, error);
}
