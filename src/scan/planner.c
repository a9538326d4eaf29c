#include "scan/planner.h"

typedef struct {
    pfw_judge *judge;
    pfw_extent_plan *plan;
    uint64_t next_chunk;
    pfw_outcome *root_outcome;
} walk;

/* A list of nodes on the way down. Its blooms are read when the first is needed. */
typedef struct {
    pfw_node_list list;
    unsigned depth;
    pfw_buffer blooms;
    uint64_t bloom_offset; /* of the node in hand */
} siblings;

void pfw_outcome_count(pfw_plan_level *level, pfw_outcome outcome, uint64_t nodes)
{
    level->skipped_by_summary += outcome == PFW_OUTCOME_BY_SUMMARY ? nodes : 0;
    level->skipped_by_bloom += outcome == PFW_OUTCOME_BY_BLOOM ? nodes : 0;
    level->whole += outcome == PFW_OUTCOME_WHOLE ? nodes : 0;
}

void pfw_extent_plan_free(pfw_extent_plan *plan)
{
    pfw_extent_view_close(&plan->view);
    free(plan->tasks.items);
    *plan = (pfw_extent_plan){0};
}

static pfw_status bloom_of(pfw_judge *judge, siblings *among, pfw_bytes *bloom, pfw_error *error)
{
    uint64_t length = judge->node->bloom_length;

    if (!among->blooms.length)
        PFW_TRY(pfw_judge_read(judge, among->list.blooms, &among->blooms, error));
    if (among->bloom_offset + length > among->blooms.length)
        return pfw_fail_extent(error, judge->view->head.extent, "bloom filter");
    *bloom = (pfw_bytes){among->blooms.data + among->bloom_offset, length};
    return PFW_OK;
}

/* Judges the node in hand, reading more only while that could still spare its rows. */
static pfw_status weigh(pfw_judge *judge, siblings *among, pfw_outcome *outcome, pfw_error *error)
{
    const pfw_filter *filter = &judge->question->filter;
    unsigned in_blooms = PFW_FIELD_BIT(PFW_FIELD_FILE) | PFW_FIELD_BIT(PFW_FIELD_ARGUMENT);
    pfw_bytes bloom = {0};
    bool needs_rows = pfw_judge_decide(judge, bloom);

    if (needs_rows && filter->fields & PFW_FIELD_BIT(PFW_FIELD_FILE) && !judge->view->files) {
        PFW_TRY(
            pfw_extent_view_load_files(judge->view, filter, &judge->codec, &judge->memo, error));
        needs_rows = pfw_judge_decide(judge, bloom);
    }
    if (filter->fields & in_blooms && judge->fate_bits & PFW_FATE_BIT(PFW_FATE_TEST_ROWS) &&
        judge->node->bloom_length) {
        PFW_TRY(bloom_of(judge, among, &bloom, error));
        needs_rows = pfw_judge_decide(judge, bloom);
    }

    if (needs_rows)
        *outcome = PFW_OUTCOME_OPENED;
    else if (judge->fate_bits & PFW_FATE_BIT(PFW_FATE_WHOLE))
        *outcome = PFW_OUTCOME_WHOLE;
    else
        *outcome = bloom.length ? PFW_OUTCOME_BY_BLOOM : PFW_OUTCOME_BY_SUMMARY;
    return PFW_OK;
}

static pfw_status add_task(walk *way, const pfw_node *node, pfw_error *error)
{
    pfw_extent_view *view = &way->plan->view;
    pfw_chunk_task task = {view, *node, way->next_chunk++, way->judge->promise};

    task.node.summary.data = pfw_arena_copy(&view->storage, node->summary);
    return task.node.summary.data && PFW_PUSH(way->plan->tasks, task) ? PFW_OK
                                                                      : pfw_fail_memory(error);
}

static pfw_status visit_list(walk *way, pfw_bytes bytes, unsigned depth, pfw_error *error);

static pfw_status visit_node(walk *way, siblings *among, const pfw_node *node, pfw_error *error)
{
    pfw_judge *judge = way->judge;
    pfw_outcome outcome;

    PFW_TRY(pfw_judge_load(judge, &way->plan->view, node, error));
    PFW_TRY(weigh(judge, among, &outcome, error));
    if (among->depth == 0)
        *way->root_outcome = outcome;

    if (outcome != PFW_OUTCOME_OPENED) {
        pfw_outcome_count(&judge->stats.chunks, outcome, node->chunks);
        way->next_chunk += node->chunks;
        return pfw_judge_settle(judge, error);
    }
    if (node->chunks == 1)
        return add_task(way, node, error);

    pfw_buffer children = {0};
    pfw_status status = pfw_judge_read(judge, node->children, &children, error);
    if (status == PFW_OK)
        status = visit_list(way, pfw_buffer_bytes(&children), among->depth + 1, error);
    pfw_buffer_free(&children);
    return status;
}

static pfw_status visit_list(walk *way, pfw_bytes bytes, unsigned depth, pfw_error *error)
{
    siblings among = {.list = pfw_node_list_over(bytes), .depth = depth};
    pfw_status status = PFW_OK;

    while (status == PFW_OK && among.list.nodes.left) {
        pfw_node node;

        pfw_node_get(&among.list.nodes, &node);
        if (among.list.nodes.failed || depth == PFW_TREE_DEPTH)
            status = pfw_fail_extent(error, way->plan->view.head.extent, "node");
        else
            status = visit_node(way, &among, &node, error);
        among.bloom_offset += node.bloom_length;
    }
    pfw_buffer_free(&among.blooms);
    return status;
}

static pfw_status open_view(pfw_judge *judge, const pfw_candidate *candidate, pfw_extent_view *view,
                            pfw_error *error)
{
    const pfw_inquiry *question = judge->question;

    judge->stats.index_bytes_read += candidate->extent->head_length;
    return pfw_extent_view_open(view, question->run, candidate->trace, candidate->extent,
                                question->consumer_fields | question->filter.fields,
                                &question->filter, error);
}

pfw_status pfw_plan_extent(pfw_judge *judge, pfw_candidate *candidate, pfw_extent_plan *plan,
                           pfw_error *error)
{
    const pfw_inquiry *question = judge->question;
    const pfw_consumer *consumer = question->consumer;
    walk way = {judge, plan, candidate->first_chunk, &candidate->outcome};

    PFW_TRY(open_view(judge, candidate, &plan->view, error));
    PFW_TRY(visit_list(&way, plan->view.head.root, 0, error));
    if (!plan->tasks.count) {
        pfw_extent_plan_free(plan);
        return PFW_OK;
    }

    /* Where every chunk will need the files, no thread should have to wait for them. */
    if (question->consumer_fields & PFW_FIELD_BIT(PFW_FIELD_FILE) && !consumer->is_ordered &&
        !consumer->priority)
        return pfw_extent_view_load_files(&plan->view, &question->filter, &judge->codec,
                                          &judge->memo, error);
    return PFW_OK;
}

static pfw_status weigh_root(pfw_judge *judge, pfw_extent_view *view, pfw_error *error)
{
    pfw_node_list list = pfw_node_list_over(view->head.root);
    pfw_node root;

    pfw_node_get(&list.nodes, &root);
    PFW_TRY(pfw_judge_load(judge, view, &root, error));
    pfw_judge_decide(judge, (pfw_bytes){0});
    return PFW_OK;
}

pfw_status pfw_plan_promise(pfw_judge *judge, pfw_candidate *candidate, pfw_error *error)
{
    pfw_extent_view view;
    pfw_status status = open_view(judge, candidate, &view, error);

    if (status == PFW_OK)
        status = weigh_root(judge, &view, error);
    candidate->promise = judge->promise;
    pfw_extent_view_close(&view);
    return status;
}
