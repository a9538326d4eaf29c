/* Times, sizes and counts as people type them. Exact: nothing passes through a double. */
#ifndef PFW_BASE_UNITS_H
#define PFW_BASE_UNITS_H

#include "base/number.h"

typedef enum {
    PFW_QUANTITY_COUNT, /* k M G are powers of 1000 */
    PFW_QUANTITY_TIME,  /* ns us ms s min h, in nanoseconds; a bare number is microseconds */
    PFW_QUANTITY_SIZE,  /* in bytes: k M G T and KiB to TiB are powers of 1024, KB to TB of 1000 */
} pfw_quantity;

typedef struct {
    int64_t floor; /* the greatest whole number of nanoseconds, bytes or things not above it */
    bool is_whole; /* it is exactly floor */
    bool has_unit;
} pfw_amount;

/* Reads "1.5ms", "-3", "2e3", "4_096", "0x1000" or "4kib", in nanoseconds, bytes or things.
 * *unit_name is the end of the text, and may be empty. False if it is no such number. */
bool pfw_quantity_read(pfw_bytes text, pfw_quantity quantity, pfw_decimal *number,
                       pfw_bytes *unit_name);

/* The same for a magnitude below 2^63 - 2^33. PFW_USAGE quotes the text and shows a right form. */
PFW_MUST_USE pfw_status pfw_amount_parse(pfw_bytes text, pfw_quantity quantity, pfw_amount *amount,
                                         pfw_error *error);

/* The same for an amount that must be whole and at least least. */
PFW_MUST_USE pfw_status pfw_whole_parse(pfw_bytes text, pfw_quantity quantity, int64_t least,
                                        int64_t *value, pfw_error *error);

/* Reads a bare number as if the unit of another amount followed it. False if either is no
 * amount, or the result is too large. */
bool pfw_amount_in_unit_of(pfw_bytes bare, pfw_bytes other, pfw_quantity quantity,
                           pfw_amount *amount);

/* Whether the word is a unit of time or of size. */
bool pfw_is_unit(pfw_bytes word);

#endif
