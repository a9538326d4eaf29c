/* Which Arrow type each column of an answer becomes. */
#ifndef PFW_PYTHON_SCHEMA_H
#define PFW_PYTHON_SCHEMA_H

#include "arrow.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "pfw/table.h"

/* In the order of pfw.Times. */
typedef enum {
    PFW_TIMES_MICROSECONDS,
    PFW_TIMES_NANOSECONDS,
    PFW_TIMES_ARROW,
} pfw_times;

typedef enum {
    PFW_ARROW_INTEGER,
    PFW_ARROW_DURATION,
    PFW_ARROW_TIMESTAMP,
    PFW_ARROW_REAL,
    PFW_ARROW_MICROSECONDS, /* reals */
    PFW_ARROW_BOOLEAN,
    PFW_ARROW_STRING,
    PFW_ARROW_DICTIONARY, /* of strings */
} pfw_arrow_type;

/* Empty when zeroed. */
typedef struct {
    size_t count;
    const char **names;
    pfw_arrow_type *types;
    pfw_arena storage;
} pfw_arrow_schema;

/* Arrow's letters for the types of arguments and of sums, which follow from their values. */
enum {
    PFW_FORMAT_OF_INTEGERS = 'l',
    PFW_FORMAT_OF_REALS = 'g',
    PFW_FORMAT_OF_TEXTS = 'U',
};

/* The letter that holds both what this one does and the column's values. */
char pfw_format_widened(char format, const pfw_table *table, const pfw_column *column);

/* Arrow's texts and names must be UTF-8, so any other byte becomes U+FFFD. */
void pfw_add_as_utf8(pfw_buffer *out, pfw_bytes text);

/* Of a field, or of a part of the file such as dir. */
pfw_type pfw_type_of_field(const char *name);

/* formats is NULL for a whole table. For the header of a stream, whose texts are dictionaries, it
 * has a letter for each column, or none if all are of integers. Both calls give false if memory is
 * short. */
bool pfw_schema_choose(pfw_arrow_schema *schema, const pfw_table *table, pfw_times times,
                       const char *formats);
bool pfw_schema_export(const pfw_arrow_schema *schema, struct ArrowSchema *out);

#endif
