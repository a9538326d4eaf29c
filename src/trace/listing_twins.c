/* Which of x.pfw and x.pfw.gz holds the other. A tracer that is killed while it compresses leaves
 * a short .gz; a user's `zcat | head` or `zcat | grep` leaves a short .pfw. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/cancel.h"
#include "base/hash.h"
#include "base/parallel.h"
#include "gzip/framing.h"
#include "gzip/stream.h"
#include "trace/listing_parts.h"

enum {
    READ_BYTES = 256 << 10,
    MOST_LINE_BYTES = 1 << 20, /* a longer line is compared in pieces of this size */
};

typedef struct {
    char path[2 * PATH_MAX];
    pfw_stream stream;
    pfw_buffer text;
    size_t next; /* where in text the next line starts */
    bool has_ended;
} line_reader;

typedef struct {
    pfw_twins *pairs;
    const pfw_listing *listing;
    const pfw_run_options *options;
    const pfw_twin_cache *cache;
} comparison;

/* Here and below, failures are recorded in the stream's source. */
static void open_reader(line_reader *reader, const pfw_twin *twin)
{
    pfw_source *source = &reader->stream.source;

    snprintf(reader->path, sizeof reader->path, "%s%s", twin->folder->prefix, twin->file->name);
    pfw_source_reset(source, open(reader->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), reader->path,
                     twin->file->stamp.size);
    if (source->descriptor < 0)
        pfw_source_fail(source, PFW_SYSTEM);
}

static void close_reader(line_reader *reader)
{
    if (reader->stream.source.descriptor >= 0)
        close(reader->stream.source.descriptor);
    pfw_stream_free(&reader->stream);
    pfw_buffer_free(&reader->text);
}

static pfw_status rewind_reader(line_reader *reader, pfw_error *error)
{
    pfw_source *source = &reader->stream.source;
    pfw_point start = {.kind = pfw_source_is_gzip(source) ? PFW_POINT_MEMBER : PFW_POINT_PLAIN};

    reader->text.length = reader->next = 0;
    reader->has_ended = false;
    if (!pfw_buffer_room(&reader->text, READ_BYTES))
        return pfw_fail_memory(error);

    pfw_status status = pfw_stream_seek(&reader->stream, &start, error);
    return source->failure == PFW_OK ? status : PFW_OK;
}

static void read_more(line_reader *reader)
{
    pfw_buffer *text = &reader->text;
    size_t made = 0;

    text->length -= reader->next;
    memmove(text->data, text->data + reader->next, text->length);
    reader->next = 0;

    char *room = pfw_buffer_room(text, READ_BYTES);
    if (!room)
        pfw_source_fail(&reader->stream.source, PFW_NO_MEMORY);
    reader->has_ended = reader->stream.source.failure != PFW_OK ||
                        pfw_stream_read(&reader->stream, room, READ_BYTES, &made) == PFW_STREAM_END;
    text->length += made;
}

/* Gives a line with its newline, or nothing at the end. It is valid until the next call. */
static pfw_status next_line(line_reader *reader, const pfw_run_options *options, pfw_bytes *line,
                            pfw_error *error)
{
    for (size_t searched = 0;; searched = line->length) {
        *line = pfw_bytes_after(pfw_buffer_bytes(&reader->text), reader->next);
        line->length = PFW_MIN(line->length, (size_t)MOST_LINE_BYTES);

        const char *newline = memchr(line->data + searched, '\n', line->length - searched);
        if (newline)
            line->length = (size_t)(newline + 1 - line->data);
        if (newline || line->length == MOST_LINE_BYTES || reader->has_ended)
            break;
        PFW_TRY(pfw_check_cancelled(options, error));
        read_more(reader);
    }
    reader->next += line->length;
    return PFW_OK;
}

/* Whether whole has the lines of part in order, of which the last may be cut. Damage in part may
 * hide lines, so then it has not. */
static pfw_status find_lines(line_reader *whole, line_reader *part, const pfw_run_options *options,
                             bool *has_all, pfw_error *error)
{
    pfw_bytes wanted;
    pfw_bytes line;

    PFW_TRY(rewind_reader(whole, error));
    PFW_TRY(rewind_reader(part, error));
    PFW_TRY(next_line(part, options, &wanted, error));
    while (wanted.length) {
        PFW_TRY(next_line(whole, options, &line, error));
        if (!line.length)
            break;
        if (line.length >= wanted.length && memcmp(line.data, wanted.data, wanted.length) == 0)
            PFW_TRY(next_line(part, options, &wanted, error));
    }
    *has_all = !wanted.length && !part->stream.faults.damaged_places;
    return PFW_OK;
}

static pfw_status relate(pfw_twins *pair, line_reader *plain, line_reader *gzip,
                         const pfw_run_options *options, pfw_error *error)
{
    bool reads_plain;

    PFW_TRY(find_lines(plain, gzip, options, &reads_plain, error));
    if (!reads_plain)
        PFW_TRY(find_lines(gzip, plain, options, &pair->reads_gzip, error));
    pair->relation = reads_plain        ? PFW_PLAIN_HOLDS_GZIP
                     : pair->reads_gzip ? PFW_GZIP_HOLDS_PLAIN
                                        : PFW_TWINS_DIFFER;

    const pfw_source *first = &plain->stream.source;
    const pfw_source *failed = first->failure != PFW_OK ? first : &gzip->stream.source;
    if (failed->failure == PFW_NO_MEMORY)
        return pfw_fail_memory(error);
    if (failed->failure != PFW_OK) {
        pair->relation = PFW_TWIN_UNREADABLE;
        pair->reads_gzip = failed == first;
        pair->cause = failed->failure == PFW_SYSTEM ? failed->failure_errno : 0;
    }
    return PFW_OK;
}

static pfw_status read_pair(pfw_twins *pair, const pfw_run_options *options, pfw_error *error)
{
    line_reader plain = {0};
    line_reader gzip = {0};

    open_reader(&plain, &pair->plain);
    open_reader(&gzip, &pair->gzip);

    pfw_status status = relate(pair, &plain, &gzip, options, error);
    close_reader(&plain);
    close_reader(&gzip);
    return status;
}

static uint64_t key_of(const pfw_twins *pair, pfw_twin_relation relation)
{
    const pfw_stamp *plain = &pair->plain.file->stamp;
    const pfw_stamp *gzip = &pair->gzip.file->stamp;
    const uint64_t values[] = {
        plain->size, plain->inode, (uint64_t)plain->modified_ns, (uint64_t)plain->changed_ns,
        gzip->size,  gzip->inode,  (uint64_t)gzip->modified_ns,  (uint64_t)gzip->changed_ns,
    };
    char bytes[sizeof values];

    for (size_t at = 0; at < PFW_COUNT_OF(values); at++)
        pfw_store_u64(bytes + at * sizeof *values, values[at]);
    return pfw_hash((pfw_bytes){bytes, sizeof bytes}, relation);
}

static bool find_in_cache(const comparison *job, pfw_twins *pair)
{
    const pfw_twin_cache *cache = job->cache;

    for (pfw_twin_relation relation = 0; cache->find && relation <= PFW_TWINS_DIFFER; relation++) {
        bool reads_gzip = relation == PFW_GZIP_HOLDS_PLAIN;
        const pfw_twin *read = reads_gzip ? &pair->gzip : &pair->plain;
        size_t folder = (size_t)(read->folder - job->listing->folders.items);
        uint64_t key = key_of(pair, relation);

        if (cache->find(cache->context, folder, read->file->name) == key) {
            *pair = (pfw_twins){pair->plain, pair->gzip, relation, reads_gzip, .key = key};
            return true;
        }
    }
    return false;
}

static pfw_status compare_pair(void *context, const pfw_task *task, pfw_error *error)
{
    const comparison *job = context;
    pfw_twins *pair = &job->pairs[task->item];

    if (pair->key)
        return PFW_OK;
    PFW_TRY(read_pair(pair, job->options, error));
    if (pair->relation != PFW_TWIN_UNREADABLE &&
        pfw_stamp_is_settled(&pair->plain.file->stamp, job->cache->listed_ns) &&
        pfw_stamp_is_settled(&pair->gzip.file->stamp, job->cache->listed_ns))
        pair->key = key_of(pair, pair->relation);
    return PFW_OK;
}

pfw_status pfw_twins_compare(pfw_twins *pairs, size_t count, const pfw_listing *listing,
                             const pfw_run_options *options, const pfw_twin_cache *cache,
                             pfw_error *error)
{
    comparison job = {pairs, listing, options, cache};
    size_t unknown = 0;

    for (size_t at = 0; at < count; at++)
        unknown += !find_in_cache(&job, &pairs[at]);
    if (!unknown)
        return PFW_OK;

    unsigned threads = pfw_thread_count(options->threads);
    return pfw_parallel((unsigned)PFW_MIN(unknown, threads), count, compare_pair, &job, error);
}
