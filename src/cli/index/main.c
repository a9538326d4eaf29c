/* pfw-index: builds, inspects, verifies and removes the index of a run. */
#include "base/human.h"
#include "cli/index/commands.h"

static const char *const COMMAND_NAMES[] = {"build", "status", "verify", "clean", NULL};

static const pfw_manual MANUAL = {
    .name = "pfw-index",
    .usage = "pfw-index build  [--force] [--share] [--chunk-size SIZE] [PATH...]\n"
             "pfw-index status [PATH...]\n"
             "pfw-index verify [PATH...]\n"
             "pfw-index clean  [PATH...]\n",
    .about = "Looks after the index of a DFTracer run, which is .pfw-index/ in each folder\n"
             "named. The other tools refresh it too. Traces are only ever read.\n"
             "\n"
             "  build    index what is new or changed\n"
             "  status   show files, events, span, index size, and what is stale or broken\n"
             "  verify   read everything again, and name each damaged place\n"
             "  clean    remove the index, and nothing else\n",
    .examples = "pfw-index build run/\n"
                "pfw-index build --index-dir /scratch/me/indexes /shared/run\n"
                "pfw-index verify run/ || echo damaged\n",
    .commands = COMMAND_NAMES,
};

static pfw_status clean(pfw_tool *tool, pfw_error *error)
{
    uint64_t removed_bytes = 0;
    pfw_buffer summary = {0};

    PFW_TRY(pfw_index_clean(tool->words.items, tool->words.count, &tool->run_options,
                            &removed_bytes, error));
    if (removed_bytes)
        pfw_buffer_format(&summary, "removed %s of index\n",
                          pfw_human_bytes((double)removed_bytes).text);
    else
        pfw_buffer_add_text(&summary, "no index to remove\n");
    return pfw_tool_print(tool, &summary, error);
}

static pfw_status work(pfw_tool *tool, pfw_error *error)
{
    static pfw_index_command *const commands[] = {pfw_command_build, pfw_command_status,
                                                  pfw_command_verify, clean};
    size_t chosen;

    PFW_TRY(pfw_tool_take_command(tool, "command", COMMAND_NAMES, &chosen, error));
    if (commands[chosen] != pfw_command_build)
        PFW_TRY(pfw_refuse_build_options(tool, COMMAND_NAMES[chosen], error));
    return commands[chosen](tool, error);
}

int main(int argc, char **argv)
{
    pfw_tool tool = {.manual = &MANUAL};
    const pfw_option_group groups[] = {
        {"Options of build", PFW_BUILD_OPTIONS, &tool.run_options},
        {"Options", PFW_THREAD_OPTIONS, &tool},
        {NULL, PFW_INDEX_OPTIONS, &tool},
        {0},
    };
    pfw_error error;
    pfw_status status = pfw_tool_start(&tool, groups, argc, argv, &error);

    if (status == PFW_OK)
        status = work(&tool, &error);
    return pfw_tool_finish(&tool, status, &error);
}
