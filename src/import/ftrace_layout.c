#include "import/ftrace_layout.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/io.h"

enum {
    MAGIC_BYTES = 10,
    MAX_NAME_BYTES = 256,
    CPU_ENTRY_BYTES = 16, /* the offset and the size of its pages */
    OPTIONS_SECTION = 0,
    RECORDS_SECTION = 3, /* also the option that locates each CPU's part of it */
    CLOCK_OPTION = 4,
    TSC_TO_NS_OPTION = 14,
    COMPRESSED_FLAG = 1,
    MAX_CHUNK_BYTES = 256 << 20, /* trace-cmd makes them of ten pages */
};

typedef struct {
    char text[MAX_NAME_BYTES + 1];
} name;

/* After a fault it stands still and reads zeros, so that it is checked once at the end. */
typedef struct {
    const char *path;
    int descriptor;
    uint64_t size;
    uint64_t at;
    bool is_big_endian;
    const char *part; /* that is being read */
    bool has_failed;
    pfw_error *fault;
    bool is_zstd;
    bool is_zlib;
    bool has_bad_chunk;
    bool has_clock_option;
    bool converts_tsc; /* libtracecmd then gives nanoseconds */
    name odd_clock;
    pfw_buffer scratch;
} walk;

static void fail(walk *in, const char *cause)
{
    if (!in->has_failed)
        pfw_error_format(in->fault, "%s: byte %" PRIu64 ", in its %s: %s", in->path, in->at,
                         in->part, cause);
    in->has_failed = true;
}

static bool skip(walk *in, uint64_t length)
{
    if (length > in->size - in->at)
        fail(in, "what starts here runs past the end; the file is cut short or damaged");
    if (!in->has_failed)
        in->at += length;
    return !in->has_failed;
}

static uint64_t take_number(walk *in, size_t length)
{
    unsigned char bytes[sizeof(uint64_t)];
    uint64_t value = 0;

    if (!skip(in, length) ||
        pfw_read_at(in->descriptor, bytes, length, in->at - length) != (ssize_t)length)
        return 0;
    for (size_t i = 0; i < length; i++)
        value = value << 8 | bytes[in->is_big_endian ? i : length - 1 - i];
    return value;
}

static name peek_name(walk *in)
{
    name found = {0};

    if (pfw_read_at(in->descriptor, found.text, MAX_NAME_BYTES, in->at) < 0)
        fail(in, "it cannot be read");
    return found;
}

static void skip_name(walk *in)
{
    skip(in, strlen(peek_name(in).text) + 1);
}

static bool take_word(walk *in, const char *word)
{
    return strcmp(peek_name(in).text, word) == 0 && skip(in, strlen(word) + 1);
}

static void expect_word(walk *in, const char *word)
{
    if (take_word(in, word))
        return;
    if (in->size - in->at > strlen(word))
        fail(in, "the word that marks it is missing; the file is damaged");
    skip(in, strlen(word) + 1);
}

static void skip_block(walk *in, const char *part, size_t size_bytes)
{
    in->part = part;
    skip(in, take_number(in, size_bytes));
}

static void skip_formats(walk *in)
{
    in->part = "event formats";
    for (uint64_t left = take_number(in, sizeof(uint32_t)); left && !in->has_failed; left--)
        skip_block(in, in->part, sizeof(uint64_t));
}

static void walk_descriptions(walk *in)
{
    in->part = "page format";
    expect_word(in, "header_page");
    skip_block(in, in->part, sizeof(uint64_t));
    in->part = "record format";
    expect_word(in, "header_event");
    skip_block(in, in->part, sizeof(uint64_t));

    skip_formats(in);
    for (uint64_t left = take_number(in, sizeof(uint32_t)); left && !in->has_failed; left--) {
        skip_name(in);
        skip_formats(in);
    }
    skip_block(in, "kernel symbols", sizeof(uint32_t));
    skip_block(in, "printk formats", sizeof(uint32_t));
    skip_block(in, "task names", sizeof(uint64_t));
}

/* The text is a clock's name, or the kernel's list of them with the chosen one in brackets. */
static void note_clock(walk *in, uint64_t length)
{
    static const char *const odd[] = {"counter", "uptime", "x86-tsc", "ppc-tb"};
    name list = peek_name(in);

    list.text[PFW_MIN(length, (uint64_t)MAX_NAME_BYTES)] = '\0';

    char *chosen = strchr(list.text, '[') ? strchr(list.text, '[') + 1 : list.text;
    chosen[strcspn(chosen, "]\n")] = '\0';
    for (size_t at = 0; at < PFW_COUNT_OF(odd); at++) {
        if (strcmp(chosen, odd[at]) == 0)
            memcpy(in->odd_clock.text, chosen, strlen(chosen) + 1);
    }
}

static void note_option(walk *in, uint64_t id, uint64_t length)
{
    in->has_clock_option |= id == CLOCK_OPTION;
    in->converts_tsc |= id == TSC_TO_NS_OPTION;
    if (id == CLOCK_OPTION)
        note_clock(in, length);
}

static void walk_options(walk *in)
{
    in->part = "options";
    for (uint64_t id = take_number(in, sizeof(uint16_t)); id;
         id = take_number(in, sizeof(uint16_t))) {
        uint64_t length = take_number(in, sizeof(uint32_t));

        note_option(in, id, length);
        skip(in, length);
    }
}

static void walk_version_6(walk *in)
{
    walk_descriptions(in);
    in->part = "table of CPUs";

    uint64_t cpus = take_number(in, sizeof(uint32_t));
    if (take_word(in, "options  "))
        walk_options(in);

    in->part = "table of CPUs";
    if (take_word(in, "latency  "))
        fail(in, "a latency tracer's text stands in place of records; trace-cmd report shows it");
    expect_word(in, "flyrecord");
    skip(in, cpus * CPU_ENTRY_BYTES);
    if (in->has_clock_option)
        note_clock(in, take_number(in, sizeof(uint64_t)));
}

static bool unpacks(walk *in, size_t packed, size_t unpacked)
{
    char *from = pfw_buffer_room(&in->scratch, packed + unpacked);
    uLongf length = unpacked;

    if (!from || pfw_read_at(in->descriptor, from, packed, in->at) != (ssize_t)packed)
        return false;
    if (in->is_zstd)
        return ZSTD_decompress(from + packed, unpacked, from, packed) == unpacked;
    return uncompress((Bytef *)from + packed, &length, (Bytef *)from, packed) == Z_OK &&
           length == unpacked;
}

/* libtracecmd takes a chunk that does not unpack for the end of its CPU's records. */
static void check_chunks(walk *in, uint64_t offset)
{
    uint64_t resume_at = in->at;

    in->part = "records";
    in->at = PFW_MIN(offset, in->size);
    for (uint64_t left = take_number(in, sizeof(uint32_t)); left && !in->has_failed; left--) {
        size_t packed = take_number(in, sizeof(uint32_t));
        size_t unpacked = take_number(in, sizeof(uint32_t));

        if (PFW_MAX(packed, unpacked) > MAX_CHUNK_BYTES || !unpacks(in, packed, unpacked))
            fail(in, "a compressed chunk does not unpack; the file is damaged");
        skip(in, packed);
    }
    in->has_bad_chunk = in->has_failed;
    in->at = resume_at;
}

static void check_buffer(walk *in)
{
    skip(in, sizeof(uint64_t));
    skip_name(in); /* of the buffer, and of its clock */
    note_clock(in, MAX_NAME_BYTES);
    skip_name(in);
    skip(in, sizeof(uint32_t)); /* its page size */

    for (uint64_t left = take_number(in, sizeof(uint32_t)); left && !in->has_failed; left--) {
        skip(in, sizeof(uint32_t));

        uint64_t offset = take_number(in, sizeof(uint64_t));
        if (take_number(in, sizeof(uint64_t)) && (in->is_zstd || in->is_zlib))
            check_chunks(in, offset);
    }
}

/* Goes back over an options section that has just been skipped. */
static void check_buffers(walk *in, uint64_t start)
{
    uint64_t end = in->at;

    for (in->at = start; in->at < end && !in->has_failed;) {
        uint64_t id = take_number(in, sizeof(uint16_t));
        uint64_t length = take_number(in, sizeof(uint32_t));
        uint64_t data_at = in->at;

        note_option(in, id, length);
        if (id == RECORDS_SECTION)
            check_buffer(in);
        in->at = data_at;
        skip(in, length);
    }
    in->at = end;
}

static void walk_section(walk *in)
{
    in->part = "section headers";

    uint64_t id = take_number(in, sizeof(uint16_t));
    uint64_t flags = take_number(in, sizeof(uint16_t));
    const char *part = id == RECORDS_SECTION ? "records" : "descriptions";

    skip(in, sizeof(uint32_t));

    uint64_t start = in->at + sizeof(uint64_t);
    skip_block(in, id == OPTIONS_SECTION ? "options" : part, sizeof(uint64_t));
    if (id == OPTIONS_SECTION && !(flags & COMPRESSED_FLAG))
        check_buffers(in, start);
}

/* Which CPU a page is from is written only after all the pages, so a cut file is of no use. */
static void walk_version_7(walk *in)
{
    in->is_zstd = strcmp(peek_name(in).text, "zstd") == 0;
    in->is_zlib = strcmp(peek_name(in).text, "zlib") == 0;
    skip_name(in); /* of the compression, and its version */
    skip_name(in);
    skip(in, sizeof(uint64_t));

    while (in->at < in->size && !in->has_failed)
        walk_section(in);
    if (in->has_failed && !in->has_bad_chunk)
        pfw_error_format(in->fault,
                         "%s\n  nothing can be kept: version 7 ends with the table of "
                         "which CPU wrote which records",
                         in->fault->message);
}

static void walk_file(walk *in, pfw_ftrace_layout *layout)
{
    if (pfw_bytes_starts_with(pfw_bytes_of(peek_name(in).text), "\x1f\x8b")) {
        pfw_error_format(in->fault, "%s: libtracecmd reads no gzip; unpack it first", in->path);
        return;
    }
    skip(in, MAGIC_BYTES);

    bool is_version_6 = take_word(in, "6");
    if (!is_version_6 && !take_word(in, "7"))
        fail(in, "the version is neither 6 nor 7");
    in->is_big_endian = take_number(in, 1);
    skip(in, 1); /* the size of a long */

    uint32_t page_size = (uint32_t)take_number(in, sizeof(uint32_t));
    if (page_size == 0 || page_size & (page_size - 1))
        fail(in, "the page size before this is no power of two; the file is damaged");
    if (in->has_failed)
        return;

    if (is_version_6)
        walk_version_6(in);
    else
        walk_version_7(in);
    layout->page_size = is_version_6 && !in->has_failed ? page_size : 0;
}

pfw_status pfw_ftrace_layout_read(const char *path, uint64_t size, pfw_ftrace_layout *layout,
                                  pfw_error *error)
{
    walk in = {path, open(path, O_RDONLY | O_CLOEXEC), size, .part = "header",
               .fault = &layout->fault};

    if (in.descriptor < 0)
        return pfw_fail_errno(error, "%s: cannot open", path);
    layout->page_size = 0;
    pfw_error_format(&layout->fault,
                     "%s: libtracecmd refuses it, though no part stops short: it lacks whole "
                     "sections, what is in one is damaged, or its compression is unknown",
                     path);
    walk_file(&in, layout);
    close(in.descriptor);
    (void)snprintf(layout->clock, sizeof layout->clock, "%.31s",
                   in.converts_tsc ? "" : in.odd_clock.text);

    pfw_status status = pfw_buffer_status(&in.scratch, error);
    pfw_buffer_free(&in.scratch);
    if (status == PFW_OK && in.has_bad_chunk)
        return pfw_fail(error, PFW_BAD_INPUT, "%s", layout->fault.message);
    return status;
}
