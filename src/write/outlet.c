#include "write/outlet.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/endings.h"
#include "base/output_file.h"
#include "base/parallel.h"
#include "base/terminal.h"
#include "gzip/compressor.h"
#include "model/claims.h"
#include "write/format.h"
#include "write/split.h"

enum {
    /* Smaller parcels would compress badly alone, so they are gathered into one member. */
    LEAST_MEMBER_BYTES = 32 << 10,
    GATHERED_BYTES = 256 << 10,
    PIPE_BYTES = 1 << 20, /* a whole batch, so that its writer need not wait for the reader */
};

typedef struct {
    pfw_buffer text;
    pfw_buffer packed;
    size_t sealed; /* of text */
    pfw_compressor *compressor;
    char apart[PFW_CACHE_LINE];
} worker_draft;

struct pfw_outlet {
    const pfw_output *output;
    const pfw_run *run;
    bool is_compressed;
    bool is_terminal;
    bool is_closed_by_reader;

    pfw_output_file *file;
    bool has_member;
    worker_draft gathered;

    pfw_split *split; /* NULL for one file */

    unsigned draft_count;
    worker_draft drafts[];
};

static pfw_status open_file(pfw_outlet *stream, pfw_error *error)
{
    const pfw_output *output = stream->output;

    if (!output->path) {
        (void)fcntl(output->descriptor, F_SETPIPE_SZ, PIPE_BYTES);
        return pfw_output_file_borrow(output->descriptor, &stream->file, error);
    }
    if (output->split_bytes) {
        PFW_TRY(pfw_split_open(output, stream->run, &stream->split, error));
        return pfw_split_open_part(stream->split, &stream->file, error);
    }

    if (pfw_output_is_dftracer(output) && pfw_run_would_find(stream->run, output->path))
        return pfw_fail(error, PFW_USAGE, PFW_CLAIMED_PATH, output->path);
    PFW_TRY(pfw_run_check_output(stream->run, output->path, output->force, error));
    return pfw_output_file_open(output->path, &stream->file, error);
}

pfw_status pfw_outlet_open(const pfw_output *output, const pfw_run *run, pfw_outlet **stream,
                           pfw_error *error)
{
    unsigned threads = pfw_run_describe(run)->threads;
    pfw_outlet *opened = calloc(1, sizeof *opened + threads * sizeof(worker_draft));
    pfw_status status;

    *stream = NULL;
    if (!opened)
        return pfw_fail_memory(error);
    opened->output = output;
    opened->run = run;
    opened->is_compressed = output->path && pfw_path_is_compressed(output->path);
    opened->draft_count = threads;

    status = open_file(opened, error);
    if (status != PFW_OK) {
        pfw_outlet_close(opened);
        return status;
    }
    opened->is_terminal =
        output->terminal_width ||
        (!output->is_forwarded && isatty(pfw_output_file_descriptor(opened->file)));
    *stream = opened;
    return PFW_OK;
}

static void free_draft(worker_draft *draft)
{
    pfw_buffer_free(&draft->text);
    pfw_buffer_free(&draft->packed);
    pfw_compressor_close(draft->compressor);
}

void pfw_outlet_close(pfw_outlet *stream)
{
    if (!stream)
        return;
    pfw_output_file_close(stream->file);
    for (unsigned worker = 0; worker < stream->draft_count; worker++)
        free_draft(&stream->drafts[worker]);
    free_draft(&stream->gathered);
    pfw_split_close(stream->split);
    free(stream);
}

bool pfw_outlet_is_terminal(const pfw_outlet *stream)
{
    return stream->is_terminal;
}

static pfw_buffer *empty_draft(worker_draft *draft)
{
    draft->text.length = 0;
    draft->packed.length = 0;
    draft->sealed = 0;
    return &draft->text;
}

pfw_buffer *pfw_outlet_draft(pfw_outlet *stream, unsigned worker)
{
    return empty_draft(&stream->drafts[worker]);
}

/* Compresses the text that is not yet sealed. */
static pfw_status pack(worker_draft *draft, pfw_error *error)
{
    if (!draft->compressor)
        draft->compressor = pfw_compressor_open();
    if (!draft->compressor || !pfw_buffer_string(&draft->text))
        return pfw_fail_memory(error);
    return pfw_compressor_member(draft->compressor,
                                 pfw_bytes_after(pfw_buffer_bytes(&draft->text), draft->sealed),
                                 &draft->packed, error);
}

pfw_status pfw_outlet_seal(pfw_outlet *stream, unsigned worker, pfw_parcel *parcel,
                           pfw_error *error)
{
    worker_draft *draft = &stream->drafts[worker];

    PFW_TRY(pfw_buffer_status(&draft->text, error));
    *parcel = (pfw_parcel){.offset = draft->sealed,
                           .length = draft->text.length - draft->sealed,
                           .packed_offset = draft->packed.length};

    if (stream->is_compressed && parcel->length >= LEAST_MEMBER_BYTES) {
        PFW_TRY(pack(draft, error));
        parcel->packed_length = draft->packed.length - parcel->packed_offset;
    }
    draft->sealed = draft->text.length;
    return PFW_OK;
}

static pfw_status write_bytes(pfw_outlet *stream, pfw_bytes bytes, pfw_error *error)
{
    pfw_status status = pfw_output_file_write(stream->file, bytes, error);

    stream->is_closed_by_reader |= status == PFW_END;
    return status;
}

static pfw_status write_gathered(pfw_outlet *stream, pfw_error *error)
{
    worker_draft *gathered = &stream->gathered;

    PFW_TRY(pack(gathered, error));
    PFW_TRY(write_bytes(stream, pfw_buffer_bytes(&gathered->packed), error));
    stream->has_member = true;
    empty_draft(gathered);
    return PFW_OK;
}

static pfw_status write_text(pfw_outlet *stream, pfw_bytes text, pfw_error *error)
{
    pfw_buffer *gathered = &stream->gathered.text;

    if (stream->is_compressed) {
        pfw_buffer_add(gathered, text);
        PFW_TRY(pfw_buffer_status(gathered, error));
        return gathered->length >= GATHERED_BYTES ? write_gathered(stream, error) : PFW_OK;
    }

    if (stream->is_terminal && pfw_format_is_json(stream->output->format)) {
        gathered->length = 0;
        pfw_terminal_json(gathered, text);
        PFW_TRY(pfw_buffer_status(gathered, error));
        text = pfw_buffer_bytes(gathered);
    }
    return write_bytes(stream, text, error);
}

pfw_status pfw_outlet_send(pfw_outlet *stream, unsigned worker, const pfw_parcel *parcel,
                           pfw_error *error)
{
    const worker_draft *draft = &stream->drafts[worker];

    if (!parcel->length)
        return PFW_OK;
    if (!parcel->packed_length)
        return write_text(stream, (pfw_bytes){draft->text.data + parcel->offset, parcel->length},
                          error);

    if (stream->gathered.text.length)
        PFW_TRY(write_gathered(stream, error));
    stream->has_member = true;
    return write_bytes(
        stream, (pfw_bytes){draft->packed.data + parcel->packed_offset, parcel->packed_length},
        error);
}

pfw_status pfw_outlet_write(pfw_outlet *stream, pfw_buffer *text, pfw_error *error)
{
    pfw_bytes bytes = pfw_buffer_bytes(text);

    PFW_TRY(pfw_buffer_status(text, error));
    text->length = 0;
    return write_text(stream, bytes, error);
}

static pfw_status flush(pfw_outlet *stream, pfw_error *error)
{
    if (stream->is_closed_by_reader)
        return PFW_END;
    /* An empty file is no gzip, so an empty answer gets an empty member. */
    if (stream->is_compressed && (stream->gathered.text.length || !stream->has_member))
        return write_gathered(stream, error);
    return PFW_OK;
}

pfw_status pfw_outlet_next_file(pfw_outlet *stream, pfw_error *error)
{
    PFW_TRY(flush(stream, error));
    PFW_TRY(pfw_split_add_part(stream->split, stream->file, error));
    pfw_output_file_close(stream->file);
    stream->file = NULL;
    stream->has_member = false;
    return pfw_split_open_part(stream->split, &stream->file, error);
}

pfw_status pfw_outlet_finish(pfw_outlet *stream, pfw_error *error)
{
    const pfw_output *output = stream->output;

    PFW_TRY(flush(stream, error));
    if (stream->split) {
        PFW_TRY(pfw_split_add_part(stream->split, stream->file, error));
        return pfw_split_commit(stream->split, error);
    }

    /* A trace may have taken the name while the answer was being written. */
    if (output->path)
        PFW_TRY(pfw_run_check_output(NULL, output->path, output->force, error));
    return pfw_output_file_commit(stream->file, error);
}
