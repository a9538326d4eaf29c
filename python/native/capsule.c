#include "capsule.h"

#include "base/texts.h"

#define TABLE "pfw.table"

int pfw_to_session(PyObject *capsule, void *session)
{
    return (*(pfw_session **)session = PyCapsule_GetPointer(capsule, PFW_SESSION_CAPSULE)) != NULL;
}

int pfw_to_table(PyObject *capsule, void *table)
{
    return (*(pfw_table **)table = PyCapsule_GetPointer(capsule, TABLE)) != NULL;
}

PyObject *pfw_capsule_new(void *pointer, const char *name, PyCapsule_Destructor close,
                          pfw_session *session)
{
    PyObject *capsule = pointer ? PyCapsule_New(pointer, name, close) : PyErr_NoMemory();

    if (capsule) {
        session->references++;
        PyCapsule_SetContext(capsule, session);
    }
    return capsule;
}

void pfw_capsule_release(PyObject *capsule)
{
    pfw_session_release(PyCapsule_GetContext(capsule));
}

static void free_table(pfw_table *table, const pfw_session *session)
{
    if (table && table->texts != pfw_run_texts(session->run))
        pfw_texts_close(table->texts);
    pfw_table_close(table);
}

static void close_table(PyObject *capsule)
{
    free_table(PyCapsule_GetPointer(capsule, TABLE), PyCapsule_GetContext(capsule));
    pfw_capsule_release(capsule);
}

PyObject *pfw_wrap_table(pfw_table *table, pfw_session *session)
{
    PyObject *capsule = pfw_capsule_new(table, TABLE, close_table, session);

    if (!capsule)
        free_table(table, session);
    return capsule;
}

PyObject *pfw_wrap_text(pfw_buffer *text)
{
    PyObject *result = NULL;

    if (!PyErr_Occurred())
        result = text->failed
                     ? PyErr_NoMemory()
                     : PyUnicode_DecodeUTF8(text->data, (Py_ssize_t)text->length, "replace");
    pfw_buffer_free(text);
    return result;
}
