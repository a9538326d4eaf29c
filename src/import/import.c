#include "import/import.h"

#include "import/destination.h"
#include "import/inputs.h"

typedef struct {
    pfw_import_stats stats;
    pfw_import_result result;
} outcome;

static pfw_status convert(const pfw_import_job *job, pfw_import_stats *stats, pfw_error *error)
{
    static pfw_converter *const converters[] = {
        [PFW_FOREIGN_CHROME] = pfw_chrome_convert,
        [PFW_FOREIGN_CTF] = pfw_ctf_convert,
        [PFW_FOREIGN_FTRACE] = pfw_ftrace_convert,
        [PFW_FOREIGN_PARAVER] = pfw_paraver_convert,
    };
    const char *path = job->input->path;

    pfw_import_progress(job, 0);
    PFW_TRY(converters[job->input->format](job, stats, error));

    bool is_empty = stats->events + stats->counters == 0;
    if (stats->skipped && (is_empty || job->options->is_strict))
        return pfw_fail(error, PFW_BAD_INPUT, "%s: %s%s", path,
                        is_empty ? "holds no event that can be read; " : "", stats->first_skip);
    if (stats->is_cut && (is_empty || job->options->is_strict))
        return pfw_fail(error, PFW_BAD_INPUT, "%s: is cut short%s", path,
                        is_empty ? " before its first event" : "");
    return PFW_OK;
}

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
        PFW_TRY(convert(&job, &next->stats, error));
        pfw_remove_tree(scratch.text);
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

    if (!outcomes)
        return pfw_fail_memory(error);

    pfw_status status = pfw_destination_open(&destination, options, inputs, error);
    if (status == PFW_OK)
        status = convert_all(inputs, options, &destination, outcomes, error);
    for (size_t at = 0; status == PFW_OK && options->report && at < inputs->list.count; at++)
        options->report(options->run->context, &outcomes[at].result);
    pfw_destination_close(&destination);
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
