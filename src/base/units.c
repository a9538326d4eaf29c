#include "base/units.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/number.h"
#include "base/suggest.h"

/* Below this, an amount and its neighbours are all cells. */
#define MAGNITUDE_LIMIT (INT64_MAX - ((int64_t)1 << 33))

/* Few enough that a mantissa times the largest unit stays within pfw_decimal. */
enum {
    MAX_DIGITS = 24
};

typedef struct {
    const char *name;
    int64_t worth;
} unit;

static const unit COUNT_UNITS[] = {{"", 1}, {0}};

static const unit TIME_UNITS[] = {
    {"", 1000},        {"ns", 1},          {"us", 1000},         {"µs", 1000}, {"ms", 1000000},
    {"s", 1000000000}, {"m", 60000000000}, {"h", 3600000000000}, {0},
};

static const unit SIZE_UNITS[] = {
    {"", 1},
    {"B", 1},
    {"KiB", 1 << 10},
    {"MiB", 1 << 20},
    {"GiB", 1 << 30},
    {"TiB", (int64_t)1 << 40},
    {"kB", 1000},
    {"KB", 1000},
    {"MB", 1000000},
    {"GB", 1000000000},
    {"TB", 1000000000000},
    {0},
};

static const struct {
    const unit *units;
    const char *right_form;
    const char *least_unit;
} QUANTITIES[] = {
    [PFW_QUANTITY_COUNT] = {COUNT_UNITS, "a number, such as 10", ""},
    [PFW_QUANTITY_TIME] = {TIME_UNITS, "a time, such as 10s or 2.5ms (units: ns us ms s m h)",
                           " of nanoseconds"},
    [PFW_QUANTITY_SIZE] = {SIZE_UNITS,
                           "a size, such as 4096 or 1.5MiB (units: B KiB MiB GiB KB MB GB)",
                           " of bytes"},
};

/* Reads digits with at most one point among them. Unlike JSON, people write ".5" and "007". */
static bool take_digits(pfw_bytes *text, pfw_decimal *number)
{
    size_t digits = 0;
    bool is_fraction = false;

    for (; text->length; *text = pfw_bytes_after(*text, 1)) {
        char letter = text->data[0];

        if (letter == '.' && !is_fraction) {
            is_fraction = true;
            continue;
        }
        if (!isdigit((unsigned char)letter))
            break;
        if (++digits > MAX_DIGITS)
            return false;
        number->mantissa = number->mantissa * 10 + (letter - '0');
        number->exponent -= is_fraction;
    }
    return digits > 0;
}

static bool take_sign(pfw_bytes *text)
{
    bool is_negative = pfw_bytes_starts_with(*text, "-");

    if (is_negative || pfw_bytes_starts_with(*text, "+"))
        *text = pfw_bytes_after(*text, 1);
    return is_negative;
}

/* Takes nothing unless an exponent of one or two digits starts the text. */
static int take_exponent(pfw_bytes *text)
{
    if (!text->length || tolower((unsigned char)text->data[0]) != 'e')
        return 0;

    pfw_bytes rest = pfw_bytes_after(*text, 1);
    bool is_negative = take_sign(&rest);
    int exponent = 0;

    for (size_t i = 0; i < 2 && i < rest.length && isdigit((unsigned char)rest.data[i]); i++) {
        exponent = exponent * 10 + (rest.data[i] - '0');
        *text = pfw_bytes_after(rest, i + 1);
    }
    return is_negative ? -exponent : exponent;
}

static const unit *find_unit(const unit *units, pfw_bytes name)
{
    if (name.length > 1 && name.data[0] == ' ')
        name = pfw_bytes_after(name, 1);
    for (; units->name; units++) {
        if (pfw_bytes_is(name, units->name))
            return units;
    }
    return NULL;
}

bool pfw_is_unit(pfw_bytes word)
{
    return word.length && (find_unit(TIME_UNITS, word) || find_unit(SIZE_UNITS, word));
}

pfw_status pfw_amount_parse(pfw_bytes text, pfw_quantity quantity, pfw_amount *amount,
                            pfw_error *error)
{
    pfw_bytes rest = text;
    pfw_decimal number = {0};
    bool is_negative = take_sign(&rest);
    bool has_digits = take_digits(&rest, &number);
    int power = number.exponent + take_exponent(&rest);
    const unit *found = find_unit(QUANTITIES[quantity].units, rest);

    if (!has_digits || !found)
        return pfw_fail(error, PFW_USAGE, "'%.*s' is not %s", pfw_quoted_length(text), text.data,
                        QUANTITIES[quantity].right_form);

    pfw_wide scaled = number.mantissa * (is_negative ? -found->worth : found->worth);
    pfw_wide floor;

    if (!pfw_decimal_floor(pfw_decimal_of(scaled), power, &floor, &amount->is_whole) ||
        floor >= MAGNITUDE_LIMIT || floor <= -MAGNITUDE_LIMIT)
        return pfw_fail(error, PFW_USAGE, "'%.*s' is too large: a number%s has at most 63 bits",
                        pfw_quoted_length(text), text.data, QUANTITIES[quantity].least_unit);

    amount->floor = (int64_t)floor;
    amount->has_unit = rest.length > 0;
    return PFW_OK;
}

pfw_status pfw_whole_parse(pfw_bytes text, pfw_quantity quantity, int64_t least, int64_t *value,
                           pfw_error *error)
{
    pfw_amount amount;

    PFW_TRY(pfw_amount_parse(text, quantity, &amount, error));
    if (!amount.is_whole || amount.floor < least)
        return pfw_fail(error, PFW_USAGE, "'%.*s' must be a whole number%s, %" PRId64 " or more",
                        pfw_quoted_length(text), text.data, QUANTITIES[quantity].least_unit, least);
    *value = amount.floor;
    return PFW_OK;
}
