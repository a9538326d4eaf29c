#include "session.h"

#include "base/clock.h"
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

/* Above 0, or else 0 for NULL. */
static bool parse_amount(const char *text, pfw_quantity quantity, int64_t *amount)
{
    pfw_error error;

    *amount = 0;
    return !text ||
           pfw_succeeded(pfw_whole_parse(pfw_bytes_of(text), quantity, 1, amount, &error), &error);
}

bool pfw_session_open(pfw_session *session, PyObject *source)
{
    pfw_run_options *options = &session->options;
    int no_index, no_refresh, share, may_be_empty;
    const char *memory;
    int64_t memory_bytes;
    PyObject *paths;
    const char **listed;
    PyThreadState *state;
    pfw_status status;
    pfw_error error;

    if (!PyArg_ParseTuple(source, "O!Iypppzzyp", &PyTuple_Type, &paths, &options->threads,
                          &options->index_dir, &no_index, &no_refresh, &share, &memory,
                          &options->phases, &options->shifts, &may_be_empty) ||
        !parse_amount(memory, PFW_QUANTITY_SIZE, &memory_bytes) ||
        !(listed = list_paths(session, paths)))
        return false;
    if (!*options->index_dir)
        options->index_dir = NULL;
    options->no_index = no_index;
    options->no_refresh = no_refresh;
    options->share = share;
    options->may_be_empty = may_be_empty;
    options->memory_bytes = (uint64_t)memory_bytes;

    size_t count = (size_t)PyTuple_Size(paths);
    state = PyEval_SaveThread();
    status = pfw_run_open(listed, count, options, &session->run, &error);
    PyEval_RestoreThread(state);
    return pfw_succeeded(status, &error);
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

bool pfw_bucket_parse(const char *text, int64_t *bucket_ns)
{
    return parse_amount(text, PFW_QUANTITY_TIME, bucket_ns);
}

/* The strings belong to the tuple. */
static bool read_stage(PyObject *tuple, pfw_stage *stage)
{
    const char *bucket;
    int keys, approximate;
    long long limit;

    if (!PyArg_ParseTuple(tuple, "pzzzzpzzLzz", &keys, &stage->where, &stage->group_by, &bucket,
                          &stage->aggregates, &approximate, &stage->having, &stage->sort, &limit,
                          &stage->per, &stage->fields))
        return false;
    stage->keys = keys;
    stage->approximate = approximate;
    stage->limited = limit >= 0;
    stage->limit = stage->limited ? (uint64_t)limit : 0;
    return pfw_bucket_parse(bucket, &stage->bucket_ns);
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
