#include "expr/memo.h"

void pfw_memo_free(pfw_memo *memo)
{
    for (size_t at = 0; at < memo->by_test.count; at++)
        free(memo->by_test.items[at].results.items);
    free(memo->by_test.items);
    pfw_buffer_free(&memo->text);
    pfw_buffer_free(&memo->terminated);
    pfw_buffer_free(&memo->digits[0]);
    pfw_buffer_free(&memo->digits[1]);
    pfw_buffer_free(&memo->lowered);
    pfw_arena_free(&memo->scratch);
    pfw_regex_matcher_close(memo->matcher);
}

pfw_status pfw_memo_status(const pfw_memo *memo, pfw_error *error)
{
    if (memo->regex_status != PFW_OK)
        return pfw_fail(error, memo->regex_status, "%s", memo->regex_error.message);
    return memo->failed || memo->digits[0].failed || memo->digits[1].failed ? pfw_fail_memory(error)
                                                                            : PFW_OK;
}

/* After a failure the answer is lost, so no more time is spent on it. */
bool pfw_memo_search(pfw_memo *memo, const pfw_regex *regex, pfw_bytes text)
{
    bool is_found = false;

    if (!memo->failed) {
        memo->regex_status =
            pfw_regex_search(regex, text, &memo->matcher, &is_found, &memo->regex_error);
        memo->failed = memo->regex_status != PFW_OK;
    }
    return is_found;
}
