#include "index/job/checks.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/human.h"
#include "index/format/fact_cursor.h"
#include "index/job/cycles.h"
#include "index/job/overlaps.h"
#include "trace/input_problems.h"

/* Ranks of one job start and end within moments of each other. */
#define NOTICEABLE_NS PFW_SECOND_NS

enum {
    MOST_LISTED_GAPS = 8
};

/* A process with events on the run's clock. */
typedef const pfw_process *member;

typedef struct {
    pfw_processes processes;
    bool has_ranks;
    bool has_overlaps;
    /* The traces whose ranks and clocks are being checked, and their processes. */
    size_t first_trace;
    size_t end_trace;
    const pfw_process *first;
    size_t count;
    pfw_buffer *out;
    pfw_buffer place; /* of the problem that is being written, as is cause */
    pfw_buffer cause;
} checker;

static void add_problem(checker *check, pfw_problem_kind kind, size_t trace, uint64_t count)
{
    const char *place = pfw_buffer_string(&check->place);
    const char *cause = pfw_buffer_string(&check->cause);

    if (place && cause)
        pfw_overview_put_problem(check->out,
                                 &(pfw_overview_problem){kind, trace, place, count, cause});
    else
        check->out->failed = true;
    check->place.length = check->cause.length = 0;
}

static void add_host_name(pfw_buffer *out, const checker *check, uint32_t host)
{
    pfw_buffer_add(out, pfw_processes_host_name(&check->processes, host));
}

/* The problems that a converted trace remembers of its input. */
static void check_input(checker *check, size_t trace)
{
    pfw_fact_cursor cursor = {.record = check->processes.traces[trace].record};
    pfw_buffer text = {0};
    pfw_problem found;

    while (pfw_fact_cursor_next(&cursor)) {
        if (!(cursor.fact.flags & PFW_FACT_OF_INPUT_PROBLEM))
            continue;
        text.length = 0;
        pfw_buffer_add(&text, cursor.fact.name);
        if (pfw_buffer_string(&text) && pfw_input_problem_parse(text.data, &found))
            pfw_overview_put_problem(check->out, &(pfw_overview_problem){found.kind, trace, "",
                                                                         found.count, found.cause});
    }
    check->out->failed |= text.failed;
    pfw_buffer_free(&text);
}

static void check_strays(checker *check)
{
    const pfw_timebase *timebase = &check->processes.timebase;
    const pfw_placed_period *example = &timebase->first_stray;
    uint64_t count = timebase->stray_events;

    if (!count)
        return;
    pfw_buffer_format(&check->cause,
                      "an event at ts %" PRId64 " lies more than a day from the rest of the run",
                      example->period.first_ns / 1000);
    if (count > 1)
        pfw_buffer_format(&check->cause, " (%s in all)", pfw_human_count((int64_t)count).text);
    pfw_buffer_add_text(&check->cause, "; it counts, but sets no origin or span");
    add_problem(check, PFW_PROBLEM_STRAY, check->processes.list.items[example->process].trace,
                count);
}

static int ascending(const void *a, const void *b)
{
    return PFW_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* The ranks are sorted, and the last of them stands for the end of the job's. */
static void report_gaps(checker *check, const int64_t *ranks, size_t count)
{
    uint64_t missing = 0;
    size_t gaps = 0;
    int64_t next = 0;

    for (size_t at = 0; at < count; next = ranks[at++] + 1) {
        if (ranks[at] <= next)
            continue;
        missing += (uint64_t)(ranks[at] - next);
        if (++gaps <= MOST_LISTED_GAPS)
            pfw_buffer_format(&check->place, "%s%" PRId64, gaps > 1 ? "," : "", next);
        if (gaps <= MOST_LISTED_GAPS && ranks[at] - 1 > next)
            pfw_buffer_format(&check->place, "-%" PRId64, ranks[at] - 1);
    }
    if (!missing)
        return;

    pfw_buffer_add_text(&check->place, gaps > MOST_LISTED_GAPS ? ",..." : "");
    pfw_buffer_insert(&check->place, 0, pfw_bytes_of(missing > 1 ? "ranks " : "rank "));
    pfw_buffer_format(&check->cause, "no events, though the job has at least %s ranks",
                      pfw_human_count(ranks[count - 1]).text);
    if (check->end_trace - check->first_trace < check->processes.trace_count)
        pfw_buffer_format(&check->place, " of %s",
                          check->processes.traces[check->first_trace].folder->path);
    add_problem(check, PFW_PROBLEM_MISSING_RANKS, 0, missing);
}

static void check_ranks(checker *check)
{
    const pfw_processes *processes = &check->processes;
    int64_t *ranks = calloc(check->count + 1, sizeof *ranks);
    size_t count = 0;

    check->out->failed |= !ranks;
    for (size_t at = 0; ranks && at < check->count; at++) {
        int64_t rank = check->first[at].rank;

        if (rank >= 0)
            ranks[count++] = rank;
    }
    if (count)
        qsort(ranks, count, sizeof *ranks, ascending);

    /* The traces of one rank, with no sign of any other, were put apart on purpose. */
    int64_t size = count && ranks[0] != ranks[count - 1] ? ranks[count - 1] + 1 : 0;
    for (size_t at = check->first_trace; at < check->end_trace; at++) {
        int64_t rank;
        int64_t named_size;

        if (pfw_rank_in_name(processes->traces[at].record->name, &rank, &named_size))
            size = PFW_MAX(size, PFW_MIN(named_size, (int64_t)INT32_MAX));
    }
    if (ranks && size) {
        ranks[count] = PFW_MAX(size, count ? ranks[count - 1] + 1 : 0);
        report_gaps(check, ranks, count + 1);
    }
    free(ranks);
}

/* Its rank or, in a run without ranks, its host. */
static int64_t owner_of(const checker *check, member process)
{
    if (check->has_ranks)
        return process->rank;
    return process->host == PFW_NO_ID ? PFW_MISSING : (int64_t)process->host;
}

/* Each named folder is a job of its own. */
static int compare_owners(const checker *check, member first, member second)
{
    const pfw_indexed_trace *traces = check->processes.traces;

    if (traces[first->trace].folder != traces[second->trace].folder)
        return PFW_COMPARE(traces[first->trace].folder, traces[second->trace].folder);
    return PFW_COMPARE(owner_of(check, first), owner_of(check, second));
}

static int by_owner_then_time(const void *a, const void *b, void *check)
{
    member first = *(const member *)a;
    member second = *(const member *)b;
    int order = compare_owners(check, first, second);

    if (order)
        return order;
    if (first->host != second->host)
        return PFW_COMPARE(first->host, second->host);
    if (first->first_ns != second->first_ns)
        return PFW_COMPARE(first->first_ns, second->first_ns);
    return PFW_COMPARE(first, second);
}

/* A rank lives once, on one host, and its workers inside its life. So a process that begins
 * elsewhere, or well after all before it have ended, is of another job, unless it is a later file
 * of the one before or has a parent here. Jobs that ran at once still each have a main loop. */
static uint64_t count_jobs(const checker *check, const member *members, size_t count)
{
    uint64_t lives = 1;
    uint64_t loops = (members[0]->flags & PFW_FACT_HAS_LOOP) != 0;
    int64_t last_ns = members[0]->last_ns;

    for (size_t at = 1; at < count; at++) {
        const pfw_process *process = members[at];
        const pfw_process *before = members[at - 1];
        bool goes_on = process->parent != PFW_NO_ID ||
                       (process->pid == before->pid && process->directory == before->directory &&
                        !(process->flags & PFW_FACT_HAS_START));

        if (process->host != before->host ||
            (!goes_on && (pfw_wide)process->first_ns - last_ns > NOTICEABLE_NS &&
             !pfw_is_next_cycle(&check->processes, process, before))) {
            lives++;
            last_ns = INT64_MIN;
        }
        last_ns = PFW_MAX(last_ns, process->last_ns);
        loops += (process->flags & PFW_FACT_HAS_LOOP) != 0;
    }
    return check->has_ranks ? PFW_MAX(lives, loops) : lives;
}

/* An export that was shifted, or that shares no start with another, shows only as one more job. */
static void name_export(checker *check, const member *members, size_t count)
{
    const pfw_processes *processes = &check->processes;

    if (!processes->timebase.is_cut_out || members[0]->trace == members[count - 1]->trace)
        return;
    for (size_t at = count; at--;) {
        const pfw_trace_record *record = processes->traces[members[at]->trace].record;

        if (pfw_trace_is_export(record)) {
            pfw_buffer_format(&check->cause, ", or the export %s repeats one", record->name);
            return;
        }
    }
}

static bool report_jobs(checker *check, const member *members, size_t count)
{
    bool has_ranks = check->has_ranks;
    const member *example = NULL;
    size_t example_count = 0;
    uint64_t most = 1;

    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && !compare_owners(check, members[first], members[end]))
            end++;

        uint64_t jobs = count_jobs(check, members + first, end - first);
        if (jobs > most) {
            example = members + first;
            example_count = end - first;
            most = jobs;
        }
    }
    if (!example)
        return false;

    if (has_ranks) {
        pfw_buffer_format(&check->place, "rank %" PRId64, example[0]->rank);
    } else {
        pfw_buffer_add_text(&check->place, "host ");
        add_host_name(&check->place, check, example[0]->host);
    }
    pfw_buffer_format(&check->cause, "ran %s separate times, so the run holds several jobs",
                      pfw_human_count((int64_t)most).text);
    name_export(check, example, example_count);
    add_problem(check, PFW_PROBLEM_SEVERAL_JOBS, 0, most);
    return true;
}

/* Whether some named folder holds several jobs. Without ranks, each host stands for a rank. */
static bool check_jobs(checker *check)
{
    const pfw_processes *processes = &check->processes;
    const pfw_process *list = processes->list.items;
    member *members = calloc(processes->list.count + 1, sizeof *members);

    size_t count = 0;

    if (!members)
        return check->out->failed = true;
    for (size_t at = 0; at < processes->list.count; at++)
        check->has_ranks |= list[at].rank != PFW_MISSING;
    for (size_t at = 0; at < processes->list.count; at++) {
        if (list[at].has_events && owner_of(check, &list[at]) != PFW_MISSING)
            members[count++] = &list[at];
    }
    qsort_r((void *)members, count, sizeof *members, by_owner_then_time, check);

    bool has_several = report_jobs(check, members, count);
    free((void *)members);
    return has_several;
}

typedef struct {
    pfw_period period;
    uint32_t host;
} host_span;

static int by_start(const void *a, const void *b)
{
    const host_span *first = a;
    const host_span *second = b;

    if (first->period.first_ns != second->period.first_ns)
        return PFW_COMPARE(first->period.first_ns, second->period.first_ns);
    return PFW_COMPARE(first->host, second->host);
}

/* A host that starts late still ends with the others; one with a wrong clock is moved at both
 * ends. */
static void compare_clocks(checker *check, const host_span *span, const host_span *usual)
{
    double first_ns = (double)((pfw_wide)span->period.first_ns - usual->period.first_ns);
    double last_ns = (double)((pfw_wide)span->period.last_ns - usual->period.last_ns);
    double skew_ns = first_ns > 0 ? PFW_MIN(first_ns, last_ns) : -PFW_MAX(first_ns, last_ns);

    if (skew_ns < NOTICEABLE_NS)
        return;
    add_host_name(&check->place, check, span->host);
    pfw_buffer_format(&check->cause, "starts and ends at least %s %s than ",
                      pfw_human_time(skew_ns).text, first_ns > 0 ? "later" : "earlier");
    add_host_name(&check->cause, check, usual->host);
    pfw_buffer_add_text(&check->cause, ", so their clocks seem to disagree");
    add_problem(check, PFW_PROBLEM_CLOCKS, 0, 1);
}

/* The host with the median start is taken as right. */
static void check_clocks(checker *check)
{
    const pfw_processes *processes = &check->processes;
    host_span *spans = calloc(processes->hosts.keys.count + 1, sizeof *spans);
    size_t count = 0;

    if (!spans) {
        check->out->failed = true;
        return;
    }
    for (size_t at = 0; at < check->count; at++) {
        const pfw_process *process = &check->first[at];

        if (process->host != PFW_NO_ID && process->has_events) {
            host_span *span = &spans[pfw_processes_host_name_id(processes, process->host)];

            span->host = process->host;
            pfw_period_merge(&span->period, pfw_process_span(process));
        }
    }
    for (size_t host = 0; host < processes->hosts.keys.count; host++) {
        if (spans[host].period.events)
            spans[count++] = spans[host];
    }
    qsort(spans, count, sizeof *spans, by_start);
    for (size_t at = 0; at < count; at++)
        compare_clocks(check, &spans[at], &spans[(count - 1) / 2]);
    free(spans);
}

/* Whether some rank is in two trace folders. Otherwise they may be the nodes of one job. */
static bool are_folders_apart(checker *check)
{
    const pfw_processes *processes = &check->processes;
    const pfw_indexed_trace *traces = processes->traces;
    const pfw_trace_folder *folder = NULL;
    pfw_dictionary ranks = {0};
    size_t earlier = 0; /* the ranks of the folders before this one */
    bool is_shared = false;

    if (!processes->trace_count || traces->folder == traces[processes->trace_count - 1].folder)
        return false;
    for (size_t at = 0; at < processes->list.count && !is_shared; at++) {
        const pfw_process *process = &processes->list.items[at];

        if (process->rank == PFW_MISSING)
            continue;
        if (folder != traces[process->trace].folder)
            earlier = ranks.keys.count;
        folder = traces[process->trace].folder;

        uint32_t id = pfw_dictionary_add(&ranks, PFW_BYTES_OF_VALUE(process->rank));
        check->out->failed |= id == PFW_NO_ID;
        is_shared = id < earlier;
    }
    pfw_dictionary_free(&ranks);
    return is_shared;
}

static void check_each_job(checker *check, bool are_apart, void (*check_one)(checker *))
{
    const pfw_processes *processes = &check->processes;
    const pfw_indexed_trace *traces = processes->traces;

    for (size_t first = 0, end = 0; first < processes->trace_count; first = end) {
        while (end < processes->trace_count &&
               (!are_apart || traces[end].folder == traces[first].folder))
            end++;

        size_t from = processes->first_of_trace.items[first];
        size_t to = end < processes->trace_count ? processes->first_of_trace.items[end]
                                                 : processes->list.count;

        check->first_trace = first;
        check->end_trace = end;
        check->first = processes->list.items + from;
        check->count = to - from;
        check_one(check);
    }
}

static void write_overview(checker *check, bool is_whole)
{
    const pfw_processes *processes = &check->processes;
    const pfw_timebase *timebase = &processes->timebase;
    pfw_overview overview = {timebase->origin_ns, timebase->first_ns, timebase->last_ns,
                             .interval_ns = timebase->interval_ns,
                             .has_overlaps = check->has_overlaps};

    for (size_t at = 0; at < processes->list.count; at++)
        overview.has_wrong_units |= pfw_process_has_wrong_unit(&processes->list.items[at]);
    pfw_overview_put_head(check->out, &overview);

    /* What a cut lacks, and how its hosts' spans differ, comes from its selection. */
    bool are_apart = are_folders_apart(check);
    if (is_whole && !timebase->is_cut_out)
        check_each_job(check, are_apart, check_ranks);
    for (size_t trace = 0; trace < processes->trace_count; trace++)
        check_input(check, trace);
    check_strays(check);
    if (!check_jobs(check) && !timebase->is_cut_out)
        check_each_job(check, are_apart, check_clocks);
}

/* Of the checker's processes, which are loaded. */
static pfw_status keep_overview(checker *check, bool is_whole, pfw_arena *storage,
                                pfw_bytes *overview, pfw_error *error)
{
    pfw_buffer out = {0};

    check->out = &out;
    write_overview(check, is_whole);
    *overview = (pfw_bytes){pfw_arena_copy(storage, pfw_buffer_bytes(&out)), out.length};

    bool is_kept = !out.failed && overview->data;
    check->out = NULL;
    pfw_buffer_free(&check->place);
    pfw_buffer_free(&check->cause);
    pfw_buffer_free(&out);
    return is_kept ? PFW_OK : pfw_fail_memory(error);
}

pfw_status pfw_overview_make(const pfw_indexed_trace *traces, size_t trace_count, bool is_whole,
                             pfw_arena *storage, pfw_bytes *overview, pfw_error *error)
{
    checker check = {0};
    pfw_export_overlaps overlaps = {0};
    pfw_status status = pfw_processes_read(&check.processes, traces, trace_count, error);

    if (status == PFW_OK && !pfw_export_overlaps_find(&check.processes, &overlaps))
        status = pfw_fail_memory(error);
    check.has_overlaps = overlaps.count > 0;
    free(overlaps.items);
    if (status == PFW_OK)
        status = pfw_processes_settle(&check.processes, error);
    if (status == PFW_OK)
        status = keep_overview(&check, is_whole, storage, overview, error);
    if (status == PFW_OK && !pfw_processes_store_identities(&check.processes, storage))
        status = pfw_fail_memory(error);
    pfw_processes_free(&check.processes);
    return status;
}

pfw_status pfw_overview_make_shifted(const pfw_indexed_trace *traces, size_t trace_count,
                                     bool is_whole, pfw_shifts *shifts, pfw_arena *storage,
                                     pfw_bytes *overview, pfw_error *error)
{
    checker check = {0};
    pfw_status status = pfw_processes_read(&check.processes, traces, trace_count, error);

    if (status == PFW_OK)
        status = pfw_shifts_apply(shifts, &check.processes, error);
    if (status == PFW_OK)
        status = pfw_processes_settle(&check.processes, error);
    if (status == PFW_OK)
        status = keep_overview(&check, is_whole, storage, overview, error);
    pfw_processes_free(&check.processes);
    return status;
}
