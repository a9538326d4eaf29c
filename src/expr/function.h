/* The functions and operators of expressions.
 *
 * To add a function, put an entry in the table of one of the files function_*.c, and describe it in
 * pfw-query(1). The parser, completion, pruning and MPI find it there. */
#ifndef PFW_EXPR_FUNCTION_H
#define PFW_EXPR_FUNCTION_H

#include "expr/expression.h"
#include "expr/memo.h"
#include "expr/range.h"

enum {
    PFW_MOST_OPERANDS = 8
};

/* A node of an expression, as value.h binds it. */
typedef struct pfw_value {
    const pfw_expression *expression;
    pfw_type type;
    size_t column; /* of PFW_OP_COLUMN */
    struct pfw_value *operands;
    size_t operand_count;
    struct pfw_map_cache *cache; /* of a call that reads or gives texts; threads share them */
} pfw_value;

/* A last argument that is typed out, and kept in the call's node. */
typedef enum {
    PFW_NO_SETTING,
    PFW_SETTING_DECIMALS, /* optional, in least; -1 without it */
    PFW_SETTING_COUNT,    /* likewise, and 1 or more */
    PFW_SETTING_REGEX,
} pfw_function_setting;

/* Its operands are of the types in call->operands. It may change their vectors. */
typedef pfw_status pfw_function_loop(const pfw_evaluation *evaluation, const pfw_value *call,
                                     pfw_vector *operands, pfw_vector *result);

typedef struct pfw_function {
    const char *name;
    const char *example;
    unsigned char least_operands;
    unsigned char most_operands;
    pfw_function_setting setting;
    bool is_operator;   /* so it cannot be called by name */
    bool is_arithmetic; /* it takes and gives only numbers */
    bool takes_missing; /* else a missing operand gives a missing result */

    /* Checks the types of the operands, and sets that of the result. */
    pfw_status (*choose_type)(const pfw_expression *call, const pfw_type *operands, size_t count,
                              pfw_type *type, pfw_error *error);
    pfw_function_loop *evaluate;
    /* May be NULL. Narrows the result, which is unknown before, if the operands' ranges allow. */
    pfw_status (*bound)(const pfw_evaluation *evaluation, const pfw_value *call,
                        const pfw_range *operands, pfw_range *result);
    /* For a function of one text, whose loop is pfw_map_texts. Replaces the text, with no data if
     * the result is missing. A test leaves it, and returns its truth. */
    bool (*map)(const pfw_expression *call, pfw_bytes *text, pfw_memo *memo);
    /* May be NULL. Whether all texts that start with this one have the same result. */
    bool (*is_decided_by_prefix)(const pfw_expression *call, pfw_bytes text);
} pfw_function;

/* Each ends with an entry that has no name. */
extern const pfw_function PFW_NUMBER_FUNCTIONS[];
extern const pfw_function PFW_TEST_FUNCTIONS[];
extern const pfw_function PFW_CHOICE_FUNCTIONS[];
extern const pfw_function PFW_TEXT_FUNCTIONS[];

/* Operators that are not named by their sign. */
#define PFW_NEGATION "unary -"
#define PFW_COMPARISON "comparison"
#define PFW_TEXT_COMPARISON "comparison with a text" /* which is in the node */

/* In any letter case. NULL if there is none. */
const pfw_function *pfw_function_find(pfw_bytes name);

/* The function's choose_type, with an example after a usage error. */
PFW_MUST_USE pfw_status pfw_call_type(const pfw_expression *call, const pfw_type *operands,
                                      size_t count, pfw_type *type, pfw_error *error);

/* The bound of a function whose extremes lie at the ends of its one or two operands' ranges. */
PFW_MUST_USE pfw_status pfw_bound_by_ends(const pfw_evaluation *evaluation, const pfw_value *call,
                                          const pfw_range *operands, pfw_range *result);

#endif
