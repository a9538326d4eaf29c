/* pfw._native: reports. */
#include "capsule.h"

#ifdef PFW_WITH_REPORTS

#include "base/table.h"
#include "report/kinds.h"
#include "report/write.h"

#define REPORT "pfw.report"

static void close_report(PyObject *capsule)
{
    pfw_report_close(PyCapsule_GetPointer(capsule, REPORT));
    pfw_capsule_release(capsule);
}

static pfw_table *copy_of(const pfw_table *table)
{
    pfw_table *copy = pfw_table_open(table->texts, table->columns, table->column_count);

    if (copy && pfw_table_append(copy, table))
        return copy;
    pfw_table_close(copy);
    return NULL;
}

static PyObject *unpack_report(PyObject *capsule, const pfw_report *report, pfw_session *session)
{
    PyObject *tables = PyList_New((Py_ssize_t)report->table_count);
    PyObject *notes = PyList_New((Py_ssize_t)report->note_count);

    for (size_t at = 0; !PyErr_Occurred() && at < report->table_count; at++)
        PyList_SetItem(tables, (Py_ssize_t)at,
                       Py_BuildValue("sN", report->tables[at].name,
                                     pfw_wrap_table(copy_of(report->tables[at].table), session)));
    for (size_t at = 0; !PyErr_Occurred() && at < report->note_count; at++)
        PyList_SetItem(notes, (Py_ssize_t)at,
                       Py_BuildValue("iy", (int)report->notes[at].kind, report->notes[at].text));

    if (!PyErr_Occurred())
        return Py_BuildValue("ONNyi", capsule, tables, notes, report->workload,
                             report->has_regressed);
    Py_XDECREF(tables);
    Py_XDECREF(notes);
    return NULL;
}

/* The names of the options that only some reports take, and whether each is a flag. */
static PyObject *report_options(PyObject *module, PyObject *unused)
{
    PyObject *names = PyDict_New();
    const pfw_report_option *option;

    (void)module, (void)unused;
    for (size_t at = 0; names && (option = pfw_report_option_at(at)); at++)
        if (PyDict_SetItemString(names, option->name, option->value_name ? Py_False : Py_True) != 0)
            Py_CLEAR(names);
    return names;
}

/* The strings belong to the request. */
static bool read_report_options(PyObject *request, pfw_report_options *options)
{
    const pfw_report_option *option;
    const char *limit, *folder;
    int64_t rows;
    PyObject *own;
    pfw_error error;
    int force;

    if (!PyArg_ParseTuple(request, "szpyO!", &options->name, &limit, &force, &folder, &PyDict_Type,
                          &own) ||
        !pfw_count_parse(limit, 1, &rows))
        return false;
    options->limit = (uint64_t)rows;
    options->force = force;
    options->folder = *folder ? folder : NULL;

    for (size_t at = 0; (option = pfw_report_option_at(at)); at++) {
        PyObject *value = PyDict_GetItemString(own, option->name);
        const char *text;

        if (value && (!PyArg_Parse(value, "y", &text) ||
                      !pfw_succeeded(pfw_report_option_set(options, option, text, &error), &error)))
            return false;
    }
    return true;
}

static PyObject *make_report(pfw_session *session, pfw_report_options options, pfw_run **others,
                             size_t other_count)
{
    pfw_run *other = other_count == 1 && strcmp(options.name, "scaling") != 0 ? others[0] : NULL;
    pfw_report *made = NULL;
    pfw_error error;

    options.selection = session->selection;
    options.runs = others;
    options.run_count = other ? 0 : other_count;

    PyThreadState *state = PyEval_SaveThread();
    pfw_status status = pfw_report_run(session->run, other, &options, &made, &error);

    PyEval_RestoreThread(state);
    status = pfw_session_outcome(session, status, &error);

    PyObject *capsule =
        pfw_succeeded(status, &error) ? pfw_capsule_new(made, REPORT, close_report, session) : NULL;
    PyObject *result = capsule ? unpack_report(capsule, made, session) : NULL;

    if (!capsule)
        pfw_report_close(made);
    Py_XDECREF(capsule);
    return result;
}

static PyObject *report(PyObject *module, PyObject *arguments)
{
    pfw_report_options options = {0};
    pfw_session *session, *other;
    PyObject *request, *sessions;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "OO&O!", &request, pfw_to_session, &session, &PyTuple_Type,
                          &sessions) ||
        !read_report_options(request, &options))
        return NULL;

    size_t count = (size_t)PyTuple_Size(sessions);
    pfw_run **others = (pfw_run **)pfw_arena_array(&session->storage, count + 1, sizeof *others);

    if (!others)
        return PyErr_NoMemory();
    for (size_t at = 0; at < count; at++) {
        if (!pfw_to_session(PyTuple_GetItem(sessions, (Py_ssize_t)at), &other))
            return NULL;
        others[at] = other->run;
    }

    PyObject *made = make_report(session, options, others, count);
    pfw_error error;

    for (size_t at = 0; made && at < count; at++)
        if (!pfw_to_session(PyTuple_GetItem(sessions, (Py_ssize_t)at), &other) ||
            !pfw_succeeded(pfw_session_outcome(other, PFW_OK, &error), &error))
            Py_CLEAR(made);
    return made;
}

static PyObject *render_page(PyObject *module, PyObject *arguments)
{
    pfw_report_style style = {.format = PFW_REPORT_HTML};
    pfw_buffer text = {0};
    PyObject *capsule;
    pfw_report *made;
    pfw_error error;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "Osz", &capsule, &style.subject, &style.selection) ||
        !(made = PyCapsule_GetPointer(capsule, REPORT)))
        return NULL;
    pfw_succeeded(pfw_report_write(&text, made, &style, &error), &error);
    return pfw_wrap_text(&text);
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

PyMethodDef PFW_REPORT_METHODS[] = {
    {"report", report, METH_VARARGS, NULL},
#ifdef PFW_WITH_REPORTS
    {"report_options", report_options, METH_NOARGS, NULL},
    {"render_page", render_page, METH_VARARGS, NULL},
#else
    {"report_options", report, METH_NOARGS, NULL},
#endif
    {0},
};
