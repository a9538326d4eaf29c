#include "exec/bind/binder.h"

pfw_status pfw_binder_add(pfw_binder *bind, pfw_operator *opened, pfw_error *error)
{
    if (!opened)
        return pfw_fail_memory(error);
    bind->reads_source &= opened->is_rowwise;
    if (PFW_PUSH(bind->pipeline->operators, opened))
        return PFW_OK;
    opened->methods->close(opened);
    return pfw_fail_memory(error);
}

pfw_status pfw_binder_add_shareable(pfw_binder *bind, pfw_operator *opened, bool is_state_small,
                                    pfw_error *error)
{
    if (bind->reads_source && !bind->pipeline->plan->table) {
        bind->pipeline->shared = opened;
        bind->pipeline->is_shared_state_small = is_state_small;
    }
    bind->next_gate = PFW_FIRST_LIMIT_GATE; /* its output has tasks of its own */
    return pfw_binder_add(bind, opened, error);
}

bool pfw_binder_has_aggregated_rows(const pfw_binder *bind)
{
    return bind->execution && pfw_run_describe(bind->execution->run)->aggregated_calls;
}

size_t pfw_binder_find_spread(const pfw_binder *bind, const pfw_field *argument,
                              pfw_aggregate_function function)
{
    if (!argument || !argument->key || !pfw_binder_has_aggregated_rows(bind))
        return PFW_NO_COLUMN;

    for (size_t at = 0, length = strlen(argument->key); at < bind->schema.count; at++) {
        const pfw_field *field = bind->schema.items[at].field;

        if (field && field->key && strncmp(field->key, argument->key, length) == 0 &&
            strcmp(field->key + length, pfw_spread_suffix(function)) == 0)
            return at;
    }
    return PFW_NO_COLUMN;
}
