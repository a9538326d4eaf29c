#include "expr/mistakes.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/date.h"
#include "expr/known_values.h"
#include "model/run.h"

#define YEAR_NS (INT64_C(365) * 86400 * PFW_SECOND_NS)

static bool is_near_origin(const pfw_run_facts *facts, pfw_wide time_ns)
{
    return facts->origin_ns >= PFW_FIRST_DATED_NS && time_ns + YEAR_NS > facts->origin_ns &&
           time_ns - YEAR_NS < facts->origin_ns;
}

/* Whether a time would be a date. In a run that also has undated events, which the bound may have
 * been meant for, only a date near the run counts. */
static bool is_likely_date(const pfw_run_facts *facts, pfw_wide time_ns)
{
    if (facts->first_ns < PFW_FIRST_DATED_NS)
        return is_near_origin(facts, time_ns);
    return time_ns >= PFW_FIRST_DATED_NS && time_ns <= INT64_MAX;
}

static pfw_status check_timestamp(const pfw_run_facts *facts, int64_t bound_ns, pfw_error *error)
{
    static const struct {
        const char *name;
        int64_t microseconds;
        int power;
    } units[] = {{"seconds", 1000000, 6}, {"milliseconds", 1000, 3}};
    /* An excluded end lies a nanosecond before what was typed. */
    int64_t typed = (int64_t)(((pfw_wide)bound_ns + 1) / 1000);

    for (size_t at = 0; at < PFW_COUNT_OF(units); at++) {
        if (is_likely_date(facts, (pfw_wide)typed * 1000 * units[at].microseconds))
            return pfw_fail(error, PFW_USAGE,
                            "%" PRId64 " looks like %s since 1970, but a bare timestamp is in "
                            "microseconds; write %" PRId64
                            "e%d, or a date such as 2027-01-02T07:21",
                            typed, units[at].name, typed, units[at].power);
    }
    return PFW_OK;
}

static pfw_status check_bound(const pfw_run_facts *facts, pfw_type type, int64_t bound_ns,
                              pfw_error *error)
{
    if (bound_ns == INT64_MIN || bound_ns == INT64_MAX)
        return PFW_OK;
    if (type == PFW_TYPE_TIMESTAMP)
        return check_timestamp(facts, bound_ns, error);

    if (is_near_origin(facts, bound_ns) &&
        bound_ns > (pfw_wide)facts->last_ns - facts->origin_ns + YEAR_NS)
        return pfw_fail(error, PFW_USAGE,
                        "%" PRId64 "s looks like a time since 1970, but a time with a unit counts "
                        "from the run's origin; write bare microseconds, or a date such as "
                        "2027-01-02T07:21",
                        (bound_ns + 1) / PFW_SECOND_NS);
    return PFW_OK;
}

/* 12ab may be a hash, but not of an argument that is a number throughout the run. */
static pfw_status check_word(pfw_run *run, const pfw_expression *test, pfw_error *error)
{
    const char *key = pfw_field_key_read(test->field);
    bool is_numeric = false;

    if (key)
        PFW_TRY(pfw_run_argument_is_numeric(run, pfw_bytes_of(key), &is_numeric, error));
    if (is_numeric)
        return pfw_fail(error, PFW_USAGE,
                        "%s holds only numbers, and '%.*s' is not one, such as 4096, 4k or 0x1000",
                        test->field.name, pfw_quoted_length(test->text), test->text.data);
    return PFW_OK;
}

pfw_status pfw_refuse_mistakes(pfw_run *run, const pfw_expression *test, pfw_error *error)
{
    pfw_type type = test->field.type;

    if (test->is_bad_number)
        return check_word(run, test, error);
    if ((test->op != PFW_OP_RANGE && test->op != PFW_OP_OUTSIDE) ||
        (type != PFW_TYPE_TIMESTAMP && type != PFW_TYPE_OFFSET))
        return PFW_OK;

    PFW_TRY(check_bound(&run->index.facts, type, test->least, error));
    return check_bound(&run->index.facts, type, test->most, error);
}
