/* Lines as editors on any system leave them. */
#ifndef PFW_PARAVER_LINE_H
#define PFW_PARAVER_LINE_H

#include "base/bytes.h"
#include "base/utf8.h"

static inline bool pfw_prv_is_blank(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r';
}

static inline pfw_bytes pfw_prv_trim(pfw_bytes text)
{
    while (text.length && pfw_prv_is_blank(text.data[text.length - 1]))
        text.length--;
    while (text.length && pfw_prv_is_blank(text.data[0]))
        text = pfw_bytes_after(text, 1);
    return text;
}

/* Takes the first line off a text that is not empty, and gives it trimmed. */
static inline pfw_bytes pfw_prv_line_take(pfw_bytes *text)
{
    const char *newline = memchr(text->data, '\n', text->length);
    pfw_bytes line = {text->data, newline ? (size_t)(newline - text->data) : text->length};

    *text = pfw_bytes_after(*text, line.length + (newline != NULL));
    return pfw_prv_trim(line);
}

/* Whether a trimmed line is really several, as the old Mac OS wrote them. */
static inline bool pfw_prv_has_bare_returns(pfw_bytes line)
{
    return memchr(line.data, '\r', line.length) != NULL;
}

#define PFW_PRV_BARE_RETURNS "lines end in a bare CR; save the file with LF or CRLF"

#endif
