/* pfw._native: the calls that pfw/_native.pyi declares. Sessions and tables are capsules. */
#include "session.h"

#include "base/table.h"
#include "exec/plan.h"
#include "stream.h"
#include "write/render.h"

#ifdef PFW_WITH_REPORTS
#include "pfw/report.h"
#endif

#define SESSION "pfw.session"
#define TABLE "pfw.table"
#define STREAM "arrow_array_stream"

static void close_session(PyObject *capsule)
{
    pfw_session_release(PyCapsule_GetPointer(capsule, SESSION));
}

static void close_table(PyObject *capsule)
{
    pfw_table_close(PyCapsule_GetPointer(capsule, TABLE));
    pfw_session_release(PyCapsule_GetContext(capsule));
}

static void free_stream(struct ArrowArrayStream *stream)
{
    if (stream && stream->release)
        stream->release(stream);
    free(stream);
}

static void close_stream(PyObject *capsule)
{
    free_stream(PyCapsule_GetPointer(capsule, STREAM));
}

/* Converters for PyArg_ParseTuple. */

static int to_session(PyObject *capsule, void *session)
{
    return (*(pfw_session **)session = PyCapsule_GetPointer(capsule, SESSION)) != NULL;
}

static int to_table(PyObject *capsule, void *table)
{
    return (*(pfw_table **)table = PyCapsule_GetPointer(capsule, TABLE)) != NULL;
}

/* Takes the table, which may be NULL for lack of memory. Its texts keep the session open. */
static PyObject *wrap_table(pfw_table *table, pfw_session *session)
{
    PyObject *capsule = table ? PyCapsule_New(table, TABLE, close_table) : PyErr_NoMemory();

    if (!capsule) {
        pfw_table_close(table);
        return NULL;
    }
    session->references++;
    PyCapsule_SetContext(capsule, session);
    return capsule;
}

static PyObject *wrap_stream(struct ArrowArrayStream *stream, bool is_open)
{
    PyObject *capsule = is_open ? PyCapsule_New(stream, STREAM, close_stream) : PyErr_NoMemory();

    if (!capsule)
        free_stream(stream);
    return capsule;
}

static PyObject *prepare(PyObject *module, PyObject *question)
{
    pfw_session *session = pfw_session_new();
    PyObject *capsule = NULL;

    (void)module;
    if (session && pfw_session_ask(session, question))
        capsule = PyCapsule_New(session, SESSION, close_session);
    if (!capsule)
        pfw_session_release(session);
    return capsule;
}

/* The type of a sum or an argument follows from all its values. */
static PyObject *can_stream(PyObject *module, PyObject *capsule)
{
    pfw_session *session;

    (void)module;
    if (!to_session(capsule, &session))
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
    PyObject *source, *problems;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&O", to_session, &session, &source) ||
        !pfw_session_open(session, source) || !(problems = PyList_New(0)))
        return NULL;

    pfw_run_problems(session->run, list_problem, problems);
    if (PyErr_Occurred()) {
        Py_DECREF(problems);
        return NULL;
    }
    return Py_BuildValue("Ny", problems,
                         pfw_buffer_string(&session->notices) ? session->notices.data : "");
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
    if (!to_session(capsule, &session))
        return NULL;
    facts = pfw_run_describe(session->run);
    return Py_BuildValue("KKKNNN", (unsigned long long)facts->files,
                         (unsigned long long)facts->events, (unsigned long long)facts->counters,
                         time_or_none(facts->origin_ns), time_or_none(facts->first_ns),
                         time_or_none(facts->last_ns));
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
    if (!to_session(capsule, &session))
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
    return to_session(capsule, &session) ? PyBytes_FromString(pfw_run_shifts(session->run)) : NULL;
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
    if (!to_session(capsule, &session))
        return NULL;
    state = PyEval_SaveThread();
    status = pfw_plan_collect(session->run, session->plan, &table, &stats, &error);
    PyEval_RestoreThread(state);

    if (!pfw_succeeded(status, &error)) {
        pfw_table_close(status == PFW_OK ? table : NULL);
        return NULL;
    }
    return Py_BuildValue("NKKK", wrap_table(table, session), (unsigned long long)stats.cut,
                         (unsigned long long)stats.left_out, (unsigned long long)stats.estimated);
}

static PyObject *stream_query(PyObject *module, PyObject *arguments)
{
    struct ArrowArrayStream *stream;
    pfw_session *session;
    int times;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&i", to_session, &session, &times))
        return NULL;
    stream = calloc(1, sizeof *stream);
    return wrap_stream(stream, stream && pfw_stream_query(stream, session, (pfw_times)times));
}

static PyObject *stream_table(PyObject *module, PyObject *arguments)
{
    struct ArrowArrayStream *stream;
    PyThreadState *state;
    pfw_table *table;
    bool is_open;
    int times;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&i", to_table, &table, &times))
        return NULL;
    state = PyEval_SaveThread();
    stream = calloc(1, sizeof *stream);
    is_open = stream && pfw_stream_table(stream, table, (pfw_times)times);
    PyEval_RestoreThread(state);
    return wrap_stream(stream, is_open);
}

static PyObject *count_rows(PyObject *module, PyObject *capsule)
{
    pfw_table *table;

    (void)module;
    return to_table(capsule, &table) ? PyLong_FromSize_t(table->row_count) : NULL;
}

static PyObject *render(PyObject *module, PyObject *arguments)
{
    pfw_style style = {0};
    pfw_buffer text = {0};
    PyObject *result = NULL;
    const char *format;
    Py_ssize_t most_rows;
    pfw_table *table, head;
    pfw_error error;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&sn", to_table, &table, &format, &most_rows) ||
        !pfw_succeeded(pfw_format_named(format, &style.format, &error), &error))
        return NULL;
    head = *table;
    head.row_count = PFW_MIN(head.row_count, (size_t)most_rows);

    if (pfw_succeeded(pfw_render_table(&text, &head, &style, &error), &error))
        result = PyUnicode_DecodeUTF8(text.data, (Py_ssize_t)text.length, "replace");
    pfw_buffer_free(&text);
    return result;
}

#ifdef PFW_WITH_REPORTS

static pfw_table *copy_of(const pfw_table *table)
{
    pfw_table *copy = pfw_table_open(table->texts, table->columns, table->column_count);

    if (copy && pfw_table_append(copy, table))
        return copy;
    pfw_table_close(copy);
    return NULL;
}

static PyObject *unpack_report(const pfw_report *report, pfw_session *session)
{
    PyObject *tables = PyList_New((Py_ssize_t)report->table_count);
    PyObject *notes = PyList_New((Py_ssize_t)report->note_count);

    for (size_t at = 0; !PyErr_Occurred() && at < report->table_count; at++)
        PyList_SetItem(tables, (Py_ssize_t)at,
                       Py_BuildValue("sN", report->tables[at].name,
                                     wrap_table(copy_of(report->tables[at].table), session)));
    for (size_t at = 0; !PyErr_Occurred() && at < report->note_count; at++)
        PyList_SetItem(notes, (Py_ssize_t)at,
                       Py_BuildValue("iy", report->notes[at].kind == PFW_NOTE_WARNING,
                                     report->notes[at].text));

    if (!PyErr_Occurred())
        return Py_BuildValue("NNyi", tables, notes, report->workload, report->has_regressed);
    Py_XDECREF(tables);
    Py_XDECREF(notes);
    return NULL;
}

static bool read_report_options(PyObject *request, pfw_report_options *options)
{
    unsigned long long limit, seed;
    const char *bucket;
    int force;

    if (!PyArg_ParseTuple(request, "sKzzzKzzzzzpzz", &options->name, &limit, &options->field,
                          &bucket, &options->dialect, &seed, &options->from, &options->to,
                          &options->key, &options->from_where, &options->to_where, &force,
                          &options->callers, &options->fail_on))
        return false;
    options->limit = limit;
    options->seed = seed;
    options->force = force;
    return pfw_bucket_parse(bucket, &options->bucket_ns);
}

static PyObject *make_report(pfw_session *session, pfw_report_options options, pfw_run **others,
                             size_t other_count)
{
    pfw_run *other = other_count == 1 && strcmp(options.name, "scaling") != 0 ? others[0] : NULL;
    PyObject *result = NULL;
    pfw_report *made = NULL;
    pfw_error error;

    options.selection = session->selection;
    options.runs = others;
    options.run_count = other ? 0 : other_count;

    PyThreadState *state = PyEval_SaveThread();
    pfw_status status = pfw_report_run(session->run, other, &options, &made, &error);

    PyEval_RestoreThread(state);
    if (pfw_succeeded(status, &error))
        result = unpack_report(made, session);
    pfw_report_close(made);
    return result;
}

static PyObject *report(PyObject *module, PyObject *arguments)
{
    pfw_report_options options = {0};
    pfw_session *session, *other;
    PyObject *request, *sessions;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "OO&O!", &request, to_session, &session, &PyTuple_Type,
                          &sessions) ||
        !read_report_options(request, &options))
        return NULL;

    size_t count = (size_t)PyTuple_Size(sessions);
    pfw_run **others = (pfw_run **)pfw_arena_array(&session->storage, count + 1, sizeof *others);

    if (!others)
        return PyErr_NoMemory();
    for (size_t at = 0; at < count; at++) {
        if (!to_session(PyTuple_GetItem(sessions, (Py_ssize_t)at), &other))
            return NULL;
        others[at] = other->run;
    }
    return make_report(session, options, others, count);
}

#else

static PyObject *report(PyObject *module, PyObject *arguments)
{
    pfw_error error;

    (void)module;
    (void)arguments;
    pfw_succeeded(pfw_fail(&error, PFW_SYSTEM,
                           "this pfw was built without GSL or libyaml, which reports need"),
                  &error);
    return NULL;
}

#endif

static PyMethodDef METHODS[] = {
    {"prepare", prepare, METH_O, NULL},
    {"can_stream", can_stream, METH_O, NULL},
    {"open_run", open_run, METH_VARARGS, NULL},
    {"describe", describe, METH_O, NULL},
    {"align", align, METH_O, NULL},
    {"shifts", shifts, METH_O, NULL},
    {"collect", collect, METH_O, NULL},
    {"stream_query", stream_query, METH_VARARGS, NULL},
    {"stream_table", stream_table, METH_VARARGS, NULL},
    {"count_rows", count_rows, METH_O, NULL},
    {"render", render, METH_VARARGS, NULL},
    {"report", report, METH_VARARGS, NULL},
    {0},
};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "pfw._native",
                                     .m_methods = METHODS};
    PyObject *module = PyModule_Create(&definition);

    if (module && PyModule_AddStringConstant(module, "VERSION", PFW_VERSION) != 0)
        Py_CLEAR(module);
    return module;
}
