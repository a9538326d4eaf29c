#include "exec/operator.h"

#include "base/suggest.h"

int64_t pfw_origin_or_zero(const pfw_execution *execution)
{
    int64_t origin_ns = pfw_run_describe(execution->run)->origin_ns;

    return origin_ns == PFW_MISSING ? 0 : origin_ns;
}

void pfw_operator_free(pfw_operator *self)
{
    free(self);
}

static pfw_status refuse_column(const pfw_schema *schema, const char *name, pfw_error *error)
{
    const char **names = calloc(schema->count + 1, sizeof *names);
    size_t unused;

    if (!names)
        return pfw_fail_memory(error);
    for (size_t at = 0; at < schema->count; at++)
        names[at] = schema->items[at].name;

    pfw_status status = pfw_choose("column", pfw_bytes_of(name), names, &unused, error);

    free((void *)names);
    return status == PFW_OK ? PFW_USAGE : status;
}

size_t pfw_schema_place(const pfw_schema *schema, const char *name)
{
    for (size_t at = 0; at < schema->count; at++) {
        if (strcmp(schema->items[at].name, name) == 0)
            return at;
    }
    return SIZE_MAX;
}

pfw_status pfw_schema_find(const pfw_schema *schema, const char *name, size_t *column,
                           pfw_error *error)
{
    *column = pfw_schema_place(schema, name);
    return *column == SIZE_MAX ? refuse_column(schema, name, error) : PFW_OK;
}

pfw_field_set pfw_column_fields(const pfw_plan_column *column)
{
    pfw_field_set fields = column->field ? PFW_FIELD_BIT(column->field->id) : 0;

    for (size_t at = 0; at < column->operand_count; at++) {
        const pfw_field *field = column->operands[at]->field;

        fields |= field ? PFW_FIELD_BIT(field->id) : 0;
    }
    return fields;
}
