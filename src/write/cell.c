#include "write/cell.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/c_locale.h"
#include "base/json.h"
#include "base/number.h"
#include "base/terminal.h"
#include "write/digits.h"

enum {
    DECIMALS = 3 /* of a microsecond */
};

static void add_decimals(pfw_buffer *out, pfw_bytes digits)
{
    while (digits.length && digits.data[digits.length - 1] == '0')
        digits.length--;
    if (digits.length)
        pfw_buffer_add_byte(out, '.');
    pfw_buffer_add(out, digits);
}

void pfw_render_microseconds(pfw_buffer *out, int64_t nanoseconds)
{
    char *room = pfw_buffer_room(out, PFW_NUMBER_ROOM);

    if (room)
        out->length += (size_t)(pfw_put_decimal(room, nanoseconds, 1000) - room);
}

static void render_large_number(pfw_buffer *out, pfw_type type, pfw_bytes digits)
{
    size_t whole = digits.length;

    if (pfw_type_is_time(type) && whole > DECIMALS)
        whole -= DECIMALS;
    pfw_buffer_add(out, (pfw_bytes){digits.data, whole});
    add_decimals(out, pfw_bytes_after(digits, whole));
}

/* With the fewest digits that read back as the same double. */
static void render_real(pfw_buffer *out, double value)
{
    char text[PFW_NUMBER_ROOM];
    const char *end = pfw_put_real(text, value);

    if (end) {
        pfw_buffer_add(out, (pfw_bytes){text, (size_t)(end - text)});
        return;
    }
    for (int digits = 15; digits <= 17; digits++) {
        pfw_snprintf(text, sizeof text, "%.*g", digits, value);
        if (pfw_double_parse(text) == value)
            break;
    }
    pfw_buffer_add_text(out, text);
}

void pfw_render_number(pfw_buffer *out, const pfw_texts *texts, pfw_type type, pfw_cell cell)
{
    if (pfw_type_is_real(type))
        render_real(out, pfw_cell_real(cell));
    else if (pfw_cell_is_text(cell))
        render_large_number(out, type, pfw_texts_get(texts, cell));
    else if (pfw_type_is_time(type))
        pfw_render_microseconds(out, cell);
    else if (type == PFW_TYPE_BOOLEAN)
        pfw_buffer_add_text(out, cell ? "true" : "false");
    else
        pfw_integer_write(out, cell);
}

static bool starts_formula(char byte)
{
    return byte == '=' || byte == '+' || byte == '-' || byte == '@' || byte == '\t' ||
           byte == '\r' || byte == '\n';
}

static inline bool is_formula(pfw_bytes text)
{
    size_t at = 0;
    pfw_decimal number;

    while (at < text.length && text.data[at] == ' ')
        at++;
    return at < text.length && starts_formula(text.data[at]) && !pfw_decimal_parse(text, &number);
}

static bool needs_quotes(pfw_bytes text)
{
    /* Some spreadsheets also split at semicolons and tabs, which could uncover a formula. */
    for (size_t at = 0; at < text.length; at++) {
        char byte = text.data[at];

        if (byte == ',' || byte == '"' || byte == ';' || byte == '\t' || byte == '\r' ||
            byte == '\n')
            return true;
    }
    return false;
}

typedef void text_writer(pfw_buffer *out, pfw_bytes text);

static void add_doubling(pfw_buffer *out, pfw_bytes text, char doubled, text_writer *write)
{
    const char *found;

    while (text.length && (found = memchr(text.data, doubled, text.length))) {
        size_t length = (size_t)(found - text.data) + 1;

        write(out, (pfw_bytes){text.data, length});
        pfw_buffer_add_byte(out, doubled);
        text = pfw_bytes_after(text, length);
    }
    write(out, text);
}

static void render_csv_text(pfw_buffer *out, pfw_bytes text, bool is_for_terminal)
{
    bool is_quoted = needs_quotes(text);

    if (is_quoted)
        pfw_buffer_add_byte(out, '"');
    if (is_formula(text))
        pfw_buffer_add_byte(out, '\'');
    add_doubling(out, text, '"', is_for_terminal ? pfw_terminal_text : pfw_buffer_add);
    if (is_quoted)
        pfw_buffer_add_byte(out, '"');
}

/* A spreadsheet would run a formula, and most readers take a leading quote to open a quoted field.
 */
static void render_tsv_text(pfw_buffer *out, pfw_bytes text)
{
    if (text.length && text.data[0] >= ' ' && (text.data[0] == '"' || is_formula(text))) {
        pfw_buffer_format(out, "\\x%02x", text.data[0]);
        text = pfw_bytes_after(text, 1);
    }
    add_doubling(out, text, '\\', pfw_terminal_text);
}

void pfw_render_text(pfw_buffer *out, const pfw_style *style, pfw_bytes text)
{
    if (style->format == PFW_FORMAT_JSON)
        pfw_json_write_string(out, text);
    else if (style->format == PFW_FORMAT_CSV)
        render_csv_text(out, text, style->terminal_width > 0);
    else
        render_tsv_text(out, text);
}

void pfw_render_text_cell(pfw_buffer *out, const pfw_style *style, pfw_type type, pfw_bytes text)
{
    pfw_decimal number;

    if (!pfw_type_holds_texts(type))
        render_large_number(out, type, text);
    else if (type == PFW_TYPE_ANY && pfw_decimal_parse(text, &number))
        pfw_buffer_add(out, text);
    else
        pfw_render_text(out, style, text);
}

void pfw_render_cell(pfw_buffer *out, const pfw_style *style, const pfw_texts *texts, pfw_type type,
                     pfw_cell cell)
{
    if (cell == PFW_MISSING || (pfw_type_is_real(type) && !isfinite(pfw_cell_real(cell)))) {
        if (style->format == PFW_FORMAT_JSON)
            pfw_buffer_add_text(out, "null");
    } else if (pfw_type_is_real(type) || !pfw_cell_is_text(cell)) {
        pfw_render_number(out, texts, type, cell);
    } else {
        pfw_render_text_cell(out, style, type, pfw_texts_get(texts, cell));
    }
}

void pfw_render_json_value(pfw_buffer *out, const pfw_texts *texts, pfw_type type, pfw_cell cell)
{
    pfw_render_cell(out, &(pfw_style){.format = PFW_FORMAT_JSON}, texts, type, cell);
}

void pfw_render_raw(pfw_buffer *out, const pfw_texts *texts, pfw_cell cell)
{
    if (pfw_cell_is_text(cell))
        pfw_buffer_add(out, pfw_texts_get(texts, cell));
    else if (cell != PFW_MISSING)
        pfw_integer_write(out, cell);
}

double pfw_cell_magnitude(const pfw_texts *texts, pfw_type type, pfw_cell cell)
{
    pfw_decimal number;
    pfw_bytes text;

    if (cell == PFW_MISSING)
        return 0;
    if (pfw_type_is_real(type))
        return pfw_cell_real(cell);
    if (pfw_cell_is_integer(cell))
        return (double)cell;

    text = pfw_texts_get(texts, cell);
    if (pfw_type_holds_texts(type) && !pfw_decimal_parse(text, &number))
        return 0;
    return pfw_double_parse(text.data);
}
