#include "paraver/writer.h"

#include "base/endings.h"
#include "base/number.h"
#include "paraver/files.h"

enum {
    PCF,
    ROW,
    COMPANIONS
};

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

static pfw_status open_file(const pfw_prv_writer *writer, const char *ending,
                            pfw_output_file **file, pfw_error *error)
{
    pfw_buffer name = {0};
    const char *path = pfw_prv_path(&name, pfw_buffer_bytes(&writer->stem), ending);
    pfw_status status;

    if (!path)
        status = pfw_fail_memory(error);
    else if (pfw_prv_job_is_input(writer->job, path))
        status = pfw_fail(error, PFW_BAD_INPUT, PFW_PRV_IS_INPUT, path);
    else
        status = pfw_output_file_open(path, file, error);
    pfw_buffer_free(&name);
    return status;
}

pfw_status pfw_prv_writer_open(pfw_prv_writer *writer, const pfw_prv_job *job,
                               const pfw_prv_reader *source, const char *part, pfw_error *error)
{
    *writer = (pfw_prv_writer){.job = job, .source = source, .end = source->header.end};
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

/* Leaves *file NULL if there is nothing to copy. */
static pfw_status write_companion(const pfw_prv_writer *writer, const char *ending,
                                  const pfw_buffer *text, pfw_output_file **file, pfw_error *error)
{
    pfw_prv_companion original = {0};
    pfw_status status = PFW_OK;

    if (!text) {
        status =
            pfw_prv_companion_read(pfw_prv_stem(writer->source->path), ending, &original, error);
        text = original.exists ? &original.text : NULL;
    }
    if (status == PFW_OK && text)
        status = open_file(writer, ending, file, error);
    if (status == PFW_OK && text)
        status = pfw_output_file_write(*file, pfw_buffer_bytes(text), error);
    pfw_prv_companion_free(&original);
    return status;
}

pfw_status pfw_prv_writer_commit(pfw_prv_writer *writer, const pfw_buffer *labels, pfw_error *error)
{
    pfw_output_file *companions[COMPANIONS] = {NULL};
    pfw_status status = write_companion(writer, ".pcf", labels, &companions[PCF], error);

    if (status == PFW_OK)
        status = write_companion(writer, ".row", NULL, &companions[ROW], error);
    for (size_t i = 0; i < COMPANIONS; i++) {
        if (status == PFW_OK && companions[i])
            status = pfw_output_file_commit(companions[i], error);
        pfw_output_file_close(companions[i]);
    }
    return status == PFW_OK ? pfw_output_file_commit(writer->file, error) : status;
}

void pfw_prv_writer_close(pfw_prv_writer *writer)
{
    pfw_output_file_close(writer->file);
    pfw_buffer_free(&writer->stem);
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
    }
    pfw_prv_add_line(out, record->pairs);
}
