/* What the files of pfw._native share. Sessions, tables and the like reach Python as capsules. */
#ifndef PFW_PYTHON_CAPSULE_H
#define PFW_PYTHON_CAPSULE_H

#include "session.h"

/* Py_RETURN_NONE is not used: the headers of Python 3.12 make it add no reference, which would
 * crash the older versions that the same wheel serves. */

#define PFW_SESSION_CAPSULE "pfw.session"

/* The calls that pfw/_native.pyi declares, by file. */
extern PyMethodDef PFW_ARROW_METHODS[], PFW_FOLLOW_METHODS[], PFW_OUTPUT_METHODS[],
    PFW_REPORT_METHODS[];

/* Converters for PyArg_ParseTuple. */
int pfw_to_session(PyObject *capsule, void *session);
int pfw_to_table(PyObject *capsule, void *table);

/* A capsule that holds a reference to the session, which pfw_capsule_release gives up. NULL, with
 * an exception set, if memory is short or the pointer is NULL. */
PyObject *pfw_capsule_new(void *pointer, const char *name, PyCapsule_Destructor close,
                          pfw_session *session);
void pfw_capsule_release(PyObject *capsule);

/* Takes the table, which may be NULL for lack of memory, and its pool if that is not the run's. */
PyObject *pfw_wrap_table(pfw_table *table, pfw_session *session);

/* Frees the buffer. */
PyObject *pfw_wrap_text(pfw_buffer *text);

#endif
