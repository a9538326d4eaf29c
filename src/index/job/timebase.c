#include "index/job/timebase.h"

#include "base/clock.h"
#include "pfw/table.h"
#include "trace/time_units.h"

/* "A few" events are at most ten or one in a thousand, and under half of the largest cluster. */
enum {
    FEW_EVENTS = 10,
    FEW_IN = 1000
};

static bool is_dated(int64_t time_ns)
{
    return time_ns >= PFW_FIRST_DATED_NS;
}

static bool is_over_a_day(int64_t from_ns, int64_t to_ns)
{
    return (pfw_wide)to_ns - from_ns > PFW_DAY_NS;
}

static void add_origin(pfw_timebase *timebase, size_t trace, int64_t origin_ns)
{
    if (!timebase->is_cut_out)
        timebase->declared_ns[false] = timebase->declared_ns[true] = INT64_MAX;
    timebase->is_cut_out = true;
    timebase->declaring_trace = trace;
    timebase->latest_declared_ns = origin_ns;

    int64_t *earliest_ns = &timebase->declared_ns[is_dated(origin_ns)];
    *earliest_ns = PFW_MIN(*earliest_ns, origin_ns);
}

static void add_interval(pfw_timebase *timebase, size_t trace, int64_t interval_ns)
{
    if (interval_ns <= 0)
        return;
    timebase->interval_trace = trace;
    timebase->declared_interval_ns =
        pfw_common_divisor(timebase->declared_interval_ns, (uint64_t)interval_ns);
}

bool pfw_timebase_add(pfw_timebase *timebase, uint32_t trace, uint32_t process,
                      const pfw_process_fact *fact)
{
    pfw_placed_period placed = {fact->period, process, fact->flags & PFW_FACT_OF_COUNTERS,
                                fact->flags & PFW_FACT_STAMPED_0, PFW_PERIOD_ON_CLOCK};

    if (fact->kind == PFW_FACT_ORIGIN) {
        (fact->flags & PFW_FACT_OF_INTERVAL ? add_interval : add_origin)(timebase, trace,
                                                                         fact->value);
        return true;
    }

    /* The rows of a cut may be too few to show their interval, or shifted off its multiples. */
    if (timebase->declared_interval_ns && timebase->interval_trace == trace)
        placed.period.grid_ns = 0;

    /* A cut may hold too few events to tell its strays by their number. */
    if (timebase->is_cut_out && timebase->declaring_trace == trace && !placed.is_of_counters &&
        is_over_a_day(fact->period.last_ns, timebase->latest_declared_ns))
        placed.period_class =
            is_dated(fact->period.first_ns) == is_dated(timebase->latest_declared_ns)
                ? PFW_PERIOD_STRAY
                : PFW_PERIOD_OTHER_CLOCK;
    return PFW_PUSH(timebase->periods, placed);
}

/* Events before counters, and of each those still on the clock first, by time. */
static int in_order(const void *a, const void *b)
{
    const pfw_placed_period *first = a;
    const pfw_placed_period *second = b;

    if (first->is_of_counters != second->is_of_counters)
        return first->is_of_counters ? 1 : -1;
    if (first->period_class != second->period_class)
        return PFW_COMPARE(first->period_class, second->period_class);
    if (first->period.first_ns != second->period.first_ns)
        return PFW_COMPARE(first->period.first_ns, second->period.first_ns);
    return PFW_COMPARE(first->process, second->process);
}

/* Merges the periods from *next on that have no gap of over a day between them. */
static pfw_period next_cluster(const pfw_placed_period *periods, size_t count, size_t *next)
{
    pfw_period cluster = periods[(*next)++].period;

    for (; *next < count; ++*next) {
        pfw_period period = periods[*next].period;

        if (is_over_a_day(cluster.last_ns, period.first_ns) ||
            is_dated(period.first_ns) != is_dated(cluster.first_ns))
            break;
        pfw_period_merge(&cluster, period);
    }
    return cluster;
}

static void mark_strays(pfw_placed_period *periods, size_t count)
{
    uint64_t largest = 0;

    for (size_t first = 0, next = 0; next < count; first = next) {
        uint64_t events = next_cluster(periods, count, &next).events;

        /* A producer stamps 0 for a time that it does not know, so those outweigh nothing. */
        while (first < next && periods[first].is_stamped_0)
            first++;
        if (first < next)
            largest = PFW_MAX(largest, events);
    }
    for (size_t first = 0, next = 0; next < count; first = next) {
        uint64_t events = next_cluster(periods, count, &next).events;
        bool is_few = events <= PFW_MAX(FEW_EVENTS, largest / FEW_IN) && 2 * events < largest;

        for (; is_few && first < next; first++)
            periods[first].period_class = PFW_PERIOD_STRAY;
    }
}

/* Sets the origin and the span from the periods that decide them. */
static void choose_clock(pfw_timebase *timebase, pfw_placed_period *periods, size_t count)
{
    bool has_dated = timebase->is_cut_out && timebase->declared_ns[true] != INT64_MAX;

    for (size_t at = 0; at < count; at++)
        has_dated |= periods[at].period_class == PFW_PERIOD_ON_CLOCK &&
                     is_dated(periods[at].period.first_ns);

    timebase->origin_ns = timebase->is_cut_out ? timebase->declared_ns[has_dated] : INT64_MAX;
    for (pfw_placed_period *placed = periods; placed < periods + count; placed++) {
        if (placed->period_class != PFW_PERIOD_ON_CLOCK)
            continue;
        if (is_dated(placed->period.first_ns) != has_dated) {
            placed->period_class = PFW_PERIOD_OTHER_CLOCK;
            continue;
        }
        timebase->origin_ns = PFW_MIN(timebase->origin_ns, placed->period.first_ns);
        timebase->last_ns = PFW_MAX(timebase->last_ns, placed->period.last_ns);
    }
    timebase->last_ns = PFW_MAX(timebase->last_ns, timebase->origin_ns);
}

/* Counter samples widen the span of the events that they are near. */
static void widen_span(pfw_timebase *timebase, pfw_placed_period *placed)
{
    if (placed->is_of_counters && placed->period_class == PFW_PERIOD_ON_CLOCK) {
        if (is_over_a_day(timebase->last_ns, placed->period.first_ns) ||
            is_over_a_day(placed->period.last_ns, timebase->origin_ns))
            placed->period_class = PFW_PERIOD_APART;
        else
            timebase->last_ns = PFW_MAX(timebase->last_ns, placed->period.last_ns);
    }
    if (placed->period_class <= PFW_PERIOD_OTHER_CLOCK)
        timebase->first_ns = PFW_MIN(timebase->first_ns, placed->period.first_ns);
}

/* No record of the tracer gives the interval of aggregated rows, but each starts at a multiple of
 * it. Where they all start at once, that says little, and the tracer's default of a second is taken
 * as the most.
 */
static int64_t find_interval(const pfw_timebase *timebase)
{
    uint64_t grid_ns = 0;
    uint64_t length_ns = (uint64_t)timebase->last_ns - (uint64_t)timebase->origin_ns;

    for (size_t at = 0; at < timebase->periods.count; at++)
        grid_ns = pfw_common_divisor(grid_ns, timebase->periods.items[at].period.grid_ns);
    if (timebase->declared_interval_ns)
        return (int64_t)pfw_common_divisor(grid_ns, timebase->declared_interval_ns);
    return (int64_t)(grid_ns > length_ns ? pfw_common_divisor(grid_ns, PFW_SECOND_NS) : grid_ns);
}

void pfw_timebase_settle(pfw_timebase *timebase)
{
    pfw_placed_period *periods = timebase->periods.items;
    size_t count = timebase->periods.count;
    size_t deciding = 0;

    timebase->origin_ns = timebase->first_ns = timebase->last_ns = PFW_MISSING;
    if (!count)
        return;

    qsort(periods, count, sizeof *periods, in_order);
    while (deciding < count && periods[deciding].is_of_counters == periods[0].is_of_counters &&
           periods[deciding].period_class == PFW_PERIOD_ON_CLOCK)
        deciding++;
    mark_strays(periods, deciding);
    choose_clock(timebase, periods, deciding);

    timebase->first_ns = timebase->last_ns;
    for (size_t at = 0; at < count; at++) {
        widen_span(timebase, &periods[at]);
        if (periods[at].period_class != PFW_PERIOD_STRAY)
            continue;
        if (!timebase->stray_events)
            timebase->first_stray = periods[at];
        timebase->stray_events += periods[at].period.events;
    }
    timebase->interval_ns = find_interval(timebase);
}
