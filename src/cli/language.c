#include "cli/language.h"

#include "exec/plan.h"
#include "expr/parse.h"

void pfw_list_fields(pfw_word_visitor *visit, void *context)
{
    for (size_t id = 0; PFW_FIELD_NAMES[id]; id++) {
        visit(context, PFW_FIELD_NAMES[id], "");
        for (size_t at = 0; id == PFW_FIELD_FILE && PFW_FILE_PART_NAMES[at]; at++)
            visit(context, PFW_FILE_PART_NAMES[at], "");
    }
}

void pfw_list_functions(pfw_word_visitor *visit, void *context)
{
    for (size_t at = 0; pfw_function_name(at); at++)
        visit(context, pfw_function_name(at), "(");
}

void pfw_list_aggregates(pfw_word_visitor *visit, void *context)
{
    bool takes_column;
    const char *name;

    for (size_t at = 0; (name = pfw_aggregate_name(at, &takes_column)); at++)
        visit(context, name, takes_column ? ":" : "");
}
