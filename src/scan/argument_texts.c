#include "scan/argument_texts.h"

#include <pthread.h>

#include "index/format/text_pages.h"
#include "model/run.h"

typedef struct pooled_reader {
    pfw_text_reader reader;
    struct pooled_reader *next;
} pooled_reader;

typedef struct {
    pfw_text_list list;
    size_t pages_ahead;
    pthread_mutex_t lock; /* for the next four; it is let go while a page is read */
    pthread_cond_t page_read;
    pfw_text_pages pages;
    pooled_reader *idle;
    pfw_arena storage;
    size_t test_count;
    unsigned char *test_results[];
} argument_texts;

/* Leaves the list of pages read, and a reader idle. */
static pfw_status prepare(argument_texts *self, pfw_error *error)
{
    if (!self->idle)
        self->idle = pfw_arena_array(&self->storage, 1, sizeof *self->idle);
    return self->idle ? pfw_text_pages_list(&self->pages, error) : pfw_fail_memory(error);
}

static pfw_status read_unlocked(argument_texts *self, size_t page, pfw_error *error)
{
    pooled_reader *own = self->idle;

    self->idle = own->next;
    self->pages.pages[page].is_claimed = true;
    pthread_mutex_unlock(&self->lock);

    pfw_status status = pfw_text_pages_load(&self->pages, &own->reader, page, error);

    pthread_mutex_lock(&self->lock);
    self->pages.pages[page].is_claimed = status == PFW_OK;
    own->next = self->idle;
    self->idle = own;
    pthread_cond_broadcast(&self->page_read);
    return status;
}

/* Threads take neighbouring chunks, and so want the same page at the same time. Rather than wait
 * for it, the later ones read the pages that follow. */
static pfw_status await_page(argument_texts *self, size_t wanted, pfw_error *error)
{
    size_t last = PFW_MIN(wanted + self->pages_ahead, (self->pages.count - 1) / PFW_PAGE_TEXTS);

    while (!pfw_text_pages_peek(&self->pages, wanted)) {
        size_t page = wanted;

        PFW_TRY(prepare(self, error));
        while (page <= last && self->pages.pages[page].is_claimed)
            page++;
        if (page <= last)
            PFW_TRY(read_unlocked(self, page, error));
        else
            pthread_cond_wait(&self->page_read, &self->lock);
    }
    return PFW_OK;
}

static pfw_status load_page(argument_texts *self, size_t page, pfw_error *error)
{
    pthread_mutex_lock(&self->lock);
    pfw_status status = await_page(self, page, error);
    pthread_mutex_unlock(&self->lock);
    return status;
}

static pfw_status fetch(const pfw_text_list *list, const pfw_cell *cells, size_t count,
                        pfw_bytes *texts, pfw_arena *storage, pfw_error *error)
{
    argument_texts *self = (argument_texts *)list;

    (void)storage;
    for (size_t at = 0; at < count; at++) {
        const pfw_bytes *page;

        if (!pfw_cell_is_text(cells[at]))
            continue;

        size_t number = pfw_text_number(cells[at]);
        while (!(page = pfw_text_pages_peek(&self->pages, number / PFW_PAGE_TEXTS)))
            PFW_TRY(load_page(self, number / PFW_PAGE_TEXTS, error));
        texts[at] = page[number % PFW_PAGE_TEXTS];
    }
    return PFW_OK;
}

static pfw_status find(const pfw_text_list *list, pfw_bytes text, pfw_cell *cell, pfw_error *error)
{
    argument_texts *self = (argument_texts *)list;
    uint32_t number = PFW_NO_ID;

    pthread_mutex_lock(&self->lock);
    pfw_status status = prepare(self, error);
    if (status == PFW_OK)
        status = pfw_text_pages_find(&self->pages, &self->idle->reader, text, &number, error);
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
                             .pages_ahead = context->run->options.threads,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .page_read = PTHREAD_COND_INITIALIZER,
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
    for (pooled_reader *own = self->idle; own; own = own->next)
        pfw_text_reader_free(&own->reader);
    pfw_arena_free(&self->storage);
    free(self);
}
