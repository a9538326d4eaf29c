#include "paraver/writer.h"

#include "base/endings.h"
#include "base/number.h"
#include "paraver/files.h"

pfw_status pfw_prv_outputs_open(pfw_prv_outputs *outputs, const char *const *sources, size_t count,
                                pfw_error *error)
{
    outputs->readers = PFW_PUBLIC;
    for (size_t i = 0; i < count; i++)
        pfw_prv_inherit_privacy(&outputs->readers, sources[i]);
    return pfw_file_set_open(&outputs->files, error);
}

void pfw_prv_output_stem(pfw_buffer *out, const pfw_prv_job *job, const char *path)
{
    pfw_buffer_add(out, pfw_prv_stem(path));
    pfw_buffer_format(out, ".%s", job->suffix);
}

static bool compresses(const pfw_prv_job *job, const char *path)
{
    return job->compresses || pfw_path_is_compressed(path);
}

const char *pfw_prv_output_ending(const pfw_prv_job *job, const char *path)
{
    return compresses(job, path) ? ".prv.gz" : ".prv";
}

/* Valid until the next call. NULL if memory is short. */
static const char *path_of(pfw_prv_writer *writer, const char *ending)
{
    return pfw_prv_path(&writer->path, pfw_buffer_bytes(&writer->stem), ending);
}

static pfw_status open_file(pfw_prv_writer *writer, const char *ending, pfw_output_file **file,
                            pfw_error *error)
{
    const char *path = path_of(writer, ending);

    if (!path)
        return pfw_fail_memory(error);
    if (pfw_input_set_has(&writer->job->inputs, path))
        return pfw_fail(error, PFW_BAD_INPUT, PFW_PRV_IS_INPUT, path);
    return pfw_privacy_open_file(writer->outputs->readers, path, file, error);
}

pfw_status pfw_prv_writer_open(pfw_prv_writer *writer, const pfw_prv_job *job,
                               const pfw_prv_outputs *outputs, const pfw_prv_reader *source,
                               const char *part, pfw_error *error)
{
    *writer = (pfw_prv_writer){
        .job = job, .outputs = outputs, .source = source, .end = source->header.end};
    writer->compresses = compresses(job, source->path);
    pfw_prv_output_stem(&writer->stem, job, source->path);
    if (part) {
        pfw_buffer_add_byte(&writer->stem, '/');
        pfw_buffer_add(&writer->stem, pfw_prv_name(source->path));
        pfw_buffer_format(&writer->stem, ".%s", part);
    }
    PFW_TRY(pfw_buffer_status(&writer->stem, error));
    return open_file(writer, pfw_prv_output_ending(job, source->path), &writer->file, error);
}

void pfw_prv_writer_header(const pfw_prv_writer *writer, pfw_buffer *out)
{
    const pfw_prv_header *header = &writer->source->header;
    pfw_bytes line = pfw_buffer_bytes(&header->line);
    size_t before = (size_t)(header->end_digits.data - line.data);

    pfw_buffer_add(out, (pfw_bytes){line.data, before});
    pfw_wide_write(out, writer->end);
    pfw_prv_add_line(out, pfw_bytes_after(line, before + header->end_digits.length));
}

static pfw_status add_file(pfw_prv_writer *writer, const char *ending, pfw_output_file *file,
                           pfw_error *error)
{
    const char *path = path_of(writer, ending);
    const char *staged;

    if (!path)
        return pfw_fail_memory(error);
    PFW_TRY(pfw_file_set_add(writer->outputs->files, file, &staged, error));
    return staged ? pfw_prv_job_check_output(writer->job, path, staged, error) : PFW_OK;
}

static pfw_status write_companion(pfw_prv_writer *writer, const char *ending,
                                  const pfw_buffer *text, pfw_error *error)
{
    pfw_output_file *file = NULL;
    pfw_status status = open_file(writer, ending, &file, error);

    if (status == PFW_OK)
        status = pfw_output_file_write(file, pfw_buffer_bytes(text), error);
    if (status == PFW_OK)
        status = add_file(writer, ending, file, error);
    pfw_output_file_close(file);
    return status;
}

/* What an earlier output had, and this one lacks, would label it wrongly. */
static pfw_status remove_companion(pfw_prv_writer *writer, const char *ending, pfw_error *error)
{
    const char *path = path_of(writer, ending);

    if (!path)
        return pfw_fail_memory(error);
    if (pfw_input_set_has(&writer->job->inputs, path) || !pfw_is_own_output(path))
        return PFW_OK;
    return pfw_file_set_remove(writer->outputs->files, path, error);
}

static pfw_status copy_companion(pfw_prv_writer *writer, const char *ending, pfw_error *error)
{
    pfw_prv_companion original = {0};
    pfw_status status =
        pfw_prv_companion_read(pfw_prv_stem(writer->source->path), ending, &original, error);

    if (status == PFW_OK)
        status = original.exists ? write_companion(writer, ending, &original.text, error)
                                 : remove_companion(writer, ending, error);
    pfw_prv_companion_free(&original);
    return status;
}

pfw_status pfw_prv_writer_finish(pfw_prv_writer *writer, const pfw_buffer *labels, pfw_error *error)
{
    const char *target = pfw_output_file_target(writer->file);

    /* The old .prv goes first and the new one comes last, so a kill leaves none with wrong labels.
     */
    if (target)
        PFW_TRY(pfw_file_set_remove(writer->outputs->files, target, error));
    PFW_TRY(labels ? write_companion(writer, ".pcf", labels, error)
                   : copy_companion(writer, ".pcf", error));
    PFW_TRY(copy_companion(writer, ".row", error));
    return add_file(writer, pfw_prv_output_ending(writer->job, writer->source->path), writer->file,
                    error);
}

void pfw_prv_writer_close(pfw_prv_writer *writer)
{
    pfw_output_file_close(writer->file);
    pfw_buffer_free(&writer->stem);
    pfw_buffer_free(&writer->path);
    writer->file = NULL;
}

void pfw_prv_add_field(pfw_buffer *out, pfw_wide value)
{
    pfw_buffer_add_byte(out, ':');
    if (value >= 0 && value <= 9)
        pfw_buffer_add_byte(out, (char)('0' + value));
    else if (value >= INT64_MIN && value <= INT64_MAX)
        pfw_integer_write(out, (int64_t)value);
    else
        pfw_wide_write(out, value);
}

void pfw_prv_add_record(pfw_buffer *out, const pfw_prv_record *record)
{
    pfw_buffer_add_byte(out, record->line.data[0]);
    pfw_buffer_add(out, record->actor.text);
    if (record->kind == PFW_PRV_COMMUNICATION)
        pfw_prv_add_field(out, record->logical_send);
    pfw_prv_add_field(out, record->time);

    if (record->kind == PFW_PRV_STATE) {
        pfw_prv_add_field(out, record->end);
        pfw_prv_add_field(out, record->state);
    } else if (record->kind == PFW_PRV_COMMUNICATION) {
        pfw_buffer_add(out, record->receiver.text);
        pfw_prv_add_field(out, record->logical_receive);
        pfw_prv_add_field(out, record->physical_receive);
        pfw_prv_add_field(out, record->size);
        pfw_prv_add_field(out, record->tag);
    } else if (record->kind == PFW_PRV_GLOBAL) {
        for (size_t at = 0; at < PFW_PRV_GLOBAL_FIELDS; at++)
            pfw_prv_add_field(out, record->global[at]);
    }
    pfw_prv_add_line(out, record->pairs);
}
