/* The words of a --where expression, and messages that point at one. */
#ifndef PFW_EXPR_WHERE_TOKEN_H
#define PFW_EXPR_WHERE_TOKEN_H

#include "base/buffer.h"

typedef enum {
    PFW_TOKEN_END,
    PFW_TOKEN_WORD,
    PFW_TOKEN_STRING,
    PFW_TOKEN_UNCLOSED, /* a string that runs to the end */
    PFW_TOKEN_SIGN,     /* a parenthesis, a comma, or a run of the characters of operators */
} pfw_token_kind;

typedef struct {
    pfw_token_kind kind;
    pfw_bytes text; /* as typed, within the expression */
} pfw_token;

/* The first token at or after a place in a string. */
pfw_token pfw_token_at(const char *place);

/* Whether it is this sign, or this keyword in any letter case. */
bool pfw_token_is(pfw_token token, const char *spelling);

/* Appends what a word or a string stands for. A backslash escapes the string's own quote or another
 * backslash, and otherwise stays, for regexes. */
void pfw_token_unquote(pfw_buffer *out, pfw_token token);

/* Adds two lines to the message: the expression, and a mark under the token. */
void pfw_token_mark(pfw_error *error, const char *expression, pfw_token token);

#endif
