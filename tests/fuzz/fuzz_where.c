/* Any text is a selection or a usage error, under every flag that names no file, and a regex that
 * is accepted can be run. */
#include "base/bytes.h"
#include "expr/flags.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    pfw_builder builder = {0};
    const char *text = pfw_arena_copy(&builder.storage, (pfw_bytes){(const char *)data, size});
    pfw_expression *node;
    pfw_error error;

    for (pfw_flag flag = 0; flag < PFW_FLAG_COUNTERS; flag++) {
        pfw_status status =
            flag == PFW_FLAG_VIEW ? PFW_OK : pfw_flag_parse(&builder, flag, text, &node, &error);

        if (status != PFW_OK && status != PFW_USAGE)
            abort();
        if (status == PFW_USAGE && flag == PFW_FLAG_WHERE && !strchr(error.message, '^'))
            abort();
    }

    pfw_bytes path = PFW_LITERAL("/data/aaaaaaaaaaaaaaaaaaaaaaaa/img_0001.npz");
    pfw_regex_matcher *matcher = NULL;
    bool is_found;

    if (pfw_build_regex(&builder, pfw_field_of(PFW_FIELD_NAME), pfw_bytes_of(text), &node,
                        &error) == PFW_OK &&
        pfw_regex_search(node->regex, path, &matcher, &is_found, &error) == PFW_NO_MEMORY)
        abort();
    pfw_regex_matcher_close(matcher);
    pfw_builder_free(&builder);
    return 0;
}
