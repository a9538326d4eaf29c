/* An import does not name its source, so that is told from what pfw-import has always written, and
 * what every export keeps. */
#include "model/nesting_order.h"

#include "base/number.h"
#include "index/format/fact_cursor.h"
#include "model/run.h"
#include "trace/writer.h"

/* What a trace's facts show of one pid. */
enum {
    /* It is an import, or an export of nanoseconds. */
    UNIT_BY_PFW = 1 << 0,
    /* Only the events of a tracer, exported to Chrome JSON, all name their host in plain text. */
    HAS_OWN_EVENTS = 1 << 1,
    FROM_TRACER = 1 << 2,
    /* Paraver's tasks get pids from 1 and ranks from 0. */
    NUMBERED_AS_TASK = 1 << 3,
    /* Its host or its label gives the rank, as only in Chrome JSON. */
    NAMED_BY_RANK = 1 << 4,
};

typedef struct {
    pthread_mutex_t lock;
    PFW_ARRAY(bool) is_read;  /* by trace */
    pfw_dictionary processes; /* a trace, then a pid */
    PFW_ARRAY(uint8_t) signs;
} known_processes;

static void close_known(void *value)
{
    known_processes *known = value;

    free(known->is_read.items);
    pfw_dictionary_free(&known->processes);
    free(known->signs.items);
    free(known);
}

static unsigned signs_of_host(const pfw_process_fact *fact)
{
    pfw_bytes name = pfw_bytes_after(fact->name, fact->name.length > 0);
    pfw_name_hash hash = pfw_name_hash_of(name);
    pfw_bytes digits = {hash.json + 1, sizeof hash.json - 2};

    if (!fact->host.length || !pfw_bytes_equal(pfw_bytes_after(fact->host, 1), digits))
        return FROM_TRACER;

    const char *slash = memrchr(name.data, '/', name.length);
    if (slash)
        name = pfw_bytes_after(name, (size_t)(slash + 1 - name.data));
    return pfw_bytes_starts_with(name, "rank") && pfw_is_digit(name.data[name.length - 1])
               ? NAMED_BY_RANK
               : 0;
}

static unsigned signs_of(const pfw_process_fact *fact)
{
    switch (fact->kind) {
    case PFW_FACT_UNIT:
        return fact->flags & PFW_FACT_WRITTEN_BY_PFW && fact->power == 0 ? UNIT_BY_PFW : 0;
    case PFW_FACT_HOST:
        return fact->flags & PFW_FACT_OF_INPUT_PROBLEM ? 0 : signs_of_host(fact);
    case PFW_FACT_RANK:
        return fact->value + 1 == fact->pid ? NUMBERED_AS_TASK : 0;
    case PFW_FACT_RANK_LABEL:
        return NAMED_BY_RANK;
    case PFW_FACT_PERIOD:
        if (fact->flags & PFW_FACT_HAS_START)
            return FROM_TRACER;
        return fact->flags & PFW_FACT_OF_COUNTERS || pfw_bytes_starts_with(fact->host, "=")
                   ? 0
                   : HAS_OWN_EVENTS;
    default:
        return 0;
    }
}

static bool is_from_chrome(unsigned signs)
{
    bool is_import = signs & UNIT_BY_PFW && signs & HAS_OWN_EVENTS && !(signs & FROM_TRACER);

    return is_import && (!(signs & NUMBERED_AS_TASK) || signs & NAMED_BY_RANK);
}

/* NULL if memory is short. */
static uint8_t *find_signs(known_processes *known, size_t trace, pfw_cell pid)
{
    const int64_t key[] = {(int64_t)trace, pid};
    uint32_t id = pfw_dictionary_add(&known->processes, (pfw_bytes){(const char *)key, sizeof key});

    return id != PFW_NO_ID && PFW_EXTEND(known->signs, id + 1) ? &known->signs.items[id] : NULL;
}

/* False if memory is short. */
static bool read_trace(known_processes *known, size_t trace, const pfw_trace_record *record)
{
    if (!PFW_EXTEND(known->is_read, trace + 1))
        return false;
    for (pfw_fact_cursor cursor = {.record = record};
         !known->is_read.items[trace] && pfw_fact_cursor_next(&cursor);) {
        uint8_t *signs = find_signs(known, trace, cursor.fact.pid);

        if (!signs)
            return false;
        *signs |= signs_of(&cursor.fact);
    }
    known->is_read.items[trace] = true;
    return true;
}

pfw_status pfw_run_writes_outer_first(pfw_run *run, size_t trace, pfw_cell pid,
                                      bool *is_outer_first, pfw_error *error)
{
    known_processes *known = (known_processes *)pfw_run_cached(run, PFW_CACHED_NESTING_ORDER);

    if (!known && (known = calloc(1, sizeof *known)))
        known = (known_processes *)pfw_run_cache(run, PFW_CACHED_NESTING_ORDER,
                                                 (pfw_cached){known, close_known});
    if (!known)
        return pfw_fail_memory(error);

    pthread_mutex_lock(&known->lock);
    const uint8_t *signs =
        read_trace(known, trace, pfw_run_record(run, trace)) ? find_signs(known, trace, pid) : NULL;
    *is_outer_first = signs && is_from_chrome(*signs);
    pthread_mutex_unlock(&known->lock);
    return signs ? PFW_OK : pfw_fail_memory(error);
}
