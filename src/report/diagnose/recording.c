/* Faults of the recording, which make every other figure doubtful. */
#include "report/diagnose/rules.h"
#include "report/problems.h"

/* Clocks that NTP keeps differ by less, and that misleads nobody. */
#define LEAST_SKEW_NS 1000000

enum {
    MOST_LISTED_HOSTS = 4,
    LOSS_KINDS = PFW_PROBLEM_KIND_COUNT
};

/* The first of each kind, and their number. */
typedef struct {
    pfw_job *job;
    struct {
        const char *path;
        const char *cause;
        size_t count;
    } kinds[LOSS_KINDS];
} loss_list;

static void note_loss(void *context, const pfw_problem *problem)
{
    loss_list *losses = context;

    if (!pfw_problem_is_loss(problem->kind) || losses->kinds[problem->kind].count++)
        return;
    losses->kinds[problem->kind].path = PFW_SAY(losses->job, "%s", problem->path);
    losses->kinds[problem->kind].cause = problem->kind == PFW_PROBLEM_SKIPPED || !problem->cause
                                             ? "has broken lines"
                                             : PFW_SAY(losses->job, "%s", problem->cause);
}

static const char *describe_more(pfw_job *job, size_t count)
{
    return count > 1
               ? PFW_SAY(job, " (and %s more like it)", pfw_human_count((int64_t)count - 1).text)
               : "";
}

/* The problem's place starts as "rank 1" or "ranks 1-3". */
static const pfw_cell *first_missing_rank(pfw_job *job, const char *place)
{
    pfw_cell *rank = pfw_arena_room(&job->reporter->scratch, 1, sizeof *rank);

    job->reporter->failed |= !rank;
    if (rank)
        *rank = strtoll(place + strcspn(place, " "), NULL, 10);
    return rank;
}

/* False if every process recorded its end. */
static bool add_unended(pfw_job *job, pfw_finding *finding)
{
    pfw_table *unended;

    job->status = pfw_list_unended(job->reporter, &unended, job->error);
    if (job->status != PFW_OK || unended->row_count == 0)
        return false;

    const pfw_job_thread first = {.process = pfw_answer_cell(unended, "process", 0),
                                  .rank = PFW_MISSING};

    finding->what = PFW_SAY(job, "%s There is no end record of %s%s.", finding->what,
                            pfw_job_who(job, &first), describe_more(job, unended->row_count));
    if (!finding->rank && unended->row_count == 1)
        finding->rank = pfw_column_named(unended, "rank")->cells;
    return true;
}

static const char *advice_for(const loss_list *losses)
{
    if (losses->kinds[PFW_PROBLEM_LOST_EVENTS].count)
        return "Give the tracer larger buffers, or record fewer events.";
    if (losses->kinds[PFW_PROBLEM_SKIPPED_RECORDS].count)
        return "Look at the input in that place, and at the program that wrote it.";
    return "See whether the job was killed or still runs, and let each process finalize its "
           "tracer.";
}

static const char *describe_loss(pfw_job *job, size_t kind, const char *path, const char *cause)
{
    if (kind == PFW_PROBLEM_MISSING_RANKS)
        return PFW_SAY(job, "From %s there are %s", path, cause);
    if (kind == PFW_PROBLEM_FAILED)
        return PFW_SAY(job, "Data is missing from %s: %s", path, cause);
    return PFW_SAY(job, "The trace %s %s", path, cause);
}

/* A killed process leaves several of these signs, so together they are one finding. */
void pfw_rule_incomplete(pfw_job *job)
{
    loss_list losses = {.job = job};
    pfw_finding finding = {"incomplete", .what = "The recording is incomplete."};

    pfw_job_checked(job, "lost events");
    pfw_run_problems(job->reporter->run, note_loss, &losses);
    for (size_t kind = LOSS_KINDS; kind-- > 0;) {
        const char *path = losses.kinds[kind].path;
        size_t count = losses.kinds[kind].count;

        if (count == 0)
            continue;
        if (kind == PFW_PROBLEM_MISSING_RANKS)
            finding.rank = first_missing_rank(job, path);
        else if (!finding.file)
            finding.file = path;
        finding.what = PFW_SAY(job, "%s %s%s.", finding.what,
                               describe_loss(job, kind, path, losses.kinds[kind].cause),
                               describe_more(job, count));
    }
    if (!add_unended(job, &finding) && !finding.rank && !finding.file)
        return;
    finding.advice = PFW_SAY(job, "The cause may lie in what is missing. %s", advice_for(&losses));
    finding.command = PFW_COMMAND(
        job,
        {.group_by = "rank,trace", .aggregates = "count,last=max(start)", .sort = "rank,trace"});
    pfw_job_find(job, finding);
}

static void find_skew(pfw_job *job, const pfw_host_skew *host, const char *shifts, size_t others)
{
    const char *name = pfw_job_text(job, host->host);
    const char *reference = pfw_job_text(job, job->skew->reference);

    pfw_job_find(
        job,
        (pfw_finding){
            "clock-skew", .host = name,
            .what = PFW_SAY(
                job, "The clock of %s is %s %s that of %s, by the ends of %zu collectives%s.", name,
                pfw_human_time((double)llabs(host->shift_ns)).text,
                host->shift_ns < 0 ? "ahead of" : "behind", reference, host->collectives,
                others ? PFW_SAY(job, "; %zu more hosts are off", others) : ""),
            .advice = PFW_SAY(job, "Before you compare times across hosts, add %s--align.", shifts),
            .command = PFW_COMMAND(job, {.where = pfw_test_roles(job, PFW_ROLE(COMMUNICATION)),
                                         .group_by = "host",
                                         .aggregates = "count,mean_end=mean(start + dur)",
                                         .sort = "host"})});
}

static bool is_far_off(const pfw_host_skew *host)
{
    return host->is_skewed && llabs(host->shift_ns) >= LEAST_SKEW_NS;
}

void pfw_rule_clock_skew(pfw_job *job)
{
    const pfw_skew *skew = job->skew;
    size_t count = 0;
    size_t listed = 0;

    for (size_t at = 0; at < skew->hosts.count; at++)
        count += is_far_off(&skew->hosts.items[at]);
    if (count == 0 && skew->hosts.count > skew->unknown_hosts)
        pfw_job_checked(job, "clock skew");
    for (size_t at = 0; at < skew->hosts.count && listed < MOST_LISTED_HOSTS; at++) {
        pfw_buffer shift = {0};

        if (!is_far_off(&skew->hosts.items[at]))
            continue;
        pfw_skew_write_shift(&shift, job->reporter->run, &skew->hosts.items[at]);
        listed++;
        find_skew(job, &skew->hosts.items[at],
                  PFW_SAY(job, "--shift %s, or ", pfw_reporter_keep(job->reporter, &shift)),
                  listed == MOST_LISTED_HOSTS ? count - listed : 0);
    }
}
