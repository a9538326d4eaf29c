#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/bytes.h"
#include "base/error.h"
#include "trace/foreign.h"

#define EVENT "{\"name\":\"a\",\"ph\":\"X\",\"ts\":1}"

static void formats_are_known_by_content(void **state)
{
    static const struct {
        const char *head;
        pfw_foreign format;
    } cases[] = {
        {"\xef\xbb\xbf\n{ \"traceEvents\" : [", PFW_FOREIGN_CHROME},
        {"{\"a\":{\"b\":[1]},\"deviceProperties\":[{\"id", PFW_FOREIGN_CHROME},
        {"[\n" EVENT ",\n{\"na", PFW_FOREIGN_CHROME},
        {"[," EVENT ",{", PFW_FOREIGN_CHROME},
        {"[" EVENT "]\n", PFW_FOREIGN_CHROME},
        {"[\n {\n  \"ph\": \"i\"\n }\n]", PFW_FOREIGN_CHROME},
        {"#Paraver (09/10/2019 at 16:09):", PFW_FOREIGN_PARAVER},
        {"\x17\x08\x44tracing6", PFW_FOREIGN_FTRACE},
        {"/* CTF 1.8 */", PFW_FOREIGN_CTF},
        {"\xc1\x1f\xfc\xc1", PFW_FOREIGN_CTF},
    };

    (void)state;
    for (size_t at = 0; at < PFW_COUNT_OF(cases); at++)
        assert_int_equal(pfw_foreign_detect(pfw_bytes_of(cases[at].head)), cases[at].format);
}

static void no_dftracer_trace_is_foreign(void **state)
{
    static const char *const heads[] = {"",
                                        "[",
                                        "[\n]",
                                        "[\n" EVENT "\n]",
                                        "[\n" EVENT "]",
                                        "[ " EVENT "\n" EVENT,
                                        EVENT "\n" EVENT,
                                        "[\n" EVENT ",\"dur\":2}\n",
                                        "[\n{\"name\":\"a\nb",
                                        "{\"name\":\"traceEvents\",\"args\":{\"traceEvents\":[]}}"};

    (void)state;
    for (size_t at = 0; at < PFW_COUNT_OF(heads); at++)
        assert_int_equal(pfw_foreign_detect(pfw_bytes_of(heads[at])), PFW_FOREIGN_NONE);
}

static void advice_can_be_pasted_into_a_shell(void **state)
{
    pfw_error advice;

    (void)state;
    pfw_foreign_advise(PFW_FOREIGN_CHROME, "a/b.json", &advice);
    assert_string_equal(advice.message,
                        "is Chrome JSON; convert it with: pfw-import a/b.json -o imported");
    pfw_foreign_advise(PFW_FOREIGN_PARAVER, "-$(x) y", &advice);
    assert_non_null(strstr(advice.message, "pfw-import ./'-$(x) y' -o"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formats_are_known_by_content),
        cmocka_unit_test(no_dftracer_trace_is_foreign),
        cmocka_unit_test(advice_can_be_pasted_into_a_shell),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
