/* What the rules of the grammar share:
 *
 *     list       = [NAME "="] any {"," [NAME "="] any}                          parse_list.c
 *     any        = all {"or" all}                                               parse_logic.c
 *     all        = term {"and" term}
 *     term       = "not" term | "(" any ")" | comparison
 *     comparison = sum [("==" | "!=" | "<" | "<=" | ">" | ">=") sum             parse_comparison.c
 *                      | ("~" | "!~") REGEX | ["not"] "in" "(" sum {"," sum} ")"]
 *     sum        = product {("+" | "-") product}                                parse_value.c
 *     product    = factor {("*" | "/" | "%") factor}
 *     factor     = "-" factor | "(" any ")" | WORD "(" any {"," any} ")" | WORD | STRING
 *
 * A rule that fails leaves token at the bad word. */
#ifndef PFW_EXPR_PARSER_H
#define PFW_EXPR_PARSER_H

#include "expr/literal.h"
#include "expr/parse.h"
#include "expr/token.h"

typedef struct {
    pfw_builder *builder;
    const pfw_scope *scope;
    const char *text;
    pfw_token token;
    const char *taken_end; /* of the token before it */
    pfw_buffer word;
    unsigned depth;
    bool is_in_value; /* so a test is a call, and not one of a filter's own */
    pfw_error *error;
} pfw_parser;

/* Without a node it is a typed number or a string, whose meaning its use will decide. */
typedef struct {
    pfw_expression *node;
    pfw_token token;
} pfw_operand;

typedef pfw_status pfw_rule(pfw_parser *in, pfw_operand *result);

pfw_rule pfw_parse_any;
pfw_rule pfw_parse_comparison;
pfw_rule pfw_parse_sum;

/* Tests that are being joined by and or by or. Start with {.op}. */
typedef struct {
    pfw_op op;
    pfw_terms tests;   /* in a filter */
    pfw_operand value; /* elsewhere */
} pfw_joined;

PFW_MUST_USE pfw_status pfw_joined_add(pfw_parser *in, pfw_joined *joined, pfw_operand *test);
PFW_MUST_USE pfw_status pfw_joined_finish(pfw_parser *in, const pfw_joined *joined,
                                          pfw_operand *result);

/* Refuses a text that is too long, or else starts at its first token. */
PFW_MUST_USE pfw_status pfw_parser_start(pfw_parser *in, const char *text);

/* Marks the bad word of a usage error, frees the parser, and returns the status. */
pfw_status pfw_parser_finish(pfw_parser *in, pfw_status status);

void pfw_parser_move(pfw_parser *in, const char *place);
void pfw_parser_advance(pfw_parser *in);
bool pfw_parser_take(pfw_parser *in, const char *spelling);

/* Says that the token is not what was wanted. */
void pfw_parser_describe_unexpected(pfw_parser *in, const char *wanted);
#define pfw_parser_expected(in, wanted) (pfw_parser_describe_unexpected(in, wanted), PFW_USAGE)

/* Returns the status, and after a failure makes the token the bad word. */
static inline pfw_status pfw_parser_locate(pfw_parser *in, pfw_token token, pfw_status status)
{
    in->token = status == PFW_OK ? in->token : token;
    return status;
}

/* What a word or a string stands for, until the next call. */
PFW_MUST_USE pfw_status pfw_parser_unquote(pfw_parser *in, pfw_token token, pfw_bytes *word);

/* Steps over an opening token, and parses what it holds. */
PFW_MUST_USE pfw_status pfw_parse_nested(pfw_parser *in, pfw_rule *rule, bool is_value,
                                         pfw_operand *result);

/* The column that the scope has under a name. */
PFW_MUST_USE pfw_status pfw_parser_column(pfw_parser *in, pfw_bytes name, pfw_expression **node);

/* The same for any word that is no number: a column, dir or ext, or an aggregate with a colon. */
PFW_MUST_USE pfw_status pfw_parser_name(pfw_parser *in, pfw_bytes name, pfw_expression **node);

/* Reads and steps over a regex, into a call or a test. */
PFW_MUST_USE pfw_status pfw_parse_regex(pfw_parser *in, pfw_expression *model);

/* Gives an operand its node. A string is a name if it starts with "args.", or if wants_name. */
PFW_MUST_USE pfw_status pfw_operand_resolve(pfw_parser *in, pfw_operand *operand, pfw_type beside,
                                            pfw_literal_role role, bool wants_name);

/* The same for operands that stand beside each other. */
PFW_MUST_USE pfw_status pfw_operands_resolve(pfw_parser *in, pfw_operand *operands, size_t count,
                                             pfw_literal_role role, bool wants_names);

/* A call of resolved operands. A failure points at the token. */
PFW_MUST_USE pfw_status pfw_parser_call(pfw_parser *in, pfw_expression model, pfw_token token,
                                        const pfw_operand *operands, size_t count,
                                        pfw_operand *result);

#endif
