/* The fences of all runs are sorted, and every so many of them one is a splitter. The rows between
 * two splitters are a partition: a slice of each run, and in all about one buffer. A partition is
 * radix sorted, which costs less than a heap of runs and needs no other partition.
 *
 * Tasks are batches, not partitions. A task whose rows are not there yet sorts the next partition
 * that nobody has claimed, and waits only if there is no free slot for it. */
#include "exec/sort/merge.h"

#include "exec/sort/radix.h"

enum {
    LEAST_BUFFER_ROWS = 32 << 10,
    MOST_BUFFER_ROWS = 128 << 10,
    BUFFER_ROWS_FOR_A_RUN = 1 << 10,
};

/* Where a partition starts or ends. */
typedef struct {
    size_t fence;         /* a place in the order of fences; their count for the end of all */
    size_t *pages_before; /* for each run, how many of its fences come before that one */
    pfw_sort_value *values;
    size_t run; /* the fence's */
} splitter;

typedef enum {
    SLOT_FREE,
    SLOT_SORTING,
    SLOT_READY,
} slot_state;

typedef struct {
    slot_state state;
    pfw_sort_buffer *rows;
    uint64_t first_row;
    size_t unread;
    splitter start;
    splitter end;
    pfw_page_reader *reader;
    pfw_arena storage;
} partition;

typedef struct {
    pfw_sort_shared *shared;
    const pfw_merging *merging;
    uint64_t row_count;
    pfw_sort_buffer *fences;
    PFW_ARRAY(size_t) run_of_fence;
    pfw_sort_buffer **batches; /* for each worker */
    pfw_arena storage;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    partition *slots;   /* as many as threads */
    splitter claimed;   /* the end of the last partition */
    uint64_t stop_row;  /* the first of the earliest task that has stopped */
    pfw_status failure; /* the first in filling a batch */
    pfw_error error;
} merger;

pfw_sort_buffer *pfw_sort_take_buffer(pfw_sort_shared *shared)
{
    pthread_mutex_lock(&shared->layout.lock);
    pfw_sort_buffer *buffer = shared->idle_buffers;
    if (buffer)
        shared->idle_buffers = buffer->next;
    pthread_mutex_unlock(&shared->layout.lock);
    return buffer ? buffer : pfw_sort_buffer_open(&shared->layout);
}

void pfw_sort_return_buffer(pfw_sort_shared *shared, pfw_sort_buffer *buffer)
{
    if (!buffer)
        return;
    pfw_sort_buffer_clear(buffer);
    pthread_mutex_lock(&shared->layout.lock);
    buffer->next = shared->idle_buffers;
    shared->idle_buffers = buffer;
    pthread_mutex_unlock(&shared->layout.lock);
}

size_t pfw_sort_buffer_row_limit(size_t run_count)
{
    size_t rows = PFW_MAX(run_count * BUFFER_ROWS_FOR_A_RUN, (size_t)LEAST_BUFFER_ROWS);

    return PFW_MIN(rows, (size_t)MOST_BUFFER_ROWS);
}

static pfw_status add_fences(merger *self, size_t run, pfw_page_reader *reader, pfw_error *error)
{
    pfw_wire in = pfw_wire_over(pfw_buffer_bytes(&self->merging->runs[run]->fences));

    while (in.left) {
        pfw_sort_rows rows;
        size_t count;

        PFW_TRY(pfw_page_read(reader, &in, &count, error));
        PFW_TRY(pfw_page_rows(reader, 0, count, &rows, error));
        PFW_TRY(pfw_sort_buffer_append(self->fences, rows, error));
        if (!PFW_PUSH(self->run_of_fence, run))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

static pfw_status sort_fences(merger *self, pfw_error *error)
{
    pfw_page_reader *reader = pfw_page_reader_open(&self->shared->layout);

    self->fences = pfw_sort_buffer_open(&self->shared->layout);
    pfw_status status = reader && self->fences ? PFW_OK : pfw_fail_memory(error);
    for (size_t run = 0; status == PFW_OK && run < self->merging->run_count; run++) {
        status = add_fences(self, run, reader, error);
        self->row_count += self->merging->runs[run]->row_count;
    }
    pfw_page_reader_close(reader);
    return status == PFW_OK ? pfw_sort_buffer_order(self->fences, UINT64_MAX, error) : status;
}

static void copy_splitter(const merger *self, splitter *to)
{
    to->fence = self->claimed.fence;
    memcpy(to->pages_before, self->claimed.pages_before,
           self->merging->run_count * sizeof *to->pages_before);
}

/* Takes fences until their pages would fill a buffer. */
static void claim_partition(merger *self, partition *slot)
{
    size_t row_limit = pfw_sort_buffer_row_limit(self->merging->run_count) / 4 * 3;
    size_t row_bytes = pfw_sort_row_bytes(&self->shared->layout);
    size_t rows = 0;
    size_t bytes = 0;

    slot->state = SLOT_SORTING;
    copy_splitter(self, &slot->start);
    while (self->claimed.fence < self->fences->count && rows < row_limit &&
           bytes + rows * row_bytes < self->shared->buffer_bytes) {
        size_t at = self->run_of_fence.items[(uint32_t)self->fences->order[self->claimed.fence++]];
        const pfw_sorted_run *run = self->merging->runs[at];
        size_t page = self->claimed.pages_before[at]++;

        rows += page + 1 < run->pages.count ? run->pages.items[page + 1].first_row : run->row_count;
        rows -= run->pages.items[page].first_row;
        bytes += run->pages.items[page].length;
    }
    copy_splitter(self, &slot->end);
}

static pfw_status load_splitter(const merger *self, partition *slot, splitter *edge,
                                pfw_error *error)
{
    if (edge->fence == self->fences->count)
        return PFW_OK;

    size_t row = (uint32_t)self->fences->order[edge->fence];
    edge->run = self->run_of_fence.items[row];
    return pfw_sort_key_values(self->fences, row, &slot->storage, edge->values, error);
}

static pfw_status open_page(partition *slot, const pfw_sorted_run *run, size_t page,
                            size_t *row_count, pfw_error *error)
{
    pfw_page_place place = run->pages.items[page];
    pfw_bytes bytes = {place.data, place.length};

    if (!place.data)
        PFW_TRY(pfw_spool_view(&run->spool, place.offset, place.length, &slot->rows->bytes, &bytes,
                               error));

    pfw_wire in = pfw_wire_over(bytes);
    return pfw_page_read(slot->reader, &in, row_count, error);
}

/* A splitter cuts the last page whose fence comes before it. Rows that tie with it come before it
 * if their run does, or if they are on an earlier page of its own run. */
static pfw_status gather_run(const merger *self, partition *slot, size_t at, pfw_error *error)
{
    const pfw_sorted_run *run = self->merging->runs[at];
    const splitter *start = &slot->start;
    const splitter *end = &slot->end;

    for (size_t page = PFW_MAX(start->pages_before[at], 1) - 1; page < end->pages_before[at];
         page++) {
        size_t first_row = 0;
        size_t end_row;
        pfw_sort_rows rows;

        PFW_TRY(open_page(slot, run, page, &end_row, error));
        if (page + 1 == start->pages_before[at]) {
            PFW_TRY(
                pfw_page_search(slot->reader, start->values, at <= start->run, &first_row, error));
            slot->first_row += run->pages.items[page].first_row + first_row;
        }
        if (first_row == end_row)
            continue;
        if (page + 1 == end->pages_before[at] && end->fence < self->fences->count)
            PFW_TRY(pfw_page_search(slot->reader, end->values, at <= end->run, &end_row, error));
        PFW_TRY(pfw_page_rows(slot->reader, first_row, end_row, &rows, error));
        PFW_TRY(pfw_sort_buffer_append(slot->rows, rows, error));
    }
    return PFW_OK;
}

static pfw_status sort_partition(const merger *self, partition *slot, pfw_error *error)
{
    if (!slot->rows) {
        slot->rows = pfw_sort_take_buffer(self->shared);
        slot->reader = pfw_page_reader_open(&self->shared->layout);
    }
    if (!slot->rows || !slot->reader)
        return pfw_fail_memory(error);

    pfw_sort_buffer_clear(slot->rows);
    pfw_arena_clear(&slot->storage);
    slot->first_row = 0;
    PFW_TRY(load_splitter(self, slot, &slot->start, error));
    PFW_TRY(load_splitter(self, slot, &slot->end, error));
    for (size_t run = 0; run < self->merging->run_count; run++)
        PFW_TRY(gather_run(self, slot, run, error));

    slot->unread = slot->rows->count;
    return pfw_sort_buffer_order(slot->rows, self->row_count - slot->first_row, error);
}

static partition *slot_with_row(const merger *self, uint64_t row)
{
    for (unsigned at = 0; at < self->merging->threads; at++) {
        partition *slot = &self->slots[at];

        if (slot->state == SLOT_READY && row - slot->first_row < slot->rows->count)
            return slot;
    }
    return NULL;
}

static partition *slot_to_fill(const merger *self, unsigned worker)
{
    unsigned threads = self->merging->threads;

    for (unsigned at = 0; self->claimed.fence < self->fences->count && at < threads; at++) {
        if (self->slots[(worker + at) % threads].state == SLOT_FREE)
            return &self->slots[(worker + at) % threads];
    }
    return NULL;
}

/* Called with the lock, which it lets go while it sorts or waits. */
static pfw_status await_row(merger *self, unsigned worker, uint64_t row, partition **found,
                            pfw_error *error)
{
    while (!(*found = slot_with_row(self, row))) {
        partition *slot = slot_to_fill(self, worker);

        if (self->failure != PFW_OK || row >= self->stop_row)
            return PFW_END;
        if (!slot) {
            pthread_cond_wait(&self->changed, &self->lock);
            continue;
        }
        claim_partition(self, slot);
        pthread_mutex_unlock(&self->lock);
        pfw_status status = sort_partition(self, slot, error);
        pthread_mutex_lock(&self->lock);
        PFW_TRY(status);
        slot->state = SLOT_READY;
        pthread_cond_broadcast(&self->changed);
    }
    return PFW_OK;
}

/* Adds to the batch what one partition has of the rows from row to end. */
static pfw_status copy_rows(merger *self, unsigned worker, uint64_t row, uint64_t end,
                            pfw_error *error)
{
    partition *slot;

    pthread_mutex_lock(&self->lock);
    pfw_status status = await_row(self, worker, row, &slot, error);
    pthread_mutex_unlock(&self->lock);
    PFW_TRY(status);

    size_t first = row - slot->first_row;
    size_t count = PFW_MIN(end - row, slot->rows->count - first);
    pfw_sort_rows rows = pfw_sort_buffer_rows(slot->rows, slot->rows->order + first, count);
    PFW_TRY(pfw_sort_buffer_append(self->batches[worker], rows, error));

    pthread_mutex_lock(&self->lock);
    slot->unread -= count;
    if (!slot->unread) {
        slot->state = SLOT_FREE;
        pthread_cond_broadcast(&self->changed);
    }
    pthread_mutex_unlock(&self->lock);
    return PFW_OK;
}

static pfw_status fill_batch(merger *self, const pfw_task *task, pfw_error *error)
{
    uint64_t first = (uint64_t)task->item * PFW_SORT_BATCH_ROWS;
    uint64_t end = PFW_MIN(first + PFW_SORT_BATCH_ROWS, self->row_count);

    PFW_TRY(pfw_run_check_cancelled(self->shared->execution->run, error));
    if (!self->batches[task->worker])
        self->batches[task->worker] = pfw_sort_buffer_open(&self->shared->layout);

    pfw_sort_buffer *batch = self->batches[task->worker];
    if (!batch)
        return pfw_fail_memory(error);
    pfw_sort_buffer_clear(batch);
    batch->copies_lasting_texts = self->merging->copies_lasting_texts;
    while (first + batch->count < end)
        PFW_TRY(copy_rows(self, task->worker, first + batch->count, end, error));
    return PFW_OK;
}

/* A task that stops must wake those that wait for rows, since the tasks that would free a slot may
 * never start. If it could not fill its batch, earlier tasks may lack their rows too. They end, and
 * would hide the failure from the team, so it is kept apart. */
static pfw_status run_task(void *context, const pfw_task *task, pfw_error *error)
{
    merger *self = context;
    const pfw_merging *merging = self->merging;
    pfw_status filled = fill_batch(self, task, error);
    pfw_status status = PFW_END;

    if (filled == PFW_OK)
        status = merging->take(merging->context, task, self->batches[task->worker], error);
    if (status == PFW_OK)
        return PFW_OK;

    pthread_mutex_lock(&self->lock);
    self->stop_row = PFW_MIN(self->stop_row, (uint64_t)task->item * PFW_SORT_BATCH_ROWS);
    if (filled != PFW_OK && filled != PFW_END && self->failure == PFW_OK) {
        self->failure = filled;
        self->error = *error;
    }
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    return status;
}

static bool open_splitter(merger *self, splitter *edge)
{
    edge->pages_before =
        pfw_arena_array(&self->storage, self->merging->run_count, sizeof *edge->pages_before);
    edge->values =
        pfw_arena_array(&self->storage, self->shared->layout.key_count, sizeof *edge->values);
    return edge->pages_before && edge->values;
}

static pfw_status open_merger(merger *self, pfw_error *error)
{
    const pfw_merging *merging = self->merging;

    self->batches = pfw_arena_array(&self->storage, merging->threads, sizeof(pfw_sort_buffer *));
    self->slots = pfw_arena_array(&self->storage, merging->threads, sizeof *self->slots);
    bool has_room = self->batches && self->slots && open_splitter(self, &self->claimed);
    for (unsigned at = 0; has_room && at < merging->threads; at++)
        has_room = open_splitter(self, &self->slots[at].start) &&
                   open_splitter(self, &self->slots[at].end);
    if (!has_room)
        return pfw_fail_memory(error);

    PFW_TRY(sort_fences(self, error));
    if (merging->unsorted) {
        partition *only = &self->slots[0];

        only->rows = *merging->unsorted;
        *merging->unsorted = NULL;
        only->state = SLOT_READY;
        self->row_count = only->unread = only->rows->count;
        PFW_TRY(pfw_sort_buffer_order(only->rows, self->shared->limit, error));
    }
    self->row_count = PFW_MIN(self->row_count, self->shared->limit);
    return PFW_OK;
}

static void close_merger(merger *self)
{
    for (unsigned at = 0; self->batches && self->slots && at < self->merging->threads; at++) {
        pfw_sort_buffer_close(self->batches[at]);
        pfw_sort_return_buffer(self->shared, self->slots[at].rows);
        pfw_page_reader_close(self->slots[at].reader);
        pfw_arena_free(&self->slots[at].storage);
    }
    pfw_sort_buffer_close(self->fences);
    free(self->run_of_fence.items);
    pfw_arena_free(&self->storage);
}

pfw_status pfw_sort_merge(pfw_sort_shared *shared, const pfw_merging *merging, pfw_error *error)
{
    merger self = {.shared = shared,
                   .merging = merging,
                   .stop_row = UINT64_MAX,
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .changed = PTHREAD_COND_INITIALIZER};
    pfw_status status = open_merger(&self, error);
    size_t batch_count = (self.row_count + PFW_SORT_BATCH_ROWS - 1) / PFW_SORT_BATCH_ROWS;

    if (status == PFW_OK)
        status = pfw_parallel(merging->threads, batch_count, run_task, &self, error);
    if (status == PFW_END && self.failure != PFW_OK)
        *error = self.error;
    close_merger(&self);
    return status == PFW_END ? self.failure : status;
}
