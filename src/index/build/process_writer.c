#include "index/build/process_writer.h"
#include "trace/roles.h"

void pfw_process_writer_free(pfw_process_writer *writer)
{
    pfw_dictionary_free(&writer->keys);
    free(writer->facts.items);
    pfw_buffer_free(&writer->key);
    pfw_buffer_free(&writer->bytes);
}

/* The stored fact that equals this one, new or old. NULL if memory is short. */
static pfw_process_fact *intern(pfw_process_writer *writer, const pfw_process_fact *fact)
{
    writer->key.length = 0;
    pfw_process_fact_put(&writer->key, fact, NULL);
    writer->failed |= writer->key.failed || !PFW_RESERVE(writer->facts, writer->facts.count + 1);

    uint32_t id = writer->failed
                      ? PFW_NO_ID
                      : pfw_dictionary_add(&writer->keys, pfw_buffer_bytes(&writer->key));
    if (id == PFW_NO_ID) {
        writer->failed = true;
        return NULL;
    }
    if (id == writer->facts.count) {
        pfw_wire in = pfw_wire_over(writer->keys.keys.items[id]);

        pfw_process_fact_next(&in, &writer->facts.items[writer->facts.count++]);
    }
    return &writer->facts.items[id];
}

/* One stamp is enough to check an assumed unit, so the first is kept. */
static void add_stated(pfw_process_writer *writer, pfw_process_fact fact)
{
    size_t known = writer->facts.count;
    int64_t value = fact.value;

    if (fact.kind == PFW_FACT_ASSUMED_UNIT)
        fact.value = 0;

    pfw_process_fact *stored = intern(writer, &fact);
    if (writer->facts.count > known)
        stored->value = value;
}

static unsigned flags_of(const pfw_series *series)
{
    if (pfw_bytes_is(series->name, "start") && pfw_bytes_is(series->cat, "dftracer"))
        return PFW_FACT_HAS_START;
    if (pfw_names_training_root(series->name))
        return PFW_FACT_HAS_LOOP;
    return 0;
}

/* Periods that start on the same day have no gap of over a day between them, so they are one. */
static void add_period(pfw_process_writer *writer, const pfw_series *series, pfw_period period,
                       int64_t last_start_ns)
{
    int64_t day = period.first_ns / PFW_DAY_NS - (period.first_ns < 0);
    pfw_process_fact key = {.kind = PFW_FACT_PERIOD,
                            .pid = series->flags & PFW_SERIES_HAS_PID ? series->pid : PFW_MISSING,
                            .host = series->host,
                            .flags = series->flags & PFW_SERIES_COUNTER ? PFW_FACT_OF_COUNTERS : 0,
                            .period = {.first_ns = day, .last_ns = day}};
    pfw_process_fact *stored = intern(writer, &key);

    if (stored) {
        if (period.first_ns || last_start_ns)
            stored->flags &= ~(unsigned)PFW_FACT_STAMPED_0;
        else if (!stored->period.events)
            stored->flags |= PFW_FACT_STAMPED_0;
        stored->flags |= flags_of(series);
        pfw_period_merge(&stored->period, period);
    }
}

static bool is_one_period(const pfw_entry *entry)
{
    return entry->ts.most - entry->ts.least <= PFW_DAY_NS &&
           (entry->ts.least >= PFW_FIRST_DATED_NS || entry->ts.most < PFW_FIRST_DATED_NS);
}

static void add_rows(pfw_process_writer *writer, const pfw_parsed *parsed)
{
    const pfw_aggregated *aggregated = parsed->aggregated.items;

    for (size_t row = 0; row < parsed->rows; row++) {
        pfw_series series = pfw_parsed_series(parsed, parsed->series[row]);
        int64_t ts_ns = parsed->ts_ns[row];
        pfw_period period = {ts_ns, ts_ns + PFW_MAX(parsed->dur_ns[row], 0), 1, 0};

        if (series.flags & PFW_SERIES_AGGREGATED)
            period =
                (pfw_period){ts_ns, ts_ns, (uint64_t)(aggregated++)->calls, (uint64_t)llabs(ts_ns)};
        add_period(writer, &series, period, ts_ns);
    }
}

void pfw_process_writer_add(pfw_process_writer *writer, const pfw_parsed *parsed,
                            const pfw_series_summary *summaries)
{
    pfw_wire in = pfw_wire_over(pfw_buffer_bytes(&parsed->process_facts));
    size_t series_count = parsed->rows ? parsed->series_keys.keys.count : 0;
    bool needs_rows = parsed->aggregated.count > 0;

    for (pfw_process_fact fact = {0}; pfw_process_fact_next(&in, &fact);)
        add_stated(writer, fact);

    for (size_t at = 0; at < series_count; at++)
        needs_rows |= !is_one_period(&summaries[at].entry);
    if (needs_rows) {
        add_rows(writer, parsed);
        return;
    }
    for (size_t at = 0; at < series_count; at++) {
        const pfw_entry *entry = &summaries[at].entry;
        pfw_series series = pfw_parsed_series(parsed, at);

        add_period(writer, &series,
                   (pfw_period){entry->ts.least, PFW_MAX(entry->ts.most, entry->last_end),
                                entry->calls, 0},
                   entry->ts.most);
    }
}

bool pfw_process_writer_finish(pfw_process_writer *writer)
{
    const pfw_process_fact *facts = writer->facts.items;

    writer->bytes.length = 0;
    for (size_t at = 0; at < writer->facts.count; at++)
        pfw_process_fact_put(&writer->bytes, &facts[at], at ? &facts[at - 1] : NULL);
    writer->facts.count = 0;
    pfw_dictionary_clear(&writer->keys);
    return !writer->failed && !writer->bytes.failed;
}
