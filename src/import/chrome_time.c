#include "import/chrome_time.h"

#include "base/digit_word.h"
#include "base/number.h"
#include "import/sink.h"

/* The usual form of a number: digits, and no more decimals than the power takes up. */
static bool read_plain_number(pfw_bytes text, int power, pfw_wide *value)
{
    enum {
        MAX_DIGITS = 19
    };
    uint64_t digits = 0;
    size_t at = 0;

    if (text.length == 0 || text.length > MAX_DIGITS + 1)
        return false;
    for (; at + 8 <= PFW_MIN(text.length, (size_t)MAX_DIGITS); at += 8) {
        uint64_t word = pfw_digit_word_load(text.data + at);

        if (pfw_digit_word_above(word, 9))
            break;
        digits = digits * 100000000 + pfw_digit_word_value(word, 8);
    }
    for (; at < text.length && at < MAX_DIGITS && pfw_is_digit(text.data[at]); at++)
        digits = digits * 10 + (unsigned)(text.data[at] - '0');
    if (at && at + 1 < text.length && text.data[at] == '.') {
        for (at++; at < text.length && power && pfw_is_digit(text.data[at]); at++, power--)
            digits = digits * 10 + (unsigned)(text.data[at] - '0');
    }

    for (*value = digits; power; power--)
        *value *= 10;
    return at == text.length;
}

bool pfw_chrome_number(pfw_bytes text, int power, int64_t *value)
{
    pfw_decimal number;
    pfw_wide scaled;
    bool exact;

    if (!read_plain_number(text, power, &scaled)) {
        /* Producers print doubles, so 2.9999999999999996 means 3. */
        if (!pfw_decimal_parse(text, &number) ||
            !pfw_decimal_floor(number, power + 1, &scaled, &exact))
            return false;
        scaled = scaled + 5 >= 0 ? (scaled + 5) / 10 : (scaled + 5 - 9) / 10;
    }
    *value = (int64_t)scaled;
    return scaled >= PFW_IMPORT_LEAST && scaled <= PFW_IMPORT_MOST;
}

bool pfw_chrome_clock_place(pfw_chrome_clock *clock, int64_t *ts_ns)
{
    if (!clock->base_ns)
        return true;
    if (*ts_ns) {
        clock->has_others = true;
        clock->has_early |= pfw_chrome_is_early(*ts_ns);
    } else {
        clock->has_zero = true;
    }
    *ts_ns += *ts_ns || !clock->is_zero_unset ? clock->base_ns : 0;
    return *ts_ns >= PFW_IMPORT_LEAST && *ts_ns <= PFW_IMPORT_MOST;
}
