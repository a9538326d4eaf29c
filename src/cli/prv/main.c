/* pfw-prv: edits, counts and checks Paraver traces. */
#include "base/suggest.h"
#include "cli/prv/commands.h"
#include "cli/run.h"

static const char *const COMMAND_NAMES[] = {"unify", "split", "count", "sync",
                                            "check", "cut",   NULL};

static const pfw_prv_command *const COMMANDS[] = {&PFW_PRV_UNIFY, &PFW_PRV_SPLIT, &PFW_PRV_COUNT,
                                                  &PFW_PRV_SYNC,  &PFW_PRV_CHECK, &PFW_PRV_CUT};

static const pfw_option NO_OPTIONS[] = {{0}};

/* What a command line without a command gets. */
static const pfw_prv_command OVERVIEW = {
    .usage = "pfw-prv COMMAND [OPTION...] TRACE...\n",
    .about = "Works on Paraver traces: NAME.prv or NAME.prv.gz, with NAME.pcf and NAME.row.\n"
             "Results go beside them. pertalde's command names and options work too.\n"
             "\n"
             "  unify   give equal labels equal values, across event types and traces\n"
             "  split   make several smaller traces in one pass\n"
             "  count   show which states and event types take the room\n"
             "  sync    shift tasks so that all leave one event together\n"
             "  check   name what is wrong with a trace\n"
             "  cut     keep a window of time\n",
    .examples = "pfw-prv count app.prv.gz\n"
                "pfw-prv split -u 100 -p mpi,counters app.prv.gz\n"
                "pfw-prv cut --help\n",
    .options = NO_OPTIONS,
};

static const pfw_option OUTPUT_OPTIONS[] = {
    {"compress", 'c', NULL, pfw_option_flag, PFW_PRV_SETTING(job.compresses),
     "write .prv.gz, as for an input that is one"},
    {"force", 'f', NULL, pfw_option_flag, PFW_PRV_SETTING(job.force),
     "replace traces that pfw did not write"},
    {"suffix", 0, "TEXT", pfw_option_text, PFW_PRV_SETTING(job.suffix),
     "what follows NAME in the names of outputs"},
    {"sufix", 0, "TEXT", pfw_option_text, PFW_PRV_SETTING(job.suffix), NULL},
    {0},
};

/* As in pertalde, traces may come before the command. */
static const pfw_prv_command *find_command(char **arguments, const char **word)
{
    for (; *arguments; arguments++)
        for (size_t i = 0; i < PFW_COUNT_OF(COMMANDS); i++)
            for (const char *const *name = COMMANDS[i]->names; *name; name++)
                if (strcmp(*arguments, *name) == 0) {
                    *word = *arguments;
                    return COMMANDS[i];
                }
    return &OVERVIEW;
}

static void drop_word(pfw_words *words, const char *word)
{
    size_t kept = 0;

    for (size_t i = 0; i < words->count; i++)
        if (words->items[i] != word)
            words->items[kept++] = words->items[i];
    words->count = kept;
}

static pfw_status work(const pfw_prv_command *command, pfw_prv_settings *settings, pfw_error *error)
{
    const pfw_words *traces = &settings->tool->words;
    pfw_prv_job *job = &settings->job;
    size_t chosen;

    if (command == &OVERVIEW)
        return pfw_tool_take_command(settings->tool, "command", COMMAND_NAMES, &chosen, error);
    if (traces->count == 0)
        return pfw_fail(error, PFW_USAGE, "name a trace\nUsage: %.*s",
                        (int)strlen(command->usage) - 1, command->usage);

    if (command->suffix) {
        settings->has_suffix = job->suffix != NULL;
        if (!job->suffix)
            job->suffix = command->suffix;
        if (!*job->suffix || strchr(job->suffix, '/'))
            return pfw_fail(error, PFW_USAGE,
                            "--suffix: '%s' is no part of a file's name, as '%s' is", job->suffix,
                            command->suffix);
        PFW_TRY(pfw_prv_job_protect_traces(job, traces->items, traces->count, error));
    }
    return command->run(settings, error);
}

int main(int argc, char **argv)
{
    const char *word = NULL;
    const pfw_prv_command *command = find_command(argv + (argc > 0), &word);
    const pfw_manual manual = {"pfw-prv", command->usage, command->about, command->examples,
                               .commands = COMMAND_NAMES};
    pfw_tool tool = {.manual = &manual, .progress = {.label = "reading"}};
    pfw_prv_settings settings = {
        .tool = &tool,
        .job = {.options = &tool.run_options},
        .is_alias = word && strcmp(word, command->names[0]) != 0,
        .reference = {.type = 50000003, .value = 31, .occurrence = 1}, /* MPI_Init */
        .shown_rows = 20,
    };
    const pfw_option_group groups[] = {
        {"Options", command->options, &settings},
        {NULL, command->suffix ? OUTPUT_OPTIONS : NO_OPTIONS, &settings},
        {NULL, PFW_THREAD_OPTIONS, &tool},
        {0},
    };
    pfw_error error;
    pfw_status status = PFW_OK;
    size_t chosen;

    /* A mistyped command comes before its options, which would all seem unknown. */
    if (command == &OVERVIEW && argc > 1 && argv[1][0] != '-')
        status = pfw_choose("command", pfw_bytes_of(argv[1]), COMMAND_NAMES, &chosen, &error);
    if (status == PFW_OK)
        status = pfw_tool_start(&tool, groups, argc, argv, &error);
    drop_word(&tool.words, word);
    if (status == PFW_OK)
        status = work(command, &settings, &error);

    free(settings.unification.ranges.items);
    pfw_input_set_free(&settings.job.inputs);
    return pfw_tool_finish(&tool, status, &error);
}
