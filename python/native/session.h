/* One question's run and request. Nothing in a session is a Python object, so it can be used and
 * closed without the GIL. Functions that take Python objects give false with an exception set. */
#ifndef PFW_PYTHON_SESSION_H
#define PFW_PYTHON_SESSION_H

#define Py_LIMITED_API 0x030a0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <stdatomic.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/buffer.h"
#include "pfw/plan.h"

typedef struct {
    pfw_run *run;
    pfw_run_options options;
    pfw_selection *selection;             /* the last of these, or NULL */
    PFW_ARRAY(pfw_selection *) narrowing; /* each narrows the one before */
    pfw_plan *plan;
    pfw_buffer notices; /* a line each */
    pfw_arena storage;
    uint64_t failed_files;    /* when the run was opened */
    pfw_status stream_status; /* of a stream that failed, whose consumer gets only an errno */
    pfw_error stream_error;

    atomic_int references;
    atomic_bool is_cancelled;
    _Atomic int64_t next_check_ns;
} pfw_session;

/* With one reference. NULL, with an exception set, if memory is short. */
pfw_session *pfw_session_new(void);
void pfw_session_release(pfw_session *session);

/* These take what pfw/_requests.py makes. A question replaces the one before. */
bool pfw_session_open(pfw_session *session, PyObject *source);
bool pfw_session_ask(pfw_session *session, PyObject *question);

/* A time as --bucket takes it; 0 for NULL. */
bool pfw_duration_parse(const char *text, int64_t *duration_ns);

/* A count as --limit takes it; 0 for NULL. */
bool pfw_count_parse(const char *text, int64_t least, int64_t *count);

/* The status of a finished answer. A question may index the run again, and an answer for which a
 * trace then proved unreadable has failed. */
pfw_status pfw_session_outcome(const pfw_session *session, pfw_status status, pfw_error *error);

/* Whether the session is to stop. Now and then, on a Python thread, it runs the signal handlers;
 * the exception of one that raises is left set. */
bool pfw_session_interrupted(void *session);

/* Whether the status is PFW_OK. If not it raises pfw's exception, unless one is already set. */
bool pfw_succeeded(pfw_status status, const pfw_error *error);

#endif
