#include "report/diagnose/lags.h"

#include <math.h>

#include "report/diagnose/references.h"
#include "report/diagnose/rules.h"

/* "Step after step" takes this many calls. Fewer tell little of their spread, so their lag must
 * also be large. */
#define LEAST_CALLS 5

/* The quartiles of fewer collectives part by chance. */
#define LEAST_COLLECTIVES 16

/* In standard errors. A name counts from the first. The largest of n chance differences is about
 * sqrt(2 ln n), and the sum over a rank's names must pass that by the second. One long call adds as
 * much to the error as to the sum, so it never makes a lag. */
#define NAME_ERRORS 2
#define RANK_ERRORS 1.5

/* A stall that is left out, or the edge of a window, takes up to so many calls from a rank. */
#define MOST_LOST_CALLS 3

/* A thread's time in a name counts as none below this share of the wall time. */
#define NEGLIGIBLE_SHARE 0.002

/* Spans of a job's own that are named so are waits, though they have no role. */
#define WAIT_NAMES "barrier|wait|reduce|gather|bcast|broadcast|synchroni"

/* A rank waits in these, or their self time is all that the job does not trace. */
#define NO_WORK_ROLES                                                                              \
    (PFW_ROLE(ROOT) | PFW_ROLE(TRAIN) | PFW_ROLE(EPOCH) | PFW_ROLE(EVALUATE) |                     \
     PFW_ROLE(COMMUNICATION) | PFW_ROLE(OTHER_CALL) | PFW_ROLES_OF_CHECKPOINT | PFW_ROLES_OF_GPU | \
     PFW_ROLE(MARK))

/* With these a rank does its own work, so their times can be compared however few the calls. */
#define OWN_WORK_ROLES (PFW_ROLES_OF_COMPUTE | PFW_ROLES_OF_IO | PFW_ROLE(OPERATOR))

/* Of one thread, over the names. */
typedef struct {
    double excess_ns;
    double variance;
} thread_sums;

static bool is_aggregated(const pfw_job *job)
{
    return pfw_run_describe(job->reporter->run)->aggregated_calls > 0;
}

bool pfw_has_only_calls(const pfw_job *job)
{
    const pfw_roles calls = ~0U << PFW_ROLE_READ;
    const pfw_table *totals = job->reporter->totals;

    for (size_t row = 0; row < totals->row_count; row++)
        if (!(calls & 1U << pfw_totals_role(job->reporter, row)) &&
            pfw_answer_number(job, totals, "sum_dur", row) > 0)
            return false;
    return true;
}

const char *pfw_lag_measure(const pfw_job *job)
{
    return is_aggregated(job) || pfw_has_only_calls(job) ? "dur" : "self";
}

static size_t main_of(const pfw_job *job, const pfw_table *table, size_t row)
{
    const pfw_job_thread *thread = pfw_job_thread_of(job, table, row);

    return thread && thread->is_main ? (size_t)(thread - job->threads.items) : SIZE_MAX;
}

/* The row of the reference with so many before it, or end. */
static size_t nth_reference(const pfw_job *job, const pfw_table *table, size_t first, size_t end,
                            size_t before)
{
    for (; first < end; first++) {
        const pfw_job_thread *thread = pfw_job_thread_of(job, table, first);

        if (thread && thread->is_reference && before-- == 0)
            break;
    }
    return first;
}

static bool refers_to_fast(const pfw_job *job)
{
    return job->reference_count < job->main_count;
}

static const char *test_work(pfw_job *job, bool counts_steps)
{
    const pfw_roles roles = job->reporter->roles;
    pfw_roles no_work = NO_WORK_ROLES | (counts_steps ? 0 : PFW_ROLE(STEP));

    /* Aggregated rows have no self time, so only phases that do not nest can be added up. */
    if (is_aggregated(job))
        return pfw_test_roles(job,
                              PFW_ROLE(WAIT) | (roles & PFW_ROLE(COMPUTE) ? PFW_ROLE(COMPUTE)
                                                                          : PFW_ROLES_IN_COMPUTE));

    const char *waits = pfw_test_either(job, pfw_test_roles(job, no_work),
                                        "not has(op) and lower(name) ~ \"" WAIT_NAMES "\"");

    waits = pfw_test_except(job, waits, pfw_test_roles(job, PFW_ROLE(WAIT) | PFW_ROLES_OF_COMPUTE));
    return pfw_test_except(job, pfw_test_unclaimed(job, "has(name)"),
                           pfw_test_either(job, waits, job->checkpoints));
}

/* A self time differs only if the time of that name or of a child does. That takes no nesting. */
static bool may_differ(pfw_job *job)
{
    const pfw_table *spread =
        PFW_ASK(job,
                {.group_by = PFW_SAY(job, "cat,name,%s", pfw_job_owner(job)),
                 .aggregates = "time=sum(dur)"},
                {.group_by = "cat,name",
                 .aggregates = PFW_SAY(job, "gap=max(time) - if(count < %zu, 0, min(time))",
                                       job->main_count)},
                {.aggregates = "all=sum(gap)"});

    return pfw_answer_number(job, spread, "all", 0) * 100 > PFW_NOTICEABLE_PERCENT * job->wall_ns;
}

static double variance_of_sum(const pfw_job *job, const pfw_table *table, size_t row)
{
    double deviation_ns = pfw_answer_number(job, table, "deviation", row);
    double count = pfw_answer_number(job, table, "count", row);

    /* A few calls understate the spread, as Student's t has it. */
    return count * deviation_ns * deviation_ns * count / PFW_MAX(count - 3, 1);
}

/* How long a rank's workers must load for its waits to count. */
static double least_served_ns(pfw_job *job)
{
    double *served_ns = pfw_for_each_thread(job, sizeof *served_ns);

    for (size_t at = 0; served_ns && at < job->threads.count; at++)
        served_ns[at] = job->threads.items[at].served_ns;
    return served_ns ? PFW_SLOW_WORKERS_FACTOR * pfw_median_of_references(job, served_ns) : 0;
}

/* The median rank's time in the calls that it lacks by accident, beside a row's. */
static double lost_ns(const pfw_job *job, const pfw_table *table, size_t median, size_t row)
{
    double count = pfw_answer_number(job, table, "count", median);
    double lost = pfw_answer_number(job, table, "count", row) - count;

    if (count == 0 || lost <= 0 || lost > MOST_LOST_CALLS)
        return 0;
    return lost * pfw_answer_number(job, table, "time", median) / count;
}

/* A few calls do not show their spread, but the ranks do. Only the faster half is taken, where no
 * straggler is. */
static double variance_over_ranks(const pfw_job *job, const pfw_table *table, size_t median,
                                  size_t end)
{
    const double deviations_to_quartile = 0.674; /* in a normal distribution */
    size_t quartile = nth_reference(job, table, median, end, job->reference_count / 4);

    if (quartile == end)
        return 0;

    double deviation_ns = (pfw_answer_number(job, table, "time", median) -
                           pfw_answer_number(job, table, "time", quartile)) /
                          deviations_to_quartile;

    return deviation_ns * deviation_ns;
}

/* The rows of one name, the longest first. */
static void compare_name(pfw_job *job, const pfw_table *table, size_t first, size_t end,
                         thread_sums *sums, pfw_lag *lags)
{
    size_t median = nth_reference(job, table, first, end, job->reference_count / 2);
    size_t usual = median < end ? median : SIZE_MAX; /* whose cells are all missing */
    pfw_lag lag = {.name = pfw_answer_text(table, "name", first),
                   .test = pfw_test_name(job, table, first),
                   .role = (pfw_role)pfw_answer_cell(table, "role", first),
                   .usual_ns = pfw_answer_number(job, table, "time", usual)};
    double least_ns = lag.role == PFW_ROLE_WAIT ? least_served_ns(job) : 0;
    double least_variance = variance_over_ranks(job, table, median, end);

    for (size_t row = first; row < end; row++) {
        size_t at = main_of(job, table, row);
        double count = pfw_answer_number(job, table, "count", row);
        double variance = variance_of_sum(job, table, row) + variance_of_sum(job, table, usual);

        lag.own_ns = pfw_answer_number(job, table, "time", row);
        lag.has_few_calls = count < LEAST_CALLS;
        if (lag.has_few_calls)
            variance = PFW_MAX(variance, least_variance);

        double excess_ns = lag.own_ns - lag.usual_ns - lost_ns(job, table, usual, row);
        bool stands_out = excess_ns > NAME_ERRORS * sqrt(variance) &&
                          (!lag.has_few_calls || (OWN_WORK_ROLES & 1U << lag.role &&
                                                  excess_ns > PFW_STRAGGLER_SHARE * lag.usual_ns));

        if (at == SIZE_MAX || !stands_out || job->threads.items[at].served_ns < least_ns ||
            (refers_to_fast(job) &&
             !pfw_has_equal_work(count, pfw_answer_number(job, table, "count", usual))))
            continue;
        sums[at].excess_ns += excess_ns;
        sums[at].variance += variance;
        if (excess_ns > lags[at].own_ns - lags[at].usual_ns)
            lags[at] = lag;
    }
}

/* By thread. The waits for a worker's stall on one rank are no work. NULL if memory is short. */
static double *sum_work(pfw_job *job, const pfw_table *table)
{
    double *work_ns = pfw_for_each_thread(job, sizeof *work_ns);

    for (size_t row = 0; work_ns && row < table->row_count; row++) {
        size_t at = main_of(job, table, row);

        if (at != SIZE_MAX)
            work_ns[at] += pfw_answer_number(job, table, "time", row);
    }
    for (size_t at = 0; work_ns && job->has_workers && at < job->threads.count; at++)
        work_ns[at] -= job->threads.items[at].explained_waiting_ns;
    return work_ns;
}

/* More time in one name is no lag as far as the rank has less in others. */
static void settle(pfw_job *job, const double *work_ns, const thread_sums *sums, pfw_lag *lags)
{
    double usual_ns = pfw_median_of_references(job, work_ns);
    double large_ns = PFW_STRAGGLER_SHARE * usual_ns;
    double errors = sqrt(2 * log((double)job->main_count)) + RANK_ERRORS;

    for (size_t at = 0; at < job->threads.count; at++) {
        double excess_ns = sums[at].excess_ns;

        lags[at].behind_ns = work_ns[at] - usual_ns;
        lags[at].is_large = PFW_MIN(excess_ns, lags[at].behind_ns) > large_ns;
        lags[at].is_of_most = refers_to_fast(job);
        if (excess_ns < errors * sqrt(sums[at].variance) ||
            (lags[at].has_few_calls && !lags[at].is_large))
            continue;
        if (lags[at].behind_ns >= excess_ns / 2)
            lags[at].time_ns = excess_ns;
        else
            job->has_offset_lag |= !refers_to_fast(job) && pfw_job_matters(job, excess_ns);
    }
}

static pfw_lag *compare_names(pfw_job *job, const pfw_table *table, const double *work_ns)
{
    thread_sums *sums = pfw_for_each_thread(job, sizeof *sums);
    pfw_lag *lags = pfw_for_each_thread(job, sizeof *lags);

    if (!sums || !lags)
        return NULL;
    for (size_t first = 0, end = 0; first < table->row_count; first = end) {
        while (end < table->row_count &&
               pfw_cell_at(table, 0, end) == pfw_cell_at(table, 0, first) &&
               pfw_cell_at(table, 1, end) == pfw_cell_at(table, 1, first))
            end++;
        compare_name(job, table, first, end, sums, lags);
    }
    settle(job, work_ns, sums, lags);
    return lags;
}

/* The time in which a rank is known to stand by: in communication, or after its end. */
static double slack_ns(const pfw_job *job, const pfw_job_thread *thread)
{
    return thread->communication_ns + job->wall_ns - pfw_job_clip(job, thread->life);
}

/* Ranks also look slow if they wait inside their spans for one that comes late from untraced work.
 * That one would not stand by for them, nor start those spans when they do. */
static bool is_slow_itself(pfw_job *job, size_t slow, const pfw_lag *lag)
{
    double *times_ns = pfw_for_each_thread(job, sizeof *times_ns);
    double calls = 0;

    for (size_t at = 0; times_ns && at < job->threads.count; at++)
        times_ns[at] = slack_ns(job, &job->threads.items[at]);
    if (!times_ns || pfw_median_of_references(job, times_ns) - times_ns[slow] >= lag->time_ns / 2)
        return times_ns;

    const pfw_table *starts = PFW_ASK(
        job,
        {.where = lag->test, .group_by = PFW_THREAD_KEYS, .aggregates = "begin=mean(start),count"});

    for (size_t row = 0; row < starts->row_count; row++) {
        size_t at = main_of(job, starts, row);

        if (at != SIZE_MAX)
            times_ns[at] = pfw_answer_number(job, starts, "begin", row);
        calls = at == slow ? pfw_answer_number(job, starts, "count", row) : calls;
    }
    return calls > 0 && fabs(pfw_median_of_references(job, times_ns) - times_ns[slow]) * calls <
                            (lag->own_ns - lag->usual_ns) / 2;
}

size_t pfw_lags_worst(const pfw_job *job, const pfw_lag *lags)
{
    size_t worst = SIZE_MAX;

    for (size_t at = 0; lags && at < job->threads.count; at++)
        if (pfw_job_matters(job, lags[at].time_ns) &&
            (worst == SIZE_MAX || lags[at].time_ns > lags[worst].time_ns))
            worst = at;
    return worst;
}

static pfw_lag *compare_work(pfw_job *job, bool counts_steps)
{
    const char *work = test_work(job, counts_steps);
    const char *measure = pfw_lag_measure(job);

    if (!work || !may_differ(job))
        return NULL;

    pfw_table table = *PFW_ASK(
        job,
        {.where = work,
         .group_by = "cat,name," PFW_THREAD_KEYS,
         .aggregates = PFW_SAY(job, "time=sum(%s),deviation=stddev(%s),count", measure, measure),
         .having = PFW_SAY(job, "time >= %.0fns", NEGLIGIBLE_SHARE * job->wall_ns),
         .sort = "cat,name,-time"});
    const double *work_ns = sum_work(job, &table);

    job->reporter->failed |= table.row_count && !pfw_reporter_add_roles(job->reporter, &table);
    if (table.row_count == 0 || job->reporter->failed)
        return NULL;

    pfw_lag *lags = pfw_refer_to_fast(job, work_ns) ? compare_names(job, &table, work_ns) : NULL;
    size_t worst = pfw_lags_worst(job, lags);

    if (worst != SIZE_MAX && is_slow_itself(job, worst, &lags[worst]))
        return lags;
    pfw_refer_to_all(job);
    return compare_names(job, &table, work_ns);
}

/* Ranks that meet at a barrier which is not traced wait in the self time of their steps. */
pfw_lag *pfw_lags_in_work(pfw_job *job)
{
    return compare_work(job, job->is_synchronised);
}

/* At such a barrier the loops all take as long, but for the checkpoints between them. */
pfw_lag *pfw_lags_in_steps(pfw_job *job)
{
    double least_ns = INFINITY;
    double most_ns = 0;

    for (size_t at = 0; at < job->threads.count; at++) {
        if (job->threads.items[at].is_main) {
            least_ns = PFW_MIN(least_ns, job->threads.items[at].loop_ns);
            most_ns = PFW_MAX(most_ns, job->threads.items[at].loop_ns);
        }
    }
    if (job->is_synchronised || job->checkpoints || !pfw_job_matters(job, most_ns - least_ns))
        return NULL;
    return compare_work(job, true);
}

/* Quartiles are compared, since the waits for a checkpoint or a stall would swamp a sum. A rank
 * lags if its upper quartile is below the median rank's lower one, which chance does not bring
 * about. */
static pfw_lag *compare_waits(pfw_job *job, const pfw_table *waits, const char *name,
                              const char *test)
{
    size_t median = nth_reference(job, waits, 0, waits->row_count, (job->reference_count - 1) / 2);
    pfw_lag *lags = pfw_for_each_thread(job, sizeof *lags);

    for (size_t row = median; lags && row < waits->row_count; row++) {
        size_t at = main_of(job, waits, row);
        double count = pfw_answer_number(job, waits, "count", row);
        double own_ns = pfw_answer_number(job, waits, "busy", row);
        double usual_ns = pfw_answer_number(job, waits, "busy", median);
        double each_ns = pfw_answer_number(job, waits, "usual", median) -
                         pfw_answer_number(job, waits, "usual", row);

        if (at == SIZE_MAX)
            continue;

        /* What it waits longer for batches is traced, and has been judged. */
        double waiting_ns =
            job->threads.items[at].waiting_ns - pfw_job_thread_of(job, waits, median)->waiting_ns;

        lags[at] = (pfw_lag){
            .behind_ns = PFW_MIN(count * each_ns, usual_ns - own_ns - PFW_MAX(waiting_ns, 0)),
            .name = name,
            .test = test,
            .role = PFW_ROLE_COMMUNICATION,
            .own_ns = own_ns,
            .usual_ns = usual_ns,
            .is_of_most = refers_to_fast(job)};
        if (count >= LEAST_COLLECTIVES && pfw_answer_number(job, waits, "upper", row) <
                                              pfw_answer_number(job, waits, "lower", median))
            lags[at].time_ns = lags[at].behind_ns;
    }
    return lags;
}

pfw_lag *pfw_lags_in_collectives(pfw_job *job)
{
    const char *communication = pfw_test_roles(job, PFW_ROLE(COMMUNICATION));

    if (!job->is_synchronised || is_aggregated(job))
        return NULL;

    const pfw_table *top = PFW_ASK(
        job,
        {.where = communication, .group_by = "cat,name", .aggregates = "sum(dur)", PFW_FIRST(1)});
    const char *test = pfw_test_name(job, top, 0);
    const pfw_table *waits =
        PFW_ASK(job, {.where = test,
                      .group_by = PFW_THREAD_KEYS,
                      .aggregates = "usual=p50(dur),lower=p25(dur),upper=p75(dur),busy,count"});
    double *work_ns = pfw_for_each_thread(job, sizeof *work_ns);

    if (!work_ns)
        return NULL;
    for (size_t at = 0; at < job->threads.count; at++)
        work_ns[at] = pfw_job_clip(job, job->threads.items[at].life) -
                      job->threads.items[at].communication_ns;

    /* Work that is traced has been compared, and may not be equal. */
    if (job->reporter->roles & PFW_ROLES_OF_COMPUTE || job->uneven_work)
        pfw_refer_to_all(job);
    else
        pfw_refer_to_fast(job, work_ns);
    return compare_waits(job, waits, pfw_answer_text(top, "name", 0), test);
}
