#include "report/diagnose/references.h"

#include "sketch/percentile.h"

/* The fast are a measure from one in so many ranks, or hosts. Fewer more likely have less to do. */
#define FAST_ONE_IN 3

/* Nor are whole hosts with fewer of the ranks, as one that runs only a server. */
#define HOSTS_RANKS_ONE_IN 8

/* A rank with less of the median rank's work has another task, as a coordinator does. */
#define LEAST_WORK_SHARE 0.25

void pfw_refer_to_all(pfw_job *job)
{
    for (size_t at = 0; at < job->threads.count; at++)
        job->threads.items[at].is_reference = job->threads.items[at].is_main;
    job->reference_count = job->main_count;
}

double pfw_median_of_references(pfw_job *job, const double *times_ns)
{
    pfw_pair *times = pfw_for_each_thread(job, sizeof *times);
    size_t count = 0;

    for (size_t at = 0; times && at < job->threads.count; at++)
        if (job->threads.items[at].is_reference)
            times[count++] =
                (pfw_pair){.key = (int64_t)PFW_MIN(PFW_MAX(times_ns[at], 0), 0x1p62), .weight = 1};
    return count ? (double)pfw_select_rank(times, count, (count + 1) / 2) : 0;
}

/* Whether the references are all the ranks of some hosts, and those are enough. */
static bool are_whole_hosts(pfw_job *job)
{
    pfw_dictionary hosts = {0};
    pfw_dictionary speeds = {0}; /* pairs of a host and whether a rank of it is fast */
    size_t fast_hosts = 0;

    for (size_t at = 0; at < job->threads.count; at++) {
        const pfw_job_thread *thread = &job->threads.items[at];
        const pfw_cell key[] = {thread->host, thread->is_reference};
        size_t known = hosts.keys.count;

        if (!thread->is_main)
            continue;
        job->reporter->failed |= pfw_number_cells(&hosts, key, 1) == PFW_NO_ID ||
                                 pfw_number_cells(&speeds, key, 2) == PFW_NO_ID;
        fast_hosts += hosts.keys.count > known && thread->is_reference;
    }

    bool are_whole =
        speeds.keys.count == hosts.keys.count && FAST_ONE_IN * fast_hosts >= hosts.keys.count;

    pfw_dictionary_free(&hosts);
    pfw_dictionary_free(&speeds);
    return are_whole;
}

/* Rank 0 often coordinates, and takes less of the work for that. */
static bool are_enough(pfw_job *job, const pfw_job_thread *fastest)
{
    size_t count = job->reference_count;

    if (count == 1 && fastest->rank == 0)
        return false;
    return FAST_ONE_IN * count >= job->main_count ||
           (HOSTS_RANKS_ONE_IN * count >= job->main_count && are_whole_hosts(job));
}

static void remark_on_fastest(pfw_job *job, pfw_job_thread *fastest, double own_ns, double usual_ns)
{
    if (!job->uneven_work)
        job->uneven_work = PFW_SAY(
            job,
            "The work of %s takes %s, against %s for the median %s. Either it has less to do, "
            "or most of the others are slow.",
            pfw_job_who(job, fastest), pfw_human_time(own_ns).text, pfw_human_time(usual_ns).text,
            pfw_job_owner(job));
}

bool pfw_refer_to_fast(pfw_job *job, const double *work_ns)
{
    size_t fastest = SIZE_MAX;

    pfw_refer_to_all(job);

    double usual_ns = pfw_median_of_references(job, work_ns);

    for (size_t at = 0; at < job->threads.count; at++) {
        pfw_job_thread *thread = &job->threads.items[at];
        double gap_ns = usual_ns - work_ns[at];

        thread->is_reference &= gap_ns > PFW_STRAGGLER_SHARE * work_ns[at] &&
                                pfw_job_matters(job, gap_ns) &&
                                work_ns[at] >= LEAST_WORK_SHARE * usual_ns;
        job->reference_count -= thread->is_main && !thread->is_reference;
        if (thread->is_reference && (fastest == SIZE_MAX || work_ns[at] < work_ns[fastest]))
            fastest = at;
    }
    if (fastest != SIZE_MAX) {
        remark_on_fastest(job, &job->threads.items[fastest], work_ns[fastest], usual_ns);
        if (are_enough(job, &job->threads.items[fastest]))
            return true;
    }
    pfw_refer_to_all(job);
    return false;
}
