/* POSIX extended regexes, run by PCRE2 on bytes. */
#ifndef PFW_EXPR_REGEX_H
#define PFW_EXPR_REGEX_H

#include "base/error.h"

typedef struct pfw_regex pfw_regex;

/* A pattern that is wrong or too large is PFW_USAGE. Threads may share the result. */
PFW_MUST_USE pfw_status pfw_regex_open(pfw_bytes pattern, pfw_regex **regex, pfw_error *error);
void pfw_regex_close(pfw_regex *regex);

/* Sets for each text whether it may match. This is much quicker than searching them. */
void pfw_regex_screen(const pfw_regex *regex, const pfw_bytes *texts, size_t count,
                      bool *may_match);

/* One thread's working memory, for any regex. It starts as NULL, and the first search opens it. */
typedef struct pfw_regex_matcher pfw_regex_matcher;

void pfw_regex_matcher_close(pfw_regex_matcher *matcher);

/* Whether the regex matches somewhere in the text. PFW_USAGE if finding out takes too many steps or
 * too much memory. */
PFW_MUST_USE pfw_status pfw_regex_search(const pfw_regex *regex, pfw_bytes text,
                                         pfw_regex_matcher **matcher, bool *is_found,
                                         pfw_error *error);

/* After a search that found the regex in this text: its first group, or all of the match if it has
 * none. With no data if the group took no part. */
pfw_bytes pfw_regex_first_group(const pfw_regex *regex, const pfw_regex_matcher *matcher,
                                pfw_bytes text);

#endif
