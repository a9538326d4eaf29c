/* A piece is a count of groups and a column for each key, then sections that each start with a tag.
 * With a count of 0, it is the estimates instead. A column is its least word, a width in bytes, and
 * each word's distance from the least; then a string for each of its cells that is a text. */
#include "exec/aggregate/piece.h"

#include "exec/aggregate/states.h"

enum {
    MOST_GROUPS = 1024,
    FULL_BYTES = 1 << 20,
    TAG_STATES = 0,      /* a column for each other word, then the rests in order of use */
    TAG_FIRST_VALUES = 1 /* plus the state: a count, a scale, and places, cells and weights */
};

/* Rows of one log, on their way to a section. */
typedef struct {
    int64_t places[MOST_GROUPS]; /* among the piece's groups */
    pfw_cell cells[MOST_GROUPS];
    int64_t weights[MOST_GROUPS];
    size_t count;
    int scale;
} value_section;

_Static_assert((int)PFW_VALUES_AT_ONCE <= (int)MOST_GROUPS, "a section holds what a reader gives");

typedef struct {
    pfw_piece_writer *writer;
    const pfw_group_table *table;
    const uint32_t *groups;
    size_t count;
} slice;

/* Returns the least. */
static int64_t put_words(pfw_buffer *out, const int64_t *words, size_t count)
{
    int64_t least = words[0];
    int64_t most = words[0];

    for (size_t at = 1; at < count; at++) {
        least = PFW_MIN(least, words[at]);
        most = PFW_MAX(most, words[at]);
    }

    uint64_t span = (uint64_t)most - (uint64_t)least;
    size_t width = span ? 8 - (size_t)__builtin_clzll(span) / 8 : 0;

    pfw_put_signed(out, least);
    pfw_put_unsigned(out, width);

    /* Each store overwrites the last one's spare bytes, and the buffer has slack for the last. */
    char *room = pfw_buffer_room(out, count * width);
    for (size_t at = 0; room && width && at < count; at++)
        pfw_store_u64(room + at * width, (uint64_t)words[at] - (uint64_t)least);
    out->length += room ? count * width : 0;
    return least;
}

static int64_t get_words(pfw_wire *in, int64_t *words, size_t count)
{
    int64_t least = pfw_get_signed(in);
    size_t width = pfw_get_below(in, sizeof *words + 1);
    pfw_bytes packed = pfw_get_bytes(in, count * width);
    uint64_t mask = width ? UINT64_MAX >> (64 - 8 * width) : 0;
    size_t at = 0;

    if (in->failed || !width) {
        for (; at < count; at++)
            words[at] = least;
    }
    for (; at < count && at * width + sizeof *words <= packed.length; at++)
        words[at] = (int64_t)((uint64_t)least + (pfw_load_u64(packed.data + at * width) & mask));
    for (; at < count; at++) {
        char last[sizeof *words] = {0};

        memcpy(last, packed.data + at * width, width);
        words[at] = (int64_t)((uint64_t)least + pfw_load_u64(last));
    }
    return least;
}

static bool may_have_texts(const pfw_group_layout *layout, size_t column, int64_t least)
{
    return column != PFW_NO_COLUMN && least < PFW_LEAST_INTEGER &&
           !pfw_type_is_real(layout->input.items[column].type);
}

/* column is the input column that the words are cells of, or PFW_NO_COLUMN. */
static pfw_status put_column(pfw_piece_writer *writer, size_t column, const int64_t *words,
                             size_t count, pfw_error *error)
{
    const pfw_group_layout *layout = writer->table->layout;
    int64_t least = put_words(&writer->out, words, count);

    if (!may_have_texts(layout, column, least) || (layout->lasting[column] && !writer->is_portable))
        return PFW_OK;

    const pfw_text_list *list = pfw_group_texts_list(&writer->table->texts, column);
    pfw_bytes texts[MOST_GROUPS];
    pfw_arena storage = {0};
    pfw_status status = list->fetch(list, words, count, texts, &storage, error);

    for (size_t at = 0; status == PFW_OK && at < count; at++)
        __builtin_prefetch(pfw_cell_is_text(words[at]) ? texts[at].data : NULL);
    for (size_t at = 0; status == PFW_OK && at < count; at++) {
        if (pfw_cell_is_text(words[at]))
            pfw_put_string(&writer->out, texts[at]);
    }
    pfw_arena_free(&storage);
    return status;
}

static pfw_status get_column(pfw_wire *in, pfw_group_table *table, size_t column, int64_t *words,
                             size_t count, pfw_error *error)
{
    int64_t least = get_words(in, words, count);

    if (!may_have_texts(table->layout, column, least) || table->layout->lasting[column])
        return PFW_OK;

    pfw_bytes texts[MOST_GROUPS];
    uint32_t numbers[MOST_GROUPS];
    size_t text_count = 0;

    for (size_t at = 0; at < count; at++) {
        if (pfw_cell_is_text(words[at]))
            texts[text_count++] = pfw_get_string(in);
    }
    if (text_count && !pfw_group_texts_add_many(&table->texts, texts, text_count, numbers))
        return pfw_fail_memory(error);
    for (size_t at = 0, next = 0; next < text_count; at++) {
        if (pfw_cell_is_text(words[at]))
            words[at] = PFW_FIRST_TEXT + numbers[next++];
    }
    return PFW_OK;
}

static pfw_status put_columns(const slice *self, size_t first_word, size_t end_word,
                              pfw_error *error)
{
    int64_t words[MOST_GROUPS];

    for (size_t word = first_word; word < end_word; word++) {
        const int64_t *column = self->table->groups.columns[word];

        for (size_t at = 0; at < self->count; at++)
            words[at] = column[self->groups[at]];
        PFW_TRY(put_column(self->writer, self->table->layout->cell_columns[word], words,
                           self->count, error));
    }
    return PFW_OK;
}

static pfw_status begin_piece(const slice *self, pfw_error *error)
{
    self->writer->out.length = 0;
    pfw_put_unsigned(&self->writer->out, self->count);
    return put_columns(self, 0, self->table->layout->key_count, error);
}

static pfw_status end_piece(pfw_piece_writer *writer, pfw_error *error)
{
    PFW_TRY(pfw_buffer_status(&writer->out, error));
    return writer->write(writer->context, pfw_buffer_bytes(&writer->out), error);
}

static pfw_status put_states(const slice *self, pfw_error *error)
{
    const pfw_group_layout *layout = self->table->layout;

    pfw_put_unsigned(&self->writer->out, TAG_STATES);
    PFW_TRY(put_columns(self, layout->key_count, layout->word_count, error));
    for (const pfw_state *state = layout->states; state < layout->states + layout->state_count;
         state++) {
        for (size_t at = 0; state->type->has_rest && at < self->count; at++) {
            int64_t rest = pfw_state_words(self->table, state)[PFW_SUM_REST][self->groups[at]];

            if (rest)
                pfw_big_write(&self->writer->out, &self->table->rests.items[rest - 1]);
        }
    }
    return PFW_OK;
}

static pfw_status put_section(const slice *self, size_t state, value_section *section,
                              pfw_error *error)
{
    pfw_buffer *out = &self->writer->out;
    size_t count = section->count;

    if (!count)
        return PFW_OK;
    if (out->length >= FULL_BYTES) {
        PFW_TRY(end_piece(self->writer, error));
        PFW_TRY(begin_piece(self, error));
    }

    section->count = 0;
    pfw_put_unsigned(out, TAG_FIRST_VALUES + state);
    pfw_put_unsigned(out, count);
    pfw_put_unsigned(out, (uint64_t)section->scale);
    put_words(out, section->places, count);
    put_words(out, section->weights, count);
    return put_column(self->writer, self->table->layout->states[state].column, section->cells,
                      count, error);
}

static pfw_status put_values(const slice *self, size_t state, pfw_error *error)
{
    value_section section;
    pfw_value_reader reader;

    section.count = 0;
    for (size_t place = 0; place < self->count; place++) {
        pfw_value_reader_start(&reader, &self->table->logs[state], self->groups[place]);
        while (pfw_value_reader_next(&reader)) {
            const pfw_values *values = &reader.values;

            if (section.count &&
                (section.count + values->count > MOST_GROUPS || section.scale != values->scale))
                PFW_TRY(put_section(self, state, &section, error));
            section.scale = values->scale;
            for (size_t at = 0; at < values->count; at++, section.count++) {
                section.places[section.count] = (int64_t)place;
                section.cells[section.count] = values->cells[at];
                section.weights[section.count] = (int64_t)values->weights[at];
            }
        }
    }
    return put_section(self, state, &section, error);
}

pfw_status pfw_piece_write_groups(pfw_piece_writer *writer, const uint32_t *groups, size_t count,
                                  pfw_error *error)
{
    const pfw_group_layout *layout = writer->table->layout;
    uint32_t in_order[MOST_GROUPS];

    for (size_t first = 0; first < count; first += MOST_GROUPS) {
        slice self = {writer, writer->table, groups ? groups + first : in_order,
                      PFW_MIN(count - first, MOST_GROUPS)};

        for (size_t at = 0; !groups && at < self.count; at++)
            in_order[at] = (uint32_t)(first + at);
        PFW_TRY(begin_piece(&self, error));
        PFW_TRY(put_states(&self, error));
        for (size_t state = 0; state < layout->state_count; state++) {
            if (pfw_state_has_log(&layout->states[state]))
                PFW_TRY(put_values(&self, state, error));
        }
        PFW_TRY(end_piece(writer, error));
    }
    return PFW_OK;
}

pfw_status pfw_piece_write_estimates(pfw_piece_writer *writer, pfw_estimates estimates,
                                     pfw_error *error)
{
    writer->out.length = 0;
    pfw_put_unsigned(&writer->out, 0);
    pfw_put_unsigned(&writer->out, estimates.left_out);
    pfw_put_unsigned(&writer->out, estimates.estimated);
    pfw_put_unsigned(&writer->out, estimates.flags);
    return end_piece(writer, error);
}

typedef struct {
    pfw_wire in;
    pfw_group_table *table;
    pfw_arena *scratch;
    size_t count;
    int64_t **words;
    uint32_t groups[MOST_GROUPS];
} loading;

static pfw_status get_columns(loading *self, size_t first_word, size_t end_word, pfw_error *error)
{
    for (size_t word = first_word; word < end_word; word++) {
        self->words[word] = pfw_arena_room(self->scratch, self->count, sizeof(int64_t));
        if (!self->words[word])
            return pfw_fail_memory(error);
        PFW_TRY(get_column(&self->in, self->table, self->table->layout->cell_columns[word],
                           self->words[word], self->count, error));
    }
    return PFW_OK;
}

static pfw_status load_states(loading *self, pfw_error *error)
{
    const pfw_group_layout *layout = self->table->layout;
    PFW_ARRAY(pfw_big_decimal) rests = {0};
    pfw_status status = get_columns(self, layout->key_count, layout->word_count, error);

    for (const pfw_state *state = layout->states; state < layout->states + layout->state_count;
         state++) {
        for (size_t at = 0; status == PFW_OK && state->type->has_rest && at < self->count; at++) {
            int64_t *rest = &self->words[state->first_word + PFW_SUM_REST][at];

            if (*rest && !PFW_PUSH(rests, (pfw_big_decimal){0})) {
                status = pfw_fail_memory(error);
            } else if (*rest) {
                pfw_big_read(&self->in, &rests.items[rests.count - 1]);
                *rest = (int64_t)rests.count;
            }
        }
    }

    pfw_partial_states partial = {(const int64_t *const *)self->words, self->count, rests.items};
    if (status == PFW_OK && !self->in.failed)
        status = pfw_states_merge(self->table, self->groups, partial, error);
    while (rests.count)
        pfw_big_free(&rests.items[--rests.count]);
    free(rests.items);
    return status;
}

static pfw_status load_values(loading *self, const pfw_state *state, pfw_error *error)
{
    size_t count = pfw_get_below(&self->in, MOST_GROUPS + 1);
    int scale = (int)pfw_get_below(&self->in, PFW_MOST_SCALE + 1);
    pfw_value_log *log = pfw_state_log(self->table, state);
    uint32_t groups[MOST_GROUPS];
    value_section section;

    get_words(&self->in, section.places, count);
    get_words(&self->in, section.weights, count);
    PFW_TRY(get_column(&self->in, self->table, state->column, section.cells, count, error));
    for (size_t at = 0; at < count; at++) {
        if ((uint64_t)section.places[at] >= self->count)
            pfw_wire_fail(&self->in);
        else
            groups[at] = self->groups[section.places[at]];
    }

    pfw_values values = {section.cells, (const uint64_t *)section.weights, count, scale, groups, 0};
    if (!self->in.failed)
        pfw_value_log_add(log, self->table->groups.count, &values);
    return log->failed ? pfw_fail_memory(error) : PFW_OK;
}

static pfw_status load_groups(loading *self, pfw_error *error)
{
    const pfw_group_layout *layout = self->table->layout;

    self->words = (int64_t **)pfw_arena_room(self->scratch, layout->word_count, sizeof(int64_t *));
    if (!self->words)
        return pfw_fail_memory(error);
    PFW_TRY(get_columns(self, 0, layout->key_count, error));
    if (!pfw_key_table_add_many(&self->table->groups, (const pfw_cell *const *)self->words,
                                self->count, self->groups))
        return pfw_fail_memory(error);
    pfw_group_table_start_states(self->table);

    while (self->in.left) {
        size_t tag = pfw_get_below(&self->in, TAG_FIRST_VALUES + layout->state_count);

        if (tag == TAG_STATES)
            PFW_TRY(load_states(self, error));
        else if (pfw_state_has_log(&layout->states[tag - TAG_FIRST_VALUES]))
            PFW_TRY(load_values(self, &layout->states[tag - TAG_FIRST_VALUES], error));
        else
            pfw_wire_fail(&self->in);
    }
    return PFW_OK;
}

pfw_status pfw_piece_load(pfw_bytes piece, pfw_group_table *table, pfw_estimates *estimates,
                          pfw_arena *scratch, pfw_error *error)
{
    loading self;

    pfw_arena_clear(scratch);
    self.in = pfw_wire_over(piece);
    self.table = table;
    self.scratch = scratch;
    self.count = pfw_get_below(&self.in, MOST_GROUPS + 1);
    if (self.count) {
        PFW_TRY(load_groups(&self, error));
    } else {
        estimates->left_out += pfw_get_unsigned(&self.in);
        estimates->estimated += pfw_get_unsigned(&self.in);
        estimates->flags |= (unsigned)pfw_get_unsigned(&self.in);
    }
    return self.in.failed ? pfw_fail(error, PFW_SYSTEM, "saved groups cannot be read") : PFW_OK;
}
