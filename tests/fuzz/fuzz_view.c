/* Any text is a view or a usage error. */
#include "expr/view.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    pfw_builder builder = {0};
    pfw_view view;
    pfw_error error;
    pfw_status status =
        pfw_view_parse(&builder, (pfw_bytes){(const char *)data, size}, &view, &error);

    if (status == PFW_OK ? !view.test : status != PFW_USAGE)
        abort();
    pfw_builder_free(&builder);
    return 0;
}
