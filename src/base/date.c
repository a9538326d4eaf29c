#include "base/date.h"

#include <time.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/suggest.h"

/* Nanoseconds since 1970 fit 63 bits between these. */
enum {
    FIRST_YEAR = 1678,
    LAST_YEAR = 2261
};

typedef struct {
    struct tm civil;
    int64_t fraction_ns;
    bool has_zone;
    int zone_seconds; /* east of Greenwich */
} date;

static bool take(pfw_bytes *text, const char *any_of)
{
    bool is_there = text->length && text->data[0] && strchr(any_of, text->data[0]);

    if (is_there)
        *text = pfw_bytes_after(*text, 1);
    return is_there;
}

static bool take_digits(pfw_bytes *text, size_t count, int *value)
{
    *value = 0;
    for (; count; count--, *text = pfw_bytes_after(*text, 1)) {
        if (!text->length || !pfw_is_digit(text->data[0]))
            return false;
        *value = *value * 10 + (text->data[0] - '0');
    }
    return true;
}

bool pfw_looks_like_date(pfw_bytes text)
{
    int year;

    return take_digits(&text, 4, &year) && take(&text, "-");
}

static bool take_day(pfw_bytes *text, struct tm *civil)
{
    bool is_read = take_digits(text, 4, &civil->tm_year) && take(text, "-") &&
                   take_digits(text, 2, &civil->tm_mon) && take(text, "-") &&
                   take_digits(text, 2, &civil->tm_mday);
    bool is_in_range = civil->tm_year >= FIRST_YEAR && civil->tm_year <= LAST_YEAR;

    civil->tm_year -= 1900;
    civil->tm_mon -= 1;
    return is_read && is_in_range;
}

static bool take_time(pfw_bytes *text, date *read)
{
    int64_t worth_ns = PFW_SECOND_NS;
    int digit;

    if (!take_digits(text, 2, &read->civil.tm_hour) || !take(text, ":") ||
        !take_digits(text, 2, &read->civil.tm_min))
        return false;
    if (!take(text, ":"))
        return true;
    if (!take_digits(text, 2, &read->civil.tm_sec))
        return false;
    if (!take(text, ".,"))
        return true;

    while (worth_ns > 1 && take_digits(text, 1, &digit)) {
        worth_ns /= 10;
        read->fraction_ns += digit * worth_ns;
    }
    return worth_ns < PFW_SECOND_NS;
}

static bool take_zone(pfw_bytes *text, date *read)
{
    int sign = pfw_bytes_starts_with(*text, "-") ? -1 : 1;
    int hours;
    int minutes = 0;

    read->has_zone = text->length > 0;
    if (!read->has_zone || take(text, "Zz"))
        return true;
    if (!take(text, "+-") || !take_digits(text, 2, &hours))
        return false;
    if ((take(text, ":") || text->length) && !take_digits(text, 2, &minutes))
        return false;

    read->zone_seconds = sign * (hours * 60 + minutes) * 60;
    return hours < 24 && minutes < 60;
}

/* mktime moves a time that does not exist, such as 30 February, to one that does. */
static bool to_nanoseconds(const date *read, int64_t *time_ns)
{
    const struct tm *typed = &read->civil;
    struct tm moved = *typed;
    int64_t seconds = read->has_zone ? timegm(&moved) - read->zone_seconds : mktime(&moved);

    if (moved.tm_mon != typed->tm_mon || moved.tm_mday != typed->tm_mday ||
        moved.tm_hour != typed->tm_hour || moved.tm_min != typed->tm_min)
        return false;
    *time_ns = seconds * PFW_SECOND_NS + read->fraction_ns;
    return true;
}

pfw_status pfw_date_parse(pfw_bytes text, int64_t *time_ns, pfw_error *error)
{
    pfw_bytes rest = text;
    date read = {.civil.tm_isdst = -1};
    bool is_read = take_day(&rest, &read.civil);

    if (is_read && take(&rest, "Tt "))
        is_read = take_time(&rest, &read) && take_zone(&rest, &read);
    if (!is_read || rest.length || !to_nanoseconds(&read, time_ns))
        return pfw_fail(error, PFW_USAGE,
                        "'%.*s' is not a date, such as 2027-01-02 or 2027-01-02T07:21:14.5Z",
                        pfw_quoted_length(text), text.data);
    return PFW_OK;
}
