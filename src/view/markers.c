/* /api/periods and /api/period: the epochs and steps of a track's rank, and the way to one. */
#include "base/suggest.h"
#include "context/periods.h"
#include "exec/recovery.h"
#include "view/track_choice.h"

static const char *const KIND_NAMES[] = {"epoch", "step", NULL};
static const pfw_field_id KINDS[] = {PFW_FIELD_EPOCH, PFW_FIELD_STEP};

typedef enum {
    NEXT,     /* the first that starts after a time */
    PREVIOUS, /* the last that starts before it */
    SLOWEST,  /* of any rank */
    SHORTER   /* the slowest that is shorter than a length */
} direction;

static const char *const DIRECTION_NAMES[] = {"next", "previous", "slowest", "shorter", NULL};

typedef struct {
    int64_t begin_ns;
    int64_t length_ns; /* 0 if there is none */
    pfw_cell number;
} period;

typedef struct {
    pfw_run *run;
    pfw_field_id kind;
    const pfw_periods **periods;
} period_search;

static pfw_status try_finding(void *context, pfw_error *error)
{
    const period_search *wanted = context;

    return pfw_periods_find(wanted->run, wanted->kind, wanted->periods, error);
}

static pfw_status find_periods(const pfw_call *call, size_t kind, const pfw_periods **periods,
                               pfw_error *error)
{
    period_search wanted = {call->viewer->run, KINDS[kind], periods};

    return pfw_with_recovery(wanted.run, try_finding, &wanted, error);
}

/* NULL if its rank has none. */
static const pfw_period_list *list_of(const pfw_periods *periods, const pfw_table *tracks,
                                      size_t track)
{
    pfw_thread thread = pfw_thread_of_row(tracks, track);
    pfw_resolved_series series = {.cells = {[PFW_FIELD_RUN_DIR] = thread.cells[PFW_THREAD_RUN_DIR],
                                            [PFW_FIELD_RANK] = thread.cells[PFW_THREAD_RANK],
                                            [PFW_FIELD_HOST] = thread.cells[PFW_THREAD_HOST],
                                            [PFW_FIELD_PID] = thread.cells[PFW_THREAD_PID]}};

    return pfw_periods_of(periods, &series);
}

/* The track, or the first that has periods if it has none, as a GPU without a rank has not. */
static size_t owner_of(const pfw_periods *periods, const pfw_table *tracks, size_t track)
{
    for (size_t other = 0; !list_of(periods, tracks, track) && other < tracks->row_count; other++) {
        if (list_of(periods, tracks, other))
            return other;
    }
    return track;
}

/* The last change ends a period, and begins none. */
static size_t count_of(const pfw_period_list *list)
{
    return list ? list->changes.count - 1 : 0;
}

static period period_at(const pfw_period_list *list, size_t at)
{
    const pfw_pair *change = &list->changes.items[at];

    if (change->value == PFW_MISSING)
        return (period){0};
    return (period){change->key, change[1].key - change->key, change->value};
}

static void write_period(pfw_buffer *out, period found, int64_t origin_ns)
{
    if (!found.length_ns)
        return;
    pfw_json_add_integer(out, NULL, (pfw_wide)found.begin_ns - origin_ns);
    pfw_json_add_integer(out, NULL, found.length_ns);
    pfw_json_add_integer(out, NULL, found.number);
}

/* Of those that start in one column, only the slowest. */
static void write_window(pfw_buffer *out, const pfw_period_list *list, const pfw_grid *grid)
{
    period slowest = {0};
    int column = 0;

    for (size_t at = 0; at < count_of(list); at++) {
        period next = period_at(list, at);

        if (!next.length_ns || next.begin_ns >= grid->end_ns ||
            next.begin_ns + next.length_ns <= grid->begin_ns)
            continue;

        int first = pfw_columns_under(grid, next.begin_ns, next.begin_ns + next.length_ns).first;

        if (first != column)
            write_period(out, slowest, grid->origin_ns);
        if (first != column || next.length_ns > slowest.length_ns)
            slowest = next;
        column = first;
    }
    write_period(out, slowest, grid->origin_ns);
}

static pfw_status read_track(pfw_call *call, int64_t *track, pfw_error *error)
{
    PFW_TRY(pfw_call_check_version(call, error));
    return pfw_call_integer(call, "track", 0, (int64_t)call->viewer->tracks->row_count - 1, track,
                            error);
}

/* For each kind, a list of a track and then the start, length and number of each of its periods. */
pfw_status pfw_answer_periods(pfw_call *call, pfw_error *error)
{
    const pfw_table *tracks = call->viewer->tracks;
    const pfw_periods *periods;
    pfw_grid grid;
    int64_t track;

    PFW_TRY(pfw_grid_read(&grid, call, error));
    PFW_TRY(read_track(call, &track, error));
    pfw_json_begin_object(&call->reply, NULL);
    for (size_t kind = 0; kind < PFW_COUNT_OF(KINDS); kind++) {
        PFW_TRY(find_periods(call, kind, &periods, error));

        size_t owner = owner_of(periods, tracks, (size_t)track);

        pfw_json_begin_array(&call->reply, KIND_NAMES[kind]);
        pfw_json_add_integer(&call->reply, NULL, owner);
        write_window(&call->reply, list_of(periods, tracks, owner), &grid);
        pfw_json_end_array(&call->reply);
    }
    pfw_json_end_object(&call->reply);
    return PFW_OK;
}

/* bound_ns is a time on the trace's clock, or for the last two directions a length. */
static period search(const pfw_period_list *list, direction way, pfw_wide bound_ns)
{
    period found = {0};

    for (size_t at = 0; at < count_of(list); at++) {
        period next = period_at(list, at);
        bool is_better = way == NEXT       ? !found.length_ns && next.begin_ns > bound_ns
                         : way == PREVIOUS ? next.begin_ns < bound_ns
                                           : next.length_ns > found.length_ns &&
                                                 (way == SLOWEST || next.length_ns < bound_ns);

        if (next.length_ns && is_better)
            found = next;
    }
    return found;
}

static size_t find_slowest_track(const pfw_periods *periods, const pfw_table *tracks)
{
    const pfw_period_list *before = NULL;
    int64_t most_ns = 0;
    size_t slowest = 0;

    for (size_t track = 0; track < tracks->row_count; track++) {
        const pfw_period_list *list = list_of(periods, tracks, track);
        int64_t length_ns = list == before ? 0 : search(list, SLOWEST, 0).length_ns;

        slowest = length_ns > most_ns ? track : slowest;
        most_ns = PFW_MAX(most_ns, length_ns);
        before = list;
    }
    return slowest;
}

static pfw_status read_word(const pfw_call *call, const char *name, const char *const *words,
                            size_t *chosen, pfw_error *error)
{
    const char *word = pfw_call_text(call, name);

    return pfw_choose(name, pfw_bytes_of(word ? word : ""), words, chosen, error);
}

/* Such a list, with one period or none. */
pfw_status pfw_answer_period(pfw_call *call, pfw_error *error)
{
    const pfw_table *tracks = call->viewer->tracks;
    int64_t origin_ns = pfw_run_describe(call->viewer->run)->origin_ns;
    const pfw_periods *periods;
    int64_t track;
    int64_t at_ns;
    size_t kind;
    size_t way;

    PFW_TRY(read_track(call, &track, error));
    PFW_TRY(read_word(call, "kind", KIND_NAMES, &kind, error));
    PFW_TRY(read_word(call, "go", DIRECTION_NAMES, &way, error));
    PFW_TRY(pfw_call_integer(call, "at", -1, INT64_MAX, &at_ns, error));
    PFW_TRY(find_periods(call, kind, &periods, error));

    size_t owner = way == SLOWEST ? find_slowest_track(periods, tracks)
                                  : owner_of(periods, tracks, (size_t)track);
    pfw_wide bound_ns = (pfw_wide)at_ns + (way == SHORTER ? 0 : origin_ns);

    pfw_json_begin_array(&call->reply, NULL);
    pfw_json_add_integer(&call->reply, NULL, owner);
    write_period(&call->reply, search(list_of(periods, tracks, owner), (direction)way, bound_ns),
                 origin_ns);
    pfw_json_end_array(&call->reply);
    return PFW_OK;
}
