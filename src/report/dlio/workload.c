#include "report/dlio/workload.h"

#include <inttypes.h>
#include <stdio.h>
#include <yaml.h>

#include "base/c_locale.h"

/* DLIO generates into these, so they are never the folders of the traced job. */
#define WORKLOAD_NAME "traced"
#define DATA_FOLDER "data/" WORKLOAD_NAME
#define CHECKPOINT_FOLDER "checkpoints/" WORKLOAD_NAME

typedef struct {
    yaml_emitter_t emitter;
    pfw_buffer *out;
    pfw_dlio_dialect dialect;
} writer;

static int append(void *context, unsigned char *text, size_t length)
{
    pfw_buffer *out = context;

    pfw_buffer_add(out, (pfw_bytes){(const char *)text, length});
    return !out->failed;
}

/* Takes an event and what its initialiser returned. */
static void emit(writer *yaml, yaml_event_t *event, int is_made)
{
    if (is_made && yaml->out->failed)
        yaml_event_delete(event);
    else if (!is_made || !yaml_emitter_emit(&yaml->emitter, event))
        yaml->out->failed = true;
}

static void scalar(writer *yaml, const char *text)
{
    yaml_event_t event;

    emit(yaml, &event,
         yaml_scalar_event_initialize(&event, NULL, NULL, (const yaml_char_t *)text, -1, 1, 1,
                                      YAML_ANY_SCALAR_STYLE));
}

static void open_map(writer *yaml, const char *key)
{
    yaml_event_t event;

    if (key)
        scalar(yaml, key);
    emit(yaml, &event,
         yaml_mapping_start_event_initialize(&event, NULL, NULL, 1, YAML_BLOCK_MAPPING_STYLE));
}

static void close_map(writer *yaml)
{
    yaml_event_t event;

    emit(yaml, &event, yaml_mapping_end_event_initialize(&event));
}

static void put_text(writer *yaml, const char *key, const char *text)
{
    scalar(yaml, key);
    scalar(yaml, text);
}

static void put_count(writer *yaml, const char *key, uint64_t count)
{
    char text[24];

    (void)snprintf(text, sizeof text, "%" PRIu64, count);
    put_text(yaml, key, text);
}

/* To YAML 1.1, 1e-05 is a string: a real must have its point. */
static void put_real(writer *yaml, const char *key, double real)
{
    char text[32];

    pfw_snprintf(text, sizeof text, "%#.9g", real);
    put_text(yaml, key, real == 0 ? "0.0" : text);
}

static void put_normal(writer *yaml, const pfw_component *normal)
{
    put_text(yaml, "type", "normal");
    put_real(yaml, "mean", normal->mean);
    put_real(yaml, "stdev", normal->stdev);
}

static void put_mixture(writer *yaml, const pfw_model *model)
{
    size_t count = pfw_model_component_count(model->kind);
    yaml_event_t event;

    put_text(yaml, "type", "mixture");
    put_count(yaml, "n_components", count);
    scalar(yaml, "components");
    emit(yaml, &event,
         yaml_sequence_start_event_initialize(&event, NULL, NULL, 1, YAML_BLOCK_SEQUENCE_STYLE));
    for (size_t at = 0; at < count; at++) {
        open_map(yaml, NULL);
        put_real(yaml, "weight", model->components[at].weight);
        open_map(yaml, "params");
        put_normal(yaml, &model->components[at]);
        close_map(yaml);
        close_map(yaml);
    }
    emit(yaml, &event, yaml_sequence_end_event_initialize(&event));
}

static void put_model(writer *yaml, const pfw_model *model)
{
    if (model->kind == PFW_MODEL_NORMAL) {
        put_normal(yaml, model->components);
    } else if (pfw_model_component_count(model->kind) > 0) {
        put_mixture(yaml, model);
    } else if (model->kind == PFW_MODEL_LOGNORMAL) {
        put_text(yaml, "type", "lognormal");
        put_real(yaml, "mean", model->components->mean);
        put_real(yaml, "sigma", model->components->stdev);
    } else {
        put_text(yaml, "type", pfw_model_name(model->kind));
        if (model->kind != PFW_MODEL_EXPONENTIAL)
            put_real(yaml, "shape", model->shape);
        put_real(yaml, "scale", model->scale);
    }
}

static void put_sleep(writer *yaml, const char *key, const char *stdev_key, const pfw_sleep *sleep)
{
    const pfw_component *normal = sleep->model.components;
    bool is_constant = sleep->model.kind == PFW_MODEL_NORMAL && normal->stdev == 0;

    if (yaml->dialect == PFW_DIALECT_RELEASE || is_constant) {
        put_real(yaml, key, normal->mean);
        if (!is_constant)
            put_real(yaml, stdev_key, normal->stdev);
        return;
    }
    open_map(yaml, key);
    put_model(yaml, &sleep->model);
    if (sleep->max_bound > 0)
        put_real(yaml, "max_bound", sleep->max_bound);
    close_map(yaml);
}

static void put_model_section(writer *yaml, const pfw_checkpoints *checkpoints)
{
    open_map(yaml, "model");
    put_text(yaml, "name", WORKLOAD_NAME);
    if (checkpoints->bytes)
        put_count(yaml, "model_size_bytes", checkpoints->bytes);
    /* At stage 0, the default, only rank 0 saves. */
    if (checkpoints->by_all_ranks) {
        open_map(yaml, "parallelism");
        put_count(yaml, "zero_stage", 1);
        close_map(yaml);
    }
    close_map(yaml);
}

static void put_job(writer *yaml, const pfw_checkpoints *checkpoints)
{
    if (yaml->dialect == PFW_DIALECT_RELEASE)
        put_text(yaml, "model", WORKLOAD_NAME);
    else
        put_model_section(yaml, checkpoints);
    put_text(yaml, "framework", "pytorch");

    open_map(yaml, "workflow");
    put_text(yaml, "generate_data", "true");
    put_text(yaml, "train", "true");
    put_text(yaml, "checkpoint", checkpoints->count ? "true" : "false");
    close_map(yaml);
}

static void put_dataset(writer *yaml, const pfw_dataset *dataset)
{
    uint64_t bytes = dataset->record_bytes;

    open_map(yaml, "dataset");
    put_text(yaml, "data_folder", DATA_FOLDER);
    put_text(yaml, "format", dataset->format);
    put_count(yaml, "num_files_train", dataset->files);
    put_count(yaml, "num_samples_per_file", dataset->samples_per_file);
    put_count(yaml, yaml->dialect == PFW_DIALECT_RELEASE ? "record_length" : "record_length_bytes",
              bytes);
    /* By default DLIO draws 2 GiB of random bytes for each HDF5 file, however small. */
    if (strcmp(dataset->format, "hdf5") == 0)
        put_count(yaml, "generation_buffer_size", bytes);
    close_map(yaml);
}

static void put_loop(writer *yaml, const pfw_training *training, const pfw_dataset *dataset)
{
    uint64_t steps =
        dataset->files * dataset->samples_per_file / training->batch_size / training->ranks;

    open_map(yaml, "reader");
    put_text(yaml, "data_loader", "pytorch");
    put_count(yaml, "batch_size", training->batch_size);
    put_count(yaml, "read_threads", training->workers);
    if (dataset->shuffles)
        put_text(yaml, "sample_shuffle", "random");
    put_sleep(yaml, "preprocess_time", "preprocess_time_stdev", &training->preprocess);
    close_map(yaml);

    open_map(yaml, "train");
    put_count(yaml, "epochs", training->epochs);
    if (steps > training->steps)
        put_count(yaml, "total_training_steps", training->steps);
    put_sleep(yaml, "computation_time", "computation_time_stdev", &training->compute);
    close_map(yaml);
}

static void put_checkpoint(writer *yaml, const pfw_checkpoints *checkpoints)
{
    open_map(yaml, "checkpoint");
    put_text(yaml, "checkpoint_folder", CHECKPOINT_FOLDER);
    if (checkpoints->steps_between) {
        put_count(yaml, "steps_between_checkpoints", checkpoints->steps_between);
    } else {
        put_count(yaml, "checkpoint_after_epoch", checkpoints->first_epoch);
        put_count(yaml, "epochs_between_checkpoints", checkpoints->epochs_between);
    }
    if (yaml->dialect == PFW_DIALECT_RELEASE) {
        put_text(yaml, "type", checkpoints->by_all_ranks ? "all_ranks" : "rank_zero");
        /* By default each checkpoint also gets a layer of 24 MB. */
        put_count(yaml, "num_layers", 0);
        if (checkpoints->bytes)
            put_count(yaml, "model_size", checkpoints->bytes);
    }
    close_map(yaml);
}

void pfw_workload_write(pfw_buffer *out, pfw_dlio_dialect dialect, const pfw_training *training,
                        const pfw_dataset *dataset, const pfw_checkpoints *checkpoints)
{
    writer yaml = {.out = out, .dialect = dialect};
    yaml_event_t event;

    if (!yaml_emitter_initialize(&yaml.emitter)) {
        out->failed = true;
        return;
    }
    yaml_emitter_set_output(&yaml.emitter, append, out);
    emit(&yaml, &event, yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING));
    emit(&yaml, &event, yaml_document_start_event_initialize(&event, NULL, NULL, NULL, 1));

    open_map(&yaml, NULL);
    put_job(&yaml, checkpoints);
    put_dataset(&yaml, dataset);
    put_loop(&yaml, training, dataset);
    if (checkpoints->count)
        put_checkpoint(&yaml, checkpoints);
    close_map(&yaml);

    emit(&yaml, &event, yaml_document_end_event_initialize(&event, 1));
    emit(&yaml, &event, yaml_stream_end_event_initialize(&event));
    yaml_emitter_delete(&yaml.emitter);
}
