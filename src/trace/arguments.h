/* A chunk's arguments, as a column for each key of each series. */
#ifndef PFW_TRACE_ARGUMENTS_H
#define PFW_TRACE_ARGUMENTS_H

#include "base/dictionary.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/number.h"
#include "base/texts.h"

enum {
    PFW_ARGUMENT_HAS_TEXTS = 1 << 0,
    PFW_ARGUMENT_HAS_FRACTIONS = 1 << 1, /* some number has a scale */
    PFW_ARGUMENT_IS_CONSTANT = 1 << 2,   /* it names the series' host, and is noted once */
    /* Its cells are of no use: it names the file, which has a column of its own, or some value is
     * an array, an object or a long text, or the key stands twice in a row. */
    PFW_ARGUMENT_IN_TRACE = 1 << 3,
};

enum {
    PFW_ROW_BITS = 27,
    PFW_ROW_MASK = (1 << PFW_ROW_BITS) - 1
};

/* A text that spells a number is that number. One that no cell can hold is a text, in the form that
 * pfw_decimal_write gives it. A null is no value. */
typedef struct {
    size_t count;
    size_t capacity;
    pfw_cell *cells; /* a text has its number in the chunk's texts */
    /* Each cell's row in the series, and above PFW_ROW_BITS its scale. As long as that is just its
     * own place, as mostly, nothing is written. */
    uint32_t *rows;
    bool has_rows;
    uint32_t key;
    uint32_t series;
    unsigned flags;
    size_t rows_seen; /* 1 more than the last row that the general scanner found it in */
} pfw_argument_column;

/* Empty when zeroed. A failed allocation is remembered in failed. */
typedef struct {
    pfw_dictionary keys;
    pfw_dictionary texts;
    pfw_dictionary column_ids;
    PFW_ARRAY(pfw_argument_column) columns; /* those past the last id only keep their memory */
    pfw_buffer path;
    pfw_buffer scratch;
    pfw_buffer digits;
    bool failed;
} pfw_arguments;

void pfw_arguments_clear(pfw_arguments *arguments);
void pfw_arguments_free(pfw_arguments *arguments);

static inline size_t pfw_arguments_count(const pfw_arguments *arguments)
{
    return arguments->column_ids.keys.count;
}

typedef struct {
    const pfw_json *json;
    const pfw_json_node *object; /* each of these three may be NULL */
    const pfw_json_node *file;
    const pfw_json_node *host;
    uint32_t series;
    uint32_t row;      /* in the series */
    uint32_t *columns; /* set for each node: the column that wants its value, or PFW_NO_ID */
} pfw_row_arguments;

/* Notes all that a row's args object holds. */
void pfw_arguments_note_all(pfw_arguments *arguments, const pfw_row_arguments *from);

void pfw_arguments_note_text(pfw_arguments *arguments, uint32_t column, uint32_t row,
                             pfw_bytes text);

bool pfw_argument_column_grow(pfw_argument_column *column);

/* Writes the rows, unless that is done. */
void pfw_argument_column_list_rows(pfw_argument_column *column);

/* The row has the cell's scale above it. */
static inline void pfw_arguments_note_cell(pfw_arguments *arguments, uint32_t id, uint32_t row,
                                           pfw_cell cell)
{
    pfw_argument_column *column = &arguments->columns.items[id];
    size_t count = column->count;

    if (count == column->capacity && !pfw_argument_column_grow(column)) {
        arguments->failed = true;
        return;
    }
    if (row != count && !column->has_rows)
        pfw_argument_column_list_rows(column);
    if (column->has_rows)
        column->rows[count] = row;
    column->count = count + 1;
    column->cells[count] = cell;
}

pfw_cell pfw_arguments_number_as_text(pfw_arguments *arguments, pfw_decimal number);

static inline uint64_t pfw_argument_seed(pfw_bytes key)
{
    return pfw_hash(key, 0);
}

/* The nearest integers around a number. INT64_MIN and INT64_MAX leave an end open. */
void pfw_argument_enclose(pfw_decimal number, int64_t *least, int64_t *most);

/* The node for a key path such as "cfg.io" under an args object, which may be NULL; else NULL. */
const pfw_json_node *pfw_argument_find(const pfw_json *json, const pfw_json_node *object,
                                       pfw_bytes path, pfw_buffer *scratch);

/* What a node stands for as text, without escapes. May point into scratch, which it overwrites.
 * Empty if node is NULL. */
pfw_bytes pfw_node_text(const pfw_json_node *node, pfw_buffer *scratch);
pfw_bytes pfw_node_key(const pfw_json_node *node, pfw_buffer *scratch);

#endif
