/* pfw-query: selects, aggregates and exports events. */
#include <unistd.h>

#include "cli/query/follow.h"
#include "cli/query/reply.h"

static const pfw_manual MANUAL = {
    .name = "pfw-query",
    .usage = "pfw-query [OPTION...] [PATH...]\n",
    .about = "Selects, aggregates and exports the events of a DFTracer run: the folders and\n"
             "files named, or else $PFW_RUN, this folder, or its only indexed subfolder.\n"
             "Repeat a selection flag for OR; different flags are ANDed. Lists take\n"
             "expressions, with + - * / % and comparisons, and NAME=EXPR names a column.\n",
    .lists_language = true,
    .examples = "pfw-query run/ --name compute --ts 10s..20s\n"
                "pfw-query run/ --group-by name --agg count,sum:dur,p99:dur\n"
                "pfw-query run/ --cat POSIX --sort -dur --limit 10\n"
                "pfw-query run/ --name read --bucket 1s --agg count,sum:size\n"
                "pfw-query run/ --op read --group-by epoch,parent --agg bandwidth,iops\n"
                "pfw-query run/ --view io --group-by 'dir(file, 2)' --having 'count > 1000'\n"
                "pfw-query run/ --op read --sort -dur --limit 1 --per rank --fields dur,stack\n"
                "pfw-query run/ --group-by rank --then --agg 'lag=max(sum_dur) - min(sum_dur)'\n"
                "pfw-query run/ --bucket 1s --group-by rank --agg busy -o plot.svg\n"
                "pfw-query run/ --follow --op read --fields start,dur,file --limit 20\n"
                "pfw-query run/ --where 'args.ret < 0' | jq .args\n"
                "pfw-query run/ --during 10s..11s --format chrome -o cut.json.gz\n",
};

int main(int argc, char **argv)
{
    pfw_tool tool = {.manual = &MANUAL};
    pfw_question question = {.tool = &tool};
    pfw_follow_settings follow = {0};
    const pfw_option_group groups[] = {
        PFW_SELECTION_GROUP(&tool),
        {"Answering", PFW_QUESTION_OPTIONS, &question},
        {NULL, PFW_FOLLOW_OPTIONS, &follow},
        PFW_RUN_GROUPS(&tool),
        {0},
    };
    pfw_error error;
    pfw_status status = pfw_tool_start(&tool, groups, argc, argv, &error);

    if (status == PFW_OK && follow.is_wanted)
        status = pfw_question_follow(&question, follow.times, &error);
    else if (status == PFW_OK && (follow.times.wait_ns || follow.times.interval_ns))
        status = pfw_fail(&error, PFW_USAGE, "--%s needs --follow",
                          follow.times.wait_ns ? "wait" : "interval");
    else if (status == PFW_OK)
        status = pfw_question_reply(&tool, &question, pfw_terminal_width(STDOUT_FILENO), &error);
    pfw_question_free(&question);
    return pfw_tool_finish(&tool, status, &error);
}
