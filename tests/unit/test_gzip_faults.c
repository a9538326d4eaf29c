/* Cut, growing, damaged and changed files. */
#include "../support/gzip_testing.h"

static const packing WAYS[] = {
    {.level = 6},
    {6, 500, Z_SYNC_FLUSH, false},
    {6, 500, Z_BLOCK, false},
    {0, 500, Z_SYNC_FLUSH, false},
};

typedef struct {
    pfw_buffer text;
    pfw_buffer member;
    pfw_buffer good_text;
    pfw_buffer good;
} parts;

static parts make_parts(packing how)
{
    parts made = {.text = make_text(how.level ? 1500 : 600, 1), .good_text = make_text(300, 2)};

    add_member(&made.member, BYTES(made.text), how);
    add_member(&made.good, BYTES(made.good_text), (packing){.level = 6});
    return made;
}

static void parts_free(parts *made)
{
    pfw_buffer_free(&made->text);
    pfw_buffer_free(&made->member);
    pfw_buffer_free(&made->good_text);
    pfw_buffer_free(&made->good);
}

static void expect_cut(const parts *made, size_t length, size_t hole, bool is_followed)
{
    pfw_bytes cut = {made->member.data, length};
    pfw_buffer stored = {0};
    pfw_buffer expected = {0};

    pfw_buffer_add(&stored, cut);
    add_zeros(&stored, hole);
    add_inflated(&expected, cut);
    if (expected.length && expected.data[expected.length - 1] != '\n')
        pfw_buffer_add_text(&expected, OPEN_MARK);
    if (is_followed) {
        pfw_buffer_add(&stored, BYTES(made->good));
        pfw_buffer_add(&expected, BYTES(made->good_text));
    }

    read_result result = read_stored(BYTES(stored), 700);
    if (!pfw_bytes_equal(BYTES(result.text), BYTES(expected)) || result.found.damaged_places ||
        result.found.cut_members != 1)
        fail_msg("cut at %zu of %zu, hole %zu, followed %d: %s", length, made->member.length, hole,
                 is_followed, result.found.first_damage);
    read_result_free(&result);
    pfw_buffer_free(&stored);
    pfw_buffer_free(&expected);
}

static void a_member_cut_anywhere_keeps_its_text_and_gains_none(void **state)
{
    (void)state;
    for (size_t way = 0; way < PFW_COUNT_OF(WAYS); way++) {
        parts made = make_parts(WAYS[way]);

        for (size_t length = 1; length < made.member.length; length++) {
            expect_cut(&made, length, 0, false);
            expect_cut(&made, length, 0, true);

            /* A hole takes in the zeros before it, and supplies those that end a trailer. */
            if (made.member.data[length - 1] != 0 && length + 2 < made.member.length) {
                expect_cut(&made, length, 100, false);
                expect_cut(&made, length, 100, true);
            }
        }
        parts_free(&made);
    }
}

/* Such a cut ends in zeros, which can pass for the length in a short member's trailer. */
static void a_cut_in_a_flush_is_no_damage(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < 40; seed++) {
        parts made = {.text = make_text(400, seed)};

        add_member(&made.member, BYTES(made.text), (packing){6, 90 + seed, Z_SYNC_FLUSH, false});
        for (size_t length = 1; length < made.member.length; length++) {
            if (made.member.data[length - 1] != 0)
                continue;

            read_result result = read_stored((pfw_bytes){made.member.data, length}, 700);
            assert_int_equal(result.found.damaged_places, 0);
            assert_int_equal(result.found.cut_members, 1);
            read_result_free(&result);
        }
        parts_free(&made);
    }
}

static void a_cut_in_the_empty_member_of_bgzip_is_no_damage(void **state)
{
    parts made = {0};

    (void)state;
    pfw_buffer_add(&made.member,
                   PFW_LITERAL("\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0\x1b\0\x03\0"));
    add_zeros(&made.member, 8);
    for (size_t length = 1; length < made.member.length; length++)
        expect_cut(&made, length, 0, false);
    parts_free(&made);
}

static void growth_from_any_length_gives_what_a_fresh_read_gives(void **state)
{
    (void)state;
    for (size_t way = 0; way < PFW_COUNT_OF(WAYS); way++) {
        parts made = make_parts(WAYS[way]);
        pfw_buffer stored = {0};

        pfw_buffer_add(&stored, (pfw_bytes){made.member.data, made.member.length / 2});
        add_member(&stored, PFW_LITERAL("a line that is sp"), WAYS[way]);
        add_member(&stored, PFW_LITERAL("lit\n"), WAYS[way]);
        add_zeros(&stored, 10);
        pfw_buffer_add(&stored, BYTES(made.member));

        read_result whole = read_stored(BYTES(stored), 300);
        assert_int_equal(whole.found.cut_members, 1);
        check_every_bookmark(BYTES(stored), 300, &whole);
        for (size_t length = 0; length <= stored.length; length++)
            assert_true(resumes_after_growth(BYTES(stored), length, 300, &whole));
        read_result_free(&whole);
        pfw_buffer_free(&stored);
        parts_free(&made);
    }
}

static void a_plain_file_grows_from_any_length(void **state)
{
    pfw_buffer text = make_text(700, 3);
    read_result whole = read_stored(BYTES(text), 200);

    (void)state;
    for (size_t length = 0; length <= text.length; length++)
        assert_true(resumes_after_growth(BYTES(text), length, 200, &whole));
    read_result_free(&whole);
    pfw_buffer_free(&text);
}

static void a_bookmark_is_refused_when_growth_undoes_a_cut(void **state)
{
    pfw_buffer text = make_text(200, 4);
    pfw_buffer stored = {0};

    (void)state;
    add_member(&text, PFW_LITERAL("inner\n"), (packing){.level = 6});
    add_member(&stored, BYTES(text), (packing){.level = 0});

    read_result whole = read_stored(BYTES(stored), 100);
    assert_false(resumes_after_growth(BYTES(stored), stored.length - 8, 100, &whole));
    read_result_free(&whole);
    pfw_buffer_free(&stored);
    pfw_buffer_free(&text);
}

static void expect_flip_shows(const parts *made, size_t bit, bool is_followed)
{
    pfw_bytes tail = is_followed ? BYTES(made->good_text) : PFW_LITERAL("");
    pfw_buffer stored = {0};

    pfw_buffer_add(&stored, BYTES(made->member));
    stored.data[bit / 8] = (char)(stored.data[bit / 8] ^ 1 << bit % 8);
    if (is_followed)
        pfw_buffer_add(&stored, BYTES(made->good));

    read_result result = read_stored(BYTES(stored), 1 << 20);
    assert_true(result.text.length >= tail.length);

    pfw_bytes head = {result.text.data, result.text.length - tail.length};
    bool is_harmless = !result.found.cut_members && pfw_bytes_equal(head, BYTES(made->text));
    if (!is_harmless && !result.found.damaged_places)
        fail_msg("bit %zu of %zu, followed %d", bit, made->member.length * 8, is_followed);
    assert_true(pfw_bytes_equal(pfw_bytes_after(BYTES(result.text), head.length), tail));
    read_result_free(&result);
    pfw_buffer_free(&stored);
}

static void every_flipped_bit_that_matters_is_damage(void **state)
{
    (void)state;
    for (size_t way = 0; way < PFW_COUNT_OF(WAYS); way++) {
        parts made = make_parts(WAYS[way]);

        for (size_t bit = 0; bit < made.member.length * 8; bit++)
            expect_flip_shows(&made, bit, (bit + way) % 2);
        parts_free(&made);
    }
}

static void junk_between_members_is_damage_and_costs_no_text(void **state)
{
    parts made = make_parts(WAYS[0]);
    size_t junk_offset = made.member.length;

    (void)state;
    pfw_buffer_add_text(&made.member, "slurmstepd: error\n");
    pfw_buffer_add(&made.member, BYTES(made.good));
    pfw_buffer_add(&made.text, BYTES(made.good_text));

    read_result result = read_stored(BYTES(made.member), 400);
    assert_true(pfw_bytes_equal(BYTES(result.text), BYTES(made.text)));
    assert_int_equal(result.found.damaged_places, 1);
    assert_int_equal(result.found.first_damage_offset, junk_offset);
    assert_string_equal(result.found.first_damage, "a gzip header is not valid");
    check_every_bookmark(BYTES(made.member), 400, &result);
    read_result_free(&result);
    parts_free(&made);
}

static void a_line_past_the_limit_ends_the_file(void **state)
{
    pfw_buffer stored = {0};

    (void)state;
    pfw_buffer_add_text(&stored, "first\n");
    add_zeros(&stored, PFW_MAX_LINE_BYTES + 1);
    pfw_buffer_add_text(&stored, "\nlast\n");

    read_result result = read_stored(BYTES(stored), 1 << 20);
    assert_true(pfw_bytes_is(BYTES(result.text), "first\n"));
    assert_string_equal(result.found.first_damage, "a line is longer than the limit of 64 MiB");
    read_result_free(&result);
    pfw_buffer_free(&stored);
}

static void changed_files_and_bad_places_are_refused(void **state)
{
    parts made = make_parts(WAYS[0]);
    int file = file_holding(BYTES(made.member));
    size_t size = made.member.length;
    pfw_bytes none = PFW_LITERAL("");
    pfw_fetcher *fetcher = pfw_fetcher_open();
    pfw_chunk chunk = {0};
    pfw_chunker *chunker;
    pfw_bytes text;
    pfw_error error;

    (void)state;
    assert_int_equal(pfw_chunker_open(file, "t", size + 1, 9999, none, &chunker, &error),
                     PFW_CHANGED);
    assert_int_equal(pfw_chunker_open(file, "t", size, 9999, PFW_LITERAL("?"), &chunker, &error),
                     PFW_DAMAGED);
    assert_int_equal(pfw_chunker_open(file, "t", size, 9999, none, &chunker, &error), PFW_OK);
    assert_int_equal(pfw_chunker_next(chunker, &chunk, &error), PFW_OK);

    pfw_place place = chunk.place;
    assert_int_equal(pfw_fetcher_seek(fetcher, file, "t", &place, PFW_LITERAL("?"), &error),
                     PFW_DAMAGED);
    place.text_length++;
    assert_int_equal(pfw_fetcher_seek(fetcher, file, "t", &place, none, &error), PFW_OK);
    assert_int_equal(pfw_fetcher_read(fetcher, SIZE_MAX, &text, &error), PFW_DAMAGED);

    assert_int_equal(pwrite(file, "??", 2, 50), 2);
    assert_int_equal(pfw_fetcher_seek(fetcher, file, "t", &chunk.place, none, &error), PFW_CHANGED);
    assert_int_equal(ftruncate(file, 20), 0);
    assert_int_equal(pfw_fetcher_seek(fetcher, file, "t", &chunk.place, none, &error), PFW_CHANGED);

    pfw_chunker_close(chunker);
    pfw_chunk_free(&chunk);
    pfw_fetcher_close(fetcher);
    close(file);
    parts_free(&made);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_member_cut_anywhere_keeps_its_text_and_gains_none),
        cmocka_unit_test(a_cut_in_a_flush_is_no_damage),
        cmocka_unit_test(a_cut_in_the_empty_member_of_bgzip_is_no_damage),
        cmocka_unit_test(growth_from_any_length_gives_what_a_fresh_read_gives),
        cmocka_unit_test(a_plain_file_grows_from_any_length),
        cmocka_unit_test(a_bookmark_is_refused_when_growth_undoes_a_cut),
        cmocka_unit_test(every_flipped_bit_that_matters_is_damage),
        cmocka_unit_test(junk_between_members_is_damage_and_costs_no_text),
        cmocka_unit_test(a_line_past_the_limit_ends_the_file),
        cmocka_unit_test(changed_files_and_bad_places_are_refused),
    };

    return RUN_ON_BOTH_INFLATERS(tests);
}
