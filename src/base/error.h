/* Filling a pfw_error. Each function returns its status, so a failure is one statement. */
#ifndef PFW_BASE_ERROR_H
#define PFW_BASE_ERROR_H

#include "pfw/common.h"

#define PFW_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define PFW_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Returns from a function that has nothing to release, unless the call gives PFW_OK. */
#define PFW_TRY(call)                                                                              \
    do {                                                                                           \
        pfw_status tried = (call);                                                                 \
        if (tried != PFW_OK)                                                                       \
            return tried;                                                                          \
    } while (0)

void pfw_error_format(pfw_error *error, const char *format, ...) PFW_PRINTF(2);
void pfw_error_format_errno(pfw_error *error, const char *format, ...) PFW_PRINTF(2);

/* Macros, so that the compiler and the analyser see which status comes back. */
#define pfw_fail(error, status, ...) (pfw_error_format(error, __VA_ARGS__), (status))

/* Appends ": " and errno's description. errno is kept. */
#define pfw_fail_errno(error, ...) (pfw_error_format_errno(error, __VA_ARGS__), PFW_SYSTEM)

#define pfw_fail_memory(error) pfw_fail(error, PFW_NO_MEMORY, "out of memory")

#endif
