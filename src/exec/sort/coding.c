#include "exec/sort/coding.h"

static bool is_in_thousands(const pfw_cell *cells, size_t count, int64_t least)
{
#pragma GCC unroll 4
    for (size_t at = 0; at < count; at++) {
        if (((uint64_t)cells[at] - (uint64_t)least) % 1000 && cells[at] != PFW_MISSING)
            return false;
    }
    return true;
}

static pfw_coding coding_between(pfw_bounds bounds, bool has_missing, const pfw_cell *cells,
                                 size_t count, pfw_type type)
{
    pfw_coding coding = {.least = bounds.least, .has_missing = has_missing};
    uint64_t span = (uint64_t)bounds.most - (uint64_t)bounds.least;

    coding.is_in_thousands = pfw_type_is_time(type) && is_in_thousands(cells, count, bounds.least);
    coding.last_code = coding.is_in_thousands ? span / 1000 : span;
    return coding;
}

PFW_VECTORISED static pfw_bounds bounds_of(const pfw_cell *cells, size_t count)
{
    pfw_bounds found = PFW_NO_BOUNDS;

    for (size_t at = 0; at < count; at++)
        pfw_bounds_add(&found, (pfw_bounds){cells[at], cells[at]});
    return found;
}

pfw_coding pfw_coding_choose(const pfw_cell *cells, size_t count, pfw_type type)
{
    pfw_bounds bounds = bounds_of(cells, count);
    int64_t least = bounds.least;
    int64_t most = bounds.most;

    if (least == most)
        return (pfw_coding){.least = least};

    bool has_missing = least == PFW_MISSING;
    if (has_missing) {
        least = most;
        for (size_t at = 0; at < count; at++)
            least = PFW_MIN(least, cells[at] == PFW_MISSING ? most : cells[at]);
    }
    return coding_between((pfw_bounds){least, most}, has_missing, cells, count, type);
}

pfw_coding pfw_coding_of_vector(const pfw_vector *vector, size_t count, pfw_type type)
{
    pfw_bounds bounds = vector->numbers;

    if (vector->is_constant || (vector->kinds & PFW_CELLS_TEXTS) || pfw_type_is_real(type) ||
        bounds.least > bounds.most || bounds.least <= PFW_LEAST_INTEGER || bounds.most == INT64_MAX)
        return pfw_coding_choose(vector->cells, vector->is_constant ? 1 : count, type);
    return coding_between(bounds, vector->kinds & PFW_CELLS_MISSING, vector->cells, count, type);
}
