#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

#include "base/c_locale.h"

void pfw_error_format(pfw_error *error, const char *format, ...)
{
    pfw_error fresh; /* an argument may be the message that is being replaced */
    va_list arguments;

    va_start(arguments, format);
    pfw_vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    memcpy(error->message, fresh.message, strlen(fresh.message) + 1);
}

void pfw_error_format_errno(pfw_error *error, const char *format, ...)
{
    int cause = errno;
    pfw_error subject;
    va_list arguments;

    va_start(arguments, format);
    pfw_vsnprintf(subject.message, sizeof subject.message, format, arguments);
    va_end(arguments);

    pfw_error_format(error, "%s: %s", subject.message, pfw_errno_text(cause));
    errno = cause;
}
