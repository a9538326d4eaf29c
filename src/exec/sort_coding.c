#include "exec/sort_coding.h"

static bool is_in_thousands(const pfw_cell *cells, size_t count, int64_t least)
{
#pragma GCC unroll 4
    for (size_t at = 0; at < count; at++) {
        if (((uint64_t)cells[at] - (uint64_t)least) % 1000 && cells[at] != PFW_MISSING)
            return false;
    }
    return true;
}

pfw_coding pfw_coding_choose(const pfw_cell *cells, size_t count, pfw_type type)
{
    int64_t least = cells[0];
    int64_t most = cells[0];

    /* In pairs, which halves the chain of comparisons that wait for each other. */
    for (size_t at = count % 2; at < count; at += 2) {
        least = PFW_MIN(least, PFW_MIN(cells[at], cells[at + 1]));
        most = PFW_MAX(most, PFW_MAX(cells[at], cells[at + 1]));
    }
    if (least == most)
        return (pfw_coding){.least = least};

    pfw_coding coding = {.least = least, .has_missing = least == PFW_MISSING};
    if (coding.has_missing) {
        coding.least = most;
        for (size_t at = 0; at < count; at++)
            coding.least = PFW_MIN(coding.least, cells[at] == PFW_MISSING ? most : cells[at]);
    }
    coding.is_in_thousands = pfw_type_is_time(type) && is_in_thousands(cells, count, coding.least);
    coding.last_code = pfw_code_of(coding, most);
    return coding;
}
