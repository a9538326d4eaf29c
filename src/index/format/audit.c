/* Walks an extent, to check its pieces and add up their sizes. */
#include "index/format/audit.h"
#include "index/format/head.h"
#include "index/format/summary.h"
#include "index/format/text_pages.h"

typedef struct {
    pfw_head head;
    bool is_quick;
    pfw_index_state *state;
    pfw_buffer scratch;
    pfw_arena storage;
    uint64_t shared_bytes; /* of column pieces, which several columns may refer to */
} auditor;

static pfw_status audit_piece(auditor *audit, pfw_piece piece, uint64_t *total, pfw_error *error)
{
    *total += piece.length;
    return audit->is_quick ? PFW_OK
                           : pfw_piece_read(audit->head.extent, piece, &audit->scratch, error);
}

static pfw_status audit_list(auditor *audit, pfw_bytes bytes, unsigned depth, pfw_error *error);

static pfw_status audit_series(auditor *audit, const pfw_stored_series *stored, uint64_t *total,
                               pfw_error *error)
{
    unsigned flags = audit->head.series.items[stored->series].flags;
    pfw_series_summary summary;

    pfw_arena_clear(&audit->storage);
    PFW_TRY(pfw_extent_explain(
        audit->head.extent,
        pfw_series_summary_get(&summary, stored, flags, UINT32_MAX, &audit->storage), "summary",
        error));
    for (size_t at = 0; at < summary.column_count; at++) {
        const pfw_column_summary *column = &summary.columns[at];

        if (column->flags & PFW_COLUMN_IS_STORED)
            PFW_TRY(audit_piece(audit, column->values.piece, total, error));
        if (column->flags & PFW_COLUMN_IS_MAPPED)
            PFW_TRY(audit_piece(audit, column->map.piece, total, error));
    }
    return PFW_OK;
}

static pfw_status audit_summary(auditor *audit, const pfw_node *node, pfw_error *error)
{
    uint64_t *total = node->chunks == 1 ? &audit->shared_bytes : &audit->state->sketch_bytes;
    pfw_wire in = pfw_wire_over(node->summary);

    for (pfw_stored_series next; pfw_stored_series_next(&in, audit->head.series.count, &next);)
        PFW_TRY(audit_series(audit, &next, total, error));
    return in.failed ? pfw_fail_extent(error, audit->head.extent, "summary") : PFW_OK;
}

static pfw_status audit_node(auditor *audit, const pfw_node *node, unsigned depth, pfw_error *error)
{
    if (!audit->is_quick || node->chunks > 1)
        PFW_TRY(audit_summary(audit, node, error));
    PFW_TRY(audit_piece(audit, node->order, &audit->shared_bytes, error));
    PFW_TRY(audit_piece(audit, node->window, &audit->state->window_bytes, error));
    if (node->chunks == 1)
        return PFW_OK;

    pfw_buffer children = {0};
    pfw_status status = pfw_piece_read(audit->head.extent, node->children, &children, error);
    if (status == PFW_OK)
        status = audit_list(audit, pfw_buffer_bytes(&children), depth + 1, error);
    pfw_buffer_free(&children);
    return status;
}

static pfw_status audit_list(auditor *audit, pfw_bytes bytes, unsigned depth, pfw_error *error)
{
    pfw_node_list list = pfw_node_list_over(bytes);

    audit->state->summary_bytes += bytes.length;
    PFW_TRY(audit_piece(audit, list.blooms, &audit->state->bloom_bytes, error));

    while (list.nodes.left) {
        pfw_node node = {0};

        pfw_node_get(&list.nodes, &node);
        if (list.nodes.failed || depth == PFW_TREE_DEPTH)
            return pfw_fail_extent(error, audit->head.extent, "node");
        PFW_TRY(audit_node(audit, &node, depth, error));
    }
    return PFW_OK;
}

static pfw_status audit_texts(auditor *audit, const pfw_key *key, pfw_error *error)
{
    pfw_text_pages texts = {audit->head.extent, key->texts, key->text_count, &audit->storage, NULL};

    pfw_arena_clear(&audit->storage);
    PFW_TRY(pfw_text_pages_list(&texts, error));
    for (size_t page = 0; page * PFW_PAGE_TEXTS < texts.count; page++)
        PFW_TRY(audit_piece(audit, texts.pages[page].piece, &audit->shared_bytes, error));
    return PFW_OK;
}

static uint64_t all_but_columns(const pfw_index_state *state)
{
    return state->name_bytes + state->window_bytes + state->summary_bytes + state->bloom_bytes +
           state->sketch_bytes;
}

static pfw_status audit_all(auditor *audit, const pfw_extent *extent, pfw_error *error)
{
    pfw_index_state *state = audit->state;
    uint64_t before = all_but_columns(state);

    PFW_TRY(pfw_head_read(&audit->head, extent, error));
    state->name_bytes += extent->head_length - audit->head.root.length;

    for (pfw_extent_table table = 0; table < PFW_TABLE_COUNT; table++) {
        uint64_t *total = table == PFW_TABLE_RESUME ? &state->window_bytes : &state->name_bytes;

        PFW_TRY(audit_piece(audit, audit->head.tables[table], total, error));
    }
    for (size_t at = 0; !audit->is_quick && at < audit->head.keys.count; at++)
        PFW_TRY(audit_texts(audit, &audit->head.keys.items[at], error));
    PFW_TRY(audit_list(audit, audit->head.root, 0, error));
    state->column_bytes += extent->length - (all_but_columns(state) - before);
    return PFW_OK;
}

pfw_status pfw_extent_audit(const pfw_extent *extent, bool is_quick, pfw_index_state *state,
                            pfw_error *error)
{
    auditor audit = {.is_quick = is_quick, .state = state};
    pfw_status status = audit_all(&audit, extent, error);

    pfw_head_free(&audit.head);
    pfw_buffer_free(&audit.scratch);
    pfw_arena_free(&audit.storage);
    return status;
}
