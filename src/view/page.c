#include "view/page.h"

#define INCLUDE "<!--#include "
#define INCLUDE_END "-->"

bool pfw_page_append(pfw_buffer *out, pfw_bytes name)
{
    const pfw_page_file *file = PFW_PAGE_FILES;

    while (file->name && !pfw_bytes_equal(pfw_bytes_of(file->name), name))
        file++;
    if (!file->name)
        return false;

    const char *rest = file->text;

    for (const char *mark; (mark = strstr(rest, INCLUDE));) {
        const char *included = mark + strlen(INCLUDE);
        const char *end = strstr(included, INCLUDE_END);

        pfw_buffer_add(out, (pfw_bytes){rest, (size_t)(mark - rest)});
        if (!pfw_page_append(out, (pfw_bytes){included, (size_t)(end - included)}))
            return false;
        rest = end + strlen(INCLUDE_END);
    }
    pfw_buffer_add_text(out, rest);
    return true;
}
