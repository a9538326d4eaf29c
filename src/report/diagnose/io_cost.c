#include "report/diagnose/io_cost.h"

#include "report/diagnose/question.h"

/* Calls that are less of the loading are only a part of why ranks wait for batches. */
#define LEAST_OF_LOADING 0.5

/* What an interpreter and the tracer add to each call, outside its record. It only decides whether
 * calls are most of the loading. */
#define CALL_OVERHEAD_NS 10e3

/* A rank is named if the calls take it this many times as long as any other. */
#define ONE_RANK_FACTOR 3

/* A place is named if it has this share of the time: more than one of two equal places has. */
#define MOST_OF_THE_TIME 0.7

/* The place is found from about so many calls, since each path that a plan reads is kept. */
#define SAMPLED_CALLS 50000

/* A sample has at least this many files if the calls have, so no more are told apart. */
#define MANY_FILES 1000

static double life_ns(const pfw_job *job, const pfw_job_thread *thread)
{
    return pfw_job_clip(job, thread->life);
}

static double unexplained_waiting_ns(const pfw_job_thread *loop)
{
    return PFW_MAX(loop->waiting_ns - loop->explained_waiting_ns, 0);
}

static bool are_most_of_loading(const pfw_job *job, const pfw_job_thread *thread,
                                const pfw_table *times, size_t row)
{
    double effort_ns = pfw_answer_number(job, times, "time", row) +
                       CALL_OVERHEAD_NS * pfw_answer_number(job, times, "calls", row);
    double loading_ns = !thread->serves    ? unexplained_waiting_ns(thread)
                        : job->has_workers ? thread->loading_ns
                                           : life_ns(job, thread);

    return loading_ns > 0 && effort_ns >= LEAST_OF_LOADING * loading_ns;
}

/* A worker holds the job up only while its loop waits for it. */
static double exposed_ns(const pfw_job *job, const pfw_job_thread *thread, const pfw_table *times,
                         size_t row)
{
    double time_ns = pfw_answer_number(job, times, "time", row);

    if (!thread->serves)
        return time_ns;
    return are_most_of_loading(job, thread, times, row)
               ? PFW_MIN(time_ns, unexplained_waiting_ns(thread->serves))
               : 0;
}

static bool is_on_one_rank(const pfw_job *job, const pfw_table *times, const pfw_job_thread *worst)
{
    double own_ns = 0;
    double other_ns = 0;

    for (size_t row = 0; row < times->row_count; row++) {
        double *most_ns = pfw_answer_cell(times, "rank", row) == worst->rank ? &own_ns : &other_ns;

        *most_ns = PFW_MAX(*most_ns, pfw_answer_number(job, times, "time", row));
    }
    return job->main_count > 1 && worst->rank != PFW_MISSING && own_ns > ONE_RANK_FACTOR * other_ns;
}

/* Threads that run at once cost the job as much as the worst. Those that run one after another, as
 * the commands of a script do, cost it their sum. Gives that sum over how many run at a time. */
static double add_up(pfw_job *job, pfw_io_cost *cost)
{
    double sum_ns = 0;
    double lives_ns = 0;
    pfw_interval span = {.begin_ns = INT64_MAX, .end_ns = INT64_MIN};

    for (size_t row = 0; row < cost->times->row_count; row++) {
        pfw_job_thread *thread = pfw_job_thread_of(job, cost->times, row);
        double time_ns = thread ? exposed_ns(job, thread, cost->times, row) : 0;

        if (time_ns > cost->time_ns) {
            cost->time_ns = time_ns;
            cost->worst = thread;
        }
        if (thread && !thread->serves) {
            sum_ns += time_ns;
            lives_ns += life_ns(job, thread);
            span.begin_ns = PFW_MIN(span.begin_ns, thread->life.begin_ns);
            span.end_ns = PFW_MAX(span.end_ns, thread->life.end_ns);
        }
    }
    cost->at_once = lives_ns > 0 ? PFW_MAX(lives_ns / pfw_job_clip(job, span), 1) : 0;
    return lives_ns > 0 ? sum_ns / cost->at_once : 0;
}

pfw_io_cost pfw_io_cost_bound(pfw_job *job, const pfw_table *times)
{
    pfw_io_cost cost = {.times = times};
    double in_turn_ns = add_up(job, &cost);

    cost.time_ns = PFW_MAX(cost.time_ns, in_turn_ns);
    return cost;
}

static bool is_own_loading(pfw_job *job, const pfw_io_cost *cost, const char *test)
{
    const char *inside = pfw_test_both(job, pfw_test_within(job, PFW_ROLES_OF_WAITING),
                                       pfw_test_thread(job, cost->worst));

    return pfw_job_busy(job, pfw_test_both(job, test, inside)) >= cost->time_ns / 2;
}

pfw_io_cost pfw_io_cost_of(pfw_job *job, const pfw_table *times, const char *test)
{
    pfw_io_cost cost = {.times = times};
    double in_turn_ns = add_up(job, &cost);

    if (!cost.worst)
        return cost;

    double busy_ns = in_turn_ns > cost.time_ns && pfw_job_matters(job, in_turn_ns)
                         ? pfw_job_busy(job, test)
                         : in_turn_ns;

    cost.is_in_turn = PFW_MIN(in_turn_ns, busy_ns) > cost.time_ns;
    if (!cost.is_in_turn || busy_ns <= in_turn_ns)
        cost.at_once = 0;
    in_turn_ns = PFW_MIN(in_turn_ns, busy_ns);
    cost.time_ns = PFW_MAX(cost.time_ns, in_turn_ns);
    cost.is_on_one_rank = !cost.is_in_turn && is_on_one_rank(job, times, cost.worst);
    cost.is_loading = cost.worst->serves ||
                      (pfw_job_matters(job, PFW_MIN(cost.time_ns, cost.worst->waiting_ns)) &&
                       is_own_loading(job, &cost, test));
    return cost;
}

/* It takes nesting, and only the comparison of ranks needs it. */
static const char *find_caller(pfw_job *job, const char *test)
{
    if (job->main_count < 2)
        return NULL;
    return pfw_answer_text(
        PFW_ASK(job, {.where = test, .group_by = "parent", .aggregates = "count", PFW_FIRST(1)}),
        "parent", 0);
}

/* A rank's threads run at once, so it is held up as long as the worst of them. */
static void blame_ranks(pfw_job *job, const pfw_io_cost *cost)
{
    double *most_ns = pfw_for_each_thread(job, sizeof *most_ns);

    for (size_t row = 0; most_ns && row < cost->times->row_count; row++) {
        const pfw_job_thread *thread = pfw_job_thread_of(job, cost->times, row);
        const pfw_job_thread *main =
            thread ? pfw_job_main_of(job, thread->rank, thread->owner) : NULL;

        if (main) {
            double *time_ns = &most_ns[main - job->threads.items];

            *time_ns = PFW_MAX(*time_ns, exposed_ns(job, thread, cost->times, row));
        }
    }
    for (size_t at = 0; most_ns && at < job->threads.count; at++)
        job->threads.items[at].blamed_ns += most_ns[at];
}

void pfw_io_cost_explain(pfw_job *job, const pfw_io_cost *cost, const char *test)
{
    const char *caller = find_caller(job, test);

    blame_ranks(job, cost);
    for (size_t row = 0; row < cost->times->row_count; row++) {
        pfw_job_thread *thread = pfw_job_thread_of(job, cost->times, row);
        double time_ns = pfw_answer_number(job, cost->times, "time", row);
        pfw_job_thread *loop = thread && thread->serves ? thread->serves : thread;

        if (!loop)
            continue;
        if (time_ns > loop->explained_io_ns)
            loop->io_caller = caller;
        loop->explained_io_ns += time_ns;
        if (cost->is_loading && are_most_of_loading(job, thread, cost->times, row))
            loop->explained_waiting_ns = loop->waiting_ns;
        else if (cost->is_loading && !thread->serves)
            loop->explained_waiting_ns += time_ns;
    }
}

/* False if no value of the key has most of the time. */
static bool find_place(pfw_job *job, const char *test, const char *key, double whole_ns,
                       pfw_io_place *place)
{
    const pfw_table *top = PFW_ASK(job, {.where = test,
                                         .group_by = PFW_SAY(job, "path=%s", key),
                                         .aggregates = "time=sum(dur),files=distinct(file)",
                                         PFW_FIRST(1)});
    const char *path = pfw_answer_text(top, "path", 0);

    *place = (pfw_io_place){key, path, path,
                            .files = PFW_MIN(pfw_answer_number(job, top, "files", 0), MANY_FILES)};
    return pfw_answer_number(job, top, "time", 0) >= MOST_OF_THE_TIME * whole_ns;
}

static size_t count_folders(const char *path)
{
    size_t count = 0;

    for (const char *at = path; at && *at; at++)
        count += *at != '/' && (at == path || at[-1] == '/');
    return count;
}

/* By the microsecond of the start. A step that ends in 1 suits a clock that ticks in tens too. */
static const char *sample(pfw_job *job, const char *test)
{
    double calls =
        pfw_answer_number(job, PFW_ASK(job, {.where = test, .aggregates = "count"}), "count", 0);
    long long step = (long long)(calls / SAMPLED_CALLS) / 10 * 10 + 1;

    if (step == 1 || pfw_run_describe(job->reporter->run)->aggregated_calls)
        return test;
    return pfw_test_both(job, test, PFW_SAY(job, "floor(start) %% %lld == 0", step));
}

pfw_io_place pfw_io_place_of(pfw_job *job, const char *test)
{
    const char *named = sample(job, pfw_test_both(job, test, "has(file)"));
    double whole_ns = pfw_answer_number(
        job, PFW_ASK(job, {.where = named, .aggregates = "time=sum(dur)"}), "time", 0);
    pfw_io_place busiest;
    pfw_io_place place;

    if (find_place(job, named, "dir", whole_ns, &busiest)) {
        if (!busiest.path ||
            !find_place(
                job,
                pfw_test_both(job, named, PFW_SAY(job, "dir == %s", pfw_quoted(job, busiest.path))),
                "file", whole_ns, &place))
            return busiest;
        place.folder = busiest.path;
        place.is_file = true;
        return place;
    }
    for (size_t depth = count_folders(busiest.path); depth > 0; depth--)
        if (find_place(job, named, PFW_SAY(job, "dir(file, %zu)", depth), whole_ns, &place))
            return place;
    return busiest;
}
