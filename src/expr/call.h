/* Making typed values: columns, constants, and calls, which are folded where they are constant. */
#ifndef PFW_EXPR_CALL_H
#define PFW_EXPR_CALL_H

#include "expr/builder.h"
#include "expr/function.h"

PFW_MUST_USE pfw_status pfw_build_column(pfw_builder *builder, pfw_field field,
                                         pfw_expression **node, pfw_error *error);

/* The number must be whole for a type of whole numbers. */
PFW_MUST_USE pfw_status pfw_build_number(pfw_builder *builder, pfw_type type, pfw_decimal number,
                                         pfw_expression **node, pfw_error *error);

PFW_MUST_USE pfw_status pfw_build_text(pfw_builder *builder, pfw_bytes text, pfw_expression **node,
                                       pfw_error *error);

/* A model for pfw_build_call. There must be such a function. */
pfw_expression pfw_call_of(const char *name);

/* The operands are copied, so node may point to one of them. Types that do not fit are PFW_USAGE.
 */
PFW_MUST_USE pfw_status pfw_build_call(pfw_builder *builder, pfw_expression model,
                                       pfw_expression *const *operands, size_t count,
                                       pfw_expression **node, pfw_error *error);

/* The test that a value of PFW_TYPE_BOOLEAN holds. */
PFW_MUST_USE pfw_status pfw_build_test(pfw_builder *builder, const pfw_expression *value,
                                       pfw_expression **test, pfw_error *error);

/* The function that a field such as dir or parent.ext stands for, or NULL. */
const char *pfw_file_part_named(pfw_bytes name);

/* What that function is of: file, or parent.file. NULL if memory is short. */
const char *pfw_file_of_part(pfw_bytes name, pfw_arena *storage);

#endif
