#include "context/stored_column.h"

#include "index/format/packing.h"
#include "model/run.h"

enum {
    HAS_MISSING = 1 << 0,
    HAS_VALUES = 1 << 1,
    EQUALS_DUR = 1 << 2,
};

enum {
    DIRECTORY,
    PACKED_CELLS
};

enum {
    MOST_TABLE_STEPS = 256 /* to bound what a range of stored texts stands for */
};

static uint64_t key_of(const pfw_run *run, pfw_extent_place place, unsigned output, unsigned kind)
{
    uint64_t extent = (uint64_t)(place.extent - pfw_run_record(run, place.trace)->extents);

    return (uint64_t)place.trace << 32 | extent << 8 | output << 1 | kind;
}

static bool is_packed(const pfw_stored_part *part)
{
    return part->flags & HAS_VALUES &&
           (part->flags & HAS_MISSING || part->cells.least < part->cells.most);
}

void pfw_stored_parts_free(pfw_stored_parts *stored)
{
    free(stored->parts.items);
    pfw_buffer_free(&stored->packed);
    *stored = (pfw_stored_parts){0};
}

/* A missing cell is packed as one less than the least of the others, so that it adds few bits. */
PFW_VECTORISED static int64_t replace_missing(pfw_cell *cells, size_t count, int64_t most)
{
    int64_t least = most;

    for (size_t row = 0; row < count; row++)
        least = PFW_MIN(least, cells[row] == PFW_MISSING ? most : cells[row]);
    for (size_t row = 0; row < count; row++)
        cells[row] = PFW_MAX(cells[row], least - 1);
    return least;
}

pfw_stored_part pfw_stored_part_pack(const pfw_integer_kernels *kernels, pfw_cell *cells,
                                     size_t count, pfw_buffer *packed)
{
    packed->length = 0;
    if (!cells)
        return (pfw_stored_part){.flags = EQUALS_DUR, .cells = PFW_NO_BOUNDS};

    pfw_stored_part part = {.flags = HAS_VALUES, .cells = kernels->bounds(cells, count)};

    if (part.cells.most == PFW_MISSING)
        return (pfw_stored_part){.flags = HAS_MISSING, .cells = PFW_NO_BOUNDS};
    if (part.cells.least == PFW_MISSING) {
        part.flags |= HAS_MISSING;
        part.cells.least = replace_missing(cells, count, part.cells.most);
    }
    if (is_packed(&part))
        pfw_put_packed(kernels, packed, cells, count);
    return part;
}

bool pfw_stored_parts_add(pfw_stored_parts *stored, pfw_stored_part part, const pfw_buffer *packed)
{
    part.offset = stored->packed.length;
    part.length = packed->length;
    pfw_buffer_add(&stored->packed, pfw_buffer_bytes(packed));
    return !packed->failed && !stored->packed.failed && PFW_PUSH(stored->parts, part);
}

static int by_series_and_chunk(const void *left, const void *right)
{
    const pfw_stored_part *a = left;
    const pfw_stored_part *b = right;

    return a->series != b->series ? PFW_COMPARE(a->series, b->series)
                                  : PFW_COMPARE(a->first_chunk, b->first_chunk);
}

static bool continues(const pfw_stored_part *part, const pfw_stored_part *next)
{
    return part->series == next->series && part->flags == next->flags && !is_packed(part) &&
           part->cells.least == next->cells.least && part->cells.most == next->cells.most;
}

static void put_part(pfw_buffer *out, const pfw_stored_part *part)
{
    pfw_put_unsigned(out, part->series);
    pfw_put_unsigned(out, part->first_chunk);
    pfw_put_unsigned(out, part->last_chunk - part->first_chunk);
    pfw_put_unsigned(out, part->flags);
    if (part->flags & HAS_VALUES) {
        pfw_put_signed(out, part->cells.least);
        pfw_put_unsigned(out, (uint64_t)part->cells.most - (uint64_t)part->cells.least);
    }
    if (is_packed(part))
        pfw_put_unsigned(out, part->length);
}

pfw_status pfw_stored_parts_write(pfw_stored_parts *stored, pfw_derived_set *set,
                                  const pfw_run *run, pfw_extent_place place, unsigned output,
                                  pfw_error *error)
{
    pfw_stored_part *end = stored->parts.items + stored->parts.count;
    pfw_buffer values[2] = {0};
    pfw_status status = PFW_OK;

    qsort(stored->parts.items, stored->parts.count, sizeof *end, by_series_and_chunk);
    for (pfw_stored_part *part = stored->parts.items, *next; part < end; part = next) {
        for (next = part + 1; next < end && continues(part, next); next++)
            part->last_chunk = next->last_chunk;
        put_part(&values[DIRECTORY], part);
        if (part->length)
            pfw_buffer_add(&values[PACKED_CELLS],
                           (pfw_bytes){stored->packed.data + part->offset, part->length});
    }

    for (unsigned kind = 0; kind < PFW_COUNT_OF(values); kind++) {
        if (status == PFW_OK)
            status = pfw_buffer_status(&values[kind], error);
        if (status == PFW_OK && values[kind].length)
            status = pfw_derived_put(set, key_of(run, place, output, kind),
                                     pfw_buffer_bytes(&values[kind]), error);
        pfw_buffer_free(&values[kind]);
    }
    return status;
}

/* The packed cells are read when the first are needed, since the directory often does. */
typedef struct {
    pfw_stored_parts stored;
    pfw_extent_place place;
    pthread_mutex_t lock;
    bool is_loaded;
} open_extent;

static pfw_status fail_damaged(const open_extent *extent, pfw_error *error)
{
    return pfw_fail_extent(error, extent->place.extent, "derived column");
}

/* A column with a known count of texts has only those. */
static bool is_possible(const pfw_stored_column *self, const pfw_stored_part *part)
{
    pfw_bounds cells = part->cells;
    bool has_known_texts = self->base.texts && self->text_count != SIZE_MAX;

    if (!(part->flags & HAS_VALUES))
        return part->flags == HAS_MISSING || (part->flags == EQUALS_DUR && !has_known_texts);
    if (cells.least == PFW_MISSING || cells.least > cells.most || part->flags & EQUALS_DUR)
        return false;
    if (has_known_texts)
        return pfw_cell_is_text(cells.most) && pfw_text_number(cells.most) < self->text_count;
    return self->base.texts || pfw_cell_is_integer(cells.least);
}

/* Parts do not overlap, so a chunk's cells lie within the bounds of its summary. */
static bool comes_next(const pfw_stored_parts *stored, const pfw_stored_part *part)
{
    if (!stored->parts.count)
        return true;

    const pfw_stored_part *last = &stored->parts.items[stored->parts.count - 1];

    return part->series != last->series ? part->series > last->series
                                        : part->first_chunk > last->last_chunk;
}

static void get_part(pfw_wire *in, pfw_stored_part *part)
{
    part->series = (uint32_t)pfw_get_below(in, UINT32_MAX);
    part->first_chunk = (uint32_t)pfw_get_below(in, INT32_MAX);
    part->last_chunk = part->first_chunk + (uint32_t)pfw_get_below(in, INT32_MAX);
    part->flags = (unsigned)pfw_get_unsigned(in);
    part->cells = PFW_NO_BOUNDS;
    if (part->flags & HAS_VALUES) {
        part->cells.least = pfw_get_signed(in);
        part->cells.most = (int64_t)((uint64_t)part->cells.least + pfw_get_unsigned(in));
    }
    part->offset += part->length;
    part->length = is_packed(part) ? pfw_get_below(in, UINT32_MAX) : 0;
}

static pfw_status read_directory(const pfw_stored_column *self, open_extent *extent,
                                 pfw_error *error)
{
    pfw_stored_parts *stored = &extent->stored;
    pfw_stored_part part = {0};

    PFW_TRY(pfw_derived_get(self->set, key_of(self->run, extent->place, self->output, DIRECTORY),
                            &stored->packed, error));
    for (pfw_wire in = pfw_wire_over(pfw_buffer_bytes(&stored->packed)); in.left;) {
        get_part(&in, &part);
        if (in.failed || !is_possible(self, &part) || !comes_next(stored, &part))
            return fail_damaged(extent, error);
        if (!PFW_PUSH(stored->parts, part))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

static pfw_status open_stored(const pfw_derived_column *base, size_t trace, const pfw_head *head,
                              void **state, pfw_error *error)
{
    open_extent *extent = malloc(sizeof *extent);

    *state = extent;
    if (!extent)
        return pfw_fail_memory(error);
    *extent = (open_extent){.place = {trace, head->extent}, .lock = PTHREAD_MUTEX_INITIALIZER};
    return read_directory((const pfw_stored_column *)base, extent, error);
}

static void close_stored(void *state)
{
    pfw_stored_parts_free(&((open_extent *)state)->stored);
    free(state);
}

/* The place of the series' first part that does not end before the node. */
static size_t find_part(const pfw_stored_parts *stored, const pfw_derived_node *node)
{
    uint32_t series = node->summary->entry.series;
    size_t low = 0;

    for (size_t high = stored->parts.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const pfw_stored_part *part = &stored->parts.items[middle];

        if (part->series < series ||
            (part->series == series && part->last_chunk < node->first_chunk))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_in_node(const pfw_stored_parts *stored, size_t at, const pfw_derived_node *node)
{
    return at < stored->parts.count &&
           stored->parts.items[at].series == node->summary->entry.series &&
           stored->parts.items[at].first_chunk < node->first_chunk + node->chunks;
}

/* A table holds only numbers, or only texts. */
static pfw_bounds bound_table(const pfw_cell *table, pfw_bounds stored)
{
    pfw_bounds cells = PFW_NO_BOUNDS;

    if (stored.most - stored.least > MOST_TABLE_STEPS)
        return pfw_cell_is_text(*table) ? (pfw_bounds){PFW_FIRST_TEXT, PFW_LEAST_INTEGER - 1}
                                        : (pfw_bounds){PFW_LEAST_INTEGER, INT64_MAX};
    for (pfw_cell cell = stored.least; cell <= stored.most; cell++)
        pfw_bounds_add(&cells,
                       (pfw_bounds){table[pfw_text_number(cell)], table[pfw_text_number(cell)]});
    return cells;
}

static void describe(const pfw_stored_column *self, pfw_bounds cells, pfw_column_summary *summary)
{
    if (pfw_cell_is_integer(cells.most)) {
        summary->flags |= PFW_COLUMN_HAS_NUMBERS;
        summary->numbers = (pfw_bounds){PFW_MAX(cells.least, PFW_LEAST_INTEGER), cells.most};
    }
    if (pfw_cell_is_integer(cells.least))
        return;

    summary->flags |= PFW_COLUMN_HAS_TEXTS | PFW_COLUMN_HAS_WORDS;
    summary->texts = (pfw_bounds){cells.least - PFW_FIRST_TEXT,
                                  PFW_MIN(cells.most, PFW_LEAST_INTEGER - 1) - PFW_FIRST_TEXT};
    if (self->may_spell_numbers) {
        summary->flags |= PFW_COLUMN_HAS_FRACTIONS;
        summary->numbers = (pfw_bounds){INT64_MIN, INT64_MAX};
    }
}

static bool summarise(const pfw_derived_column *base, const void *state,
                      const pfw_derived_node *node, pfw_column_summary *summary)
{
    const pfw_stored_column *self = (const pfw_stored_column *)base;
    const pfw_stored_parts *stored = &((const open_extent *)state)->stored;
    const pfw_column_summary *dur = pfw_summary_column(node->summary, PFW_COLUMN_DUR);
    pfw_bounds cells = PFW_NO_BOUNDS;
    unsigned flags = 0;

    for (size_t at = find_part(stored, node); is_in_node(stored, at, node); at++) {
        flags |= stored->parts.items[at].flags;
        pfw_bounds_add(&cells, stored->parts.items[at].cells);
    }
    if (flags == EQUALS_DUR && dur)
        *summary = *dur;
    if (!(flags & HAS_VALUES))
        return flags == EQUALS_DUR && dur;

    if (self->table)
        cells = bound_table(self->table, cells);
    if (flags & EQUALS_DUR)
        pfw_bounds_add(&cells, node->summary->entry.dur);
    *summary = pfw_derived_summary(flags & HAS_MISSING);
    describe(self, cells, summary);
    return true;
}

static pfw_status load_packed(const pfw_stored_column *self, open_extent *extent, pfw_error *error)
{
    pfw_status status = PFW_OK;

    if (__atomic_load_n(&extent->is_loaded, __ATOMIC_ACQUIRE))
        return PFW_OK;
    pthread_mutex_lock(&extent->lock);
    if (!extent->is_loaded)
        status =
            pfw_derived_get(self->set, key_of(self->run, extent->place, self->output, PACKED_CELLS),
                            &extent->stored.packed, error);
    __atomic_store_n(&extent->is_loaded, status == PFW_OK, __ATOMIC_RELEASE);
    pthread_mutex_unlock(&extent->lock);
    return status;
}

static pfw_status unpack(const pfw_stored_column *self, open_extent *extent,
                         const pfw_stored_part *part, const pfw_derived_rows *rows, pfw_cell *cells,
                         pfw_error *error)
{
    const pfw_buffer *packed = &extent->stored.packed;
    pfw_bounds range = {part->cells.least - (part->flags & HAS_MISSING), part->cells.most};

    PFW_TRY(load_packed(self, extent, error));
    if (part->offset + part->length > packed->length)
        return fail_damaged(extent, error);

    pfw_wire in = pfw_wire_over((pfw_bytes){packed->data + part->offset, part->length});
    pfw_get_packed(rows->kernels, &in, cells, rows->count);
    if (in.failed || !rows->kernels->are_within(cells, rows->count, range))
        return fail_damaged(extent, error);
    for (size_t row = 0, count = part->flags & HAS_MISSING ? rows->count : 0; row < count; row++)
        cells[row] = cells[row] == range.least ? PFW_MISSING : cells[row];
    return PFW_OK;
}

static pfw_status read_stored(const pfw_derived_column *base, void *state,
                              const pfw_derived_rows *rows, pfw_cell *cells, pfw_error *error)
{
    const pfw_stored_column *self = (const pfw_stored_column *)base;
    open_extent *extent = state;
    const pfw_stored_part *part =
        &extent->stored.parts.items[find_part(&extent->stored, &rows->node)];

    if (is_packed(part))
        PFW_TRY(unpack(self, extent, part, rows, cells, error));
    for (size_t row = 0; !is_packed(part) && row < rows->count; row++)
        cells[row] = part->cells.least;
    for (size_t row = 0, count = self->table ? rows->count : 0; row < count; row++)
        cells[row] =
            cells[row] == PFW_MISSING ? PFW_MISSING : self->table[pfw_text_number(cells[row])];
    return PFW_OK;
}

const pfw_derived_methods PFW_STORED_COLUMN_METHODS = {open_stored, close_stored, summarise,
                                                       read_stored};
