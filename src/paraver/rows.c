#include "paraver/rows.h"

#include "paraver/line.h"

/* Of the text after "LEVEL "; PFW_PRV_LEVELS for one that is not kept. */
static pfw_prv_level level_named(pfw_bytes text)
{
    static const char *const names[PFW_PRV_LEVELS] = {"NODE", "TASK", "THREAD"};
    size_t level = 0;

    while (level < PFW_PRV_LEVELS && !pfw_bytes_starts_with(text, names[level]))
        level++;
    return (pfw_prv_level)level;
}

pfw_status pfw_prv_rows_parse(pfw_prv_rows *rows, pfw_error *error)
{
    static const char heading[] = "LEVEL ";
    pfw_bytes rest = pfw_without_byte_order_mark(pfw_buffer_bytes(&rows->file.text));
    pfw_prv_level level = PFW_PRV_LEVELS;

    /* A bare CR ends a line too. The empty line that this makes of CRLF is passed over. */
    for (size_t at = 0; at < rows->file.text.length; at++) {
        if (rows->file.text.data[at] == '\r')
            rows->file.text.data[at] = '\n';
    }
    while (rest.length) {
        pfw_bytes line = pfw_prv_line_take(&rest);

        if (pfw_bytes_starts_with(line, heading) && memmem(line.data, line.length, "SIZE", 4))
            level = level_named(pfw_prv_trim(pfw_bytes_after(line, sizeof heading - 1)));
        else if (line.length && level < PFW_PRV_LEVELS && !PFW_PUSH(rows->names[level], line))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

pfw_status pfw_prv_rows_read(pfw_bytes stem, pfw_prv_rows *rows, pfw_error *error)
{
    PFW_TRY(pfw_prv_companion_read(stem, ".row", &rows->file, error));
    return pfw_prv_rows_parse(rows, error);
}

void pfw_prv_rows_free(pfw_prv_rows *rows)
{
    pfw_prv_companion_free(&rows->file);
    for (size_t level = 0; level < PFW_PRV_LEVELS; level++)
        free(rows->names[level].items);
    *rows = (pfw_prv_rows){0};
}

pfw_bytes pfw_prv_row_name(const pfw_prv_rows *rows, pfw_prv_level level, uint64_t index)
{
    return index < rows->names[level].count ? rows->names[level].items[index] : PFW_LITERAL("");
}
