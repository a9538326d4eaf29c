#include "expr/function.h"

#include "base/c_locale.h"
#include "expr/parse.h"

static const pfw_function *const TABLES[] = {PFW_NUMBER_FUNCTIONS, PFW_CHOICE_FUNCTIONS,
                                             PFW_TEXT_FUNCTIONS, PFW_TEST_FUNCTIONS};

const pfw_function *pfw_function_find(pfw_bytes name)
{
    for (size_t table = 0; table < PFW_COUNT_OF(TABLES); table++) {
        for (const pfw_function *function = TABLES[table]; function->name; function++) {
            if (pfw_bytes_is_any_case(name, function->name))
                return function;
        }
    }
    return NULL;
}

const char *pfw_function_name(size_t place)
{
    for (size_t table = 0; table < PFW_COUNT_OF(TABLES); table++) {
        for (const pfw_function *function = TABLES[table]; function->name; function++) {
            if (!function->is_operator && !place--)
                return function->name;
        }
    }
    return NULL;
}

pfw_status pfw_call_type(const pfw_expression *call, const pfw_type *operands, size_t count,
                         pfw_type *type, pfw_error *error)
{
    const pfw_function *function = call->function;

    for (size_t at = 0; at < count; at++) {
        if (function->is_arithmetic && operands[at] == PFW_TYPE_TEXT)
            return pfw_fail(error, PFW_USAGE, "%s needs numbers, not a text, as in %s",
                            function->name, function->example);
    }
    if (function->choose_type(call, operands, count, type, error) != PFW_OK)
        return pfw_fail(error, PFW_USAGE, "%s; a right form is %s", error->message,
                        function->example);
    return PFW_OK;
}
