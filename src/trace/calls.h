/* What each call that DFTracer intercepts does, and where its record keeps its bytes. */
#ifndef PFW_TRACE_CALLS_H
#define PFW_TRACE_CALLS_H

#include "trace/members.h"

/* The categories of I/O libraries, whose calls are made of POSIX ones. From 2.2 on, the tracer
 * gives each HDF5 interface its own. */
#define PFW_LIBRARY_CATEGORIES "MPIIO,HDF5,h5,h5a,h5d,h5e,h5f,h5g,h5i,h5l,h5o,h5p,h5r,h5s,h5t,h5z"

typedef enum {
    PFW_CALL_NONE, /* no call of POSIX, STDIO or an I/O library */
    PFW_CALL_READ,
    PFW_CALL_WRITE,
    PFW_CALL_COPY, /* from one file to another, inside the kernel */
    PFW_CALL_SYNC,
    PFW_CALL_ACCESS,    /* open, close, seek and stat */
    PFW_CALL_NAMESPACE, /* other metadata calls: mkdir, unlink */
    PFW_CALL_OTHER,     /* intercepted, but no I/O: fork, mmap */
    PFW_CALL_LIBRARY,
} pfw_call_kind;

/* How a call's bytes follow from the value of its counting argument, if that is not negative. */
typedef enum {
    PFW_TRANSFER_NONE,
    PFW_TRANSFER_BYTES,
    PFW_TRANSFER_ITEMS,    /* it counts items of args.size bytes */
    PFW_TRANSFER_ONE_BYTE, /* it is the byte that was moved */
} pfw_transfer;

typedef struct {
    pfw_call_kind kind;
    pfw_transfer transfer;
    pfw_member count; /* the counting argument, if there is a transfer */
} pfw_call_type;

pfw_call_type pfw_call_type_of(pfw_bytes cat, pfw_bytes name);

/* The values of the field op, ending in NULL. */
extern const char *const PFW_OPERATION_NAMES[];

/* One of those, or NULL. A library's call has none, since the calls that it makes count instead. */
const char *pfw_call_operation(pfw_call_kind kind);

/* Whether it is one of the calls in a list such as "read,readv", or a variant of one. */
bool pfw_call_is_among(pfw_bytes name, const char *list);

#endif
