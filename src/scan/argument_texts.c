#include "scan/argument_texts.h"

#include <pthread.h>

#include "index/format/text_pages.h"

typedef struct {
    pfw_text_list list;
    pthread_mutex_t lock; /* for the next three */
    pfw_text_pages pages;
    pfw_codec codec;
    pfw_arena storage;
    size_t test_count;
    unsigned char *test_results[];
} argument_texts;

static pfw_status load_page(argument_texts *self, size_t number, pfw_error *error)
{
    pthread_mutex_lock(&self->lock);
    pfw_status status = pfw_text_pages_load(&self->pages, &self->codec, number, error);
    pthread_mutex_unlock(&self->lock);
    return status;
}

static pfw_status fetch(const pfw_text_list *list, const pfw_cell *cells, size_t count,
                        pfw_bytes *texts, pfw_arena *storage, pfw_error *error)
{
    argument_texts *self = (argument_texts *)list;

    (void)storage;
    for (size_t at = 0; at < count; at++) {
        const pfw_bytes *text;

        if (!pfw_cell_is_text(cells[at]))
            continue;
        while (!(text = pfw_text_pages_peek(&self->pages, pfw_text_number(cells[at]))))
            PFW_TRY(load_page(self, pfw_text_number(cells[at]), error));
        texts[at] = *text;
    }
    return PFW_OK;
}

static pfw_status find(const pfw_text_list *list, pfw_bytes text, pfw_cell *cell, pfw_error *error)
{
    argument_texts *self = (argument_texts *)list;
    uint32_t number;

    pthread_mutex_lock(&self->lock);
    pfw_status status = pfw_text_pages_find(&self->pages, &self->codec, text, &number, error);
    pthread_mutex_unlock(&self->lock);
    *cell = number == PFW_NO_ID ? PFW_MISSING : PFW_FIRST_TEXT + number;
    return status;
}

pfw_text_list *pfw_argument_texts_open(const pfw_scan_context *context, size_t column,
                                       const pfw_extent *extent, const pfw_key *key)
{
    const pfw_filter *filter = &context->filter;
    argument_texts *self =
        calloc(1, sizeof *self + filter->numbered.count * sizeof *self->test_results);

    if (!self)
        return NULL;
    *self = (argument_texts){.list = {fetch, find, key->text_count, pfw_text_list_new_identity(),
                                      .test_results = self->test_results, .filter = filter},
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .pages = {extent, key->texts, key->text_count, &self->storage, NULL},
                             .test_count = filter->numbered.count};

    /* A test without room for its results is only slower. A word is looked up, and needs none. */
    for (size_t at = 0; at < filter->numbered.count; at++) {
        const pfw_test *test = filter->numbered.items[at];

        if (context->filter_columns[test->column] == column && test->op != PFW_OP_HAS &&
            (test->op != PFW_OP_COMPARE || test->is_number ||
             test->expression->orders != PFW_EQUAL))
            self->test_results[at] = calloc(key->text_count, 1);
    }
    return &self->list;
}

void pfw_argument_texts_close(pfw_text_list *list)
{
    argument_texts *self = (argument_texts *)list;

    if (!self)
        return;
    for (size_t at = 0; at < self->test_count; at++)
        free(self->test_results[at]);
    pfw_codec_free(&self->codec);
    pfw_arena_free(&self->storage);
    free(self);
}
