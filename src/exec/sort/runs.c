#include "exec/sort/runs.h"

#include "base/bulk.h"
#include "base/hash.h"
#include "exec/sort/radix.h"

enum {
    /* Runs on disk that are merged at once. Each has a file open, and a merge reads a page or two
     * of each for every buffer that it fills. */
    FAN_IN = 32,
    PAGES_IN_A_BUFFER = 2 * FAN_IN,
    SMALL_BLOCK_BYTES = 64 << 10,
    HUGE_PAGE_BYTES = 2 << 20,
    WRITE_BYTES = 128 << 10,
    WRITE_GATE = 0,
};

struct pfw_sort_runs {
    pfw_sort_shared *shared;
    pfw_threshold *threshold;
    uint64_t memory_bytes; /* for pages */
    atomic_size_t count;
    atomic_size_t written; /* runs of level 0, ever */

    pthread_mutex_t lock;
    pthread_cond_t filled;
    PFW_ARRAY(pfw_sorted_run *) runs; /* their levels never ascend */
    unsigned filling;
    bool has_failed; /* a run is incomplete, so none may be merged */
    uint64_t row_count;
    PFW_ARRAY(char *) blocks; /* hold the pages of level 0 */
    char *room;               /* in the last */
    size_t room_bytes;
    uint64_t used_bytes;
};

/* A run that a merge is writing. */
typedef struct {
    pfw_sort_runs *owner;
    pfw_sorted_run *run;
} merged_run;

static void close_run(pfw_sorted_run *run)
{
    free(run->pages.items);
    pfw_buffer_free(&run->fences);
    pfw_spool_free(&run->spool);
    free(run);
}

/* Closes the runs from first on, which include all of level 0. */
static void drop_runs(pfw_sort_runs *self, size_t first)
{
    while (self->runs.count > first) {
        pfw_sorted_run *run = self->runs.items[--self->runs.count];

        self->row_count -= run->row_count;
        close_run(run);
    }
    while (self->blocks.count)
        free(self->blocks.items[--self->blocks.count]);
    self->used_bytes = self->room_bytes = 0;
}

pfw_sort_runs *pfw_sort_runs_open(pfw_sort_shared *shared, pfw_threshold *threshold)
{
    pfw_sort_runs *self = malloc(sizeof *self);

    if (self)
        *self = (pfw_sort_runs){.shared = shared,
                                .threshold = threshold,
                                .memory_bytes = shared->execution->memory_bytes / 2,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .filled = PTHREAD_COND_INITIALIZER};
    return self;
}

void pfw_sort_runs_close(pfw_sort_runs *self)
{
    if (!self)
        return;
    drop_runs(self, 0);
    free(self->runs.items);
    free(self->blocks.items);
    free(self);
}

size_t pfw_sort_runs_count(const pfw_sort_runs *self)
{
    return self->count;
}

/* Fewer than a page can hold if rows are long. */
static size_t rows_in_a_page(const pfw_sort_shared *shared, const pfw_sort_buffer *rows)
{
    size_t text_bytes = rows->text_bytes / PFW_MAX(rows->count, 1) + 1;
    size_t fitting = shared->buffer_bytes / PAGES_IN_A_BUFFER / text_bytes;

    return PFW_MIN(PFW_MAX(fitting, 1), (size_t)PFW_PAGE_ROWS);
}

static void order_as_held(pfw_sort_buffer *batch)
{
    for (size_t row = 0; row < batch->count; row++)
        batch->order[row] = row;
}

pfw_status pfw_sort_write_batch(pfw_sort_buffer *batch, pfw_error *error)
{
    order_as_held(batch);
    batch->bytes.length = 0;
    for (size_t first = 0; first < batch->count; first += PFW_PAGE_ROWS)
        PFW_TRY(pfw_page_write(batch, batch->order + first,
                               PFW_MIN(batch->count - first, (size_t)PFW_PAGE_ROWS), false,
                               &batch->bytes, error));
    return PFW_OK;
}

/* Records a page of the rows from first on. */
static pfw_status add_page(pfw_sorted_run *run, pfw_page_place place, pfw_sort_buffer *rows,
                           size_t first, size_t count, pfw_error *error)
{
    place.first_row = run->row_count;
    run->row_count += count;
    if (!PFW_PUSH(run->pages, place))
        return pfw_fail_memory(error);
    return pfw_page_write(rows, rows->order + first, 1, true, &run->fences, error);
}

static pfw_status append_batch(void *context, const pfw_task *task, pfw_sort_buffer *batch,
                               pfw_error *error)
{
    const merged_run *out = context;
    pfw_sorted_run *run = out->run;
    size_t page_rows = rows_in_a_page(out->owner->shared, batch);
    size_t ends[PFW_SORT_BATCH_ROWS] = {0};

    order_as_held(batch);
    batch->bytes.length = 0;
    for (size_t first = 0, page = 0; first < batch->count; first += page_rows) {
        PFW_TRY(pfw_page_write(batch, batch->order + first,
                               PFW_MIN(batch->count - first, page_rows), false, &batch->bytes,
                               error));
        ends[page++] = batch->bytes.length;
    }

    PFW_TRY(pfw_gate_enter(task, WRITE_GATE));
    for (size_t first = 0, page = 0, start = 0; first < batch->count; first += page_rows) {
        pfw_page_place place = {NULL, pfw_spool_length(&run->spool) + start, ends[page] - start, 0};

        PFW_TRY(
            add_page(run, place, batch, first, PFW_MIN(batch->count - first, page_rows), error));
        start = ends[page++];
    }
    PFW_TRY(pfw_spool_append(&run->spool, pfw_buffer_bytes(&batch->bytes), error));
    if (run->row_count == out->owner->shared->limit)
        PFW_TRY(pfw_threshold_set(out->owner->threshold, batch, error));
    pfw_gate_leave(task, WRITE_GATE);
    return PFW_OK;
}

/* Replaces the runs from first on with one, which keeps up to kept_bytes in memory. */
static pfw_status merge_last(pfw_sort_runs *self, size_t first, unsigned level, size_t kept_bytes,
                             pfw_error *error)
{
    merged_run out = {self, calloc(1, sizeof *out.run)};
    pfw_merging merging = {.runs = self->runs.items + first,
                           .run_count = self->runs.count - first,
                           .threads = self->shared->execution->threads,
                           .take = append_batch,
                           .context = &out};

    if (!out.run)
        return pfw_fail_memory(error);
    out.run->level = level;
    out.run->spool.memory_limit = kept_bytes;

    pfw_status status = pfw_sort_merge(self->shared, &merging, error);
    if (status != PFW_OK) {
        close_run(out.run);
        return status;
    }
    drop_runs(self, first);
    self->runs.items[self->runs.count++] = out.run;
    self->row_count += out.run->row_count;
    self->count = self->runs.count;
    return PFW_OK;
}

/* The first of the runs that have the last one's level. */
static size_t first_of_last_level(const pfw_sort_runs *self)
{
    size_t first = self->runs.count - 1;

    while (first && self->runs.items[first - 1]->level == self->runs.items[first]->level)
        first--;
    return first;
}

static pfw_status spill(pfw_sort_runs *self, pfw_error *error)
{
    size_t write_bytes = PFW_MIN(self->memory_bytes / PAGES_IN_A_BUFFER, (size_t)WRITE_BYTES);
    unsigned level = 1;

    do
        PFW_TRY(merge_last(self, first_of_last_level(self), level++, write_bytes, error));
    while (self->runs.count - first_of_last_level(self) >= FAN_IN);
    return PFW_OK;
}

/* As soon as there can be a threshold, and then each time the rows have grown by half. */
static bool is_trim_due(const pfw_sort_runs *self)
{
    uint64_t limit = self->shared->limit;

    return self->row_count >= limit &&
           (!pfw_threshold_is_set(self->threshold) || self->row_count - limit > limit / 2);
}

/* Called with the lock. A merge has all the runs to itself, and uses all the threads. */
static pfw_status merge_if_due(pfw_sort_runs *self, pfw_error *error)
{
    while (!self->has_failed && (is_trim_due(self) || self->used_bytes > self->memory_bytes)) {
        if (self->filling)
            pthread_cond_wait(&self->filled, &self->lock);
        else if (is_trim_due(self))
            return merge_last(self, 0, PFW_MAX(self->runs.items[0]->level, 1),
                              self->memory_bytes / 4, error);
        else
            return spill(self, error);
    }
    return PFW_OK;
}

static pfw_status add_run(pfw_sort_runs *self, pfw_sorted_run **run, pfw_error *error)
{
    PFW_TRY(merge_if_due(self, error));
    if (!PFW_RESERVE(self->runs, self->runs.count + 1) || !(*run = calloc(1, sizeof **run)))
        return pfw_fail_memory(error);
    self->runs.items[self->runs.count++] = *run;
    self->count = self->runs.count;
    self->filling++;
    return PFW_OK;
}

pfw_status pfw_sort_runs_begin(pfw_sort_runs *self, pfw_sorted_run **run, pfw_error *error)
{
    pthread_mutex_lock(&self->lock);
    pfw_status status = add_run(self, run, error);
    pthread_mutex_unlock(&self->lock);
    return status;
}

/* Called with the lock. Small sorts get small blocks, and the rest huge pages. */
static char *take_room(pfw_sort_runs *self, size_t length)
{
    if (length > self->room_bytes) {
        size_t usual =
            self->used_bytes < 2 * SMALL_BLOCK_BYTES ? SMALL_BLOCK_BYTES : HUGE_PAGE_BYTES;
        size_t size = PFW_MAX(length, PFW_MIN(usual, self->memory_bytes));
        char *block = pfw_bulk_array(size, 1);

        if (!block || !PFW_PUSH(self->blocks, block)) {
            free(block);
            return NULL;
        }
        self->room = block;
        self->used_bytes += self->room_bytes;
        self->room_bytes = size;
    }
    self->room += length;
    self->room_bytes -= length;
    self->used_bytes += length;
    return self->room - length;
}

static pfw_status keep_page(pfw_sort_runs *self, pfw_sorted_run *run, pfw_sort_buffer *rows,
                            size_t first, size_t count, pfw_error *error)
{
    rows->bytes.length = 0;
    PFW_TRY(pfw_page_write(rows, rows->order + first, count, false, &rows->bytes, error));

    pthread_mutex_lock(&self->lock);
    char *room = take_room(self, rows->bytes.length);
    pthread_mutex_unlock(&self->lock);
    if (!room)
        return pfw_fail_memory(error);

    memcpy(room, rows->bytes.data, rows->bytes.length);
    return add_page(run, (pfw_page_place){.data = room, .length = rows->bytes.length}, rows, first,
                    count, error);
}

static pfw_status write_run(pfw_sort_runs *self, pfw_sorted_run *run, pfw_sort_buffer *rows,
                            pfw_error *error)
{
    size_t end = PFW_MIN(rows->count, self->shared->limit);
    size_t page_rows = rows_in_a_page(self->shared, rows);
    /* The first pages differ in length. Otherwise runs of like rows would have their fences at
     * the same keys, with a page of every run between one such key and the next. */
    size_t count = 1 + (pfw_scatter(self->written++) >> 32) % page_rows;

    PFW_TRY(pfw_sort_buffer_order(rows, end, error));
    for (size_t first = 0; first < end; first += count, count = page_rows)
        PFW_TRY(keep_page(self, run, rows, first, PFW_MIN(count, end - first), error));
    return PFW_OK;
}

pfw_status pfw_sort_runs_fill(pfw_sort_runs *self, pfw_sorted_run *run, pfw_sort_buffer *rows,
                              pfw_error *error)
{
    pfw_status status = write_run(self, run, rows, error);

    pthread_mutex_lock(&self->lock);
    self->has_failed |= status != PFW_OK;
    self->row_count += run->row_count;
    self->filling--;
    pthread_cond_broadcast(&self->filled);
    if (status == PFW_OK && is_trim_due(self))
        status = merge_if_due(self, error);
    pthread_mutex_unlock(&self->lock);
    return status;
}

pfw_status pfw_sort_runs_merge(pfw_sort_runs *self, pfw_merging merging, pfw_error *error)
{
    merging.runs = self->runs.items;
    merging.run_count = self->runs.count;
    return pfw_sort_merge(self->shared, &merging, error);
}
