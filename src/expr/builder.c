#include "expr/builder.h"

#include "base/bytes.h"

void pfw_builder_free(pfw_builder *builder)
{
    for (size_t i = 0; i < builder->regexes.count; i++)
        pfw_regex_close(builder->regexes.items[i]);
    free((void *)builder->regexes.items);
    for (size_t i = 0; i < builder->sets.count; i++)
        pfw_dictionary_free(builder->sets.items[i]);
    free((void *)builder->sets.items);
    pfw_arena_free(&builder->storage);
}

pfw_status pfw_builder_status(const pfw_builder *builder, pfw_error *error)
{
    if (!builder)
        return pfw_fail_memory(error);
    if (builder->status != PFW_OK)
        *error = builder->error;
    return builder->status;
}

const char *pfw_builder_copy(pfw_builder *builder, const char *text)
{
    if (!builder || builder->status != PFW_OK || !text)
        return NULL;

    const char *copy = pfw_arena_copy(&builder->storage, pfw_bytes_of(text));

    if (!copy)
        builder->status = pfw_fail_memory(&builder->error);
    return copy;
}

void pfw_terms_add(pfw_terms *terms, pfw_expression *term)
{
    if (terms->last)
        terms->last->next = term;
    else
        terms->first = term;
    terms->last = term;
}

pfw_status pfw_build_node(pfw_builder *builder, pfw_expression model, pfw_expression **node,
                          pfw_error *error)
{
    if (!model.children && ++builder->test_count > PFW_MAX_TESTS)
        return pfw_fail(error, PFW_USAGE, "a selection holds at most %d tests", PFW_MAX_TESTS);
    return pfw_build_copy(builder, model, node, error);
}

pfw_status pfw_build_copy(pfw_builder *builder, pfw_expression model, pfw_expression **node,
                          pfw_error *error)
{
    if (model.text.data) {
        model.text.data = pfw_arena_copy(&builder->storage, model.text);
        if (!model.text.data)
            return pfw_fail_memory(error);
    }
    *node = pfw_arena_array(&builder->storage, 1, sizeof **node);
    if (!*node)
        return pfw_fail_memory(error);
    **node = model;
    return PFW_OK;
}

pfw_status pfw_build_term(pfw_builder *builder, pfw_expression model, pfw_terms *terms,
                          pfw_error *error)
{
    pfw_expression *node;

    PFW_TRY(pfw_build_node(builder, model, &node, error));
    pfw_terms_add(terms, node);
    return PFW_OK;
}

pfw_status pfw_build_join(pfw_builder *builder, pfw_op op, const pfw_terms *terms,
                          pfw_expression **node, pfw_error *error)
{
    if (terms->first && terms->first == terms->last) {
        *node = terms->first;
        return PFW_OK;
    }
    return pfw_build_node(builder, (pfw_expression){.op = op, .children = terms->first}, node,
                          error);
}

pfw_status pfw_builder_compile(pfw_builder *builder, pfw_bytes pattern, const pfw_regex **regex,
                               pfw_error *error)
{
    if (!PFW_RESERVE(builder->regexes, builder->regexes.count + 1))
        return pfw_fail_memory(error);
    PFW_TRY(pfw_regex_open(pattern, &builder->regexes.items[builder->regexes.count], error));
    *regex = builder->regexes.items[builder->regexes.count++];
    return PFW_OK;
}

pfw_status pfw_builder_compile_typed(pfw_builder *builder, pfw_bytes pattern,
                                     const pfw_regex **regex, pfw_error *error)
{
    if (builder->regexes.count >= PFW_MAX_REGEXES)
        return pfw_fail(error, PFW_USAGE, "a selection holds at most %d regexes", PFW_MAX_REGEXES);
    return pfw_builder_compile(builder, pattern, regex, error);
}

pfw_status pfw_build_set(pfw_builder *builder, const pfw_bytes *texts, size_t count,
                         const pfw_dictionary **set, pfw_error *error)
{
    pfw_dictionary *made = pfw_arena_array(&builder->storage, 1, sizeof *made);

    if (!made || !PFW_PUSH(builder->sets, made) || !pfw_dictionary_reserve(made, count))
        return pfw_fail_memory(error);
    for (size_t at = 0; at < count; at++) {
        if (pfw_dictionary_add(made, texts[at]) == PFW_NO_ID)
            return pfw_fail_memory(error);
    }
    *set = made;
    return PFW_OK;
}
