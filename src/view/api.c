#include "view/api.h"

#include "base/suggest.h"
#include "view/timeline_routes.h"

static const pfw_api_route ROUTES[] = {
    {"query",
     pfw_answer_query,
     {PFW_SELECTING, "fields", "lines", "group-by", "bucket", "agg", "approx", "sort", "limit"}},
    {"histogram", pfw_answer_histogram, {PFW_SELECTING}},
    {"export", pfw_answer_export, {PFW_SELECTING}},
    {"overview", pfw_answer_overview, {PFW_DRAWING}},
    {0},
};

const pfw_api_route *pfw_route_at(size_t place)
{
    const pfw_api_route *const lists[] = {PFW_TIMELINE_ROUTES, ROUTES};

    for (size_t list = 0; list < PFW_COUNT_OF(lists); list++) {
        for (const pfw_api_route *route = lists[list]; route->name; route++) {
            if (!place--)
                return route;
        }
    }
    return NULL;
}

const pfw_api_route *pfw_route_find(const char *name)
{
    size_t place = 0;

    while (pfw_route_at(place) && strcmp(name, pfw_route_at(place)->name) != 0)
        place++;
    return pfw_route_at(place);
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
