/* pfw-query: selects, aggregates and exports events. */
#include <unistd.h>

#include "cli/query/follow.h"
#include "cli/query/reply.h"

static const pfw_manual MANUAL = {
    .name = "pfw-query",
    .usage = "pfw-query [OPTION...] [PATH...]\n",
    .about = "Selects, aggregates and exports events. Flags are ANDed, and repeats ORed.\n",
    .examples = "pfw-query run/ --name compute --ts 10s..20s\n"
                "pfw-query run/ --op read --sort -dur --limit 10 --fields dur,size,file\n"
                "pfw-query run/ --group-by name --agg count,sum:dur,p99:dur\n"
                "pfw-query run/ --bucket 1s --group-by rank --agg busy -o plot.svg\n"
                "pfw-query run/ --during 10s..11s --format chrome -o cut.json.gz\n",
    .common_options = (const char *const[]){"name", "op", "rank", "ts", "dur", "where", "count",
                                            "fields", "group-by", "bucket", "agg", "sort", "limit",
                                            "format", "output", NULL},
    .lists_language = true,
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
