#include "view/api.h"

#include "base/suggest.h"
#include "view/timeline_routes.h"

enum {
    MOST_ROUTES = 32
};

/* As /api/run for a job that is running, or null if it still has the records that the page knows.
 */
pfw_status pfw_answer_live(pfw_call *call, pfw_error *error)
{
    int64_t known;

    PFW_TRY(pfw_call_integer(call, "known", 0, INT64_MAX, &known, error));
    PFW_TRY(pfw_viewer_grow(call->viewer, error));

    const pfw_run_facts *facts = pfw_run_describe(call->viewer->run);

    if (facts->files + facts->events + facts->counters == (uint64_t)known) {
        pfw_json_add_null(&call->reply, NULL);
        return PFW_OK;
    }
    call->viewer->was_described = false;
    return pfw_answer_run(call, error);
}

static const pfw_api_route ROUTES[] = {
    {"live", pfw_answer_live, {"known"}},
    {"query",
     pfw_answer_query,
     {PFW_SELECTING, "fields", "lines", "group-by", "bucket", "agg", "approx", "sort", "limit"}},
    {"histogram", pfw_answer_histogram, {PFW_SELECTING}},
    {"export", pfw_answer_export, {PFW_SELECTING}},
    {"overview", pfw_answer_overview, {PFW_DRAWING}},
    {"findings", pfw_answer_findings, {PFW_SELECTING}},
    {"budget", pfw_answer_budget, {"where", "region", "during", "from", "to", "columns", "rows"}},
    {"flame", pfw_answer_flame, {PFW_SELECTING, "callers", "gpu"}},
    {0},
};

const pfw_api_route *pfw_route_at(const pfw_api_route *own, size_t place)
{
    const pfw_api_route *const lists[] = {PFW_TIMELINE_ROUTES, ROUTES, own};

    for (size_t list = 0; list < PFW_COUNT_OF(lists); list++) {
        for (const pfw_api_route *route = lists[list]; route->name; route++) {
            if (!place--)
                return route;
        }
    }
    return NULL;
}

pfw_status pfw_route_find(const pfw_api_route *own, const char *name, const pfw_api_route **route,
                          pfw_error *error)
{
    const char *names[MOST_ROUTES + 1] = {0};
    size_t place;

    for (place = 0; place < MOST_ROUTES && pfw_route_at(own, place); place++)
        names[place] = pfw_route_at(own, place)->name;
    PFW_TRY(pfw_choose("call", pfw_bytes_of(name), names, &place, error));
    *route = pfw_route_at(own, place);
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
