#include "exec/aggregate/group_values.h"

#include "base/parallel.h"

enum {
    LOG_BYTES_A_THREAD = 1 << 20,
    READS_A_STRIPE = 16, /* threads that share a pass take stripes of the values in turn */
};

void pfw_group_values_rewind(pfw_group_values *self)
{
    self->reads = 0;
    pfw_value_reader_start(&self->reader, self->log, self->group);
}

bool pfw_group_values_next(pfw_group_values *self)
{
    pfw_value_reader *reader = &self->reader;

    do {
        if (!pfw_value_reader_next(reader))
            return false;
    } while (self->share_count > 1 &&
             self->reads++ / READS_A_STRIPE % self->share_count != self->share);

    int64_t factor = pfw_power_of_ten(PFW_MAX(self->scale - reader->values.scale, 0));

    for (size_t at = 0; factor > 1 && at < reader->values.count; at++) {
        pfw_cell cell = reader->values.cells[at];

        if (pfw_cell_is_integer(cell))
            self->overflows |=
                __builtin_mul_overflow(cell, factor, &cell) || !pfw_cell_is_integer(cell);
        reader->cells[at] = cell;
    }
    reader->values.cells = factor > 1 ? reader->cells : reader->values.cells;
    return true;
}

/* Forgets what was found. The two may be the same. */
static void restart(pfw_group_values *self, const pfw_group_values *from, int scale)
{
    const size_t kept = offsetof(pfw_group_values, scale);

    memmove(self, from, kept);
    memset((char *)self + kept, 0, offsetof(pfw_group_values, reader) - kept);
    self->scale = scale;
    self->numbers = PFW_NO_BOUNDS;
    self->texts = PFW_NO_BOUNDS;
}

static pfw_status read_share(void *context, const pfw_task *task, pfw_error *error)
{
    pfw_shared_pass *pass = context;
    const pfw_group_values *whole = pass->whole;
    pfw_group_values share;

    (void)error;
    restart(&share, whole, whole->scale);
    share.share = (unsigned)task->item;
    share.share_count = pass->threads;
    pfw_group_values_rewind(&share);
    pass->read(pass, &share);
    return PFW_OK;
}

void pfw_group_values_pass(pfw_group_values *self,
                           void (*read)(pfw_shared_pass *, pfw_group_values *), void *context)
{
    size_t worthwhile = self->log->slab_bytes / LOG_BYTES_A_THREAD + 1;
    unsigned threads = (unsigned)PFW_MIN(self->threads, worthwhile);
    pfw_shared_pass pass = {read, self, context, threads, PTHREAD_MUTEX_INITIALIZER};
    pfw_error unused;

    /* No share fails. */
    (void)!(threads > 1 ? pfw_parallel(threads, threads, read_share, &pass, &unused)
                        : read_share(&pass, &(pfw_task){0}, &unused));
}

static inline void widen(pfw_bounds *bounds, int64_t value)
{
    bounds->least = PFW_MIN(bounds->least, value);
    bounds->most = PFW_MAX(bounds->most, value);
}

/* Returns the weight of the numbers. */
PFW_VECTORISED static uint64_t measure(const pfw_values *values, pfw_bounds *numbers,
                                       pfw_bounds *texts)
{
    pfw_bounds all = PFW_NO_BOUNDS;
    uint64_t weight = 0;

    for (size_t at = 0; at < values->count; at++) {
        widen(&all, values->cells[at]);
        weight += values->weights[at];
    }
    if (pfw_cell_is_integer(all.least)) {
        pfw_bounds_add(numbers, all);
        return weight;
    }
    for (size_t at = 0; at < values->count; at++) {
        bool is_number = pfw_cell_is_integer(values->cells[at]);

        widen(is_number ? numbers : texts, values->cells[at]);
        weight -= is_number ? 0 : values->weights[at];
    }
    return weight;
}

static void note_values(pfw_group_values *self, const pfw_values *values)
{
    self->weight += measure(values, &self->numbers, &self->texts);
    self->is_gathered = self->share_count == 1 && self->count + values->count <= PFW_MOST_GATHERED;
    for (size_t at = 0; self->is_gathered && at < values->count; at++)
        self->pairs[self->count + at] =
            (pfw_pair){.key = values->cells[at], .weight = values->weights[at]};
    self->count += values->count;
}

/* The context is the greatest scale so far. */
static void survey_share(pfw_shared_pass *pass, pfw_group_values *share)
{
    pfw_group_values *whole = pass->whole;
    int *greatest_scale = pass->context;
    int scale = share->scale;

    while (pfw_group_values_next(share)) {
        scale = PFW_MAX(scale, share->reader.values.scale);
        note_values(share, &share->reader.values);
    }

    pthread_mutex_lock(&pass->lock);
    *greatest_scale = PFW_MAX(*greatest_scale, scale);
    whole->overflows |= share->overflows;
    whole->count += share->count;
    whole->weight += share->weight;
    pfw_bounds_add(&whole->numbers, share->numbers);
    pfw_bounds_add(&whole->texts, share->texts);
    whole->is_gathered = share->is_gathered;
    pthread_mutex_unlock(&pass->lock);
}

/* Starts again at each greater scale that it meets. */
void pfw_group_values_survey(pfw_group_values *self)
{
    int scale = self->log->scale;

    do {
        restart(self, self, scale);
        pfw_group_values_pass(self, survey_share, &scale);
    } while (scale != self->scale);
}
