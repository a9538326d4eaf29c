#include "write/file_set.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/buffer.h"
#include "base/interrupt.h"

#define EXPLANATION                                                                                \
    "pfw was killed while it replaced files in this folder, so some may be old or missing. "       \
    "Run that command again.\n"

typedef struct {
    const char *target;
    const char *staged; /* NULL for a removal */
    const char *backup; /* a hidden name for what was at the target, while there is one */
    bool is_done;
} step;

/* In the order of a commit. */
enum {
    SENTINEL,
    REMOVALS,
    ADDITIONS,
    PHASE_COUNT
};

struct pfw_file_set {
    PFW_ARRAY(step) phases[PHASE_COUNT];
    pfw_arena paths;
    pfw_buffer scratch;
    sigset_t blocked;
};

pfw_status pfw_file_set_open(pfw_file_set **set, pfw_error *error)
{
    *set = calloc(1, sizeof **set);
    if (!*set)
        return pfw_fail_memory(error);
    pfw_interrupts_block(&(*set)->blocked);
    return PFW_OK;
}

void pfw_file_set_discard(pfw_file_set *set)
{
    for (size_t phase = 0; phase < PHASE_COUNT; phase++) {
        for (size_t at = 0; at < set->phases[phase].count; at++) {
            const step *next = &set->phases[phase].items[at];

            if (next->staged && !next->is_done)
                unlink(next->staged);
        }
        set->phases[phase].count = 0;
    }
}

void pfw_file_set_close(pfw_file_set *set)
{
    if (!set)
        return;
    pfw_file_set_discard(set);
    for (size_t phase = 0; phase < PHASE_COUNT; phase++)
        free(set->phases[phase].items);
    pfw_arena_free(&set->paths);
    pfw_buffer_free(&set->scratch);
    pfw_interrupts_unblock(&set->blocked);
    free(set);
}

static const char *copy_path(pfw_file_set *set, const char *path)
{
    return path ? pfw_arena_copy(&set->paths, pfw_bytes_of(path)) : NULL;
}

/* NULL if memory is short. */
static const char *hidden_path(pfw_file_set *set, const char *beside)
{
    return copy_path(set, pfw_output_hidden_path(&set->scratch, beside));
}

static pfw_status add_step(pfw_file_set *set, size_t phase, const char *staged, const char *target,
                           pfw_error *error)
{
    step added = {.target = copy_path(set, target), .staged = staged};

    if (!added.target || (!staged && phase != REMOVALS) || !PFW_PUSH(set->phases[phase], added))
        return pfw_fail_memory(error);
    return PFW_OK;
}

static pfw_status stage(pfw_file_set *set, size_t phase, pfw_output_file *file, const char **staged,
                        pfw_error *error)
{
    const char *target = pfw_output_file_target(file);
    const char *hidden = target ? hidden_path(set, target) : NULL;

    if (staged)
        *staged = hidden;
    if (!target)
        return pfw_output_file_commit(file, error);
    if (phase == ADDITIONS && set->phases[phase].count == 0)
        pfw_output_remove_abandoned(target);

    PFW_TRY(add_step(set, phase, hidden, target, error));
    return pfw_output_file_commit_as(file, hidden, error);
}

pfw_status pfw_file_set_add(pfw_file_set *set, pfw_output_file *file, const char **staged,
                            pfw_error *error)
{
    PFW_TRY(pfw_interrupt_check(error));
    return stage(set, ADDITIONS, file, staged, error);
}

pfw_status pfw_file_set_move(pfw_file_set *set, const char *staged, const char *target,
                             pfw_error *error)
{
    return add_step(set, ADDITIONS, copy_path(set, staged), target, error);
}

pfw_status pfw_file_set_remove(pfw_file_set *set, const char *path, pfw_error *error)
{
    return add_step(set, REMOVALS, NULL, path, error);
}

pfw_status pfw_file_set_sentinel(pfw_file_set *set, const char *path, const char *head,
                                 pfw_error *error)
{
    pfw_output_file *file;

    PFW_TRY(pfw_output_file_open_limited(path, ACCESSPERMS, &file, error));

    pfw_status status = pfw_output_file_write(file, pfw_bytes_of(head), error);

    if (status == PFW_OK)
        status = pfw_output_file_write(file, PFW_LITERAL(EXPLANATION), error);
    if (status == PFW_OK)
        status = stage(set, SENTINEL, file, NULL, error);
    pfw_output_file_close(file);
    return status;
}

static bool move(const char *from, const char *to)
{
    return renameat(AT_FDCWD, from, AT_FDCWD, to) == 0;
}

/* A file that is to be replaced keeps its name meanwhile, where there are hard links. */
static pfw_status back_up(pfw_file_set *set, step *next, pfw_error *error)
{
    struct stat old;

    if (lstat(next->target, &old) != 0 && errno == ENOENT)
        return PFW_OK;

    const char *backup = hidden_path(set, next->target);

    if (!backup)
        return pfw_fail_memory(error);
    if (!(next->staged && link(next->target, backup) == 0) && !move(next->target, backup))
        return pfw_fail_errno(error, "cannot replace %s", next->target);
    next->backup = backup;
    return PFW_OK;
}

static pfw_status apply(pfw_file_set *set, pfw_error *error)
{
    for (size_t phase = 0; phase < PHASE_COUNT; phase++) {
        for (size_t at = 0; at < set->phases[phase].count; at++) {
            step *next = &set->phases[phase].items[at];

            PFW_TRY(back_up(set, next, error));
            if (next->staged && !move(next->staged, next->target))
                return pfw_fail_errno(error, "cannot write %s", next->target);
            next->is_done = true;
        }
    }
    return PFW_OK;
}

static bool undo(const step *last)
{
    if (!last->backup)
        return !last->is_done || !last->staged || unlink(last->target) == 0;
    /* Renaming does nothing if the two are links to one file. */
    return move(last->backup, last->target) && (unlink(last->backup) == 0 || errno == ENOENT);
}

/* Stops at a step that cannot be undone, and so leaves things as a kill would. */
static void roll_back(const pfw_file_set *set)
{
    for (size_t phase = PHASE_COUNT; phase-- > 0;)
        for (size_t at = set->phases[phase].count; at-- > 0;)
            if (!undo(&set->phases[phase].items[at]))
                return;
}

static void remove_backups(const pfw_file_set *set)
{
    for (size_t phase = 0; phase < PHASE_COUNT; phase++)
        for (size_t at = 0; at < set->phases[phase].count; at++)
            if (set->phases[phase].items[at].backup)
                unlink(set->phases[phase].items[at].backup);
}

pfw_status pfw_file_set_commit(pfw_file_set *set, pfw_error *error)
{
    const step *sentinel = set->phases[SENTINEL].count ? set->phases[SENTINEL].items : NULL;

    PFW_TRY(pfw_interrupt_check(error));

    pfw_status status = apply(set, error);

    if (status == PFW_OK && sentinel && unlinkat(AT_FDCWD, sentinel->target, 0) != 0)
        status = pfw_fail_errno(error, "cannot remove %s", sentinel->target);
    if (status == PFW_OK)
        remove_backups(set);
    else
        roll_back(set);
    return status;
}
