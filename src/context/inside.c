#include "context/inside.h"

#include "expr/text_test.h"

static pfw_status mark(const pfw_stacks *stacks, const pfw_test *test, pfw_memo *memo,
                       bool *is_named, pfw_cell *marks, pfw_error *error)
{
    const pfw_stack *all = stacks->stacks.items;

    if (!is_named)
        return pfw_fail_memory(error);
    for (size_t name = 0; name < stacks->names.keys.count; name++)
        is_named[name] = pfw_test_text(test, stacks->names.keys.items[name], memo);
    for (size_t at = 0; at < stacks->stacks.count; at++) {
        uint32_t parent = all[at].parent;

        marks[at] = parent != PFW_NO_ID && (marks[parent] || is_named[all[parent].name]);
    }
    return pfw_memo_status(memo, error);
}

pfw_status pfw_inside_mark(const pfw_stacks *stacks, pfw_run *run, const char *names,
                           pfw_cell *marks, pfw_error *error)
{
    pfw_selection *selection;
    pfw_buffer written = {0};
    pfw_filter filter = {0};
    pfw_memo memo = {0};

    PFW_TRY(pfw_selection_open(&selection, error));
    pfw_stack_name_write(&written, pfw_bytes_of(names));

    pfw_status status = pfw_buffer_string(&written)
                            ? pfw_selection_add(selection, "name", written.data, error)
                            : pfw_fail_memory(error);
    if (status == PFW_OK)
        status = pfw_filter_bind(&filter, run, selection, error);
    if (status == PFW_OK)
        status = mark(stacks, &filter.root, &memo,
                      pfw_arena_room(&filter.storage, stacks->names.keys.count, sizeof(bool)),
                      marks, error);

    pfw_memo_free(&memo);
    pfw_filter_free(&filter);
    pfw_buffer_free(&written);
    pfw_selection_close(selection);
    return status;
}
