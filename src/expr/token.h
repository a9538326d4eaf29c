/* The words of an expression, and messages that point at one. */
#ifndef PFW_EXPR_TOKEN_H
#define PFW_EXPR_TOKEN_H

#include "base/buffer.h"

typedef enum {
    PFW_TOKEN_END,
    PFW_TOKEN_WORD,
    PFW_TOKEN_STRING,
    PFW_TOKEN_UNCLOSED, /* a string that runs to the end */
    PFW_TOKEN_SIGN,     /* a parenthesis, a comma, or an operator */
} pfw_token_kind;

typedef struct {
    pfw_token_kind kind;
    pfw_bytes text; /* as typed, within the expression */
} pfw_token;

/* The first token at or after a place in a string. */
pfw_token pfw_token_at(const char *place);

static inline const char *pfw_token_end(pfw_token token)
{
    return token.text.data + token.text.length;
}

static inline pfw_token pfw_token_after(pfw_token token)
{
    return pfw_token_at(pfw_token_end(token));
}

/* A word may hold + - * / and %, as a path does. This gives its first operand or operator. */
pfw_token pfw_token_narrow(pfw_token token);

/* Joins a narrowed + or - to a number right after it. */
pfw_token pfw_token_with_sign(pfw_token token);

/* The bracket that closes this one, or else the end. */
pfw_token pfw_token_closing(pfw_token opening);

/* Of a narrowed token. */
bool pfw_token_is_arithmetic(pfw_token token);
bool pfw_token_compares(pfw_token token);

/* Whether it has blanks on both sides. It must not start its string. */
bool pfw_token_stands_apart(pfw_token token);

/* Whether the word names a key, as args.ret, context.step and sum:args.ret do. */
bool pfw_holds_key(pfw_bytes word);

/* Whether it is this sign, or this keyword in any letter case. */
bool pfw_token_is(pfw_token token, const char *spelling);

/* Appends what a word or a string stands for. A backslash escapes the string's own quote or another
 * backslash, and otherwise stays, for regexes. */
void pfw_token_unquote(pfw_buffer *out, pfw_token token);

/* Adds two lines to the message: the expression, and a mark under the token. */
void pfw_token_mark(pfw_error *error, const char *expression, pfw_token token);

#endif
