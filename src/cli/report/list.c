#include "cli/report/list.h"

#include "report/kinds.h"

#define NAME_OF(definition, name, help) name,
#define PURPOSE_OF(definition, name, help) help,

const char *const PFW_REPORT_NAMES[] = {PFW_REPORT_KINDS(NAME_OF) NULL};
const char *const PFW_REPORT_PURPOSES[] = {PFW_REPORT_KINDS(PURPOSE_OF)};

void pfw_report_list_describe(pfw_buffer *out)
{
    for (size_t at = 0; PFW_REPORT_NAMES[at]; at++)
        pfw_buffer_format(out, "  %-10s %s\n", PFW_REPORT_NAMES[at], PFW_REPORT_PURPOSES[at]);
}
