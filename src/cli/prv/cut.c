#include "base/units.h"
#include "cli/prv/commands.h"

static pfw_status set_moment(void *target, const pfw_option *option, const char *value,
                             pfw_error *error)
{
    pfw_decimal number;
    pfw_bytes unit;
    bool has_unit =
        !pfw_quantity_read(pfw_bytes_of(value), PFW_QUANTITY_TIME, &number, &unit) || unit.length;
    int64_t time;

    (void)option;
    PFW_TRY(pfw_whole_parse(pfw_bytes_of(value), has_unit ? PFW_QUANTITY_TIME : PFW_QUANTITY_COUNT,
                            0, &time, error));
    *(pfw_prv_moment *)target = (pfw_prv_moment){true, has_unit, (uint64_t)time};
    return PFW_OK;
}

static const pfw_option OPTIONS[] = {
    {"start", 's', "TIME", set_moment, PFW_PRV_SETTING(window.start),
     "in the trace's own unit, or with one, as in 1.5s"},
    {"end", 'e', "TIME", set_moment, PFW_PRV_SETTING(window.end),
     "the same; both are in the window"},
    {"break-state", 0, NULL, pfw_option_flag, PFW_PRV_SETTING(window.breaks_states),
     "shorten states to the window"},
    {"discard-first-state", 0, NULL, pfw_option_flag, PFW_PRV_SETTING(window.discards_first_states),
     "drop states that begin before it"},
    {"discard-last-state", 0, NULL, pfw_option_flag, PFW_PRV_SETTING(window.discards_last_states),
     "drop states that end after it"},
    /* pertalde takes this too, and does nothing with it. */
    {"discard_boundary_events", 0, NULL, pfw_option_flag, PFW_PRV_SETTING(is_ignored), NULL},
    {0},
};

static pfw_status cut_one(pfw_prv_settings *settings, const char *path, void *context,
                          pfw_error *error)
{
    (void)context;
    return pfw_prv_cut(&settings->job, path, &settings->window, error);
}

static pfw_status run(pfw_prv_settings *settings, pfw_error *error)
{
    if (!settings->window.start.is_set && !settings->window.end.is_set)
        return pfw_fail(error, PFW_USAGE, "name the window, as in -s 1s -e 2.5s");
    return pfw_prv_for_each(settings, cut_one, NULL, error);
}

const pfw_prv_command PFW_PRV_CUT = {
    .names = (const char *const[]){"cut", "tallar", "t", "chop", NULL},
    .usage = "pfw-prv cut -s TIME -e TIME [OPTION...] TRACE...\n",
    .about = "Keeps the events in a window of time, the states that touch it, and the\n"
             "communications whose logical send and receive are in it. Writes NAME.chop.*.\n",
    .examples = "pfw-prv cut -s 1s -e 2.5s --break-state app.prv.gz\n",
    .options = OPTIONS,
    .suffix = "chop",
    .run = run,
};
