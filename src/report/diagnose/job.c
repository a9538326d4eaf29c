#include "report/diagnose/job.h"

pfw_cell pfw_answer_cell(const pfw_table *table, const char *column, size_t row)
{
    return row < table->row_count ? pfw_column_named(table, column)->cells[row] : PFW_MISSING;
}

double pfw_answer_number(const pfw_job *job, const pfw_table *table, const char *column, size_t row)
{
    pfw_cell cell = pfw_answer_cell(table, column, row);

    if (cell == PFW_MISSING)
        return 0;
    return pfw_type_is_real(pfw_column_named(table, column)->type)
               ? pfw_cell_real(cell)
               : pfw_reporter_real(job->reporter, cell);
}

const char *pfw_answer_text(const pfw_table *table, const char *column, size_t row)
{
    pfw_cell cell = pfw_answer_cell(table, column, row);

    return pfw_cell_is_text(cell) ? pfw_texts_get(table->texts, cell).data : NULL;
}

const char *pfw_job_text(const pfw_job *job, pfw_cell cell)
{
    return pfw_cell_is_text(cell) ? pfw_texts_get(job->reporter->texts, cell).data : NULL;
}

void *pfw_for_each_thread(pfw_job *job, size_t size)
{
    void *items = pfw_arena_array(&job->reporter->scratch, job->threads.count + 1, size);

    job->reporter->failed |= !items;
    return items;
}

pfw_job_thread *pfw_job_thread_of(const pfw_job *job, const pfw_table *table, size_t row)
{
    const pfw_cell key[] = {pfw_answer_cell(table, "process", row),
                            pfw_answer_cell(table, "rank", row),
                            pfw_answer_cell(table, "tid", row)};
    uint32_t id = pfw_dictionary_find(&job->thread_ids, (pfw_bytes){(const char *)key, sizeof key});

    return id < job->threads.count ? &job->threads.items[id] : NULL;
}

pfw_job_thread *pfw_job_main_of(const pfw_job *job, pfw_cell rank, pfw_cell process)
{
    pfw_cell key = pfw_rank_key(rank, process);
    uint32_t id = pfw_dictionary_find(&job->owner_ids, PFW_BYTES_OF_VALUE(key));

    return id != PFW_NO_ID && job->mains[id]->is_main ? job->mains[id] : NULL;
}

void pfw_job_blame(const pfw_job *job, const pfw_job_thread *thread, double time_ns)
{
    pfw_job_thread *main = thread ? pfw_job_main_of(job, thread->rank, thread->owner) : NULL;

    if (main)
        main->blamed_ns += time_ns;
}

int64_t pfw_job_shift(const pfw_job *job, pfw_cell host)
{
    for (size_t at = 0; job->skew->skewed_hosts > 0 && at < job->skew->hosts.count; at++)
        if (job->skew->hosts.items[at].host == host && job->skew->hosts.items[at].is_skewed)
            return job->skew->hosts.items[at].shift_ns;
    return 0;
}

double pfw_job_clip(const pfw_job *job, pfw_interval interval)
{
    return (double)pfw_time_inside(&job->windows, interval.begin_ns, interval.end_ns);
}

const char *pfw_job_who(pfw_job *job, const pfw_job_thread *thread)
{
    const char *process = pfw_job_text(job, thread->owner);

    if (thread->rank != PFW_MISSING)
        return PFW_SAY(job, "rank %lld", (long long)thread->rank);
    return process ? PFW_SAY(job, "process %s", process) : "the process";
}

const char *pfw_job_share(pfw_job *job, double time_ns)
{
    return PFW_SAY(job, "%s (%.0f%% of the wall time)", pfw_human_time(time_ns).text,
                   100 * PFW_MIN(time_ns / job->wall_ns, 1));
}

void pfw_job_find(pfw_job *job, pfw_finding finding)
{
    job->reporter->failed |= !PFW_PUSH(job->findings, finding);
}

void pfw_job_checked(pfw_job *job, const char *what)
{
    job->checked = job->checked ? PFW_SAY(job, "%s, %s", job->checked, what) : what;
}

void pfw_job_mention(pfw_job *job, const char *sentence)
{
    job->mentions = job->mentions ? PFW_SAY(job, "%s %s", job->mentions, sentence) : sentence;
}

void pfw_job_unchecked(pfw_job *job, const char *what, const char *reason)
{
    pfw_job_mention(job, PFW_SAY(job, "Not checked for %s, since %s.", what, reason));
}

void pfw_job_remark(pfw_job *job, const char *sentence)
{
    job->remarks = PFW_SAY(job, "%s %s", job->remarks ? job->remarks : "", sentence);
}

void pfw_job_free(pfw_job *job)
{
    free(job->threads.items);
    free(job->findings.items);
    pfw_gpu_usages_free(&job->usages);
    free(job->stalls.items);
    pfw_dictionary_free(&job->thread_ids);
    pfw_dictionary_free(&job->owner_ids);
}
