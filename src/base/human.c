#include "base/human.h"

#include <math.h>
#include <string.h>

#include "base/c_locale.h"

/* A unit serves until a value would round to its limit; the last of a list has none. */
typedef struct {
    const char *name;
    double size;
    double limit;
} unit;

static const unit TIME_UNITS[] = {
    {"ns", 1, 1000}, {"us", 1e3, 1000},  {"ms", 1e6, 1000},
    {"s", 1e9, 600}, {"min", 6e10, 120}, {"h", 3.6e12, 0},
};

static const unit SIZE_UNITS[] = {
    {"B", 1, 1024},        {"KiB", 0x1p10, 1024}, {"MiB", 0x1p20, 1024}, {"GiB", 0x1p30, 1024},
    {"TiB", 0x1p40, 1024}, {"PiB", 0x1p50, 1024}, {"EiB", 0x1p60, 0},
};

/* Past this a double no longer holds every integer. */
static const double LARGEST_PLAIN = 1e15;

pfw_human pfw_human_count(int64_t count)
{
    uint64_t left = count < 0 ? 0 - (uint64_t)count : (uint64_t)count;
    pfw_human human = {""};
    char *end = human.text + sizeof human.text;
    char *start = end;

    *--start = '\0';
    for (int digits = 0; left || !digits; digits++, left /= 10) {
        if (digits && digits % 3 == 0)
            *--start = ',';
        *--start = (char)('0' + left % 10);
    }
    if (count < 0)
        *--start = '-';
    memmove(human.text, start, (size_t)(end - start));
    return human;
}

pfw_human pfw_human_real(double value)
{
    double size = fabs(value);
    pfw_human human;

    if (size < LARGEST_PLAIN && (size >= 99.95 || size == floor(size)))
        return pfw_human_count((int64_t)(value + copysign(0.5, value)));

    if (size >= 0.9995 && size < LARGEST_PLAIN)
        pfw_snprintf(human.text, sizeof human.text, "%.*f", size < 9.995 ? 2 : 1, value);
    else
        pfw_snprintf(human.text, sizeof human.text, "%.3g", value);
    return human;
}

static pfw_human in_best_unit(double value, const unit *best, const char *suffix)
{
    pfw_human human;
    char *end;

    while (best->limit > 0 && fabs(value) / best->size >= best->limit - 0.5)
        best++;

    human = pfw_human_real(value / best->size);
    end = stpcpy(strchr(human.text, '\0'), " ");
    stpcpy(stpcpy(end, best->name), suffix);
    return human;
}

pfw_human pfw_human_time(double nanoseconds)
{
    return nanoseconds == 0 ? (pfw_human){"0 us"} : in_best_unit(nanoseconds, TIME_UNITS, "");
}

pfw_human pfw_human_bytes(double bytes)
{
    return in_best_unit(bytes, SIZE_UNITS, "");
}

pfw_human pfw_human_bandwidth(double bytes_per_second)
{
    return in_best_unit(bytes_per_second, SIZE_UNITS, "/s");
}
