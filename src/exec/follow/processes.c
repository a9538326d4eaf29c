#include "exec/follow/processes.h"

#include "base/clock.h"
#include "base/notice.h"
#include "exec/follow/writers.h"
#include "index/refresh/growth.h"
#include "model/run.h"

/* The first columns of each question here. */
#define KEYS "run_dir,host,pid,trace"
enum {
    RUN_DIR,
    HOST,
    PID,
    TRACE,
    TIME,
    IS_END,
    PARENT,
    BUFFER
};

enum {
    SMALL_BUFFER_BYTES = 64 << 10,
    MOST_ANCESTORS = 16, /* pids are used again, so parents can form a ring */
};

typedef struct {
    pfw_cell run_dir;
    pfw_cell host;
    pfw_cell pid;
} process_key;

/* Times that it has yet to record are INT64_MIN. */
typedef struct pfw_live_process {
    process_key key;
    pfw_cell trace;
    pfw_cell parent_pid;
    int64_t started_ns;
    int64_t ended_ns;
    int64_t written_ns;
    int64_t heard_ns; /* by the monotonic clock, when that last moved */
    bool has_events;  /* the node service has only counters, and no end */
    bool is_gone;
} live_process;

void pfw_live_processes_free(pfw_live_processes *processes)
{
    pfw_dictionary_free(&processes->keys);
    free(processes->list.items);
}

static pfw_bytes bytes_of(const process_key *key)
{
    return (pfw_bytes){(const char *)key, sizeof *key};
}

static bool is_unnamed(const pfw_live_processes *processes, pfw_cell host)
{
    return host == PFW_MISSING ||
           pfw_bytes_starts_with(pfw_texts_get(processes->run->texts, host), "#");
}

/* A process whose host has just been declared was known under another key. */
static void forget_unnamed(pfw_live_processes *processes, const live_process *named)
{
    for (size_t at = 0; processes->unnamed && at < processes->list.count; at++) {
        live_process *other = &processes->list.items[at];

        other->is_gone |= other->trace == named->trace && other->key.pid == named->key.pid &&
                          is_unnamed(processes, other->key.host);
    }
}

/* The process of a row. NULL if memory is short. */
static live_process *find(pfw_live_processes *processes, const pfw_column *columns, size_t row)
{
    process_key key = {columns[RUN_DIR].cells[row], columns[HOST].cells[row],
                       columns[PID].cells[row]};
    size_t count = processes->list.count;
    uint32_t id = PFW_RESERVE(processes->list, count + 1)
                      ? pfw_dictionary_add(&processes->keys, bytes_of(&key))
                      : PFW_NO_ID;

    if (id == PFW_NO_ID)
        return NULL;

    live_process *found = &processes->list.items[id];
    if (id == count || found->is_gone)
        *found = (live_process){key, .parent_pid = PFW_MISSING, INT64_MIN, INT64_MIN, INT64_MIN};
    found->trace = columns[TRACE].cells[row];
    if (id == count && is_unnamed(processes, key.host))
        processes->unnamed++;
    else if (id == count)
        forget_unnamed(processes, found);
    processes->list.count += id == count;
    return found;
}

static void note_row(live_process *process, const pfw_table *table, size_t row, int64_t last_ns)
{
    pfw_cell time_ns = table->columns[TIME].cells[row];

    if (table->column_count > IS_END && table->columns[IS_END].cells[row]) {
        process->ended_ns = PFW_MAX(process->ended_ns, time_ns);
    } else if (table->column_count > IS_END) {
        process->started_ns = PFW_MAX(process->started_ns, time_ns);
        process->parent_pid = table->columns[PARENT].cells[row];
    }

    /* A stray stamp is no progress. */
    if (PFW_MIN(time_ns, last_ns) > process->written_ns) {
        process->written_ns = PFW_MIN(time_ns, last_ns);
        process->heard_ns = pfw_clock_ns();
    }
}

static pfw_status learn(pfw_live_processes *processes, const pfw_selection *counters,
                        const pfw_address_ranges *rows, pfw_stage stage, pfw_error *error)
{
    pfw_table *table;

    PFW_TRY(pfw_ask_rows(processes->run, counters, rows, stage, &table, error));

    size_t row = 0;
    for (live_process *process;
         row < table->row_count && (process = find(processes, table->columns, row)); row++) {
        pfw_cell buffer = table->column_count > BUFFER ? table->columns[BUFFER].cells[row] : 0;

        processes->has_small_buffer |= buffer > 0 && buffer <= SMALL_BUFFER_BYTES;
        process->has_events |= !counters;
        note_row(process, table, row, pfw_run_describe(processes->run)->last_ns);
    }

    bool is_done = row == table->row_count;
    pfw_table_close(table);
    return is_done ? PFW_OK : pfw_fail_memory(error);
}

pfw_status pfw_live_processes_read(pfw_live_processes *processes, const pfw_address_ranges *rows,
                                   const pfw_selection *counters, pfw_error *error)
{
    const pfw_stage by_start = {.group_by = KEYS, .aggregates = "max:ts"};

    PFW_TRY(learn(processes, NULL, rows, (pfw_stage){.group_by = KEYS, .aggregates = "max:end"},
                  error));
    if (pfw_run_describe(processes->run)->aggregated_calls) /* their rows have no end */
        PFW_TRY(learn(processes, NULL, rows, by_start, error));
    if (counters)
        PFW_TRY(learn(processes, counters, rows, by_start, error));
    return learn(
        processes, NULL, rows,
        (pfw_stage){.where = "cat == dftracer and name in (start, end)",
                    .fields = KEYS ",ts,is_end=name == end,args.ppid,args.cfg.write_buffer_size"},
        error);
}

void pfw_live_processes_note_loss(pfw_live_processes *processes)
{
    pfw_run *run = processes->run;
    bool has_loss = false;

    for (size_t trace = 0; trace < run->index.traces.count; trace++)
        has_loss |= !run->index.tails[trace].kept_extents && run->index.tails[trace].given_chunks;

    /* Making a trace's cell renews its number, which a poll may have changed. */
    for (size_t trace = 0; has_loss && trace < run->index.traces.count; trace++)
        pfw_run_trace_cell(run, trace);
    for (size_t at = 0; has_loss && at < processes->list.count; at++) {
        live_process *process = &processes->list.items[at];
        size_t trace = pfw_run_trace_of(run, process->trace);

        process->is_gone = process->is_gone || trace >= run->index.traces.count ||
                           !run->index.tails[trace].kept_extents;
    }
}

/* A pid may be used again, as by a program that is run twice. */
static bool has_ended(const live_process *process)
{
    return process->ended_ns != INT64_MIN && process->ended_ns >= process->started_ns;
}

static bool is_silent(const pfw_live_processes *processes, int64_t heard_ns)
{
    return pfw_clock_ns() - processes->wait_ns >= heard_ns;
}

/* A worker that its parent stops writes no end. */
static bool is_abandoned(const pfw_live_processes *processes, const live_process *process)
{
    if (has_ended(process))
        return false;
    for (int depth = 0; depth < MOST_ANCESTORS && is_silent(processes, process->heard_ns);
         depth++) {
        process_key key = {process->key.run_dir, process->key.host, process->parent_pid};
        uint32_t id = pfw_dictionary_find(&processes->keys, bytes_of(&key));

        if (has_ended(process) || id == PFW_NO_ID)
            return has_ended(process);
        process = &processes->list.items[id];
    }
    return false;
}

/* An empty trace is of a process that has yet to write, or that an exec has replaced. Gives how
 * many have been so for long. */
static uint64_t add_empty_traces(const pfw_live_processes *processes, pfw_job_progress *progress)
{
    const pfw_index *index = &processes->run->index;
    uint64_t silent = 0;
    int64_t recent_ns = pfw_wall_clock_ns() - processes->wait_ns;

    for (size_t trace = 0; trace < index->traces.count; trace++) {
        const pfw_trace_record *record = index->traces.items[trace].record;

        /* That of a fork mostly stays empty, and any events of it follow its making. */
        if (record->is_empty && record->stamp.modified_ns > recent_ns &&
            !is_silent(processes, index->tails[trace].changed_ns))
            progress->watermark_ns = PFW_MIN(progress->watermark_ns, record->stamp.modified_ns);
        if (!pfw_trace_lacks_its_records(record))
            continue;
        progress->count++;
        if (is_silent(processes, index->tails[trace].changed_ns))
            silent++;
        else
            progress->watermark_ns = INT64_MIN;
    }
    return silent;
}

/* For when only silent processes lack an end. Where the system cannot tell, a small buffer makes it
 * unlikely that one with an empty trace still runs. */
static bool are_silent_ones_gone(pfw_live_processes *processes, bool has_empty_traces)
{
    if (!is_silent(processes, processes->asked_ns))
        return false;
    processes->asked_ns = pfw_clock_ns();

    pfw_writers writers = pfw_run_find_writers(processes->run, false);

    if (writers == PFW_WRITERS_SOME)
        return false;
    if (writers == PFW_WRITERS_NONE || !has_empty_traces || processes->has_small_buffer) {
        processes->asked_ns = INT64_MIN;
        return true;
    }
    if (!processes->has_told_doubt)
        pfw_notice(&processes->run->options,
                   "every process that has written has ended, but an empty trace may be of one "
                   "that still runs; if an exec left it and the job is over, Ctrl-C ends this");
    processes->has_told_doubt = true;
    return false;
}

/* Aggregated rows follow the end event, so a trace that has just been cut short may gain more. */
static bool is_being_written(const pfw_live_processes *processes)
{
    const pfw_index *index = &processes->run->index;

    for (size_t trace = 0; index->facts.cut_files && trace < index->traces.count; trace++) {
        const pfw_trace_record *record = index->traces.items[trace].record;

        if (record->is_cut && !record->is_settled &&
            !is_silent(processes, index->tails[trace].changed_ns))
            return true;
    }
    return false;
}

pfw_job_progress pfw_live_processes_progress(pfw_live_processes *processes)
{
    pfw_job_progress progress = {.watermark_ns = INT64_MAX};
    int64_t latest_ns = INT64_MIN;
    int64_t heard_ns = 0;

    for (size_t at = 0; at < processes->list.count; at++) {
        const live_process *process = &processes->list.items[at];

        if (process->is_gone)
            continue;

        bool is_left = is_abandoned(processes, process);
        progress.count += process->has_events;
        progress.ended += has_ended(process) || is_left;
        progress.abandoned += is_left;
        latest_ns = PFW_MAX(latest_ns, process->written_ns);
        heard_ns = PFW_MAX(heard_ns, process->heard_ns);
        if (!has_ended(process) && !is_silent(processes, process->heard_ns))
            progress.watermark_ns = PFW_MIN(progress.watermark_ns, process->written_ns);
    }
    progress.watermark_ns = PFW_MIN(progress.watermark_ns, latest_ns);

    uint64_t empty = add_empty_traces(processes, &progress);

    if (!progress.ended || progress.ended + empty < progress.count ||
        (empty && !is_silent(processes, heard_ns)) || is_being_written(processes))
        return progress;

    /* A fork that has yet to write is not counted, and may outlive its parent. */
    progress.is_over = empty + progress.abandoned
                           ? are_silent_ones_gone(processes, empty)
                           : pfw_run_find_writers(processes->run, true) != PFW_WRITERS_SOME;
    if (progress.is_over) {
        progress.ended += empty;
        progress.abandoned += empty;
    }
    return progress;
}
