#include "sketch/moments.h"

static pfw_squares multiply(pfw_unsigned_wide wide, uint64_t narrow)
{
    pfw_unsigned_wide upper = (wide >> 64) * narrow;
    pfw_squares product = {(pfw_unsigned_wide)(uint64_t)wide * narrow, 0};

    pfw_squares_merge(&product, (pfw_squares){upper << 64, upper >> 64});
    return product;
}

void pfw_squares_add_many(pfw_squares *squares, int64_t value, uint64_t count)
{
    pfw_squares_merge(squares, multiply((pfw_unsigned_wide)((pfw_wide)value * value), count));
}

long double pfw_variance(uint64_t count, pfw_wide sum, pfw_squares squares)
{
    /* With |sum| = whole * count + rest, sum^2 / count = (|sum| + rest) * whole + rest^2 / count.
     * The large term is taken off in integers, so nothing cancels in floating point. */
    pfw_unsigned_wide magnitude = sum < 0 ? 0 - (pfw_unsigned_wide)sum : (pfw_unsigned_wide)sum;
    uint64_t whole = (uint64_t)(magnitude / count);
    uint64_t rest = (uint64_t)(magnitude % count);
    pfw_squares taken = multiply(magnitude + rest, whole);
    pfw_unsigned_wide rest_squared = (pfw_unsigned_wide)rest * rest;

    pfw_squares_merge(&taken, (pfw_squares){rest_squared / count, 0});
    if (taken.high > squares.high || (taken.high == squares.high && taken.low >= squares.low))
        return 0; /* pfw_squares_add_even rounds down */

    pfw_unsigned_wide high = squares.high - taken.high - (squares.low < taken.low);
    long double spread = (long double)high * 0x1p128L + (long double)(squares.low - taken.low);

    return (spread - (long double)(rest_squared % count) / count) / (long double)(count - 1);
}
