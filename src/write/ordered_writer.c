#include "write/ordered_writer.h"

#include <stdlib.h>

#include "base/parallel.h"
#include "gzip/compressor.h"

enum {
    GATHERED_BYTES = 256 << 10
};

/* What a worker has made of its text for one target. */
typedef struct {
    pfw_buffer members;
    pfw_text_span last;
} worker_output;

typedef struct {
    pfw_buffer *texts; /* both by target */
    worker_output *outputs;
    pfw_compressor *compressor;
} worker_state;

typedef struct {
    pfw_output_file *file;
    bool is_compressed;
    pfw_buffer gathered;
    bool has_member;
} target_state;

struct pfw_ordered_writer {
    size_t target_count;
    target_state *targets;
    size_t least_member_bytes;
    pfw_compressor *compressor; /* for gathered text */
    pfw_buffer member;
    unsigned worker_count;
    worker_state workers[];
};

/* Padded, so that no two workers' buffers share a cache line. */
static void *worker_array(size_t count, size_t item_size)
{
    return calloc(1, count * item_size + PFW_CACHE_LINE);
}

pfw_ordered_writer *pfw_ordered_writer_open(unsigned workers, size_t target_count,
                                            size_t least_member_bytes)
{
    pfw_ordered_writer *writer = calloc(1, sizeof *writer + workers * sizeof(worker_state));

    if (!writer)
        return NULL;
    writer->worker_count = workers;
    writer->least_member_bytes = least_member_bytes;
    writer->targets = calloc(target_count + 1, sizeof(target_state));

    bool is_whole = writer->targets != NULL;
    for (worker_state *worker = writer->workers; worker < writer->workers + workers; worker++) {
        worker->texts = worker_array(target_count, sizeof(pfw_buffer));
        worker->outputs = worker_array(target_count, sizeof(worker_output));
        is_whole &= worker->texts && worker->outputs;
    }
    if (!is_whole) {
        pfw_ordered_writer_close(writer);
        return NULL;
    }
    writer->target_count = target_count;
    return writer;
}

static void free_worker(worker_state *worker, size_t target_count)
{
    for (size_t target = 0; target < target_count; target++) {
        pfw_buffer_free(&worker->texts[target]);
        pfw_buffer_free(&worker->outputs[target].members);
    }
    free(worker->texts);
    free(worker->outputs);
    pfw_compressor_close(worker->compressor);
}

void pfw_ordered_writer_close(pfw_ordered_writer *writer)
{
    if (!writer)
        return;
    for (unsigned worker = 0; worker < writer->worker_count; worker++)
        free_worker(&writer->workers[worker], writer->target_count);
    for (size_t target = 0; target < writer->target_count; target++)
        pfw_buffer_free(&writer->targets[target].gathered);
    free(writer->targets);
    pfw_compressor_close(writer->compressor);
    pfw_buffer_free(&writer->member);
    free(writer);
}

void pfw_ordered_writer_set_target(pfw_ordered_writer *writer, size_t target, pfw_output_file *file,
                                   bool is_compressed)
{
    writer->targets[target] = (target_state){.file = file, .is_compressed = is_compressed};
}

void pfw_ordered_writer_next_file(pfw_ordered_writer *writer, size_t target, pfw_output_file *file)
{
    writer->targets[target].file = file;
    writer->targets[target].has_member = false;
}

pfw_buffer *pfw_ordered_writer_begin(pfw_ordered_writer *writer, unsigned worker)
{
    worker_state *own = &writer->workers[worker];

    for (size_t target = 0; target < writer->target_count; target++) {
        own->texts[target].length = 0;
        own->outputs[target].members.length = 0;
        own->outputs[target].last = (pfw_text_span){0};
    }
    return own->texts;
}

pfw_bytes pfw_ordered_writer_text(const pfw_ordered_writer *writer, unsigned worker,
                                  const pfw_text_span *span)
{
    const pfw_buffer *text = &writer->workers[worker].texts[span->target];

    return span->length ? (pfw_bytes){text->data + span->offset, span->length} : PFW_LITERAL("");
}

static pfw_status compress(pfw_compressor **compressor, pfw_bytes text, pfw_buffer *out,
                           pfw_error *error)
{
    if (!*compressor)
        *compressor = pfw_compressor_open();
    if (!*compressor)
        return pfw_fail_memory(error);
    return pfw_compressor_member(*compressor, text, out, error);
}

pfw_status pfw_ordered_writer_end_span(pfw_ordered_writer *writer, unsigned worker, size_t target,
                                       pfw_text_span *span, pfw_error *error)
{
    const target_state *state = &writer->targets[target];
    worker_state *own = &writer->workers[worker];
    worker_output *output = &own->outputs[target];
    size_t offset = output->last.offset + output->last.length;

    PFW_TRY(pfw_buffer_status(&own->texts[target], error));
    *span = (pfw_text_span){target, offset, own->texts[target].length - offset,
                            .member_offset = output->members.length};

    if (state->is_compressed && span->length && span->length >= writer->least_member_bytes) {
        PFW_TRY(compress(&own->compressor, pfw_ordered_writer_text(writer, worker, span),
                         &output->members, error));
        span->member_length = output->members.length - span->member_offset;
    }
    output->last = *span;
    return PFW_OK;
}

pfw_status pfw_ordered_writer_end_all(pfw_ordered_writer *writer, unsigned worker, pfw_error *error)
{
    pfw_text_span span;

    for (size_t target = 0; target < writer->target_count; target++)
        PFW_TRY(pfw_ordered_writer_end_span(writer, worker, target, &span, error));
    return PFW_OK;
}

static pfw_status write_member(target_state *target, pfw_bytes member, pfw_error *error)
{
    target->has_member = true;
    return pfw_output_file_write(target->file, member, error);
}

static pfw_status write_gathered(pfw_ordered_writer *writer, target_state *target, pfw_error *error)
{
    writer->member.length = 0;
    PFW_TRY(
        compress(&writer->compressor, pfw_buffer_bytes(&target->gathered), &writer->member, error));
    target->gathered.length = 0;
    return write_member(target, pfw_buffer_bytes(&writer->member), error);
}

pfw_status pfw_ordered_writer_write_text(pfw_ordered_writer *writer, size_t target, pfw_bytes text,
                                         pfw_error *error)
{
    target_state *state = &writer->targets[target];

    if (!state->is_compressed)
        return pfw_output_file_write(state->file, text, error);
    pfw_buffer_add(&state->gathered, text);
    PFW_TRY(pfw_buffer_status(&state->gathered, error));
    return state->gathered.length >= GATHERED_BYTES ? write_gathered(writer, state, error) : PFW_OK;
}

pfw_status pfw_ordered_writer_write_span(pfw_ordered_writer *writer, unsigned worker,
                                         const pfw_text_span *span, pfw_error *error)
{
    const pfw_buffer *members = &writer->workers[worker].outputs[span->target].members;
    target_state *target = &writer->targets[span->target];

    if (!span->length)
        return PFW_OK;
    if (!span->member_length)
        return pfw_ordered_writer_write_text(writer, span->target,
                                             pfw_ordered_writer_text(writer, worker, span), error);

    if (target->gathered.length)
        PFW_TRY(write_gathered(writer, target, error));
    return write_member(
        target, (pfw_bytes){members->data + span->member_offset, span->member_length}, error);
}

pfw_status pfw_ordered_writer_write_all(pfw_ordered_writer *writer, unsigned worker,
                                        pfw_error *error)
{
    const worker_output *outputs = writer->workers[worker].outputs;

    for (size_t target = 0; target < writer->target_count; target++)
        PFW_TRY(pfw_ordered_writer_write_span(writer, worker, &outputs[target].last, error));
    return PFW_OK;
}

pfw_status pfw_ordered_writer_flush(pfw_ordered_writer *writer, size_t target, pfw_error *error)
{
    target_state *state = &writer->targets[target];

    if (state->is_compressed && (state->gathered.length || !state->has_member))
        return write_gathered(writer, state, error);
    return PFW_OK;
}
