/* From each group's tallies to the cells of its row. */
#include <math.h>

#include "base/texts.h"
#include "exec/decimals.h"
#include "exec/groups.h"
#include "sketch/percentile.h"

enum {
    WORK_PER_THREAD = 1 << 15, /* groups and ledger entries that are worth a thread */
    TASKS_PER_THREAD = 16,
};

typedef struct {
    const pfw_answer *answer;
    const pfw_groups *groups;
    pfw_gathered *gathered; /* for each tally; empty if it has no ledger */
    pfw_cell *rows;
    size_t groups_per_task;
    unsigned threads_per_task;
} finishing;

/* One aggregate of one group. */
typedef struct {
    const pfw_tally *tally;
    size_t group;
    pfw_pair *pairs; /* its ledger entries, which may be reordered */
    size_t count;
    pfw_type type;
    pfw_texts *texts;
    unsigned threads;
} figure;

static pfw_weighted_cells values_of(const figure *self)
{
    return (pfw_weighted_cells){self->texts, self->pairs, self->count};
}

/* Here and below, false means that memory is short. */
static bool decimal_cell(pfw_texts *texts, pfw_decimal number, pfw_cell *cell)
{
    pfw_buffer text = {0};

    if (pfw_decimal_integer(number, cell))
        return true;
    pfw_decimal_write(&text, number);
    *cell = text.failed ? PFW_MISSING : pfw_texts_add(texts, pfw_buffer_bytes(&text));
    pfw_buffer_free(&text);
    return *cell != PFW_MISSING;
}

static bool wide_cell(pfw_texts *texts, pfw_wide integer, pfw_cell *cell)
{
    *cell = (pfw_cell)integer;
    return (integer >= PFW_LEAST_INTEGER && integer <= INT64_MAX) ||
           decimal_cell(texts, pfw_decimal_of(integer), cell);
}

static pfw_cell real_cell(long double real)
{
    return isfinite((double)real) ? pfw_cell_from_real((double)real) : PFW_MISSING;
}

static bool sum_of(const figure *self, pfw_cell *cell)
{
    pfw_sum total = self->tally->sums.items[self->group];

    if (!self->count)
        return !total.count || wide_cell(self->texts, total.sum, cell);

    pfw_decimal sum = pfw_decimals_sum(values_of(self), total.sum, &total.count);
    return !total.count || decimal_cell(self->texts, sum, cell);
}

static bool mean_of(const figure *self, pfw_cell *cell)
{
    pfw_sum total = self->tally->sums.items[self->group];
    long double sum =
        self->count ? pfw_decimal_real(pfw_decimals_sum(values_of(self), total.sum, &total.count))
                    : (long double)total.sum;

    if (!total.count)
        return true;
    if (pfw_type_is_real(self->type)) {
        *cell = real_cell(sum / total.count);
        return true;
    }

    pfw_wide half_up = total.sum + total.count / 2;
    return wide_cell(self->texts, half_up / total.count - (half_up % total.count < 0), cell);
}

static bool deviation_of(const figure *self, pfw_cell *cell)
{
    long double deviation = 0;

    if (self->tally->keeps == PFW_KEEP_VALUES) {
        if (!pfw_decimals_deviation(values_of(self), &deviation))
            return true;
    } else {
        pfw_sum total = self->tally->sums.items[self->group];

        if (total.count < 2)
            return true;
        deviation =
            sqrtl(pfw_variance(total.count, total.sum, self->tally->squares.items[self->group]));
    }

    if (!pfw_type_is_real(self->type))
        return wide_cell(self->texts, (pfw_wide)(deviation + 0.5L), cell);
    *cell = real_cell(deviation);
    return true;
}

static bool distinct_of(const figure *self, pfw_cell *cell)
{
    if (!pfw_sort_least(self->pairs, self->count, self->count, self->threads))
        return false;
    *cell = 0;
    for (size_t at = 0; at < self->count; at = pfw_pairs_run_end(self->pairs, self->count, at))
        ++*cell;
    return true;
}

static bool percentile_of(const figure *self, uint64_t percentile, pfw_cell *cell)
{
    for (size_t at = 0; self->type == PFW_TYPE_ANY && at < self->count; at++)
        if (pfw_cell_is_text(self->pairs[at].key))
            return pfw_decimals_percentile(values_of(self), percentile, cell);

    if (self->count) {
        uint64_t total = pfw_total_weight(self->pairs, self->count);

        *cell = pfw_select_rank(self->pairs, self->count, pfw_percentile_rank(percentile, total));
    }
    return true;
}

static bool busy_of(const figure *self, pfw_cell *cell)
{
    pfw_intervals set = {self->pairs, self->count, self->count};

    return pfw_intervals_unite(&set, self->threads) &&
           wide_cell(self->texts, pfw_intervals_length(&set), cell);
}

static bool work_out(const figure *self, pfw_aggregate aggregate, pfw_cell *cell)
{
    *cell = PFW_MISSING;
    switch (aggregate.function) {
    case PFW_FUNCTION_COUNT:
        return wide_cell(self->texts, self->tally->calls.items[self->group], cell);
    case PFW_FUNCTION_BUSY:
        return busy_of(self, cell);
    case PFW_FUNCTION_SUM:
        return sum_of(self, cell);
    case PFW_FUNCTION_MEAN:
        return mean_of(self, cell);
    case PFW_FUNCTION_STDDEV:
        return deviation_of(self, cell);
    case PFW_FUNCTION_DISTINCT:
        return distinct_of(self, cell);
    case PFW_FUNCTION_PERCENTILE:
        return percentile_of(self, aggregate.percentile, cell);
    default:
        *cell = self->tally->extremes.items[self->group];
        return true;
    }
}

static bool fill_row(const finishing *job, size_t group)
{
    const pfw_request *request = job->answer->request;
    size_t key_count = request->keys.count;
    pfw_cell *row = job->rows + group * request->columns.count;

    for (size_t key = 0; key < key_count; key++)
        row[key] = job->groups->keys.cells.items[group * key_count + key];

    for (size_t at = 0; at < request->aggregates.count; at++) {
        pfw_aggregate aggregate = request->aggregates.items[at];
        pfw_gathered entries = job->gathered[aggregate.measure];
        figure next = {.tally = &job->groups->tallies[aggregate.measure],
                       .group = group,
                       .type = request->columns.items[key_count + at].type,
                       .texts = job->answer->texts,
                       .threads = job->threads_per_task};

        if (entries.pairs) {
            next.pairs = entries.pairs + entries.starts[group];
            next.count = entries.starts[group + 1] - entries.starts[group];
        }
        if (!work_out(&next, aggregate, &row[key_count + at]))
            return false;
    }
    return true;
}

static pfw_status fill_rows(void *context, const pfw_task *task, pfw_error *error)
{
    const finishing *job = context;
    size_t first = task->item * job->groups_per_task;
    size_t end = PFW_MIN(first + job->groups_per_task, job->groups->keys.count);

    PFW_TRY(pfw_run_check_cancelled(job->answer->run, error));
    for (size_t group = first; group < end; group++)
        if (!fill_row(job, group))
            return pfw_fail_memory(error);
    return PFW_OK;
}

static pfw_status finish(finishing *job, pfw_groups *groups, pfw_error *error)
{
    size_t count = groups->keys.count;
    size_t work = count;

    for (size_t at = 0; at < groups->tally_count; at++) {
        pfw_ledger *ledger = &groups->tallies[at].ledger;

        if (!ledger->newest && !ledger->used_slots && !ledger->failed)
            continue;
        if (!pfw_ledger_gather(ledger, count, &job->gathered[at]))
            return pfw_fail_memory(error);
        work += job->gathered[at].starts[count];
    }

    unsigned threads = (unsigned)PFW_MIN(job->answer->threads, work / WORK_PER_THREAD + 1);

    job->groups_per_task = count / ((size_t)threads * TASKS_PER_THREAD) + 1;
    job->threads_per_task = count < threads ? threads : 1;
    return pfw_parallel(threads, (count + job->groups_per_task - 1) / job->groups_per_task,
                        fill_rows, job, error);
}

pfw_status pfw_groups_finish(const pfw_answer *answer, pfw_groups *groups, pfw_cell *rows,
                             pfw_error *error)
{
    finishing job = {.answer = answer, .groups = groups, .rows = rows};

    job.gathered = calloc(groups->tally_count, sizeof *job.gathered);
    if (!job.gathered)
        return pfw_fail_memory(error);

    pfw_status status = finish(&job, groups, error);
    for (size_t at = 0; at < groups->tally_count; at++) {
        free(job.gathered[at].pairs);
        free(job.gathered[at].starts);
    }
    free(job.gathered);
    return status;
}
