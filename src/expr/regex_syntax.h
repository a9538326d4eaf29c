/* Rewrites a POSIX extended regex, with GNU's escapes, as a PCRE2 pattern that matches the same
 * texts. pcre2_pattern_convert does not: it makes letters of \w and \b, drops the second star of
 * a*[b]*, and passes on a+? and a{,2}, which mean something else to PCRE2. */
#ifndef PFW_EXPR_REGEX_SYNTAX_H
#define PFW_EXPR_REGEX_SYNTAX_H

#include "base/buffer.h"

#define PFW_NOT_A_REGEX "not an extended regex, such as '^p?read.*': "

/* Faults that PCRE2 finds too are left to it. On success out->data is not NULL, and required has
 * bytes that every match holds in a row, if any are known. */
PFW_MUST_USE pfw_status pfw_regex_translate(pfw_bytes pattern, pfw_buffer *out,
                                            pfw_buffer *required, pfw_error *error);

#endif
