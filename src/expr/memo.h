/* One thread's working memory for tests and functions of texts. */
#ifndef PFW_EXPR_MEMO_H
#define PFW_EXPR_MEMO_H

#include "base/arena.h"
#include "base/array.h"
#include "base/buffer.h"
#include "expr/regex.h"
#include "pfw/table.h"

typedef struct {
    /* By a text's number in the run's pool: 0 if it is not tried, else 1 more than its truth. */
    PFW_ARRAY(unsigned char) results;
    uint64_t searched_list; /* the identity of the last list in which the value was looked up */
    pfw_cell found;
} pfw_test_memo;

/* One thread's record of the texts that tests have been tried on. Empty when zeroed. */
typedef struct {
    PFW_ARRAY(pfw_test_memo) by_test;
    pfw_buffer text;
    pfw_buffer terminated;
    pfw_buffer digits[2];
    pfw_buffer lowered;
    pfw_arena scratch; /* for one computed test at a time */
    pfw_regex_matcher *matcher;
    bool failed;             /* some result is wrong: memory was short, or a regex failed */
    pfw_status regex_status; /* of the first that failed */
    pfw_error regex_error;
} pfw_memo;

void pfw_memo_free(pfw_memo *memo);

/* PFW_OK if every result so far is right. */
PFW_MUST_USE pfw_status pfw_memo_status(const pfw_memo *memo, pfw_error *error);

/* Whether the regex matches. A failure is kept in the memo. */
bool pfw_memo_search(pfw_memo *memo, const pfw_regex *regex, pfw_bytes text);

#endif
