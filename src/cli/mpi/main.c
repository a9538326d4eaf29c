/* pfw-mpi: rank 0 does what the other tools do, and the engine hands work to the rest. */
#include "cli/complete.h"
#include "cli/index/commands.h"
#include "cli/mpi/transport.h"
#include "cli/query/reply.h"
#include "cli/report/command.h"
#include "exec/plan.h"
#include "index/refresh/distributed.h"

enum {
    COMMAND_BUILD,
    COMMAND_QUERY,
    COMMAND_REPORT
};

static const char *const COMMAND_NAMES[] = {"build", "query", "report", NULL};

static const pfw_manual MANUAL = {
    .name = "pfw-mpi",
    .usage = "pfw-mpi build [--force] [--share] [--chunk-size SIZE] [PATH...]\n"
             "pfw-mpi query [OPTION...] [PATH...]\n"
             "pfw-mpi report [REPORT] [OPTION...] [PATH...]\n",
    .about = "Indexes and queries a DFTracer run across nodes. Start it with mpirun or srun,\n"
             "where every rank sees the run and its index under the same paths.\n"
             "\n"
             "  build    as pfw-index build; the result is an ordinary index\n"
             "  query    as pfw-query into a pipe, byte for byte; see `pfw-query --help`\n"
             "  report   as pfw-report into a pipe; see `pfw-mpi report --help`\n",
    .examples = "mpirun -n 8 pfw-mpi build run/\n"
                "mpirun -n 8 pfw-mpi query run/ --group-by name --agg count,p99:dur,busy\n"
                "srun -N 256 --kill-on-bad-exit pfw-mpi query run/ --dur 1s.. -o slow.csv\n",
    .commands = COMMAND_NAMES,
    .common_options =
        (const char *const[]){"share", "chunk-size", "output", "threads", "index-dir", NULL},
};

static bool asks_anything(const pfw_tool *tool, const pfw_question *question)
{
    return tool->selection || tool->save_view || tool->run_options.no_index ||
           tool->run_options.no_refresh || tool->run_options.memory_bytes ||
           tool->run_options.phases || tool->run_options.shifts || tool->aligns ||
           pfw_question_is_asked(question);
}

/* Both commands have a --force, and the parser gives it to build's. */
static void give_force_to_query(pfw_tool *tool, pfw_question *question)
{
    if (tool->words.count && strcmp(tool->words.items[0], COMMAND_NAMES[COMMAND_QUERY]) == 0) {
        question->output.force = tool->run_options.force;
        tool->run_options.force = false;
    }
}

/* What rank 0 does. */
typedef pfw_status leader(pfw_tool *tool, void *context, pfw_error *error);

static pfw_status build_or_query(pfw_tool *tool, void *context, pfw_error *error)
{
    pfw_question *question = context;
    size_t command;

    PFW_TRY(pfw_tool_take_command(tool, "command", COMMAND_NAMES, &command, error));
    if (command == COMMAND_REPORT)
        return pfw_fail(error, PFW_USAGE,
                        "options follow the word report, as in: pfw-mpi report -j 4");
    if (command == COMMAND_QUERY) {
        PFW_TRY(pfw_refuse_build_options(tool, COMMAND_NAMES[command], error));
        question->output.is_forwarded = true;
        return pfw_question_reply(tool, question, 0, error);
    }
    if (asks_anything(tool, question))
        return pfw_fail(error, PFW_USAGE,
                        "build indexes a whole run, and takes no option of query; write pfw-mpi "
                        "build PATH");
    return pfw_command_build(tool, error);
}

static void dismiss(const pfw_peers *peers)
{
    pfw_buffer order = {0};

    pfw_put_unsigned(&order, PFW_ORDER_LEAVE);
    pfw_peers_broadcast(peers, &order);
    pfw_buffer_free(&order);
}

/* A rank that could not read its command line, as when a view file is not on its node, says so. */
static void open_run(const pfw_tool *tool, pfw_status status, pfw_error error, pfw_run **run)
{
    pfw_buffer reply = {0};

    pfw_run_close(*run);
    *run = NULL;
    if (status == PFW_OK)
        status = pfw_run_open(NULL, 0, &tool->run_options, run, &error);
    pfw_put_outcome(&reply, status, &error);
    tool->run_options.peers->send(0, &reply);
    pfw_buffer_free(&reply);
}

static void follow(const pfw_tool *tool, pfw_peers *peers, pfw_status status,
                   const pfw_error *error)
{
    pfw_buffer message = {0};
    pfw_run *run = NULL;
    pfw_order order;

    do {
        pfw_peers_broadcast(peers, &message);

        pfw_wire in = pfw_wire_over(pfw_buffer_bytes(&message));
        order = (pfw_order)pfw_get_unsigned(&in);
        peers->order = pfw_get_bytes(&in, in.left);

        if (order == PFW_ORDER_BUILD)
            pfw_distributed_serve_build(&tool->run_options);
        else if (order == PFW_ORDER_OPEN)
            open_run(tool, status, *error, &run);
        else if (order == PFW_ORDER_QUERY)
            pfw_plan_serve(run);
    } while (order != PFW_ORDER_LEAVE);
    pfw_run_close(run);
    pfw_buffer_free(&message);
}

static pfw_status take_part(pfw_tool *tool, leader *lead, void *context, pfw_status status,
                            pfw_error *error)
{
    unsigned threads;
    const void *held_run = NULL;
    pfw_peers peers = pfw_mpi_start(&threads);

    peers.held_run = &held_run;
    tool->is_silent = peers.rank > 0;
    tool->run_options.peers = peers.count > 1 ? &peers : NULL;
    tool->run_options.progress = NULL; /* it would show only one rank's */
    if (!tool->run_options.threads)
        tool->run_options.threads = threads;

    if (peers.rank) {
        follow(tool, &peers, status, error);
        status = PFW_OK; /* rank 0 has told of it, and gives the exit code */
    } else {
        status = status == PFW_OK ? lead(tool, context, error) : status;
        dismiss(&peers);
    }
    tool->run_options.peers = NULL;
    pfw_mpi_finish();
    return status;
}

#ifdef PFW_WITH_REPORTS

static pfw_status make_report(pfw_tool *tool, void *command, pfw_error *error)
{
    (void)tool;
    return pfw_report_command_run(command, error);
}

static int report_main(int argc, char **argv)
{
    pfw_report_command command;
    pfw_error error = {{0}};
    pfw_status status =
        pfw_report_command_start(&command, MANUAL.name, "pfw-mpi report", argc, argv, &error);

    command.request.is_forwarded = true;
    if (status != PFW_END)
        status = take_part(&command.tool, make_report, &command, status, &error);
    return pfw_report_command_finish(&command, status, &error);
}

#else

static int report_main(int argc, char **argv)
{
    pfw_tool tool = {.manual = &MANUAL};
    pfw_error error;

    (void)argc, (void)argv;
    return pfw_tool_finish(
        &tool,
        pfw_fail(&error, PFW_SYSTEM, "it was built without GSL or libyaml, which reports need"),
        &error);
}

#endif

static int build_or_query_main(int argc, char **argv)
{
    pfw_tool tool = {.manual = &MANUAL};
    pfw_question question = {.tool = &tool};
    const pfw_option_group groups[] = {
        {"Options of build", PFW_BUILD_OPTIONS, &tool.run_options},
        PFW_SELECTION_GROUP(&tool),
        {"Answering", PFW_QUESTION_OPTIONS, &question},
        PFW_RUN_GROUPS(&tool),
        {0},
    };
    pfw_error error = {{0}};
    pfw_status status = pfw_tool_start(&tool, groups, argc, argv, &error);

    give_force_to_query(&tool, &question);
    /* Help needs no MPI, which may not start on a login node. */
    if (status != PFW_END)
        status = take_part(&tool, build_or_query, &question, status, &error);
    pfw_question_free(&question);
    return pfw_tool_finish(&tool, status, &error);
}

/* A report's options share names with a query's, so the first word chooses between their tables. */
int main(int argc, char **argv)
{
    bool completes = argc > 2 && strcmp(argv[1], "--complete") == 0;
    int place = completes && pfw_complete_cursor((size_t)argc - 2) > 0 ? 2 : 1;

    if (argc <= place || strcmp(argv[place], COMMAND_NAMES[COMMAND_REPORT]) != 0)
        return build_or_query_main(argc, argv);
    argv[place] = argv[place - 1];
    return report_main(argc - 1, argv + 1);
}
