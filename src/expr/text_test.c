#include "expr/text_test.h"

#include "base/c_locale.h"
#include "base/texts.h"
#include "expr/text_map.h"
#include "index/paths/declarations.h"

pfw_test_memo *pfw_memo_of(pfw_memo *memo, const pfw_test *test)
{
    return PFW_EXTEND(memo->by_test, test->number + 1) ? &memo->by_test.items[test->number] : NULL;
}

static unsigned order_of(const pfw_test *test, pfw_bytes text)
{
    pfw_decimal number;
    bool is_number = test->field == PFW_FIELD_ARGUMENT && pfw_decimal_parse(text, &number);

    if (is_number != test->is_number)
        return PFW_UNORDERED;

    int order = is_number ? pfw_decimal_compare(number, test->number_value)
                          : pfw_bytes_compare(text, test->expression->text);
    return pfw_order_of(order);
}

/* An argument that is a number is matched in its one spelling. */
static inline pfw_bytes spelled(const pfw_test *test, pfw_bytes text, pfw_memo *memo)
{
    pfw_decimal number;

    if (test->field != PFW_FIELD_ARGUMENT || !pfw_decimal_parse(text, &number))
        return text;
    memo->text.length = 0;
    pfw_decimal_write(&memo->text, number);
    memo->failed |= memo->text.failed;
    return pfw_buffer_bytes(&memo->text);
}

/* fnmatch is slow, and most texts fail on the glob's plain bytes. It ends a text at a NUL. */
static bool matches_glob(const pfw_pattern *glob, pfw_bytes text, pfw_memo *memo)
{
    pfw_bytes literal = glob->literal;
    size_t length = text.length ? strnlen(text.data, text.length) : 0;
    size_t start = glob->literal_ends ? length - literal.length : 0;

    if (length < literal.length ||
        !pfw_bytes_equal((pfw_bytes){text.data + start, literal.length}, literal))
        return false;

    memo->terminated.length = 0;
    pfw_buffer_add(&memo->terminated, text);

    const char *string = pfw_buffer_string(&memo->terminated);
    memo->failed |= !string;
    return string && pfw_glob_matches(glob->text, string);
}

static bool test_one(const pfw_test *test, pfw_bytes text, pfw_memo *memo)
{
    if (test->op == PFW_OP_COMPARE)
        return order_of(test, text) & test->expression->orders;
    if (test->op == PFW_OP_IN)
        return pfw_dictionary_find(test->expression->set, text) != PFW_NO_ID;
    if (test->op == PFW_OP_REGEX)
        return pfw_memo_search(memo, test->expression->regex, spelled(test, text, memo));

    for (size_t at = 0; at < test->pattern_count; at++) {
        const pfw_pattern *pattern = &test->patterns[at];

        if (pfw_bytes_equal(text, (pfw_bytes){pattern->text, pattern->length}) ||
            (pattern->is_glob && matches_glob(pattern, spelled(test, text, memo), memo)))
            return true;
    }
    return test->op == PFW_OP_HAS;
}

pfw_truth pfw_test_spread(const pfw_test *test, pfw_bytes least, pfw_bytes most, pfw_memo *memo)
{
    if (test->op == PFW_OP_HAS || pfw_bytes_equal(least, most))
        return test_one(test, least, memo) ? PFW_TRUE : PFW_FALSE;
    if (test->op != PFW_OP_COMPARE)
        return PFW_UNKNOWN;

    unsigned possible = order_of(test, least) | order_of(test, most);
    if (possible == (PFW_LESS | PFW_GREATER))
        possible |= PFW_EQUAL;
    return pfw_orders_truth(test->expression->orders, possible);
}

/* A file with several names is each of them. So it differs from a value only if they all do. */
bool pfw_test_text(const pfw_test *test, pfw_bytes names, pfw_memo *memo)
{
    if (test->op == PFW_OP_MAPPED) {
        names.data = names.length ? names.data : "";
        return pfw_map_text(test->value, &names, memo);
    }

    bool needs_all = test->op == PFW_OP_COMPARE && pfw_is_inequality(test->expression->orders);
    bool result = test_one(test, names, memo);
    pfw_bytes name;

    if (test->field != PFW_FIELD_FILE || !memchr(names.data, '|', names.length))
        return result;
    while (result == needs_all && pfw_names_next(&names, &name))
        result = test_one(test, name, memo);
    return result;
}

void pfw_test_screen(const pfw_test *test, const pfw_bytes *texts, size_t count, bool *may_pass)
{
    pfw_decimal number;

    if (test->op != PFW_OP_REGEX) {
        memset(may_pass, true, count);
        return;
    }
    pfw_regex_screen(test->expression->regex, texts, count, may_pass);
    /* A number's one spelling may differ from its text. */
    for (size_t at = 0; at < count; at++) {
        if (pfw_decimal_parse(texts[at], &number))
            may_pass[at] = true;
    }
}

bool pfw_test_cell(const pfw_filter *filter, const pfw_test *test, pfw_cell cell, pfw_memo *memo)
{
    if (!pfw_cell_is_text(cell))
        return false;

    pfw_test_memo *known = pfw_memo_of(memo, test);
    size_t number = pfw_text_number(cell);

    if (!known || !PFW_EXTEND(known->results, number + 1)) {
        memo->failed = true;
        return false;
    }
    if (!known->results.items[number])
        known->results.items[number] =
            1 + PFW_TRUE * pfw_test_text(test, pfw_texts_get(filter->texts, cell), memo);
    return known->results.items[number] == 1 + PFW_TRUE;
}
