/* The one tree of filters, columns and keys, whether they come from flags, views or typed values.
 * Every test of a missing field is false. */
#ifndef PFW_EXPR_EXPRESSION_H
#define PFW_EXPR_EXPRESSION_H

#include "base/dictionary.h"
#include "expr/field.h"
#include "expr/regex.h"
#include "pfw/selection.h"

typedef enum {
    PFW_OP_AND, /* true with no children */
    PFW_OP_OR,  /* false with no children */
    PFW_OP_NOT,
    PFW_OP_HAS,
    PFW_OP_RANGE,   /* a numeric field is in [least, most], in nanoseconds or bytes */
    PFW_OP_OUTSIDE, /* a numeric field is there, and not in [least, most] */
    PFW_OP_RUNNING, /* ts or start is below least, and the event ends after it */
    PFW_OP_COMPARE, /* a text field or an argument against text */
    PFW_OP_REGEX,   /* a text field or an argument */
    PFW_OP_LIST,    /* a text field against text as a flag gave it: names and globs, with commas */
    PFW_OP_IN,      /* a text field is in the set */
    PFW_OP_FIELDS,  /* value holds; the children are PFW_OP_HAS of each field that it reads */
    PFW_OP_MAPPED,  /* only once bound: the same, where value is a chain of functions of one text */
    /* The rest give a value, not a truth, and its type is field.type: see value.h. */
    PFW_OP_COLUMN,   /* field */
    PFW_OP_CONSTANT, /* text if there is one, else the cell least */
    PFW_OP_BUCKET,   /* its child, rounded down to a multiple of least */
    PFW_OP_CALL,     /* function, of the children */
} pfw_op;

#define PFW_WIDEST_BUCKET ((int64_t)1 << 62)

/* A comparison is the set of orders that make it true. An argument and a value that both spell
 * numbers compare as numbers; one that does and one that does not are PFW_UNORDERED. */
enum {
    PFW_LESS = 1,
    PFW_EQUAL = 2,
    PFW_GREATER = 4,
    PFW_UNORDERED = 8
};

/* Of a result that is below, at or above zero, as strcmp's. */
static inline unsigned pfw_order_of(int sign)
{
    return sign < 0 ? PFW_LESS : sign > 0 ? PFW_GREATER : PFW_EQUAL;
}

static inline bool pfw_is_inequality(unsigned orders)
{
    return (orders & PFW_LESS) && (orders & PFW_GREATER);
}

typedef struct pfw_expression {
    pfw_op op;
    const struct pfw_expression *children; /* the first; the rest follow by next */
    const struct pfw_expression *next;
    pfw_field field;
    int64_t least; /* INT64_MIN and INT64_MAX leave an end open */
    int64_t most;
    unsigned orders;
    pfw_bytes text; /* followed by a NUL */
    const pfw_regex *regex;
    const pfw_dictionary *set;
    const struct pfw_function *function;
    const struct pfw_expression *value;
    int scale;           /* of a constant, as in a vector */
    unsigned operations; /* the calls in a value */
    bool is_bad_number;  /* text is an unquoted word that starts like a number, and is none */
    bool is_built_in;    /* a built-in view, whose words nobody typed */
} pfw_expression;

/* Never NULL, and valid until the selection changes. A NULL selection holds every event. */
const pfw_expression *pfw_selection_expression(const pfw_selection *selection);

/* Whether it selects counter samples, not events. Accepts NULL. */
bool pfw_selection_counters(const pfw_selection *selection);

/* A copy that can be narrowed further: what is added to it is ANDed with all of the original, which
 * must outlive it unchanged and may be NULL. pfw_selection_save writes only what was added. */
PFW_MUST_USE pfw_status pfw_selection_narrow(const pfw_selection *original,
                                             pfw_selection **selection, pfw_error *error);

#endif
