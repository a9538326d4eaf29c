#include "paraver/check.h"
#include "base/human.h"
#include "base/terminal.h"
#include "cli/prv/commands.h"

enum {
    PRINTED_BYTES = 64 << 10
};

typedef struct {
    pfw_prv_settings *settings;
    pfw_buffer text;
    uint64_t faults;
} listing;

static const pfw_option OPTIONS[] = {
    {"exhaustive", 'e', NULL, pfw_option_flag, PFW_PRV_SETTING(is_exhaustive),
     "name every fault, not only the first"},
    {0},
};

static pfw_status list_fault(void *context, const char *fault, pfw_error *error)
{
    listing *list = context;

    list->faults++;
    list->settings->tool->lacks_data = true;
    pfw_terminal_text(&list->text, pfw_bytes_of(fault));
    pfw_buffer_add_byte(&list->text, '\n');
    if (list->text.length >= PRINTED_BYTES)
        PFW_TRY(pfw_tool_print(list->settings->tool, &list->text, error));
    return list->settings->is_exhaustive ? PFW_OK : PFW_END;
}

static pfw_status check_one(pfw_prv_settings *settings, const char *path, void *context,
                            pfw_error *error)
{
    listing list = {.settings = settings};
    pfw_prv_checker checker = {list_fault, &list, 0};
    pfw_status status = pfw_prv_check(&settings->job, path, &checker, error);

    (void)context;
    if (status == PFW_OK && list.faults == 0) {
        pfw_terminal_text(&list.text, pfw_bytes_of(path));
        pfw_buffer_format(&list.text, ": no faults in %s record%s\n",
                          pfw_human_count((int64_t)checker.records).text,
                          checker.records == 1 ? "" : "s");
    }

    pfw_status printed = pfw_tool_print(settings->tool, &list.text, error);
    return printed == PFW_OK ? status : printed;
}

static pfw_status run(pfw_prv_settings *settings, pfw_error *error)
{
    return pfw_prv_for_each(settings, check_one, NULL, error);
}

const pfw_prv_command PFW_PRV_CHECK = {
    .names = (const char *const[]){"check", "comprovar", "c", NULL},
    .usage = "pfw-prv check [-e] TRACE...\n",
    .about = "Checks the header, field counts, numbers, ids, order, times, the gzip stream and\n"
             "the .pcf. Names a fault as FILE:LINE: CAUSE, and then exits with 1.\n",
    .examples = "pfw-prv check -e app.prv.gz\n",
    .options = OPTIONS,
    .run = run,
};
