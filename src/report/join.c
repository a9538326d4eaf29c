#include "report/join.h"

#include "base/table.h"
#include "base/texts.h"

typedef struct {
    pfw_reporter *reporter;
    const pfw_table *left;
    const pfw_table *right;
    size_t key_count;
    pfw_dictionary right_rows; /* by key */
    bool *has_partner;         /* of each right row */
    pfw_cell *cells;           /* of the row being made */
    pfw_table *joined;
} hash_join;

pfw_table *pfw_working_table(pfw_reporter *reporter, const pfw_column *columns, size_t count)
{
    pfw_table *table = pfw_table_open(reporter->texts, columns, count);

    if (table && PFW_PUSH(reporter->answers, table))
        return table;
    pfw_table_close(table);
    reporter->failed = true;
    return NULL;
}

/* Copies the columns [first, end) of a row, with their texts in the reporter's pool. */
static void copy_cells(pfw_reporter *reporter, const pfw_table *table, size_t row, size_t first,
                       size_t end, pfw_cell *cells)
{
    for (size_t at = first; at < end; at++) {
        pfw_cell cell = row < table->row_count ? pfw_cell_at(table, at, row) : PFW_MISSING;

        if (table->texts != reporter->texts && pfw_cell_is_text(cell) &&
            !pfw_type_is_real(table->columns[at].type)) {
            cell = pfw_texts_add(reporter->texts, pfw_texts_get(table->texts, cell));
            reporter->failed |= cell == PFW_MISSING;
        }
        cells[at - first] = cell;
    }
}

static bool open_join(hash_join *self)
{
    pfw_arena *scratch = &self->reporter->scratch;
    size_t left_count = self->left->column_count;
    size_t count = left_count + self->right->column_count - self->key_count;
    pfw_column *columns = pfw_arena_array(scratch, count, sizeof *columns);

    self->cells = pfw_arena_array(scratch, count, sizeof *self->cells);
    self->has_partner = pfw_arena_array(scratch, self->right->row_count + 1, sizeof(bool));
    if (!columns || !self->cells || !self->has_partner)
        return false;

    for (size_t at = 0; at < count; at++)
        columns[at] = at < left_count ? self->left->columns[at]
                                      : self->right->columns[at - left_count + self->key_count];
    self->joined = pfw_working_table(self->reporter, columns, count);
    for (size_t row = 0; row < self->right->row_count; row++) {
        copy_cells(self->reporter, self->right, row, 0, self->key_count, self->cells);
        if (pfw_number_cells(&self->right_rows, self->cells, self->key_count) == PFW_NO_ID)
            return false;
    }
    return self->joined != NULL;
}

/* The left cells are in place. A row past the right table's last is all missing. */
static void add_row(hash_join *self, size_t right_row)
{
    copy_cells(self->reporter, self->right, right_row, self->key_count, self->right->column_count,
               self->cells + self->left->column_count);
    pfw_reporter_row(self->reporter, self->joined, self->cells);
}

static void add_rows(hash_join *self, pfw_join_kind kind)
{
    const pfw_bytes key = {(const char *)self->cells, self->key_count * sizeof *self->cells};

    for (size_t row = 0; row < self->left->row_count; row++) {
        copy_cells(self->reporter, self->left, row, 0, self->left->column_count, self->cells);

        uint32_t partner = pfw_dictionary_find(&self->right_rows, key);

        if (partner != PFW_NO_ID)
            self->has_partner[partner] = true;
        add_row(self, partner);
    }
    for (size_t row = 0; kind == PFW_OUTER_JOIN && row < self->right->row_count; row++) {
        if (self->has_partner[row])
            continue;
        copy_cells(self->reporter, self->left, SIZE_MAX, 0, self->left->column_count, self->cells);
        copy_cells(self->reporter, self->right, row, 0, self->key_count, self->cells);
        add_row(self, row);
    }
}

pfw_status pfw_join(pfw_reporter *reporter, pfw_join_kind kind, const pfw_table *left,
                    const pfw_table *right, size_t key_count, pfw_table **joined, pfw_error *error)
{
    hash_join self = {reporter, left, right, .key_count = key_count};
    bool is_open = open_join(&self);

    if (is_open)
        add_rows(&self, kind);
    pfw_dictionary_free(&self.right_rows);
    *joined = self.joined;
    return is_open && !reporter->failed ? PFW_OK : pfw_fail_memory(error);
}

bool pfw_number_repeats(pfw_table *table, size_t column)
{
    PFW_ARRAY(pfw_cell) counts = {0}; /* by key */
    pfw_dictionary keys = {0};
    pfw_cell *key = calloc(column + 1, sizeof *key);
    bool has_room = key != NULL;

    for (size_t row = 0; has_room && row < table->row_count; row++) {
        for (size_t at = 0; at < column; at++)
            key[at] = pfw_cell_at(table, at, row);

        uint32_t id = pfw_number_cells(&keys, key, column);

        has_room = id != PFW_NO_ID && PFW_EXTEND(counts, (size_t)id + 1);
        if (has_room)
            table->columns[column].cells[row] = counts.items[id]++;
    }
    free(key);
    free(counts.items);
    pfw_dictionary_free(&keys);
    return has_room;
}
