#include "expr/call.h"

#include "expr/decimals.h"
#include "expr/parse.h"
#include "expr/value.h"

static bool is_call_of(const pfw_expression *value, const char *name)
{
    return value->op == PFW_OP_CALL && strcmp(value->function->name, name) == 0;
}

static pfw_bytes after_parents(pfw_bytes name)
{
    while (pfw_bytes_starts_with(name, "parent."))
        name = pfw_bytes_after(name, strlen("parent."));
    return name;
}

const char *pfw_field_name(size_t place)
{
    return place < PFW_FIELD_ARGUMENT ? PFW_FIELD_NAMES[place]
                                      : PFW_FILE_PART_NAMES[place - PFW_FIELD_ARGUMENT];
}

const char *pfw_file_part_named(pfw_bytes name)
{
    const char *const *known = PFW_FILE_PART_NAMES;

    while (*known && !pfw_bytes_is(after_parents(name), *known))
        known++;
    return *known;
}

const char *pfw_compared_file_part(const pfw_expression *test)
{
    const pfw_expression *call = test->value;

    if (test->op != PFW_OP_FIELDS || !is_call_of(call, PFW_TEXT_COMPARISON) ||
        call->orders != PFW_EQUAL)
        return NULL;

    const pfw_expression *part = call->children;
    bool is_of_file = part->op == PFW_OP_CALL && part->least < 0 &&
                      part->children->op == PFW_OP_COLUMN &&
                      part->children->field.id == PFW_FIELD_FILE;

    return is_of_file ? pfw_file_part_named(pfw_bytes_of(part->function->name)) : NULL;
}

const char *pfw_file_of_part(pfw_bytes name, pfw_arena *storage)
{
    size_t length = name.length - after_parents(name).length;
    char *file = pfw_arena_room(storage, length + sizeof "file", 1);

    if (file)
        memcpy(mempcpy(file, name.data, length), "file", sizeof "file");
    return file;
}

pfw_status pfw_build_column(pfw_builder *builder, pfw_field field, pfw_expression **node,
                            pfw_error *error)
{
    return pfw_build_copy(builder, (pfw_expression){PFW_OP_COLUMN, .field = field}, node, error);
}

static pfw_expression constant_of(pfw_type type)
{
    return (pfw_expression){PFW_OP_CONSTANT, .field.type = type};
}

pfw_status pfw_build_number(pfw_builder *builder, pfw_type type, pfw_decimal number,
                            pfw_expression **node, pfw_error *error)
{
    pfw_expression model = constant_of(type);
    pfw_buffer digits = {0};

    if (pfw_type_is_real(type)) {
        model.least = pfw_cell_from_real(pfw_decimal_to_real(number));
        return pfw_build_copy(builder, model, node, error);
    }

    model.scale = PFW_MIN(PFW_MAX(-number.exponent, 0), (int)PFW_MOST_SCALE);
    if (pfw_decimal_integer((pfw_decimal){number.mantissa, number.exponent + model.scale},
                            &model.least))
        return pfw_build_copy(builder, model, node, error);

    pfw_decimal_write(&digits, number);
    model = constant_of(type);
    model.text = pfw_buffer_bytes(&digits);

    pfw_status status =
        digits.failed ? pfw_fail_memory(error) : pfw_build_copy(builder, model, node, error);

    pfw_buffer_free(&digits);
    return status;
}

pfw_status pfw_build_text(pfw_builder *builder, pfw_bytes text, pfw_expression **node,
                          pfw_error *error)
{
    pfw_expression model = constant_of(PFW_TYPE_TEXT);

    model.text = text.data ? text : PFW_LITERAL("");
    return pfw_build_copy(builder, model, node, error);
}

pfw_expression pfw_call_of(const char *name)
{
    return (pfw_expression){PFW_OP_CALL, .least = -1,
                            .function = pfw_function_find(pfw_bytes_of(name))};
}

static pfw_status compute_constant(const pfw_evaluation *evaluation, const pfw_value *value,
                                   pfw_expression *constant)
{
    pfw_vector result;

    PFW_TRY(pfw_value_evaluate_in(evaluation, value, NULL, NULL, &result));
    *constant = constant_of(value->type);
    if (pfw_type_is_real(value->type) || !pfw_cell_is_text(result.cells[0])) {
        constant->least = result.cells[0];
        constant->scale = result.scale;
        return PFW_OK;
    }
    return result.texts->fetch(result.texts, result.cells, 1, &constant->text, evaluation->scratch,
                               evaluation->error);
}

static pfw_status fold(pfw_builder *builder, const pfw_expression *call, pfw_expression **node,
                       pfw_error *error)
{
    pfw_arena scratch = {0};
    pfw_expression constant;
    pfw_value value;
    pfw_status status = pfw_value_bind(&value, call, NULL, &scratch, error);

    if (status == PFW_OK)
        status = compute_constant(&(pfw_evaluation){1, &scratch, error}, &value, &constant);
    if (status == PFW_OK)
        status = pfw_build_copy(builder, constant, node, error);
    pfw_value_release(&value);
    pfw_arena_free(&scratch);
    return status;
}

pfw_status pfw_build_call(pfw_builder *builder, pfw_expression model,
                          pfw_expression *const *operands, size_t count, pfw_expression **node,
                          pfw_error *error)
{
    pfw_type types[PFW_MOST_OPERANDS] = {0};
    pfw_terms children = {0};
    bool is_constant = true;

    model.operations = 1;
    for (size_t at = 0; at < count; at++) {
        pfw_expression *copy;

        PFW_TRY(pfw_build_copy(builder, *operands[at], &copy, error));
        copy->next = NULL;
        pfw_terms_add(&children, copy);
        types[at] = copy->field.type;
        is_constant &= copy->op == PFW_OP_CONSTANT;
        model.operations += copy->operations;
    }
    if (model.operations > PFW_MAX_OPERATIONS)
        return pfw_fail(error, PFW_USAGE, "a value is computed in at most %d operations",
                        PFW_MAX_OPERATIONS);

    model.children = children.first;
    PFW_TRY(pfw_call_type(&model, types, count, &model.field.type, error));
    return is_constant ? fold(builder, &model, node, error)
                       : pfw_build_copy(builder, model, node, error);
}

static pfw_status list_columns(pfw_builder *builder, const pfw_expression *value, pfw_terms *found,
                               pfw_error *error)
{
    for (const pfw_expression *child = value->children; child; child = child->next)
        PFW_TRY(list_columns(builder, child, found, error));
    if (value->op != PFW_OP_COLUMN)
        return PFW_OK;

    for (const pfw_expression *known = found->first; known; known = known->next) {
        if (strcmp(known->field.name, value->field.name) == 0)
            return PFW_OK;
    }
    return pfw_build_term(builder, (pfw_expression){PFW_OP_HAS, .field = value->field}, found,
                          error);
}

pfw_status pfw_build_test(pfw_builder *builder, const pfw_expression *value, pfw_expression **test,
                          pfw_error *error)
{
    const pfw_expression *operand = value->children;
    pfw_terms columns = {0};

    if (value->op == PFW_OP_CONSTANT)
        return pfw_build_node(builder,
                              (pfw_expression){.op = value->least == 1 ? PFW_OP_AND : PFW_OP_OR},
                              test, error);
    if (is_call_of(value, "has") && operand->op == PFW_OP_COLUMN)
        return pfw_build_node(builder, (pfw_expression){PFW_OP_HAS, .field = operand->field}, test,
                              error);

    /* A text that is there stands in some order to any other, and that can be tested once a text.
     */
    if (is_call_of(value, "has") && operand->function->map) {
        pfw_expression any_order = pfw_call_of(PFW_TEXT_COMPARISON);
        pfw_expression text = *operand;
        pfw_expression *call = &text;

        any_order.orders = PFW_LESS | PFW_EQUAL | PFW_GREATER;
        any_order.text = PFW_LITERAL("");
        PFW_TRY(pfw_build_call(builder, any_order, &call, 1, &call, error));
        value = call;
    }

    PFW_TRY(list_columns(builder, value, &columns, error));
    return pfw_build_node(
        builder,
        (pfw_expression){PFW_OP_FIELDS, columns.first, .orders = value->orders, .value = value},
        test, error);
}
