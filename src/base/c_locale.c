#include "base/c_locale.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* glibc and musl return a static object for "C", so this neither allocates nor fails. */
static locale_t c_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

locale_t pfw_use_c_locale(void)
{
    return uselocale(c_locale());
}

int pfw_vsnprintf(char *text, size_t size, const char *format, va_list arguments)
{
    locale_t before = pfw_use_c_locale();
    int length = vsnprintf(text, size, format, arguments);

    uselocale(before);
    return length;
}

int pfw_snprintf(char *text, size_t size, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int length = pfw_vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return length;
}

double pfw_double_parse(const char *text)
{
    return strtod_l(text, NULL, c_locale());
}

float pfw_float_parse(const char *text)
{
    return strtof_l(text, NULL, c_locale());
}

const char *pfw_errno_text(int cause)
{
    return strerror_l(cause, c_locale());
}

bool pfw_glob_matches(const char *glob, const char *text)
{
    locale_t before = pfw_use_c_locale();
    bool matches = fnmatch(glob, text, 0) == 0;

    uselocale(before);
    return matches;
}

bool pfw_bytes_is_any_case(pfw_bytes bytes, const char *text)
{
    if (bytes.length != strlen(text))
        return false;
    for (size_t at = 0; at < bytes.length; at++) {
        if (pfw_ascii_lower(bytes.data[at]) != pfw_ascii_lower(text[at]))
            return false;
    }
    return true;
}
