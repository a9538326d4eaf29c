#include "view/call.h"

#include <inttypes.h>

#include "base/units.h"
#include "expr/expression.h"
#include "write/render.h"

enum {
    MAX_LABEL_BYTES = 256
};

const char *pfw_call_text(const pfw_call *call, const char *name)
{
    for (size_t i = 0; i < call->parameter_count; i++) {
        if (strcmp(call->parameters[i].name, name) == 0)
            return call->parameters[i].value;
    }
    return NULL;
}

pfw_status pfw_call_integer(const pfw_call *call, const char *name, int64_t least, int64_t most,
                            int64_t *value, pfw_error *error)
{
    const char *text = pfw_call_text(call, name);

    if (!text ||
        pfw_whole_parse(pfw_bytes_of(text), PFW_QUANTITY_COUNT, least, value, error) != PFW_OK ||
        *value > most)
        return pfw_fail(error, PFW_USAGE, "%s must be a whole number from %" PRId64 " to %" PRId64,
                        name, least, most);
    return PFW_OK;
}

pfw_status pfw_call_narrow(pfw_call *call, const char *flag, const char *value, pfw_error *error)
{
    pfw_selection **narrower = &call->narrowings[call->narrowing_count];

    PFW_TRY(pfw_selection_narrow(call->selection, narrower, error));
    call->narrowing_count++;
    call->selection = *narrower;
    return pfw_selection_add(*narrower, flag, value, error);
}

pfw_status pfw_call_select(pfw_call *call, pfw_error *error)
{
    static const char *const parameters[][2] = {{"where", "where"},
                                                {"region", "where"},
                                                {"also", "where"},
                                                {"ts", "ts"},
                                                {"during", "during"}};

    call->selection = call->viewer->selection;
    for (size_t i = 0; i < PFW_COUNT_OF(parameters); i++) {
        const char *value = pfw_call_text(call, parameters[i][0]);

        if (value)
            PFW_TRY(pfw_call_narrow(call, parameters[i][1], value, error));
    }
    return pfw_call_text(call, "counters") ? pfw_call_narrow(call, "counters", NULL, error)
                                           : PFW_OK;
}

pfw_status pfw_call_run(const pfw_call *call, pfw_plan *plan, pfw_error *error)
{
    pfw_status status = pfw_plan_run(call->viewer->run, plan, NULL, NULL, error);

    pfw_plan_close(plan);
    return status;
}

void pfw_call_reset(pfw_call *call)
{
    while (call->narrowing_count)
        pfw_selection_close(call->narrowings[--call->narrowing_count]);
    if (call->file)
        fclose(call->file);
    call->file = NULL;
    call->is_outdated = false;
    pfw_buffer_free(&call->reply);
}

pfw_status pfw_call_add_table(pfw_call *call, const char *key, const pfw_table *table,
                              pfw_error *error)
{
    const pfw_style style = {.format = PFW_FORMAT_JSON, .as_array = true};

    pfw_json_begin_value(&call->reply, key);
    return pfw_render_table(&call->reply, table, &style, error);
}

void pfw_call_add_label(pfw_call *call, const char *key, pfw_cell text)
{
    if (!pfw_cell_is_text(text)) {
        pfw_json_add_null(&call->reply, key);
        return;
    }

    pfw_bytes label = pfw_texts_get(pfw_run_texts(call->viewer->run), text);

    label.length = PFW_MIN(label.length, (size_t)MAX_LABEL_BYTES);
    pfw_json_add_string(&call->reply, key, label);
}
