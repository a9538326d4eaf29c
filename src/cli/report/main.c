/* pfw-report: answers the standard questions about a run. */
#include "cli/report/command.h"

int main(int argc, char **argv)
{
    pfw_report_command command;
    pfw_error error;
    pfw_status status =
        pfw_report_command_start(&command, "pfw-report", "pfw-report", argc, argv, &error);

    if (status == PFW_OK)
        status = pfw_report_command_run(&command, &error);
    return pfw_report_command_finish(&command, status, &error);
}
