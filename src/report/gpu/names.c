#include "report/gpu/names.h"

#include "base/texts.h"
#include "trace/gpu.h"

static bool shorten_section(const pfw_section *section, pfw_buffer *text)
{
    const pfw_table *table = section->table;
    const pfw_column *names = pfw_column_named(table, "name");
    const pfw_column *cats = pfw_column_named(table, "cat");

    for (size_t row = 0; names && names->type == PFW_TYPE_TEXT && row < table->row_count; row++) {
        bool is_work =
            section->spec.names_kernels ||
            (cats && pfw_gpu_part_of_cell(table->texts, cats->cells[row]) == PFW_GPU_WORK);

        if (!is_work || !pfw_cell_is_text(names->cells[row]))
            continue;
        text->length = 0;
        pfw_kernel_name_shorten(text, pfw_texts_get(table->texts, names->cells[row]));
        names->cells[row] = pfw_texts_add(table->texts, pfw_buffer_bytes(text));
        if (text->failed || names->cells[row] == PFW_MISSING)
            return false;
    }
    return true;
}

bool pfw_shorten_kernel_names(pfw_result *result)
{
    pfw_buffer text = {0};
    bool has_room = true;

    for (size_t at = 0; has_room && !result->has_own_kernels && at < result->sections.count; at++)
        has_room = shorten_section(&result->sections.items[at], &text);
    pfw_buffer_free(&text);
    return has_room;
}
