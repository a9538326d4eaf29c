#include "trace/arguments.h"

enum {
    LONGEST_TEXT = 1024,
    PLAIN_DIGITS = 18,
};

void pfw_arguments_clear(pfw_arguments *arguments)
{
    pfw_dictionary_clear(&arguments->keys);
    pfw_dictionary_clear(&arguments->texts);
    pfw_dictionary_clear(&arguments->column_ids);
}

void pfw_arguments_free(pfw_arguments *arguments)
{
    pfw_dictionary_free(&arguments->keys);
    pfw_dictionary_free(&arguments->texts);
    pfw_dictionary_free(&arguments->column_ids);
    for (size_t at = 0; at < arguments->columns.count; at++) {
        free(arguments->columns.items[at].cells);
        free(arguments->columns.items[at].rows);
    }
    free(arguments->columns.items);
    pfw_buffer_free(&arguments->path);
    pfw_buffer_free(&arguments->scratch);
    pfw_buffer_free(&arguments->digits);
}

static pfw_bytes unescaped(pfw_bytes text, bool is_escaped, pfw_buffer *scratch)
{
    if (!is_escaped)
        return text;
    scratch->length = 0;
    pfw_json_unescape(scratch, text);
    return scratch->failed ? text : pfw_buffer_bytes(scratch);
}

pfw_bytes pfw_node_text(const pfw_json_node *node, pfw_buffer *scratch)
{
    if (!node)
        return PFW_LITERAL("");
    return unescaped(node->value, node->type == PFW_JSON_STRING && node->value_escaped, scratch);
}

pfw_bytes pfw_node_key(const pfw_json_node *node, pfw_buffer *scratch)
{
    return unescaped(node->key, node->key_escaped, scratch);
}

bool pfw_argument_column_grow(pfw_argument_column *column)
{
    size_t for_cells = column->capacity;
    size_t for_rows = column->capacity;

    column->cells =
        pfw_array_grow(column->cells, &for_cells, column->count + 1, sizeof *column->cells);
    column->rows = pfw_array_grow(column->rows, &for_rows, column->count + 1, sizeof *column->rows);
    column->capacity = PFW_MIN(for_cells, for_rows);
    return column->capacity > column->count;
}

void pfw_argument_column_list_rows(pfw_argument_column *column)
{
    for (uint32_t at = 0; !column->has_rows && at < column->count; at++)
        column->rows[at] = at;
    column->has_rows = true;
}

void pfw_argument_enclose(pfw_decimal number, int64_t *least, int64_t *most)
{
    pfw_wide below;
    bool exact;

    if (!pfw_decimal_floor(number, 0, &below, &exact) || below <= INT64_MIN || below >= INT64_MAX) {
        below = number.mantissa > 0 ? INT64_MAX - 1 : INT64_MIN;
        exact = false;
    }
    *least = (int64_t)below;
    *most = (int64_t)below + !exact;
}

static pfw_cell text_cell(pfw_arguments *arguments, pfw_bytes text)
{
    uint32_t id = pfw_dictionary_add(&arguments->texts, text);

    arguments->failed |= id == PFW_NO_ID;
    return PFW_FIRST_TEXT + id;
}

pfw_cell pfw_arguments_number_as_text(pfw_arguments *arguments, pfw_decimal number)
{
    arguments->digits.length = 0;
    pfw_decimal_write(&arguments->digits, number);
    arguments->failed |= arguments->digits.failed;
    return text_cell(arguments, pfw_buffer_bytes(&arguments->digits));
}

/* Reads the usual forms of a number, such as 7 and -12.50, without wide arithmetic. */
static bool read_plain_number(pfw_bytes text, pfw_cell *cell, int *scale)
{
    bool is_negative = text.data[0] == '-';
    const char *first = text.data + is_negative;
    const char *end = text.data + text.length;
    const char *at = first;
    int64_t digits = 0;

    if (text.length > PLAIN_DIGITS)
        return false;
    for (; at < end && pfw_is_digit(*at); at++)
        digits = digits * 10 + (*at - '0');
    *cell = is_negative ? -digits : digits;
    if (at == first || (*first == '0' && at > first + 1))
        return false;
    if (at + 1 >= end || *at != '.')
        return at == end;

    const char *point = at++;
    while (end[-1] == '0')
        end--;
    for (; at < end && pfw_is_digit(*at); at++)
        digits = digits * 10 + (*at - '0');
    *cell = is_negative ? -digits : digits;
    *scale = (int)(at - point - 1);
    return at == end;
}

static pfw_cell read_value(pfw_arguments *arguments, pfw_bytes text, int *scale)
{
    pfw_decimal number;
    pfw_cell cell;

    if (!pfw_may_be_number(text))
        return text_cell(arguments, text);
    if (read_plain_number(text, &cell, scale))
        return cell;
    *scale = 0;
    if (!pfw_decimal_parse(text, &number))
        return text_cell(arguments, text);

    int needed = PFW_MAX(-number.exponent, 0);
    if (needed > PFW_MOST_SCALE ||
        !pfw_decimal_integer((pfw_decimal){number.mantissa, number.exponent + needed}, &cell))
        return pfw_arguments_number_as_text(arguments, number);
    *scale = needed;
    return cell;
}

void pfw_arguments_note_text(pfw_arguments *arguments, uint32_t column, uint32_t row,
                             pfw_bytes text)
{
    unsigned *flags = &arguments->columns.items[column].flags;
    int scale = 0;

    if (text.length > LONGEST_TEXT)
        *flags |= PFW_ARGUMENT_IN_TRACE;
    if (*flags & PFW_ARGUMENT_IN_TRACE)
        return;

    pfw_cell cell = read_value(arguments, text, &scale);
    *flags |= pfw_cell_is_text(cell) ? PFW_ARGUMENT_HAS_TEXTS
              : scale                ? PFW_ARGUMENT_HAS_FRACTIONS
                                     : 0;
    pfw_arguments_note_cell(arguments, column, row | (uint32_t)scale << PFW_ROW_BITS, cell);
}

/* The series' column for the key path that stands in arguments->path. */
static uint32_t column_for(pfw_arguments *arguments, uint32_t series)
{
    uint32_t pair[] = {pfw_dictionary_add(&arguments->keys, pfw_buffer_bytes(&arguments->path)),
                       series};
    size_t known = pfw_arguments_count(arguments);
    uint32_t id = PFW_NO_ID;

    if (pair[0] != PFW_NO_ID && PFW_EXTEND(arguments->columns, known + 1))
        id = pfw_dictionary_add(&arguments->column_ids, PFW_BYTES_OF_VALUE(pair));
    if (id == known) {
        pfw_argument_column *column = &arguments->columns.items[id];

        *column = (pfw_argument_column){
            0, column->capacity, column->cells, column->rows, .key = pair[0], .series = series};
    }
    arguments->failed |= id == PFW_NO_ID || arguments->path.failed || arguments->scratch.failed;
    return id;
}

/* Returns whether the column wants this node's value from other lines of the same shape. */
static bool note_node(pfw_arguments *arguments, const pfw_row_arguments *from,
                      const pfw_json_node *node, uint32_t id)
{
    pfw_argument_column *column = &arguments->columns.items[id];

    if (column->rows_seen > from->row || node == from->file || node->type == PFW_JSON_OBJECT ||
        node->type == PFW_JSON_ARRAY)
        column->flags |= PFW_ARGUMENT_IN_TRACE;
    column->rows_seen = (size_t)from->row + 1;
    if (node->type == PFW_JSON_NULL || column->flags & PFW_ARGUMENT_IS_CONSTANT)
        return false;

    pfw_arguments_note_text(arguments, id, from->row, pfw_node_text(node, &arguments->scratch));
    column->flags |= node == from->host ? PFW_ARGUMENT_IS_CONSTANT : 0;
    return !(column->flags & (PFW_ARGUMENT_IS_CONSTANT | PFW_ARGUMENT_IN_TRACE));
}

static void note_members(pfw_arguments *arguments, const pfw_row_arguments *from, uint32_t object)
{
    const pfw_json_node *nodes = from->json->nodes.items;
    size_t prefix_length = arguments->path.length;

    for (uint32_t at = object + 1; at < nodes[object].next; at = nodes[at].next) {
        arguments->path.length = prefix_length;
        pfw_buffer_add(&arguments->path, pfw_node_key(&nodes[at], &arguments->scratch));

        uint32_t id = column_for(arguments, from->series);
        if (arguments->failed)
            return;
        if (note_node(arguments, from, &nodes[at], id))
            from->columns[at] = id;
        if (nodes[at].type == PFW_JSON_OBJECT) {
            pfw_buffer_add_byte(&arguments->path, '.');
            note_members(arguments, from, at);
        }
    }
}

void pfw_arguments_note_all(pfw_arguments *arguments, const pfw_row_arguments *from)
{
    memset(from->columns, UINT8_MAX, from->json->nodes.count * sizeof *from->columns);
    arguments->path.length = 0;
    if (from->object)
        note_members(arguments, from, (uint32_t)(from->object - from->json->nodes.items));
}

const pfw_json_node *pfw_argument_find(const pfw_json *json, const pfw_json_node *object,
                                       pfw_bytes path, pfw_buffer *scratch)
{
    const pfw_json_node *nodes = json->nodes.items;
    const pfw_json_node *found = NULL;

    if (!object || object->type != PFW_JSON_OBJECT)
        return NULL;

    for (uint32_t at = (uint32_t)(object - nodes) + 1; at < object->next; at = nodes[at].next) {
        pfw_bytes key = pfw_node_key(&nodes[at], scratch);

        if (key.length > path.length || !pfw_bytes_equal(key, (pfw_bytes){path.data, key.length}))
            continue;
        if (key.length == path.length) {
            found = &nodes[at];
        } else if (path.data[key.length] == '.') {
            const pfw_json_node *nested =
                pfw_argument_find(json, &nodes[at], pfw_bytes_after(path, key.length + 1), scratch);

            found = nested ? nested : found;
        }
    }
    return found;
}
