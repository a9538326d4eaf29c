#include "write/markup.h"

#include "base/terminal.h"
#include "write/readable.h"

/* Takes terminal-safe text, which is UTF-8 without control characters, and frees it. */
static void escape(pfw_buffer *out, pfw_buffer *safe)
{
    for (size_t at = 0; at < safe->length; at++) {
        pfw_bytes rest = pfw_bytes_after(pfw_buffer_bytes(safe), at);

        if (strchr("<>&\"'", rest.data[0])) {
            pfw_buffer_format(out, "&#%d;", rest.data[0]);
        } else if (pfw_bytes_starts_with(rest, "\xef\xbf\xbe") ||
                   pfw_bytes_starts_with(rest, "\xef\xbf\xbf")) {
            pfw_buffer_add_text(out, "\ufffd"); /* XML forbids these two */
            at += 2;
        } else {
            pfw_buffer_add_byte(out, rest.data[0]);
        }
    }
    out->failed |= safe->failed;
    pfw_buffer_free(safe);
}

void pfw_markup_text(pfw_buffer *out, pfw_bytes text)
{
    pfw_buffer safe = {0};

    pfw_terminal_text(&safe, text);
    escape(out, &safe);
}

void pfw_markup_cell(pfw_buffer *out, const pfw_table *table, const pfw_column *column, size_t row)
{
    pfw_buffer safe = {0};

    pfw_render_for_people(&safe, table->texts, column, column->cells[row]);
    escape(out, &safe);
}

void pfw_markup_element(pfw_buffer *out, const char *tag, const char *text)
{
    pfw_buffer_format(out, "<%s>", tag);
    pfw_markup_text(out, pfw_bytes_of(text));
    pfw_buffer_format(out, "</%.*s>\n", (int)strcspn(tag, " "), tag);
}
