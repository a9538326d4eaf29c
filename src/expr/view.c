#include "expr/view.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>

#include "base/c_locale.h"
#include "base/suggest.h"
#include "trace/calls.h"
#include "trace/roles.h"

#define RIGHT_FORM "{\"name\": \"slow-io\", \"any\": [{\"cat\": \"POSIX\", \"dur\": \"5ms..\"}]}"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* cJSON holds numbers as doubles, which are exact below this. */
#define EXACT_LIMIT 9007199254740992.0

const char *const PFW_VIEW_NAMES[] = {"io", "compute", "dlio", NULL};

static const struct {
    const char *categories;
    bool drops_bookkeeping;
} BUILT_IN[] = {
    {"POSIX,STDIO," PFW_LIBRARY_CATEGORIES, false},
    {PFW_COMPUTE_CATEGORIES, true},
    {PFW_DLIO_CATEGORIES, true},
};

static const char *const VIEW_KEYS[] = {"any", "name", "description", NULL};

typedef struct {
    pfw_builder *builder;
    unsigned depth;
    pfw_error *error;
} reader;

typedef struct {
    pfw_flag_set flags;
    bool counters;
} entry;

static pfw_status read_view(reader *in, const cJSON *object, pfw_view *view);

static pfw_status add_no_bookkeeping(reader *in, pfw_terms *terms)
{
    const pfw_expression lists[] = {
        {PFW_OP_LIST, .field = pfw_field_of(PFW_FIELD_CAT),
         .text = PFW_LITERAL(PFW_COMMUNICATION_CATEGORY), .is_built_in = true},
        {PFW_OP_LIST, .field = pfw_field_of(PFW_FIELD_NAME),
         .text = PFW_LITERAL(PFW_MPI_BOOKKEEPING_NAMES), .is_built_in = true}};
    pfw_terms both = {0};
    pfw_expression *test;

    for (size_t at = 0; at < PFW_COUNT_OF(lists); at++)
        PFW_TRY(pfw_build_term(in->builder, lists[at], &both, in->error));
    PFW_TRY(pfw_build_join(in->builder, PFW_OP_AND, &both, &test, in->error));
    return pfw_build_term(in->builder, (pfw_expression){PFW_OP_NOT, .children = test}, terms,
                          in->error);
}

static pfw_status read_built_in(reader *in, const char *name, pfw_view *view)
{
    size_t chosen;

    *view = (pfw_view){0};
    PFW_TRY(pfw_choose("view", pfw_bytes_of(name), PFW_VIEW_NAMES, &chosen, in->error));
    PFW_TRY(pfw_flag_parse(in->builder, PFW_FLAG_CAT, BUILT_IN[chosen].categories, &view->test,
                           in->error));
    view->test->is_built_in = true;
    if (!BUILT_IN[chosen].drops_bookkeeping)
        return PFW_OK;

    pfw_terms terms = {0};
    pfw_terms_add(&terms, view->test);
    PFW_TRY(add_no_bookkeeping(in, &terms));
    return pfw_build_join(in->builder, PFW_OP_AND, &terms, &view->test, in->error);
}

/* A file holds other views whole and names no file, so it means the same wherever it is read. */
static pfw_status read_inner_view(reader *in, const cJSON *value, entry *into)
{
    pfw_view inner;

    if (cJSON_IsString(value))
        PFW_TRY(read_built_in(in, value->valuestring, &inner));
    else
        PFW_TRY(read_view(in, value, &inner));
    into->counters |= inner.counters;
    pfw_terms_add(&into->flags.values[PFW_FLAG_VIEW], inner.test);
    return PFW_OK;
}

static pfw_status read_value(reader *in, pfw_flag flag, const cJSON *value, entry *into)
{
    const char *text = cJSON_GetStringValue(value);
    double number = cJSON_GetNumberValue(value);
    char digits[24];
    pfw_expression *test;

    if (flag == PFW_FLAG_VIEW)
        return read_inner_view(in, value, into);
    if (fabs(number) < EXACT_LIMIT && number == floor(number)) {
        pfw_snprintf(digits, sizeof digits, "%.0f", number);
        text = digits;
    }
    if (!text)
        return pfw_fail(in->error, PFW_USAGE,
                        "expected a string, a whole number below 2^53, or a list of those");

    PFW_TRY(pfw_flag_parse(in->builder, flag, text, &test, in->error));
    pfw_terms_add(&into->flags.values[flag], test);
    return PFW_OK;
}

static pfw_status read_values(reader *in, pfw_flag flag, const cJSON *member, entry *into)
{
    if (flag == PFW_FLAG_COUNTERS) {
        into->counters |= cJSON_IsTrue(member);
        return cJSON_IsBool(member) ? PFW_OK
                                    : pfw_fail(in->error, PFW_USAGE, "expected true or false");
    }
    if (!cJSON_IsArray(member))
        return read_value(in, flag, member, into);
    if (!member->child)
        return pfw_fail(in->error, PFW_USAGE, "the list is empty");

    for (const cJSON *value = member->child; value; value = value->next)
        PFW_TRY(read_value(in, flag, value, into));
    return PFW_OK;
}

static pfw_status read_entry(reader *in, const cJSON *object, pfw_view *result)
{
    entry read = {0};
    pfw_terms conjuncts = {0};

    if (!cJSON_IsObject(object))
        return pfw_fail(in->error, PFW_USAGE, "expected an object such as {\"cat\": \"POSIX\"}");

    for (const cJSON *member = object->child; member; member = member->next) {
        size_t flag;

        PFW_TRY(pfw_choose("key", pfw_bytes_of(member->string), PFW_FLAG_NAMES, &flag, in->error));

        pfw_status status = read_values(in, (pfw_flag)flag, member, &read);

        if (status != PFW_OK)
            return pfw_fail(in->error, status, "%s: %s", member->string, in->error->message);
    }
    result->counters = read.counters;
    PFW_TRY(pfw_flag_set_join(in->builder, &read.flags, &conjuncts, in->error));
    return pfw_build_join(in->builder, PFW_OP_AND, &conjuncts, &result->test, in->error);
}

static pfw_status read_entries(reader *in, const cJSON *list, pfw_view *view)
{
    pfw_terms entries = {0};
    size_t number = 1;

    for (const cJSON *object = list->child; object; object = object->next, number++) {
        pfw_view one;
        pfw_status status = read_entry(in, object, &one);

        if (status != PFW_OK)
            return pfw_fail(in->error, status, "entry %zu: %s", number, in->error->message);
        if (number > 1 && one.counters != view->counters)
            return pfw_fail(in->error, PFW_USAGE,
                            "entry %zu: either every entry selects counters, or none", number);
        view->counters = one.counters;
        pfw_terms_add(&entries, one.test);
    }
    return pfw_build_join(in->builder, PFW_OP_OR, &entries, &view->test, in->error);
}

static pfw_status read_view(reader *in, const cJSON *object, pfw_view *view)
{
    const cJSON *list = NULL;

    *view = (pfw_view){0};
    if (!cJSON_IsObject(object))
        return pfw_fail(in->error, PFW_USAGE, "a view is an object such as " RIGHT_FORM);
    if (++in->depth > PFW_MAX_VIEW_DEPTH)
        return pfw_fail(in->error, PFW_USAGE, "views nest at most %d deep", PFW_MAX_VIEW_DEPTH);

    for (const cJSON *member = object->child; member; member = member->next) {
        size_t key;

        PFW_TRY(pfw_choose("key", pfw_bytes_of(member->string), VIEW_KEYS, &key, in->error));
        if (key == 0 && list)
            return pfw_fail(in->error, PFW_USAGE, "\"any\" is given twice");
        if (key == 0)
            list = member;
        else if (!cJSON_IsString(member))
            return pfw_fail(in->error, PFW_USAGE, "\"%s\" must be a string", member->string);
    }
    if (!list || !cJSON_IsArray(list) || !list->child)
        return pfw_fail(in->error, PFW_USAGE, "a view needs a list of entries, as in " RIGHT_FORM);

    PFW_TRY(read_entries(in, list, view));
    in->depth--;
    return PFW_OK;
}

/* cJSON would end a string there without a word. */
static bool holds_nul(pfw_bytes text)
{
    for (size_t i = 0; i < text.length; i += text.data[i] == '\\' ? 2 : 1) {
        if (!text.data[i] || pfw_bytes_starts_with(pfw_bytes_after(text, i), "\\u0000"))
            return true;
    }
    return false;
}

static size_t line_of(const char *text, const char *place)
{
    size_t line = 1;

    for (; text < place; text++)
        line += *text == '\n';
    return line;
}

pfw_status pfw_view_parse(pfw_builder *builder, pfw_bytes text, pfw_view *view, pfw_error *error)
{
    reader in = {.builder = builder, .error = error};

    if (text.length > PFW_MAX_VIEW_BYTES)
        return pfw_fail(error, PFW_USAGE, "a view holds at most %d MiB", PFW_MAX_VIEW_BYTES >> 20);
    if (holds_nul(text))
        return pfw_fail(error, PFW_USAGE, "holds a NUL; a view is UTF-8 JSON such as " RIGHT_FORM);
    if (pfw_bytes_starts_with(text, BYTE_ORDER_MARK))
        text = pfw_bytes_after(text, strlen(BYTE_ORDER_MARK));

    const char *document = pfw_arena_copy(&builder->storage, text);
    const char *fault = document;

    if (!document)
        return pfw_fail_memory(error);

    locale_t before = pfw_use_c_locale();
    cJSON *root = cJSON_ParseWithOpts(document, &fault, true);

    uselocale(before);
    if (!root)
        return pfw_fail(error, PFW_USAGE, "line %zu is not JSON; a view looks like " RIGHT_FORM,
                        line_of(document, fault));

    pfw_status status = read_view(&in, root, view);

    view->document = document;
    cJSON_Delete(root);
    return status;
}

/* Reads one byte past the limit, and from a pipe too: --view <(...) is a view file. */
static pfw_status read_file(pfw_builder *builder, FILE *file, pfw_view *view, pfw_error *error)
{
    char *text = malloc(PFW_MAX_VIEW_BYTES + 1);

    if (!text)
        return pfw_fail_memory(error);

    size_t length = fread(text, 1, PFW_MAX_VIEW_BYTES + 1, file);
    pfw_status status = ferror(file)
                            ? pfw_fail(error, PFW_USAGE, "%s", pfw_errno_text(errno))
                            : pfw_view_parse(builder, (pfw_bytes){text, length}, view, error);

    free(text);
    return status;
}

pfw_status pfw_view_load(pfw_builder *builder, const char *name_or_path, pfw_view *view,
                         pfw_error *error)
{
    reader in = {.builder = builder, .error = error};

    for (size_t i = 0; PFW_VIEW_NAMES[i]; i++) {
        if (strcmp(name_or_path, PFW_VIEW_NAMES[i]) == 0)
            return read_built_in(&in, name_or_path, view);
    }

    FILE *file = fopen(name_or_path, "re");

    if (!file && errno == ENOENT && read_built_in(&in, name_or_path, view) != PFW_OK)
        return pfw_fail(error, PFW_USAGE, "%s, or name a view file that exists", error->message);
    if (!file)
        return pfw_fail_errno(error, "%s", name_or_path);

    pfw_status status = read_file(builder, file, view, error);

    fclose(file);
    return status == PFW_OK ? PFW_OK
                            : pfw_fail(error, status, "%s: %s", name_or_path, error->message);
}
