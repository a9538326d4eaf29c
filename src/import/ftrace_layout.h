/* libtracecmd says only that it cannot open a trace.dat. A walk over the file's parts, as
 * trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5) lay them out, finds the place and the cause. */
#ifndef PFW_IMPORT_FTRACE_LAYOUT_H
#define PFW_IMPORT_FTRACE_LAYOUT_H

#include "pfw/common.h"

typedef struct {
    /* If the file is of version 6 and all that comes before its pages is there; else 0. */
    uint32_t page_size;
    char clock[32];  /* the name of a clock in it that does not count nanoseconds; else empty */
    pfw_error fault; /* what to say if the library refuses the file */
} pfw_ftrace_layout;

/* PFW_BAD_INPUT only for damage that the library would pass over in silence. */
PFW_MUST_USE pfw_status pfw_ftrace_layout_read(const char *path, uint64_t size,
                                               pfw_ftrace_layout *layout, pfw_error *error);

#endif
