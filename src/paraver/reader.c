#include "paraver/reader.h"

#include <inttypes.h>
#include <unistd.h>

#include "paraver/files.h"
#include "paraver/line.h"

enum {
    /* With what is made of it, a batch stays in a core's cache. */
    USUAL_BATCH_BYTES = 256 << 10,
    /* A loop of fixed length, with a sum that fits a byte, becomes vector code. */
    COUNTED_BYTES = 128,
};

static uint64_t count_lines(pfw_bytes text)
{
    uint64_t count = text.length && text.data[text.length - 1] != '\n';

    for (; text.length >= COUNTED_BYTES; text = pfw_bytes_after(text, COUNTED_BYTES)) {
        unsigned char newlines = 0;

        for (size_t i = 0; i < COUNTED_BYTES; i++)
            newlines += text.data[i] == '\n';
        count += newlines;
    }
    for (size_t i = 0; i < text.length; i++)
        count += text.data[i] == '\n';
    return count;
}

static pfw_status read_batch(pfw_prv_reader *reader, pfw_prv_batch *batch, pfw_error *error)
{
    PFW_TRY(pfw_chunker_next(reader->chunker, &batch->chunk, error));

    const pfw_chunker_findings *found = pfw_chunker_found(reader->chunker);
    if (found->damaged_places)
        return pfw_fail(error, PFW_BAD_INPUT, "%s: damaged near byte %" PRIu64 ": %s", reader->path,
                        found->first_damage_offset, found->first_damage);

    batch->rest = batch->chunk.text;
    batch->line_number = reader->line_count;
    reader->line_count += count_lines(batch->rest);
    reader->position = pfw_chunker_position(reader->chunker);
    if (!reader->is_cut)
        reader->cut_line = reader->line_count;
    reader->is_cut = found->cut_members > 0;

    /* Half a number is a number too, so a cut line must not pass for a record. */
    while (reader->is_cut && batch->rest.length && batch->rest.data[batch->rest.length - 1] != '\n')
        batch->rest.length--;
    return PFW_OK;
}

static pfw_status start(pfw_prv_reader *reader, size_t batch_bytes, pfw_error *error)
{
    pfw_prv_batch *first = &reader->first;

    PFW_TRY(pfw_prv_file_open(reader->path, &reader->descriptor, &reader->size, error));
    PFW_TRY(pfw_chunker_open(reader->descriptor, reader->path, reader->size, batch_bytes,
                             PFW_LITERAL(""), &reader->chunker, error));
    PFW_TRY(read_batch(reader, first, error));

    first->rest = pfw_without_byte_order_mark(first->rest);
    if (first->rest.length == 0)
        return pfw_fail(error, PFW_BAD_INPUT, "%s:1: %s", reader->path,
                        reader->is_cut ? "the gzip stream is cut before the header ends"
                                       : "not a Paraver trace: the file is empty");
    first->line_number++;
    return pfw_prv_header_parse(pfw_prv_line_take(&first->rest), reader->path, &reader->header,
                                error);
}

pfw_status pfw_prv_reader_open(const char *path, size_t batch_bytes, pfw_prv_reader **reader,
                               pfw_error *error)
{
    pfw_prv_reader *opened = calloc(1, sizeof *opened);

    *reader = NULL;
    if (!opened)
        return pfw_fail_memory(error);
    opened->path = path;

    pfw_status status = start(opened, batch_bytes ? batch_bytes : USUAL_BATCH_BYTES, error);
    if (status == PFW_OK)
        *reader = opened;
    else
        pfw_prv_reader_close(opened);
    return status;
}

void pfw_prv_reader_close(pfw_prv_reader *reader)
{
    if (!reader)
        return;
    pfw_chunker_close(reader->chunker);
    if (reader->descriptor >= 0)
        close(reader->descriptor);
    pfw_chunk_free(&reader->first.chunk);
    pfw_prv_header_free(&reader->header);
    free(reader);
}

pfw_status pfw_prv_reader_next(pfw_prv_reader *reader, pfw_prv_batch *batch, pfw_error *error)
{
    if (!reader->first.chunk.storage)
        return read_batch(reader, batch, error);

    pfw_chunk_free(&batch->chunk);
    *batch = reader->first;
    reader->first = (pfw_prv_batch){0};
    return PFW_OK;
}
