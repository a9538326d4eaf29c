/* Texts are numbered in order of arrival. Where they do not repeat, a page is therefore wanted for
 * a moment and never again, so its texts are copied out and its memory serves a later page. A page
 * that is wanted often, or again after that, is kept, and is then used without a lock or a copy. */
#include "scan/argument_texts.h"

#include <pthread.h>

#include "base/hash.h"
#include "index/format/text_pages.h"
#include "model/run.h"
#include "sketch/bloom.h"

enum {
    FRAMES_A_THREAD = 3,
    USES_TO_KEEP = 32,
    READS_A_REPEAT = 4,
    FEW_PAGES = 4, /* which are all kept */
};

/* Memory for one page. */
typedef struct frame {
    struct frame *newer; /* among those that are not kept */
    size_t page;
    unsigned users;
    pfw_buffer bytes;
    uint32_t starts[];
} frame;

typedef struct {
    const frame *kept; /* or NULL; read without the lock */
    frame *frame;      /* NULL unless it is read, or being read */
    bool is_read;
    unsigned uses;
} page_state;

typedef struct pooled_codec {
    pfw_codec codec;
    struct pooled_codec *next;
} pooled_codec;

typedef struct {
    pfw_text_list list;
    size_t threads;
    page_state *states;
    pthread_mutex_t lock; /* for those and the next seven; it is let go while a page is read */
    pthread_cond_t page_read;
    pfw_text_pages pages;
    pooled_codec *idle;
    frame *oldest; /* of those that are not kept */
    size_t passing_count;
    int keeping_score; /* above 0 once pages are often read again; all are then kept */
    pfw_arena storage;
    size_t test_count;
    unsigned char *test_results[];
} argument_texts;

static inline pfw_bytes text_of(const frame *page, size_t at)
{
    return pfw_page_text(&page->bytes, page->starts[at]);
}

/* Takes a frame off the list of those that are not kept. */
static frame *unlist(argument_texts *self, frame **link)
{
    frame *taken = *link;

    *link = taken->newer;
    self->passing_count--;
    return taken;
}

/* A new frame, or the oldest that nobody uses, as the newest. NULL if memory is short. */
static frame *take_frame(argument_texts *self)
{
    size_t text_bytes = pfw_texts_in_page(self->pages.count, 0) * sizeof(uint32_t);
    frame **link = &self->oldest;
    frame *taken = NULL;

    while (*link) {
        if (self->states[(*link)->page].kept) {
            unlist(self, link);
        } else if (!taken && !(*link)->users && self->keeping_score <= 0 &&
                   self->passing_count >= FRAMES_A_THREAD * self->threads) {
            page_state *state = &self->states[(*link)->page];

            state->frame = NULL;
            state->is_read = false;
            state->uses = state->uses ? USES_TO_KEEP : 0;
            taken = unlist(self, link);
        } else {
            link = &(*link)->newer;
        }
    }
    if (!taken && !(taken = pfw_arena_array(&self->storage, 1, sizeof *taken + text_bytes)))
        return NULL;
    taken->newer = NULL;
    self->passing_count++;
    return *link = taken;
}

/* Called with the lock, as are the next two. A page that failed has a frame and no user. */
static pfw_status read_unlocked(argument_texts *self, size_t page, pfw_error *error)
{
    page_state *state = &self->states[page];

    if (!self->idle)
        self->idle = pfw_arena_array(&self->storage, 1, sizeof *self->idle);
    if (!self->idle || (!state->frame && !(state->frame = take_frame(self))))
        return pfw_fail_memory(error);

    frame *into = state->frame;
    pooled_codec *own = self->idle;
    self->idle = own->next;
    self->keeping_score += state->uses ? READS_A_REPEAT : self->keeping_score > 0 ? 0 : -1;
    into->page = page;
    into->users = 1;
    pthread_mutex_unlock(&self->lock);

    pfw_status status =
        pfw_text_pages_read(&self->pages, page, &own->codec, &into->bytes, into->starts, error);

    pthread_mutex_lock(&self->lock);
    into->users = 0;
    state->is_read = status == PFW_OK;
    own->next = self->idle;
    self->idle = own;
    pthread_cond_broadcast(&self->page_read);
    return status;
}

static bool is_claimed(const page_state *state)
{
    return state->is_read || (state->frame && state->frame->users);
}

/* Threads take neighbouring chunks, and so want the same page at the same time. Rather than wait
 * for it, the later ones each read one of the pages that follow. */
static pfw_status await_page(argument_texts *self, size_t wanted, pfw_error *error)
{
    size_t last = PFW_MIN(wanted + self->threads, pfw_page_count_for(self->pages.count) - 1);

    PFW_TRY(pfw_text_pages_list(&self->pages, error));
    while (!self->states[wanted].is_read) {
        size_t page = wanted;

        while (page <= last && is_claimed(&self->states[page]))
            page++;
        if (page <= last)
            PFW_TRY(read_unlocked(self, page, error));
        else
            pthread_cond_wait(&self->page_read, &self->lock);
        last = page > wanted ? wanted : last;
    }
    return PFW_OK;
}

/* Changes *held, which may be NULL, for a page's frame. */
static pfw_status hold_page(argument_texts *self, size_t page, frame **held, pfw_error *error)
{
    page_state *state = &self->states[page];

    pthread_mutex_lock(&self->lock);
    if (*held)
        (*held)->users--;

    pfw_status status = await_page(self, page, error);
    *held = status == PFW_OK ? state->frame : NULL;
    if (*held) {
        (*held)->users++;
        if (++state->uses > USES_TO_KEEP || self->keeping_score > 0)
            __atomic_store_n(&state->kept, *held, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&self->lock);
    return status;
}

static void let_go(argument_texts *self, frame *held)
{
    if (!held)
        return;
    pthread_mutex_lock(&self->lock);
    held->users--;
    pthread_mutex_unlock(&self->lock);
}

/* Takes the first text, and those after it for as long as they are the page's next ones, in one
 * copy. Returns how many they are, or 0 if memory is short. */
static size_t copy_texts(const frame *from, const pfw_cell *cells, size_t count, pfw_bytes *texts,
                         pfw_arena *storage)
{
    size_t first = pfw_text_number(*cells) % PFW_PAGE_TEXTS;
    size_t taken = 1;

    while (taken < PFW_MIN(count, PFW_PAGE_TEXTS - first) &&
           cells[taken] == *cells + (pfw_cell)taken)
        taken++;

    pfw_bytes last = text_of(from, first + taken - 1);
    const char *start = text_of(from, first).data;
    const char *copy =
        pfw_arena_copy(storage, (pfw_bytes){start, (size_t)(last.data - start) + last.length});
    for (size_t at = 0; copy && at < taken; at++) {
        texts[at] = text_of(from, first + at);
        texts[at].data = copy + (texts[at].data - start);
    }
    return copy ? taken : 0;
}

static pfw_status fetch_holding(argument_texts *self, const pfw_cell *cells, size_t count,
                                pfw_bytes *texts, pfw_arena *storage, frame **held,
                                pfw_error *error)
{
    for (size_t at = 0, taken = 1; at < count; at += taken, taken = 1) {
        if (!pfw_cell_is_text(cells[at]))
            continue;

        size_t number = pfw_text_number(cells[at]);
        size_t page = number / PFW_PAGE_TEXTS;
        const frame *kept = __atomic_load_n(&self->states[page].kept, __ATOMIC_ACQUIRE);

        if (kept) {
            texts[at] = text_of(kept, number % PFW_PAGE_TEXTS);
            continue;
        }
        if (!*held || (*held)->page != page)
            PFW_TRY(hold_page(self, page, held, error));
        if (!(taken = copy_texts(*held, cells + at, count - at, texts + at, storage)))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

static pfw_status fetch(const pfw_text_list *list, const pfw_cell *cells, size_t count,
                        pfw_bytes *texts, pfw_arena *storage, pfw_error *error)
{
    argument_texts *self = (argument_texts *)list;
    frame *held = NULL;
    pfw_status status = fetch_holding(self, cells, count, texts, storage, &held, error);

    let_go(self, held);
    return status;
}

static pfw_status find(const pfw_text_list *list, pfw_bytes text, pfw_cell *cell, pfw_error *error)
{
    argument_texts *self = (argument_texts *)list;
    uint64_t hash = pfw_hash(text, 0);
    frame *held = NULL;

    pthread_mutex_lock(&self->lock);
    pfw_status status = pfw_text_pages_list(&self->pages, error);
    pthread_mutex_unlock(&self->lock);

    *cell = PFW_MISSING;
    for (size_t page = 0;
         status == PFW_OK && *cell == PFW_MISSING && page < pfw_page_count_for(list->count);
         page++) {
        if (!pfw_bloom_may_hold(self->pages.pages[page].bloom, hash))
            continue;
        status = hold_page(self, page, &held, error);
        for (size_t at = 0; held && at < pfw_texts_in_page(list->count, page); at++) {
            if (pfw_bytes_equal(text_of(held, at), text))
                *cell = PFW_FIRST_TEXT + (pfw_cell)(page * PFW_PAGE_TEXTS + at);
        }
    }
    let_go(self, held);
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
                             .threads = context->run->options.threads,
                             .keeping_score = pfw_page_count_for(key->text_count) <= FEW_PAGES,
                             .states =
                                 calloc(pfw_page_count_for(key->text_count), sizeof *self->states),
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .page_read = PTHREAD_COND_INITIALIZER,
                             .pages = {extent, key->texts, key->text_count, &self->storage, NULL},
                             .test_count = filter->numbered.count};

    if (!self->states) {
        free(self);
        return NULL;
    }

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
    for (pooled_codec *own = self->idle; own; own = own->next)
        pfw_codec_free(&own->codec);
    for (size_t page = 0; page < pfw_page_count_for(list->count); page++) {
        if (self->states[page].frame)
            pfw_buffer_free(&self->states[page].frame->bytes);
    }
    free(self->states);
    pfw_arena_free(&self->storage);
    free(self);
}
