/* pfw._native: following a run. */
#include "capsule.h"

#include "base/table.h"
#include "base/texts.h"
#include "exec/rows.h"
#include "pfw/follow.h"

#define FOLLOWER "pfw.follower"

/* Gives whether each table replaces the one before. */
static PyObject *check_follow(PyObject *module, PyObject *capsule)
{
    pfw_session *session;
    pfw_error error;

    (void)module;
    if (!pfw_to_session(capsule, &session) ||
        !pfw_succeeded(pfw_follow_check(session->plan, &error), &error))
        return NULL;
    return PyBool_FromLong(pfw_follow_mode_of(session->plan) == PFW_FOLLOW_WHOLE);
}

static void close_follower(PyObject *capsule)
{
    pfw_follower_close(PyCapsule_GetPointer(capsule, FOLLOWER));
    pfw_capsule_release(capsule);
}

static PyObject *open_follower(PyObject *module, PyObject *arguments)
{
    pfw_follower *follower = NULL;
    PyObject *capsule = NULL;
    pfw_session *session;
    const char *interval, *wait;
    pfw_follow_times times;
    pfw_error error;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&zz", pfw_to_session, &session, &interval, &wait) ||
        !pfw_duration_parse(interval, &times.interval_ns) ||
        !pfw_duration_parse(wait, &times.wait_ns))
        return NULL;

    PyThreadState *state = PyEval_SaveThread();
    pfw_status status = pfw_follower_open(session->run, session->plan, times, &follower, &error);

    PyEval_RestoreThread(state);
    if (pfw_succeeded(status, &error))
        capsule = pfw_capsule_new(follower, FOLLOWER, close_follower, session);
    if (!capsule)
        pfw_follower_close(follower);
    return capsule;
}

/* The follower's own table lasts only until its next call. */
static PyObject *copy_of(const pfw_table *table, pfw_session *session)
{
    pfw_texts *pool = pfw_texts_open();
    pfw_table *copy = pool ? pfw_table_open(pool, table->columns, table->column_count) : NULL;
    pfw_arena storage = {0};
    pfw_error error;
    pfw_rows rows;

    if (!copy)
        pfw_texts_close(pool);

    PyObject *capsule = pfw_wrap_table(copy, session);
    pfw_status status = pfw_rows_of_table(&rows, table, 0, table->row_count, &storage, &error);

    if (capsule && status == PFW_OK)
        status = pfw_rows_append(&rows, copy, &error);
    pfw_arena_free(&storage);
    if (!pfw_succeeded(status, &error))
        Py_CLEAR(capsule);
    return capsule;
}

/* None at the end. */
static PyObject *poll_follower(PyObject *module, PyObject *capsule)
{
    pfw_follower *follower = PyCapsule_GetPointer(capsule, FOLLOWER);
    pfw_follow_update update;
    pfw_error error;

    (void)module;
    if (!follower)
        return NULL;

    pfw_session *session = PyCapsule_GetContext(capsule);
    PyThreadState *state = PyEval_SaveThread();
    pfw_status status = pfw_follower_next(follower, &update, &error);

    PyEval_RestoreThread(state);
    if (!pfw_succeeded(status == PFW_END ? PFW_OK : status, &error))
        return NULL;
    if (status == PFW_END)
        return Py_NewRef(Py_None);
    return Py_BuildValue("NKKi", update.rows ? copy_of(update.rows, session) : Py_NewRef(Py_None),
                         (unsigned long long)update.left_out, (unsigned long long)update.estimated,
                         pfw_run_describe(session->run)->failed_files > 0);
}

PyMethodDef PFW_FOLLOW_METHODS[] = {
    {"check_follow", check_follow, METH_O, NULL},
    {"open_follower", open_follower, METH_VARARGS, NULL},
    {"poll_follower", poll_follower, METH_O, NULL},
    {0},
};
