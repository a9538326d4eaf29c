/* Rows that a sort holds as columns of cells: those that it is about to sort, and those that it
 * pushes. A buffer keeps no pointer into what was appended, but for lasting lists of texts. */
#ifndef PFW_EXEC_SORT_BUFFER_H
#define PFW_EXEC_SORT_BUFFER_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/dictionary.h"
#include "exec/operator.h"
#include "exec/sort/cell_set.h"
#include "exec/sort/coding.h"

typedef struct {
    size_t column;
    bool is_descending;
} pfw_order_key;

typedef struct {
    pfw_type type;
    bool is_key;
    const pfw_text_list *_Atomic lasting; /* the first lasting list that it came with */
    pfw_text_list pool_list;              /* stands in for a pool's, which ends with its scan */
    atomic_bool is_mixed;                 /* it may have other texts too */
    atomic_bool skips_search; /* its texts hardly repeat, so a buffer may hold one twice */
} pfw_sort_column;

/* What all the rows of one sort share. */
typedef struct {
    pfw_sort_column *columns;
    size_t column_count;
    pfw_order_key *keys;
    size_t key_count;
    size_t asked_key_count; /* the keys after these only make the order total */
    bool has_lines;
    pthread_mutex_t lock;
} pfw_sort_layout;

typedef struct {
    pfw_text_list list; /* of the dictionary */
    pfw_dictionary dictionary;
    pfw_cell *cells;
    bool spells_fractions; /* no one scale holds its numbers, so only whole ones are cells */
    bool has_coding;       /* kept for whoever needs it next, until rows are appended */
    pfw_coding coding;
} pfw_buffer_column;

typedef struct pfw_sort_buffer {
    pfw_sort_layout *layout;
    bool copies_lasting_texts;
    size_t count;
    size_t capacity;
    size_t text_bytes;
    pfw_vector *vectors; /* valid until the next change */
    pfw_buffer_column *columns;
    PFW_ARRAY(pfw_bytes) lines;
    pfw_arena line_storage;

    /* Room for its users too. Appending overwrites the set and the scratch. */
    uint64_t *order; /* twice the capacity */
    pfw_cell_set set;
    pfw_arena scratch;
    pfw_buffer bytes;
    struct pfw_sort_buffer *next;
} pfw_sort_buffer;

/* Rows to append: the first count, or those that the low halves of order's items name. */
typedef struct {
    const pfw_vector *vectors;
    const pfw_bytes *lines;
    const uint64_t *order; /* may be NULL */
    size_t count;
    bool is_keys_only; /* other columns become missing, and lines empty */
} pfw_sort_rows;

/* NULL if memory is short. */
pfw_sort_buffer *pfw_sort_buffer_open(pfw_sort_layout *layout);
void pfw_sort_buffer_close(pfw_sort_buffer *buffer);
void pfw_sort_buffer_clear(pfw_sort_buffer *buffer);

PFW_MUST_USE pfw_status pfw_sort_buffer_append(pfw_sort_buffer *buffer, pfw_sort_rows rows,
                                               pfw_error *error);

static inline pfw_sort_rows pfw_sort_buffer_rows(const pfw_sort_buffer *buffer,
                                                 const uint64_t *order, size_t count)
{
    return (pfw_sort_rows){buffer->vectors, buffer->lines.items, order, count, false};
}

/* What a row takes in a buffer, without its texts. */
static inline size_t pfw_sort_row_bytes(const pfw_sort_layout *layout)
{
    return (layout->column_count + 2) * sizeof(pfw_cell);
}

static inline size_t pfw_sort_buffer_bytes(const pfw_sort_buffer *buffer)
{
    return buffer->count * pfw_sort_row_bytes(buffer->layout) + buffer->text_bytes;
}

#endif
