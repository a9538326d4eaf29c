#include "base/units.h"

#include <inttypes.h>

#include "base/c_locale.h"
#include "base/suggest.h"

/* Below this, an amount and its neighbours are all cells. */
#define MAGNITUDE_LIMIT (INT64_MAX - ((int64_t)1 << 33))

/* Few enough that a mantissa times the largest unit stays within pfw_decimal. */
enum {
    MAX_DIGITS = 24,
    MAX_HEX_DIGITS = 19
};

typedef struct {
    const char *name;
    int64_t worth;
} unit;

/* The first of each list is what a bare number means. */
static const unit COUNT_UNITS[] = {{"", 1}, {"k", 1000}, {"M", 1000000}, {"G", 1000000000}, {0}};

static const unit TIME_UNITS[] = {
    {"", 1000},
    {"ns", 1},
    {"us", 1000},
    {"\u00b5s", 1000}, /* the micro sign */
    {"\u03bcs", 1000}, /* the Greek letter */
    {"ms", 1000000},
    {"s", 1000000000},
    {"sec", 1000000000},
    {"m", 60000000000},
    {"min", 60000000000},
    {"h", 3600000000000},
    {0},
};

static const unit SIZE_UNITS[] = {
    {"", 1},
    {"B", 1},
    {"k", 1 << 10},
    {"M", 1 << 20},
    {"m", 1 << 20},
    {"G", 1 << 30},
    {"T", (int64_t)1 << 40},
    {"KiB", 1 << 10},
    {"MiB", 1 << 20},
    {"GiB", 1 << 30},
    {"TiB", (int64_t)1 << 40},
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
    [PFW_QUANTITY_TIME] = {TIME_UNITS, "a time, such as 10s or 2.5ms (units: ns us ms s min h)",
                           " of nanoseconds"},
    [PFW_QUANTITY_SIZE] = {SIZE_UNITS,
                           "a size, such as 4096 or 1.5MiB (units: B k M G KiB MiB GiB KB MB GB)",
                           " of bytes"},
};

/* As in 4_096, an underscore stands between two digits. */
static bool is_separator(pfw_bytes text, size_t digits_before)
{
    return digits_before && text.length > 1 && text.data[0] == '_' && text.data[-1] != '.' &&
           pfw_is_digit(text.data[1]);
}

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
        if (is_separator(*text, digits))
            continue;
        if (!pfw_is_digit(letter))
            break;
        if (++digits > MAX_DIGITS)
            return false;
        number->mantissa = number->mantissa * 10 + (letter - '0');
        number->exponent -= is_fraction;
    }
    return digits > 0;
}

/* Reads what follows "0x", to the end: a unit could not be told from the digits. */
static bool take_hex_digits(pfw_bytes *text, pfw_decimal *number)
{
    static const char alphabet[16] = {'0', '1', '2', '3', '4', '5', '6', '7',
                                      '8', '9', 'a', 'b', 'c', 'd', 'e', 'f'};
    size_t digits = 0;

    for (*text = pfw_bytes_after(*text, 2); text->length; *text = pfw_bytes_after(*text, 1)) {
        const char *digit = memchr(alphabet, pfw_ascii_lower(text->data[0]), sizeof alphabet);

        if (digits && text->length > 1 && text->data[0] == '_')
            continue;
        if (!digit || ++digits > MAX_HEX_DIGITS)
            return false;
        number->mantissa = number->mantissa * 16 + (digit - alphabet);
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
    if (!text->length || pfw_ascii_lower(text->data[0]) != 'e')
        return 0;

    pfw_bytes rest = pfw_bytes_after(*text, 1);
    bool is_negative = take_sign(&rest);
    int exponent = 0;

    for (size_t i = 0; i < 2 && i < rest.length && pfw_is_digit(rest.data[i]); i++) {
        exponent = exponent * 10 + (rest.data[i] - '0');
        *text = pfw_bytes_after(rest, i + 1);
    }
    return is_negative ? -exponent : exponent;
}

/* Letter case is free, except that M is never a minute, nor m a million. */
static bool is_spelt(const unit *known, pfw_bytes name)
{
    return pfw_bytes_is_any_case(name, "m") ? pfw_bytes_is(name, known->name)
                                            : pfw_bytes_is_any_case(name, known->name);
}

static const unit *find_unit(const unit *units, pfw_bytes name)
{
    if (name.length > 1 && name.data[0] == ' ')
        name = pfw_bytes_after(name, 1);
    for (; units->name; units++) {
        if (is_spelt(units, name))
            return units;
    }
    return NULL;
}

bool pfw_is_unit(pfw_bytes word)
{
    return word.length && (find_unit(TIME_UNITS, word) || find_unit(SIZE_UNITS, word));
}

/* Leaves the unit in *text. The mantissa may end in zeros. */
static bool take_number(pfw_bytes *text, pfw_decimal *number)
{
    bool is_negative = take_sign(text);
    bool is_hex = pfw_bytes_starts_with(*text, "0x") || pfw_bytes_starts_with(*text, "0X");

    *number = (pfw_decimal){0};
    if (!(is_hex ? take_hex_digits(text, number) : take_digits(text, number)))
        return false;
    number->exponent += take_exponent(text);
    if (is_negative)
        number->mantissa = -number->mantissa;
    return true;
}

static bool apply_unit(pfw_decimal *number, pfw_quantity quantity, pfw_bytes name)
{
    const unit *found = find_unit(QUANTITIES[quantity].units, name);
    int power = number->exponent;

    if (!found)
        return false;
    *number = pfw_decimal_of(number->mantissa * found->worth);
    number->exponent += number->mantissa ? power : 0;
    return true;
}

bool pfw_quantity_read(pfw_bytes text, pfw_quantity quantity, pfw_decimal *number,
                       pfw_bytes *unit_name)
{
    *unit_name = text;
    return take_number(unit_name, number) && apply_unit(number, quantity, *unit_name);
}

static bool to_amount(pfw_decimal number, pfw_bytes unit_name, pfw_amount *amount)
{
    pfw_wide floor;
    bool is_whole;

    if (!pfw_decimal_floor(number, 0, &floor, &is_whole) || floor >= MAGNITUDE_LIMIT ||
        floor <= -MAGNITUDE_LIMIT)
        return false;
    *amount = (pfw_amount){(int64_t)floor, is_whole, unit_name.length > 0};
    return true;
}

pfw_status pfw_amount_parse(pfw_bytes text, pfw_quantity quantity, pfw_amount *amount,
                            pfw_error *error)
{
    pfw_decimal number;
    pfw_bytes unit_name;

    if (!pfw_quantity_read(text, quantity, &number, &unit_name))
        return pfw_fail(error, PFW_USAGE, "'%.*s' is not %s", pfw_quoted_length(text), text.data,
                        QUANTITIES[quantity].right_form);
    if (!to_amount(number, unit_name, amount))
        return pfw_fail(error, PFW_USAGE, "'%.*s' is too large: a number%s has at most 63 bits",
                        pfw_quoted_length(text), text.data, QUANTITIES[quantity].least_unit);
    return PFW_OK;
}

bool pfw_amount_in_unit_of(pfw_bytes bare, pfw_bytes other, pfw_quantity quantity,
                           pfw_amount *amount)
{
    pfw_decimal number;

    return take_number(&other, &number) && take_number(&bare, &number) && !bare.length &&
           apply_unit(&number, quantity, other) && to_amount(number, other, amount);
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
