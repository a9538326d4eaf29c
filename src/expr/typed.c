#include "expr/typed.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/bytes.h"
#include "expr/call.h"

static bool is_usable(const pfw_builder *builder)
{
    return builder && builder->status == PFW_OK;
}

static const pfw_expression *node_of(pfw_builder *builder, pfw_expression model)
{
    pfw_expression *node = NULL;

    if (is_usable(builder))
        builder->status = pfw_build_copy(builder, model, &node, &builder->error);
    return node;
}

static pfw_field field_named(pfw_builder *builder, const char *column)
{
    const char *name = pfw_builder_copy(builder, column);

    return name ? pfw_field_named(name) : (pfw_field){0};
}

/* Children are copied, since a node's link to the next belongs to one list. */
static const pfw_expression *parent_of(pfw_builder *builder, pfw_expression model,
                                       const pfw_expression *const *children, size_t count)
{
    for (size_t at = count; is_usable(builder) && at-- > 0;) {
        pfw_expression child = *children[at];

        child.next = model.children;
        model.children = node_of(builder, child);
    }
    return node_of(builder, model);
}

const pfw_expression *pfw_expr_column(pfw_builder *builder, const char *column)
{
    return node_of(builder,
                   (pfw_expression){.op = PFW_OP_COLUMN, .field = field_named(builder, column)});
}

const pfw_expression *pfw_expr_field(pfw_builder *builder, const char *name)
{
    const char *part = name ? pfw_file_part_named(pfw_bytes_of(name)) : NULL;

    if (!part || !is_usable(builder))
        return pfw_expr_column(builder, name);

    const char *whole = pfw_file_of_part(pfw_bytes_of(name), &builder->storage);

    if (!whole)
        builder->status = pfw_fail_memory(&builder->error);

    const pfw_expression *file = pfw_expr_column(builder, whole);
    pfw_expression call = pfw_call_of(part);

    call.field.type = PFW_TYPE_TEXT;
    return parent_of(builder, call, &file, 1);
}

const pfw_expression *pfw_expr_integer(pfw_builder *builder, pfw_type type, int64_t integer)
{
    return node_of(builder,
                   (pfw_expression){.op = PFW_OP_CONSTANT, .field.type = type, .least = integer});
}

const pfw_expression *pfw_expr_bucket(pfw_builder *builder, const pfw_expression *value,
                                      int64_t width)
{
    if (is_usable(builder) && (width < 1 || width >= PFW_WIDEST_BUCKET))
        builder->status = pfw_fail(&builder->error, PFW_USAGE, "a bucket is 1ns to 146 years wide");
    return parent_of(builder, (pfw_expression){.op = PFW_OP_BUCKET, .least = width}, &value, 1);
}

const pfw_expression *pfw_expr_has(pfw_builder *builder, const char *column)
{
    return node_of(builder,
                   (pfw_expression){.op = PFW_OP_HAS, .field = field_named(builder, column)});
}

static const pfw_expression *comparison(pfw_builder *builder, pfw_field field, unsigned orders,
                                        pfw_bytes text)
{
    return node_of(builder, (pfw_expression){.op = PFW_OP_COMPARE,
                                             .field = field,
                                             .orders = orders,
                                             .text = text.data ? text : PFW_LITERAL("")});
}

const pfw_expression *pfw_expr_is(pfw_builder *builder, const char *column, pfw_bytes text)
{
    return comparison(builder, field_named(builder, column), PFW_EQUAL, text);
}

/* An argument may be any decimal, so it is compared with one. */
static const pfw_expression *argument_bound(pfw_builder *builder, pfw_field field, unsigned order,
                                            int64_t bound)
{
    char digits[sizeof "-9223372036854775808"];

    snprintf(digits, sizeof digits, "%" PRId64, bound);
    return comparison(builder, field, order | PFW_EQUAL, pfw_bytes_of(digits));
}

const pfw_expression *pfw_expr_between(pfw_builder *builder, const char *column, int64_t least,
                                       int64_t most)
{
    pfw_field field = field_named(builder, column);
    const pfw_expression *ends[2];
    size_t count = 0;

    if (least > most)
        return pfw_expr_join(builder, PFW_OP_OR, NULL, 0);
    if (!field.key && !(pfw_field_is_derived(field.id) && field.type == PFW_TYPE_ANY))
        return node_of(builder, (pfw_expression){PFW_OP_RANGE, .field = field, least, most});

    if (least > INT64_MIN || most == INT64_MAX)
        ends[count++] = argument_bound(builder, field, PFW_GREATER, least);
    if (most < INT64_MAX)
        ends[count++] = argument_bound(builder, field, PFW_LESS, most);
    return pfw_expr_join(builder, PFW_OP_AND, ends, count);
}

const pfw_expression *pfw_expr_in(pfw_builder *builder, const char *column, const pfw_bytes *texts,
                                  size_t count)
{
    if (count < 2)
        return count ? pfw_expr_is(builder, column, texts[0])
                     : pfw_expr_join(builder, PFW_OP_OR, NULL, 0);

    pfw_expression test = {.op = PFW_OP_IN, .field = field_named(builder, column)};

    if (is_usable(builder))
        builder->status = pfw_build_set(builder, texts, count, &test.set, &builder->error);
    return node_of(builder, test);
}

const pfw_expression *pfw_expr_during(pfw_builder *builder, const char *column, int64_t from_ns,
                                      int64_t to_ns)
{
    pfw_expression running = {PFW_OP_RUNNING, .field = field_named(builder, column), from_ns,
                              INT64_MAX};
    const pfw_expression *starts =
        pfw_expr_between(builder, column, from_ns, to_ns == INT64_MAX ? to_ns : to_ns - 1);

    return from_ns == INT64_MIN ? starts : pfw_expr_or(builder, starts, node_of(builder, running));
}

const pfw_expression *pfw_expr_not(pfw_builder *builder, const pfw_expression *test)
{
    return parent_of(builder, (pfw_expression){.op = PFW_OP_NOT}, &test, 1);
}

const pfw_expression *pfw_expr_join(pfw_builder *builder, pfw_op op,
                                    const pfw_expression *const *tests, size_t count)
{
    return count == 1 ? tests[0] : parent_of(builder, (pfw_expression){.op = op}, tests, count);
}

const pfw_expression *pfw_expr_and(pfw_builder *builder, const pfw_expression *first,
                                   const pfw_expression *second)
{
    return pfw_expr_join(builder, PFW_OP_AND, (const pfw_expression *[]){first, second}, 2);
}

const pfw_expression *pfw_expr_or(pfw_builder *builder, const pfw_expression *first,
                                  const pfw_expression *second)
{
    return pfw_expr_join(builder, PFW_OP_OR, (const pfw_expression *[]){first, second}, 2);
}
