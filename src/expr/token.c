#include "expr/token.h"

#include "base/c_locale.h"
#include "base/date.h"
#include "base/terminal.h"
#include "expr/literal.h"

#define BLANKS " \t\r\n"
#define QUOTES "'\""
#define PUNCTUATION "(),"
#define OPERATORS "=!<>~&|"
#define WORD_ENDS BLANKS QUOTES PUNCTUATION OPERATORS
#define JOINED_SIGNS "+*/%" /* which need no blanks around them */

/* How much of a long expression a message shows, in bytes. */
enum {
    SHOWN_BEFORE = 56,
    SHOWN_TOKEN = 40,
    SHOWN_AFTER = 32
};

static pfw_token string_at(const char *quote)
{
    const char *at = quote + 1;

    while (*at && *at != *quote)
        at += at[0] == '\\' && at[1] ? 2 : 1;
    if (!*at)
        return (pfw_token){PFW_TOKEN_UNCLOSED, {quote, (size_t)(at - quote)}};
    return (pfw_token){PFW_TOKEN_STRING, {quote, (size_t)(at + 1 - quote)}};
}

pfw_token pfw_token_at(const char *place)
{
    place += strspn(place, BLANKS);

    if (!*place)
        return (pfw_token){PFW_TOKEN_END, {place, 0}};
    if (strchr(QUOTES, *place))
        return string_at(place);
    if (strchr(PUNCTUATION, *place))
        return (pfw_token){PFW_TOKEN_SIGN, {place, 1}};
    if (strchr(OPERATORS, *place))
        return (pfw_token){PFW_TOKEN_SIGN, {place, strspn(place, OPERATORS)}};
    return (pfw_token){PFW_TOKEN_WORD, {place, strcspn(place, WORD_ENDS)}};
}

/* Up to the next sign that needs no blanks, or the end of the word. */
static pfw_bytes piece_at(const char *place)
{
    return (pfw_bytes){place, strcspn(place, WORD_ENDS JOINED_SIGNS)};
}

/* A number keeps the sign of its exponent, and a rate its /s. */
static pfw_bytes number_at(const char *place)
{
    pfw_bytes number = piece_at(place);
    const char *end = place + number.length;

    if (pfw_ascii_lower(end[-1]) == 'e' && end[0] == '+' && pfw_is_digit(end[1]) &&
        !memchr(place, 'x', number.length))
        end += 1 + piece_at(end + 1).length;
    if (end[0] == '/' && pfw_bytes_is(piece_at(end + 1), &PFW_PER_SECOND[1]))
        end += strlen(PFW_PER_SECOND);
    return (pfw_bytes){place, (size_t)(end - place)};
}

bool pfw_holds_key(pfw_bytes word)
{
    return memmem(word.data, word.length, "args.", strlen("args.")) ||
           memmem(word.data, word.length, "context.", strlen("context."));
}

static bool starts_operand(pfw_token token)
{
    if (token.kind == PFW_TOKEN_WORD)
        return !pfw_token_compares(token) && !pfw_token_is(token, "and") &&
               !pfw_token_is(token, "or") && !strchr("-" JOINED_SIGNS, token.text.data[0]);
    return token.kind == PFW_TOKEN_STRING || pfw_token_is(token, "(");
}

/* Whether what follows a sign in a key is something to compute with. A label is not, so that
 * train/step stays a key. */
static bool is_operand(pfw_bytes piece)
{
    char next = piece.data[piece.length];
    pfw_arena storage = {0};
    pfw_error ignored;
    pfw_field field;

    if (!piece.length && next && strchr(BLANKS QUOTES, next))
        return starts_operand(pfw_token_at(piece.data));
    if (next == '(' || pfw_literal_unit_of(piece) != PFW_NOT_A_NUMBER)
        return true;

    bool is_field = pfw_field_parse(piece, &storage, &field, &ignored) == PFW_OK;

    pfw_arena_free(&storage);
    return is_field && field.type != PFW_TYPE_TEXT && field.type != PFW_TYPE_ID;
}

/* A key may hold signs, as train/loss does. It goes on through the last piece that is no operand,
 * before any other key. */
static pfw_bytes key_at(pfw_bytes word)
{
    pfw_bytes piece = piece_at(word.data);
    const char *end = word.data + piece.length;

    while (piece.data + piece.length < word.data + word.length) {
        piece = piece_at(piece.data + piece.length + 1);
        if (pfw_holds_key(piece))
            break;
        if (pfw_starts_like_number(piece))
            piece = number_at(piece.data);
        if (!is_operand(piece))
            end = piece.data + piece.length;
    }
    return (pfw_bytes){word.data, (size_t)(end - word.data)};
}

pfw_token pfw_token_narrow(pfw_token token)
{
    const char *start = token.text.data;

    if (token.kind != PFW_TOKEN_WORD || pfw_looks_like_date(token.text))
        return token;
    if (strchr("-" JOINED_SIGNS, *start))
        return (pfw_token){PFW_TOKEN_SIGN, {start, 1}};
    if (pfw_starts_like_number(token.text))
        return (pfw_token){PFW_TOKEN_WORD, number_at(start)};
    return (pfw_token){PFW_TOKEN_WORD,
                       pfw_holds_key(piece_at(start)) ? key_at(token.text) : piece_at(start)};
}

pfw_token pfw_token_with_sign(pfw_token token)
{
    const char *start = token.text.data;

    if ((!pfw_token_is(token, "-") && !pfw_token_is(token, "+")) ||
        !pfw_starts_like_number((pfw_bytes){start, 1 + piece_at(start + 1).length}))
        return token;
    return (pfw_token){PFW_TOKEN_WORD, {start, 1 + number_at(start + 1).length}};
}

pfw_token pfw_token_closing(pfw_token opening)
{
    pfw_token token = opening;

    for (size_t depth = 1; depth && token.kind != PFW_TOKEN_END;) {
        token = pfw_token_after(token);
        depth += pfw_token_is(token, "(");
        depth -= pfw_token_is(token, ")");
    }
    return token;
}

bool pfw_token_is_arithmetic(pfw_token token)
{
    return token.kind == PFW_TOKEN_SIGN && strchr("-" JOINED_SIGNS, token.text.data[0]);
}

bool pfw_token_compares(pfw_token token)
{
    static const char *const signs[] = {"==", "!=", "<", "<=", ">", ">=", "~", "!~", "in", "not"};

    for (size_t at = 0; at < PFW_COUNT_OF(signs); at++) {
        if (pfw_token_is(token, signs[at]))
            return true;
    }
    return false;
}

bool pfw_token_stands_apart(pfw_token token)
{
    /* At the end, what is lacking is an operand. */
    return strchr(BLANKS, token.text.data[-1]) && strchr(BLANKS, *pfw_token_end(token));
}

bool pfw_token_is(pfw_token token, const char *spelling)
{
    return pfw_bytes_is_any_case(token.text, spelling);
}

void pfw_token_unquote(pfw_buffer *out, pfw_token token)
{
    const char *text = token.text.data;

    if (token.kind != PFW_TOKEN_STRING) {
        pfw_buffer_add(out, token.text);
        return;
    }
    for (size_t i = 1; i + 1 < token.text.length; i++) {
        if (text[i] == '\\' && (text[i + 1] == text[0] || text[i + 1] == '\\'))
            i++;
        pfw_buffer_add_byte(out, text[i]);
    }
}

/* Appends part of the expression as a terminal may show it, and counts its characters. */
static size_t show(pfw_buffer *out, const char *text, size_t length)
{
    size_t at = out->length;
    size_t width = 0;

    pfw_terminal_text(out, (pfw_bytes){text, length});
    for (; at < out->length; at++)
        width += (out->data[at] & 0xc0) != 0x80;
    return width;
}

void pfw_token_mark(pfw_error *error, const char *expression, pfw_token token)
{
    size_t offset = (size_t)(token.text.data - expression);
    size_t before = PFW_MIN(offset, (size_t)SHOWN_BEFORE);
    size_t marked = PFW_MIN(token.text.length, (size_t)SHOWN_TOKEN);
    const char *rest = token.text.data + marked;
    size_t after = strnlen(rest, SHOWN_AFTER);
    const char *opening = before < offset ? "    ..." : "    ";
    pfw_buffer lines = {0};

    pfw_buffer_add_text(&lines, opening);

    size_t indent = strlen(opening) + show(&lines, token.text.data - before, before);
    size_t width = show(&lines, token.text.data, marked);

    show(&lines, rest, after);
    pfw_buffer_format(&lines, "%s\n%*s^", rest[after] ? "..." : "", (int)indent, "");
    for (size_t i = 1; i < width; i++)
        pfw_buffer_add_byte(&lines, '^');

    if (pfw_buffer_string(&lines))
        pfw_error_format(error, "%s\n%s", error->message, lines.data);
    pfw_buffer_free(&lines);
}
