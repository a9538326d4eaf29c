#include "index/format/overview.h"

#include "pfw/table.h"
#include "trace/kernels.h"

enum {
    HAS_WRONG_UNITS = 1 << 0,
    HAS_OVERLAPS = 1 << 1,
    FLAGS_END = 1 << 2,
};

static void put_terminated(pfw_buffer *out, const char *text)
{
    pfw_put_string(out, (pfw_bytes){text, strlen(text) + 1});
}

static const char *get_terminated(pfw_wire *in)
{
    pfw_bytes text = pfw_get_string(in);

    if (text.length && !text.data[text.length - 1])
        return text.data;
    pfw_wire_fail(in);
    return "";
}

void pfw_overview_put_head(pfw_buffer *out, const pfw_overview *overview)
{
    pfw_put_signed(out, overview->origin_ns);
    pfw_put_signed(out, overview->first_ns);
    pfw_put_signed(out, overview->last_ns);
    pfw_put_unsigned(out, (uint64_t)overview->interval_ns);
    pfw_put_unsigned(out, (overview->has_wrong_units ? HAS_WRONG_UNITS : 0) |
                              (overview->has_overlaps ? HAS_OVERLAPS : 0));
}

void pfw_overview_put_problem(pfw_buffer *out, const pfw_overview_problem *problem)
{
    pfw_put_unsigned(out, problem->kind);
    pfw_put_unsigned(out, problem->trace);
    put_terminated(out, problem->place);
    pfw_put_unsigned(out, problem->count);
    put_terminated(out, problem->cause);
}

bool pfw_overview_next(pfw_wire *problems, pfw_overview_problem *problem)
{
    if (!problems->left)
        return false;
    problem->kind = (pfw_problem_kind)pfw_get_below(problems, PFW_PROBLEM_KIND_COUNT);
    problem->trace = pfw_get_unsigned(problems);
    problem->place = get_terminated(problems);
    problem->count = pfw_get_unsigned(problems);
    problem->cause = get_terminated(problems);
    return !problems->failed;
}

bool pfw_overview_get(pfw_bytes bytes, size_t trace_count, pfw_overview *overview)
{
    pfw_wire in = pfw_wire_over(bytes);

    overview->origin_ns = pfw_get_signed(&in);
    overview->first_ns = pfw_get_signed(&in);
    overview->last_ns = pfw_get_signed(&in);
    overview->interval_ns = (int64_t)pfw_get_below(&in, PFW_INTEGER_LIMIT);

    uint64_t flags = pfw_get_below(&in, FLAGS_END);
    overview->has_wrong_units = flags & HAS_WRONG_UNITS;
    overview->has_overlaps = flags & HAS_OVERLAPS;
    overview->problems = (pfw_bytes){(const char *)in.at, in.left};

    for (pfw_overview_problem problem; pfw_overview_next(&in, &problem);) {
        if (problem.trace >= trace_count)
            return false;
    }
    /* Queries subtract the origin from every time. */
    return !in.failed &&
           (overview->origin_ns == PFW_MISSING ||
            (overview->origin_ns > -PFW_INTEGER_LIMIT && overview->origin_ns < PFW_INTEGER_LIMIT));
}

void pfw_identities_put_parent(pfw_buffer *out, size_t trace)
{
    pfw_put_unsigned(out, trace + 1);
}

size_t pfw_identities_parent(pfw_bytes identities)
{
    pfw_wire in = pfw_wire_over(identities);

    return pfw_get_unsigned(&in) - 1;
}

void pfw_identities_put(pfw_buffer *out, const pfw_process_identity *identity)
{
    pfw_put_signed(out, identity->pid);
    pfw_put_string(out, identity->reference);
    pfw_put_string(out, identity->host);
    pfw_put_unsigned(out, identity->rank != PFW_MISSING);
    if (identity->rank != PFW_MISSING)
        pfw_put_signed(out, identity->rank);
}

bool pfw_identities_find(pfw_bytes identities, pfw_process_identity *identity)
{
    pfw_wire in = pfw_wire_over(identities);

    for (pfw_get_unsigned(&in); in.left;) {
        int64_t pid = pfw_get_signed(&in);
        pfw_bytes reference = pfw_get_string(&in);

        identity->host = pfw_get_string(&in);
        identity->rank = pfw_get_unsigned(&in) ? pfw_get_signed(&in) : PFW_MISSING;
        if (pid == identity->pid && pfw_bytes_equal(reference, identity->reference))
            return !in.failed &&
                   (identity->rank == PFW_MISSING || pfw_cell_is_integer(identity->rank));
    }
    return false;
}
