/* pfw._native: tables as text, tuples and pictures, and files that appear whole or not at all. */
#include "capsule.h"

#include "base/output_file.h"
#include "trace/overwrite.h"
#include "write/markup.h"
#include "write/plot_svg.h"
#include "write/render.h"

static PyObject *render(PyObject *module, PyObject *arguments)
{
    pfw_style style = {0};
    pfw_buffer text = {0};
    const char *format;
    Py_ssize_t most_rows;
    pfw_table *table, head;
    pfw_error error;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&sn", pfw_to_table, &table, &format, &most_rows) ||
        !pfw_succeeded(pfw_format_named(format, &style.format, &error), &error))
        return NULL;
    head = *table;
    head.row_count = PFW_MIN(head.row_count, (size_t)most_rows);

    pfw_succeeded(pfw_render_table(&text, &head, &style, &error), &error);
    return pfw_wrap_text(&text);
}

static PyObject *value_of(const pfw_table *table, const pfw_column *column, size_t row)
{
    pfw_cell cell = column->cells[row];

    if (!pfw_cell_is_text(cell))
        return cell == PFW_MISSING ? Py_NewRef(Py_None) : PyLong_FromLongLong(cell);

    pfw_bytes text = pfw_texts_get(table->texts, cell);

    if (column->type != PFW_TYPE_TEXT)
        return PyLong_FromString(text.data, NULL, 10);
    return PyUnicode_DecodeUTF8(text.data, (Py_ssize_t)text.length, "replace");
}

/* For a table of texts and integers. Times are in nanoseconds. */
static PyObject *list_rows(PyObject *module, PyObject *capsule)
{
    pfw_table *table;

    (void)module;
    if (!pfw_to_table(capsule, &table))
        return NULL;

    PyObject *rows = PyList_New((Py_ssize_t)table->row_count);

    for (size_t row = 0; !PyErr_Occurred() && row < table->row_count; row++) {
        PyObject *values = PyTuple_New((Py_ssize_t)table->column_count);

        for (size_t at = 0; !PyErr_Occurred() && at < table->column_count; at++)
            PyTuple_SetItem(values, (Py_ssize_t)at, value_of(table, &table->columns[at], row));
        PyList_SetItem(rows, (Py_ssize_t)row, values);
        if (!PyErr_Occurred())
            PyErr_CheckSignals();
    }
    if (PyErr_Occurred())
        Py_CLEAR(rows);
    return rows;
}

/* The heading and the first rows, for inside an HTML table. */
static PyObject *render_html(PyObject *module, PyObject *arguments)
{
    pfw_buffer text = {0};
    Py_ssize_t most_rows;
    pfw_table *table;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&n", pfw_to_table, &table, &most_rows))
        return NULL;
    pfw_buffer_add_text(&text, "<thead><tr>");
    for (size_t at = 0; at < table->column_count; at++)
        pfw_markup_element(&text, "th", table->columns[at].name);
    pfw_buffer_add_text(&text, "</tr></thead>\n");

    for (size_t row = 0; row < PFW_MIN(table->row_count, (size_t)most_rows); row++) {
        pfw_buffer_add_text(&text, "<tr>");
        for (size_t at = 0; at < table->column_count; at++) {
            pfw_buffer_add_text(&text, "<td>");
            pfw_markup_cell(&text, table, &table->columns[at], row);
            pfw_buffer_add_text(&text, "</td>");
        }
        pfw_buffer_add_text(&text, "</tr>\n");
    }
    return pfw_wrap_text(&text);
}

/* Of the answer to a session's plan. It is empty unless that has buckets and numbers. */
static PyObject *render_svg(PyObject *module, PyObject *capsule)
{
    pfw_buffer text = {0};
    pfw_table *table;
    pfw_plot plot;

    (void)module;
    if (!pfw_to_table(capsule, &table))
        return NULL;

    const pfw_session *session = PyCapsule_GetContext(capsule);

    if (pfw_plan_describe(session->plan).has_buckets && table->row_count) {
        text.failed = !pfw_plot_start(&plot, table, session->plan, PFW_MOST_SVG_PANELS);
        if (!text.failed && plot.time && plot.panels.count)
            pfw_plot_write_svg(&plot, &text);
        pfw_plot_free(&plot);
    }
    return pfw_wrap_text(&text);
}

static PyObject *is_foreign_trace(PyObject *module, PyObject *bytes)
{
    const char *path;

    (void)module;
    return PyArg_Parse(bytes, "y", &path) ? PyBool_FromLong(pfw_is_foreign_trace(path)) : NULL;
}

/* Calls a function with a descriptor. The file gets its name only if that returns. */
static PyObject *write_file(PyObject *module, PyObject *arguments)
{
    pfw_output_file *file = NULL;
    PyObject *write, *result = NULL;
    const char *path;
    pfw_error error;

    (void)module;
    if (PyArg_ParseTuple(arguments, "yO", &path, &write) &&
        pfw_succeeded(pfw_output_file_open(path, &file, &error), &error))
        result = PyObject_CallFunction(write, "i", pfw_output_file_descriptor(file));
    if (result && !pfw_succeeded(pfw_output_file_commit(file, &error), &error))
        Py_CLEAR(result);
    pfw_output_file_close(file);
    return result;
}

PyMethodDef PFW_OUTPUT_METHODS[] = {
    {"render", render, METH_VARARGS, NULL},
    {"list_rows", list_rows, METH_O, NULL},
    {"render_html", render_html, METH_VARARGS, NULL},
    {"render_svg", render_svg, METH_O, NULL},
    {"is_foreign_trace", is_foreign_trace, METH_O, NULL},
    {"write_file", write_file, METH_VARARGS, NULL},
    {0},
};
