/* pfw/follow.h: each call polls the run, and runs the plan on the rows that are new. An update is
 * collected whole before its rows count as given, so a trace that changes meanwhile costs a retry.
 */
#include "base/clock.h"
#include "base/human.h"
#include "base/notice.h"
#include "exec/follow/buckets.h"
#include "exec/follow/names.h"
#include "exec/follow/processes.h"
#include "model/run.h"
#include "trace/foreign.h"

#define USUAL_WAIT_NS (INT64_C(10) * PFW_SECOND_NS)

enum {
    USUAL_INTERVAL_NS = PFW_SECOND_NS / 4,
    LEAST_TIME_NS = PFW_SECOND_NS / 1000,
    MOST_SLEEP_NS = PFW_SECOND_NS / 4,
    UPDATE_BYTES = 32 << 20, /* of text: the events that are there already come in parts */
    BYTES_A_THREAD = 4 << 20,
    MOST_FAILURES = 8,
    IDLE_TIMES_AN_ANSWER = 4, /* a whole answer takes at most a fifth of the time */
    EMPTY_POLLS = 8,          /* a trace that stays empty so long is worth a notice */
};

struct pfw_follower {
    pfw_run *run;
    const pfw_plan *plan;
    pfw_follow_outline outline;
    pfw_growth_reader reader;
    pfw_selection *counters; /* NULL unless they are what it follows */
    pfw_given_rows given;
    pfw_live_processes processes;
    pfw_awaited_names names;
    pfw_followed_buckets buckets;
    pfw_address_ranges ranges; /* of the new rows */

    int64_t interval_ns;
    int64_t polled_ns; /* 0 before the first poll */
    unsigned failures; /* in a row */
    bool has_begun;
    bool has_unread_rows; /* the run has rows that have not been looked at */
    bool is_quiet;        /* the last poll found nothing new */
    bool is_stopping;     /* nothing is held any more */
    bool has_ended;
    bool has_told_empty;

    /* Of a whole answer. */
    bool is_stale;
    int64_t due_ns;

    pfw_follow_update update;
    pfw_follow_table rows;
};

pfw_status pfw_run_refresh(pfw_run *run, bool *has_changed, pfw_error *error)
{
    pfw_status status = pfw_index_grow(&run->index, has_changed, error);

    if (!*has_changed)
        return status;
    PFW_TRY(pfw_run_forget_names(run, error));
    return status == PFW_OK ? pfw_run_apply_shifts(run, error) : status;
}

int64_t pfw_follow_due_ns(int64_t began_ns)
{
    int64_t now_ns = pfw_clock_ns();

    return now_ns + IDLE_TIMES_AN_ANSWER * (now_ns - began_ns);
}

static pfw_status note_loss(void *context, pfw_error *error)
{
    pfw_follower *self = context;

    pfw_live_processes_note_loss(&self->processes);
    if (self->outline.mode == PFW_FOLLOW_WHOLE)
        return PFW_OK;
    return pfw_given_rows_note_loss(&self->given,
                                    self->outline.mode == PFW_FOLLOW_EVENTS
                                        ? INT64_MAX
                                        : pfw_followed_buckets_given_ns(&self->buckets),
                                    error);
}

static void tell_of_other_formats(const pfw_run *run)
{
    const pfw_listing *listing = &run->index.listing;

    for (size_t at = 0; !run->index.traces.count && at < listing->folders.count; at++) {
        if (pfw_foreign_is_under(listing->folders.items[at].path))
            pfw_notice(&run->options,
                       "%s has only files of other formats, which can be queried but not followed",
                       listing->folders.items[at].path);
    }
}

static pfw_status start(pfw_follower *self, pfw_error *error)
{
    const pfw_growth_reader *reader = self->outline.mode == PFW_FOLLOW_WHOLE ? NULL : &self->reader;

    if (reader && pfw_selection_counters(self->plan->selection)) {
        PFW_TRY(pfw_selection_open(&self->counters, error));
        pfw_selection_take_counters(self->counters);
    }
    self->given.kind = self->names.kind = self->counters;
    self->names.fields = reader ? pfw_fields_to_await(self->plan) : 0;
    tell_of_other_formats(self->run);

    pfw_status status = pfw_index_start_growth(&self->run->index, reader, error);

    if (status != PFW_DAMAGED)
        return status;
    PFW_TRY(pfw_run_recover(self->run, status, error));
    return pfw_index_start_growth(&self->run->index, reader, error);
}

pfw_status pfw_follower_open(pfw_run *run, const pfw_plan *plan, pfw_follow_times times,
                             pfw_follower **follower, pfw_error *error)
{
    *follower = NULL;
    if (plan)
        PFW_TRY(pfw_follow_check(plan, error));

    int64_t wait_ns = times.wait_ns ? times.wait_ns : USUAL_WAIT_NS;
    int64_t interval_ns = times.interval_ns ? times.interval_ns : USUAL_INTERVAL_NS;
    if (PFW_MIN(wait_ns, interval_ns) < LEAST_TIME_NS)
        return pfw_fail(
            error, PFW_USAGE,
            "the %s is under 1ms; a bare number is microseconds, so give a unit, as in 5s",
            wait_ns < interval_ns ? "wait" : "interval");

    pfw_follower *self = malloc(sizeof *self);
    if (!self)
        return pfw_fail_memory(error);
    *self = (pfw_follower){run,
                           plan,
                           .outline = {PFW_FOLLOW_WHOLE, .limit = UINT64_MAX},
                           .reader = {note_loss, self},
                           .given.run = run,
                           .processes = {run, wait_ns, .asked_ns = INT64_MIN},
                           .names = {run, .wait_ns = wait_ns},
                           .interval_ns = interval_ns,
                           .has_unread_rows = true,
                           .is_stale = true,
                           .buckets = {run, plan, .complete_ns = INT64_MIN}};
    if (plan)
        self->outline = pfw_follow_describe(plan);
    self->buckets.width_ns = self->outline.bucket_ns;

    pfw_status status = start(self, error);
    if (status == PFW_OK)
        *follower = self;
    else
        pfw_follower_close(self);
    return status;
}

static bool needs_poll(const pfw_follower *self)
{
    return !self->given.has_backlog || self->failures;
}

/* False if the poll is not due yet, so that the caller can heed its signals. */
static bool sleep_until_due(const pfw_follower *self)
{
    int64_t left_ns = self->interval_ns - (pfw_clock_ns() - self->polled_ns);

    if (self->is_stopping || !self->polled_ns || left_ns <= 0)
        return true;
    nanosleep(&(struct timespec){.tv_nsec = PFW_MIN(left_ns, (int64_t)MOST_SLEEP_NS)}, NULL);
    return left_ns <= MOST_SLEEP_NS;
}

static void tell_of_empty_traces(pfw_follower *self)
{
    const pfw_index *index = &self->run->index;
    uint64_t count = 0;

    for (size_t trace = 0; index->facts.empty_files && trace < index->traces.count; trace++)
        count +=
            pfw_trace_lacks_its_records(index->traces.items[trace].record) &&
            (self->polled_ns - index->tails[trace].changed_ns) / EMPTY_POLLS >= self->interval_ns;
    self->has_told_empty = count;
    if (count)
        pfw_notice(&self->run->options,
                   "%s %s still empty: DFTracer writes only when its buffer is full, and that "
                   "holds 16 MiB unless the job sets DFTRACER_WRITE_BUFFER_SIZE, say to 4096",
                   pfw_human_count((int64_t)count).text, count == 1 ? "trace is" : "traces are");
}

static pfw_status poll_run(pfw_follower *self, pfw_error *error)
{
    bool has_changed;

    self->polled_ns = pfw_clock_ns();
    PFW_TRY(pfw_run_refresh(self->run, &has_changed, error));
    self->is_quiet = !has_changed;
    self->has_unread_rows |= has_changed;
    self->is_stale |= has_changed;
    if (!self->has_told_empty)
        tell_of_empty_traces(self);
    return PFW_OK;
}

static pfw_status read_new_rows(pfw_follower *self, pfw_job_progress *progress, pfw_error *error)
{
    pfw_awaited_names *names = &self->names;

    PFW_TRY(pfw_given_rows_list(&self->given, PFW_CHUNKS_NEW, &self->ranges, error));
    if (self->has_unread_rows && self->ranges.count)
        PFW_TRY(pfw_live_processes_read(&self->processes, &self->ranges, self->counters, error));

    *progress = pfw_live_processes_progress(&self->processes);
    if (progress->is_over && self->is_quiet && !self->is_stopping && progress->abandoned)
        pfw_notice(&self->run->options,
                   "the job seems over, though %s of its processes recorded no end, as after a "
                   "kill or an exec",
                   pfw_human_count((int64_t)progress->abandoned).text);
    self->is_stopping |= progress->is_over && self->is_quiet;
    if (self->is_stopping)
        names->fields = 0;

    bool may_release = self->is_stopping || self->polled_ns - names->oldest_ns >= names->wait_ns;
    if (self->has_unread_rows || (names->is_holding && may_release))
        PFW_TRY(pfw_awaited_names_hold(names, &self->ranges, error));
    self->has_unread_rows = false;
    return PFW_OK;
}

static pfw_status give_events(pfw_follower *self, pfw_error *error)
{
    PFW_TRY(pfw_given_rows_offer(&self->given, UPDATE_BYTES, error));
    if (!self->given.offered.count)
        return PFW_OK;

    /* Threads would take turns at each of many tiny chunks, which is slow on a busy machine. */
    unsigned threads = self->run->options.threads;
    self->run->options.threads =
        (unsigned)PFW_MIN(threads, self->given.offered_bytes / BYTES_A_THREAD + 1);

    pfw_status status = pfw_follow_table_add(
        &self->rows, self->run, pfw_plan_on_rows(self->plan, &self->given.offered), error);

    self->run->options.threads = threads;
    return status;
}

static pfw_status give_whole(pfw_follower *self, pfw_error *error)
{
    int64_t began_ns = pfw_clock_ns();

    PFW_TRY(pfw_given_rows_offer(&self->given, UINT64_MAX, error));
    if (!self->is_stale || (began_ns < self->due_ns && !self->is_stopping))
        return PFW_OK;
    if (self->plan)
        PFW_TRY(pfw_follow_table_add(&self->rows, self->run, pfw_plan_extend(self->plan), error));
    self->update.is_due = true;
    self->is_stale = false;
    self->due_ns = pfw_follow_due_ns(began_ns);
    return PFW_OK;
}

static pfw_status give_buckets(pfw_follower *self, int64_t watermark_ns, pfw_error *error)
{
    PFW_TRY(pfw_given_rows_offer(&self->given, UINT64_MAX, error));
    return pfw_followed_buckets_give(&self->buckets, &self->given,
                                     self->is_stopping ? INT64_MAX : watermark_ns,
                                     pfw_awaited_names_first_ns(&self->names), &self->rows, error);
}

static void hand_over(pfw_follower *self)
{
    pfw_table *table = self->rows.table;
    bool is_whole = self->outline.mode == PFW_FOLLOW_WHOLE;

    pfw_given_rows_accept(&self->given);
    if (table && !is_whole) {
        table->row_count = PFW_MIN(table->row_count, self->outline.limit);
        self->outline.limit -= table->row_count;
    }
    if (table && (table->row_count || !self->has_begun || is_whole))
        self->update.rows = table;
    self->update.left_out = self->rows.left_out;
    self->update.estimated = self->rows.estimated;
    self->has_begun = true;
    self->has_ended = !self->outline.limit || (self->is_stopping && !self->given.has_backlog);
}

static pfw_status advance(pfw_follower *self, pfw_error *error)
{
    static const pfw_address_ranges no_rows;
    pfw_follow_mode mode = self->outline.mode;
    pfw_job_progress progress;

    if (needs_poll(self))
        PFW_TRY(poll_run(self, error));
    if (mode != PFW_FOLLOW_WHOLE)
        pfw_given_rows_spend(&self->given,
                             mode == PFW_FOLLOW_EVENTS
                                 ? INT64_MAX
                                 : pfw_followed_buckets_first_needed_ns(&self->buckets));
    PFW_TRY(read_new_rows(self, &progress, error));
    self->update.processes = progress.count;
    self->update.ended_processes = progress.ended;

    PFW_TRY(mode == PFW_FOLLOW_EVENTS    ? give_events(self, error)
            : mode == PFW_FOLLOW_BUCKETS ? give_buckets(self, progress.watermark_ns, error)
                                         : give_whole(self, error));
    if (self->plan && !self->has_begun && !self->rows.table) /* for its columns */
        PFW_TRY(pfw_follow_table_add(&self->rows, self->run, pfw_plan_on_rows(self->plan, &no_rows),
                                     error));
    hand_over(self);
    return PFW_OK;
}

/* The next poll finds what has changed: by the stamps, or else by all the bytes. */
static pfw_status prepare_retry(pfw_follower *self, pfw_status cause, pfw_error *error)
{
    pfw_index *index = &self->run->index;

    if (++self->failures == MOST_FAILURES || (cause != PFW_CHANGED && cause != PFW_DAMAGED))
        return cause;
    for (size_t trace = 0; self->failures > 1 && trace < index->traces.count; trace++)
        index->tails[trace].is_suspect = true;
    self->has_unread_rows = true;
    return cause == PFW_DAMAGED ? pfw_run_recover(self->run, cause, error) : PFW_OK;
}

pfw_status pfw_follower_next(pfw_follower *self, pfw_follow_update *update, pfw_error *error)
{
    pfw_index *index = &self->run->index;

    pfw_follow_table_free(&self->rows);
    *update = self->update = (pfw_follow_update){.processes = self->update.processes,
                                                 .ended_processes = self->update.ended_processes};
    if (self->has_ended)
        return PFW_END;
    if (needs_poll(self) && !sleep_until_due(self))
        return PFW_OK;

    /* A whole answer depends on no earlier one, so between calls its run is free to recover. */
    if (!index->tails) {
        PFW_TRY(pfw_index_start_growth(index, NULL, error));
        self->has_unread_rows = self->is_stale = true;
    }
    index->reader = &self->reader;

    pfw_status status = advance(self, error);

    if (self->outline.mode == PFW_FOLLOW_WHOLE)
        index->reader = NULL;
    if (status == PFW_OK)
        self->failures = 0;
    else
        PFW_TRY(prepare_retry(self, status, error));
    *update = self->update;
    return PFW_OK;
}

void pfw_follower_stop(pfw_follower *self)
{
    self->is_stopping = true;
    self->has_ended |= self->given.has_backlog;
}

void pfw_follower_close(pfw_follower *self)
{
    pfw_error ignored;

    if (!self)
        return;

    /* The dictionary of paths may lack the spent extents. */
    self->run->index.reader = NULL;
    if (self->run->index.tails &&
        pfw_index_start_growth(&self->run->index, NULL, &ignored) == PFW_OK)
        self->run->index.has_failed = pfw_run_forget_names(self->run, &ignored) != PFW_OK;

    pfw_follow_table_free(&self->rows);
    pfw_given_rows_free(&self->given);
    pfw_live_processes_free(&self->processes);
    pfw_selection_close(self->counters);
    free(self->ranges.items);
    free(self);
}
