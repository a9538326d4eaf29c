/* Chrome Trace Event JSON, on all threads. The text is cut into blocks where an event seems to
 * start, and each is converted on that guess. Then, in order, the guess is checked against where
 * the block before really ended, and whatever is left or wrong is read by the document. */
#include "import/chrome_document.h"
#include "import/chrome_pairs.h"
#include "import/chrome_scan.h"
#include "import/text_input.h"
#include "trace/time_units.h"

enum {
    END_BYTES = 64 << 10, /* of each end of the text, in which a base time is looked for */
    MAX_READINGS = 4,
};

typedef struct {
    pfw_buffer text;
    pfw_chrome_piece whole;
    pfw_chrome_piece rest; /* what the guess did not convert */
    pfw_chrome_block block;
    pfw_dictionary labels; /* the import's, as of this worker's last block */
} chrome_worker;

typedef struct {
    pfw_import_sink sink;
    const pfw_chrome_outline *assumed;
    const pfw_kernels *kernels;
    chrome_worker *workers;

    /* Of the read stage. */
    pfw_text_input input;
    pfw_buffer ahead; /* read, and to start the next block */
    uint64_t offset;
    bool is_finished;

    /* Of the merge stage. */
    pfw_chrome_document document;
    pfw_buffer left; /* by the document, to be read with the next block */
    pfw_chrome_pairs *pairs;
    pfw_dictionary labels;
    pfw_dictionary declared; /* threads, and without their tid processes */
    pfw_buffer declarations;
    pfw_chrome_clock clock; /* what all blocks noted */
    bool has_samples;
} chrome_import;

static pfw_status read_block(void *context, unsigned number, pfw_buffer *lines, pfw_error *error)
{
    chrome_import *state = context;
    chrome_worker *worker = &state->workers[number];
    pfw_buffer *text = &worker->text;

    (void)lines;
    if (state->is_finished)
        return PFW_END;
    text->length = 0;
    pfw_buffer_add(text, pfw_buffer_bytes(&state->ahead));
    PFW_TRY(pfw_text_input_read(&state->input, text, state->sink.block_bytes, error));
    if (!pfw_buffer_string(text))
        return pfw_fail_memory(error);
    state->sink.position = pfw_stream_reach(&state->input.stream);
    state->is_finished = state->input.is_finished;

    size_t length = state->is_finished
                        ? 0
                        : pfw_chrome_guess_last_event(&worker->block, pfw_buffer_bytes(text));
    worker->whole = (pfw_chrome_piece){
        {text->data, length ? length : text->length}, state->offset, state->is_finished};
    state->offset += worker->whole.text.length;
    state->ahead.length = 0;
    pfw_buffer_add(&state->ahead,
                   pfw_bytes_after(pfw_buffer_bytes(text), worker->whole.text.length));
    return pfw_buffer_status(&state->ahead, error);
}

static void convert_block(void *context, unsigned number, pfw_buffer *lines)
{
    chrome_import *state = context;
    chrome_worker *worker = &state->workers[number];
    pfw_chrome_block *block = &worker->block;

    block->outline = state->assumed;
    block->shapes.kernels = state->kernels;
    block->lines = lines;
    block->labels = &worker->labels;
    block->may_add_labels = false;
    pfw_chrome_block_clear(block);
    worker->rest = worker->whole;
    pfw_chrome_take_events(block, &worker->rest);
}

/* Reads what the guess could not, or the whole block again if the guess was wrong. */
static pfw_status read_rest(chrome_import *state, chrome_worker *worker, pfw_error *error)
{
    pfw_buffer *left = &state->left;
    pfw_chrome_piece piece = worker->rest;
    bool has_left = left->length > 0;

    if (has_left || state->document.part != PFW_CHROME_IN_EVENTS) {
        pfw_chrome_block_clear(&worker->block);
        piece = worker->whole;
    }
    if (has_left) {
        piece.offset -= left->length;
        pfw_buffer_add(left, piece.text);
        if (!pfw_buffer_string(left))
            return pfw_fail_memory(error);
        piece.text = pfw_buffer_bytes(left);
    }

    worker->block.labels = &state->labels;
    worker->block.may_add_labels = true;
    PFW_TRY(pfw_chrome_document_read(&state->document, &worker->block, &piece, error));

    if (has_left) {
        memmove(left->data, piece.text.data, piece.text.length);
        left->length = piece.text.length;
    } else {
        pfw_buffer_add(left, piece.text);
    }
    return left->failed || pfw_chrome_block_failed(&worker->block) ? pfw_fail_memory(error)
                                                                   : PFW_OK;
}

static const pfw_bytes *label_of(const chrome_import *state, int64_t id)
{
    uint64_t number = (uint64_t)id - PFW_FIRST_INVENTED_ID;

    return number < state->labels.keys.count ? &state->labels.keys.items[number] : NULL;
}

static bool is_new(chrome_import *state, pfw_bytes key)
{
    size_t known = state->declared.keys.count;
    uint32_t id = pfw_dictionary_add(&state->declared, key);

    state->declarations.failed |= id == PFW_NO_ID;
    return id == known;
}

static void declare_process(chrome_import *state, const pfw_author *author,
                            const pfw_chrome_header *header)
{
    pfw_buffer *out = &state->declarations;

    pfw_sink_declare(&state->sink, out, author->pid);
    if (label_of(state, author->pid))
        pfw_write_label(out, author, "process_name", *label_of(state, author->pid));
    if (!author->host_hash.length)
        return;

    pfw_write_host(out, author->pid, header->host);
    if (header->rank.length)
        pfw_write_metadata(out, author, PFW_LITERAL("PR"), PFW_LITERAL("rank"), header->rank);
}

static void declare_thread(chrome_import *state, pfw_bytes key)
{
    pfw_chrome_thread thread;

    memcpy(&thread, key.data, sizeof thread);

    pfw_author author = {thread.pid, thread.tid,
                         pfw_chrome_host_hash(state->assumed, (size_t)thread.document)};
    if (is_new(state, (pfw_bytes){key.data, offsetof(pfw_chrome_thread, tid)}))
        declare_process(state, &author, &state->assumed->headers.items[thread.document]);
    if (label_of(state, author.tid) && is_new(state, key))
        pfw_write_label(&state->declarations, &author, "thread_name", *label_of(state, author.tid));
}

static void add_stats(pfw_import_stats *sum, const pfw_import_stats *part)
{
    if (!sum->skipped)
        memcpy(sum->first_skip, part->first_skip, sizeof sum->first_skip);
    sum->records += part->records;
    sum->events += part->events;
    sum->counters += part->counters;
    sum->unclosed += part->unclosed;
    sum->repaired += part->repaired;
    sum->skipped += part->skipped;
}

static pfw_status merge_block(void *context, unsigned number, pfw_buffer *lines, pfw_error *error)
{
    chrome_import *state = context;
    chrome_worker *worker = &state->workers[number];
    const pfw_chrome_block *block = &worker->block;

    PFW_TRY(read_rest(state, worker, error));
    for (size_t at = worker->labels.keys.count; at < state->labels.keys.count; at++)
        lines->failed |=
            pfw_dictionary_add(&worker->labels, state->labels.keys.items[at]) == PFW_NO_ID;

    state->declarations.length = 0;
    for (size_t at = 0; at < block->threads.keys.count; at++)
        declare_thread(state, block->threads.keys.items[at]);
    pfw_buffer_insert(lines, 0, pfw_buffer_bytes(&state->declarations));

    add_stats(state->sink.stats, &block->stats);
    state->has_samples |= block->has_samples;
    state->clock.has_zero |= block->clock.has_zero;
    state->clock.has_others |= block->clock.has_others;
    state->clock.has_early |= block->clock.has_early;
    pfw_chrome_pairs_add(state->pairs, pfw_buffer_bytes(&block->halves), &state->sink, lines);
    if (state->pairs->found_disorder)
        lines->length = 0; /* this pass now only finds the other keys that are out of order */
    return pfw_buffer_status(&state->declarations, error);
}

static pfw_status finish_pairs(void *context, unsigned number, pfw_buffer *lines, pfw_error *error)
{
    chrome_import *state = context;

    (void)number, (void)error;
    return pfw_chrome_pairs_finish(state->pairs, &state->sink, lines) ? PFW_OK : PFW_END;
}

/* Whether the events were converted as the outline that was found would have them. */
static bool was_assumed_well(const chrome_import *state)
{
    const pfw_chrome_outline *assumed = state->assumed;
    const pfw_chrome_outline *found = &state->document.outline;

    return assumed->headers.count == found->headers.count &&
           assumed->headers.items[0].base_ns == found->headers.items[0].base_ns &&
           (!state->clock.has_zero || assumed->is_zero_unset == found->is_zero_unset) &&
           (!state->has_samples || assumed->frames.count == found->frames.count);
}

static pfw_status commit(chrome_import *state, pfw_error *error)
{
    const pfw_chrome_outline *found = &state->document.outline;
    pfw_chrome_header of_all =
        found->has_several_hosts ? (pfw_chrome_header){0} : found->headers.items[0];

    state->sink.has_hosts = found->has_several_hosts;
    state->sink.stats->is_cut = state->document.is_cut || state->input.is_cut;
    return pfw_sink_commit(&state->sink, of_all.host, of_all.rank, error);
}

/* PFW_CHANGED if what the text turned out to hold calls for another pass. */
static pfw_status read_all(chrome_import *state, const pfw_import_job *job, pfw_import_stats *stats,
                           pfw_error *error)
{
    static const pfw_sink_stages stages = {read_block, convert_block, merge_block};
    static const pfw_sink_stages last_stages = {.read = finish_pairs};

    PFW_TRY(pfw_text_input_open(&state->input, job->input->path, error));
    PFW_TRY(pfw_sink_open(&state->sink, job, stats, error));
    state->workers = calloc(state->sink.threads, sizeof *state->workers);
    if (!state->workers)
        return pfw_fail_memory(error);

    PFW_TRY(pfw_sink_run(&state->sink, &stages, state, error));
    if (!pfw_chrome_outline_finish(&state->document.outline))
        return pfw_fail_memory(error);
    state->document.outline.is_zero_unset = state->clock.has_others && !state->clock.has_early;
    if (state->pairs->found_disorder || !was_assumed_well(state))
        return pfw_fail(error, PFW_CHANGED, "%s: changed while it was read", job->input->path);
    PFW_TRY(pfw_sink_run(&state->sink, &last_stages, state, error));
    return commit(state, error);
}

static void free_reading(chrome_import *state)
{
    for (unsigned at = 0; state->workers && at < state->sink.threads; at++) {
        pfw_buffer_free(&state->workers[at].text);
        pfw_chrome_block_free(&state->workers[at].block);
        pfw_dictionary_free(&state->workers[at].labels);
    }
    free(state->workers);
    pfw_sink_close(&state->sink);
    pfw_text_input_close(&state->input);
    pfw_dictionary_free(&state->labels);
    pfw_dictionary_free(&state->declared);
    pfw_buffer_free(&state->ahead);
    pfw_buffer_free(&state->left);
    pfw_buffer_free(&state->declarations);
}

/* The time of some event in the text, or 0. */
static int64_t guess_time(pfw_chrome_block *block, pfw_bytes text)
{
    const pfw_json_node *ts = NULL;
    int64_t ts_ns;

    if (pfw_chrome_guess_last_event(block, text))
        ts = pfw_chrome_members_find(&block->json).nodes[PFW_CHROME_TS];
    return ts && pfw_chrome_number(ts->value, 3, &ts_ns) ? ts_ns : 0;
}

/* The base time can come last. A look at both ends costs far less than a second reading, though the
 * end of a gzip file takes time: times that are dates need no base. */
static pfw_status guess_outline(const pfw_import_job *job, pfw_chrome_outline *outline,
                                pfw_error *error)
{
    pfw_text_input input;
    pfw_buffer text = {0};
    pfw_chrome_block block = {0};
    pfw_chrome_header header = {0};
    pfw_status status = pfw_text_input_open(&input, job->input->path, error);

    if (status == PFW_OK)
        status = pfw_text_input_read(&input, &text, END_BYTES, error);

    int64_t ts_ns = guess_time(&block, pfw_buffer_bytes(&text));
    if (status == PFW_OK &&
        !pfw_chrome_guess_base(&block.json, pfw_buffer_bytes(&text), &header.base_ns) &&
        ts_ns < PFW_FIRST_DATED_NS &&
        pfw_bytes_starts_with(pfw_json_skip_space(pfw_buffer_bytes(&text)), "{")) {
        status = pfw_text_input_read_tail(&input, &text, END_BYTES, job->options->run, error);
        pfw_chrome_guess_base(&block.json, pfw_buffer_bytes(&text), &header.base_ns);
    }
    outline->is_zero_unset = !pfw_chrome_is_early(ts_ns);
    pfw_text_input_close(&input);
    pfw_buffer_free(&text);
    pfw_chrome_block_free(&block);
    return status != PFW_OK || PFW_PUSH(outline->headers, header) ? status : pfw_fail_memory(error);
}

pfw_status pfw_chrome_convert(const pfw_import_job *job, pfw_import_stats *stats, pfw_error *error)
{
    pfw_chrome_pairs pairs = {0};
    pfw_chrome_outline outline = {0};
    pfw_status status = PFW_CHANGED;

    PFW_TRY(guess_outline(job, &outline, error));
    /* A wrong base can put some times out of range, which hides their disorder, and hides a 0. */
    for (int readings = 0; status == PFW_CHANGED && readings < MAX_READINGS; readings++) {
        chrome_import state = {.assumed = &outline,
                               .kernels = pfw_kernels_choose(),
                               .document.path = job->input->path,
                               .pairs = &pairs};

        pfw_chrome_pairs_restart(&pairs);
        status = read_all(&state, job, stats, error);
        free_reading(&state);
        pfw_chrome_outline_free(&outline);
        outline = state.document.outline;
    }
    pfw_chrome_outline_free(&outline);
    pfw_chrome_pairs_free(&pairs);
    return status;
}
