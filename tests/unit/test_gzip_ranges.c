/* A file of many members, indexed as ranges: on any number of threads it gives the same bytes. */
#include "../support/gzip_testing.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/io.h"
#include "gzip/page_hashes.h"
#include "index/build/build.h"
#include "index/build/range.h"

enum {
    CHUNK_BYTES = 200,
    LINES = 3000,
};

static atomic_int confirmed, refuted;
static bool wants_tiny_extents, has_tiny_extents;

/* Written into the file just after the bytes at offset are first read. */
static struct {
    int descriptor;
    uint64_t offset;
    pfw_bytes bytes;
    atomic_bool is_pending;
} late_write;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__typeof__(pfw_range_confirm) __real_pfw_range_confirm, __wrap_pfw_range_confirm;
__typeof__(pfw_chunker_next) __real_pfw_chunker_next, __wrap_pfw_chunker_next;
__typeof__(pfw_read_at) __real_pfw_read_at, __wrap_pfw_read_at;
__typeof__(pfw_extent_writer_is_full) __real_pfw_extent_writer_is_full,
    __wrap_pfw_extent_writer_is_full;

bool __wrap_pfw_extent_writer_is_full(const pfw_extent_writer *writer)
{
    return has_tiny_extents || __real_pfw_extent_writer_is_full(writer);
}

pfw_status __wrap_pfw_range_confirm(pfw_range *range, pfw_error *error)
{
    pfw_status status = __real_pfw_range_confirm(range, error);

    atomic_fetch_add(status == PFW_OK ? &confirmed : &refuted, 1);
    return status;
}

/* Lets the workers overlap even on one core. */
pfw_status __wrap_pfw_chunker_next(pfw_chunker *chunker, pfw_chunk *chunk, pfw_error *error)
{
    if (pfw_chunker_position(chunker) % 16 == 0)
        sched_yield();
    return __real_pfw_chunker_next(chunker, chunk, error);
}

ssize_t __wrap_pfw_read_at(int descriptor, void *into, size_t length, uint64_t offset)
{
    ssize_t got = __real_pfw_read_at(descriptor, into, length, offset);

    if (late_write.offset - offset < length && atomic_exchange(&late_write.is_pending, false) &&
        pwrite(late_write.descriptor, late_write.bytes.data, late_write.bytes.length,
               (off_t)late_write.offset) < 0)
        abort();
    return got;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

typedef struct {
    pfw_buffer index;    /* all that the extents and their records hold */
    pfw_buffer messages; /* skipped lines, and what became of the trace */
    size_t extents;
    uint64_t events;
    uint64_t repeats;
    pfw_bounds time_ns;
    bool is_fresh; /* the stretch hashes are those of the file as it is now */
} outcome;

static pfw_status keep_hash(void *context, pfw_bytes bytes, pfw_extent *extent, pfw_error *error)
{
    (void)context, (void)error;
    extent->position = pfw_hash(bytes, 0);
    return PFW_OK;
}

static void note_skipped(void *context, size_t job, uint64_t line, const char *cause)
{
    (void)job;
    pfw_buffer_format(context, "%lu: %s\n", line, cause);
}

static void add_extent(outcome *result, const pfw_extent *extent, uint64_t begin, int file)
{
    pfw_buffer stretch = {0};
    size_t length = extent->stretch_end - begin;

    assert_int_equal(pread(file, pfw_buffer_room(&stretch, length), length, (off_t)begin), length);
    result->is_fresh &= pfw_hash((pfw_bytes){stretch.data, length}, 0) == extent->stretch_hash;
    pfw_buffer_free(&stretch);

    pfw_buffer_format(&result->index, "%lx %lu %d %lu %lu\n", extent->position, extent->stretch_end,
                      extent->is_resumable, extent->skipped_lines, extent->first_skipped_line);
    pfw_buffer_add(&result->index, extent->processes);
    result->events += extent->events;
    result->repeats += extent->repeated_lines;
    result->time_ns.least = PFW_MIN(result->time_ns.least, extent->time_ns.least);
    result->time_ns.most = PFW_MAX(result->time_ns.most, extent->time_ns.most);
}

static outcome build(int file, unsigned threads, size_t chunk_bytes)
{
    outcome result = {.time_ns = PFW_NO_BOUNDS, .is_fresh = true};
    pfw_run_options options = {.threads = threads, .chunk_bytes = chunk_bytes};
    pfw_trace_record record = {.stamp.size = (uint64_t)lseek(file, 0, SEEK_END)};
    pfw_arena storage = {0};
    pfw_build_target target = {&options, &storage, .keep = keep_hash, .skipped = note_skipped,
                               .context = &result.messages};
    pfw_error error;
    char path[32];

    has_tiny_extents = wants_tiny_extents && chunk_bytes == CHUNK_BYTES;
    (void)snprintf(path, sizeof path, "/dev/fd/%d", file);
    assert_int_equal(pfw_build(&target, &(pfw_build_job){path, &record}, 1, &error), PFW_OK);
    for (size_t at = 0; at < record.extent_count; at++)
        add_extent(&result, &record.extents[at], at ? record.extents[at - 1].stretch_end : 0, file);
    assert_int_equal(record.extents[record.extent_count - 1].stretch_end, record.stamp.size);
    result.extents = record.extent_count;
    pfw_buffer_format(&result.messages, "%d %d %s", record.is_cut, record.is_empty,
                      record.failure ? record.failure : "");
    pfw_arena_free(&storage);
    return result;
}

static void outcome_free(outcome *result)
{
    pfw_buffer_free(&result->index);
    pfw_buffer_free(&result->messages);
}

static void expect_same_meaning(outcome *a, outcome *b)
{
    assert_string_equal(pfw_buffer_string(&a->messages), pfw_buffer_string(&b->messages));
    assert_int_equal(a->events, b->events);
    assert_int_equal(a->repeats, b->repeats);
    assert_memory_equal(&a->time_ns, &b->time_ns, sizeof a->time_ns);
    assert_true(a->is_fresh && b->is_fresh);
}

/* Against one thread, and that against one range. Frees the bytes, and gives the repeated lines. */
static uint64_t expect_same_index(pfw_buffer stored)
{
    int file = file_holding(BYTES(stored));
    outcome whole = build(file, 1, 1 << 20);
    outcome serial = build(file, 1, CHUNK_BYTES);

    assert_int_equal(whole.extents, 1);
    assert_true(serial.extents > 3);
    expect_same_meaning(&whole, &serial);
    for (unsigned threads = 2; threads <= 32; threads *= 4) {
        outcome parallel = build(file, threads, CHUNK_BYTES);

        expect_same_meaning(&serial, &parallel);
        assert_true(pfw_bytes_equal(BYTES(serial.index), BYTES(parallel.index)));
        outcome_free(&parallel);
    }
    outcome_free(&whole);
    outcome_free(&serial);
    pfw_buffer_free(&stored);
    close(file);
    return whole.repeats;
}

static void add_event(pfw_buffer *text, int number, int pid, const char *quote)
{
    pfw_buffer_format(text,
                      "{\"id\":%s%d%s,\"name\":\"read\",\"cat\":\"POSIX\",\"pid\":%d,\"tid\":1,"
                      "\"ts\":%s%d%s,\"dur\":5,\"ph\":\"X\",\"args\":{\"ret\":%u}}\n",
                      quote, number, quote, pid, quote, number * 10, quote,
                      (unsigned)pfw_hash_integer(number, 0));
}

static void add_unit(pfw_buffer *text, int pid, const char *unit)
{
    pfw_buffer_format(text,
                      "{\"name\":\"CM\",\"cat\":\"dftracer\",\"pid\":%d,\"tid\":1,\"ph\":\"M\","
                      "\"args\":{\"name\":\"time_metric\",\"value\":\"%s\"}}\n",
                      pid, unit);
}

static pfw_buffer make_events(bool has_bad_lines)
{
    pfw_buffer text = {0};

    for (int number = 0; number < LINES; number++) {
        add_event(&text, number, 1, "");
        if (has_bad_lines && number % 97 == 0)
            pfw_buffer_add_text(&text, "no record\n");
    }
    return text;
}

/* Frees the text. Members are cut without regard to lines. With faults, every few are spoilt. */
static pfw_buffer pack(pfw_buffer text, size_t member_bytes, bool has_faults)
{
    pfw_buffer stored = {0};

    for (size_t at = 0; at < text.length; at += member_bytes) {
        size_t start = stored.length;
        uint64_t fault = has_faults && at ? pfw_hash_integer((int64_t)at, 1) % 16 : UINT64_MAX;

        add_member(&stored, (pfw_bytes){text.data + at, PFW_MIN(member_bytes, text.length - at)},
                   (packing){.level = 6, .is_decorated = at % 3 == 0});
        if (fault <= 1)
            stored.length -= (stored.length - start) / 3;
        if (fault == 1 || fault == 2)
            add_zeros(&stored, 5000);
        if (fault == 3)
            stored.data[stored.length - 6] ^= 1;
        if (fault == 4)
            pfw_buffer_add_text(&stored, "slurmstepd: error\n");
    }
    pfw_buffer_free(&text);
    return stored;
}

static void sound_members_are_guessed_right(void **state)
{
    (void)state;
    confirmed = refuted = 0;
    expect_same_index(pack(make_events(true), 50, false));
    expect_same_index(pack(make_events(true), 2000, false));
    expect_same_index(pack(make_events(false), 50000, false));
    assert_true(confirmed > 0);
    assert_int_equal(refuted, 0);
}

static void members_may_be_cut_damaged_or_apart(void **state)
{
    (void)state;
    for (size_t member_bytes = 300; member_bytes < 20000; member_bytes *= 3)
        expect_same_index(pack(make_events(true), member_bytes, true));
}

static void members_inside_a_member_start_no_range(void **state)
{
    pfw_buffer inner = pack(make_events(false), 2000, false);
    pfw_buffer stored = {0};

    (void)state;
    add_member(&stored, PFW_LITERAL("[\n"), (packing){.level = 6});
    for (size_t at = 0; at + 7000 < inner.length; at += 7000)
        add_member(&stored, (pfw_bytes){inner.data + at, 7000}, (packing){.level = 0});
    pfw_buffer_add(&stored, BYTES(inner));
    pfw_buffer_free(&inner);
    expect_same_index(stored);
}

/* Processes take turns. Some declare a unit, at once or late, and some change it. */
static void time_units_carry_across_ranges(void **state)
{
    static const char *const units[] = {"NS", "NS", "MS", NULL, "US"};

    (void)state;
    for (int period = 70; period < 1000; period *= 3) {
        pfw_buffer text = {0};

        for (int number = 0; number < LINES; number++) {
            const char *unit = units[number / period % PFW_COUNT_OF(units)];
            int pid = number / period % 7;

            if (unit && number % period == (pid == 2 ? 30 : 0))
                add_unit(&text, pid, unit);
            add_event(&text, number, number % 211 == 210 ? (pid + 6) % 7 : pid, "");
        }
        expect_same_index(pack(text, 2000, false));
    }
}

static void repeats_are_found_across_ranges(void **state)
{
    pfw_buffer text = {0};

    (void)state;
    for (int number = 0; number < LINES; number++) {
        add_event(&text, number, 1, "\"");
        if (number % 1000 == 999) {
            add_event(&text, number - 900, 1, "\"");
            add_event(&text, number - 9, 1, "\"");
        }
    }
    assert_int_equal(expect_same_index(pack(text, 2000, false)), 6);
}

static void a_range_may_fill_many_extents(void **state)
{
    wants_tiny_extents = true;
    sound_members_are_guessed_right(state);
    members_may_be_cut_damaged_or_apart(state);
    repeats_are_found_across_ranges(state);
    wants_tiny_extents = false;
}

static void expect_hole_shows(bool follows_members, unsigned threads, size_t chunk_bytes)
{
    pfw_buffer events = pack(make_events(false), 20000, false);
    pfw_buffer stored = {0};

    if (follows_members)
        pfw_buffer_add(&stored, BYTES(events));
    late_write.offset = stored.length;
    add_zeros(&stored, (size_t)8 * PFW_PAGE_BYTES);
    pfw_buffer_add(&stored, BYTES(events));
    late_write.descriptor = file_holding(BYTES(stored));
    late_write.bytes = BYTES(events);
    late_write.is_pending = true;

    outcome raced = build(late_write.descriptor, threads, chunk_bytes);
    assert_false(late_write.is_pending);
    assert_string_equal(pfw_buffer_string(&raced.messages), "0 0 ");
    assert_int_equal(raced.events, LINES * (1 + follows_members + raced.is_fresh));

    outcome_free(&raced);
    close(late_write.descriptor);
    pfw_buffer_free(&stored);
    pfw_buffer_free(&events);
}

static void a_hole_that_is_filled_meanwhile_is_indexed_or_found_stale(void **state)
{
    (void)state;
    for (unsigned way = 0; way < 8; way++)
        expect_hole_shows(way & 1, way & 2 ? 4 : 1, way & 4 ? 2000 : 1 << 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sound_members_are_guessed_right),
        cmocka_unit_test(members_may_be_cut_damaged_or_apart),
        cmocka_unit_test(members_inside_a_member_start_no_range),
        cmocka_unit_test(time_units_carry_across_ranges),
        cmocka_unit_test(repeats_are_found_across_ranges),
        cmocka_unit_test(a_range_may_fill_many_extents),
        cmocka_unit_test(a_hole_that_is_filled_meanwhile_is_indexed_or_found_stale),
    };

    return RUN_ON_BOTH_INFLATERS(tests);
}
