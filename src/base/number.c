#include "base/number.h"

#include <limits.h>

#include "base/digit_word.h"
#include "pfw/table.h"

enum {
    MAX_DIGITS = 37,
    MAX_EXPONENT = 999,
    MAX_EXPONENT_DIGITS = 3,
    MAX_ADDED_ZEROS = 30,
    MAX_TEXT_BYTES = INT_MAX / 4, /* so that sums of exponents fit an int */
    NARROW_DIGITS = 19,           /* any number of so many fits 64 bits */
    WIDE_DIGITS = 39,
};

static const uint64_t narrow_powers[NARROW_DIGITS + 1] = {
    1U,
    10U,
    100U,
    1000U,
    10000U,
    100000U,
    1000000U,
    10000000U,
    100000000U,
    1000000000U,
    10000000000U,
    100000000000U,
    1000000000000U,
    10000000000000U,
    100000000000000U,
    1000000000000000U,
    10000000000000000U,
    100000000000000000U,
    1000000000000000000U,
    10000000000000000000U,
};

/* For powers below WIDE_DIGITS. */
static pfw_unsigned_wide ten_to(int power)
{
    if (power <= NARROW_DIGITS)
        return narrow_powers[power];
    return (pfw_unsigned_wide)narrow_powers[NARROW_DIGITS] * narrow_powers[power - NARROW_DIGITS];
}

static pfw_unsigned_wide magnitude_of(pfw_wide value)
{
    return value < 0 ? 0 - (pfw_unsigned_wide)value : (pfw_unsigned_wide)value;
}

static int digit_count(pfw_unsigned_wide magnitude)
{
    int count = 1;

    while (count < WIDE_DIGITS && magnitude >= ten_to(count))
        count++;
    return count;
}

/* A number being read. Zeros are held back until a later digit shows them to be significant. */
typedef struct {
    const char *at;
    const char *end;
    pfw_unsigned_wide magnitude;
    int digits;
    int held_zeros;
} decimal_reader;

static bool accept(decimal_reader *in, char byte)
{
    if (in->at == in->end || *in->at != byte)
        return false;
    in->at++;
    return true;
}

/* The length of a run of digits; 0 if there is none, or if the mantissa grows too long. */
static inline int read_digits(decimal_reader *in)
{
    const char *first = in->at;

    for (; in->at < in->end && pfw_is_digit(*in->at); in->at++) {
        if (*in->at == '0') {
            in->held_zeros += in->digits > 0;
            continue;
        }
        in->digits += in->held_zeros + 1;
        if (in->digits > MAX_DIGITS)
            return 0;
        in->magnitude = in->magnitude * ten_to(in->held_zeros + 1) + (unsigned)(*in->at - '0');
        in->held_zeros = 0;
    }
    return (int)(in->at - first);
}

static bool read_exponent(decimal_reader *in, int *exponent)
{
    bool negative = !accept(in, '+') && accept(in, '-');
    const char *first = in->at;
    int value = 0;

    while (in->at < in->end && in->at - first < MAX_EXPONENT_DIGITS && pfw_is_digit(*in->at))
        value = value * 10 + (*in->at++ - '0');
    *exponent = negative ? -value : value;
    return in->at > first;
}

bool pfw_decimal_read(pfw_bytes text, pfw_decimal *number)
{
    if (text.length == 0 || text.length > MAX_TEXT_BYTES)
        return false;

    decimal_reader in = {.at = text.data, .end = text.data + text.length};
    bool negative = accept(&in, '-');
    int decimals = 0;
    int exponent = 0;

    if (!accept(&in, '0') && read_digits(&in) == 0)
        return false;
    if (accept(&in, '.')) {
        decimals = read_digits(&in);
        if (decimals == 0)
            return false;
    }
    if ((accept(&in, 'e') || accept(&in, 'E')) && !read_exponent(&in, &exponent))
        return false;
    if (in.at != in.end)
        return false;

    number->mantissa = negative ? -(pfw_wide)in.magnitude : (pfw_wide)in.magnitude;
    number->exponent = in.magnitude ? exponent + in.held_zeros - decimals : 0;
    return true;
}

static size_t count_digits(pfw_bytes text)
{
    size_t count = 0;

    while (count + 8 <= text.length &&
           !pfw_digit_word_above(pfw_digit_word_load(text.data + count), 9))
        count += 8;
    while (count < text.length && pfw_is_digit(text.data[count]))
        count++;
    return count;
}

bool pfw_is_plain_number(pfw_bytes text)
{
    text = pfw_bytes_after(text, text.length && text.data[0] == '-');

    size_t whole = count_digits(text);
    if (!whole || text.length > 32 || (whole > 1 && text.data[0] == '0'))
        return false;
    return whole == text.length ||
           (text.data[whole] == '.' && whole + 1 < text.length &&
            whole + 1 + count_digits(pfw_bytes_after(text, whole + 1)) == text.length);
}

pfw_decimal pfw_decimal_of(pfw_wide integer)
{
    pfw_decimal number = {integer, 0};

    while (number.mantissa && number.mantissa % 10 == 0) {
        number.mantissa /= 10;
        number.exponent++;
    }
    return number;
}

/* Compares magnitudes whose first digits stand in the same place, the first being longer by some
 * digits. Its last digit is not zero, so it wins a tie. */
static int compare_longer(pfw_unsigned_wide longer, pfw_unsigned_wide shorter, int extra_digits)
{
    return longer / ten_to(extra_digits) >= shorter ? 1 : -1;
}

static int compare_magnitudes(pfw_decimal a, pfw_decimal b)
{
    pfw_unsigned_wide of_a = magnitude_of(a.mantissa);
    pfw_unsigned_wide of_b = magnitude_of(b.mantissa);

    if (a.exponent == b.exponent)
        return PFW_COMPARE(of_a, of_b);

    int places = digit_count(of_a) + a.exponent - digit_count(of_b) - b.exponent;
    if (places)
        return places > 0 ? 1 : -1;
    if (a.exponent < b.exponent)
        return compare_longer(of_a, of_b, b.exponent - a.exponent);
    return -compare_longer(of_b, of_a, a.exponent - b.exponent);
}

int pfw_decimal_compare(pfw_decimal a, pfw_decimal b)
{
    int sign_a = PFW_COMPARE(a.mantissa, 0);
    int sign_b = PFW_COMPARE(b.mantissa, 0);

    if (sign_a != sign_b)
        return sign_a > sign_b ? 1 : -1;
    return sign_a * compare_magnitudes(a, b);
}

bool pfw_decimal_floor(pfw_decimal number, int power, pfw_wide *result, bool *exact)
{
    int shift = number.mantissa ? number.exponent + power : 0;
    pfw_unsigned_wide magnitude = magnitude_of(number.mantissa);

    if (shift >= 0) {
        if (shift > MAX_DIGITS || magnitude >= ten_to(MAX_DIGITS - shift))
            return false;
        magnitude *= ten_to(shift);
    } else {
        /* The last digit is not zero, so something is always dropped. */
        magnitude = -shift < WIDE_DIGITS ? magnitude / ten_to(-shift) : 0;
        magnitude += number.mantissa < 0;
        if (magnitude >= ten_to(MAX_DIGITS))
            return false;
    }
    *result = number.mantissa < 0 ? -(pfw_wide)magnitude : (pfw_wide)magnitude;
    *exact = shift >= 0;
    return true;
}

bool pfw_decimal_integer(pfw_decimal number, int64_t *integer)
{
    pfw_wide value;
    bool exact;

    if (number.exponent < 0 || !pfw_decimal_floor(number, 0, &value, &exact))
        return false;
    if (value < PFW_LEAST_INTEGER || value > INT64_MAX)
        return false;
    *integer = (int64_t)value;
    return true;
}

/* Writes digits backwards from end, and returns the first. */
static inline char *spell_narrow(char *end, uint64_t value)
{
    static const char pairs[] = "0001020304050607080910111213141516171819202122232425262728293031"
                                "3233343536373839404142434445464748495051525354555657585960616263"
                                "6465666768697071727374757677787980818283848586878889909192939495"
                                "96979899";

    for (; value >= 100; value /= 100) {
        end -= 2;
        memcpy(end, pairs + value % 100 * 2, 2);
    }
    memcpy(end - 2, pairs + value * 2, 2);
    return end - (value >= 10 ? 2 : 1);
}

static pfw_bytes spell_wide(char room[WIDE_DIGITS + 1], pfw_unsigned_wide value)
{
    char *end = room + WIDE_DIGITS + 1;
    char *first = end;

    for (; value > UINT64_MAX; value /= 10)
        *--first = (char)('0' + (int)(value % 10));
    first = spell_narrow(first, (uint64_t)value);
    return (pfw_bytes){first, (size_t)(end - first)};
}

void pfw_integer_write(pfw_buffer *out, int64_t value)
{
    enum {
        SPAN = 24 /* holds a sign and any value; a copy of a constant length needs no call */
    };
    char spelled[2 * SPAN] = {0};
    char *first = spell_narrow(spelled + SPAN, value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
    char *room = pfw_buffer_room(out, SPAN);

    if (!room)
        return;
    if (value < 0)
        *--first = '-';
    memcpy(room, first, SPAN);
    out->length += (size_t)(spelled + SPAN - first);
}

void pfw_wide_write(pfw_buffer *out, pfw_wide value)
{
    char room[WIDE_DIGITS + 1];

    if (value < 0)
        pfw_buffer_add_byte(out, '-');
    pfw_buffer_add(out, spell_wide(room, magnitude_of(value)));
}

static void add_zeros(pfw_buffer *out, int count)
{
    for (; count > 0; count--)
        pfw_buffer_add_byte(out, '0');
}

static void write_plain(pfw_buffer *out, pfw_bytes digits, int exponent)
{
    int whole = (int)digits.length + exponent;

    if (exponent >= 0) {
        pfw_buffer_add(out, digits);
        add_zeros(out, exponent);
    } else if (whole > 0) {
        pfw_buffer_add(out, (pfw_bytes){digits.data, (size_t)whole});
        pfw_buffer_add_byte(out, '.');
        pfw_buffer_add(out, pfw_bytes_after(digits, (size_t)whole));
    } else {
        pfw_buffer_add_text(out, "0.");
        add_zeros(out, -whole);
        pfw_buffer_add(out, digits);
    }
}

void pfw_decimal_write(pfw_buffer *out, pfw_decimal number)
{
    char room[WIDE_DIGITS + 1];
    pfw_bytes digits = spell_wide(room, magnitude_of(number.mantissa));
    int added_zeros = PFW_MAX(number.exponent, -number.exponent - (int)digits.length);
    int shown_exponent = 0;

    if (added_zeros > MAX_ADDED_ZEROS)
        shown_exponent = PFW_MAX(-MAX_EXPONENT, PFW_MIN(number.exponent, MAX_EXPONENT));

    if (number.mantissa < 0)
        pfw_buffer_add_byte(out, '-');
    write_plain(out, digits, number.exponent - shown_exponent);
    if (shown_exponent) {
        pfw_buffer_add_byte(out, 'e');
        pfw_integer_write(out, shown_exponent);
    }
}
