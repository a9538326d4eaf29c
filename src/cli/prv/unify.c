#include "base/suggest.h"
#include "cli/prv/commands.h"
#include "paraver/links.h"

static pfw_status add_group(void *target, const pfw_option *option, const char *list,
                            pfw_error *error)
{
    pfw_prv_ranges *ranges = target;
    size_t group = ranges->count ? ranges->items[ranges->count - 1].group + 1 : 0;

    (void)option;
    while (list) {
        pfw_bytes item = pfw_prv_take_item(&list);
        uint64_t first;
        pfw_wide last;
        bool is_range;

        if (!pfw_prv_parse_pair(item, '-', &first, &last, &is_range) || (is_range && last < first))
            return pfw_fail(
                error, PFW_USAGE,
                "'%.*s' is no event type or range of them; write 70000001,80000001-80000009",
                pfw_quoted_length(item), item.data);
        if (!PFW_PUSH(*ranges, (pfw_prv_range){first, is_range ? (uint64_t)last : first, group}))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

static pfw_status add_profile(void *target, const pfw_option *option, const char *name,
                              pfw_error *error)
{
    static const char *const names[] = {"nesmik", NULL};
    size_t chosen;

    PFW_TRY(pfw_choose("profile", pfw_bytes_of(name), names, &chosen, error));
    PFW_TRY(add_group(target, option, "81000-81999", error));
    return add_group(target, option, "82000", error);
}

static const pfw_option OPTIONS[] = {
    {"types", 't', "LIST", add_group, PFW_PRV_SETTING(unification.ranges),
     "a group of event types, such as 7,10-19; repeat it for more groups"},
    {"profile", 'p', "nesmik", add_profile, PFW_PRV_SETTING(unification.ranges),
     "the same as -t 81000-81999 -t 82000"},
    {"base-pcf", 0, "FILE", pfw_option_text, PFW_PRV_SETTING(unification.base_path),
     "labels in this .pcf keep its values"},
    {"sort-values-by-name", 0, NULL, pfw_option_flag,
     PFW_PRV_SETTING(unification.rules.sorts_by_name), "give new values in the order of labels"},
    {"no-squash-values", 0, NULL, pfw_option_flag, PFW_PRV_SETTING(unification.rules.keeps_values),
     "keep old values where they are free"},
    {"no-overlap-types", 0, NULL, pfw_option_flag,
     PFW_PRV_SETTING(unification.rules.separates_groups), "let no two groups share a value"},
    {0},
};

/* Scripts that were written for pertalde look for the outputs in the current folder, and under its
 * suffix. */
static pfw_status link_as_pertalde(pfw_prv_settings *settings, const char *path, void *context,
                                   pfw_error *error)
{
    const pfw_prv_job *job = &settings->job;

    (void)context;
    return pfw_prv_link_outputs(job, path, settings->has_suffix ? job->suffix : "juntar", error);
}

static pfw_status run(pfw_prv_settings *settings, pfw_error *error)
{
    const pfw_prv_unification *wanted = &settings->unification;
    const pfw_words *traces = &settings->tool->words;

    if (wanted->ranges.count == 0)
        return pfw_fail(error, PFW_USAGE,
                        "name the event types: -t 70000001,80000001 or -p nesmik");
    if (wanted->base_path)
        PFW_TRY(pfw_input_set_add(&settings->job.inputs, wanted->base_path, error));
    PFW_TRY(pfw_prv_unify(&settings->job, traces->items, traces->count, wanted, error));
    return settings->is_alias ? pfw_prv_for_each(settings, link_as_pertalde, NULL, error) : PFW_OK;
}

const pfw_prv_command PFW_PRV_UNIFY = {
    .names = (const char *const[]){"unify", "unir", "u", NULL},
    .usage = "pfw-prv unify -t LIST [OPTION...] TRACE...\n",
    .about = "Gives equal labels equal values in each group of event types, across all the\n"
             "traces. A type brings its whole .pcf block, and 0 stays. Writes NAME.unir.*.\n",
    .examples = "pfw-prv unify -t 70000001 before.prv after.prv\n",
    .options = OPTIONS,
    .suffix = "unir",
    .run = run,
};
