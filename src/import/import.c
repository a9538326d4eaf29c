#include "import/import.h"

#include "base/interrupt.h"
#include "import/destination.h"
#include "import/inputs.h"

typedef struct {
    pfw_import_stats stats;
    pfw_import_result result;
} outcome;

static pfw_status convert_all(const pfw_import_inputs *inputs, const pfw_import_options *options,
                              pfw_destination *destination, outcome *outcomes, pfw_error *error)
{
    pfw_import_job job = {.options = options, .has_other_inputs = inputs->list.count > 1};

    for (size_t at = 0; at < inputs->list.count; at++)
        job.total_bytes += inputs->list.items[at].bytes;

    for (size_t at = 0; at < inputs->list.count; at++) {
        const pfw_import_input *input = &inputs->list.items[at];
        pfw_path output = pfw_destination_staged(destination, at, "");
        pfw_path scratch = pfw_destination_staged(destination, at, ".scratch");
        outcome *next = &outcomes[at];

        job.input = input;
        job.output = output.text;
        job.scratch = scratch.text;
        PFW_TRY(pfw_import_convert(&job, &next->stats, error));
        job.bytes_before += input->bytes;

        next->result = (pfw_import_result){
            .path = input->path, .format = input->format, .stats = &next->stats};
        PFW_TRY(pfw_destination_enter(destination, at, input, &next->result, error));
    }
    return pfw_destination_publish(destination, error);
}

static pfw_status import_inputs(const pfw_import_inputs *inputs, const pfw_import_options *options,
                                pfw_error *error)
{
    outcome *outcomes = calloc(inputs->list.count, sizeof *outcomes);
    pfw_destination destination;
    sigset_t blocked;

    if (!outcomes)
        return pfw_fail_memory(error);

    pfw_interrupts_block(&blocked);

    pfw_status status = pfw_destination_open(&destination, options, inputs, error);
    if (status == PFW_OK)
        status = convert_all(inputs, options, &destination, outcomes, error);
    for (size_t at = 0; status == PFW_OK && options->report && at < inputs->list.count; at++)
        options->report(options->run->context, &outcomes[at].result);
    pfw_destination_close(&destination);
    pfw_interrupts_unblock(&blocked);
    free(outcomes);
    return status;
}

pfw_status pfw_import(const char *const *paths, size_t path_count,
                      const pfw_import_options *options, pfw_error *error)
{
    pfw_import_inputs inputs = {0};
    pfw_status status = PFW_OK;

    for (size_t at = 0; at < path_count && status == PFW_OK; at++)
        status = pfw_import_inputs_add(&inputs, paths[at], error);
    if (status == PFW_OK && inputs.list.count)
        status = import_inputs(&inputs, options, error);
    pfw_import_inputs_free(&inputs);
    return status;
}
