/* Times, sizes and counts as people type them. Exact: nothing passes through a double. */
#ifndef PFW_BASE_UNITS_H
#define PFW_BASE_UNITS_H

#include "base/error.h"

typedef enum {
    PFW_QUANTITY_COUNT, /* a bare number */
    PFW_QUANTITY_TIME,  /* ns us ms s m h, in nanoseconds; a bare number is microseconds */
    PFW_QUANTITY_SIZE,  /* B KiB MiB GiB TiB KB MB GB TB, in bytes */
} pfw_quantity;

typedef struct {
    int64_t floor; /* the greatest whole number of nanoseconds, bytes or things not above it */
    bool is_whole; /* it is exactly floor */
    bool has_unit;
} pfw_amount;

/* Reads "1.5ms", "-3", "2e3". Its magnitude must be below 2^63 - 2^33. PFW_USAGE quotes the text
 * and shows a right form. */
PFW_MUST_USE pfw_status pfw_amount_parse(pfw_bytes text, pfw_quantity quantity, pfw_amount *amount,
                                         pfw_error *error);

/* The same for an amount that must be whole and at least least. */
PFW_MUST_USE pfw_status pfw_whole_parse(pfw_bytes text, pfw_quantity quantity, int64_t least,
                                        int64_t *value, pfw_error *error);

/* Whether the word is a unit of time or of size. */
bool pfw_is_unit(pfw_bytes word);

#endif
