#include "base/clock.h"
#include "cli/index/commands.h"
#include "cli/remarks.h"

static pfw_status set_chunk_size(void *target, const pfw_option *option, const char *value,
                                 pfw_error *error)
{
    uint64_t bytes;

    PFW_TRY(pfw_option_size(&bytes, option, value, error));
    if (bytes > PFW_MOST_CHUNK_BYTES)
        return pfw_fail(error, PFW_USAGE, "'%s' is too large: give at most %dMiB", value,
                        PFW_MOST_CHUNK_BYTES >> 20);
    *(size_t *)target = bytes;
    return PFW_OK;
}

const pfw_option PFW_BUILD_OPTIONS[] = {
    {"force", 0, NULL, pfw_option_flag, offsetof(pfw_run_options, force), "index everything again"},
    {"share", 0, NULL, pfw_option_flag, offsetof(pfw_run_options, share),
     "let whoever can read the traces read the index"},
    {"chunk-size", 0, "SIZE", set_chunk_size, offsetof(pfw_run_options, chunk_bytes),
     "text between access points; the default is 1MiB"},
    {0},
};

pfw_status pfw_command_build(pfw_tool *tool, pfw_error *error)
{
    int64_t began_ns = pfw_clock_ns();
    pfw_buffer summary = {0};
    pfw_run *run;

    tool->run_options.must_store = true;
    PFW_TRY(pfw_tool_open_run(tool, tool->words.items, tool->words.count, &run, error));

    pfw_build_describe(&summary, pfw_run_describe(run), pfw_clock_ns() - began_ns);
    pfw_tool_report_problems(tool, run, PFW_ALL_PROBLEMS);
    pfw_run_close(run);
    return pfw_tool_print(tool, &summary, error);
}

pfw_status pfw_refuse_build_options(const pfw_tool *tool, const char *command, pfw_error *error)
{
    const pfw_run_options *options = &tool->run_options;
    const char *given = options->force         ? "--force"
                        : options->share       ? "--share"
                        : options->chunk_bytes ? "--chunk-size"
                                               : NULL;

    if (!given)
        return PFW_OK;
    return pfw_fail(error, PFW_USAGE, "%s is an option of build, not of %s", given, command);
}
