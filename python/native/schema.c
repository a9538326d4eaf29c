#include "schema.h"

#include <stdlib.h>

#include "base/number.h"
#include "base/utf8.h"
#include "expr/field.h"
#include "write/cell.h"

static const char *const FORMATS[] = {
    [PFW_ARROW_INTEGER] = "l", [PFW_ARROW_DURATION] = "tDn",   [PFW_ARROW_TIMESTAMP] = "tsn:",
    [PFW_ARROW_REAL] = "g",    [PFW_ARROW_MICROSECONDS] = "g", [PFW_ARROW_BOOLEAN] = "b",
    [PFW_ARROW_STRING] = "U",  [PFW_ARROW_DICTIONARY] = "i",
};

void pfw_add_as_utf8(pfw_buffer *out, pfw_bytes text)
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

pfw_type pfw_type_of_field(const char *name)
{
    pfw_field field = pfw_field_named(name);

    return field.type == PFW_TYPE_ANY && !pfw_field_key_read(field) ? PFW_TYPE_TEXT : field.type;
}

/* A real would change an argument that is a 64-bit hash, so that stays text. */
static bool fits_real(pfw_bytes text)
{
    pfw_decimal number;

    return pfw_decimal_parse(text, &number) && strpbrk(text.data, ".e");
}

char pfw_format_widened(char format, const pfw_table *table, const pfw_column *column)
{
    for (size_t row = 0; format != PFW_FORMAT_OF_TEXTS && row < table->row_count; row++) {
        pfw_cell cell = column->cells[row];

        if (pfw_cell_is_text(cell))
            format = column->type != PFW_TYPE_ANY || fits_real(pfw_texts_get(table->texts, cell))
                         ? PFW_FORMAT_OF_REALS
                         : PFW_FORMAT_OF_TEXTS;
    }
    return format;
}

static pfw_arrow_type type_of(const pfw_table *table, const pfw_column *column, pfw_times times,
                              bool is_whole, char format)
{
    bool is_time = pfw_type_is_time(column->type);

    if (column->type == PFW_TYPE_TEXT)
        return is_whole ? PFW_ARROW_STRING : PFW_ARROW_DICTIONARY;
    if (column->type == PFW_TYPE_BOOLEAN)
        return PFW_ARROW_BOOLEAN;
    if (pfw_type_is_real(column->type))
        return PFW_ARROW_REAL;
    if (is_time && times == PFW_TIMES_MICROSECONDS)
        return PFW_ARROW_MICROSECONDS;

    format = pfw_format_widened(format, table, column);
    if (format != PFW_FORMAT_OF_INTEGERS)
        return format == PFW_FORMAT_OF_REALS ? PFW_ARROW_REAL : PFW_ARROW_STRING;
    if (is_time && times == PFW_TIMES_ARROW)
        return column->type == PFW_TYPE_TIMESTAMP ? PFW_ARROW_TIMESTAMP : PFW_ARROW_DURATION;
    return PFW_ARROW_INTEGER;
}

bool pfw_schema_choose(pfw_arrow_schema *schema, const pfw_table *table, pfw_times times,
                       const char *formats)
{
    size_t known = formats ? strlen(formats) : 0;

    schema->count = table->column_count;
    schema->names = pfw_arena_array(&schema->storage, schema->count, sizeof *schema->names);
    schema->types = pfw_arena_array(&schema->storage, schema->count, sizeof *schema->types);
    if (!schema->names || !schema->types)
        return false;

    for (size_t at = 0; at < schema->count; at++) {
        schema->types[at] = type_of(table, &table->columns[at], times, !formats,
                                    (char)(at < known ? formats[at] : PFW_FORMAT_OF_INTEGERS));
        schema->names[at] = pfw_arena_copy(&schema->storage, pfw_bytes_of(table->columns[at].name));
        if (!schema->names[at])
            return false;
    }
    return true;
}

/* A consumer may move a child out and release it later, so each node owns only its own parts. */
typedef struct {
    pfw_buffer name;
    struct ArrowSchema *nodes; /* the children, then the dictionary */
    struct ArrowSchema *children[];
} node_parts;

static void release_node(struct ArrowSchema *node)
{
    node_parts *parts = node->private_data;

    for (int64_t at = 0; parts->nodes && at <= node->n_children; at++)
        if (parts->nodes[at].release)
            parts->nodes[at].release(&parts->nodes[at]);
    free(parts->nodes);
    pfw_buffer_free(&parts->name);
    free(parts);
    node->release = NULL;
}

/* Even after a failure, the node is to be released if it can be. */
static bool open_node(struct ArrowSchema *node, const char *format, const char *name, size_t count)
{
    node_parts *parts = calloc(1, sizeof *parts + count * sizeof *parts->children);

    *node = (struct ArrowSchema){.format = format, .flags = ARROW_FLAG_NULLABLE};
    if (!parts)
        return false;
    pfw_add_as_utf8(&parts->name, pfw_bytes_of(name));
    node->name = pfw_buffer_string(&parts->name);
    parts->nodes = calloc(count + 1, sizeof *parts->nodes);
    node->n_children = (int64_t)count;
    node->children = parts->children;
    node->private_data = parts;
    node->release = release_node;

    for (size_t at = 0; parts->nodes && at < count; at++)
        parts->children[at] = &parts->nodes[at];
    return node->name && parts->nodes;
}

static bool export_column(struct ArrowSchema *node, pfw_arrow_type type, const char *name)
{
    if (!open_node(node, FORMATS[type], name, 0))
        return false;
    if (type != PFW_ARROW_DICTIONARY)
        return true;
    node->dictionary = ((node_parts *)node->private_data)->nodes;
    return open_node(node->dictionary, FORMATS[PFW_ARROW_STRING], "", 0);
}

bool pfw_schema_export(const pfw_arrow_schema *schema, struct ArrowSchema *out)
{
    bool is_done = open_node(out, "+s", "", schema->count);

    out->flags = 0;
    for (size_t at = 0; is_done && at < schema->count; at++)
        is_done = export_column(out->children[at], schema->types[at], schema->names[at]);
    if (!is_done && out->release)
        out->release(out);
    return is_done;
}
