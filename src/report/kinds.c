#include "report/kinds.h"

#include "base/suggest.h"
#include "base/units.h"

#define KIND_OF(definition, name, help) &(definition),
#define NAME_OF(definition, name, help) name,

static const pfw_report_kind *const KINDS[] = {PFW_REPORT_KINDS(KIND_OF)};
static const char *const NAMES[] = {PFW_REPORT_KINDS(NAME_OF) NULL};

const pfw_report_kind *pfw_report_kind_at(size_t index)
{
    return index < PFW_COUNT_OF(KINDS) ? KINDS[index] : NULL;
}

const char *pfw_report_name(size_t index)
{
    return index < PFW_COUNT_OF(KINDS) ? NAMES[index] : NULL;
}

const char *pfw_report_heading(const char *name)
{
    size_t at = 0;

    while (strcmp(NAMES[at], name) != 0)
        at++;
    return KINDS[at]->heading;
}

static bool takes(const pfw_report_kind *kind, const pfw_report_option *option)
{
    for (const pfw_report_option *own = kind->options; own && own->name; own++)
        if (own == option)
            return true;
    return false;
}

/* The place of the next report from `from` on that takes the option, or the number of reports. */
static size_t find_taker(const pfw_report_option *option, size_t from)
{
    while (from < PFW_COUNT_OF(KINDS) && !takes(KINDS[from], option))
        from++;
    return from;
}

const pfw_report_option *pfw_report_option_at(size_t index)
{
    for (size_t at = 0; at < PFW_COUNT_OF(KINDS); at++)
        for (const pfw_report_option *own = KINDS[at]->options; own && own->name; own++)
            if (find_taker(own, 0) == at && index-- == 0)
                return own;
    return NULL;
}

pfw_status pfw_report_option_set(pfw_report_options *options, const pfw_report_option *option,
                                 const char *text, pfw_error *error)
{
    void *member = (char *)options + option->offset;

    switch (option->value) {
    case PFW_REPORT_FLAG:
        *(bool *)member = true;
        return PFW_OK;
    case PFW_REPORT_TEXT:
        *(const char **)member = text;
        return PFW_OK;
    case PFW_REPORT_COUNT:
        return pfw_whole_parse(pfw_bytes_of(text), PFW_QUANTITY_COUNT, 0, member, error);
    default:
        return pfw_whole_parse(pfw_bytes_of(text), PFW_QUANTITY_TIME, 1, member, error);
    }
}

static pfw_status refuse_option(size_t index, const pfw_report_option *option, pfw_error *error)
{
    size_t at = find_taker(option, 0);

    pfw_error_format(error, "--%s is for %s", option->name, NAMES[at]);
    while ((at = find_taker(option, at + 1)) < PFW_COUNT_OF(KINDS))
        pfw_error_format(error, "%s and %s", error->message, NAMES[at]);
    return pfw_fail(error, PFW_USAGE, "%s, not %s", error->message, NAMES[index]);
}

static pfw_status check_option(const pfw_report_options *options, size_t index,
                               const pfw_report_option *option, pfw_error *error)
{
    const void *member = (const char *)options + option->offset;
    bool is_given = option->value == PFW_REPORT_FLAG   ? *(const bool *)member
                    : option->value == PFW_REPORT_TEXT ? *(const char *const *)member != NULL
                                                       : *(const int64_t *)member != 0;

    if (is_given && !takes(KINDS[index], option))
        return refuse_option(index, option, error);
    if (option->value == PFW_REPORT_DURATION && *(const int64_t *)member < 0)
        return pfw_fail(error, PFW_USAGE, "--%s must be above 0, as in 1s", option->name);
    return PFW_OK;
}

/* The members that are no options of the command line. */
static pfw_status check_other_members(const pfw_report_options *options, size_t index,
                                      pfw_error *error)
{
    const pfw_report_kind *kind = KINDS[index];

    if (options->everything && kind != &PFW_SUMMARY_REPORT)
        return pfw_fail(error, PFW_USAGE, "only summary can hold every report, not %s",
                        NAMES[index]);
    if (options->run_count > 0 && kind != &PFW_SCALING_REPORT)
        return pfw_fail(error, PFW_USAGE, "several runs are for scaling, not %s", NAMES[index]);
    if (options->folder && kind != &PFW_REPLAY_REPORT)
        return pfw_fail(error, PFW_USAGE, "an output folder is for replay, not %s", NAMES[index]);
    return PFW_OK;
}

pfw_status pfw_report_choose(const pfw_report_options *options, size_t *index, pfw_error *error)
{
    const pfw_report_option *option;

    *index = 0;
    if (options->name)
        PFW_TRY(pfw_choose("report", pfw_bytes_of(options->name), NAMES, index, error));
    for (size_t at = 0; (option = pfw_report_option_at(at)); at++)
        PFW_TRY(check_option(options, *index, option, error));
    PFW_TRY(check_other_members(options, *index, error));
    return KINDS[*index]->check ? KINDS[*index]->check(options, error) : PFW_OK;
}

pfw_status pfw_report_check(const pfw_report_options *options, pfw_error *error)
{
    size_t index;

    return pfw_report_choose(options, &index, error);
}
