#include "index/job/overlaps.h"

#include "base/date.h"
#include "index/format/fact_cursor.h"

/* The events, or else the counter samples, of one process in one trace folder. */
typedef struct {
    pfw_period recorded; /* in the traces that are no exports */
    size_t recording;    /* one of those */
    pfw_period started;  /* in an export that has the tracer's start event */
    size_t started_by;
    uint64_t exported; /* by the export that is being checked */
    size_t exported_by;
} life;

typedef struct {
    const pfw_processes *processes;
    bool *is_export; /* by trace */
    pfw_dictionary keys;
    PFW_ARRAY(life) lives; /* by key */
    pfw_dictionary names;  /* in the traces that are no exports: a folder, a category and a name */
    pfw_buffer key;
} finder;

bool pfw_trace_is_export(const pfw_trace_record *record)
{
    for (pfw_fact_cursor cursor = {.record = record}; pfw_fact_cursor_next(&cursor);) {
        if (cursor.fact.kind == PFW_FACT_ORIGIN)
            return true;
    }
    return false;
}

/* Valid until the next call. NULL if memory is short. */
static life *life_of(finder *self, const pfw_placed_period *placed)
{
    const pfw_processes *processes = self->processes;
    const pfw_process *process = &processes->list.items[placed->process];
    uint64_t key[] = {(uintptr_t)processes->traces[process->trace].folder, process->host,
                      (uint64_t)process->pid, placed->is_of_counters};
    uint32_t id = pfw_dictionary_add(&self->keys, PFW_BYTES_OF_VALUE(key));

    return id != PFW_NO_ID && PFW_EXTEND(self->lives, (size_t)id + 1) ? &self->lives.items[id]
                                                                      : NULL;
}

/* Whether the recordings have all the names of a trace, which are added first if it is one. */
static bool has_recorded_names(finder *self, size_t trace)
{
    const pfw_indexed_trace *of = &self->processes->traces[trace];

    for (size_t at = 0; at < of->record->extent_count; at++) {
        for (pfw_wire in = pfw_wire_over(of->record->extents[at].names); in.left;) {
            self->key.length = 0;
            pfw_put_unsigned(&self->key, (uintptr_t)of->folder);
            pfw_put_string(&self->key, pfw_get_string(&in));
            pfw_put_string(&self->key, pfw_get_string(&in));

            pfw_bytes key = pfw_buffer_bytes(&self->key);
            if ((self->is_export[trace] ? pfw_dictionary_find(&self->names, key)
                                        : pfw_dictionary_add(&self->names, key)) == PFW_NO_ID)
                return false;
        }
    }
    return true;
}

static size_t trace_of(const finder *self, const pfw_placed_period *placed)
{
    return self->processes->list.items[placed->process].trace;
}

static bool add_recordings(finder *self)
{
    const pfw_timebase *timebase = &self->processes->timebase;

    for (size_t trace = 0; trace < self->processes->trace_count; trace++) {
        self->is_export[trace] = pfw_trace_is_export(self->processes->traces[trace].record);
        if (!self->is_export[trace] && !has_recorded_names(self, trace))
            return false;
    }
    for (size_t at = 0; at < timebase->periods.count; at++) {
        const pfw_placed_period *placed = &timebase->periods.items[at];
        life *own = life_of(self, placed);

        if (!own)
            return false;
        if (!self->is_export[trace_of(self, placed)]) {
            pfw_period_merge(&own->recorded, placed->period);
            own->recording = trace_of(self, placed);
        }
    }
    return true;
}

static bool meet(pfw_period a, pfw_period b)
{
    return a.events && b.events && a.first_ns <= b.last_ns && b.first_ns <= a.last_ns;
}

/* Exports may share a process, as the parts of a split do, but then only one has its start. */
static size_t find_other(const finder *self, life *own, const pfw_placed_period *placed)
{
    const pfw_process *process = &self->processes->list.items[placed->process];

    if (meet(own->recorded, placed->period))
        return own->recording;
    if (placed->is_of_counters || !(process->flags & PFW_FACT_HAS_START))
        return process->trace;
    if (!meet(own->started, placed->period)) {
        own->started = placed->period;
        own->started_by = process->trace;
    }
    return own->started_by;
}

/* Takes the periods of one export. Its other is itself if it overlaps none. */
static pfw_export_overlap check_export(finder *self, const pfw_placed_period *first,
                                       const pfw_placed_period *end)
{
    size_t trace = trace_of(self, first);
    pfw_export_overlap result = {trace, .other = trace, .is_repeat = true};
    bool is_dated = false;
    bool is_exact = true;

    for (const pfw_placed_period *placed = first; placed < end; placed++) {
        life *own = life_of(self, placed); /* it has been added */
        pfw_period period = placed->period;

        own->exported = period.events + (own->exported_by == trace ? own->exported : 0);
        own->exported_by = trace;
        is_dated |= period.first_ns >= PFW_FIRST_DATED_NS;
        is_exact &= period.events == own->recorded.events &&
                    period.first_ns == own->recorded.first_ns &&
                    period.last_ns == own->recorded.last_ns;
        result.is_repeat &= own->exported <= own->recorded.events &&
                            period.first_ns >= own->recorded.first_ns &&
                            period.last_ns <= own->recorded.last_ns;
        if (result.other == trace)
            result.other = find_other(self, own, placed);
    }

    /* On a clock that starts at 0, a part of one job can look like a part of another. */
    result.is_repeat =
        result.is_repeat && (is_dated || is_exact) && has_recorded_names(self, trace);
    return result;
}

static bool check_exports(finder *self, pfw_export_overlaps *found)
{
    const pfw_placed_period *periods = self->processes->timebase.periods.items;
    size_t count = self->processes->timebase.periods.count;

    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t trace = trace_of(self, &periods[first]);

        while (end < count && trace_of(self, &periods[end]) == trace)
            end++;
        if (!self->is_export[trace])
            continue;

        pfw_export_overlap overlap = check_export(self, periods + first, periods + end);
        if (overlap.other != trace && !PFW_PUSH(*found, overlap))
            return false;
    }
    return true;
}

bool pfw_export_overlaps_find(const pfw_processes *processes, pfw_export_overlaps *found)
{
    if (!processes->timebase.is_cut_out)
        return true;

    finder self = {processes, .is_export = calloc(processes->trace_count, sizeof(bool))};
    bool is_done =
        self.is_export && add_recordings(&self) && check_exports(&self, found) && !self.key.failed;

    free(self.is_export);
    free(self.lives.items);
    pfw_dictionary_free(&self.keys);
    pfw_dictionary_free(&self.names);
    pfw_buffer_free(&self.key);
    return is_done;
}
