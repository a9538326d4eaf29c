#include "write/readable.h"

#include <math.h>
#include <stdlib.h>
#include <wchar.h>

#include "base/clock.h"
#include "base/human.h"
#include "base/number.h"
#include "base/terminal.h"
#include "base/utf8.h"
#include "write/cell.h"

enum {
    SECOND_DECIMALS = 9
};

int pfw_offset_decimals(pfw_cell offset_ns)
{
    int decimals = SECOND_DECIMALS;

    if (!pfw_cell_is_integer(offset_ns))
        return 0;
    for (; decimals > 0 && offset_ns % 1000 == 0; offset_ns /= 1000)
        decimals -= 3;
    return decimals;
}

/* Events that are microseconds apart must look different, so an offset is not rounded. */
static void render_offset(pfw_buffer *out, int64_t offset_ns, int decimals)
{
    int64_t fraction = llabs(offset_ns) % PFW_SECOND_NS;
    char digits[1 + SECOND_DECIMALS] = {'.'};

    decimals = PFW_MAX(decimals, pfw_offset_decimals(offset_ns));
    for (int place = SECOND_DECIMALS; place > 0; place--, fraction /= 10)
        digits[place] = (char)('0' + fraction % 10);

    if (offset_ns < 0)
        pfw_buffer_add_byte(out, '-');
    pfw_integer_write(out, llabs(offset_ns) / PFW_SECOND_NS);
    pfw_buffer_add(out, (pfw_bytes){digits, decimals ? 1 + (size_t)decimals : 0});
    pfw_buffer_add_text(out, " s");
}

pfw_human pfw_human_quantity(pfw_type type, double magnitude)
{
    if (pfw_type_is_time(type))
        return pfw_human_time(magnitude);
    if (type == PFW_TYPE_BYTES || type == PFW_TYPE_REAL_BYTES)
        return pfw_human_bytes(magnitude);
    if (type == PFW_TYPE_BANDWIDTH)
        return pfw_human_bandwidth(magnitude);
    return pfw_human_real(magnitude);
}

static size_t render_quantity(pfw_buffer *out, const pfw_texts *texts, pfw_type type, pfw_cell cell)
{
    pfw_human quantity = type == PFW_TYPE_COUNT && pfw_cell_is_integer(cell)
                             ? pfw_human_count(cell)
                             : pfw_human_quantity(type, pfw_cell_magnitude(texts, type, cell));
    const char *space = strchr(quantity.text, ' ');

    pfw_buffer_add_text(out, quantity.text);
    return space ? strlen(space + 1) : 0;
}

size_t pfw_render_with_unit(pfw_buffer *out, const pfw_texts *texts, const pfw_column *column,
                            pfw_cell cell, int decimals)
{
    pfw_type type = column->type;

    if (cell == PFW_MISSING || (pfw_type_is_real(type) && !isfinite(pfw_cell_real(cell))))
        return 0;
    if (column->approximate)
        pfw_buffer_add_byte(out, '~');

    if (type == PFW_TYPE_OFFSET && pfw_cell_is_integer(cell)) {
        render_offset(out, cell, decimals);
        return strlen("s");
    }
    /* A timestamp stays in the microseconds that --ts takes. */
    if (pfw_type_holds_texts(type) && pfw_cell_is_text(cell))
        pfw_terminal_text(out, pfw_texts_get(texts, cell));
    else if (pfw_type_holds_texts(type) || type == PFW_TYPE_ID || type == PFW_TYPE_TIMESTAMP)
        pfw_render_number(out, texts, type, cell);
    else if (type == PFW_TYPE_BOOLEAN)
        pfw_buffer_add_text(out, cell ? "yes" : "no");
    else
        return render_quantity(out, texts, type, cell);
    return 0;
}

void pfw_render_for_people(pfw_buffer *out, const pfw_texts *texts, const pfw_column *column,
                           pfw_cell cell)
{
    pfw_render_with_unit(out, texts, column, cell, 0);
}

bool pfw_column_shows_texts(const pfw_table *table, const pfw_column *column)
{
    pfw_decimal number;

    for (size_t row = 0; column->type == PFW_TYPE_ANY && row < table->row_count; row++)
        if (pfw_cell_is_text(column->cells[row]) &&
            !pfw_decimal_parse(pfw_texts_get(table->texts, column->cells[row]), &number))
            return true;
    return column->type == PFW_TYPE_TEXT;
}

pfw_text_widths pfw_text_widths_open(void)
{
    return (pfw_text_widths){newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0)};
}

void pfw_text_widths_close(pfw_text_widths *widths)
{
    if (widths->locale)
        freelocale(widths->locale);
}

static size_t character_width(const pfw_text_widths *widths, uint32_t code)
{
    locale_t before;
    int width;

    if (code < 0x80)
        return 1;
    before = uselocale(widths->locale);
    width = wcwidth((wchar_t)code);
    uselocale(before);
    return width < 0 ? 1 : (size_t)width;
}

size_t pfw_text_widths_fit(const pfw_text_widths *widths, pfw_bytes text, size_t limit,
                           size_t *width)
{
    size_t length = 0;

    *width = 0;
    while (length < text.length) {
        uint32_t code = (unsigned char)text.data[length];
        size_t size = code < 0x80 ? 1 : pfw_utf8_decode(pfw_bytes_after(text, length), &code);
        size_t columns = character_width(widths, code);

        if (columns > limit - *width)
            break;
        *width += columns;
        length += PFW_MAX(size, 1);
    }
    return length;
}

size_t pfw_text_widths_shorten(const pfw_text_widths *widths, pfw_buffer *out, pfw_bytes text,
                               size_t limit, const char *ellipsis)
{
    size_t room = limit - 1;
    size_t width;
    size_t part;

    pfw_text_widths_fit(widths, text, SIZE_MAX, &width);
    if (width <= limit) {
        pfw_buffer_add(out, text);
        return width;
    }
    if (!memchr(text.data, '/', text.length)) {
        pfw_buffer_add(out, (pfw_bytes){text.data, pfw_text_widths_fit(widths, text, room, &part)});
        pfw_buffer_add_text(out, ellipsis);
        return part + 1;
    }

    /* A wide character may straddle the cut, and then it goes too. */
    for (size_t extra = 0; width > room; extra++) {
        text =
            pfw_bytes_after(text, pfw_text_widths_fit(widths, text, width - room + extra, &part));
        width -= part;
    }
    pfw_buffer_add_text(out, ellipsis);
    pfw_buffer_add(out, text);
    return width + 1;
}
