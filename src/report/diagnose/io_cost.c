#include "report/diagnose/io_cost.h"

#include "report/diagnose/question.h"

/* Calls that are less of the loading are only a part of why ranks wait for batches. */
#define LEAST_OF_LOADING 0.5

/* A rank is named if the calls take it this many times as long as any other. */
#define ONE_RANK_FACTOR 3

/* A place is named if it has this share of the time: more than one of two equal places has. */
#define MOST_OF_THE_TIME 0.7

/* A folder with more files than this is not searched for one that stands out. */
#define MOST_SEARCHED_FILES 10000

static double life_ns(const pfw_job *job, const pfw_job_thread *thread)
{
    return pfw_job_clip(job, thread->life);
}

static double unexplained_waiting_ns(const pfw_job_thread *loop)
{
    return PFW_MAX(loop->waiting_ns - loop->explained_waiting_ns, 0);
}

/* A worker holds the job up only while its loop waits for it. */
static double exposed_ns(const pfw_job *job, const pfw_job_thread *thread, double time_ns)
{
    if (!thread->serves)
        return time_ns;

    double loading_ns = job->has_workers ? thread->loading_ns : life_ns(job, thread);

    if (loading_ns == 0 || time_ns < LEAST_OF_LOADING * loading_ns)
        return 0;
    return PFW_MIN(time_ns, unexplained_waiting_ns(thread->serves));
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
        double time_ns =
            thread ? exposed_ns(job, thread, pfw_answer_number(job, cost->times, "time", row)) : 0;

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
    return lives_ns > 0 ? sum_ns / PFW_MAX(lives_ns / pfw_job_clip(job, span), 1) : 0;
}

pfw_io_cost pfw_io_cost_bound(pfw_job *job, const pfw_table *times)
{
    pfw_io_cost cost = {.times = times};
    double in_turn_ns = add_up(job, &cost);

    cost.time_ns = PFW_MAX(cost.time_ns, in_turn_ns);
    return cost;
}

/* A loop that loads its own batches is judged as a worker would be. */
static void judge_own_loading(pfw_job *job, pfw_io_cost *cost, const char *test)
{
    const char *inside =
        pfw_test_both(job, pfw_test_within(job, PFW_ROLE(WAIT)), pfw_test_thread(job, cost->worst));
    double inside_ns = pfw_job_busy(job, pfw_test_both(job, test, inside));

    if (inside_ns < cost->time_ns / 2)
        return;
    cost->is_loading = true;
    if (inside_ns < LEAST_OF_LOADING * unexplained_waiting_ns(cost->worst))
        cost->time_ns -= inside_ns;
}

pfw_io_cost pfw_io_cost_of(pfw_job *job, const pfw_table *times, const char *test)
{
    pfw_io_cost cost = {.times = times};
    double in_turn_ns = add_up(job, &cost);

    if (!cost.worst)
        return cost;
    if (in_turn_ns > cost.time_ns && pfw_job_matters(job, in_turn_ns))
        in_turn_ns = PFW_MIN(in_turn_ns, pfw_job_busy(job, test));
    cost.is_in_turn = in_turn_ns > cost.time_ns;
    cost.time_ns = PFW_MAX(cost.time_ns, in_turn_ns);
    cost.is_on_one_rank = !cost.is_in_turn && is_on_one_rank(job, times, cost.worst);
    cost.is_loading = cost.worst->serves != NULL;
    if (pfw_job_matters(job, cost.time_ns) && pfw_job_matters(job, cost.worst->waiting_ns))
        judge_own_loading(job, &cost, test);
    return cost;
}

void pfw_io_cost_explain(pfw_job *job, const pfw_io_cost *cost)
{
    for (size_t row = 0; row < cost->times->row_count; row++) {
        pfw_job_thread *thread = pfw_job_thread_of(job, cost->times, row);
        double time_ns = pfw_answer_number(job, cost->times, "time", row);
        pfw_job_thread *loop = thread && thread->serves ? thread->serves : thread;

        if (!loop)
            continue;
        loop->explained_io_ns += time_ns;

        /* The rest of the loading is mostly the cost of making these calls. */
        if (cost->is_loading && time_ns >= LEAST_OF_LOADING * cost->time_ns)
            loop->explained_waiting_ns = loop->waiting_ns;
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

    *place = (pfw_io_place){key, path, path, .files = pfw_answer_number(job, top, "files", 0)};
    return pfw_answer_number(job, top, "time", 0) >= MOST_OF_THE_TIME * whole_ns;
}

static size_t count_folders(const char *path)
{
    size_t count = 0;

    for (const char *at = path; at && *at; at++)
        count += *at != '/' && (at == path || at[-1] == '/');
    return count;
}

pfw_io_place pfw_io_place_of(pfw_job *job, const char *test)
{
    const char *named = pfw_test_both(job, test, "has(file)");
    double whole_ns = pfw_answer_number(
        job, PFW_ASK(job, {.where = named, .aggregates = "time=sum(dur)"}), "time", 0);
    pfw_io_place busiest;
    pfw_io_place place;

    if (find_place(job, named, "dir", whole_ns, &busiest)) {
        if (!busiest.path || busiest.files > MOST_SEARCHED_FILES ||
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
