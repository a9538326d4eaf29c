#include "batch.h"

#include "base/c_locale.h"
#include "base/number.h"
#include "write/digits.h"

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

/* One column of a batch. It is never constant, and the maker's cache has numbered its texts. */
typedef struct {
    pfw_batch_maker *maker;
    pfw_type type;
    pfw_vector vector;
    size_t count;
    bool has_misfit; /* a value that the column's Arrow type cannot hold */
} column;

static pfw_bytes text_at(const column *from, size_t row)
{
    const pfw_text_cache *cache = &from->maker->cache;

    return cache->texts.items[cache->numbers.items[row]];
}

/* A text, or the digits of a number. */
static void add_cell(pfw_buffer *out, const column *from, size_t row)
{
    pfw_cell cell = from->vector.cells[row];
    char digits[PFW_NUMBER_ROOM];

    if (pfw_cell_is_text(cell)) {
        pfw_add_as_utf8(out, text_at(from, row));
    } else if (cell != PFW_MISSING) {
        char *end = pfw_put_decimal(digits, cell, (uint64_t)pfw_power_of_ten(from->vector.scale));

        pfw_buffer_add(out, (pfw_bytes){digits, (size_t)(end - digits)});
    }
}

static int64_t *open_offsets(node_parts *parts, size_t count)
{
    return parts ? parts->buffers[VALUES] = calloc(count + 1, sizeof(int64_t)) : NULL;
}

static bool give_characters(node_parts *parts, pfw_buffer *characters)
{
    pfw_buffer_string(characters);
    parts->buffers[CHARACTERS] = characters->data;
    return !characters->failed;
}

static bool make_strings(struct ArrowArray *node, const column *from)
{
    node_parts *parts = open_column(node, from->vector.cells, from->count, MAX_BUFFERS);
    int64_t *offsets = open_offsets(parts, from->count);
    pfw_buffer characters = {0};

    if (!offsets)
        return false;
    for (size_t row = 0; row < from->count; row++) {
        add_cell(&characters, from, row);
        offsets[row + 1] = (int64_t)characters.length;
    }
    return give_characters(parts, &characters);
}

/* An entry must be there only once, though the cache may number a text twice, and texts may differ
 * only in bytes that are not UTF-8. */
static bool find_distinct(pfw_batch_maker *maker)
{
    pfw_dictionary_clear(&maker->distinct);
    maker->places.count = 0;
    for (size_t at = 0; at < maker->cache.texts.count; at++) {
        maker->text.length = 0;
        pfw_add_as_utf8(&maker->text, maker->cache.texts.items[at]);

        uint32_t place = pfw_dictionary_add(&maker->distinct, pfw_buffer_bytes(&maker->text));

        if (maker->text.failed || place == PFW_NO_ID || !PFW_PUSH(maker->places, place))
            return false;
    }
    return true;
}

static bool make_entries(struct ArrowArray *node, const pfw_dictionary *distinct)
{
    node_parts *parts = open_node(node, distinct->keys.count, MAX_BUFFERS, 0);
    int64_t *offsets = open_offsets(parts, distinct->keys.count);
    pfw_buffer characters = {0};

    if (!offsets)
        return false;
    for (size_t at = 0; at < distinct->keys.count; at++) {
        pfw_buffer_add(&characters, distinct->keys.items[at]);
        offsets[at + 1] = (int64_t)characters.length;
    }
    return give_characters(parts, &characters);
}

static bool make_dictionary(struct ArrowArray *node, const column *from)
{
    pfw_batch_maker *maker = from->maker;
    node_parts *parts = open_column(node, from->vector.cells, from->count, CHARACTERS);
    uint32_t *indices;

    if (!parts || !find_distinct(maker) ||
        !(parts->buffers[VALUES] = indices = malloc((from->count + 1) * sizeof *indices)))
        return false;
    for (size_t row = 0; row < from->count; row++)
        indices[row] = pfw_cell_is_text(from->vector.cells[row])
                           ? maker->places.items[maker->cache.numbers.items[row]]
                           : 0;
    node->dictionary = parts->nodes;
    return make_entries(node->dictionary, &maker->distinct);
}

/* Past 2^53 ns a timestamp is not exact as a double, though its whole microseconds are. */
static double microseconds_of(int64_t nanoseconds)
{
    int64_t whole = nanoseconds / 1000;

    if (llabs(nanoseconds) < INT64_C(1) << 53)
        return (double)nanoseconds / 1000;
    return (double)whole + (double)(nanoseconds % 1000) / 1000;
}

/* Of a cell that is a text, or has a scale. The maker's text then has its digits. */
static pfw_decimal decimal_at(column *from, size_t row)
{
    pfw_buffer *digits = &from->maker->text;
    pfw_decimal number = pfw_decimal_scaled(0, 0);

    digits->length = 0;
    add_cell(digits, from, row);
    from->has_misfit |=
        !pfw_decimal_parse(pfw_buffer_bytes(digits), &number) && from->type == PFW_TYPE_ANY;
    return number;
}

static double real_at(column *from, size_t row)
{
    pfw_cell cell = from->vector.cells[row];
    int scale = from->vector.scale;

    if (cell == PFW_MISSING)
        return 0;
    if (pfw_type_is_real(from->type))
        return pfw_cell_real(cell);
    /* The quotient of two exact doubles is the double nearest to the number. */
    if (pfw_cell_is_integer(cell) && (!scale || llabs(cell) < INT64_C(1) << 53))
        return (double)cell / (double)pfw_power_of_ten(scale);

    decimal_at(from, row);
    return pfw_buffer_string(&from->maker->text) ? pfw_double_parse(from->maker->text.data) : 0;
}

static void fill_integers(int64_t *values, column *from)
{
    const pfw_vector *vector = &from->vector;
    bool may_differ = vector->scale || vector->kinds & PFW_CELLS_TEXTS;

    if (from->count)
        memcpy(values, vector->cells, from->count * sizeof *values);
    for (size_t row = 0; may_differ && row < from->count; row++) {
        if ((pfw_cell_is_text(values[row]) || (vector->scale && values[row] != PFW_MISSING)) &&
            !pfw_decimal_integer(decimal_at(from, row), &values[row]))
            from->has_misfit = true;
    }
}

static void fill_reals(double *values, column *from, bool in_microseconds)
{
    for (size_t row = 0; row < from->count; row++) {
        pfw_cell cell = from->vector.cells[row];

        if (in_microseconds && pfw_cell_is_integer(cell))
            values[row] = microseconds_of(cell);
        else
            values[row] = real_at(from, row) / (in_microseconds ? 1000 : 1);
    }
}

static bool make_numbers(struct ArrowArray *node, pfw_arrow_type type, column *from)
{
    const pfw_cell *cells = from->vector.cells;
    node_parts *parts = open_column(node, cells, from->count, CHARACTERS);
    void *values;

    if (!parts)
        return false;
    if (type == PFW_ARROW_BOOLEAN)
        return (parts->buffers[VALUES] = bits_above(cells, from->count, 0)) != NULL;

    parts->buffers[VALUES] = values = malloc((from->count + 1) * sizeof(pfw_cell));
    if (values && (type == PFW_ARROW_REAL || type == PFW_ARROW_MICROSECONDS))
        fill_reals(values, from, type == PFW_ARROW_MICROSECONDS);
    else if (values)
        fill_integers(values, from);
    return values && !from->maker->text.failed;
}

static pfw_status make_column(struct ArrowArray *node, pfw_arrow_type type, column *from,
                              pfw_error *error)
{
    pfw_batch_maker *maker = from->maker;

    if (from->vector.is_constant) {
        if (!PFW_RESERVE(maker->repeated, from->count))
            return pfw_fail_memory(error);
        for (size_t row = 0; row < from->count; row++)
            maker->repeated.items[row] = from->vector.cells[0];
        from->vector.cells = maker->repeated.items;
    }

    pfw_text_cache_reset(&maker->cache);
    if (from->vector.kinds & PFW_CELLS_TEXTS && !pfw_type_is_real(from->type))
        PFW_TRY(pfw_text_cache_add(&maker->cache, &from->vector, from->count, error));

    bool is_made = type == PFW_ARROW_DICTIONARY ? make_dictionary(node, from)
                   : type == PFW_ARROW_STRING   ? make_strings(node, from)
                                                : make_numbers(node, type, from);

    if (!is_made)
        return pfw_fail_memory(error);
    if (from->has_misfit)
        return pfw_fail(
            error, PFW_BAD_INPUT,
            "the run gained a value of another type while it was being read; ask again");
    return PFW_OK;
}

pfw_status pfw_batch_make(pfw_batch_maker *maker, const pfw_arrow_type *types, const pfw_rows *rows,
                          struct ArrowArray *out, pfw_error *error)
{
    pfw_status status =
        open_node(out, rows->count, VALUES, rows->column_count) ? PFW_OK : pfw_fail_memory(error);

    for (size_t at = 0; status == PFW_OK && at < rows->column_count; at++) {
        column from = {maker, rows->columns[at].type, rows->vectors[at], .count = rows->count};

        status = make_column(out->children[at], types[at], &from, error);
    }
    if (status != PFW_OK && out->release)
        out->release(out);
    return status;
}

void pfw_batch_maker_free(pfw_batch_maker *maker)
{
    pfw_text_cache_free(&maker->cache);
    pfw_dictionary_free(&maker->distinct);
    free(maker->places.items);
    free(maker->repeated.items);
    pfw_buffer_free(&maker->text);
}
