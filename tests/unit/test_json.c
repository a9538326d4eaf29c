#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/json.h"

static const char record[] =
    " {\"name\":\"re\\\"ad\", \"ts\" : -12345678901.5e+3,\"args\":{\"a\":[1,[],"
    "{\"b\":null}],\"k\\u0065y\":true,\"a\":false},\"long string here\":{}}";

/* Scans an exact copy, so that a sanitizer sees any read past the end. */
static pfw_json_result scan_text(pfw_bytes text, bool *needs_repair)
{
    char *copy = malloc(text.length + !text.length);
    pfw_json json = {0};

    assert_non_null(copy);
    memcpy(copy, text.data, text.length);
    pfw_json_result result = pfw_json_scan(&json, (pfw_bytes){copy, text.length});
    *needs_repair = json.needs_repair;
    free(json.nodes.items);
    free(copy);
    return result;
}

static void a_record_comes_apart(void **state)
{
    pfw_json json = {0};

    (void)state;
    assert_int_equal(pfw_json_scan(&json, (pfw_bytes){record, sizeof record}), PFW_JSON_SCANNED);
    assert_int_equal(json.length, sizeof record - 1);
    assert_false(json.needs_repair);

    const pfw_json_node *root = json.nodes.items;
    const pfw_json_node *name = pfw_json_member(&json, root, PFW_LITERAL("name"));
    const pfw_json_node *args = pfw_json_member(&json, root, PFW_LITERAL("args"));
    assert_int_equal(root->next, 12);
    assert_true(pfw_bytes_is(root->value, record + 1));
    assert_true(name->value_escaped && pfw_bytes_is(name->value, "re\\\"ad"));
    assert_true(pfw_bytes_is(name[1].value, "-12345678901.5e+3"));
    assert_true(pfw_bytes_is(args[1].value, "[1,[],{\"b\":null}]"));
    assert_true(pfw_bytes_is(pfw_json_member(&json, args, PFW_LITERAL("key"))->value, "true"));
    assert_true(pfw_bytes_is(pfw_json_member(&json, args, PFW_LITERAL("a"))->value, "false"));
    assert_null(pfw_json_member(&json, args, PFW_LITERAL("b")));
    assert_null(pfw_json_member(&json, args, PFW_LITERAL("ke")));
    assert_null(pfw_json_member(&json, args + 1, PFW_LITERAL("")));
    free(json.nodes.items);
}

static void every_prefix_is_cut(void **state)
{
    bool needs_repair;

    (void)state;
    for (size_t length = 0; length < sizeof record - 1; length++)
        assert_int_equal(scan_text((pfw_bytes){record, length}, &needs_repair), PFW_JSON_CUT);
    assert_int_equal(scan_text(PFW_LITERAL("[-Infin"), &needs_repair), PFW_JSON_CUT);
}

static void what_cannot_be_repaired_is_broken(void **state)
{
    static const char *const broken[] = {"}",
                                         "[}",
                                         "{]",
                                         "{\"a\"}",
                                         "{\"a\":}",
                                         "{a:1}",
                                         "[1 2]",
                                         "[,1]",
                                         "[1,,2]",
                                         "[1,}",
                                         "[1.]",
                                         "[.5]",
                                         "[+1]",
                                         "[1e]",
                                         "[-]",
                                         "[tru]",
                                         "[True]",
                                         "[nanx",
                                         "{\"a\":\"b\"c\"}",
                                         "{\"a\":1{\"a\":2}"};
    bool needs_repair;

    (void)state;
    for (size_t at = 0; at < PFW_COUNT_OF(broken); at++)
        assert_int_equal(scan_text(pfw_bytes_of(broken[at]), &needs_repair), PFW_JSON_BROKEN);
    assert_int_equal(scan_text(PFW_LITERAL("\"a\0b\""), &needs_repair), PFW_JSON_BROKEN);
    assert_int_equal(scan_text(PFW_LITERAL("\"a\\\0b\""), &needs_repair), PFW_JSON_BROKEN);
}

static void depth_is_limited(void **state)
{
    char text[2 * PFW_JSON_MAX_DEPTH + 2];
    bool needs_repair;

    (void)state;
    memset(text, '[', sizeof text / 2);
    memset(text + sizeof text / 2, ']', sizeof text / 2);
    assert_int_equal(scan_text((pfw_bytes){text + 1, sizeof text - 2}, &needs_repair),
                     PFW_JSON_SCANNED);
    assert_int_equal(scan_text((pfw_bytes){text, sizeof text}, &needs_repair), PFW_JSON_TOO_DEEP);
}

static void repair_changes_only_what_it_must(void **state)
{
    static const char *const cases[][2] = {
        {"{\"step\":1,}", "{\"step\":1}"},
        {"[1, , ]", "[1  ]"},
        {"[,]", "[]"},
        {"[nan,-inf, Infinity,true,null]", "[\"nan\",\"-inf\", \"Infinity\",true,null]"},
        {"[007,-00.5,0,100,1e007]", "[7,-0.5,0,100,1e007]"},
        {"\"a\tb\x01\x7f,]\"", "\"a\\tb\\u0001\x7f,]\""},
        {"\"C:\\dir\\u12\\\"\"", "\"C:\\\\dir\\\\u12\\\"\""},
        {"\"\\ud800 \\ud83d\\ude00\"", "\"\\ufffd \\ud83d\\ude00\""},
        {"{\"caf\xe9\":\"\xc3\xa9\"}", "{\"caf\xef\xbf\xbd\":\"\xc3\xa9\"}"}};
    bool needs_repair;

    (void)state;
    for (size_t at = 0; at < PFW_COUNT_OF(cases); at++) {
        pfw_buffer out = {0};

        assert_int_equal(scan_text(pfw_bytes_of(cases[at][0]), &needs_repair), PFW_JSON_SCANNED);
        assert_true(needs_repair);
        pfw_json_repair(&out, pfw_bytes_of(cases[at][0]));
        assert_string_equal(pfw_buffer_string(&out), cases[at][1]);
        assert_int_equal(scan_text(pfw_buffer_bytes(&out), &needs_repair), PFW_JSON_SCANNED);
        assert_false(needs_repair);
        pfw_buffer_free(&out);
    }
}

static void escapes_become_bytes(void **state)
{
    pfw_buffer out = {0};

    (void)state;
    pfw_json_unescape(&out, PFW_LITERAL("a\\n\\/\\u00E9\\ud83d\\ude00\\udc00\\q\xff\\"));
    assert_string_equal(pfw_buffer_string(&out),
                        "a\n/\xc3\xa9\xf0\x9f\x98\x80\xef\xbf\xbd\\q\xff\\");
    out.length = 0;
    pfw_json_write_string(&out, PFW_LITERAL("\"\\/\n\0\x7f\xc2\x9b\xc3\xa9\xff"));
    assert_string_equal(pfw_buffer_string(&out),
                        "\"\\\"\\\\/\\n\\u0000\\u007f\\u009b\xc3\xa9\xef\xbf\xbd\"");
    pfw_buffer_free(&out);
}

static void any_byte_is_seen_at_any_place_in_a_word(void **state)
{
    (void)state;
    for (int byte = 1; byte < 256; byte++) {
        for (size_t at = 1; at < 18 && byte != '"'; at++) {
            char text[] = "\"xxxxxxxxxxxxxxxxxxx\"";
            bool needs_repair;

            text[at] = (char)byte;
            assert_int_equal(scan_text(PFW_LITERAL(text), &needs_repair), PFW_JSON_SCANNED);
            assert_int_equal(needs_repair, byte < ' ' || byte == '\\' || byte > 0x7f);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_record_comes_apart),
        cmocka_unit_test(every_prefix_is_cut),
        cmocka_unit_test(what_cannot_be_repaired_is_broken),
        cmocka_unit_test(depth_is_limited),
        cmocka_unit_test(repair_changes_only_what_it_must),
        cmocka_unit_test(escapes_become_bytes),
        cmocka_unit_test(any_byte_is_seen_at_any_place_in_a_word),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
