#include "cli/options.h"

#include "base/suggest.h"
#include "base/units.h"

pfw_status pfw_option_flag(void *target, const pfw_option *option, const char *value,
                           pfw_error *error)
{
    (void)option, (void)value, (void)error;
    *(bool *)target = true;
    return PFW_OK;
}

pfw_status pfw_option_text(void *target, const pfw_option *option, const char *value,
                           pfw_error *error)
{
    const char **text = target;

    if (*text)
        return pfw_fail(error, PFW_USAGE, "given twice; give one %s%s", option->value_name,
                        strcmp(option->value_name, "LIST") == 0 ? ", with commas" : "");
    if (!*value)
        return pfw_fail(error, PFW_USAGE, "the %s is empty", option->value_name);
    *text = value;
    return PFW_OK;
}

static pfw_status set_unsigned(uint64_t *target, const char *value, pfw_quantity quantity,
                               int64_t least, pfw_error *error)
{
    int64_t number;

    PFW_TRY(pfw_whole_parse(pfw_bytes_of(value), quantity, least, &number, error));
    *target = (uint64_t)number;
    return PFW_OK;
}

pfw_status pfw_option_count(void *target, const pfw_option *option, const char *value,
                            pfw_error *error)
{
    (void)option;
    return set_unsigned(target, value, PFW_QUANTITY_COUNT, 0, error);
}

pfw_status pfw_option_size(void *target, const pfw_option *option, const char *value,
                           pfw_error *error)
{
    (void)option;
    return set_unsigned(target, value, PFW_QUANTITY_SIZE, 1, error);
}

pfw_status pfw_option_duration(void *target, const pfw_option *option, const char *value,
                               pfw_error *error)
{
    (void)option;
    return pfw_whole_parse(pfw_bytes_of(value), PFW_QUANTITY_TIME, 1, target, error);
}

pfw_status pfw_option_limit(void *target, const pfw_option *option, const char *value,
                            pfw_error *error)
{
    pfw_limit *limit = target;

    limit->is_set = true;
    return pfw_option_count(&limit->count, option, value, error);
}

/* An option as it was typed. */
typedef struct {
    pfw_bytes spelling; /* "--name" or "-j" */
    const char *value;  /* if it is in the same argument */
} typed_option;

static typed_option split_option(const char *argument)
{
    if (argument[1] != '-')
        return (typed_option){{argument, 2}, argument[2] ? argument + 2 : NULL};

    size_t length = strcspn(argument, "=");

    return (typed_option){{argument, length}, argument[length] ? argument + length + 1 : NULL};
}

const pfw_option *pfw_options_find(const pfw_option_group *groups, pfw_bytes spelling,
                                   void **settings)
{
    bool is_long = pfw_bytes_starts_with(spelling, "--");
    bool is_short = spelling.length == 2 && spelling.data[0] == '-';

    for (; groups->options; groups++) {
        for (const pfw_option *option = groups->options; option->name; option++) {
            if (is_long ? pfw_bytes_is(pfw_bytes_after(spelling, 2), option->name)
                        : is_short && spelling.data[1] == option->letter) {
                *settings = groups->settings;
                return option;
            }
        }
    }
    return NULL;
}

static pfw_status refuse_unknown(const pfw_option_group *groups, const char *argument,
                                 pfw_error *error)
{
    pfw_bytes typed = {argument, strcspn(argument, "=")};
    pfw_suggestions nearest = {.typed = pfw_bytes_after(typed, strspn(argument, "-")),
                               .prefix = "--"};
    pfw_buffer advice = {0};

    for (; groups->options; groups++) {
        for (const pfw_option *option = groups->options; option->name; option++) {
            if (option->help)
                pfw_suggestions_offer(&nearest, pfw_bytes_of(option->name));
        }
    }
    pfw_suggestions_write(&advice, &nearest);
    pfw_error_format(error, "unknown option '%.*s'%s", pfw_quoted_length(typed), typed.data,
                     nearest.count && pfw_buffer_string(&advice) ? advice.data
                                                                 : "; --help lists the options");
    pfw_buffer_free(&advice);
    return PFW_USAGE;
}

/* "--sort -dur" has a value, but in "--name --count" one was forgotten. */
static bool can_be_value(const pfw_option_group *groups, const char *argument)
{
    void *settings;

    return argument && !(strncmp(argument, "--", 2) == 0 &&
                         pfw_options_find(groups, split_option(argument).spelling, &settings));
}

/* Leaves *at on the last argument that the option used. */
static pfw_status parse_option(const pfw_option_group *groups, char *const **at, pfw_error *error)
{
    const char *argument = **at;
    typed_option typed = split_option(argument);
    int shown = pfw_quoted_length(typed.spelling);
    void *settings;
    const pfw_option *option = pfw_options_find(groups, typed.spelling, &settings);

    if (!option || (typed.value && !option->value_name && argument[1] != '-'))
        return refuse_unknown(groups, argument, error);
    if (typed.value && !option->value_name)
        return pfw_fail(error, PFW_USAGE, "--%s takes no value", option->name);
    if (!typed.value && option->value_name) {
        if (!can_be_value(groups, (*at)[1]))
            return pfw_fail(error, PFW_USAGE, "%.*s needs a value: %.*s %s", shown, argument, shown,
                            argument, option->value_name);
        typed.value = *++*at;
    }

    pfw_status status = option->set((char *)settings + option->offset, option, typed.value, error);

    if (status != PFW_OK && status != PFW_END)
        pfw_error_format(error, "%.*s: %s", shown, argument, error->message);
    return status;
}

pfw_status pfw_options_parse(const pfw_option_group *groups, char *const *arguments,
                             pfw_words *words, pfw_error *error)
{
    bool options_ended = false;

    for (char *const *at = arguments; *at; at++) {
        const char *argument = *at;

        if (options_ended || argument[0] != '-' || !argument[1]) {
            if (!PFW_PUSH(*words, argument))
                return pfw_fail_memory(error);
        } else if (strcmp(argument, "--") == 0) {
            options_ended = true;
        } else {
            PFW_TRY(parse_option(groups, &at, error));
        }
    }
    return PFW_OK;
}

bool pfw_is_one_of(const char *word, const char *const *names)
{
    while (names && *names && strcmp(word, *names) != 0)
        names++;
    return names && *names;
}
