/* Any bytes as a trace: every chunk can be fetched, every bookmark leads to the same text, and so
 * does growth. Then the same bytes as a bookmark, a place and a window. */
#include <stdlib.h>
#include <unistd.h>

#include "../support/gzip_read_back.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
    /* Following each bookmark of a file without access points is quadratic. */
    MOST_BOOKMARKS = 20,
    MOST_CHUNKS = 200,
};

static void read_as_trace(pfw_bytes stored, size_t first_length)
{
    read_result whole = read_stored(stored, 1 << 20);
    size_t chunk_bytes = 64 + whole.text.length / MOST_BOOKMARKS;

    check_every_bookmark(stored, chunk_bytes, &whole);
    resumes_after_growth(stored, first_length, chunk_bytes, &whole);
    read_result_free(&whole);
}

static void read_as_bookmark(int file, pfw_bytes stored)
{
    pfw_chunk chunk = {0};
    pfw_chunker *chunker;
    pfw_error error;

    if (pfw_chunker_open(file, "trace", stored.length, 4096, stored, &chunker, &error) != PFW_OK)
        return;
    for (size_t i = 0; i < MOST_CHUNKS && pfw_chunker_next(chunker, &chunk, &error) == PFW_OK; i++)
        continue;
    pfw_chunk_free(&chunk);
    pfw_chunker_close(chunker);
}

static void read_as_place(int file, pfw_bytes stored)
{
    pfw_wire in = pfw_wire_over(stored);
    pfw_fetcher *fetcher = pfw_fetcher_open();
    pfw_place place;
    pfw_bytes text;
    pfw_error error;

    pfw_place_get(&in, &place);
    if (pfw_fetcher_seek(fetcher, file, "trace", &place, pfw_get_bytes(&in, in.left), &error) ==
            PFW_OK &&
        pfw_fetcher_read(fetcher, SIZE_MAX, &text, &error) == PFW_OK &&
        text.length != place.text_length)
        abort();
    pfw_fetcher_close(fetcher);
}

/* The first byte chooses the inflater, and where the file stood before it grew. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;

    pfw_bytes stored = {(const char *)data + 1, size - 1};
    setenv("PFW_INFLATE", data[0] & 1 ? "zlib" : "", 1);
    read_as_trace(stored, stored.length * (data[0] / 2) / (UINT8_MAX / 2));

    int file = file_holding(stored);
    read_as_bookmark(file, stored);
    read_as_place(file, stored);
    close(file);
    return 0;
}
