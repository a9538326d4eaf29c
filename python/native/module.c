/* pfw._native: opening a run, and answers in memory. */
#include "capsule.h"

#include "exec/keys.h"
#include "exec/plan.h"
#include "exec/recovery.h"
#include "expr/parse.h"
#include "schema.h"
#include "trace/listing.h"

static void close_session(PyObject *capsule)
{
    pfw_session_release(PyCapsule_GetPointer(capsule, PFW_SESSION_CAPSULE));
}

static PyObject *prepare(PyObject *module, PyObject *question)
{
    pfw_session *session = pfw_session_new();
    PyObject *capsule = NULL;

    (void)module;
    if (session && pfw_session_ask(session, question))
        capsule = PyCapsule_New(session, PFW_SESSION_CAPSULE, close_session);
    if (!capsule)
        pfw_session_release(session);
    return capsule;
}

static PyObject *ask(PyObject *module, PyObject *arguments)
{
    pfw_session *session;
    PyObject *question;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&O", pfw_to_session, &session, &question) ||
        !pfw_session_ask(session, question))
        return NULL;
    return Py_NewRef(Py_None);
}

/* The type of a sum or an argument follows from all its values. */
static PyObject *can_stream(PyObject *module, PyObject *capsule)
{
    pfw_session *session;

    (void)module;
    if (!pfw_to_session(capsule, &session))
        return NULL;

    pfw_plan_outline outline = pfw_plan_describe(session->plan);

    return PyBool_FromLong(outline.is_of_events && !outline.has_open_types);
}

static void list_problem(void *list, const pfw_problem *problem)
{
    PyObject *item = PyErr_Occurred()
                         ? NULL
                         : Py_BuildValue("iiyKy", problem->kind == PFW_PROBLEM_FAILED,
                                         pfw_problem_is_loss(problem->kind), problem->path,
                                         (unsigned long long)problem->line, problem->cause);

    if (item)
        PyList_Append(list, item);
    Py_XDECREF(item);
}

static PyObject *open_run(PyObject *module, PyObject *arguments)
{
    pfw_session *session;
    PyObject *source;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&O", pfw_to_session, &session, &source) ||
        !pfw_session_open(session, source))
        return NULL;
    return Py_NewRef(Py_None);
}

/* The run that the tools open where neither a path nor PFW_RUN names one. */
static PyObject *default_path(PyObject *module, PyObject *unused)
{
    pfw_listing listing = {0};
    PyObject *result = NULL;
    pfw_error error;

    (void)module;
    (void)unused;
    if (pfw_succeeded(pfw_listing_open(&listing, NULL, 0, &error), &error))
        result = PyBytes_FromString(listing.folders.items[0].path);
    pfw_listing_close(&listing);
    return result;
}

static PyObject *list_problems(PyObject *module, PyObject *capsule)
{
    pfw_session *session;
    PyObject *problems;

    (void)module;
    if (!pfw_to_session(capsule, &session) || !(problems = PyList_New(0)))
        return NULL;
    pfw_run_problems(session->run, list_problem, problems);
    if (PyErr_Occurred())
        Py_CLEAR(problems);
    return problems;
}

static PyObject *take_notices(PyObject *module, PyObject *capsule)
{
    pfw_session *session;

    (void)module;
    if (!pfw_to_session(capsule, &session))
        return NULL;

    pfw_bytes lines = pfw_buffer_bytes(&session->notices);

    session->notices.length = 0;
    return PyBytes_FromStringAndSize(lines.data, (Py_ssize_t)lines.length);
}

/* Stops the session's work, on whichever thread that is. */
static PyObject *cancel(PyObject *module, PyObject *capsule)
{
    pfw_session *session;

    (void)module;
    if (!pfw_to_session(capsule, &session))
        return NULL;
    session->is_cancelled = true;
    return Py_NewRef(Py_None);
}

static PyObject *time_or_none(int64_t nanoseconds)
{
    return nanoseconds == PFW_MISSING ? Py_NewRef(Py_None) : PyLong_FromLongLong(nanoseconds);
}

static PyObject *describe(PyObject *module, PyObject *capsule)
{
    const pfw_run_facts *facts;
    pfw_session *session;

    (void)module;
    if (!pfw_to_session(capsule, &session))
        return NULL;
    facts = pfw_run_describe(session->run);
    return Py_BuildValue("(KKKNNN)KK", (unsigned long long)facts->files,
                         (unsigned long long)facts->events, (unsigned long long)facts->counters,
                         time_or_none(facts->origin_ns), time_or_none(facts->first_ns),
                         time_or_none(facts->last_ns), (unsigned long long)facts->aggregated_calls,
                         (unsigned long long)facts->stored_bytes);
}

/* The threads, and the bytes of memory or 0. */
static PyObject *limits(PyObject *module, PyObject *capsule)
{
    pfw_session *session;

    (void)module;
    if (!pfw_to_session(capsule, &session))
        return NULL;
    return Py_BuildValue("IK", pfw_run_describe(session->run)->threads,
                         (unsigned long long)session->options.memory_bytes);
}

static PyObject *selects_counters(PyObject *module, PyObject *capsule)
{
    pfw_session *session;

    (void)module;
    if (!pfw_to_session(capsule, &session))
        return NULL;
    return PyBool_FromLong(pfw_selection_counters(session->selection));
}

/* Gives what could not be aligned, or None. */
static PyObject *align(PyObject *module, PyObject *capsule)
{
    pfw_alignment found;
    pfw_session *session;
    PyThreadState *state;
    pfw_status status;
    pfw_error error;

    (void)module;
    if (!pfw_to_session(capsule, &session))
        return NULL;
    state = PyEval_SaveThread();
    status = pfw_run_align(session->run, &found, &error);
    PyEval_RestoreThread(state);
    return pfw_succeeded(status, &error) ? Py_BuildValue("y", found.doubt) : NULL;
}

static PyObject *shifts(PyObject *module, PyObject *capsule)
{
    pfw_session *session;

    (void)module;
    return pfw_to_session(capsule, &session) ? PyBytes_FromString(pfw_run_shifts(session->run))
                                             : NULL;
}

static PyObject *collect(PyObject *module, PyObject *capsule)
{
    pfw_query_stats stats = {0};
    pfw_table *table = NULL;
    pfw_session *session;
    PyThreadState *state;
    pfw_status status;
    pfw_error error;

    (void)module;
    if (!pfw_to_session(capsule, &session))
        return NULL;
    state = PyEval_SaveThread();
    status = pfw_plan_collect(session->run, session->plan, &table, &stats, &error);
    PyEval_RestoreThread(state);

    if (!pfw_succeeded(pfw_session_outcome(session, status, &error), &error)) {
        pfw_table_close(status == PFW_OK ? table : NULL);
        return NULL;
    }
    return Py_BuildValue("NKKK", pfw_wrap_table(table, session), (unsigned long long)stats.cut,
                         (unsigned long long)stats.left_out, (unsigned long long)stats.estimated);
}

typedef struct {
    pfw_run *run;
    pfw_selection *selection;
    pfw_table *table;
} key_search;

static pfw_status find_keys(void *context, pfw_error *error)
{
    key_search *search = context;

    pfw_table_close(search->table);
    return pfw_keys_outline(search->run, search->selection, &search->table, error);
}

static PyObject *outline_keys(PyObject *module, PyObject *capsule)
{
    pfw_session *session;
    pfw_error error;

    (void)module;
    if (!pfw_to_session(capsule, &session))
        return NULL;

    key_search search = {session->run, session->selection, NULL};
    PyThreadState *state = PyEval_SaveThread();
    pfw_status status = pfw_with_recovery(session->run, find_keys, &search, &error);

    PyEval_RestoreThread(state);
    if (pfw_succeeded(status, &error))
        return pfw_wrap_table(search.table, session);
    pfw_table_close(search.table);
    return NULL;
}

static PyObject *count_rows(PyObject *module, PyObject *capsule)
{
    pfw_table *table;

    (void)module;
    return pfw_to_table(capsule, &table) ? PyLong_FromSize_t(table->row_count) : NULL;
}

/* Those that have no operand. */
static PyObject *field_names(PyObject *module, PyObject *unused)
{
    Py_ssize_t count = 0;

    (void)module;
    (void)unused;
    while (pfw_field_name((size_t)count))
        count++;

    PyObject *names = PyTuple_New(count);

    for (Py_ssize_t at = 0; !PyErr_Occurred() && at < count; at++)
        PyTuple_SetItem(names, at, PyUnicode_FromString(pfw_field_name((size_t)at)));
    if (PyErr_Occurred())
        Py_CLEAR(names);
    return names;
}

static PyObject *field_type(PyObject *module, PyObject *text)
{
    const char *name;

    (void)module;
    if (!PyArg_Parse(text, "s", &name))
        return NULL;

    pfw_type type = pfw_type_of_field(name);

    if (pfw_type_is_time(type))
        return PyUnicode_FromString(type == PFW_TYPE_TIMESTAMP ? "timestamp" : "time");
    return PyUnicode_FromString(type == PFW_TYPE_TEXT ? "text" : "integer");
}

static PyMethodDef METHODS[] = {
    {"prepare", prepare, METH_O, NULL},
    {"ask", ask, METH_VARARGS, NULL},
    {"can_stream", can_stream, METH_O, NULL},
    {"open_run", open_run, METH_VARARGS, NULL},
    {"default_path", default_path, METH_NOARGS, NULL},
    {"list_problems", list_problems, METH_O, NULL},
    {"take_notices", take_notices, METH_O, NULL},
    {"cancel", cancel, METH_O, NULL},
    {"describe", describe, METH_O, NULL},
    {"limits", limits, METH_O, NULL},
    {"selects_counters", selects_counters, METH_O, NULL},
    {"align", align, METH_O, NULL},
    {"shifts", shifts, METH_O, NULL},
    {"collect", collect, METH_O, NULL},
    {"outline_keys", outline_keys, METH_O, NULL},
    {"count_rows", count_rows, METH_O, NULL},
    {"field_names", field_names, METH_NOARGS, NULL},
    {"field_type", field_type, METH_O, NULL},
    {0},
};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "pfw._native",
                                     .m_methods = METHODS};
    PyObject *module = PyModule_Create(&definition);

    if (module && (PyModule_AddStringConstant(module, "VERSION", PFW_VERSION) != 0 ||
                   PyModule_AddFunctions(module, PFW_ARROW_METHODS) != 0 ||
                   PyModule_AddFunctions(module, PFW_FOLLOW_METHODS) != 0 ||
                   PyModule_AddFunctions(module, PFW_OUTPUT_METHODS) != 0 ||
                   PyModule_AddFunctions(module, PFW_REPORT_METHODS) != 0))
        Py_CLEAR(module);
    return module;
}
