#include "session.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "base/units.h"
#include "expr/expression.h"

enum {
    CHECK_INTERVAL_NS = 50 * 1000 * 1000 /* taking the GIL can mean waiting 5 ms for it */
};

bool pfw_session_interrupted(void *session)
{
    pfw_session *self = session;

    if (!self->is_cancelled && PyGILState_GetThisThreadState() &&
        pfw_clock_ns() >= self->next_check_ns) {
        PyGILState_STATE gil = PyGILState_Ensure();

        if (PyErr_CheckSignals() != 0)
            self->is_cancelled = true;
        PyGILState_Release(gil);
        self->next_check_ns = pfw_clock_ns() + CHECK_INTERVAL_NS;
    }
    return self->is_cancelled;
}

static void keep_notice(void *session, const char *line)
{
    pfw_buffer_format(&((pfw_session *)session)->notices, "%s\n", line);
}

bool pfw_succeeded(pfw_status status, const pfw_error *error)
{
    PyObject *module;

    if (PyErr_Occurred())
        return false;
    if (status == PFW_OK)
        return true;

    module = PyImport_ImportModule("pfw._errors");
    if (module)
        Py_XDECREF(PyObject_CallMethod(module, "fail", "iiy", status == PFW_USAGE,
                                       status == PFW_NO_MEMORY, error->message));
    Py_XDECREF(module);
    return false;
}

pfw_session *pfw_session_new(void)
{
    pfw_session *session = calloc(1, sizeof *session);

    if (!session) {
        PyErr_NoMemory();
        return NULL;
    }
    session->references = 1;
    session->next_check_ns = pfw_clock_ns() + CHECK_INTERVAL_NS;
    session->options = (pfw_run_options){
        .notice = keep_notice, .cancelled = pfw_session_interrupted, .context = session};
    return session;
}

static void forget_question(pfw_session *session)
{
    pfw_plan_close(session->plan);
    while (session->narrowing.count)
        pfw_selection_close(session->narrowing.items[--session->narrowing.count]);
    session->plan = NULL;
    session->selection = NULL;
}

void pfw_session_release(pfw_session *session)
{
    if (!session || --session->references > 0)
        return;
    pfw_run_close(session->run);
    forget_question(session);
    free((void *)session->narrowing.items);
    pfw_buffer_free(&session->notices);
    pfw_arena_free(&session->storage);
    free(session);
}

/* The strings belong to the tuple; the run copies them. */
static const char **list_paths(pfw_session *session, PyObject *paths)
{
    Py_ssize_t count = PyTuple_Size(paths);
    const char **listed = pfw_arena_array(&session->storage, (size_t)count + 1, sizeof *listed);

    if (!listed)
        PyErr_NoMemory();
    for (Py_ssize_t at = 0; listed && at < count; at++)
        if (!PyArg_Parse(PyTuple_GetItem(paths, at), "y", &listed[at]))
            return NULL;
    return listed;
}

/* 0 for NULL. */
static bool parse_amount(const char *text, pfw_quantity quantity, int64_t least, int64_t *amount)
{
    pfw_error error;

    *amount = 0;
    return !text ||
           pfw_succeeded(pfw_whole_parse(pfw_bytes_of(text), quantity, least, amount, &error),
                         &error);
}

bool pfw_duration_parse(const char *text, int64_t *duration_ns)
{
    return parse_amount(text, PFW_QUANTITY_TIME, 1, duration_ns);
}

bool pfw_count_parse(const char *text, int64_t least, int64_t *count)
{
    return parse_amount(text, PFW_QUANTITY_COUNT, least, count);
}

/* The strings belong to the tuple. */
static bool read_source(PyObject *source, PyObject **paths, pfw_run_options *options)
{
    int no_index, no_refresh, share, may_be_empty;
    const char *threads, *memory;
    int64_t thread_count, memory_bytes;
    pfw_error error;

    if (!PyArg_ParseTuple(source, "O!zypppzzyp", &PyTuple_Type, paths, &threads,
                          &options->index_dir, &no_index, &no_refresh, &share, &memory,
                          &options->phases, &options->shifts, &may_be_empty) ||
        !pfw_count_parse(threads, 1, &thread_count) ||
        !parse_amount(memory, PFW_QUANTITY_SIZE, 1, &memory_bytes))
        return false;
    if (thread_count > PFW_MAX_THREADS)
        return pfw_succeeded(pfw_fail(&error, PFW_USAGE, "%s threads are too many: give 1 to %d",
                                      threads, PFW_MAX_THREADS),
                             &error);

    if (!*options->index_dir)
        options->index_dir = NULL;
    options->threads = (unsigned)thread_count;
    options->no_index = no_index;
    options->no_refresh = no_refresh;
    options->share = share;
    options->may_be_empty = may_be_empty;
    options->memory_bytes = (uint64_t)memory_bytes;
    return true;
}

bool pfw_session_open(pfw_session *session, PyObject *source)
{
    const char **listed;
    PyObject *paths;
    pfw_error error;

    if (!read_source(source, &paths, &session->options) || !(listed = list_paths(session, paths)))
        return false;

    size_t count = (size_t)PyTuple_Size(paths);
    PyThreadState *state = PyEval_SaveThread();
    pfw_status status = pfw_run_open(listed, count, &session->options, &session->run, &error);

    PyEval_RestoreThread(state);
    if (status == PFW_OK)
        session->failed_files = pfw_run_describe(session->run)->failed_files;
    return pfw_succeeded(status, &error);
}

pfw_status pfw_session_outcome(const pfw_session *session, pfw_status status, pfw_error *error)
{
    if ((status == PFW_OK || status == PFW_END) &&
        pfw_run_describe(session->run)->failed_files > session->failed_files)
        return pfw_fail(
            error, PFW_BAD_INPUT,
            "a trace proved damaged or unreadable during the question; ask again to see which");
    return status;
}

static bool add_flags(pfw_session *session, PyObject *flags)
{
    Py_ssize_t count = PyTuple_Size(flags);
    pfw_selection *narrower;
    pfw_error error;

    if (count <= 0)
        return count == 0;
    if (!PFW_RESERVE(session->narrowing, session->narrowing.count + 1))
        return pfw_succeeded(pfw_fail_memory(&error), &error);
    if (!pfw_succeeded(pfw_selection_narrow(session->selection, &narrower, &error), &error))
        return false;
    session->selection = session->narrowing.items[session->narrowing.count++] = narrower;

    for (Py_ssize_t at = 0; at < count; at++) {
        const char *flag, *value = NULL;

        if (!PyArg_ParseTuple(PyTuple_GetItem(flags, at), "s|y", &flag, &value) ||
            !pfw_succeeded(pfw_selection_add(session->selection, flag, value, &error), &error))
            return false;
    }
    return true;
}

/* The strings belong to the tuple. */
static bool read_stage(PyObject *tuple, pfw_stage *stage)
{
    const char *bucket, *limit;
    int keys, approximate;
    int64_t rows;

    if (!PyArg_ParseTuple(tuple, "pzzzzpzzzzz", &keys, &stage->where, &stage->group_by, &bucket,
                          &stage->aggregates, &approximate, &stage->having, &stage->sort, &limit,
                          &stage->per, &stage->fields) ||
        !pfw_count_parse(limit, 0, &rows))
        return false;
    stage->keys = keys;
    stage->approximate = approximate;
    stage->limited = limit != NULL;
    stage->limit = (uint64_t)rows;
    return pfw_duration_parse(bucket, &stage->bucket_ns);
}

bool pfw_session_ask(pfw_session *session, PyObject *question)
{
    PyObject *selections, *listed;
    pfw_error error;

    forget_question(session);
    if (!PyArg_ParseTuple(question, "O!O!", &PyTuple_Type, &selections, &PyTuple_Type, &listed))
        return false;
    for (Py_ssize_t at = 0; at < PyTuple_Size(selections); at++)
        if (!add_flags(session, PyTuple_GetItem(selections, at)))
            return false;

    Py_ssize_t count = PyTuple_Size(listed);
    pfw_stage *stages = pfw_arena_array(&session->storage, (size_t)count + 1, sizeof *stages);

    if (!stages) {
        PyErr_NoMemory();
        return false;
    }
    for (Py_ssize_t at = 0; at < count; at++)
        if (!read_stage(PyTuple_GetItem(listed, at), &stages[at]))
            return false;

    session->plan = pfw_plan_open_stages(session->selection, stages, (size_t)count);
    return pfw_succeeded(pfw_plan_check(session->plan, &error), &error);
}
