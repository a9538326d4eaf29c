#include "report/diagnose/lags.h"

#include <math.h>

#include "report/diagnose/rules.h"

/* "Step after step" takes this many calls. */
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

/* Over the names, for each thread. */
typedef struct {
    double *work_ns;
    double *excess_ns;
    double *variance;
} thread_sums;

static bool is_aggregated(const pfw_job *job)
{
    return pfw_run_describe(job->reporter->run)->aggregated_calls > 0;
}

const char *pfw_lag_measure(const pfw_job *job)
{
    return is_aggregated(job) ? "dur" : "self";
}

static void *for_each_thread(pfw_job *job, size_t size)
{
    void *items = pfw_arena_array(&job->reporter->scratch, job->threads.count, size);

    job->reporter->failed |= !items;
    return items;
}

static size_t main_of(const pfw_job *job, const pfw_table *table, size_t row)
{
    const pfw_job_thread *thread = pfw_job_thread_of(job, table, row);

    return thread && thread->is_main ? (size_t)(thread - job->threads.items) : SIZE_MAX;
}

/* The row of the main thread with so many before it, or end. */
static size_t nth_main(const pfw_job *job, const pfw_table *table, size_t first, size_t end,
                       size_t before)
{
    for (; first < end; first++)
        if (main_of(job, table, first) != SIZE_MAX && before-- == 0)
            break;
    return first;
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

    return pfw_job_matters(job, pfw_answer_number(job, spread, "all", 0));
}

static double variance_of_sum(const pfw_job *job, const pfw_table *table, size_t row)
{
    double deviation_ns = pfw_answer_number(job, table, "deviation", row);
    double count = pfw_answer_number(job, table, "count", row);

    /* A few calls understate the spread, as Student's t has it. */
    return count * deviation_ns * deviation_ns * count / PFW_MAX(count - 3, 1);
}

/* Of a time for each thread. */
static double median_of_mains(pfw_job *job, const double *times_ns)
{
    pfw_table times = {.row_count = job->main_count, .texts = job->reporter->texts};
    pfw_cell *cells = for_each_thread(job, sizeof *cells);
    pfw_table *median;

    if (!cells || job->status != PFW_OK)
        return 0;
    times.columns = &(pfw_column){"time", PFW_TYPE_DURATION, .cells = cells};
    times.column_count = 1;
    for (size_t at = 0; at < job->threads.count; at++)
        if (job->threads.items[at].is_main)
            *cells++ = (pfw_cell)PFW_MIN(PFW_MAX(times_ns[at], 0), 0x1p62);

    pfw_plan *plan = pfw_plan_open_table(&times);

    pfw_plan_aggregate(plan,
                       (pfw_aggregation){PFW_AGGREGATE_PERCENTILE, "time", "median", 50, false});
    job->status = pfw_reporter_ask(job->reporter, plan, &median, job->error);
    return job->status == PFW_OK ? pfw_answer_number(job, median, "median", 0) : 0;
}

/* How long a rank's workers must load for its waits to count. */
static double least_served_ns(pfw_job *job)
{
    double *served_ns = for_each_thread(job, sizeof *served_ns);

    for (size_t at = 0; served_ns && at < job->threads.count; at++)
        served_ns[at] = job->threads.items[at].served_ns;
    return served_ns ? PFW_SLOW_WORKERS_FACTOR * median_of_mains(job, served_ns) : 0;
}

/* The median rank's time in the calls that it lacks by accident, beside a row's. */
static double lost_ns(const pfw_job *job, const pfw_table *table, size_t median, size_t row)
{
    double count = pfw_answer_number(job, table, "count", median);
    double lost = pfw_answer_number(job, table, "count", row) - count;

    if (lost <= 0 || lost > MOST_LOST_CALLS)
        return 0;
    return lost * pfw_answer_number(job, table, "time", median) / count;
}

/* The rows of one name, the longest first. The lower median still is a fast rank when half are
 * slow.
 */
static void compare_name(pfw_job *job, const pfw_table *table, size_t first, size_t end,
                         thread_sums *sums, pfw_lag *lags)
{
    size_t median = nth_main(job, table, first, end, job->main_count / 2);
    double usual_ns = median < end ? pfw_answer_number(job, table, "time", median) : 0;
    double usual_variance = median < end ? variance_of_sum(job, table, median) : 0;
    const char *test = pfw_test_name(job, table, first);
    pfw_role role = (pfw_role)pfw_answer_cell(table, "role", first);
    double least_ns = role == PFW_ROLE_WAIT ? least_served_ns(job) : 0;

    for (size_t row = first; row < end; row++) {
        size_t at = main_of(job, table, row);
        double own_ns = pfw_answer_number(job, table, "time", row);
        double variance = variance_of_sum(job, table, row) + usual_variance;
        double excess_ns =
            own_ns - usual_ns - (median < end ? lost_ns(job, table, median, row) : 0);

        if (at == SIZE_MAX)
            continue;
        sums->work_ns[at] += own_ns;
        if (pfw_answer_number(job, table, "count", row) < LEAST_CALLS ||
            job->threads.items[at].served_ns < least_ns ||
            excess_ns <= NAME_ERRORS * sqrt(variance))
            continue;
        sums->excess_ns[at] += excess_ns;
        sums->variance[at] += variance;
        if (excess_ns > lags[at].own_ns - lags[at].usual_ns)
            lags[at] = (pfw_lag){.name = pfw_answer_text(table, "name", row),
                                 .test = test,
                                 .role = role,
                                 .own_ns = own_ns,
                                 .usual_ns = usual_ns};
    }
}

/* The waits for a worker's stall on one rank must not raise the median. */
static void leave_out_explained(const pfw_job *job, double *work_ns)
{
    for (size_t at = 0; job->has_workers && at < job->threads.count; at++)
        work_ns[at] -= job->threads.items[at].explained_waiting_ns;
}

/* More time in one name is no lag as far as the rank has less in others. */
static void settle(pfw_job *job, const thread_sums *sums, pfw_lag *lags)
{
    double usual_ns = median_of_mains(job, sums->work_ns);
    double errors = sqrt(2 * log((double)job->main_count)) + RANK_ERRORS;

    for (size_t at = 0; at < job->threads.count; at++) {
        lags[at].behind_ns = sums->work_ns[at] - usual_ns;
        if (sums->excess_ns[at] < errors * sqrt(sums->variance[at]))
            continue;
        if (lags[at].behind_ns >= sums->excess_ns[at] / 2)
            lags[at].time_ns = sums->excess_ns[at];
        else
            job->has_offset_lag |= pfw_job_matters(job, sums->excess_ns[at]);
    }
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
    thread_sums sums = {for_each_thread(job, sizeof(double)), for_each_thread(job, sizeof(double)),
                        for_each_thread(job, sizeof(double))};
    pfw_lag *lags = for_each_thread(job, sizeof *lags);

    if (table.row_count == 0 || job->reporter->failed)
        return NULL;
    job->reporter->failed |= !pfw_reporter_add_roles(job->reporter, &table);
    for (size_t first = 0, end = 0; !job->reporter->failed && first < table.row_count;
         first = end) {
        while (end < table.row_count &&
               pfw_cell_at(&table, 0, end) == pfw_cell_at(&table, 0, first) &&
               pfw_cell_at(&table, 1, end) == pfw_cell_at(&table, 1, first))
            end++;
        compare_name(job, &table, first, end, &sums, lags);
    }
    leave_out_explained(job, sums.work_ns);
    settle(job, &sums, lags);
    return lags;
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
    size_t median = nth_main(job, waits, 0, waits->row_count, (job->main_count - 1) / 2);
    pfw_lag *lags = for_each_thread(job, sizeof *lags);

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
            .name = pfw_answer_text(top, "name", 0),
            .test = test,
            .role = PFW_ROLE_COMMUNICATION,
            .own_ns = own_ns,
            .usual_ns = usual_ns};
        if (count >= LEAST_COLLECTIVES && pfw_answer_number(job, waits, "upper", row) <
                                              pfw_answer_number(job, waits, "lower", median))
            lags[at].time_ns = lags[at].behind_ns;
    }
    return lags;
}
