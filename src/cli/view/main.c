/* pfw-view: serves a page for exploring a run. */
#include <signal.h>
#include <stdio.h>

#include "cli/remarks.h"
#include "cli/run.h"
#include "cli/view/browser.h"
#include "cli/view/query_box.h"
#include "view/server.h"

static const pfw_manual MANUAL = {
    .name = "pfw-view",
    .usage = "pfw-view [--port N] [--no-browser] [--follow] [SELECTION...] [PATH...]\n",
    .about = "Shows a DFTracer run of any size in a browser: findings, a timeline and tables.\n"
             "Prints its URL, then serves until it is interrupted. Only this machine can\n"
             "connect, and only with the token in the URL.\n",
    .examples = "pfw-view run/\n"
                "pfw-view run/ --rank 0-7 --view io\n"
                "pfw-view run/ --port 8400 --no-browser\n",
    .common_options =
        (const char *const[]){"port", "no-browser", "follow", "rank", "ts", "where", "view", NULL},
};

typedef struct {
    uint64_t port;
    bool no_browser;
    bool follows;
} settings;

static pfw_status set_port(void *target, const pfw_option *option, const char *value,
                           pfw_error *error)
{
    if (pfw_option_count(target, option, value, error) != PFW_OK ||
        *(uint64_t *)target > UINT16_MAX)
        return pfw_fail(error, PFW_USAGE, "'%s' is no port; give 1 to 65535, or 0 for any", value);
    return PFW_OK;
}

static const pfw_option OPTIONS[] = {
    {"port", 0, "N", set_port, offsetof(settings, port), "the default is any free port"},
    {"no-browser", 0, NULL, pfw_option_flag, offsetof(settings, no_browser), "only print the URL"},
    {"follow", 0, NULL, pfw_option_flag, offsetof(settings, follows),
     "start in live mode, which keeps to the newest time"},
    {0},
};

/* Its settings are a pfw_tool. */
static const pfw_option SAVE_OPTIONS[] = {
    {"force", 0, NULL, pfw_option_flag, offsetof(pfw_tool, force),
     "let --save-view replace a trace"},
    {0},
};

static bool is_abandoned(void *context)
{
    return pfw_pool_is_abandoned(((pfw_tool *)context)->context);
}

/* The token follows a #, so it is in no request's URL, and so in no log. */
static pfw_status announce(pfw_tool *tool, const settings *chosen, const pfw_server *server,
                           pfw_redirect_file *redirect, pfw_error *error)
{
    char url[128];
    pfw_buffer line = {0};

    snprintf(url, sizeof url, "http://127.0.0.1:%u/#token=%s%s", server->port, server->token,
             chosen->follows ? "&live=1" : "");
    pfw_buffer_format(&line, "%s\n", url);
    PFW_TRY(pfw_tool_print(tool, &line, error));

    pfw_browser_advise_tunnel(tool, server->port);
    if (!chosen->no_browser && pfw_browser_is_near() &&
        pfw_browser_open(redirect, url, error) != PFW_OK)
        pfw_tool_warn(tool, "no browser was opened (%s); open the URL yourself", error->message);
    return PFW_OK;
}

static pfw_status serve(pfw_tool *tool, const settings *chosen, pfw_server *server,
                        pfw_error *error)
{
    pfw_redirect_file redirect = {0};
    sigset_t endings;
    int ending;

    /* Blocked before there are other threads, so that only this one hears them. */
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);
    PFW_TRY(pfw_server_start(server, (unsigned)chosen->port, error));

    /* A request may show progress, on the same terminal and through the same tool. */
    pthread_mutex_lock(&server->pool.lock);
    pfw_status status = announce(tool, chosen, server, &redirect, error);
    pthread_mutex_unlock(&server->pool.lock);

    if (status == PFW_OK)
        sigwait(&endings, &ending);
    pfw_redirect_file_remove(&redirect);
    pfw_server_stop(server);
    return status;
}

/* A reload opens the run again, with the shifts that were estimated and said at the start. */
static pfw_status keep_shifts(pfw_tool *tool, const pfw_run *run, pfw_error *error)
{
    tool->shifts.length = 0;
    pfw_buffer_add_text(&tool->shifts, pfw_run_shifts(run));
    tool->run_options.shifts = pfw_buffer_string(&tool->shifts);
    return pfw_buffer_status(&tool->shifts, error);
}

static pfw_status work(pfw_tool *tool, const settings *chosen, pfw_server *server, pfw_error *error)
{
    pfw_viewer viewer = {.paths = tool->words.items,
                         .path_count = tool->words.count,
                         .options = &tool->run_options,
                         .selection = tool->selection};

    if (chosen->follows && tool->run_options.no_refresh)
        return pfw_fail(error, PFW_USAGE,
                        "--follow looks at the traces, so leave out --no-refresh");
    tool->run_options.may_be_empty = chosen->follows;
    tool->run_options.cancelled = is_abandoned;
    PFW_TRY(pfw_tool_open_run(tool, viewer.paths, viewer.path_count, &viewer.run, error));
    pfw_tool_report_problems(tool, viewer.run, PFW_ALL_PROBLEMS);

    /* An empty page would hide the message that says what to do. */
    const pfw_run_facts *facts = pfw_run_describe(viewer.run);
    bool is_empty = facts->events + facts->counters == 0 && !chosen->follows;
    bool is_refused = tool->lacks_data && (tool->is_strict || is_empty);
    pfw_status status = keep_shifts(tool, viewer.run, error);

    pfw_pool_start(&server->pool, &viewer);
    if (status == PFW_OK && !is_refused)
        status = serve(tool, chosen, server, error);

    pfw_pool_free(&server->pool);
    return status;
}

int main(int argc, char **argv)
{
    settings chosen = {0};
    pfw_server server = {.own_routes = PFW_QUERY_BOX_ROUTES};
    pfw_tool tool = {.manual = &MANUAL, .context = server.pool.slots};
    const pfw_option_group groups[] = {
        {"Serving", OPTIONS, &chosen},
        PFW_SELECTION_GROUP(&tool),
        {NULL, SAVE_OPTIONS, &tool},
        PFW_RUN_GROUPS(&tool),
        {0},
    };
    pfw_error error;
    pfw_status status = pfw_tool_start(&tool, groups, argc, argv, &error);

    if (status == PFW_OK)
        status = work(&tool, &chosen, &server, &error);
    return pfw_tool_finish(&tool, status, &error);
}
