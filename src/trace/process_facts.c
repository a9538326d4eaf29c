#include "trace/process_facts.h"

#include "trace/kernels.h"
#include "trace/time_units.h"

/* A fact starts with one number: its kind, then this bit, then its flags. */
enum {
    SAME_PROCESS = PFW_FACT_KIND_COUNT,
    FIRST_FLAG = 2 * SAME_PROCESS,
};

void pfw_process_fact_put(pfw_buffer *out, const pfw_process_fact *fact,
                          const pfw_process_fact *previous)
{
    bool is_same =
        previous && previous->pid == fact->pid && pfw_bytes_equal(previous->host, fact->host);

    pfw_put_unsigned(out, fact->kind + is_same * SAME_PROCESS + fact->flags * FIRST_FLAG);
    if (!is_same) {
        pfw_put_signed(out, fact->pid);
        pfw_put_string(out, fact->host);
    }

    if (fact->kind == PFW_FACT_HOST) {
        pfw_put_string(out, fact->name);
    } else if (fact->kind == PFW_FACT_PERIOD) {
        pfw_put_signed(out, fact->period.first_ns);
        pfw_put_unsigned(out, (uint64_t)fact->period.last_ns - (uint64_t)fact->period.first_ns);
        pfw_put_unsigned(out, fact->period.events);
        pfw_put_unsigned(out, fact->period.grid_ns);
    } else {
        pfw_put_unsigned(out, (uint64_t)fact->power);
        pfw_put_signed(out, fact->value);
    }
}

/* Queries subtract an origin from every time, so none may be out of range. */
static int64_t get_bounded(pfw_wire *in)
{
    int64_t value = pfw_get_signed(in);

    if (value > -PFW_INTEGER_LIMIT && value < PFW_INTEGER_LIMIT)
        return value;
    pfw_wire_fail(in);
    return 0;
}

static pfw_period get_period(pfw_wire *in)
{
    pfw_period period = {.first_ns = get_bounded(in)};
    uint64_t length = pfw_get_below(in, (uint64_t)INT64_MAX - (uint64_t)period.first_ns);

    period.last_ns = (int64_t)((uint64_t)period.first_ns + length);
    period.events = pfw_get_unsigned(in);
    period.grid_ns = pfw_get_below(in, PFW_INTEGER_LIMIT);
    return period;
}

bool pfw_process_fact_next(pfw_wire *in, pfw_process_fact *fact)
{
    if (!in->left)
        return false;

    uint64_t tag = pfw_get_unsigned(in);
    *fact = (pfw_process_fact){.kind = (pfw_process_fact_kind)(tag % SAME_PROCESS),
                               .flags = (unsigned)(tag / FIRST_FLAG),
                               .pid = fact->pid,
                               .host = fact->host};
    if (!(tag & SAME_PROCESS)) {
        fact->pid = pfw_get_signed(in);
        fact->host = pfw_get_string(in);
    }

    if (fact->kind == PFW_FACT_HOST) {
        fact->name = pfw_get_string(in);
    } else if (fact->kind == PFW_FACT_PERIOD) {
        fact->period = get_period(in);
    } else {
        fact->power = (int)pfw_get_below(in, PFW_SECOND_POWER + 1);
        fact->value = get_bounded(in);
    }
    return !in->failed;
}

void pfw_period_merge(pfw_period *into, pfw_period more)
{
    into->first_ns = into->events ? PFW_MIN(into->first_ns, more.first_ns) : more.first_ns;
    into->last_ns = into->events ? PFW_MAX(into->last_ns, more.last_ns) : more.last_ns;
    into->events += more.events;
    into->grid_ns = pfw_common_divisor(into->grid_ns, more.grid_ns);
}
