#include "view/api.h"

#include "base/suggest.h"

#define SELECTING "where", "also", "ts", "during", "counters"
#define DRAWING "where", "from", "to", "columns", "fine"

struct pfw_api_route {
    const char *name;
    pfw_call_handler *answer;
    const char *parameters[PFW_MAX_PARAMETERS];
};

static const pfw_api_route ROUTES[] = {
    {"run", pfw_answer_run, {NULL}},
    {"query",
     pfw_answer_query,
     {SELECTING, "fields", "lines", "group-by", "bucket", "agg", "approx", "sort", "limit"}},
    {"histogram", pfw_answer_histogram, {SELECTING}},
    {"export", pfw_answer_export, {SELECTING}},
    {"overview", pfw_answer_overview, {DRAWING}},
    {"timeline", pfw_answer_timeline, {DRAWING, "tracks", "version"}},
};

const pfw_api_route *pfw_route_find(const char *name)
{
    for (size_t i = 0; i < PFW_COUNT_OF(ROUTES); i++) {
        if (strcmp(name, ROUTES[i].name) == 0)
            return &ROUTES[i];
    }
    return NULL;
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
