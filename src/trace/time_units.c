#include "trace/time_units.h"

#include "base/c_locale.h"

int pfw_time_unit_named(pfw_bytes name)
{
    static const struct {
        const char *name;
        int power;
    } metrics[] = {{"NS", 0}, {"US", PFW_MICROSECOND_POWER}, {"MS", 6}, {"SEC", PFW_SECOND_POWER}};

    for (size_t at = 0; at < PFW_COUNT_OF(metrics); at++) {
        if (pfw_bytes_is_any_case(name, metrics[at].name))
            return metrics[at].power;
    }
    return -1;
}

int pfw_time_unit_fitting(int64_t stamp)
{
    return stamp >= PFW_FIRST_DATED_NS ? 0 : PFW_MICROSECOND_POWER;
}

void pfw_time_units_clear(pfw_time_units *units)
{
    pfw_dictionary_clear(&units->pids);
    units->by_id.count = 0;
}

void pfw_time_units_free(pfw_time_units *units)
{
    pfw_dictionary_free(&units->pids);
    free(units->by_id.items);
}

static bool get_own(const pfw_time_units *units, int64_t pid, pfw_time_unit *unit)
{
    uint32_t id = pfw_dictionary_find(&units->pids, PFW_BYTES_OF_VALUE(pid));

    if (id != PFW_NO_ID)
        *unit = units->by_id.items[id];
    return id != PFW_NO_ID;
}

bool pfw_time_units_get(const pfw_time_units *units, int64_t pid, pfw_time_unit *unit)
{
    bool is_found = get_own(units, pid, unit);

    if (is_found || !units->earlier)
        return is_found;
    pthread_mutex_lock(units->earlier_lock);
    is_found = get_own(units->earlier, pid, unit);
    pthread_mutex_unlock(units->earlier_lock);
    return is_found;
}

bool pfw_time_units_set(pfw_time_units *units, pfw_time_unit unit)
{
    if (!PFW_RESERVE(units->by_id, units->by_id.count + 1))
        return false;

    uint32_t id = pfw_dictionary_add(&units->pids, PFW_BYTES_OF_VALUE(unit.pid));
    if (id == PFW_NO_ID)
        return false;
    units->by_id.items[id] = unit;
    units->by_id.count = units->pids.keys.count;
    return true;
}

bool pfw_time_units_read(pfw_time_units *units, pfw_wire *in)
{
    while (in->left) {
        pfw_time_unit unit = {.pid = pfw_get_signed(in)};

        unit.power = (int)pfw_get_below(in, PFW_SECOND_POWER + 1);
        unit.is_declared = pfw_get_below(in, 2);
        if (!pfw_time_units_set(units, unit))
            return false;
    }
    return true;
}

void pfw_time_unit_put(pfw_buffer *out, pfw_time_unit unit)
{
    pfw_put_signed(out, unit.pid);
    pfw_put_unsigned(out, (uint64_t)unit.power);
    pfw_put_unsigned(out, unit.is_declared);
}
