/* Knows by content the formats that are not DFTracer's and that pfw-import converts. */
#ifndef PFW_TRACE_FOREIGN_H
#define PFW_TRACE_FOREIGN_H

#include "pfw/common.h"

typedef enum {
    PFW_FOREIGN_NONE,
    PFW_FOREIGN_CHROME,
    PFW_FOREIGN_CTF,
    PFW_FOREIGN_FTRACE,
    PFW_FOREIGN_PARAVER,
} pfw_foreign;

/* Looks only at the start of a file's text, in bounded time. No DFTracer trace is foreign, however
 * broken. */
pfw_foreign pfw_foreign_detect(pfw_bytes head);

/* The same for a plain or gzip file, which can also be Chrome events one to a line if it is named
 * as JSON. What is unreadable, or no regular file, is not foreign. */
pfw_foreign pfw_foreign_detect_file(const char *path);

/* The same for a file that a search has come to. One that has the name of a trace, but is empty or
 * broken from the start, counts as Chrome JSON, whose reader says what is wrong. */
pfw_foreign pfw_foreign_detect_found(const char *path);

/* Whether the text of a plain or gzip file begins with a byte order mark of UTF-16. */
bool pfw_file_is_utf16(const char *path);

/* "Chrome JSON", "a CTF trace" and so on. */
const char *pfw_foreign_name(pfw_foreign format);

/* Writes "is Chrome JSON; convert it with: pfw-import PATH -o imported", quoted for a shell. */
void pfw_foreign_advise(pfw_foreign format, const char *path, pfw_error *advice);

#define PFW_CTF_METADATA "metadata"

/* Whether the folder itself holds the metadata of a CTF trace. */
bool pfw_is_ctf_folder(const char *folder);

/* Whether it is a usual name for a file of these formats. */
bool pfw_has_foreign_name(const char *name);

/* Whether a short search finds a file of these formats in a folder or below it. */
bool pfw_foreign_is_under(const char *folder);

#endif
