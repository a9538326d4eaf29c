#include "cli/prv/commands.h"

#include "paraver/digits.h"

pfw_status pfw_prv_for_each(pfw_prv_settings *settings, pfw_prv_step *step, void *context,
                            pfw_error *error)
{
    pfw_tool *tool = settings->tool;

    for (size_t i = 0; i < tool->words.count; i++) {
        pfw_status status = step(settings, tool->words.items[i], context, error);

        if (status == PFW_USAGE || status == PFW_END)
            return status;
        if (status != PFW_OK) {
            pfw_tool_say(tool, "%s", error->message);
            tool->lacks_data = true;
        }
    }
    return PFW_OK;
}

pfw_bytes pfw_prv_take_item(const char **list)
{
    pfw_bytes item = {*list, strcspn(*list, ",")};

    *list = item.data[item.length] ? item.data + item.length + 1 : NULL;
    return item;
}

bool pfw_prv_parse_pair(pfw_bytes text, char separator, uint64_t *first, pfw_wide *second,
                        bool *has_second)
{
    char padded[64] = {0};

    if (text.length >= sizeof padded - sizeof(uint64_t))
        return false;
    memcpy(padded, text.data, text.length);

    const char *end = pfw_prv_digits_read(padded, first);
    *has_second = end && *end == separator;
    if (*has_second)
        end = pfw_prv_digits_read_signed(end + 1, second);
    return end == padded + text.length;
}
