#include "expr/text_array.h"

static pfw_status fetch(const pfw_text_list *list, const pfw_cell *cells, size_t count,
                        pfw_bytes *texts, pfw_arena *storage, pfw_error *error)
{
    const pfw_text_array *array = (const pfw_text_array *)list;

    (void)storage;
    (void)error;
    pfw_fetch_from_array(array->texts, cells, count, texts);
    return PFW_OK;
}

pfw_text_array pfw_text_array_of(const pfw_bytes *texts, size_t count)
{
    return (pfw_text_array){{.fetch = fetch, .count = count}, texts};
}
