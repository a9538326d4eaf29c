/* Decides what becomes of each part of a node, for the planner and again for a chunk's reader. */
#ifndef PFW_SCAN_PRUNER_H
#define PFW_SCAN_PRUNER_H

#include "scan/truth_bounds.h"

/* What all the threads of a scan share. */
typedef struct {
    pfw_run *run;
    pfw_filter filter;
    const pfw_consumer *consumer;
    unsigned consumer_fields;
    pfw_text_list pool;
} pfw_inquiry;

typedef enum {
    PFW_FATE_SKIP,
    PFW_FATE_LEFT_OUT, /* aggregated rows that cannot answer the filter */
    PFW_FATE_WHOLE,
    PFW_FATE_ALL_ROWS,
    PFW_FATE_TEST_ROWS,
} pfw_fate;

/* One for each thread. Empty when zeroed, but for the question. */
typedef struct {
    const pfw_inquiry *question;
    unsigned worker;
    pfw_query_stats stats;
    pfw_memo memo;
    pfw_codec codec;

    /* Of the node in hand. */
    pfw_extent_view *view;
    const pfw_node *node;
    pfw_summary summary;
    PFW_ARRAY(pfw_part) parts;
    PFW_ARRAY(unsigned char) fates;
    unsigned fate_bits; /* one for each fate that occurs */
    int64_t promise;

    pfw_buffer sketches;
    PFW_ARRAY(pfw_sketch_bin) bins;
} pfw_judge;

#define PFW_FATE_BIT(fate) (1U << (fate))

void pfw_judge_free(pfw_judge *judge);

/* Takes a node in hand. It must last until the next. */
PFW_MUST_USE pfw_status pfw_judge_load(pfw_judge *judge, pfw_extent_view *view,
                                       const pfw_node *node, pfw_error *error);

/* Sets the fates, and says whether any needs rows. The bloom filter may be empty. */
bool pfw_judge_decide(pfw_judge *judge, pfw_bytes bloom);

/* Whether some part whose rows are needed has this flag. */
bool pfw_judge_any_in_play(const pfw_judge *judge, unsigned flag);

/* Carries out the fates that need no rows. */
PFW_MUST_USE pfw_status pfw_judge_settle(pfw_judge *judge, pfw_error *error);

pfw_evidence pfw_judge_evidence(pfw_judge *judge, size_t part);

/* As pfw_piece_read, in the extent in hand, and counted. */
PFW_MUST_USE pfw_status pfw_judge_read(pfw_judge *judge, pfw_piece piece, pfw_buffer *into,
                                       pfw_error *error);

#endif
