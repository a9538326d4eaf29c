/* Where time goes, by the path of calls that leads to it. */
#include "report/tree.h"

#include "base/sort.h"
#include "base/table.h"
#include "base/texts.h"
#include "report/call_tree.h"
#include "report/kinds.h"

/* A path's text is its whole ancestry, so a deep tree of long names could fill any memory. */
static const size_t MOST_PATH_BYTES = (size_t)1 << 30;

static const pfw_column COLUMNS[] = {
    {.name = "path", .type = PFW_TYPE_TEXT},      {.name = "count", .type = PFW_TYPE_COUNT},
    {.name = "total", .type = PFW_TYPE_DURATION}, {.name = "self", .type = PFW_TYPE_DURATION},
    {.name = "bytes", .type = PFW_TYPE_BYTES},
};

typedef struct {
    pfw_reporter *reporter;
    const pfw_tree_node *nodes;
    uint32_t *first_child;
    uint32_t *next_sibling;
    pfw_table *table;
    pfw_buffer path;
    size_t path_bytes;
} listing;

pfw_bytes pfw_tree_name(const pfw_table *tree, size_t row, size_t *depth)
{
    pfw_bytes name = pfw_texts_get(tree->texts, pfw_cell_at(tree, PFW_TREE_PATH, row));

    *depth = 0;
    for (const char *end; (end = memchr(name.data, ';', name.length)); ++*depth)
        name = pfw_bytes_after(name, (size_t)(end - name.data) + 1);
    return name;
}

static bool add_indented(pfw_table *outline, const pfw_table *tree, size_t row, pfw_buffer *text)
{
    size_t depth;
    pfw_bytes name = pfw_tree_name(tree, row, &depth);

    text->length = 0;
    pfw_buffer_format(text, "%*s", (int)(2 * depth), "");
    pfw_buffer_add(text, name);

    const pfw_cell cells[] = {
        pfw_texts_add(tree->texts, pfw_buffer_bytes(text)), pfw_cell_at(tree, PFW_TREE_COUNT, row),
        pfw_cell_at(tree, PFW_TREE_TOTAL, row), pfw_cell_at(tree, PFW_TREE_SELF, row),
        pfw_cell_at(tree, PFW_TREE_BYTES, row)};

    return !text->failed && cells[0] != PFW_MISSING && pfw_table_add_row(outline, cells);
}

pfw_table *pfw_tree_outline(const pfw_table *tree, size_t most)
{
    pfw_table *outline = pfw_table_open(tree->texts, tree->columns, tree->column_count);
    pfw_pair *rows = calloc(tree->row_count + 1, sizeof *rows);
    size_t count = PFW_MIN(most, tree->row_count);
    pfw_buffer text = {0};

    for (size_t row = 0; rows && row < tree->row_count; row++) {
        pfw_cell total_ns = pfw_cell_at(tree, PFW_TREE_TOTAL, row);

        rows[row].key = pfw_cell_is_integer(total_ns) ? -total_ns : INT64_MIN;
        rows[row].value = (int64_t)row;
    }

    bool done = outline && rows && pfw_sort_pairs(rows, tree->row_count);

    for (size_t at = 0; done && at < count; at++)
        rows[at].key = rows[at].value;
    done = done && pfw_sort_pairs(rows, count);
    for (size_t at = 0; done && at < count; at++)
        done = add_indented(outline, tree, (size_t)rows[at].key, &text);

    free(rows);
    pfw_buffer_free(&text);
    if (!done)
        pfw_table_close(outline);
    return done ? outline : NULL;
}

/* Largest first; of two equal ones the outer, so that a parent is before its child; then by their
 * names from the innermost out, since threads number stacks in any order. */
static int compare_nodes(const void *left, const void *right, void *context)
{
    const listing *list = context;
    const pfw_tree_node *a = &list->nodes[*(const uint32_t *)left];
    const pfw_tree_node *b = &list->nodes[*(const uint32_t *)right];

    if (a->total_ns != b->total_ns)
        return a->total_ns > b->total_ns ? -1 : 1;
    if (a->depth != b->depth)
        return PFW_COMPARE(a->depth, b->depth);
    for (; a != b; a = &list->nodes[a->parent], b = &list->nodes[b->parent]) {
        if (a->name != b->name)
            return pfw_bytes_compare(pfw_texts_get(list->reporter->texts, a->name),
                                     pfw_texts_get(list->reporter->texts, b->name));
    }
    return 0;
}

static bool link_children(listing *list, size_t count)
{
    uint32_t *order = pfw_arena_array(&list->reporter->scratch, count, 3 * sizeof *order);
    uint64_t limit = list->reporter->options->limit;

    if (!order)
        return false;
    list->first_child = order + count;
    list->next_sibling = order + 2 * count;
    for (uint32_t node = 0; node < count; node++)
        order[node] = node;
    qsort_r(order + 1, count - 1, sizeof *order, compare_nodes, list);

    for (size_t at = limit ? PFW_MIN(limit, count - 1) : count - 1; at > 0; at--) {
        uint32_t *first = &list->first_child[list->nodes[order[at]].parent];

        list->next_sibling[order[at]] = *first;
        *first = order[at];
    }
    return true;
}

static void list_children(listing *list, uint32_t parent)
{
    pfw_reporter *reporter = list->reporter;
    size_t length = list->path.length;

    for (uint32_t id = list->first_child[parent]; id && list->path_bytes <= MOST_PATH_BYTES;
         id = list->next_sibling[id]) {
        const pfw_tree_node *node = &list->nodes[id];
        pfw_bytes name = pfw_texts_get(reporter->texts, node->name);

        list->path.length = length;
        if (parent)
            pfw_buffer_add_byte(&list->path, ';');
        pfw_buffer_add(&list->path, name);

        pfw_cell path = pfw_texts_add(reporter->texts, pfw_buffer_bytes(&list->path));

        reporter->failed |= list->path.failed || path == PFW_MISSING;
        list->path_bytes += list->path.length;
        pfw_reporter_row(reporter, list->table,
                         (pfw_cell[]){path, pfw_reporter_number(reporter, node->count),
                                      pfw_reporter_number(reporter, node->total_ns),
                                      pfw_reporter_number(reporter, node->self_ns),
                                      node->has_bytes ? pfw_reporter_number(reporter, node->bytes)
                                                      : PFW_MISSING});
        if (reporter->options->for_people)
            list->path.length -= PFW_MIN(name.length, list->path.length);
        list_children(list, id);
    }
}

static pfw_status write_tree(pfw_reporter *reporter, const char *table, const pfw_tree *tree,
                             pfw_error *error)
{
    const char *callers = reporter->options->callers;
    const pfw_section_spec spec = {
        table,
        callers
            ? pfw_reporter_format(reporter, "Time in %s by its callers, innermost first", callers)
        : tree->is_of_gpu_work ? "GPU time by the calls that launched it"
                               : "Time by call path, over all threads",
        PFW_COLUMNS(COLUMNS),
        .shown = 60,
        .bar = "total",
        .chart = PFW_CHART_FLAME,
        .hides_empty = true,
        .is_extra = strcmp(table, "tree") != 0};
    listing list = {reporter, tree->nodes.items, .table = pfw_reporter_section(reporter, spec)};

    if (!link_children(&list, tree->nodes.count))
        return pfw_fail_memory(error);
    list_children(&list, 0);
    pfw_buffer_free(&list.path);
    if (list.path_bytes > MOST_PATH_BYTES)
        return pfw_fail(error, PFW_BAD_INPUT,
                        "the tree's paths take over 1 GiB; select fewer events");

    if (tree->too_deep)
        pfw_reporter_note(reporter, PFW_NOTE_WARNING,
                          "%s events are over %d deep, and count as their ancestor's own time",
                          pfw_human_count((int64_t)tree->too_deep).text, PFW_MAX_DEPTH);
    return PFW_OK;
}

static void add_note(pfw_reporter *reporter, const pfw_tree *tree)
{
    const char *callers = reporter->options->callers;
    bool has_bytes = false;

    for (size_t at = 0; at < tree->nodes.count; at++)
        has_bytes |= tree->nodes.items[at].has_bytes;
    if (tree->nodes.count > 1 && callers)
        pfw_reporter_note(reporter, PFW_NOTE_METHOD,
                          "Each row has the calls that came by its path. Self is the time of those "
                          "with no further caller.");
    else if (tree->nodes.count > 1)
        pfw_reporter_note(reporter, PFW_NOTE_METHOD,
                          "Self is the time that no nested event covers.%s",
                          has_bytes ? " Bytes include those of nested calls." : "");
    else if (callers && reporter->totals->row_count > 0 && !reporter->left_out)
        pfw_reporter_note(reporter, PFW_NOTE_WARNING,
                          "no selected event with a duration is named %s%s", callers,
                          pfw_reporter_suggest(reporter, callers));
    else if (reporter->totals->row_count > 0 && !reporter->left_out)
        pfw_reporter_note(reporter, PFW_NOTE_WARNING,
                          "no selected event has a duration, so none nest");
}

static pfw_status build_callers(pfw_reporter *reporter, pfw_tree *tree, pfw_error *error)
{
    pfw_selection *named;

    PFW_TRY(pfw_selection_narrow(reporter->options->selection, &named, error));

    pfw_status status = pfw_selection_add(named, "name", reporter->options->callers, error);

    if (status == PFW_OK)
        status = pfw_tree_build(reporter, named, PFW_TREE_OF_CALLERS, tree, error);
    pfw_selection_close(named);
    return status;
}

static pfw_status make_tree(pfw_reporter *reporter, pfw_error *error)
{
    const pfw_report_options *options = reporter->options;
    pfw_tree gpu_tree = {0};
    pfw_tree tree = {.gpu_tree = &gpu_tree};
    pfw_status status = options->callers ? build_callers(reporter, &tree, error)
                                         : pfw_tree_build(reporter, options->selection,
                                                          PFW_TREE_OF_CALLEES, &tree, error);

    if (status == PFW_OK)
        status = write_tree(reporter, "tree", &tree, error);
    if (status == PFW_OK && tree.leaves_out_gpu_work)
        status = write_tree(reporter, "gpu_tree", &gpu_tree, error);
    if (status == PFW_OK)
        add_note(reporter, &tree);
    free(tree.nodes.items);
    free(gpu_tree.nodes.items);
    return status;
}

static const pfw_report_option OPTIONS[] = {
    {"callers", "NAME", PFW_REPORT_TEXT, PFW_REPORT_MEMBER(callers),
     "who calls these, innermost first"},
    {0},
};

const pfw_report_kind PFW_TREE_REPORT = {
    .heading = "How calls nest",
    .make = make_tree,
    .example = "run/ --rank 1 -o flame.svg",
    .options = OPTIONS,
    .applies_to = PFW_WITH_DURATIONS,
};
