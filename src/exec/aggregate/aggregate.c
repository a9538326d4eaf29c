/* Each thread fills a table of its own. If those stay small, they are merged into one at the end.
 * A table that outgrows its memory, or whose keys hardly repeat, is emptied into partitions, which
 * are then merged in parallel. */
#include "exec/aggregate.h"

#include <pthread.h>

#include "exec/aggregate/distinct_texts.h"
#include "exec/aggregate/input.h"
#include "exec/aggregate/merge.h"
#include "exec/aggregate/over_time.h"
#include "exec/aggregate/piece.h"

enum {
    CACHED_GROUPS = 1 << 16,
    UNSEARCHED_TABLES = 32,       /* after which a thread tries again whether keys repeat */
    MOST_SERIAL_GROUPS = 1 << 19, /* more are merged in partitions */
    BYTES_WORTH_A_THREAD = 1 << 20,
    TASKS_A_THREAD = 8,
};

typedef struct {
    pfw_group_input input;
    uint64_t rows; /* since its table was emptied */
    unsigned unsearched_tables;
    char padding[PFW_CACHE_LINE];
} worker;

/* All that the operator has taken in. */
typedef struct {
    pfw_group_layout *layout;
    size_t share; /* the memory for each table */
    worker *workers;
    pthread_mutex_t lock;
    pfw_partitions *partitions; /* opened under the lock */
} contents;

typedef struct {
    pfw_operator base;
    contents *held;
    atomic_uint_fast64_t group_count;
    atomic_bool is_unwanted; /* the next operator has had enough */
} aggregate;

static void close_contents(contents *held)
{
    if (!held)
        return;
    for (unsigned at = 0; held->layout && held->workers && at < held->layout->execution->threads;
         at++) {
        pfw_group_input *input = &held->workers[at].input;

        pfw_group_lookup_free(&input->lookup);
        pfw_group_table_close(input->lookup.table);
        pfw_arena_free(&input->scratch);
    }
    pfw_partitions_close(held->partitions);
    pfw_group_layout_close(held->layout);
    pthread_mutex_destroy(&held->lock);
    free(held->workers);
    free(held);
}

/* NULL if memory is short. */
static contents *open_contents(const pfw_execution *execution, pfw_schema input,
                               const pfw_grouping *grouping, bool keeps_lasting)
{
    contents *held = calloc(1, sizeof *held);

    if (!held)
        return NULL;
    pthread_mutex_init(&held->lock, NULL);
    held->layout = pfw_group_layout_open(execution, input, grouping, keeps_lasting);
    held->workers = calloc(execution->threads, sizeof *held->workers);
    if (!held->layout || !held->workers) {
        close_contents(held);
        return NULL;
    }
    held->share = pfw_group_layout_share(held->layout);
    return held;
}

static inline pfw_group_table *table_of(const worker *own)
{
    return own->input.lookup.table;
}

static inline pfw_status open_table(const contents *held, worker *own, pfw_error *error)
{
    if (!table_of(own))
        own->input.lookup.table = pfw_group_table_open(held->layout);
    return table_of(own) ? PFW_OK : pfw_fail_memory(error);
}

static size_t group_count_of(const worker *own)
{
    return table_of(own) ? table_of(own)->groups.count : 0;
}

/* Input */

static pfw_status move_to_partitions(contents *held, worker *own, pfw_error *error)
{
    pthread_mutex_lock(&held->lock);
    if (!held->partitions)
        held->partitions = pfw_partitions_open(0, held->layout->execution->memory_bytes / 4);
    pfw_partitions *partitions = held->partitions;
    pthread_mutex_unlock(&held->lock);

    own->rows = 0;
    pfw_group_lookup_free(&own->input.lookup);
    PFW_TRY(pfw_distinct_texts_drain(table_of(own), error));
    return partitions ? pfw_partitions_take(partitions, table_of(own), error)
                      : pfw_fail_memory(error);
}

static bool hardly_repeats(const worker *own)
{
    return own->rows < group_count_of(own) + group_count_of(own) / 8;
}

static inline pfw_status limit_table(contents *held, worker *own, pfw_error *error)
{
    pfw_group_lookup *lookup = &own->input.lookup;
    bool is_futile = group_count_of(own) >= CACHED_GROUPS && hardly_repeats(own);

    if (!is_futile &&
        pfw_group_table_bytes(lookup->table) + pfw_group_lookup_bytes(lookup) <= held->share)
        return PFW_OK;

    own->unsearched_tables = is_futile ? (own->unsearched_tables + 1) % UNSEARCHED_TABLES : 0;
    lookup->skips_search = own->unsearched_tables > 0;
    PFW_TRY(move_to_partitions(held, own, error));
    lookup->table->texts.skips_search = lookup->skips_search;
    return PFW_OK;
}

static pfw_status push(pfw_operator *base, const pfw_task *task, pfw_batch *batch, pfw_error *error)
{
    contents *held = ((aggregate *)base)->held;
    worker *own = &held->workers[task->worker];

    PFW_TRY(open_table(held, own, error));
    PFW_TRY(pfw_group_input_batch(&own->input, batch, error));
    own->rows += batch->count;
    return limit_table(held, own, error);
}

static pfw_need need(pfw_operator *base, const pfw_part *part)
{
    return pfw_group_input_need(((aggregate *)base)->held->layout, part);
}

static pfw_status take_summary(pfw_operator *base, unsigned at, const pfw_part *part,
                               pfw_error *error)
{
    contents *held = ((aggregate *)base)->held;
    worker *own = &held->workers[at];

    PFW_TRY(open_table(held, own, error));
    PFW_TRY(pfw_group_input_summary(&own->input, part, error));
    own->rows++;
    return limit_table(held, own, error);
}

/* Output */

static pfw_estimates total_estimates(const contents *held)
{
    pfw_estimates total = {0};

    for (unsigned at = 0; at < held->layout->execution->threads; at++)
        pfw_estimates_merge(&total, held->workers[at].input.estimates);
    return total;
}

/* Some of a table's groups, in batches of the same size. */
typedef struct {
    aggregate *self;
    pfw_finished_groups groups; /* count is that of a batch */
} delivery;

static pfw_status deliver_batch(void *context, const pfw_task *task, pfw_error *error)
{
    const delivery *job = context;
    pfw_finished_groups groups = job->groups;

    groups.first = task->item * groups.count;
    groups.count = PFW_MIN(groups.count, groups.table->groups.count - groups.first);
    return pfw_groups_output(&groups, task, &job->self->held->workers[task->worker].input.scratch,
                             error);
}

static size_t batch_count_of(const delivery *job)
{
    return (job->groups.table->groups.count + job->groups.count - 1) / job->groups.count;
}

static pfw_status deliver_table(aggregate *self, pfw_group_table *table, size_t bytes,
                                pfw_error *error)
{
    size_t count = table->groups.count;
    unsigned threads =
        (unsigned)PFW_MIN(self->base.execution->threads, bytes / BYTES_WORTH_A_THREAD + 1);
    size_t batch_groups = threads > 1 ? count / ((size_t)threads * TASKS_A_THREAD) + 1 : count + 1;
    delivery job = {self,
                    {.aggregate = &self->base,
                     .table = table,
                     .count = PFW_MIN(batch_groups, PFW_GROUPS_A_BATCH),
                     .threads = count < threads ? threads : 1}};

    self->group_count = count;
    PFW_TRY(pfw_group_table_flush(table, error));
    return pfw_parallel(threads, batch_count_of(&job), deliver_batch, &job, error);
}

static pfw_status count_logged_texts(const contents *held, worker *largest, pfw_error *error)
{
    unsigned threads = held->layout->execution->threads;
    pfw_group_table **tables =
        (pfw_group_table **)pfw_arena_room(&largest->input.scratch, threads, sizeof *tables);
    size_t count = 0;

    if (!tables)
        return pfw_fail_memory(error);
    tables[count++] = table_of(largest);
    for (const worker *own = held->workers; own < held->workers + threads; own++) {
        if (own != largest && table_of(own))
            tables[count++] = table_of(own);
    }
    return pfw_distinct_texts_count(tables, count, error);
}

static pfw_status merge_tables(aggregate *self, worker *largest, pfw_error *error)
{
    contents *held = self->held;
    size_t bytes = 0;
    pfw_cell no_key = 0;

    PFW_TRY(open_table(held, largest, error));
    for (worker *own = held->workers; own < held->workers + self->base.execution->threads; own++) {
        bytes += table_of(own) ? pfw_group_table_bytes(table_of(own)) : 0;
        if (own != largest && group_count_of(own))
            PFW_TRY(pfw_group_table_merge(table_of(largest), table_of(own), &largest->input.scratch,
                                          error));
    }

    /* With no key there is one group, even of no rows. */
    if (!held->layout->key_count &&
        pfw_key_table_add(&table_of(largest)->groups, &no_key) == PFW_NO_ID)
        return pfw_fail_memory(error);
    pfw_group_table_start_states(table_of(largest));
    PFW_TRY(count_logged_texts(held, largest, error));
    return deliver_table(self, table_of(largest), bytes, error);
}

typedef struct {
    aggregate *self;
    const pfw_task *task;
} partition_task;

static pfw_status deliver_partition(void *context, pfw_sorted_values *const *spilled,
                                    pfw_error *error)
{
    const partition_task *current = context;
    aggregate *self = current->self;
    const pfw_group_table *table = table_of(&self->held->workers[current->task->worker]);
    delivery job = {self, {&self->base, table, 0, PFW_GROUPS_A_BATCH, spilled, 1}};
    pfw_task task = *current->task;
    pfw_status status = PFW_OK;

    self->group_count += table->groups.count;
    if (self->is_unwanted)
        return PFW_OK;
    /* With no key this is the only batch, which an operator that wants order takes as task 0. */
    if (!self->held->layout->key_count)
        status = pfw_parallel(1, 1, deliver_batch, &job, error);
    else
        for (task.item = 0; status == PFW_OK && task.item < batch_count_of(&job); task.item++)
            status = deliver_batch(&job, &task, error);
    if (status == PFW_END)
        self->is_unwanted = true;
    return status == PFW_END ? PFW_OK : status;
}

static pfw_status merge_partition(void *context, const pfw_task *task, pfw_error *error)
{
    aggregate *self = context;
    worker *own = &self->held->workers[task->worker];
    partition_task current = {self, task};

    PFW_TRY(open_table(self->held, own, error));

    pfw_partition_merger merger = {table_of(own), &own->input.scratch, deliver_partition, &current};
    return pfw_partition_merge(&merger, self->held->partitions, task->item, error);
}

static pfw_status empty_table(void *context, const pfw_task *task, pfw_error *error)
{
    contents *held = context;
    worker *own = &held->workers[task->item];

    return group_count_of(own) ? move_to_partitions(held, own, error) : PFW_OK;
}

static pfw_status merge_partitions(aggregate *self, pfw_error *error)
{
    unsigned threads = self->base.execution->threads;

    PFW_TRY(pfw_parallel(threads, threads, empty_table, self->held, error));
    return pfw_parallel(self->held->layout->key_count ? threads : 1, PFW_PARTITION_COUNT,
                        merge_partition, self, error);
}

static pfw_status finish(pfw_operator *base, pfw_error *error)
{
    aggregate *self = (aggregate *)base;
    contents *held = self->held;
    pfw_estimates estimates = total_estimates(held);
    worker *largest = held->workers;
    size_t total = 0;

    for (size_t column = 0; column < base->output.count; column++) {
        if (pfw_column_treatment(held->layout, column, estimates.flags) & PFW_CALLS_ESTIMATED)
            base->output.items[column].is_approximate = true;
    }
    base->execution->stats->left_out += estimates.left_out;
    base->execution->stats->estimated += estimates.estimated;

    for (worker *own = held->workers; own < held->workers + base->execution->threads; own++) {
        total += group_count_of(own);
        largest = group_count_of(own) > group_count_of(largest) ? own : largest;
    }

    pfw_status status = held->partitions || total - group_count_of(largest) > MOST_SERIAL_GROUPS
                            ? merge_partitions(self, error)
                            : merge_tables(self, largest, error);
    base->execution->stats->groups += self->group_count;
    return status == PFW_END ? PFW_OK : status;
}

/* Saving and loading */

typedef struct {
    contents *held;
    pfw_piece_writer writer;
} saving;

static pfw_status save_table(saving *job, pfw_group_table *table, pfw_error *error)
{
    job->writer.table = table;
    PFW_TRY(pfw_distinct_texts_drain(table, error));
    PFW_TRY(pfw_group_table_flush(table, error));
    PFW_TRY(pfw_piece_write_groups(&job->writer, NULL, table->groups.count, error));
    pfw_group_table_clear(table);
    return PFW_OK;
}

/* The pieces of partitions lack their lasting texts, so they go through a table. */
static pfw_status save_piece(void *context, pfw_bytes piece, pfw_error *error)
{
    saving *job = context;
    worker *own = job->held->workers;

    PFW_TRY(pfw_piece_load(piece, table_of(own), &(pfw_estimates){0}, &own->input.scratch, error));
    return pfw_group_table_bytes(table_of(own)) > job->held->share
               ? save_table(job, table_of(own), error)
               : PFW_OK;
}

static pfw_status save_contents(saving *job, pfw_error *error)
{
    contents *held = job->held;

    PFW_TRY(open_table(held, held->workers, error));
    for (size_t at = 0; held->partitions && at < PFW_PARTITION_COUNT; at++)
        PFW_TRY(pfw_partition_read(held->partitions, at, save_piece, job, error));
    for (unsigned at = 0; at < held->layout->execution->threads; at++) {
        if (group_count_of(&held->workers[at]))
            PFW_TRY(save_table(job, table_of(&held->workers[at]), error));
    }
    return pfw_piece_write_estimates(&job->writer, total_estimates(held), error);
}

static pfw_status save(pfw_operator *base, pfw_state_writer *write, void *context, pfw_error *error)
{
    saving job = {((aggregate *)base)->held,
                  {.is_portable = true, .write = write, .context = context}};
    pfw_status status = save_contents(&job, error);

    pfw_buffer_free(&job.writer.out);
    return status;
}

static pfw_status load_into(void *context, pfw_bytes piece, pfw_error *error)
{
    contents *held = context;
    worker *own = held->workers;

    PFW_TRY(open_table(held, own, error));
    PFW_TRY(
        pfw_piece_load(piece, table_of(own), &own->input.estimates, &own->input.scratch, error));
    return pfw_group_table_bytes(table_of(own)) > held->share ? move_to_partitions(held, own, error)
                                                              : PFW_OK;
}

/* A lasting list cannot find the number of a peer's text, so the first load makes all texts the
 * tables' own, by saving and loading what is there. */
static pfw_status load(pfw_operator *base, pfw_bytes piece, pfw_error *error)
{
    aggregate *self = (aggregate *)base;
    const pfw_group_layout *layout = self->held->layout;

    if (layout->keeps_lasting) {
        contents *own_texts =
            open_contents(base->execution, layout->input, layout->grouping, false);
        pfw_status status =
            own_texts ? save(base, load_into, own_texts, error) : pfw_fail_memory(error);

        close_contents(status == PFW_OK ? self->held : own_texts);
        PFW_TRY(status);
        self->held = own_texts;
    }
    return load_into(self->held, piece, error);
}

static void close_aggregate(pfw_operator *base)
{
    if (!base)
        return;
    close_contents(((aggregate *)base)->held);
    free(base->output.items);
    free(base);
}

pfw_plan_column pfw_grouping_column(const pfw_grouping *grouping, pfw_schema input, size_t at)
{
    if (at < grouping->key_count) {
        pfw_plan_column key = input.items[grouping->keys[at].column];

        key.field = NULL;
        return key;
    }

    const pfw_aggregate_call *call = &grouping->calls[at - grouping->key_count];
    pfw_type operand =
        call->column == PFW_NO_COLUMN ? PFW_TYPE_COUNT : input.items[call->column].type;

    return (pfw_plan_column){.name = call->name,
                             .type = pfw_aggregate_type(call->function, operand),
                             .is_approximate = call->is_approximate};
}

static pfw_status open_aggregate(const pfw_execution *execution, pfw_schema input,
                                 const pfw_grouping *grouping, pfw_operator **opened,
                                 pfw_error *error)
{
    static const pfw_operator_methods methods = {.push = push,
                                                 .finish = finish,
                                                 .save = save,
                                                 .load = load,
                                                 .close = close_aggregate,
                                                 .need = need,
                                                 .take_summary = take_summary};
    size_t width = grouping->key_count + grouping->call_count;
    aggregate *self = calloc(1, sizeof *self);

    if (!self)
        return pfw_fail_memory(error);
    self->base = (pfw_operator){.methods = &methods,
                                .execution = execution,
                                .output = {calloc(width + 1, sizeof(pfw_plan_column)), width},
                                .takes_weights = true};
    self->held = open_contents(execution, input, grouping, true);
    if (!self->base.output.items || !self->held) {
        close_aggregate(&self->base);
        return pfw_fail_memory(error);
    }

    for (size_t at = 0; at < width; at++)
        self->base.output.items[at] = pfw_grouping_column(grouping, input, at);
    for (size_t at = 0; at < grouping->call_count; at++)
        self->base.wants_sketches |= grouping->calls[at].is_approximate;
    self->base.totalled_fields = pfw_totalled_fields(self->held->layout);
    *opened = &self->base;
    return PFW_OK;
}

pfw_status pfw_aggregate_open(const pfw_execution *execution, pfw_schema input,
                              const pfw_grouping *grouping, pfw_operator **opened, pfw_error *error)
{
    return pfw_grouping_is_over_time(grouping)
               ? pfw_over_time_open(execution, input, grouping, opened, error)
               : open_aggregate(execution, input, grouping, opened, error);
}
