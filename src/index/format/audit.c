/* Walks an extent, to check its pieces and add up their sizes. */
#include "index/format/audit.h"
#include "index/format/head.h"

typedef struct {
    pfw_head head;
    bool is_quick;
    pfw_index_state *state;
    pfw_buffer scratch;
} auditor;

static pfw_status audit_piece(auditor *audit, pfw_piece piece, uint64_t *total, pfw_error *error)
{
    *total += piece.length;
    return audit->is_quick ? PFW_OK
                           : pfw_piece_read(audit->head.extent, piece, &audit->scratch, error);
}

static pfw_status audit_list(auditor *audit, pfw_bytes bytes, unsigned depth, pfw_error *error);

static pfw_status audit_node(auditor *audit, const pfw_node *node, unsigned depth, pfw_error *error)
{
    PFW_TRY(audit_piece(audit, node->columns, &audit->state->column_bytes, error));
    PFW_TRY(audit_piece(audit, node->lanes, &audit->state->column_bytes, error));
    PFW_TRY(audit_piece(audit, node->window, &audit->state->window_bytes, error));
    PFW_TRY(audit_piece(audit, node->sketches, &audit->state->sketch_bytes, error));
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
        pfw_node node;

        pfw_node_get(&list.nodes, &node);
        if (list.nodes.failed || depth == PFW_TREE_DEPTH)
            return pfw_fail_extent(error, audit->head.extent, "node");
        PFW_TRY(audit_node(audit, &node, depth, error));
    }
    return PFW_OK;
}

static pfw_status audit_all(auditor *audit, const pfw_extent *extent, pfw_error *error)
{
    pfw_index_state *state = audit->state;

    PFW_TRY(pfw_head_read(&audit->head, extent, error));
    state->name_bytes += extent->head_length - audit->head.root.length;

    for (pfw_extent_table table = 0; table < PFW_TABLE_COUNT; table++) {
        uint64_t *total = table == PFW_TABLE_RESUME ? &state->window_bytes : &state->name_bytes;

        PFW_TRY(audit_piece(audit, audit->head.tables[table], total, error));
    }
    return audit_list(audit, audit->head.root, 0, error);
}

pfw_status pfw_extent_audit(const pfw_extent *extent, bool is_quick, pfw_index_state *state,
                            pfw_error *error)
{
    auditor audit = {.is_quick = is_quick, .state = state};
    pfw_status status = audit_all(&audit, extent, error);

    pfw_head_free(&audit.head);
    pfw_buffer_free(&audit.scratch);
    return status;
}
