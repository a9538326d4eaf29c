/* pfw-query: selects, aggregates and exports events. */
#include <unistd.h>

#include "cli/query/reply.h"

static const pfw_manual MANUAL = {
    .name = "pfw-query",
    .usage = "pfw-query [OPTION...] [PATH...]\n",
    .about = "Selects, aggregates and exports the events of a DFTracer run: the folders and\n"
             "files named, or else $PFW_RUN, this folder, or its only indexed subfolder.\n"
             "Repeat a selection flag for OR; different flags are ANDed.\n"
             "\n"
             "Fields: name cat pid tid ts dur end start file host rank process size trace\n"
             "        calls kind unit args.KEY\n",
    .examples = "pfw-query run/ --name compute --ts 10s..20s\n"
                "pfw-query run/ --group-by name --agg count,sum:dur,p99:dur\n"
                "pfw-query run/ --cat POSIX --sort -dur --limit 10\n"
                "pfw-query run/ --name read --bucket 1s --agg count,sum:size\n"
                "pfw-query run/ --where 'args.ret < 0' | jq .args\n"
                "pfw-query run/ --during 10s..11s --format chrome -o cut.json.gz\n",
};

int main(int argc, char **argv)
{
    pfw_question question = {0};
    pfw_tool tool = {.manual = &MANUAL};
    const pfw_option_group groups[] = {
        PFW_SELECTION_GROUP(&tool),
        {"Answering", PFW_QUESTION_OPTIONS, &question},
        PFW_RUN_GROUPS(&tool),
        {0},
    };
    pfw_error error;
    pfw_status status = pfw_tool_start(&tool, groups, argc, argv, &error);

    if (status == PFW_OK)
        status = pfw_question_reply(&tool, &question, pfw_terminal_width(STDOUT_FILENO), &error);
    return pfw_tool_finish(&tool, status, &error);
}
