#include "write/digits.h"

#include "base/number.h"
#include "pfw/table.h"

/* Each macro lists the ten values of one more digit, which has the next byte. */
#define FOURTH(d)                                                                                  \
    (d), (d) + 0x1000000, (d) + 0x2000000, (d) + 0x3000000, (d) + 0x4000000, (d) + 0x5000000,      \
        (d) + 0x6000000, (d) + 0x7000000, (d) + 0x8000000, (d) + 0x9000000
#define THIRD(d)                                                                                   \
    FOURTH(d), FOURTH((d) + 0x10000), FOURTH((d) + 0x20000), FOURTH((d) + 0x30000),                \
        FOURTH((d) + 0x40000), FOURTH((d) + 0x50000), FOURTH((d) + 0x60000),                       \
        FOURTH((d) + 0x70000), FOURTH((d) + 0x80000), FOURTH((d) + 0x90000)
#define SECOND(d)                                                                                  \
    THIRD(d), THIRD((d) + 0x100), THIRD((d) + 0x200), THIRD((d) + 0x300), THIRD((d) + 0x400),      \
        THIRD((d) + 0x500), THIRD((d) + 0x600), THIRD((d) + 0x700), THIRD((d) + 0x800),            \
        THIRD((d) + 0x900)

const uint32_t PFW_FOUR_DIGITS[10000] = {SECOND(0), SECOND(1), SECOND(2), SECOND(3), SECOND(4),
                                         SECOND(5), SECOND(6), SECOND(7), SECOND(8), SECOND(9)};

enum {
    MANTISSA_BITS = 52,
    EXPONENT_BIAS = 1023,
    MOST_DIGITS = 17
};

/* digits / 10^scale, with no zero at the end of a fraction. */
static char *put_scaled(char *at, uint64_t digits, int scale)
{
    const int most_scale = 18;

    if (scale <= most_scale)
        return pfw_put_decimal(at, (int64_t)digits, (uint64_t)pfw_power_of_ten(scale));

    size_t zeros = (size_t)(scale - most_scale);
    char *end =
        pfw_put_decimal(at + zeros, (int64_t)digits, (uint64_t)pfw_power_of_ten(most_scale));

    memset(at, '0', zeros + 2);
    at[1] = '.';
    return end;
}

/* The value is mantissa / 2^shift. Times 10^scale it has 17 digits before the point, and all of
 * that is exact in 128 bits. Digits read back as the value if they lie within half a step of
 * doubles. */
char *pfw_put_real(char *at, double value)
{
    double magnitude = value < 0 ? -value : value;
    uint64_t bits = (uint64_t)pfw_cell_from_real(magnitude);
    uint64_t mantissa = (bits & ((UINT64_C(1) << MANTISSA_BITS) - 1)) | UINT64_C(1)
                                                                            << MANTISSA_BITS;
    int shift = EXPONENT_BIAS + MANTISSA_BITS - (int)(bits >> MANTISSA_BITS);

    if (!bits)
        return pfw_put_digits(at, 0);
    if (!(magnitude >= 1e-4 && magnitude < 1e14))
        return NULL;

    int scale = 3;
    pfw_unsigned_wide step = 1000;

    for (; (mantissa * step) >> shift < (uint64_t)pfw_power_of_ten(MOST_DIGITS - 1); step *= 10)
        scale++;

    pfw_unsigned_wide exact = mantissa * step;
    uint64_t whole = (uint64_t)(exact >> shift);

    *at = '-';
    for (uint64_t dropped = 100, fewer = 2; dropped; dropped /= 10, fewer--) {
        uint64_t digits = dropped == 100 ? whole / 100 : dropped == 10 ? whole / 10 : whole;
        pfw_unsigned_wide unit = (pfw_unsigned_wide)dropped << shift;
        pfw_unsigned_wide below = exact - digits * unit;
        bool goes_up = 2 * below > unit || (2 * below == unit && digits % 2);
        pfw_unsigned_wide twice_off = 2 * (goes_up ? unit - below : below);

        /* Below a power of two, the steps are half as long. */
        if (twice_off == step || (twice_off && mantissa == UINT64_C(1) << MANTISSA_BITS))
            return NULL;
        if (twice_off < step)
            return put_scaled(at + (value < 0), digits + goes_up, scale - (int)fewer);
    }
    return NULL;
}
