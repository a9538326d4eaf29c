#include "batch.h"

#include "base/texts.h"
#include "base/utf8.h"
#include "write/cell.h"

enum {
    VALIDITY,
    VALUES,
    CHARACTERS,
    MAX_BUFFERS
};

/* A consumer may move a child out and release it later, so each node owns only its own parts. */
typedef struct {
    void *buffers[MAX_BUFFERS];
    struct ArrowArray *nodes; /* the children, then the dictionary */
    struct ArrowArray *children[];
} node_parts;

static void release_node(struct ArrowArray *node)
{
    node_parts *parts = node->private_data;

    for (int64_t at = 0; parts->nodes && at <= node->n_children; at++)
        if (parts->nodes[at].release)
            parts->nodes[at].release(&parts->nodes[at]);
    for (size_t at = 0; at < MAX_BUFFERS; at++)
        free(parts->buffers[at]);
    free(parts->nodes);
    free(parts);
    node->release = NULL;
}

/* NULL if memory is short. Even then, the node is to be released if it can be. */
static node_parts *open_node(struct ArrowArray *node, size_t length, int buffer_count, size_t count)
{
    node_parts *parts = calloc(1, sizeof *parts + count * sizeof *parts->children);

    *node = (struct ArrowArray){.length = (int64_t)length, .n_buffers = buffer_count};
    if (!parts)
        return NULL;
    parts->nodes = calloc(count + 1, sizeof *parts->nodes);
    node->n_children = (int64_t)count;
    node->children = parts->children;
    node->buffers = (const void **)parts->buffers;
    node->private_data = parts;
    node->release = release_node;

    for (size_t at = 0; parts->nodes && at < count; at++)
        parts->children[at] = &parts->nodes[at];
    return parts->nodes ? parts : NULL;
}

/* A bit for each cell, set where it is above the floor. */
static uint8_t *bits_above(const pfw_cell *cells, size_t count, pfw_cell floor)
{
    uint8_t *bits = malloc(count / 8 + 1);

    for (size_t first = 0; bits && first <= count; first += 8) {
        unsigned byte = 0;

        for (size_t bit = 0; bit < PFW_MIN(8, count - first); bit++)
            byte |= (unsigned)(cells[first + bit] > floor) << bit;
        bits[first / 8] = (uint8_t)byte;
    }
    return bits;
}

static node_parts *open_column(struct ArrowArray *node, const pfw_cell *cells, size_t count,
                               int buffer_count)
{
    node_parts *parts = open_node(node, count, buffer_count, 0);
    int64_t missing = 0;

    for (size_t row = 0; row < count; row++)
        missing += cells[row] == PFW_MISSING;
    node->null_count = missing;
    if (parts && missing && !(parts->buffers[VALIDITY] = bits_above(cells, count, PFW_MISSING)))
        return NULL;
    return parts;
}

static void add_as_utf8(pfw_buffer *out, pfw_bytes text)
{
    uint32_t code;

    if (pfw_utf8_is_valid(text)) {
        pfw_buffer_add(out, text);
        return;
    }
    while (text.length) {
        size_t length = pfw_utf8_decode(text, &code);

        pfw_buffer_add(out, length ? (pfw_bytes){text.data, length} : PFW_LITERAL("\ufffd"));
        text = pfw_bytes_after(text, PFW_MAX(length, 1));
    }
}

static bool make_strings(struct ArrowArray *node, const pfw_texts *texts, const pfw_cell *cells,
                         size_t count)
{
    node_parts *parts = open_column(node, cells, count, MAX_BUFFERS);
    pfw_buffer characters = {0};
    int64_t *offsets;

    if (!parts || !(parts->buffers[VALUES] = offsets = calloc(count + 1, sizeof *offsets)))
        return false;
    for (size_t row = 0; row < count; row++) {
        if (pfw_cell_is_text(cells[row]))
            add_as_utf8(&characters, pfw_texts_get(texts, cells[row]));
        else
            pfw_render_raw(&characters, texts, cells[row]);
        offsets[row + 1] = (int64_t)characters.length;
    }

    pfw_buffer_string(&characters);
    parts->buffers[CHARACTERS] = characters.data;
    return !characters.failed;
}

/* Texts that differ only in bytes that are not UTF-8 must share an entry of a dictionary. */
static pfw_cell respell(pfw_texts *texts, pfw_bytes text)
{
    pfw_buffer spelling = {0};
    pfw_cell cell;

    add_as_utf8(&spelling, text);
    cell = spelling.failed ? PFW_MISSING : pfw_texts_add(texts, pfw_buffer_bytes(&spelling));
    pfw_buffer_free(&spelling);
    return cell;
}

/* 1 + the text's place in the dictionary, or 0 if memory is short. */
static int32_t place_text(pfw_batch_maker *maker, pfw_texts *texts, pfw_cell cell)
{
    size_t number = pfw_text_number(cell);
    pfw_cell valid;
    int32_t place = 0;

    if (!PFW_EXTEND(maker->places, number + 1))
        return 0;
    if (maker->places.items[number])
        return maker->places.items[number];

    if (pfw_utf8_is_valid(pfw_texts_get(texts, cell))) {
        if (PFW_PUSH(maker->distinct, cell))
            place = (int32_t)maker->distinct.count;
    } else if ((valid = respell(texts, pfw_texts_get(texts, cell))) != PFW_MISSING &&
               PFW_PUSH(maker->respelt, cell)) {
        place = place_text(maker, texts, valid);
    }
    return maker->places.items[number] = place;
}

static bool place_texts(pfw_batch_maker *maker, const pfw_table *table, const pfw_cell *cells,
                        int32_t *indices)
{
    for (size_t row = 0; row < table->row_count; row++) {
        int32_t place = 1;

        if (pfw_cell_is_text(cells[row])) {
            size_t number = pfw_text_number(cells[row]);

            place = number < maker->places.count ? maker->places.items[number] : 0;
        }
        if (!place && !(place = place_text(maker, table->texts, cells[row])))
            return false;
        indices[row] = place - 1;
    }
    return true;
}

static bool make_dictionary(pfw_batch_maker *maker, struct ArrowArray *node, const pfw_table *table,
                            const pfw_cell *cells)
{
    node_parts *parts = open_column(node, cells, table->row_count, CHARACTERS);

    while (maker->distinct.count)
        maker->places.items[pfw_text_number(maker->distinct.items[--maker->distinct.count])] = 0;
    while (maker->respelt.count)
        maker->places.items[pfw_text_number(maker->respelt.items[--maker->respelt.count])] = 0;

    if (!parts || !(parts->buffers[VALUES] = malloc((table->row_count + 1) * sizeof(int32_t))))
        return false;
    node->dictionary = parts->nodes;
    return place_texts(maker, table, cells, parts->buffers[VALUES]) &&
           make_strings(node->dictionary, table->texts, maker->distinct.items,
                        maker->distinct.count);
}

/* Past 2^53 ns a timestamp is not exact as a double, though its whole microseconds are. */
static double microseconds_of(int64_t nanoseconds)
{
    int64_t whole = nanoseconds / 1000;

    if (llabs(nanoseconds) < INT64_C(1) << 53)
        return (double)nanoseconds / 1000;
    return (double)whole + (double)(nanoseconds % 1000) / 1000;
}

static void fill_reals(double *values, const pfw_table *table, const pfw_column *column,
                       bool in_microseconds)
{
    for (size_t row = 0; row < table->row_count; row++) {
        pfw_cell cell = column->cells[row];

        if (in_microseconds && pfw_cell_is_integer(cell))
            values[row] = microseconds_of(cell);
        else
            values[row] =
                pfw_cell_magnitude(table->texts, column->type, cell) / (in_microseconds ? 1000 : 1);
    }
}

static bool make_numbers(struct ArrowArray *node, pfw_arrow_type type, const pfw_table *table,
                         const pfw_column *column)
{
    size_t count = table->row_count;
    node_parts *parts = open_column(node, column->cells, count, CHARACTERS);
    void *values;

    if (!parts)
        return false;
    if (type == PFW_ARROW_BOOLEAN)
        return (parts->buffers[VALUES] = bits_above(column->cells, count, 0)) != NULL;

    parts->buffers[VALUES] = values = malloc((count + 1) * sizeof(pfw_cell));
    if (values && (type == PFW_ARROW_REAL || type == PFW_ARROW_MICROSECONDS))
        fill_reals(values, table, column, type == PFW_ARROW_MICROSECONDS);
    else if (values && count)
        memcpy(values, column->cells, count * sizeof(pfw_cell));
    return values != NULL;
}

bool pfw_batch_make(pfw_batch_maker *maker, const pfw_schema *schema, const pfw_table *table,
                    struct ArrowArray *out)
{
    bool is_done = open_node(out, table->row_count, VALUES, schema->count) != NULL;

    for (size_t at = 0; is_done && at < schema->count; at++) {
        const pfw_column *column = &table->columns[at];
        struct ArrowArray *node = out->children[at];

        if (schema->types[at] == PFW_ARROW_DICTIONARY)
            is_done = make_dictionary(maker, node, table, column->cells);
        else if (schema->types[at] == PFW_ARROW_STRING)
            is_done = make_strings(node, table->texts, column->cells, table->row_count);
        else
            is_done = make_numbers(node, schema->types[at], table, column);
    }
    if (!is_done && out->release)
        out->release(out);
    return is_done;
}

void pfw_batch_maker_free(pfw_batch_maker *maker)
{
    free(maker->places.items);
    free(maker->distinct.items);
    free(maker->respelt.items);
}
