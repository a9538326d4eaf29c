#include "base/suggest.h"
#include "base/units.h"
#include "cli/prv/commands.h"

static pfw_status add_profiles(void *target, const pfw_option *option, const char *list,
                               pfw_error *error)
{
    bool *profiles = target;
    size_t chosen;

    (void)option;
    while (list) {
        PFW_TRY(
            pfw_choose("profile", pfw_prv_take_item(&list), PFW_PRV_PROFILE_NAMES, &chosen, error));
        profiles[chosen] = true;
    }
    return PFW_OK;
}

static pfw_status set_useful(void *target, const pfw_option *option, const char *value,
                             pfw_error *error)
{
    pfw_prv_filters *filters = target;
    int64_t least_ns;

    (void)option;
    PFW_TRY(pfw_whole_parse(pfw_bytes_of(value), PFW_QUANTITY_TIME, 0, &least_ns, error));
    if (least_ns % 1000)
        return pfw_fail(error, PFW_USAGE, "'%s' is not whole microseconds, as 100 and 2ms are",
                        value);
    filters->wants_useful = true;
    filters->useful_us = (uint64_t)least_ns / 1000;
    return PFW_OK;
}

static const pfw_option OPTIONS[] = {
    {"useful", 'u', "US", set_useful, PFW_PRV_SETTING(filters),
     "a part for Running states of at least US microseconds"},
    {"profile", 'p', "LIST", add_profiles, PFW_PRV_SETTING(filters.profiles),
     "a part for each of: mpi, open-mp, counters, flushing, nesmik, dlb"},
    {"keep-others", 0, NULL, pfw_option_flag, PFW_PRV_SETTING(filters.keeps_others),
     "a part for all the rest"},
    {"reuse", 0, NULL, pfw_option_flag, PFW_PRV_SETTING(filters.reuses),
     "add to the parts in the folder; --force removes this trace's earlier parts instead"},
    {0},
};

static pfw_status split_one(pfw_prv_settings *settings, const char *path, void *context,
                            pfw_error *error)
{
    (void)context;
    return pfw_prv_split(&settings->job, path, &settings->filters, error);
}

static pfw_status run(pfw_prv_settings *settings, pfw_error *error)
{
    const pfw_prv_filters *filters = &settings->filters;
    bool has_part = filters->wants_useful || filters->keeps_others;

    for (size_t i = 0; i < PFW_PRV_PROFILE_COUNT; i++)
        has_part |= filters->profiles[i];
    if (!has_part)
        return pfw_fail(error, PFW_USAGE, "name the parts to make, as in -u 100 -p mpi,counters");
    return pfw_prv_for_each(settings, split_one, NULL, error);
}

const pfw_prv_command PFW_PRV_SPLIT = {
    .names = (const char *const[]){"split", "separar", "s", "filter", NULL},
    .usage = "pfw-prv split [-u US] [-p LIST] [OPTION...] TRACE...\n",
    .about = "Shares out a trace's states, and its events pair by pair, in one pass.\n"
             "Writes NAME.partials/NAME.PART.*.\n",
    .examples = "pfw-prv split -u 100 -p mpi,counters --keep-others app.prv.gz\n",
    .options = OPTIONS,
    .suffix = "partials",
    .run = run,
};
