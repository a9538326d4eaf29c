/* A few calls, far longer than others of their name, hold the job up. A call is judged by its self
 * time, so the spans around it are not blamed too. */
#include "exec/aggregate/time_axis.h"
#include "report/diagnose/rules.h"
#include "report/diagnose/stall_finding.h"

/* A busy machine takes the processor from any call for some tens of milliseconds. */
#define LEAST_STALL_NS 100e6

/* It takes more than a few calls of a smaller share of the wall time to make a finding. */
#define LEAST_STALL_SHARE 0.01

/* A stall is this many times the median, and this many times further above it than the upper
 * quartile is, so that the long tail of a name that always varies is none. */
#define MEDIAN_FACTOR 4
#define SPREAD_FACTOR 10

/* With fewer calls, a name has no usual time. Then only I/O is judged, by its length alone. */
#define LEAST_PEERS 5

/* Any disk moves this many bytes a second, so a transfer that does is long only for its size. */
#define SOUND_BANDWIDTH "100MiB/s"

/* A sync pays for all the writes before it, so one without peers may take this long. */
#define LONE_SYNC_NS 1e9

enum {
    MOST_PER_THREAD = 8, /* more than these are how the job runs, and no accident */
    MOST_NAMES = 16
};

/* Their self time is what the job does not trace, or a wait for another process. */
#define UNJUDGED_ROLES                                                                             \
    (PFW_ROLE(ROOT) | PFW_ROLE(TRAIN) | PFW_ROLE(EPOCH) | PFW_ROLE(EVALUATE) |                     \
     PFW_ROLE(OTHER_CALL) | PFW_ROLE(MARK) | PFW_ROLE(GPU_COMMUNICATION))

static double least_stall_ns(const pfw_job *job)
{
    return PFW_MAX(LEAST_STALL_NS, LEAST_STALL_SHARE * job->wall_ns);
}

/* On a rank that is always slow, a long call is no stall. So the slowest rank sets the measure. */
static const pfw_table *ask_for_peers(pfw_job *job, const char *named)
{
    const char *enough = PFW_SAY(job, "count >= %d", LEAST_PEERS);
    pfw_stage peers = {
        .where = named, .aggregates = "usual=p50(self),upper=p75(self)", .having = enough};

    if (job->main_count > 1) {
        pfw_stage by_rank = peers;

        by_rank.group_by = pfw_job_owner(job);

        const pfw_table *ranks = pfw_job_ask(job, &by_rank, 1);

        if (ranks->row_count > 0)
            return ranks;
    }
    return pfw_job_ask(job, &peers, 1);
}

/* False if no call of the name can be a stall. */
static bool set_test(pfw_job *job, pfw_suspect *self, const char *named)
{
    const pfw_table *peers = ask_for_peers(job, named);
    bool has_peers = peers->row_count > 0;
    double least_ns = least_stall_ns(job);

    if (has_peers) {
        self->usual_ns = pfw_answer_number(job, peers, "usual", 0);

        double spread_ns = pfw_answer_number(job, peers, "upper", 0) - self->usual_ns;

        least_ns = PFW_MAX(least_ns, MEDIAN_FACTOR * self->usual_ns);
        least_ns = PFW_MAX(least_ns, self->usual_ns + SPREAD_FACTOR * spread_ns);
    } else if (self->role == PFW_ROLE_SYNC) {
        least_ns = PFW_MAX(least_ns, LONE_SYNC_NS);
    }

    if (least_ns >= (double)(INT64_MAX / 2))
        return false;

    /* Without has(), a claim of these would take the aggregated rows from later rules. */
    self->test = PFW_SAY(job, "%s and has(self) and self >= %.0fms", named, least_ns / 1e6);
    if (self->role >= PFW_ROLE_READ && self->role <= PFW_ROLE_COPY)
        self->test = pfw_test_except(job, self->test, "size / dur >= " SOUND_BANDWIDTH);
    return has_peers || pfw_role_is_io(self->role);
}

/* Of a call's interval, the time that the events which pass cover, on the clock of one host. */
static double overlap_ns(pfw_job *job, const char *test, pfw_interval call)
{
    const char *from = pfw_timestamp_literal(job, call.begin_ns);
    const char *to = pfw_timestamp_literal(job, call.end_ns);
    const pfw_table *sum = PFW_ASK(
        job, {.where = pfw_test_both(job, test, PFW_SAY(job, "end > %s and ts < %s", from, to)),
              .group_by = PFW_THREAD_KEYS,
              .aggregates = PFW_SAY(job, "time=sum(if(end < %s, end, %s) - if(ts > %s, ts, %s))",
                                    to, to, from, from),
              PFW_FIRST(1)});

    return pfw_answer_number(job, sum, "time", 0);
}

static pfw_interval shifted(pfw_interval interval, int64_t shift_ns)
{
    return (pfw_interval){.begin_ns = pfw_time_clamp((pfw_wide)interval.begin_ns + shift_ns),
                          .end_ns = pfw_time_clamp((pfw_wide)interval.end_ns + shift_ns)};
}

static double common_ns(const pfw_intervals *set, pfw_interval interval)
{
    return (double)pfw_time_inside(set, interval.begin_ns, interval.end_ns);
}

/* A rank that waits where nothing is traced looks stalled itself, while the cause is elsewhere. */
static bool is_wait_for_another(pfw_job *job, const pfw_job_thread *thread, pfw_interval call,
                                const pfw_intervals *explained)
{
    double half_ns = ((double)call.end_ns - (double)call.begin_ns) / 2;
    const char *checkpoints = pfw_test_roles(job, PFW_ROLES_OF_CHECKPOINT);

    if (common_ns(explained, shifted(call, pfw_job_shift(job, thread->host))) >= half_ns)
        return true;
    return checkpoints && job->checkpoints &&
           overlap_ns(job, pfw_test_except(job, checkpoints, pfw_test_thread(job, thread)), call) >=
               half_ns;
}

/* A call that synchronises, or finds the queue full, is long because the GPU works. */
static bool is_wait_for_gpu(pfw_job *job, const pfw_suspect *self, const pfw_job_thread *thread,
                            pfw_interval call)
{
    const char *work = pfw_test_roles(job, PFW_ROLES_OF_GPU);

    return work && !(PFW_ROLES_OF_GPU & 1U << self->role) &&
           2 * overlap_ns(job, pfw_test_both(job, work, pfw_test_equal(job, "rank", thread->rank)),
                          call) >=
               (double)call.end_ns - (double)call.begin_ns;
}

/* In a collective, all but the last rank wait for that one. Only if all are long is it slow itself.
 */
static bool do_all_wait(pfw_job *job, const pfw_suspect *self, pfw_interval call)
{
    const char *middle = pfw_timestamp_literal(job, call.begin_ns / 2 + call.end_ns / 2);
    const pfw_table *calls = PFW_ASK(
        job, {.where = PFW_SAY(job, "%s and ts <= %s and end > %s", self->test, middle, middle),
              .aggregates = "count"});

    return job->main_count > 1 &&
           pfw_answer_number(job, calls, "count", 0) >= (double)job->main_count;
}

/* What one call cost its rank. A worker's costs only as much as the loop waited meanwhile. */
static double follow(pfw_job *job, const pfw_suspect *self, pfw_stall_cost *cost, size_t row,
                     const pfw_intervals *explained)
{
    const pfw_job_thread *thread = pfw_job_thread_of(job, cost->calls, row);
    pfw_interval call = {.begin_ns = pfw_answer_cell(cost->calls, "ts", row),
                         .end_ns = pfw_answer_cell(cost->calls, "end", row)};
    double time_ns = PFW_MIN(pfw_answer_number(job, cost->calls, "self", row) - self->usual_ns,
                             pfw_job_clip(job, call));
    const pfw_job_thread *loop = thread && thread->serves ? thread->serves : thread;

    if (!thread || is_wait_for_gpu(job, self, thread, call) ||
        (!pfw_role_is_io(self->role) && is_wait_for_another(job, thread, call, explained)))
        return 0;
    if (self->role == PFW_ROLE_COMMUNICATION && !do_all_wait(job, self, call))
        return 0;
    if (loop->waiting_ns > 0) {
        const char *waits = pfw_test_both(job, pfw_test_roles(job, PFW_ROLES_OF_WAITING),
                                          pfw_test_thread(job, loop));

        cost->waiting_ns[row] = PFW_MIN(time_ns, overlap_ns(job, waits, call));
    }
    if (thread->serves)
        time_ns = cost->waiting_ns[row];

    /* A loop notices a worker's stall when its queue has run empty, so at the end. */
    call = shifted(call, pfw_job_shift(job, thread->host));
    job->reporter->failed |=
        !pfw_intervals_add(&cost->held, call.end_ns - (int64_t)time_ns, call.end_ns);
    return time_ns;
}

/* Ranks that wait for each other pay for the stalls of all. Others pay only for their own. */
static void add_up(pfw_job *job, const pfw_suspect *self, pfw_stall_cost *cost,
                   const pfw_intervals *explained)
{
    size_t count = PFW_MIN(cost->calls->row_count, PFW_MOST_FOLLOWED);
    double *times_ns = cost->times_ns;
    double longest_ns = 0;
    double most_of_one_ns = 0;

    for (size_t row = 0; row < count; row++) {
        double own_ns = 0;

        times_ns[row] = follow(job, self, cost, row, explained);
        cost->count += times_ns[row] > 0;
        if (times_ns[row] > longest_ns) {
            longest_ns = times_ns[row];
            cost->worst_row = row;
        }
        for (size_t other = 0; other <= row; other++)
            if (pfw_answer_cell(cost->calls, "rank", other) ==
                pfw_answer_cell(cost->calls, "rank", row))
                own_ns += times_ns[other];
        most_of_one_ns = PFW_MAX(most_of_one_ns, own_ns);
    }
    cost->count += cost->count ? cost->calls->row_count - count : 0;
    job->reporter->failed |= !pfw_intervals_unite(&cost->held, 1);
    cost->time_ns = (double)pfw_intervals_length(&cost->held);
    if (!job->is_synchronised)
        cost->time_ns = PFW_MIN(cost->time_ns, most_of_one_ns);
}

/* Where many ranks stall at once, those that were not followed are taken to wait as the last did.
 */
static void explain_waits(pfw_job *job, const pfw_stall_cost *cost)
{
    for (size_t row = 0; row < cost->calls->row_count; row++) {
        pfw_job_thread *thread = pfw_job_thread_of(job, cost->calls, row);

        pfw_job_blame(job, thread, cost->times_ns[PFW_MIN(row, PFW_MOST_FOLLOWED - 1)]);
        if (thread && thread->serves)
            thread = thread->serves;
        if (thread)
            thread->explained_waiting_ns += cost->waiting_ns[PFW_MIN(row, PFW_MOST_FOLLOWED - 1)];
    }
}

static double most_per_thread(pfw_job *job, const char *test)
{
    const pfw_table *counts =
        PFW_ASK(job, {.where = test, .group_by = PFW_THREAD_KEYS, .aggregates = "calls=count"},
                {.aggregates = "most=max(calls)"});

    return pfw_answer_number(job, counts, "most", 0);
}

static bool has_events(pfw_job *job, const char *test)
{
    return pfw_answer_number(job, PFW_ASK(job, {.where = test, .aggregates = "count"}), "count",
                             0) > 0;
}

static double least_share(pfw_job *job, const pfw_suspect *self, const char *test)
{
    if (job->checkpoints && has_events(job, pfw_test_both(job, test, job->checkpoints)))
        return job->has_awaited_checkpoint ? PFW_LEAST_SHARE : PFW_SAFETY_SHARE;
    return self->role == PFW_ROLE_SYNC ? PFW_SAFETY_SHARE : PFW_LEAST_SHARE;
}

static void add_intervals(pfw_job *job, pfw_intervals *set, const pfw_intervals *more)
{
    for (size_t at = 0; at < more->count; at++)
        job->reporter->failed |=
            !pfw_intervals_add(set, more->items[at].begin_ns, more->items[at].end_ns);
    job->reporter->failed |= !pfw_intervals_unite(set, 1);
}

static void judge(pfw_job *job, const pfw_suspect *self, pfw_intervals *explained)
{
    /* Checkpoints that all take as long have no stall, however their calls compare with others. */
    const char *test = job->has_odd_checkpoint ? pfw_test_unclaimed(job, self->test)
                                               : pfw_test_outside_checkpoints(job, self->test);
    pfw_stall_cost cost = {.most_per_thread = most_per_thread(job, test)};

    if (cost.most_per_thread == 0 || cost.most_per_thread > MOST_PER_THREAD)
        return;
    cost.calls = PFW_ASK(
        job,
        {.where = test, .fields = PFW_THREAD_KEYS ",ts,end,self,file,epoch,step", .sort = "-self"});
    add_up(job, self, &cost, explained);
    if (cost.count && cost.time_ns >= least_share(job, self, test) * job->wall_ns) {
        pfw_job_find(job, pfw_stall_finding(job, self, &cost, test));
        explain_waits(job, &cost);
        pfw_job_claim(job, self->test);
        if (!(PFW_ROLES_OF_GPU & 1U << self->role))
            add_intervals(job, &job->stalls, &cost.held);
    }
    add_intervals(job, explained, &cost.held);
    free(cost.held.items);
}

/* Causes come before the spans in which others may wait for them. */
enum {
    CALLS,
    WORK,
    POSSIBLE_WAITS,
    TURNS,
    NEVER = TURNS
};

static int turn_of(const pfw_job *job, pfw_role role)
{
    /* A long wait for a batch is the effect of what the workers did. */
    if (UNJUDGED_ROLES & 1U << role || (role == PFW_ROLE_WAIT && job->has_workers))
        return NEVER;
    if (pfw_role_is_io(role))
        return CALLS;
    return (PFW_ROLES_OF_COMPUTE | PFW_ROLES_OF_LOADING | PFW_ROLES_OF_CHECKPOINT |
            PFW_ROLES_OF_GPU) &
                   1U << role
               ? WORK
               : POSSIBLE_WAITS;
}

/* Only names whose long calls could add up to a finding are worth their self times. */
static const pfw_table *list_suspects(pfw_job *job)
{
    return PFW_ASK(
        job,
        {.where = pfw_test_except(job, PFW_SAY(job, "dur >= %.0fns", least_stall_ns(job)),
                                  pfw_test_roles(job, UNJUDGED_ROLES)),
         .group_by = "cat,name",
         .aggregates = "time=sum(dur),longest=max(dur)",
         .having = PFW_SAY(job, "has(name) and time >= %.0fns", PFW_LEAST_SHARE * job->wall_ns),
         .sort = "-longest",
         PFW_FIRST(MOST_NAMES)});
}

void pfw_rule_stall(pfw_job *job)
{
    pfw_table names = *list_suspects(job);
    pfw_intervals explained = {0};

    pfw_job_checked(job, "stalls");
    if (pfw_run_describe(job->reporter->run)->aggregated_calls)
        pfw_job_unchecked(job, "stalls, random I/O or rereading among aggregated calls",
                          "those have no times or offsets of their own");
    if (names.row_count == 0)
        return;

    const pfw_cell *roles = pfw_reporter_add_roles(job->reporter, &names);

    job->reporter->failed |= !roles;
    for (int turn = 0; roles && turn < TURNS; turn++) {
        for (size_t row = 0; row < names.row_count; row++) {
            pfw_suspect self = {(pfw_role)roles[row], .name = pfw_answer_text(&names, "name", row)};

            if (turn_of(job, self.role) == turn &&
                set_test(job, &self, pfw_test_name(job, &names, row)))
                judge(job, &self, &explained);
        }
    }
    free(explained.items);
}
