#include "base/notice.h"

#include <stdarg.h>

#include "base/c_locale.h"

void pfw_notice(const pfw_run_options *options, const char *format, ...)
{
    pfw_error line;
    va_list arguments;

    if (!options->notice)
        return;
    va_start(arguments, format);
    pfw_vsnprintf(line.message, sizeof line.message, format, arguments);
    va_end(arguments);
    options->notice(options->context, line.message);
}
