#include "expr/expression_wire.h"

#include "base/peers.h"
#include "expr/function.h"
#include "expr/parse.h"

void pfw_expression_put(pfw_buffer *out, const pfw_expression *node)
{
    pfw_put_unsigned(out, node->op);
    pfw_put_text(out, node->field.name);
    pfw_put_unsigned(out, node->field.id == PFW_FIELD_ARGUMENT && !node->field.key);
    pfw_put_unsigned(out, node->field.type);
    pfw_put_signed(out, node->least);
    pfw_put_signed(out, node->most);
    pfw_put_unsigned(out, node->orders);
    pfw_put_unsigned(out, (unsigned)node->scale);
    pfw_put_unsigned(out, node->is_bad_number);
    pfw_put_text(out, node->function ? node->function->name : NULL);
    pfw_put_unsigned(out, node->text.data != NULL);
    if (node->text.data)
        pfw_put_string(out, node->text);

    if (node->op == PFW_OP_IN)
        pfw_put_strings(out, node->set->keys.items, node->set->keys.count);
    if (node->op == PFW_OP_FIELDS)
        pfw_expression_put(out, node->value);
    for (const pfw_expression *child = node->children; child; child = child->next) {
        pfw_put_unsigned(out, true);
        pfw_expression_put(out, child);
    }
    pfw_put_unsigned(out, false);
}

static pfw_status get_set(pfw_wire *in, pfw_builder *builder, const pfw_dictionary **set)
{
    size_t count = pfw_get_count(in);
    pfw_bytes *texts = pfw_arena_room(&builder->storage, count, sizeof *texts);

    if (!texts)
        return pfw_fail_memory(&builder->error);
    for (size_t at = 0; at < count; at++)
        texts[at] = pfw_get_string(in);
    return pfw_build_set(builder, texts, count, set, &builder->error);
}

static pfw_status get_node(pfw_wire *in, pfw_builder *builder, pfw_expression **node)
{
    pfw_expression model = {.op = (pfw_op)pfw_get_unsigned(in)};
    const char *name = pfw_builder_copy(builder, pfw_get_text(in));

    PFW_TRY(builder->status);
    if (name)
        model.field = pfw_field_named(name);
    if (pfw_get_unsigned(in)) /* a column that a step made may have a field's name */
        model.field = pfw_field_made(name, PFW_TYPE_ANY);
    model.field.type = (pfw_type)pfw_get_unsigned(in);
    model.least = pfw_get_signed(in);
    model.most = pfw_get_signed(in);
    model.orders = (unsigned)pfw_get_unsigned(in);
    model.scale = (int)pfw_get_unsigned(in);
    model.is_bad_number = pfw_get_unsigned(in);
    name = pfw_get_text(in);
    model.function = name ? pfw_function_find(pfw_bytes_of(name)) : NULL;
    if (pfw_get_unsigned(in))
        model.text = pfw_get_string(in);

    if (model.op == PFW_OP_IN)
        PFW_TRY(get_set(in, builder, &model.set));
    if (model.op == PFW_OP_FIELDS && !(model.value = pfw_expression_get(in, builder)))
        return builder->status;
    if (model.op == PFW_OP_REGEX ||
        (model.function && model.function->setting == PFW_SETTING_REGEX))
        PFW_TRY(pfw_builder_compile(builder, model.text, &model.regex, &builder->error));
    return pfw_build_copy(builder, model, node, &builder->error);
}

pfw_expression *pfw_expression_get(pfw_wire *in, pfw_builder *builder)
{
    pfw_expression *node = NULL;
    pfw_terms children = {0};

    builder->status = get_node(in, builder, &node);
    while (builder->status == PFW_OK && pfw_get_unsigned(in)) {
        pfw_expression *child = pfw_expression_get(in, builder);

        if (child)
            pfw_terms_add(&children, child);
    }
    if (builder->status != PFW_OK || !node)
        return NULL;
    node->children = children.first;
    return node;
}
