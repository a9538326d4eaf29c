#include "expr/value.h"

#include "expr/text_array.h"
#include "expr/text_map.h"

static pfw_status evaluate_constant(const pfw_evaluation *evaluation,
                                    const pfw_expression *constant, pfw_vector *result)
{
    static const pfw_cell first_text = PFW_FIRST_TEXT;
    pfw_text_array *texts;

    if (!constant->text.data) {
        *result = pfw_vector_constant(&constant->least);
        result->scale = constant->scale;
        return PFW_OK;
    }

    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, texts, 1));
    *texts = pfw_text_array_of(&constant->text, 1);
    *result = (pfw_vector){&first_text, .is_constant = true, .kinds = PFW_CELLS_TEXTS,
                           .numbers = PFW_NO_BOUNDS, .texts = &texts->list};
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

static pfw_status evaluate_bucket(const pfw_evaluation *evaluation, int64_t width,
                                  pfw_vector *vector)
{
    PFW_TRY(pfw_exact_apply(evaluation, PFW_DIVIDE_DOWN, vector, pfw_vector_constant(&width)));
    return pfw_exact_apply(evaluation, PFW_MULTIPLY, vector, pfw_vector_constant(&width));
}

static pfw_status bind_call(pfw_value *value, pfw_arena *storage, pfw_error *error)
{
    pfw_type types[PFW_MOST_OPERANDS] = {0};

    for (size_t at = 0; at < value->operand_count; at++)
        types[at] = value->operands[at].type;
    PFW_TRY(pfw_call_type(value->expression, types, value->operand_count, &value->type, error));
    if (!value->expression->function->map && value->type != PFW_TYPE_TEXT &&
        value->type != PFW_TYPE_ANY)
        return PFW_OK;

    value->cache = pfw_map_cache_make(storage);
    return value->cache ? PFW_OK : pfw_fail_memory(error);
}

pfw_status pfw_value_bind(pfw_value *value, const pfw_expression *expression,
                          const pfw_column_finder *columns, pfw_arena *storage, pfw_error *error)
{
    size_t count = 0;

    *value = (pfw_value){.expression = expression, .type = expression->field.type};
    if (expression->op == PFW_OP_COLUMN)
        return columns->find(columns->context, expression->field.name, &value->column, &value->type,
                             error);
    if (expression->op == PFW_OP_CONSTANT)
        return PFW_OK;
    if (expression->op < PFW_OP_COLUMN)
        return pfw_fail(error, PFW_USAGE, "a test has no value");

    for (const pfw_expression *child = expression->children; child; child = child->next)
        count++;
    value->operands = pfw_arena_array(storage, count, sizeof *value);
    if (!value->operands)
        return pfw_fail_memory(error);
    for (const pfw_expression *child = expression->children; child; child = child->next)
        PFW_TRY(pfw_value_bind(&value->operands[value->operand_count++], child, columns, storage,
                               error));
    return expression->op == PFW_OP_BUCKET ? type_of_bucket(value, error)
                                           : bind_call(value, storage, error);
}

void pfw_value_release(const pfw_value *value)
{
    if (value->cache)
        pfw_map_cache_free(value->cache);
    for (size_t at = 0; at < value->operand_count; at++)
        pfw_value_release(&value->operands[at]);
}

pfw_status pfw_value_evaluate_in(const pfw_evaluation *evaluation, const pfw_value *value,
                                 pfw_batch *batch, const size_t *columns, pfw_vector *result)
{
    const pfw_expression *node = value->expression;
    pfw_vector operands[PFW_MOST_OPERANDS];

    if (node->op == PFW_OP_COLUMN)
        return pfw_batch_vector(batch, columns ? columns[value->column] : value->column, result,
                                evaluation->error);
    if (node->op == PFW_OP_CONSTANT)
        return evaluate_constant(evaluation, node, result);
    if (node->op == PFW_OP_BUCKET) {
        PFW_TRY(pfw_value_evaluate_in(evaluation, value->operands, batch, columns, result));
        return evaluate_bucket(evaluation, node->least, result);
    }

    for (size_t at = 0; at < value->operand_count; at++)
        PFW_TRY(pfw_value_evaluate_in(evaluation, pfw_call_input(value, at), batch, columns,
                                      &operands[at]));
    return node->function->evaluate(evaluation, value, operands, result);
}

pfw_status pfw_value_evaluate(const pfw_value *value, pfw_batch *batch, pfw_vector *result,
                              pfw_error *error)
{
    const pfw_evaluation evaluation = {batch->count, batch->scratch, error};

    return pfw_value_evaluate_in(&evaluation, value, batch, NULL, result);
}
