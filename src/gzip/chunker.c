#include "gzip/chunker.h"

#include <stdlib.h>

#include "base/hash.h"
#include "gzip/bookmark.h"
#include "gzip/chunk_storage.h"
#include "gzip/framing.h"

enum {
    /* A chunk waits for an access point until it is this many times its size. */
    MOST_CHUNK_GROWTH = 3,
    /* Short enough for the text to be still in the cache when its CRC is taken. */
    STEP_BYTES = 512 << 10,
    /* Steps in search of a line's end. What they read too much is copied to the next chunk. */
    LEAST_SEARCH_BYTES = 1 << 10,
    MOST_SEARCH_BYTES = 64 << 10,
    /* Enough for a window's worth of text even from stored blocks. */
    WINDOW_STORED_BYTES = PFW_WINDOW_BYTES + (4 << 10),
};

struct pfw_chunker {
    pfw_stream stream;
    size_t chunk_bytes;
    uint64_t range_limit;
    pfw_buffer carried; /* read but not yet yielded; all of it follows the stream's access point */
    pfw_bookmark bookmark;
    pfw_range_hash place_hash;
    pfw_range_hash stretch_hash;
    pfw_chunker_findings findings;
    bool has_ended;
    bool has_ended_range;
};

/* A chunk while it is being read. */
typedef struct {
    pfw_buffer *text;
    size_t line_start; /* of the last line, which has no newline yet */
    size_t end_from;   /* the chunk ends with the first newline from here on */
    pfw_stream_event event;
    bool passed_limit; /* it has entered a member at the range's limit or after it */
} chunk_fill;

static bool is_plain(const pfw_chunker *chunker)
{
    return pfw_stream_point(&chunker->stream)->kind == PFW_POINT_PLAIN;
}

static void publish_findings(pfw_chunker *chunker)
{
    const pfw_faults *faults = &chunker->stream.faults;

    chunker->findings = (pfw_chunker_findings){faults->cut_members, faults->damaged_places,
                                               faults->first_damage_offset,
                                               pfw_damage_phrase(faults->first_damage)};
}

/* Moves the bookmark up to the start of the carried text. It stays behind a break that more bytes
 * could undo, so that whoever follows it checks that break again. */
static void advance_bookmark(pfw_chunker *chunker)
{
    pfw_stream *stream = &chunker->stream;
    pfw_bookmark *bookmark = &chunker->bookmark;

    if (stream->ahead.is_provisional)
        return;
    if (!pfw_point_copy(&bookmark->point, pfw_stream_point(stream)))
        pfw_source_fail(&stream->source, PFW_NO_MEMORY);
    bookmark->faults = stream->faults;
    bookmark->replay = (pfw_replay){.text = stream->point_text - chunker->carried.length};
}

static pfw_status start(pfw_chunker *chunker, pfw_bytes stored_bookmark, uint64_t kept_bytes,
                        pfw_error *error)
{
    pfw_bookmark *bookmark = &chunker->bookmark;
    pfw_source *source = &chunker->stream.source;

    chunker->place_hash.hasher = pfw_hasher_open();
    chunker->stretch_hash.hasher = pfw_hasher_open();
    if (!chunker->place_hash.hasher || !chunker->stretch_hash.hasher)
        return pfw_fail_memory(error);

    if (stored_bookmark.length)
        PFW_TRY(pfw_bookmark_get(stored_bookmark, source, bookmark, error));

    /* A short tail takes one read, so it needs neither a check nor the old bytes of its page. */
    if (kept_bytes && bookmark->stretch_end == kept_bytes &&
        source->size - bookmark->point.offset <= PFW_PAGE_BYTES)
        source->pages = NULL;
    if (bookmark->point.offset == 0 && bookmark->replay.text == 0)
        bookmark->point.kind = pfw_source_is_gzip(source) ? PFW_POINT_MEMBER : PFW_POINT_PLAIN;
    chunker->stretch_hash.start = chunker->stretch_hash.end = bookmark->stretch_end;

    /* Plain text is read past the page hashes, so the zeros that made it seem plain are hashed now.
     */
    if (bookmark->point.kind == PFW_POINT_PLAIN && bookmark->stretch_end == 0)
        pfw_range_hash_extend(&chunker->stretch_hash, source, pfw_source_skip_zeros(source, 0));

    PFW_TRY(pfw_bookmark_follow(bookmark, &chunker->stream, error));
    advance_bookmark(chunker);
    publish_findings(chunker);
    return pfw_source_status(source, error);
}

pfw_status pfw_chunker_open_range(const pfw_chunker_input *input, pfw_bytes bookmark,
                                  pfw_chunker **chunker, pfw_error *error)
{
    pfw_chunker *opened = calloc(1, sizeof *opened);

    *chunker = NULL;
    if (!opened)
        return pfw_fail_memory(error);
    opened->chunk_bytes =
        PFW_MIN(PFW_MAX(input->chunk_bytes, 1U), SIZE_MAX / 2 / MOST_CHUNK_GROWTH);
    pfw_range_open_source(&opened->stream.source, input);

    pfw_status status = start(opened, bookmark, input->kept_bytes, error);
    opened->range_limit = pfw_chunker_range_limit(input, opened->bookmark.point.offset);
    if (status == PFW_OK)
        *chunker = opened;
    else
        pfw_chunker_close(opened);
    return status;
}

pfw_status pfw_chunker_open(int descriptor, const char *path, uint64_t size, size_t chunk_bytes,
                            pfw_bytes bookmark, pfw_chunker **chunker, pfw_error *error)
{
    pfw_chunker_input input = {descriptor, path, size, .chunk_bytes = chunk_bytes};

    return pfw_chunker_open_range(&input, bookmark, chunker, error);
}

void pfw_chunker_close(pfw_chunker *chunker)
{
    if (!chunker)
        return;
    pfw_stream_free(&chunker->stream);
    pfw_buffer_free(&chunker->carried);
    pfw_buffer_free(&chunker->bookmark.point.window);
    pfw_hasher_close(chunker->place_hash.hasher);
    pfw_hasher_close(chunker->stretch_hash.hasher);
    free(chunker);
}

/* Takes the stream's access point as the chunk's, and the carried text as its first. */
static chunk_fill begin_chunk(pfw_chunker *chunker, pfw_chunk *chunk)
{
    pfw_stream *stream = &chunker->stream;
    pfw_chunk_storage *storage = chunk->storage;
    const pfw_point *point = pfw_stream_point(stream);
    uint64_t skip = stream->point_text - chunker->carried.length;
    bool may_find_point = !is_plain(chunker) && skip < chunker->chunk_bytes;

    chunk->place = (pfw_place){point->offset, .text_skip = skip, .kind = (uint8_t)point->kind,
                               .bit = (uint8_t)point->bit};
    stream->source.keep = skip < chunker->chunk_bytes ? point->offset : chunker->place_hash.end;

    storage->text.length = 0;
    storage->text.failed = false;
    pfw_buffer_add(&storage->text, pfw_buffer_bytes(&chunker->carried));
    chunker->carried.length = 0;
    if (!pfw_point_copy(&storage->point, point) || storage->text.failed)
        pfw_source_fail(&stream->source, PFW_NO_MEMORY);
    return (chunk_fill){&storage->text,
                        .end_from =
                            chunker->chunk_bytes * (may_find_point ? MOST_CHUNK_GROWTH : 1) - 1};
}

/* Follows the last line through the text from fresh on. False if it has grown past the limit. */
static bool track_line(chunk_fill *fill, size_t fresh)
{
    const char *text = fill->text->data;
    size_t length = fill->text->length;
    size_t latest_newline = fill->line_start + PFW_MAX_LINE_BYTES;

    if (length > latest_newline && !memchr(text + fresh, '\n', latest_newline + 1 - fresh))
        return false;

    const char *newline = memrchr(text + fresh, '\n', length - fresh);
    if (newline)
        fill->line_start = (size_t)(newline + 1 - text);
    return true;
}

static void read_step(pfw_chunker *chunker, chunk_fill *fill)
{
    pfw_buffer *text = fill->text;
    size_t least_search = PFW_MIN(chunker->chunk_bytes, (size_t)LEAST_SEARCH_BYTES);
    size_t room = text->length <= fill->end_from
                      ? PFW_MIN(fill->end_from + 1 - text->length, (size_t)STEP_BYTES)
                      : PFW_MIN(PFW_MAX(text->length - fill->end_from, least_search),
                                (size_t)MOST_SEARCH_BYTES);
    char *out = pfw_buffer_room(text, room);
    size_t made;

    if (!out) {
        pfw_source_fail(&chunker->stream.source, PFW_NO_MEMORY);
        return;
    }

    uint64_t member = chunker->stream.member_offset;
    fill->event = pfw_stream_read(&chunker->stream, out, room, &made);
    text->length += made;
    if (chunker->stream.member_offset > member &&
        chunker->stream.member_offset >= chunker->range_limit) {
        fill->passed_limit = true;
        fill->end_from = PFW_MIN(fill->end_from, text->length);
    }
    if (fill->event == PFW_STREAM_POINT && text->length >= chunker->chunk_bytes)
        fill->end_from = PFW_MIN(fill->end_from, text->length - 1);
}

/* Ends the chunk with the first newline from end_from on, which exists, and carries the rest. */
static void carry_rest(pfw_chunker *chunker, chunk_fill *fill)
{
    pfw_bytes tail = pfw_bytes_after(pfw_buffer_bytes(fill->text), fill->end_from);
    const char *newline = memchr(tail.data, '\n', tail.length);
    pfw_bytes rest = pfw_bytes_after(tail, (size_t)(newline + 1 - tail.data));

    pfw_buffer_add(&chunker->carried, rest);
    if (chunker->carried.failed)
        pfw_source_fail(&chunker->stream.source, PFW_NO_MEMORY);
    fill->text->length -= rest.length;
    fill->line_start = fill->text->length;
}

static void fill_chunk(pfw_chunker *chunker, chunk_fill *fill)
{
    pfw_stream *stream = &chunker->stream;
    size_t fresh = 0;

    while (stream->source.failure == PFW_OK && fill->event != PFW_STREAM_BREAK &&
           fill->event != PFW_STREAM_END) {
        if (!track_line(fill, fresh)) {
            pfw_stream_note_damage(stream, PFW_DAMAGE_LONG_LINE, pfw_stream_reach(stream));
            fill->text->length = fill->line_start;
            fill->event = PFW_STREAM_END;
        } else if (fill->line_start > fill->end_from) {
            carry_rest(chunker, fill);
            return;
        } else {
            fresh = fill->text->length;
            read_step(chunker, fill);
        }
    }
}

static void mark_chunk_end(pfw_chunker *chunker, const chunk_fill *fill)
{
    pfw_replay *replay = &chunker->bookmark.replay;

    chunker->has_ended = fill->event == PFW_STREAM_END;
    replay->text += chunker->has_ended ? fill->line_start : fill->text->length;
    if (fill->event == PFW_STREAM_BREAK)
        pfw_replay_add_break(replay, &chunker->stream);
    if (!chunker->has_ended)
        advance_bookmark(chunker);
    chunker->has_ended_range = fill->passed_limit && fill->event == PFW_STREAM_TEXT &&
                               !chunker->stream.ahead.is_provisional;
}

/* Plain text is its own stored form, and is not read a second time. */
static void locate_plain(pfw_chunker *chunker, pfw_chunk *chunk)
{
    pfw_range_hash *stretch = &chunker->stretch_hash;
    pfw_place *place = &chunk->place;

    place->stored_offset += place->text_skip;
    place->text_skip = 0;
    place->stored_length = chunk->text.length;
    place->stored_hash = pfw_hash(chunk->text, 0);

    uint64_t end = place->stored_offset + place->stored_length;
    if (place->stored_offset <= stretch->end && stretch->end < end) {
        pfw_hasher_add(stretch->hasher,
                       pfw_bytes_after(chunk->text, stretch->end - place->stored_offset));
        stretch->end = end;
    }
}

static void locate_gzip(pfw_chunker *chunker, pfw_chunk *chunk)
{
    pfw_source *source = &chunker->stream.source;
    pfw_buffer *stored = &chunk->storage->stored;
    pfw_place *place = &chunk->place;

    /* Chunks that share an access point share the work of hashing from it. */
    if (chunker->place_hash.start != place->stored_offset)
        pfw_range_hash_restart(&chunker->place_hash, place->stored_offset);
    place->stored_hash =
        pfw_range_hash_extend(&chunker->place_hash, source, pfw_stream_reach(&chunker->stream));
    place->stored_length = chunker->place_hash.end - place->stored_offset;
    pfw_range_hash_extend(&chunker->stretch_hash, source, chunker->place_hash.end);

    stored->length = 0;
    stored->failed = false;
    if (chunk->storage->point.window.length) {
        size_t length = PFW_MIN(place->stored_length, (size_t)WINDOW_STORED_BYTES);
        pfw_bytes head = pfw_source_view(source, place->stored_offset, length);

        pfw_buffer_add(stored, (pfw_bytes){head.data, PFW_MIN(head.length, length)});
        if (stored->failed)
            pfw_source_fail(source, PFW_NO_MEMORY);
    }
}

pfw_status pfw_chunker_next(pfw_chunker *chunker, pfw_chunk *chunk, pfw_error *error)
{
    pfw_source *source = &chunker->stream.source;
    chunk_fill fill;

    if (chunker->has_ended || chunker->has_ended_range)
        return PFW_END;
    if (!chunk->storage)
        chunk->storage = calloc(1, sizeof *chunk->storage);
    if (!chunk->storage)
        return pfw_fail_memory(error);

    do {
        fill = begin_chunk(chunker, chunk);
        fill_chunk(chunker, &fill);
        PFW_TRY(pfw_source_status(source, error));
        mark_chunk_end(chunker, &fill);
    } while (fill.text->length == 0 && !chunker->has_ended);

    memset(fill.text->data + fill.text->length, 0, PFW_BUFFER_SLACK);
    chunk->text = pfw_buffer_bytes(fill.text);
    chunk->is_open = fill.line_start < fill.text->length;
    chunk->is_last = chunker->has_ended;
    chunk->ends_range = chunker->has_ended_range;
    chunk->place.text_length = chunk->text.length;
    if (is_plain(chunker))
        locate_plain(chunker, chunk);
    else
        locate_gzip(chunker, chunk);
    publish_findings(chunker);
    return pfw_source_status(source, error);
}

const pfw_chunker_findings *pfw_chunker_found(const pfw_chunker *chunker)
{
    return &chunker->findings;
}

uint64_t pfw_chunker_position(const pfw_chunker *chunker)
{
    return chunker->has_ended ? chunker->stream.source.size : pfw_stream_reach(&chunker->stream);
}

uint64_t pfw_chunker_bookmark_offset(const pfw_chunker *chunker)
{
    return chunker->bookmark.point.offset;
}

pfw_status pfw_chunker_bookmark(pfw_chunker *chunker, pfw_buffer *out, uint64_t *stretch_end,
                                uint64_t *stretch_hash, pfw_error *error)
{
    pfw_range_hash *stretch = &chunker->stretch_hash;
    pfw_source *source = &chunker->stream.source;
    uint64_t end = chunker->has_ended ? source->size : chunker->bookmark.point.offset;

    if (chunker->has_ended_range)
        end = pfw_range_stretch_end(source, chunker->bookmark.point.offset);
    *stretch_hash = pfw_range_hash_extend(stretch, source, end);
    *stretch_end = chunker->bookmark.stretch_end = stretch->end;
    pfw_range_hash_restart(stretch, stretch->end);
    PFW_TRY(pfw_source_status(source, error));
    return pfw_bookmark_put(out, &chunker->bookmark, error);
}

pfw_status pfw_chunker_confirm(pfw_chunker *chunker, pfw_bytes guess, pfw_bytes actual,
                               pfw_error *error)
{
    pfw_faults earlier;

    PFW_TRY(pfw_bookmark_match(guess, actual, &chunker->stream.source, &earlier, error));
    pfw_faults_prepend(&chunker->stream.faults, &earlier);
    pfw_faults_prepend(&chunker->bookmark.faults, &earlier);
    publish_findings(chunker);
    return PFW_OK;
}
