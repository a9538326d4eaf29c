/* Tests and lists of values, as people type them. The grammar is in pfw-query(1), EXPRESSIONS.
 *
 * A value comes back typed: its type is field.type, and a plain column is PFW_OP_COLUMN. A usage
 * error, a hook's too, shows the text with a mark under the bad word. All that is returned lasts as
 * long as the builder. */
#ifndef PFW_EXPR_PARSE_H
#define PFW_EXPR_PARSE_H

#include "expr/builder.h"

/* An aggregate of a value, as in sum:dur or p99(size / dur). */
typedef struct {
    pfw_bytes function;            /* "sum", "p99" */
    pfw_bytes typed;               /* the whole of it */
    const pfw_expression *operand; /* NULL in count() */
} pfw_typed_aggregate;

typedef struct {
    const char *name; /* before the =; else as typed, and a quoted field without its quotes */
    bool is_named;    /* with NAME= */
    bool is_descending;
    const pfw_expression *value;
} pfw_list_item;

/* What names mean. A NULL scope has the fields of events, and no aggregates. */
typedef struct pfw_scope {
    /* Sets the column that a name stands for: a field of events, or pfw_field_made(). The name may
     * be any word, such as count or sum_dur, or the text of a call or an item, as a column is
     * headed. If it is refused with PFW_USAGE, the parser tries the call, or dir and ext as
     * functions of file. */
    pfw_status (*column)(void *context, pfw_bytes name, pfw_field *column, pfw_error *error);
    /* Both may be NULL. The first tells whether a word before : or ( is an aggregate. */
    bool (*is_aggregate)(pfw_bytes function);
    pfw_status (*aggregate)(void *context, const pfw_typed_aggregate *aggregate, pfw_field *column,
                            pfw_error *error);
    const struct pfw_scope *operands; /* the scope of an aggregate's operand */
    void *context;
    /* May be NULL. Called after each item of a list, so that later ones can use its name. */
    pfw_status (*item)(void *context, const pfw_list_item *item, pfw_error *error);
} pfw_scope;

/* A column that a step made. Its name must last as long as the builder. */
static inline pfw_field pfw_field_made(const char *name, pfw_type type)
{
    return (pfw_field){.id = PFW_FIELD_ARGUMENT, .type = type, .name = name};
}

typedef struct {
    const pfw_list_item *items;
    size_t count; /* at least 1 */
} pfw_value_list;

typedef enum {
    PFW_LIST_OF_COLUMNS,   /* [NAME=]EXPR,... */
    PFW_LIST_OF_SORT_KEYS, /* [-]EXPR,... where the sign is the direction, and not in the name */
} pfw_list_kind;

PFW_MUST_USE pfw_status pfw_parse_list(pfw_builder *builder, const char *text, pfw_list_kind kind,
                                       const pfw_scope *scope, pfw_value_list *list,
                                       pfw_error *error);

/* A test for a selection or for pfw_plan_filter. */
PFW_MUST_USE pfw_status pfw_parse_test(pfw_builder *builder, const char *text,
                                       const pfw_scope *scope, pfw_expression **test,
                                       pfw_error *error);

/* For help and completion. Each gives NULL after the last. The fields are those with no operand. */
const char *pfw_field_name(size_t place);
const char *pfw_function_name(size_t place);

/* The fields that are functions of file, such as ext. Ends in NULL. */
extern const char *const PFW_FILE_PART_NAMES[];

/* Which of those a test such as ext == npz reads, or NULL. The word is test->value->text. */
const char *pfw_compared_file_part(const pfw_expression *test);

#endif
