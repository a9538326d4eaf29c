#include "trace/input_problems.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const WORDS[PFW_PROBLEM_KIND_COUNT] = {
    [PFW_PROBLEM_CUT_INPUT] = "cut ",     [PFW_PROBLEM_SKIPPED_RECORDS] = "skipped ",
    [PFW_PROBLEM_LOST_EVENTS] = "lost ",  [PFW_PROBLEM_NO_CLOCK] = "clock ",
    [PFW_PROBLEM_UNKNOWN_UNIT] = "unit ",
};

void pfw_write_input_problem(pfw_buffer *out, const pfw_author *author, pfw_problem_kind kind,
                             uint64_t count, const char *cause)
{
    pfw_error value;

    pfw_error_format(&value, "%s%" PRIu64 " %s", WORDS[kind], count, cause);
    pfw_write_metadata(out, author, PFW_LITERAL("CM"), PFW_LITERAL(PFW_INPUT_PROBLEM_KEY),
                       pfw_bytes_of(value.message));
}

bool pfw_input_problem_parse(const char *text, pfw_problem *problem)
{
    for (pfw_problem_kind kind = PFW_PROBLEM_CUT_INPUT; kind < PFW_PROBLEM_KIND_COUNT; kind++) {
        char *end;

        if (!WORDS[kind] || !pfw_bytes_starts_with(pfw_bytes_of(text), WORDS[kind]))
            continue;

        /* Counts are added up, so none may be near the limit. */
        uint64_t count = strtoull(text + strlen(WORDS[kind]), &end, 10);
        *problem =
            (pfw_problem){kind, .count = PFW_MIN(count, UINT64_C(1) << 48), .cause = end + 1};
        return count > 0 && *end == ' ';
    }
    return false;
}
