/* pfw._native: answers for the Arrow PyCapsule interface. */
#include "capsule.h"

#include "base/texts.h"
#include "exec/rows.h"
#include "stream.h"

#define STREAM "arrow_array_stream"
#define SCHEMA "arrow_schema"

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

static PyObject *wrap_stream(struct ArrowArrayStream *stream, bool is_open)
{
    PyObject *capsule = is_open ? PyCapsule_New(stream, STREAM, close_stream) : PyErr_NoMemory();

    if (!capsule)
        free_stream(stream);
    return capsule;
}

static PyObject *stream_query(PyObject *module, PyObject *arguments)
{
    struct ArrowArrayStream *stream;
    pfw_session *session;
    const char *formats;
    int times;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&is", pfw_to_session, &session, &times, &formats))
        return NULL;
    stream = calloc(1, sizeof *stream);
    return wrap_stream(stream,
                       stream && pfw_stream_query(stream, session, (pfw_times)times, formats));
}

static PyObject *stream_table(PyObject *module, PyObject *arguments)
{
    struct ArrowArrayStream *stream;
    PyThreadState *state;
    pfw_table *table;
    bool is_open;
    int times;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&i", pfw_to_table, &table, &times))
        return NULL;
    state = PyEval_SaveThread();
    stream = calloc(1, sizeof *stream);
    is_open = stream && pfw_stream_table(stream, table, (pfw_times)times);
    PyEval_RestoreThread(state);
    return wrap_stream(stream, is_open);
}

/* Raises pfw's exception if the session's stream has failed. Ctrl-C raises its own. */
static PyObject *check_stream(PyObject *module, PyObject *capsule)
{
    pfw_session *session;

    (void)module;
    if (!pfw_to_session(capsule, &session) ||
        (session->stream_status != PFW_CANCELLED &&
         !pfw_succeeded(session->stream_status, &session->stream_error)))
        return NULL;
    return Py_NewRef(Py_None);
}

static void free_schema(struct ArrowSchema *schema)
{
    if (schema && schema->release)
        schema->release(schema);
    free(schema);
}

static void close_schema(PyObject *capsule)
{
    free_schema(PyCapsule_GetPointer(capsule, SCHEMA));
}

static bool name_columns(PyObject *names, pfw_table *header, pfw_arena *storage)
{
    header->column_count = (size_t)PyTuple_Size(names);
    header->columns = pfw_arena_array(storage, header->column_count, sizeof *header->columns);
    for (size_t at = 0; header->columns && at < header->column_count; at++) {
        pfw_column *column = &header->columns[at];

        if (!PyArg_Parse(PyTuple_GetItem(names, (Py_ssize_t)at), "s", &column->name))
            return false;
        column->type = pfw_type_of_field(column->name);
    }
    return header->columns != NULL;
}

/* That of a stream of these fields. The stream itself has it only with its first batch. */
static PyObject *schema_of_fields(PyObject *module, PyObject *arguments)
{
    PyObject *names, *capsule = NULL;
    pfw_arrow_schema schema = {0};
    pfw_table header = {0};
    const char *formats;
    int times;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "O!is", &PyTuple_Type, &names, &times, &formats))
        return NULL;

    struct ArrowSchema *exported = calloc(1, sizeof *exported);

    if (exported && name_columns(names, &header, &schema.storage) &&
        pfw_schema_choose(&schema, &header, (pfw_times)times, formats) &&
        pfw_schema_export(&schema, exported))
        capsule = PyCapsule_New(exported, SCHEMA, close_schema);
    pfw_arena_free(&schema.storage);
    if (!capsule)
        free_schema(exported);
    return capsule || PyErr_Occurred() ? capsule : PyErr_NoMemory();
}

static pfw_status start_formats(void *formats, const pfw_table *header, pfw_error *error)
{
    for (size_t at = 0; at < header->column_count; at++)
        pfw_buffer_add_byte(formats, PFW_FORMAT_OF_INTEGERS);
    return pfw_buffer_status(formats, error);
}

static pfw_status widen_formats(void *context, unsigned worker, const pfw_rows *rows,
                                pfw_error *error)
{
    const pfw_buffer *formats = context;
    pfw_texts *pool = pfw_texts_open();
    pfw_status status = pool ? PFW_OK : pfw_fail_memory(error);
    pfw_arena storage = {0};

    (void)worker;
    for (size_t at = 0; status == PFW_OK && at < rows->column_count; at++) {
        const pfw_rows one = {&rows->columns[at], &rows->vectors[at], 1, .count = rows->count};
        pfw_table table;

        if (one.columns->type == PFW_TYPE_TEXT || pfw_type_is_real(one.columns->type) ||
            formats->data[at] == PFW_FORMAT_OF_TEXTS)
            continue;
        status = pfw_rows_intern(&one, pool, &storage, &table, error);
        if (status == PFW_OK)
            formats->data[at] = pfw_format_widened(formats->data[at], &table, table.columns);
    }
    pfw_arena_free(&storage);
    pfw_texts_close(pool);
    return status;
}

/* Goes over the answer once, in flat memory. */
static PyObject *find_formats(PyObject *module, PyObject *capsule)
{
    pfw_buffer formats = {0};
    const pfw_rows_sink sink = {.begin = start_formats, .emit = widen_formats, .context = &formats};
    pfw_session *session;
    pfw_error error;

    (void)module;
    if (!pfw_to_session(capsule, &session))
        return NULL;

    PyThreadState *state = PyEval_SaveThread();
    pfw_status status = pfw_plan_stream(session->run, session->plan, &sink, NULL, &error);

    PyEval_RestoreThread(state);
    pfw_succeeded(status, &error);
    return pfw_wrap_text(&formats);
}

PyMethodDef PFW_ARROW_METHODS[] = {
    {"stream_query", stream_query, METH_VARARGS, NULL},
    {"stream_table", stream_table, METH_VARARGS, NULL},
    {"check_stream", check_stream, METH_O, NULL},
    {"schema_of_fields", schema_of_fields, METH_VARARGS, NULL},
    {"find_formats", find_formats, METH_O, NULL},
    {0},
};
