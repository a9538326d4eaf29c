#include "exec/follow/table.h"

#include "base/table.h"
#include "base/texts.h"
#include "exec/rows.h"

static pfw_status open_table(void *context, const pfw_table *header, pfw_error *error)
{
    pfw_follow_table *self = context;

    if (!self->table && (self->texts = pfw_texts_open()))
        self->table = pfw_table_open(self->texts, header->columns, header->column_count);
    return self->table ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status append_rows(void *context, unsigned worker, const pfw_rows *rows,
                              pfw_error *error)
{
    (void)worker;
    return pfw_rows_append(rows, ((pfw_follow_table *)context)->table, error);
}

void pfw_follow_table_free(pfw_follow_table *self)
{
    pfw_table_close(self->table);
    pfw_texts_close(self->texts);
    *self = (pfw_follow_table){0};
}

pfw_status pfw_follow_table_add(pfw_follow_table *self, pfw_run *run, pfw_plan *plan,
                                pfw_error *error)
{
    const pfw_rows_sink sink = {.begin = open_table, .emit = append_rows, .context = self};
    pfw_query_stats stats;
    pfw_status status = pfw_plan_stream(run, plan, &sink, &stats, error);

    pfw_plan_close(plan);
    self->left_out += stats.left_out;
    self->estimated += stats.estimated;
    return status;
}
