/* The functions of one text. Each maps a single text, and text_map.c runs it on vectors. */
#include "base/c_locale.h"
#include "expr/function.h"
#include "expr/kind.h"
#include "expr/parse.h"
#include "expr/text_map.h"

static pfw_status type_of_text(const pfw_expression *call, const pfw_type *operands, size_t count,
                               pfw_type *type, pfw_error *error)
{
    (void)count;
    *type = call->function->is_operator ? PFW_TYPE_BOOLEAN : PFW_TYPE_TEXT;
    if (operands[0] != PFW_TYPE_TEXT && operands[0] != PFW_TYPE_ANY)
        return pfw_fail(error, PFW_USAGE, "%s needs a text, not %s", call->function->name,
                        pfw_type_noun(operands[0]));
    return PFW_OK;
}

/* The text may lie in the buffer already, which then does not move. */
static bool map_lower(const pfw_expression *call, pfw_bytes *text, pfw_memo *memo)
{
    char *lowered = pfw_buffer_room(&memo->lowered, text->length);

    (void)call;
    for (size_t at = 0; lowered && at < text->length; at++)
        lowered[at] = (char)pfw_ascii_lower(text->data[at]);
    memo->failed |= !lowered;
    text->data = lowered;
    return true;
}

static bool map_match(const pfw_expression *call, pfw_bytes *text, pfw_memo *memo)
{
    bool is_found = pfw_memo_search(memo, call->regex, *text);

    *text = is_found ? pfw_regex_first_group(call->regex, memo->matcher, *text) : (pfw_bytes){0};
    return true;
}

static size_t start_of_base(pfw_bytes path)
{
    const char *slash = memrchr(path.data, '/', path.length);

    return slash ? (size_t)(slash + 1 - path.data) : 0;
}

static bool map_base(const pfw_expression *call, pfw_bytes *text, pfw_memo *memo)
{
    (void)call;
    (void)memo;
    *text = pfw_bytes_after(*text, start_of_base(*text));
    return true;
}

static bool map_ext(const pfw_expression *call, pfw_bytes *text, pfw_memo *memo)
{
    map_base(call, text, memo);

    const char *dot = memrchr(text->data, '.', text->length);
    size_t start = dot ? (size_t)(dot + 1 - text->data) : 0;

    *text = start > 1 && start < text->length ? pfw_bytes_after(*text, start) : (pfw_bytes){0};
    return true;
}

/* The place of the slash after so many folders, or 0 if the path has fewer. */
static size_t end_of_folders(pfw_bytes path, int64_t folders)
{
    for (size_t at = 1; folders > 0 && at < path.length; at++) {
        if (path.data[at] == '/' && path.data[at - 1] != '/' && !--folders)
            return at;
    }
    return 0;
}

static bool has_all_folders(const pfw_expression *call, pfw_bytes text)
{
    return end_of_folders(text, call->least);
}

static bool map_dir(const pfw_expression *call, pfw_bytes *text, pfw_memo *memo)
{
    size_t end = end_of_folders(*text, call->least);

    (void)memo;
    if (!end)
        end = start_of_base(*text);
    while (end > 1 && text->data[end - 1] == '/')
        end--;
    *text = end ? (pfw_bytes){text->data, end} : PFW_LITERAL(".");
    return true;
}

static bool map_comparison(const pfw_expression *call, pfw_bytes *text, pfw_memo *memo)
{
    (void)memo;
    return call->orders & pfw_order_of(pfw_bytes_compare(*text, call->text));
}

static bool map_search(const pfw_expression *call, pfw_bytes *text, pfw_memo *memo)
{
    return pfw_memo_search(memo, call->regex, *text) == (call->orders == PFW_EQUAL);
}

#define MAPS(function) .choose_type = type_of_text, pfw_map_texts, .map = (function)

const pfw_function PFW_TEXT_FUNCTIONS[] = {
    {"lower", "lower(name)", 1, 1, MAPS(map_lower)},
    {"match", "match(file, 'img_([0-9]+)')", 1, 1, PFW_SETTING_REGEX, MAPS(map_match)},
    {"dir", "dir(file, 2)", 1, 1, PFW_SETTING_COUNT, MAPS(map_dir), has_all_folders},
    {"base", "base(file)", 1, 1, MAPS(map_base)},
    {"ext", "ext(file)", 1, 1, MAPS(map_ext)},
    {PFW_TEXT_COMPARISON, "name == read", 1, 1, .is_operator = true, MAPS(map_comparison)},
    {"~", "name ~ '^p?read'", 1, 1, PFW_SETTING_REGEX, .is_operator = true, MAPS(map_search)},
    {0},
};

/* Each of these functions is a field too, where it is taken of file. */
const char *const PFW_FILE_PART_NAMES[] = {"dir", "ext", NULL};
