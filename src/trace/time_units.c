#include "trace/time_units.h"

#include <strings.h>

int pfw_time_unit_named(pfw_bytes name)
{
    static const struct {
        const char *name;
        int power;
    } metrics[] = {{"NS", 0}, {"US", PFW_MICROSECOND_POWER}, {"MS", 6}, {"SEC", PFW_SECOND_POWER}};

    for (size_t at = 0; at < PFW_COUNT_OF(metrics); at++) {
        if (name.length == strlen(metrics[at].name) &&
            strncasecmp(name.data, metrics[at].name, name.length) == 0)
            return metrics[at].power;
    }
    return -1;
}

/* Whether the pid has an entry, and where that is or belongs. */
static bool search(const pfw_time_units *units, int64_t pid, size_t *position)
{
    size_t low = 0;
    size_t high = units->by_pid.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (units->by_pid.items[middle].pid < pid)
            low = middle + 1;
        else
            high = middle;
    }
    *position = low;
    return low < units->by_pid.count && units->by_pid.items[low].pid == pid;
}

int pfw_time_units_get(const pfw_time_units *units, int64_t pid)
{
    size_t at;

    return search(units, pid, &at) ? units->by_pid.items[at].power : PFW_MICROSECOND_POWER;
}

bool pfw_time_units_set(pfw_time_units *units, pfw_time_unit unit)
{
    size_t at;

    if (!search(units, unit.pid, &at)) {
        if (!PFW_PUSH(units->by_pid, unit))
            return false;
        memmove(&units->by_pid.items[at + 1], &units->by_pid.items[at],
                (units->by_pid.count - 1 - at) * sizeof unit);
    }
    units->by_pid.items[at] = unit;
    return true;
}

bool pfw_time_units_copy(pfw_time_units *into, const pfw_time_units *from)
{
    if (!PFW_RESERVE(into->by_pid, from->by_pid.count))
        return false;
    into->by_pid.count = from->by_pid.count;
    for (size_t at = 0; at < from->by_pid.count; at++)
        into->by_pid.items[at] = from->by_pid.items[at];
    return true;
}

bool pfw_time_units_read(pfw_time_units *units, pfw_cursor *in)
{
    for (size_t left = pfw_get_count(in); left; left--) {
        pfw_time_unit unit = {.pid = pfw_get_signed(in)};

        unit.power = (int)pfw_get_below(in, PFW_SECOND_POWER + 1);
        if (!pfw_time_units_set(units, unit))
            return false;
    }
    return true;
}

void pfw_time_units_write(const pfw_time_units *units, pfw_buffer *out)
{
    pfw_put_unsigned(out, units->by_pid.count);
    for (size_t at = 0; at < units->by_pid.count; at++) {
        pfw_put_signed(out, units->by_pid.items[at].pid);
        pfw_put_unsigned(out, (uint64_t)units->by_pid.items[at].power);
    }
}
