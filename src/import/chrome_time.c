#include "import/chrome_time.h"

#include "base/digit_word.h"
#include "base/number.h"
#include "import/sink.h"

bool pfw_chrome_usual_time(pfw_bytes text, int64_t *time_ns)
{
    static const uint64_t powers[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    uint64_t word = pfw_digit_word_load(text.data);
    unsigned count = pfw_digit_word_count(word);

    if (!count || (count > 1 && text.data[0] == '0'))
        return false;

    uint64_t value = pfw_digit_word_value(word, count);
    size_t length = count;

    word = pfw_digit_word_load(text.data + length);
    count = pfw_digit_word_count(word);
    if (count)
        value = value * powers[count] + pfw_digit_word_value(word, count);
    length += count;
    value *= 1000;

    word = pfw_digit_word_load(text.data + length + 1);
    count = pfw_digit_word_count(word);
    if (text.data[length] == '.' && count >= 1 && count <= 3) {
        value += pfw_digit_word_value(word, count) * powers[3 - count];
        length += 1 + count;
    }
    *time_ns = (int64_t)value;
    return length == text.length && value <= PFW_IMPORT_MOST;
}

bool pfw_chrome_number(pfw_bytes text, int power, int64_t *value)
{
    pfw_decimal number;
    pfw_wide scaled;
    bool exact;

    if (text.length && pfw_chrome_usual_time(text, value) && (power == 3 || *value % 1000 == 0)) {
        *value /= power == 3 ? 1 : 1000;
        return true;
    }
    /* Producers print doubles, so 2.9999999999999996 means 3. */
    if (!pfw_decimal_parse(text, &number) || !pfw_decimal_floor(number, power + 1, &scaled, &exact))
        return false;
    scaled = scaled + 5 >= 0 ? (scaled + 5) / 10 : (scaled + 5 - 9) / 10;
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
