#include "report/ranks/stragglers.h"

#include "report/budget/shares.h"
#include "report/diagnose/diagnose.h"
#include "sketch/percentile.h"

static bool is_noticeable(const pfw_table *ranks, size_t row, double time_ns)
{
    return time_ns * 100 >
           (double)pfw_cell_at(ranks, PFW_BUDGET_SPAN, row) * PFW_NOTICEABLE_PERCENT;
}

/* The row's busy time may hold the difference. */
static bool may_be_lag(const pfw_table *ranks, size_t row, double time_ns)
{
    double work_ns = (double)pfw_budget_busy(ranks, row) - time_ns;

    return time_ns > PFW_LEAST_SHARE * (double)pfw_cell_at(ranks, PFW_BUDGET_SPAN, row) ||
           (is_noticeable(ranks, row, time_ns) && time_ns * 100 > PFW_STRAGGLER_PERCENT * work_ns);
}

/* Other is left out, since it only takes up what the named parts leave. */
static bool are_uneven(const pfw_table *ranks)
{
    for (size_t part = PFW_BUDGET_COMPUTE; part < PFW_BUDGET_OTHER; part++) {
        pfw_bounds times_ns = PFW_NO_BOUNDS;

        for (size_t row = 0; row < ranks->row_count; row++) {
            pfw_cell time_ns = pfw_cell_at(ranks, part, row);

            if (pfw_cell_at(ranks, PFW_BUDGET_JOB, row) == PFW_MISSING)
                continue;
            pfw_bounds_add(&times_ns, (pfw_bounds){time_ns, time_ns});
            if (may_be_lag(ranks, row, (double)(times_ns.most - times_ns.least)))
                return true;
        }
    }
    return false;
}

static void take_verdicts(pfw_reporter *reporter, const pfw_table *verdicts, pfw_stragglers *found)
{
    pfw_cell host = PFW_MISSING;

    found->is_one_host = true;
    for (size_t at = 0; at < verdicts->row_count; at++) {
        uint32_t row = pfw_main_threads_row(pfw_budget_threads(reporter),
                                            pfw_cell_at(verdicts, PFW_VERDICT_RUN_DIR, at),
                                            pfw_cell_at(verdicts, PFW_VERDICT_RANK, at),
                                            pfw_cell_at(verdicts, PFW_VERDICT_PROCESS, at));
        pfw_cell slow_host = pfw_cell_at(verdicts, PFW_VERDICT_SLOW_HOST, at);
        bool is_straggler = pfw_cell_at(verdicts, PFW_VERDICT_IS_STRAGGLER, at);

        if (row == PFW_NO_ID || pfw_cell_at(found->ranks, PFW_BUDGET_JOB, row) == PFW_MISSING)
            continue;
        found->verdicts[row] = (pfw_rank_verdict){
            true, is_straggler, .name = pfw_cell_at(verdicts, PFW_VERDICT_NAME, at)};
        found->compared++;
        if (!found->remark)
            found->remark = pfw_answer_text(verdicts, "remark", at);
        if (!is_straggler)
            continue;
        host = found->count++ ? host : slow_host;
        found->is_one_host &= slow_host == host;
    }
    found->is_one_host &= found->count > 1 && host != PFW_MISSING;
}

/* Of the sound ranks of a job or, if it has none, the least of all. spare has room for each row. */
static double usual_ns(const pfw_stragglers *found, pfw_cell job, size_t part, pfw_pair *spare)
{
    int64_t least_ns = INT64_MAX;
    size_t count = 0;

    for (size_t row = 0; row < found->ranks->row_count; row++) {
        if (pfw_cell_at(found->ranks, PFW_BUDGET_JOB, row) != job)
            continue;
        least_ns = PFW_MIN(least_ns, pfw_cell_at(found->ranks, part, row));
        if (!found->verdicts[row].is_straggler)
            spare[count++] = (pfw_pair){.key = pfw_cell_at(found->ranks, part, row), .weight = 1};
    }
    return (double)(count ? pfw_select_rank(spare, count, (count + 1) / 2) : least_ns);
}

/* The rows of a job follow each other, so each median is taken once. */
static void offer_cause(pfw_stragglers *found, size_t part, pfw_pair *spare)
{
    pfw_cell job = PFW_MISSING;
    double median_ns = 0;

    for (size_t row = 0; row < found->ranks->row_count; row++) {
        pfw_rank_verdict *verdict = &found->verdicts[row];

        if (!verdict->is_straggler)
            continue;
        if (job != pfw_cell_at(found->ranks, PFW_BUDGET_JOB, row)) {
            job = pfw_cell_at(found->ranks, PFW_BUDGET_JOB, row);
            median_ns = usual_ns(found, job, part, spare);
        }

        double excess_ns = (double)pfw_cell_at(found->ranks, part, row) - median_ns;

        if (!verdict->cause || excess_ns > verdict->excess_ns) {
            verdict->cause = part;
            verdict->excess_ns = excess_ns;
        }
    }
}

/* Communication is no cause: a straggler has less of it. */
static void find_causes(pfw_stragglers *found, pfw_pair *spare)
{
    static const size_t parts[] = {PFW_BUDGET_OTHER, PFW_BUDGET_COMPUTE, PFW_BUDGET_WAITING,
                                   PFW_BUDGET_CHECKPOINT, PFW_BUDGET_IO};
    const pfw_rank_verdict *verdicts = found->verdicts;

    for (size_t at = 0; at < PFW_COUNT_OF(parts); at++)
        offer_cause(found, parts[at], spare);
    for (size_t row = 0; row < found->ranks->row_count; row++)
        if (verdicts[row].is_straggler &&
            (!verdicts[found->worst].is_straggler ||
             verdicts[row].excess_ns > verdicts[found->worst].excess_ns))
            found->worst = row;
}

pfw_status pfw_stragglers_find(pfw_reporter *reporter, bool only_if_uneven, pfw_stragglers *found,
                               pfw_error *error)
{
    const pfw_table *verdicts;

    *found = (pfw_stragglers){0};
    PFW_TRY(pfw_budget_ranks(reporter, &found->ranks, error));

    size_t count = found->ranks->row_count;
    pfw_pair *spare = pfw_arena_room(&reporter->scratch, count + 1, sizeof *spare);

    found->verdicts = pfw_arena_array(&reporter->scratch, count + 1, sizeof *found->verdicts);
    if (!found->verdicts || !spare)
        return pfw_fail_memory(error);
    if (count < 2 || (only_if_uneven && !are_uneven(found->ranks)))
        return PFW_OK;

    PFW_TRY(pfw_diagnose_ranks(reporter, &verdicts, error));
    take_verdicts(reporter, verdicts, found);
    find_causes(found, spare);
    return PFW_OK;
}

const char *pfw_straggler_describe(pfw_reporter *reporter, const pfw_stragglers *found, size_t row)
{
    const pfw_rank_verdict *verdict = &found->verdicts[row];
    const char *label = pfw_budget_label(reporter, row);
    double own_ns = (double)pfw_cell_at(found->ranks, verdict->cause, row);
    bool is_on_gpu = verdict->cause == PFW_BUDGET_COMPUTE &&
                     pfw_budget_threads(reporter)->rows.items[row].has_gpu &&
                     !(reporter->roles & PFW_ROLES_OF_COMPUTE);

    /* Work and waits that have no role are both other, where they cancel out. */
    if (!is_noticeable(found->ranks, row, verdict->excess_ns) && verdict->name != PFW_MISSING)
        return pfw_reporter_format(reporter, "%s takes longer than the others in %s", label,
                                   pfw_texts_get(reporter->texts, verdict->name).data);
    return pfw_reporter_format(reporter, "%s spends %s on %s, where the median of the others is %s",
                               label, pfw_human_time(own_ns).text,
                               is_on_gpu ? "GPU compute" : pfw_budget_part_name(verdict->cause),
                               pfw_human_time(own_ns - verdict->excess_ns).text);
}
