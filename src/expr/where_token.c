#include "expr/where_token.h"

#include "base/c_locale.h"
#include "base/terminal.h"

#define BLANKS " \t\r\n"
#define QUOTES "'\""
#define PUNCTUATION "(),"
#define OPERATORS "=!<>~&|"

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
    return (pfw_token){PFW_TOKEN_WORD,
                       {place, strcspn(place, BLANKS QUOTES PUNCTUATION OPERATORS)}};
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
