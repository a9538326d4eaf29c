/* Any call of pfw-view's page is answered with JSON, or refused. The first line of the input names
 * the call, and each other line is NAME=VALUE. */
#include <cjson/cJSON.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "base/io.h"
#include "cli/view/query_box.h"
#include "view/api.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
    MOST_POLLS = 2000 /* a question may rightly take long */
};

/* Each rank has these, a little later than the last: name, cat, pid, start, dur and arguments. */
static const struct {
    const char *name, *cat;
    int pid, start, dur;
    const char *arguments;
} EVENTS[] = {
    {"read", "POSIX", 1, 2, 3, "\"fhash\":\"1f\",\"ret\":64"},
    {"fetch.iter", "dataloader", 1, 1, 5, ""},
    {"cudaLaunchKernel", "cuda_runtime", 1, 8, 1, "\"correlation\":1"},
    {"gemm", "kernel", 0, 10, 9, "\"correlation\":1"},
    {"compute", "compute", 1, 7, 8, ""},
    {"all_reduce", "comm", 1, 15, 4, ""},
    {"ProfilerStep#1", "user_annotation", 1, 0, 20, ""},
    {"epoch", "pipeline", 1, 0, 21, "\"epoch\":1"},
    {"sched_switch", "sched", 1, 22, 0,
     "\"cpu\":0,\"prev_pid\":0,\"next_pid\":1,\"next_comm\":\"a\""},
};

static unsigned polls;

static bool has_run_long(void *context)
{
    (void)context;
    return ++polls > MOST_POLLS;
}

static void write_rank(FILE *file, int rank)
{
    const char *const record =
        "{\"name\":\"%s\",\"ph\":\"M\",\"pid\":%d,\"args\":{\"name\":\"%s\",\"value\":\"%s\"}}\n";

    fprintf(file, record, "PR", 10 * rank + 1, "rank", rank ? "1" : "0");
    fprintf(file, record, "FH", 10 * rank + 1, "/data/a", "1f");
    for (size_t at = 0; at < PFW_COUNT_OF(EVENTS); at++)
        fprintf(file,
                "{\"name\":\"%s\",\"cat\":\"%s\",\"ph\":\"X\",\"pid\":%d,\"tid\":1,\"ts\":%d,"
                "\"dur\":%d,\"args\":{%s}}\n",
                EVENTS[at].name, EVENTS[at].cat, 10 * rank + EVENTS[at].pid,
                1000 + rank + EVENTS[at].start, EVENTS[at].dur, EVENTS[at].arguments);
}

static char path[PATH_MAX];

static void remove_trace(void)
{
    unlink(path);
}

static pfw_viewer *the_viewer(void)
{
    static const char *const paths[] = {path};
    static const pfw_run_options options = {
        .threads = 1, .no_index = true, .cancelled = has_run_long};
    static pfw_viewer viewer = {paths, 1, &options, .was_described = true};
    pfw_error error;

    if (viewer.run)
        return &viewer;
    snprintf(path, sizeof path, "%s/pfw-fuzz-XXXXXX.pfw", pfw_temporary_folder());

    FILE *file = fdopen(mkstemps(path, (int)strlen(".pfw")), "w");

    if (!file || atexit(remove_trace) != 0)
        abort();
    write_rank(file, 0);
    write_rank(file, 1);
    if (fclose(file) != 0 || pfw_viewer_refresh(&viewer, &error) != PFW_OK)
        abort();
    return &viewer;
}

/* The fuzzer could not guess the version, so it gets the right one. */
static void read_parameters(pfw_call *call, char *lines, const char *version)
{
    while (lines && *lines && call->parameter_count < PFW_MAX_PARAMETERS) {
        char *value = strsep(&lines, "\n");
        const char *name = strsep(&value, "=");

        call->parameters[call->parameter_count].name = name;
        call->parameters[call->parameter_count++].value = strcmp(name, "version") == 0 ? version
                                                          : value                      ? value
                                                                                       : "";
    }
}

static void check(pfw_call *call, pfw_status status)
{
    if (status != PFW_OK && status != PFW_USAGE && status != PFW_BAD_INPUT &&
        status != PFW_CANCELLED)
        abort();
    if (status != PFW_OK || call->file)
        return;

    cJSON *reply = cJSON_ParseWithOpts(pfw_buffer_string(&call->reply), NULL, true);

    if (!reply)
        abort();
    cJSON_Delete(reply);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    polls = 0;

    pfw_call call = {.viewer = the_viewer()};
    char *text = strndup((const char *)data, size);
    char *lines = text;
    char version[16];
    const pfw_api_route *route;
    pfw_error error;

    snprintf(version, sizeof version, "%" PRIu32, call.viewer->tracks_hash);
    if (pfw_route_find(PFW_QUERY_BOX_ROUTES, strsep(&lines, "\n"), &route, &error) == PFW_OK) {
        read_parameters(&call, lines, version);
        check(&call, pfw_route_answer(route, &call, &error));
    }
    pfw_call_reset(&call);
    free(text);
    return 0;
}
