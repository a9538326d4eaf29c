#include "stream.h"

#include <errno.h>
#include <pthread.h>

#include "batch.h"

#include "base/clock.h"

enum {
    QUEUE_LENGTH = 32,
    PATIENCE_NS = 50 * 1000 * 1000, /* between looks for Ctrl-C */
};

typedef struct {
    pfw_batch_maker maker;
    struct ArrowArray batch; /* rendered, and not yet queued */
} worker_state;

typedef struct {
    pfw_session *session; /* NULL without a producer */
    pthread_t producer;
    pfw_times times;
    PFW_ARRAY(worker_state) workers;
    pfw_query_stats stats;
    pfw_error error;
    const char *last_error;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    pfw_schema schema;
    bool has_schema;
    struct ArrowArray queue[QUEUE_LENGTH];
    size_t queued; /* in all */
    size_t taken;
    bool is_done;
    pfw_status status;
} channel;

static void drop(struct ArrowArray *batch)
{
    if (batch->release)
        batch->release(batch);
}

static void unlock_changed(channel *self)
{
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

static pfw_status begin(void *context, const pfw_table *header, pfw_error *error)
{
    channel *self = context;

    if (!pfw_schema_choose(&self->schema, header, self->times, false))
        return pfw_fail_memory(error);
    pthread_mutex_lock(&self->lock);
    self->has_schema = true;
    unlock_changed(self);
    return PFW_OK;
}

static pfw_status render(void *context, unsigned worker, const pfw_table *batch, pfw_error *error)
{
    channel *self = context;
    worker_state *state = &self->workers.items[worker];

    drop(&state->batch);
    if (!pfw_batch_make(&state->maker, &self->schema, batch, &state->batch))
        return pfw_fail_memory(error);
    return PFW_OK;
}

static pfw_status emit(void *context, unsigned worker, const pfw_table *batch, pfw_error *error)
{
    channel *self = context;
    struct ArrowArray *rendered = &self->workers.items[worker].batch;
    bool has_room;

    (void)batch;
    pthread_mutex_lock(&self->lock);
    while (!(has_room = self->queued - self->taken < QUEUE_LENGTH) && !self->session->is_cancelled)
        pthread_cond_wait(&self->changed, &self->lock);
    if (has_room) {
        self->queue[self->queued++ % QUEUE_LENGTH] = *rendered;
        rendered->release = NULL;
    }
    unlock_changed(self);
    return has_room ? PFW_OK : pfw_fail(error, PFW_CANCELLED, "interrupted");
}

static void *produce(void *context)
{
    channel *self = context;
    const pfw_sink sink = {begin, render, emit, self};
    pfw_status status =
        pfw_query_run(self->session->run, &self->session->query, &sink, &self->stats, &self->error);

    pthread_mutex_lock(&self->lock);
    self->status = status;
    self->is_done = true;
    unlock_changed(self);
    return NULL;
}

/* The consumer's callbacks cannot raise or warn, so these run when Python is next in control. */

static int raise_again(void *exception)
{
    PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_DECREF(exception);
    return -1;
}

static int warn_of_aggregated(uintptr_t left_out, uintptr_t cut)
{
    PyObject *module = PyImport_ImportModule("pfw._errors");
    PyObject *result =
        module ? PyObject_CallMethod(module, "warn_of_aggregated", "KiK",
                                     (unsigned long long)left_out, 0, (unsigned long long)cut)
               : NULL;

    Py_XDECREF(module);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

static int warn_of_left_out(void *calls)
{
    return warn_of_aggregated((uintptr_t)calls, 0);
}

static int warn_of_cut(void *calls)
{
    return warn_of_aggregated(0, (uintptr_t)calls);
}

static void defer_exception(void)
{
    PyObject *type, *exception, *traceback;

    PyErr_Fetch(&type, &exception, &traceback);
    PyErr_NormalizeException(&type, &exception, &traceback);
    if (exception && Py_AddPendingCall(raise_again, exception) != 0)
        Py_DECREF(exception);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
}

typedef bool condition(const channel *self);

static bool has_schema(const channel *self)
{
    return self->has_schema || self->is_done;
}

static bool has_batch(const channel *self)
{
    return self->taken < self->queued || self->is_done;
}

static bool wait_briefly(channel *self, condition *is_ready, long patience_ns)
{
    struct timespec until;
    bool is_met;

    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + patience_ns) / PFW_SECOND_NS;
    until.tv_nsec = (until.tv_nsec + patience_ns) % PFW_SECOND_NS;

    pthread_mutex_lock(&self->lock);
    if (patience_ns && !is_ready(self))
        pthread_cond_timedwait(&self->changed, &self->lock, &until);
    is_met = is_ready(self);
    pthread_mutex_unlock(&self->lock);
    return is_met;
}

static bool wait_until(channel *self, condition *is_ready)
{
    while (!pfw_session_interrupted(self->session))
        if (wait_briefly(self, is_ready, PATIENCE_NS))
            return true;
    return false;
}

/* False if interrupted. A consumer may call from any thread, with the GIL or without. */
static bool await(channel *self, condition *is_ready)
{
    PyGILState_STATE gil;
    PyThreadState *state;
    bool is_met;

    if (!self->session)
        return true;
    if (!PyGILState_GetThisThreadState())
        return wait_until(self, is_ready);
    if (!pfw_session_interrupted(self->session) && wait_briefly(self, is_ready, 0))
        return true;

    gil = PyGILState_Ensure();
    state = PyEval_SaveThread();
    is_met = wait_until(self, is_ready);
    PyEval_RestoreThread(state);
    if (!is_met)
        defer_exception();
    PyGILState_Release(gil);
    return is_met;
}

static int fail(channel *self, int code, const char *message)
{
    self->last_error = message;
    return code;
}

static int outcome(channel *self)
{
    if (self->status == PFW_OK)
        return 0;
    return fail(self, self->status == PFW_NO_MEMORY ? ENOMEM : EIO, self->error.message);
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    channel *self = stream->private_data;

    if (!await(self, has_schema))
        return fail(self, EINTR, "interrupted");
    if (!self->has_schema)
        return outcome(self);
    return pfw_schema_export(&self->schema, out) ? 0 : fail(self, ENOMEM, "out of memory");
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    channel *self = stream->private_data;

    *out = (struct ArrowArray){0};
    if (!await(self, has_batch))
        return fail(self, EINTR, "interrupted");

    pthread_mutex_lock(&self->lock);
    if (self->taken < self->queued)
        *out = self->queue[self->taken++ % QUEUE_LENGTH];
    unlock_changed(self);
    if (out->release)
        return 0;

    if (self->stats.left_out)
        Py_AddPendingCall(warn_of_left_out, (void *)(uintptr_t)self->stats.left_out);
    if (self->stats.cut)
        Py_AddPendingCall(warn_of_cut, (void *)(uintptr_t)self->stats.cut);
    self->stats.left_out = self->stats.cut = 0;
    return outcome(self);
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    return ((channel *)stream->private_data)->last_error;
}

static void release(struct ArrowArrayStream *stream)
{
    channel *self = stream->private_data;

    if (self->session) {
        pthread_mutex_lock(&self->lock);
        self->session->is_cancelled = true;
        unlock_changed(self);
        pthread_join(self->producer, NULL);
        pfw_session_release(self->session);
    }

    while (self->taken < self->queued)
        drop(&self->queue[self->taken++ % QUEUE_LENGTH]);
    for (size_t worker = 0; worker < self->workers.count; worker++) {
        drop(&self->workers.items[worker].batch);
        pfw_batch_maker_free(&self->workers.items[worker].maker);
    }
    free(self->workers.items);
    pfw_arena_free(&self->schema.storage);
    free(self);
    stream->release = NULL;
}

static channel *open_channel(struct ArrowArrayStream *stream, pfw_times times, unsigned workers)
{
    channel *self = malloc(sizeof *self);

    if (!self)
        return NULL;
    *self = (channel){
        .times = times, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, self};
    if (PFW_EXTEND(self->workers, workers))
        return self;
    release(stream);
    return NULL;
}

bool pfw_stream_query(struct ArrowArrayStream *stream, pfw_session *session, pfw_times times)
{
    channel *self = open_channel(stream, times, pfw_run_describe(session->run)->threads);

    if (!self)
        return false;
    self->session = session;
    if (pthread_create(&self->producer, NULL, produce, self) != 0) {
        self->session = NULL;
        release(stream);
        return false;
    }
    session->references++;
    return true;
}

bool pfw_stream_table(struct ArrowArrayStream *stream, const pfw_table *table, pfw_times times)
{
    channel *self = open_channel(stream, times, 1);

    if (!self)
        return false;
    if (!pfw_schema_choose(&self->schema, table, times, true) ||
        !pfw_batch_make(&self->workers.items[0].maker, &self->schema, table, &self->queue[0])) {
        release(stream);
        return false;
    }
    self->queued = 1;
    self->has_schema = self->is_done = true;
    return true;
}
