/* Operators push, so a cursor runs its plan on a thread of its own, into a bounded queue. */
#include "exec/cursor.h"

#include <pthread.h>

#include "base/clock.h"
#include "base/parallel.h"
#include "base/table.h"
#include "model/run.h"

enum {
    QUEUE_LENGTH = 32,
    SMALL_BATCH_ROWS = 256, /* joining is serial, so larger ones are better converted apart */
    JOINED_ROWS = 32768,
    POLL_NS = 50 * 1000 * 1000, /* between calls of the run's cancelled */
};

struct pfw_cursor {
    pfw_run *run;
    const pfw_plan *plan;
    pfw_converter converter;
    void **rendered;   /* by worker: converted, and not yet queued */
    pfw_table *joined; /* small batches that are not yet converted, with a pool of their own */
    pthread_t producer;
    bool has_producer;
    pfw_query_stats stats; /* these two are the producer's until it is done */
    pfw_error error;

    void *current; /* these are the reader's */
    bool has_ended;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    pfw_table *header;
    void *queue[QUEUE_LENGTH];
    size_t queued; /* in all */
    size_t taken;
    bool is_done;
    pfw_status status;
};

static void unlock_changed(pfw_cursor *self)
{
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

static pfw_status begin(void *context, const pfw_table *header, pfw_error *error)
{
    pfw_cursor *self = context;
    pfw_table *copy = pfw_table_open(header->texts, header->columns, header->column_count);

    pthread_mutex_lock(&self->lock);
    self->header = copy;
    unlock_changed(self);
    return copy ? PFW_OK : pfw_fail_memory(error);
}

static void release_table(void *converted)
{
    pfw_table *table = converted;

    if (table)
        pfw_texts_close(table->texts);
    pfw_table_close(table);
}

/* The table, which is opened if it is NULL, has a pool of its own. */
static pfw_status append_rows(const pfw_rows *rows, pfw_table **table, pfw_error *error)
{
    if (*table)
        return pfw_rows_append(rows, *table, error);

    pfw_texts *pool = pfw_texts_open();

    *table = pool ? pfw_table_open(pool, rows->columns, rows->column_count) : NULL;
    if (!*table) {
        pfw_texts_close(pool);
        return pfw_fail_memory(error);
    }
    (*table)->first_row = rows->first_row;
    return pfw_rows_append(rows, *table, error);
}

static bool is_to_be_joined(const pfw_cursor *self, const pfw_rows *rows)
{
    return self->converter.joins_small_batches && rows->count < SMALL_BATCH_ROWS;
}

static pfw_status render(void *context, unsigned worker, const pfw_rows *rows, pfw_error *error)
{
    pfw_cursor *self = context;

    self->converter.release(self->rendered[worker]);
    self->rendered[worker] = NULL;
    if (is_to_be_joined(self, rows))
        return PFW_OK;
    return self->converter.convert(self->converter.context, worker, rows, &self->rendered[worker],
                                   error);
}

/* Takes the batch, unless the cursor is stopping. */
static pfw_status enqueue(pfw_cursor *self, void **converted)
{
    pthread_mutex_lock(&self->lock);
    while (self->queued - self->taken == QUEUE_LENGTH && !self->run->is_stopping)
        pthread_cond_wait(&self->changed, &self->lock);

    bool has_room = self->queued - self->taken < QUEUE_LENGTH;

    if (has_room) {
        self->queue[self->queued++ % QUEUE_LENGTH] = *converted;
        *converted = NULL;
    }
    unlock_changed(self);
    return has_room ? PFW_OK : PFW_END;
}

static pfw_status enqueue_joined(pfw_cursor *self, unsigned worker, pfw_error *error)
{
    pfw_arena storage = {0};
    void *converted = NULL;
    pfw_rows rows;

    if (!self->joined)
        return PFW_OK;

    pfw_status status =
        pfw_rows_of_table(&rows, self->joined, 0, self->joined->row_count, &storage, error);

    if (status == PFW_OK)
        status = self->converter.convert(self->converter.context, worker, &rows, &converted, error);
    if (status == PFW_OK)
        status = enqueue(self, &converted);
    self->converter.release(converted);
    release_table(self->joined);
    self->joined = NULL;
    pfw_arena_free(&storage);
    return status;
}

static pfw_status emit(void *context, unsigned worker, const pfw_rows *rows, pfw_error *error)
{
    pfw_cursor *self = context;

    if (is_to_be_joined(self, rows)) {
        PFW_TRY(append_rows(rows, &self->joined, error));
        return self->joined->row_count < JOINED_ROWS ? PFW_OK : enqueue_joined(self, worker, error);
    }
    PFW_TRY(enqueue_joined(self, worker, error));
    return enqueue(self, &self->rendered[worker]);
}

static void *produce(void *context)
{
    pfw_cursor *self = context;
    const pfw_rows_sink sink = {begin, render, emit, self};
    pfw_status status = pfw_plan_stream(self->run, self->plan, &sink, &self->stats, &self->error);

    if (status == PFW_OK)
        status = enqueue_joined(self, 0, &self->error);
    pthread_mutex_lock(&self->lock);
    self->status = status;
    self->is_done = true;
    unlock_changed(self);
    return NULL;
}

static pfw_status start_producer(pfw_cursor *self, pfw_error *error)
{
    self->has_producer = pthread_create(&self->producer, NULL, produce, self) == 0;
    if (self->has_producer)
        return PFW_OK;
    return pfw_fail(error, PFW_NO_MEMORY,
                    "cannot start a thread; raise the limit on processes or on memory");
}

pfw_status pfw_cursor_open_converting(pfw_run *run, const pfw_plan *plan, pfw_converter converter,
                                      pfw_cursor **cursor, pfw_error *error)
{
    *cursor = NULL;
    PFW_TRY(pfw_plan_check(plan, error));

    pfw_cursor *self = malloc(sizeof *self);

    if (!self)
        return pfw_fail_memory(error);
    *self = (pfw_cursor){.run = run,
                         .plan = plan,
                         .converter = converter,
                         .rendered = calloc(run->options.threads, sizeof *self->rendered),
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .changed = PTHREAD_COND_INITIALIZER};

    pfw_status status = self->rendered ? start_producer(self, error) : pfw_fail_memory(error);

    if (status == PFW_OK)
        *cursor = self;
    else
        pfw_cursor_close(self);
    return status;
}

typedef bool condition(const pfw_cursor *self);

static bool has_header(const pfw_cursor *self)
{
    return self->header || self->is_done;
}

static bool has_batch(const pfw_cursor *self)
{
    return self->taken < self->queued || self->is_done;
}

static bool wait_briefly(pfw_cursor *self, condition *is_ready)
{
    struct timespec until;

    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + POLL_NS) / PFW_SECOND_NS;
    until.tv_nsec = (until.tv_nsec + POLL_NS) % PFW_SECOND_NS;

    pthread_mutex_lock(&self->lock);
    if (!is_ready(self))
        pthread_cond_timedwait(&self->changed, &self->lock, &until);

    bool is_met = is_ready(self);

    pthread_mutex_unlock(&self->lock);
    return is_met;
}

static void stop_producer(pfw_cursor *self)
{
    pthread_mutex_lock(&self->lock);
    self->run->is_stopping = true;
    unlock_changed(self);
}

/* Python can look for Ctrl-C only on the reader's thread. */
static pfw_status await(pfw_cursor *self, condition *is_ready, pfw_error *error)
{
    do {
        pfw_status status = pfw_run_check_cancelled(self->run, error);

        if (status != PFW_OK) {
            stop_producer(self);
            return status;
        }
    } while (!wait_briefly(self, is_ready));
    return PFW_OK;
}

static pfw_status outcome(pfw_cursor *self, pfw_error *error)
{
    self->has_ended = self->status == PFW_OK;
    if (self->has_ended)
        return PFW_END;
    *error = self->error;
    return self->status;
}

pfw_status pfw_cursor_header(pfw_cursor *self, const pfw_table **header, pfw_error *error)
{
    PFW_TRY(await(self, has_header, error));
    *header = self->header;
    return *header ? PFW_OK : outcome(self, error);
}

bool pfw_cursor_is_ready(pfw_cursor *self)
{
    pthread_mutex_lock(&self->lock);

    bool is_ready = has_batch(self);

    pthread_mutex_unlock(&self->lock);
    return is_ready;
}

pfw_status pfw_cursor_take(pfw_cursor *self, void **converted, pfw_error *error)
{
    *converted = NULL;
    PFW_TRY(await(self, has_batch, error));

    pthread_mutex_lock(&self->lock);
    if (self->taken < self->queued)
        *converted = self->queue[self->taken++ % QUEUE_LENGTH];
    unlock_changed(self);
    return *converted ? PFW_OK : outcome(self, error);
}

pfw_query_stats pfw_cursor_stats(const pfw_cursor *self)
{
    return self->has_ended ? self->stats : (pfw_query_stats){0};
}

void pfw_cursor_close(pfw_cursor *self)
{
    if (!self)
        return;
    if (self->has_producer) {
        stop_producer(self);
        pthread_join(self->producer, NULL);
        self->run->is_stopping = false;
    }

    while (self->taken < self->queued)
        self->converter.release(self->queue[self->taken++ % QUEUE_LENGTH]);
    for (unsigned worker = 0; self->rendered && worker < self->run->options.threads; worker++)
        self->converter.release(self->rendered[worker]);
    self->converter.release(self->current);
    release_table(self->joined);
    free((void *)self->rendered);
    pfw_table_close(self->header);
    free(self);
}

static pfw_status convert_to_table(void *context, unsigned worker, const pfw_rows *rows,
                                   void **converted, pfw_error *error)
{
    pfw_table *table = NULL;
    pfw_status status = append_rows(rows, &table, error);

    (void)context;
    (void)worker;
    *converted = table;
    return status;
}

pfw_status pfw_cursor_open(pfw_run *run, const pfw_plan *plan, pfw_cursor **cursor,
                           pfw_error *error)
{
    const pfw_converter tables = {.convert = convert_to_table, .release = release_table};

    return pfw_cursor_open_converting(run, plan, tables, cursor, error);
}

pfw_status pfw_cursor_next(pfw_cursor *self, const pfw_table **batch, pfw_error *error)
{
    self->converter.release(self->current);

    pfw_status status = pfw_cursor_take(self, &self->current, error);

    *batch = self->current;
    return status;
}
