#include "gzip_read_back.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/io.h"

#define REQUIRE(condition) require(condition, #condition, __LINE__)

typedef struct {
    pfw_bytes stored;
    int descriptor;
    size_t chunk_bytes;
    size_t most_chunks;
    uint64_t stretch_end;
    read_result result;
} session;

static void require(bool holds, const char *condition, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: %s\n", __FILE__, line, condition);
    abort();
}

int file_holding(pfw_bytes stored)
{
    int descriptor = memfd_create("trace", MFD_CLOEXEC);

    REQUIRE(descriptor >= 0 && pfw_write_all(descriptor, stored));
    return descriptor;
}

void read_result_free(read_result *result)
{
    pfw_buffer_free(&result->text);
    pfw_buffer_free(&result->bookmark);
}

bool read_results_agree(const read_result *a, const read_result *b)
{
    return pfw_bytes_equal(pfw_buffer_bytes(&a->text), pfw_buffer_bytes(&b->text)) &&
           a->found.cut_members == b->found.cut_members &&
           a->found.damaged_places == b->found.damaged_places &&
           a->found.first_damage == b->found.first_damage;
}

static void check_fetch(session *run, pfw_fetcher *fetcher, pfw_chunk *chunk)
{
    pfw_buffer stored = {0};
    pfw_error error;
    pfw_place place;
    pfw_bytes half;
    pfw_bytes all;

    pfw_place_put(&stored, &chunk->place);
    REQUIRE(pfw_chunk_pack_window(chunk, &stored, &error) == PFW_OK);

    pfw_wire in = pfw_wire_over(pfw_buffer_bytes(&stored));
    pfw_place_get(&in, &place);
    REQUIRE(!in.failed);
    run->result.window_bytes += in.left;

    REQUIRE(pfw_fetcher_seek(fetcher, run->descriptor, "trace", &place, pfw_get_bytes(&in, in.left),
                             &error) == PFW_OK);
    REQUIRE(pfw_fetcher_read(fetcher, chunk->text.length / 2, &half, &error) == PFW_OK);
    REQUIRE(pfw_fetcher_read(fetcher, SIZE_MAX, &all, &error) == PFW_OK);
    REQUIRE(half.length >= chunk->text.length / 2 && half.data == all.data);
    REQUIRE(pfw_bytes_equal(all, chunk->text));
    pfw_buffer_free(&stored);
}

static void take_chunk(read_result *result, const pfw_chunk *chunk)
{
    static const char zeros[PFW_BUFFER_SLACK];
    pfw_bytes text = chunk->text;
    size_t whole = text.length;

    while (whole && text.data[whole - 1] != '\n')
        whole--;
    REQUIRE(text.length || chunk->is_last);
    REQUIRE(chunk->is_open == (whole < text.length));
    REQUIRE(memcmp(text.data + text.length, zeros, sizeof zeros) == 0);

    result->settled_length = result->text.length + whole;
    pfw_buffer_add(&result->text, text);
    if (chunk->is_open)
        pfw_buffer_add_text(&result->text, OPEN_MARK);
    result->chunks++;
    result->longest_chunk = PFW_MAX(result->longest_chunk, text.length);
}

static void take_bookmark(session *run, pfw_chunker *chunker)
{
    uint64_t start = run->stretch_end;
    uint64_t hash;
    pfw_error error;

    run->result.bookmark.length = 0;
    REQUIRE(pfw_chunker_bookmark(chunker, &run->result.bookmark, &run->stretch_end, &hash,
                                 &error) == PFW_OK);
    REQUIRE(start <= run->stretch_end && run->stretch_end <= run->stored.length);
    REQUIRE(hash == pfw_hash((pfw_bytes){run->stored.data + start, run->stretch_end - start}, 0));
}

/* Goes on from the session's bookmark. False if that is refused. */
static bool read_on(session *run, size_t size)
{
    read_result *result = &run->result;
    pfw_chunk chunk = {0};
    pfw_chunker *chunker;
    pfw_error error;
    uint64_t last_point = UINT64_MAX;
    pfw_status status = pfw_chunker_open(run->descriptor, "trace", size, run->chunk_bytes,
                                         pfw_buffer_bytes(&result->bookmark), &chunker, &error);

    if (status == PFW_DAMAGED && result->bookmark.length)
        return false;
    REQUIRE(status == PFW_OK);

    pfw_fetcher *fetcher = pfw_fetcher_open();
    for (size_t count = 0; count < run->most_chunks && !chunk.is_last; count++) {
        REQUIRE(pfw_chunker_next(chunker, &chunk, &error) == PFW_OK);
        take_chunk(result, &chunk);
        check_fetch(run, fetcher, &chunk);
        result->points += chunk.place.stored_offset != last_point;
        last_point = chunk.place.stored_offset;
    }
    take_bookmark(run, chunker);
    result->found = *pfw_chunker_found(chunker);
    if (chunk.is_last) {
        REQUIRE(run->stretch_end == size && pfw_chunker_next(chunker, &chunk, &error) == PFW_END);
        run->most_chunks = 0;
    }
    pfw_fetcher_close(fetcher);
    pfw_chunker_close(chunker);
    pfw_chunk_free(&chunk);
    return true;
}

static session begin(pfw_bytes stored, size_t chunk_bytes)
{
    return (session){stored, file_holding(stored), chunk_bytes, .most_chunks = SIZE_MAX};
}

read_result read_stored(pfw_bytes stored, size_t chunk_bytes)
{
    session run = begin(stored, chunk_bytes);

    REQUIRE(read_on(&run, stored.length));
    close(run.descriptor);
    return run.result;
}

bool resumes_after_growth(pfw_bytes stored, size_t first_length, size_t chunk_bytes,
                          const read_result *whole)
{
    session run = begin(stored, chunk_bytes);

    REQUIRE(read_on(&run, first_length));
    run.result.text.length = run.result.settled_length;
    run.most_chunks = SIZE_MAX;

    bool has_resumed = read_on(&run, stored.length);
    REQUIRE(!has_resumed || read_results_agree(&run.result, whole));
    read_result_free(&run.result);
    close(run.descriptor);
    return has_resumed;
}

void check_every_bookmark(pfw_bytes stored, size_t chunk_bytes, const read_result *whole)
{
    session run = begin(stored, chunk_bytes);

    run.most_chunks = 1;
    while (run.most_chunks)
        REQUIRE(read_on(&run, stored.length));
    REQUIRE(read_results_agree(&run.result, whole));
    read_result_free(&run.result);
    close(run.descriptor);
}
