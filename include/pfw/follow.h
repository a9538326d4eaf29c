/* Following a run while its job writes it. See FOLLOWING in pfw-query(1) for what is exact.
 *
 *     status = pfw_follower_open(run, plan, (pfw_follow_times){0}, &follower, &error);
 *     while (status == PFW_OK && (status = pfw_follower_next(follower, &update, &error)) == PFW_OK)
 *         if (update.rows)
 *             use(update.rows);
 *     pfw_follower_close(follower);
 *
 * Rewritten, removed and empty traces, late events and names that never came are told to the
 * notice of the run's options. */
#ifndef PFW_FOLLOW_H
#define PFW_FOLLOW_H

#include "pfw/plan.h"

/* Takes in what the traces have gained, with one stat a trace and a read of the new bytes, and
 * checks some old bytes at a bounded rate. The origin stays as it is once it is known. Nothing is
 * stored: the index of the new bytes is temporary. Cells stay valid. Not with no_refresh. */
PFW_API PFW_MUST_USE pfw_status pfw_run_refresh(pfw_run *run, bool *has_changed, pfw_error *error);

typedef enum {
    PFW_FOLLOW_EVENTS,  /* each selected event comes once */
    PFW_FOLLOW_BUCKETS, /* each bucket comes when it is complete, and later its late events */
    PFW_FOLLOW_WHOLE,   /* the whole answer comes again when the run has changed */
} pfw_follow_mode;

/* For a plan that is free of mistakes. Other groups, and sorted events, are followed whole. */
PFW_API pfw_follow_mode pfw_follow_mode_of(const pfw_plan *plan);

/* As pfw_plan_check. Events and buckets are given for good, so it also refuses the fields that
 * depend on events yet to be written, such as parent and epoch. */
PFW_API PFW_MUST_USE pfw_status pfw_follow_check(const pfw_plan *plan, pfw_error *error);

typedef struct pfw_follower pfw_follower;

/* Each is 0, or at least 1 ms. */
typedef struct {
    int64_t interval_ns; /* from one poll to the next; 0 stands for 250 ms */
    int64_t wait_ns;     /* for a silent process or an undeclared name; 0 stands for 10 s */
} pfw_follow_times;

/* The run and the plan must outlive the follower. Until it is closed, only describe the run and
 * list its problems. With a NULL plan it only refreshes, and the run may be asked anything between
 * its calls. */
PFW_API PFW_MUST_USE pfw_status pfw_follower_open(pfw_run *run, const pfw_plan *plan,
                                                  pfw_follow_times times, pfw_follower **follower,
                                                  pfw_error *error);

typedef struct {
    /* NULL if there is nothing new. It has a pool of its own, and is valid until the next call.
     * The first update has a table even if that has no rows. */
    const pfw_table *rows;
    bool is_due; /* with a NULL plan: the run has changed */
    uint64_t processes;
    uint64_t ended_processes;
    uint64_t left_out; /* these two as in pfw_query_stats, of these rows */
    uint64_t estimated;
} pfw_follow_update;

/* Sleeps at most a quarter of a second, and polls if that is due. PFW_END once every process has
 * ended, or the plan's limit is reached, and all has been given. */
PFW_API PFW_MUST_USE pfw_status pfw_follower_next(pfw_follower *follower, pfw_follow_update *update,
                                                  pfw_error *error);

/* For a caller with a NULL plan, who has just answered and began to at this time by
 * CLOCK_MONOTONIC: when to answer again at the earliest, so that answers take at most a fifth of
 * the time. */
PFW_API int64_t pfw_follow_due_ns(int64_t began_ns);

/* The next calls give what is still held, and then PFW_END. Amid the events that were there at the
 * start, it just ends. */
PFW_API void pfw_follower_stop(pfw_follower *follower);

/* Accepts NULL. */
PFW_API void pfw_follower_close(pfw_follower *follower);

#endif
