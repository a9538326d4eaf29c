#include "output/outlet.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/endings.h"
#include "base/output_file.h"
#include "base/parallel.h"
#include "base/terminal.h"
#include "gzip/compressor.h"
#include "output/format.h"
#include "query/metadata.h"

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

    pfw_buffer path;
    size_t committed_parts;
    bool is_finished;

    unsigned draft_count;
    worker_draft drafts[];
};

/* NULL if memory is short. */
static const char *path_of_part(pfw_outlet *stream, size_t number)
{
    const char *path = stream->output->path;
    size_t stem = strlen(path) - pfw_format_ending_length(path);

    stream->path.length = 0;
    pfw_buffer_format(&stream->path, "%.*s-%05zu%s", (int)stem, path, number, path + stem);
    return pfw_buffer_string(&stream->path);
}

static bool is_claimed(const pfw_outlet *stream, const char *path)
{
    pfw_format by_ending;
    pfw_error unknown;
    bool is_trace =
        stream->output->format == PFW_FORMAT_PFW ||
        (pfw_format_of_path(path, &by_ending, &unknown) == PFW_OK && by_ending == PFW_FORMAT_PFW);

    return pfw_run_claims_path(stream->run, path, is_trace);
}

static pfw_status open_file(pfw_outlet *stream, pfw_error *error)
{
    const pfw_output *output = stream->output;
    const char *path = output->path;

    stream->has_member = false;
    if (!path) {
        (void)fcntl(output->descriptor, F_SETPIPE_SZ, PIPE_BYTES);
        return pfw_output_file_borrow(output->descriptor, &stream->file, error);
    }

    if (output->split_bytes && !(path = path_of_part(stream, stream->committed_parts + 1)))
        return pfw_fail_memory(error);
    if (is_claimed(stream, path))
        return pfw_fail(error, PFW_USAGE,
                        "%s is, or would become, a trace of the run being read; give -o a path "
                        "outside the run",
                        path);
    return pfw_output_file_open(path, &stream->file, error);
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
    opened->is_terminal = output->terminal_width ||
                          (!output->is_forwarded && pfw_output_file_is_terminal(opened->file));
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
    for (size_t part = 1; !stream->is_finished && part <= stream->committed_parts; part++) {
        const char *path = path_of_part(stream, part);

        if (path)
            unlink(path);
    }

    pfw_output_file_close(stream->file);
    for (unsigned worker = 0; worker < stream->draft_count; worker++)
        free_draft(&stream->drafts[worker]);
    free_draft(&stream->gathered);
    pfw_buffer_free(&stream->path);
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

static pfw_status commit_file(pfw_outlet *stream, pfw_error *error)
{
    if (stream->is_closed_by_reader)
        return PFW_END;
    /* An empty file is no gzip, so an empty answer gets an empty member. */
    if (stream->is_compressed && (stream->gathered.text.length || !stream->has_member))
        PFW_TRY(write_gathered(stream, error));

    PFW_TRY(pfw_output_file_commit(stream->file, error));
    pfw_output_file_close(stream->file);
    stream->file = NULL;
    if (stream->output->split_bytes)
        stream->committed_parts++;
    return PFW_OK;
}

pfw_status pfw_outlet_next_file(pfw_outlet *stream, pfw_error *error)
{
    PFW_TRY(commit_file(stream, error));
    return open_file(stream, error);
}

/* The rest of a longer series under the same name would pass for part of this one. */
static pfw_status remove_older_parts(pfw_outlet *stream, pfw_error *error)
{
    for (size_t part = stream->committed_parts + 1;; part++) {
        const char *path = path_of_part(stream, part);

        if (!path)
            return pfw_fail_memory(error);
        if (is_claimed(stream, path) || unlink(path) != 0)
            return PFW_OK;
    }
}

pfw_status pfw_outlet_finish(pfw_outlet *stream, pfw_error *error)
{
    PFW_TRY(commit_file(stream, error));
    if (stream->output->split_bytes)
        PFW_TRY(remove_older_parts(stream, error));
    stream->is_finished = true;
    return PFW_OK;
}
