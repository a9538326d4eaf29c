/* The C library's functions that depend on the locale, always in the C locale. A program that loads
 * libpfw may have set another, with a decimal comma, multibyte characters or a Turkish I. */
#ifndef PFW_BASE_C_LOCALE_H
#define PFW_BASE_C_LOCALE_H

#include <locale.h>
#include <stdarg.h>

#include "pfw/common.h"

/* Puts this thread in the C locale, for a call into another library. uselocale restores what it
 * returns. */
locale_t pfw_use_c_locale(void);

int pfw_snprintf(char *text, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
int pfw_vsnprintf(char *text, size_t size, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));

/* As strtod, strtof and strerror. */
double pfw_double_parse(const char *text);
float pfw_float_parse(const char *text);
const char *pfw_errno_text(int cause);

/* Byte by byte, and * also matches /. */
bool pfw_glob_matches(const char *glob, const char *text);

static inline int pfw_ascii_lower(char byte)
{
    return byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte;
}

/* Whether they are equal but for the case of ASCII letters. */
bool pfw_bytes_is_any_case(pfw_bytes bytes, const char *text);

#endif
