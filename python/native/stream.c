#include "stream.h"

#include <errno.h>

#include "batch.h"

#include "base/parallel.h"
#include "base/terminal.h"
#include "exec/cursor.h"

typedef struct {
    pfw_batch_maker maker;
    pfw_arrow_schema schema; /* its own, since the reader may not have asked for one yet */
    char apart[PFW_CACHE_LINE];
} worker_state;

/* An Arrow stream over a cursor, or over one batch that is already made. */
typedef struct {
    pfw_session *session; /* these two are NULL for one batch */
    pfw_cursor *cursor;
    struct ArrowArray only_batch;
    pfw_times times;
    const char *formats;
    PFW_ARRAY(worker_state) workers;
    pfw_arrow_schema schema;
    bool has_warned;
    pfw_error error;
    pfw_buffer shown_error;
} reader;

static pfw_status convert(void *context, unsigned worker, const pfw_rows *rows, void **converted,
                          pfw_error *error)
{
    reader *self = context;
    worker_state *own = &self->workers.items[worker];
    const pfw_table header = {.columns = (pfw_column *)rows->columns,
                              .column_count = rows->column_count};

    if (!own->schema.types && !pfw_schema_choose(&own->schema, &header, self->times, self->formats))
        return pfw_fail_memory(error);
    *converted = calloc(1, sizeof(struct ArrowArray));
    if (!*converted)
        return pfw_fail_memory(error);
    return pfw_batch_make(&own->maker, own->schema.types, rows, *converted, error);
}

static void release_batch(void *converted)
{
    struct ArrowArray *batch = converted;

    if (batch && batch->release)
        batch->release(batch);
    free(batch);
}

/* The consumer's callbacks cannot raise or warn, so these run when Python is next in control. */

static int raise_again(void *exception)
{
    PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_DECREF(exception);
    return -1;
}

/* Frees the stats. */
static int warn_of_aggregated(void *stats)
{
    const pfw_query_stats *calls = stats;
    PyObject *module = PyImport_ImportModule("pfw._errors");
    PyObject *result = NULL;

    if (module)
        result = PyObject_CallMethod(
            module, "warn_of_aggregated", "KKK", (unsigned long long)calls->left_out,
            (unsigned long long)calls->estimated, (unsigned long long)calls->cut);
    free(stats);
    Py_XDECREF(module);
    Py_XDECREF(result);
    return result ? 0 : -1;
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

typedef pfw_status cursor_call(reader *self, void *result);

static pfw_status read_header(reader *self, void *header)
{
    return pfw_cursor_header(self->cursor, header, &self->error);
}

static pfw_status read_batch(reader *self, void *batch)
{
    return pfw_cursor_take(self->cursor, batch, &self->error);
}

/* A consumer may call from any thread, with the GIL or without. It is let go of only for a wait. */
static pfw_status call_cursor(reader *self, cursor_call *call, void *result)
{
    if (!PyGILState_GetThisThreadState())
        return call(self, result);

    bool is_ready = pfw_cursor_is_ready(self->cursor);
    pfw_status status = is_ready ? call(self, result) : PFW_OK;

    if (is_ready && status != PFW_CANCELLED)
        return status;

    PyGILState_STATE gil = PyGILState_Ensure();

    if (!is_ready) {
        PyThreadState *state = PyEval_SaveThread();

        status = call(self, result);
        PyEval_RestoreThread(state);
    }
    if (status == PFW_CANCELLED)
        defer_exception();
    PyGILState_Release(gil);
    return status;
}

/* The errno for the consumer. The session keeps a failure, so that Python can raise it as pfw's. */
static int finish_call(reader *self, pfw_status status)
{
    if (status == PFW_OK || status == PFW_END)
        return 0;
    if (self->session) {
        self->session->stream_error = self->error;
        self->session->stream_status = status;
    }
    return status == PFW_CANCELLED ? EINTR : status == PFW_NO_MEMORY ? ENOMEM : EIO;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    reader *self = stream->private_data;
    const pfw_table *header = NULL;

    if (self->cursor) {
        pfw_status status = call_cursor(self, read_header, (void *)&header);

        if (status != PFW_OK)
            return finish_call(self, status);
    }
    if ((header && !pfw_schema_choose(&self->schema, header, self->times, self->formats)) ||
        !pfw_schema_export(&self->schema, out))
        return finish_call(self, pfw_fail_memory(&self->error));
    return 0;
}

static pfw_status warn_once(reader *self)
{
    pfw_query_stats stats = pfw_cursor_stats(self->cursor);

    if (self->has_warned || !(stats.left_out || stats.estimated || stats.cut))
        return PFW_END;

    pfw_query_stats *kept = malloc(sizeof *kept);

    if (!kept)
        return pfw_fail_memory(&self->error);
    *kept = stats;
    self->has_warned = true;
    if (Py_AddPendingCall(warn_of_aggregated, kept) != 0)
        free(kept);
    return PFW_END;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    reader *self = stream->private_data;
    void *batch = NULL;

    *out = self->only_batch;
    self->only_batch = (struct ArrowArray){0};
    if (!self->cursor)
        return 0;

    pfw_status status = call_cursor(self, read_batch, (void *)&batch);

    if (batch)
        *out = *(struct ArrowArray *)batch;
    free(batch);
    if (status == PFW_END)
        status = pfw_session_outcome(self->session, warn_once(self), &self->error);
    return finish_call(self, status);
}

/* Arrow requires UTF-8, and the consumer may print it. */
static const char *get_last_error(struct ArrowArrayStream *stream)
{
    reader *self = stream->private_data;

    self->shown_error.length = 0;
    pfw_terminal_message(&self->shown_error, pfw_bytes_of(self->error.message));
    return pfw_buffer_string(&self->shown_error);
}

static void release(struct ArrowArrayStream *stream)
{
    reader *self = stream->private_data;

    pfw_cursor_close(self->cursor);
    pfw_session_release(self->session);
    if (self->only_batch.release)
        self->only_batch.release(&self->only_batch);

    for (size_t worker = 0; worker < self->workers.count; worker++) {
        pfw_batch_maker_free(&self->workers.items[worker].maker);
        pfw_arena_free(&self->workers.items[worker].schema.storage);
    }
    free(self->workers.items);
    pfw_arena_free(&self->schema.storage);
    pfw_buffer_free(&self->shown_error);
    free(self);
    stream->release = NULL;
}

/* NULL if memory is short. Even then, the stream is to be released if it can be. */
static reader *open_reader(struct ArrowArrayStream *stream, pfw_times times, unsigned workers)
{
    reader *self = calloc(1, sizeof *self);

    if (!self)
        return NULL;
    self->times = times;
    *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, self};
    return PFW_EXTEND(self->workers, workers) ? self : NULL;
}

bool pfw_stream_query(struct ArrowArrayStream *stream, pfw_session *session, pfw_times times,
                      const char *formats)
{
    reader *self = open_reader(stream, times, pfw_run_describe(session->run)->threads);

    if (!self || !(self->formats = pfw_arena_copy(&self->schema.storage, pfw_bytes_of(formats))))
        return false;
    self->session = session;
    session->references++;
    return pfw_cursor_open_converting(
               session->run, session->plan,
               (pfw_converter){convert, release_batch, self, .joins_small_batches = true},
               &self->cursor, &self->error) == PFW_OK;
}

bool pfw_stream_table(struct ArrowArrayStream *stream, const pfw_table *table, pfw_times times)
{
    reader *self = open_reader(stream, times, 1);
    pfw_rows rows;

    return self && pfw_schema_choose(&self->schema, table, times, NULL) &&
           pfw_rows_of_table(&rows, table, 0, table->row_count, &self->schema.storage,
                             &self->error) == PFW_OK &&
           pfw_batch_make(&self->workers.items[0].maker, self->schema.types, &rows,
                          &self->only_batch, &self->error) == PFW_OK;
}
