#include "view/api.h"

#include "base/suggest.h"

enum {
    MOST_ROUTES = 32
};

static const pfw_api_route ROUTES[] = {
    {"run", pfw_answer_run, {NULL}},
    {"live", pfw_answer_live, {"known"}},
    {"timeline", pfw_answer_timeline, {PFW_DRAWING, "tracks", "version", "rough", "summary"}},
    {"cpus", pfw_answer_cpus, {PFW_DRAWING, "cpus", "estimate"}},
    {"periods", pfw_answer_periods, {"from", "to", "columns", "track", "version"}},
    {"period", pfw_answer_period, {"track", "version", "kind", "go", "at"}},
    {"query",
     pfw_answer_query,
     {PFW_SELECTING, "fields", "lines", "group-by", "bucket", "agg", "approx", "sort", "limit"}},
    {"histogram", pfw_answer_histogram, {PFW_SELECTING}},
    {"export", pfw_answer_export, {PFW_SELECTING}},
    {"overview", pfw_answer_overview, {PFW_DRAWING}},
    {"findings", pfw_answer_findings, {PFW_SELECTING}},
    {"budget", pfw_answer_budget, {"where", "region", "during", "from", "to", "columns", "rows"}},
    {"flame", pfw_answer_flame, {PFW_SELECTING, "callers", "gpu"}},
};

static const pfw_api_route *route_at(const pfw_api_route *own, size_t place)
{
    return place < PFW_COUNT_OF(ROUTES) ? &ROUTES[place] : &own[place - PFW_COUNT_OF(ROUTES)];
}

pfw_status pfw_route_find(const pfw_api_route *own, const char *name, const pfw_api_route **route,
                          pfw_error *error)
{
    const char *names[MOST_ROUTES + 1] = {0};
    size_t place;

    for (place = 0; place < MOST_ROUTES && route_at(own, place)->name; place++)
        names[place] = route_at(own, place)->name;
    PFW_TRY(pfw_choose("call", pfw_bytes_of(name), names, &place, error));
    *route = route_at(own, place);
    return PFW_OK;
}

pfw_status pfw_route_answer(const pfw_api_route *route, pfw_call *call, pfw_error *error)
{
    size_t known;

    for (size_t i = 0; i < call->parameter_count; i++)
        PFW_TRY(pfw_choose("parameter", pfw_bytes_of(call->parameters[i].name), route->parameters,
                           &known, error));
    if (!call->viewer->tracks && route->answer != pfw_answer_run)
        PFW_TRY(pfw_viewer_refresh(call->viewer, error));

    PFW_TRY(route->answer(call, error));
    if (call->reply.length > PFW_VIEW_MAX_REPLY_BYTES)
        return pfw_fail(error, PFW_BAD_INPUT, "the reply would pass %d MiB; ask for less",
                        PFW_VIEW_MAX_REPLY_BYTES >> 20);
    return pfw_buffer_status(&call->reply, error);
}
