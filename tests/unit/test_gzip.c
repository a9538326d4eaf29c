/* Sound files: every packing gives the same text, and every chunk can be fetched. */
#include "../support/gzip_testing.h"

#include "base/hash.h"
#include "gzip/compressor.h"
#include "gzip/inflater.h"

static const packing USUAL = {.level = 6};

/* Frees stored. */
static void expect_text(pfw_buffer *stored, pfw_bytes text)
{
    static const size_t chunk_sizes[] = {256, 20000, 1 << 20};

    for (size_t i = 0; i < PFW_COUNT_OF(chunk_sizes); i++) {
        read_result result = read_stored(BYTES(*stored), chunk_sizes[i]);

        assert_true(pfw_bytes_equal(BYTES(result.text), text));
        assert_int_equal(result.found.cut_members + result.found.damaged_places, 0);
        if (chunk_sizes[i] > 256)
            check_every_bookmark(BYTES(*stored), chunk_sizes[i], &result);
        read_result_free(&result);
    }
    pfw_buffer_free(stored);
}

static void every_kind_of_block_gives_the_text(void **state)
{
    static const packing ways[] = {
        {.level = 0},
        {.level = 1},
        {9, .is_decorated = true},
        {0, 3000, Z_SYNC_FLUSH, true},
        {6, 5000, Z_BLOCK, false},
        {6, 70, Z_BLOCK, false},
        {6, 900, Z_SYNC_FLUSH, false},
        {6, 900, Z_FULL_FLUSH, false},
        {6, 900, Z_PARTIAL_FLUSH, false},
    };
    pfw_buffer text = make_text(90000, 1);

    (void)state;
    for (size_t i = 0; i < PFW_COUNT_OF(ways); i++) {
        pfw_buffer stored = {0};

        add_member(&stored, BYTES(text), ways[i]);
        expect_text(&stored, BYTES(text));
    }
    pfw_buffer_free(&text);
}

static void plain_and_empty_files_give_their_text(void **state)
{
    pfw_buffer text = make_text(90000, 2);
    pfw_buffer stored = {0};

    (void)state;
    pfw_buffer_add(&stored, BYTES(text));
    expect_text(&stored, BYTES(text));
    pfw_buffer_add_text(&stored, "");
    expect_text(&stored, PFW_LITERAL(""));
    add_member(&stored, PFW_LITERAL(""), USUAL);
    expect_text(&stored, PFW_LITERAL(""));
    pfw_buffer_add_text(&stored, "a\nb");
    expect_text(&stored, PFW_LITERAL("a\nb" OPEN_MARK));
    pfw_buffer_free(&text);
}

static void tiny_members_and_holes_merge_into_one_chunk(void **state)
{
    pfw_buffer text = make_text(20000, 3);
    pfw_buffer stored = {0};
    size_t count = 0;

    (void)state;
    add_zeros(&stored, 100);
    for (pfw_bytes rest = BYTES(text); rest.length; count++) {
        size_t length = PFW_MIN(rest.length, count % 5 * 41);

        add_member(&stored, (pfw_bytes){rest.data, length},
                   (packing){(int)(count % 3), .is_decorated = count % 4 == 0});
        add_zeros(&stored, count == 50 ? 600000 : count % 7);
        rest = pfw_bytes_after(rest, length);
    }
    add_zeros(&stored, 512);

    read_result result = read_stored(BYTES(stored), 1 << 20);
    assert_int_equal(result.chunks, 1);
    expect_text(&stored, BYTES(text));
    read_result_free(&result);
    pfw_buffer_free(&text);
}

static void any_byte_of_a_member_may_start_a_read(void **state)
{
    enum {
        READ_BYTES = 256 << 10
    };
    pfw_buffer text = make_text(300, 4);
    pfw_buffer member = {0};

    (void)state;
    add_member(&member, BYTES(text), (packing){6, 200, Z_SYNC_FLUSH, true});
    for (size_t before = 0; before <= member.length; before++) {
        pfw_buffer stored = {0};

        add_zeros(&stored, READ_BYTES - before);
        pfw_buffer_add(&stored, BYTES(member));

        read_result result = read_stored(BYTES(stored), 256);
        assert_true(pfw_bytes_equal(BYTES(result.text), BYTES(text)));
        assert_int_equal(result.found.cut_members + result.found.damaged_places, 0);
        read_result_free(&result);
        pfw_buffer_free(&stored);
    }
    pfw_buffer_free(&member);
    pfw_buffer_free(&text);
}

static void a_member_inside_a_stored_block_is_text(void **state)
{
    pfw_buffer text = make_text(1000, 5);
    pfw_buffer stored = {0};

    (void)state;
    add_zeros(&text, 40);
    add_member(&text, PFW_LITERAL("inner\n"), USUAL);
    pfw_buffer_add_text(&text, "\nlast\n");
    add_member(&stored, BYTES(text), (packing){.level = 0});
    expect_text(&stored, BYTES(text));
    pfw_buffer_free(&text);
}

static void access_points_lie_inside_members_and_have_small_windows(void **state)
{
    pfw_buffer text = make_text(1000000, 6);
    pfw_buffer stored = {0};

    (void)state;
    add_member(&stored, BYTES(text), (packing){6, 50000, Z_BLOCK, false});

    read_result result = read_stored(BYTES(stored), 90000);
    assert_in_range(result.chunks, 10, 11);
    assert_int_equal(result.points, result.chunks);
    assert_in_range(result.window_bytes / result.chunks, 100, 2500);
    read_result_free(&result);
    pfw_buffer_free(&stored);
    pfw_buffer_free(&text);
}

static void chunks_stay_small_without_access_points(void **state)
{
    pfw_buffer text = make_text(100000, 7);
    pfw_buffer stored = {0};

    (void)state;
    add_member(&stored, BYTES(text), USUAL);

    read_result result = read_stored(BYTES(stored), 1000);
    assert_in_range(result.points, 1, 2);
    assert_in_range(result.longest_chunk, 1000, 3100);
    read_result_free(&result);
    pfw_buffer_free(&stored);
    pfw_buffer_free(&text);
}

static void the_compressor_writes_members_that_zlib_reads(void **state)
{
    pfw_compressor *compressor = pfw_compressor_open();
    pfw_buffer texts[] = {make_text(300000, 8), {0}, {0}};
    unsigned seed = 9;
    pfw_error error;

    (void)state;
    while (texts[2].length < 100000)
        pfw_buffer_add_byte(&texts[2], (char)(rand_r(&seed) >> 8));
    for (size_t i = 0; i < PFW_COUNT_OF(texts); i++) {
        pfw_buffer stored = {0};
        pfw_buffer inflated = {0};

        assert_int_equal(pfw_compressor_member(compressor, BYTES(texts[i]), &stored, &error),
                         PFW_OK);
        add_inflated(&inflated, BYTES(stored));
        assert_true(pfw_bytes_equal(BYTES(inflated), BYTES(texts[i])));

        read_result result = read_stored(BYTES(stored), 50000);
        assert_int_equal(result.found.cut_members + result.found.damaged_places, 0);
        read_result_free(&result);
        pfw_buffer_free(&stored);
        pfw_buffer_free(&inflated);
        pfw_buffer_free(&texts[i]);
    }
    pfw_compressor_close(compressor);
}

/* Those of index-format/access-points.md. */
static void a_place_and_a_bookmark_match_their_test_vectors(void **state)
{
    read_result result = read_stored(PFW_LITERAL("a\n"), 100);
    pfw_place place = {
        .stored_length = 2, .stored_hash = pfw_hash(PFW_LITERAL("a\n"), 0), .text_length = 2};
    pfw_buffer stored = {0};

    (void)state;
    pfw_place_put(&stored, &place);
    assert_true(pfw_bytes_equal(
        BYTES(stored), PFW_LITERAL("\x00\x00\x02\x18\x9a\x84\x63\x73\xf2\x41\xe8\x00\x02")));
    assert_true(pfw_bytes_equal(BYTES(result.bookmark), PFW_LITERAL("\2\0\0\0\0\0\0\0\0\0\2\0\0")));
    pfw_buffer_free(&stored);
    read_result_free(&result);
}

static void the_environment_chooses_the_inflater(void **state)
{
    pfw_inflater inflater;
    pfw_error error;

    with_zlib(state);
    assert_int_equal(pfw_inflater_choose(&inflater, &error), PFW_OK);
    assert_ptr_equal(inflater.methods, &pfw_zlib_methods);
    pfw_inflater_close(&inflater);

    setenv("PFW_INFLATE", "fast", 1);
    assert_int_equal(pfw_inflater_choose(&inflater, &error), PFW_USAGE);
    assert_string_equal(error.message, "PFW_INFLATE is 'fast'; it can be zlib or isal");
}

static void isal_is_used_wherever_it_is_linked(void **state)
{
    pfw_inflater inflater;
    pfw_error error;

    with_the_fastest(state);
    assert_int_equal(pfw_inflater_choose(&inflater, &error), PFW_OK);
#ifdef PFW_WITH_ISAL
    assert_string_equal(inflater.methods->name, "ISA-L");
    if (getenv("PFW_TEST_NEW_ISAL"))
        assert_ptr_equal(inflater.methods, &pfw_isal_buffered_methods);
#else
    assert_string_equal(inflater.methods->name, "zlib");
#endif
    pfw_inflater_close(&inflater);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_block_gives_the_text),
        cmocka_unit_test(plain_and_empty_files_give_their_text),
        cmocka_unit_test(tiny_members_and_holes_merge_into_one_chunk),
        cmocka_unit_test(any_byte_of_a_member_may_start_a_read),
        cmocka_unit_test(a_member_inside_a_stored_block_is_text),
        cmocka_unit_test(access_points_lie_inside_members_and_have_small_windows),
        cmocka_unit_test(chunks_stay_small_without_access_points),
        cmocka_unit_test(the_compressor_writes_members_that_zlib_reads),
        cmocka_unit_test(a_place_and_a_bookmark_match_their_test_vectors),
        cmocka_unit_test(the_environment_chooses_the_inflater),
        cmocka_unit_test(isal_is_used_wherever_it_is_linked),
    };

    return RUN_ON_BOTH_INFLATERS(tests);
}
