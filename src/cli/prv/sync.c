#include "base/units.h"
#include "cli/prv/commands.h"

static pfw_status set_event(void *target, const pfw_option *option, const char *value,
                            pfw_error *error)
{
    pfw_prv_reference *reference = target;
    bool has_value;

    (void)option;
    if (!pfw_prv_parse_pair(pfw_bytes_of(value), ':', &reference->type, &reference->value,
                            &has_value) ||
        !has_value)
        return pfw_fail(error, PFW_USAGE, "'%s' is not TYPE:VALUE, as 50000003:31 is", value);
    return PFW_OK;
}

static pfw_status set_occurrence(void *target, const pfw_option *option, const char *value,
                                 pfw_error *error)
{
    int64_t occurrence;

    (void)option;
    PFW_TRY(pfw_whole_parse(pfw_bytes_of(value), PFW_QUANTITY_COUNT, 1, &occurrence, error));
    *(uint64_t *)target = (uint64_t)occurrence;
    return PFW_OK;
}

static const pfw_option OPTIONS[] = {
    {"event", 'e', "TYPE:VALUE", set_event, PFW_PRV_SETTING(reference),
     "the default is 50000003:31, MPI_Init"},
    {"occurrence", 'o', "N", set_occurrence, PFW_PRV_SETTING(reference.occurrence),
     "use each task's Nth such event; the default is 1"},
    {"occurence", 0, "N", set_occurrence, PFW_PRV_SETTING(reference.occurrence), NULL},
    {"skip-missing", 0, NULL, pfw_option_flag, PFW_PRV_SETTING(reference.skips_missing),
     "leave tasks without the event as they are"},
    {0},
};

static pfw_status sync_one(pfw_prv_settings *settings, const char *path, void *context,
                           pfw_error *error)
{
    (void)context;
    return pfw_prv_sync(&settings->job, path, &settings->reference, error);
}

static pfw_status run(pfw_prv_settings *settings, pfw_error *error)
{
    return pfw_prv_for_each(settings, sync_one, NULL, error);
}

const pfw_prv_command PFW_PRV_SYNC = {
    .names = (const char *const[]){"sync", "sincronitzar", "syncronitzar", NULL},
    .usage = "pfw-prv sync [-e TYPE:VALUE] [OPTION...] TRACE...\n",
    .about = "Shifts each task later, so that all leave one event when the last of them does.\n"
             "Writes NAME.sync.*, sorted, with the new end in its header.\n",
    .examples = "pfw-prv sync app.prv\n"
                "pfw-prv sync -e 50000002:8 -o 2 app.prv    # the second MPI_Barrier\n",
    .options = OPTIONS,
    .suffix = "sync",
    .run = run,
};
