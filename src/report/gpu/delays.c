#include "report/gpu/delays.h"

#include "base/error.h"
#include "sketch/percentile.h"

enum {
    MEMORY_BYTES = 8 << 20,
    DIGIT_BITS = 10,
    DIGITS = 1 << DIGIT_BITS,
    READ_AT_ONCE = 4096
};

pfw_status pfw_delays_add(pfw_delays *delays, int64_t delay_ns, pfw_error *error)
{
    delays->count++;
    delays->sum_ns += delay_ns;
    delays->most_ns = PFW_MAX(delays->most_ns, delay_ns);
    delays->values.memory_limit = MEMORY_BYTES;
    return pfw_spool_append(&delays->values, PFW_BYTES_OF_VALUE(delay_ns), error);
}

/* Counts the delays from least on by their next digit, as far as it is one. */
static pfw_status count_digits(const pfw_delays *delays, uint64_t least, unsigned shift,
                               uint64_t *counts, pfw_error *error)
{
    uint64_t values[READ_AT_ONCE];

    for (uint64_t first = 0; first < (uint64_t)delays->count; first += READ_AT_ONCE) {
        size_t count = (size_t)PFW_MIN((uint64_t)delays->count - first, (uint64_t)READ_AT_ONCE);

        PFW_TRY(pfw_spool_read(&delays->values, first * sizeof *values, values,
                               count * sizeof *values, error));
        for (size_t at = 0; at < count; at++)
            if (values[at] >= least && (values[at] - least) >> shift < DIGITS)
                counts[(values[at] - least) >> shift]++;
    }
    return PFW_OK;
}

/* A radix selection, with one pass for each digit. */
pfw_status pfw_delays_percentile(const pfw_delays *delays, unsigned percent, int64_t *delay_ns,
                                 pfw_error *error)
{
    uint64_t rank =
        pfw_percentile_rank(PFW_HUNDRED_PERCENT / 100 * percent, (uint64_t)delays->count);
    unsigned bits = 0;

    while (bits < 63 && delays->most_ns >> bits)
        bits += DIGIT_BITS;
    for (*delay_ns = 0; bits > 0; bits -= DIGIT_BITS) {
        uint64_t counts[DIGITS] = {0};
        uint64_t digit = 0;

        PFW_TRY(count_digits(delays, (uint64_t)*delay_ns, bits - DIGIT_BITS, counts, error));
        while (rank > counts[digit])
            rank -= counts[digit++];
        *delay_ns += (int64_t)(digit << (bits - DIGIT_BITS));
    }
    return PFW_OK;
}
