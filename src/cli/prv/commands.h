/* The commands of pfw-prv. Each has options of its own, since pertalde's reuse their letters. */
#ifndef PFW_CLI_PRV_COMMANDS_H
#define PFW_CLI_PRV_COMMANDS_H

#include "cli/tool.h"
#include "paraver/cut.h"
#include "paraver/split.h"
#include "paraver/sync.h"
#include "paraver/unify.h"

/* The settings of every option. The traces are the tool's words. */
typedef struct {
    pfw_tool *tool;
    pfw_prv_job job;
    bool is_alias; /* the command was given by one of pertalde's names */
    bool has_suffix;

    pfw_prv_unification unification;
    pfw_prv_filters filters;
    pfw_prv_reference reference;
    pfw_prv_window window;
    bool is_ignored;

    uint64_t shown_rows;
    bool shows_all;
    const char *format;

    bool is_exhaustive;
} pfw_prv_settings;

typedef struct {
    const char *const *names; /* ours, then pertalde's, then NULL */
    const char *usage;
    const char *about;
    const char *examples;
    const pfw_option *options;
    const char *suffix; /* the default; NULL if it writes no trace */
    pfw_status (*run)(pfw_prv_settings *settings, pfw_error *error);
} pfw_prv_command;

extern const pfw_prv_command PFW_PRV_UNIFY;
extern const pfw_prv_command PFW_PRV_SPLIT;
extern const pfw_prv_command PFW_PRV_COUNT;
extern const pfw_prv_command PFW_PRV_SYNC;
extern const pfw_prv_command PFW_PRV_CHECK;
extern const pfw_prv_command PFW_PRV_CUT;

#define PFW_PRV_SETTING(member) offsetof(pfw_prv_settings, member)

typedef pfw_status pfw_prv_step(pfw_prv_settings *settings, const char *path, void *context,
                                pfw_error *error);

/* A trace that fails is reported, and the others are still done. */
PFW_MUST_USE pfw_status pfw_prv_for_each(pfw_prv_settings *settings, pfw_prv_step *step,
                                         void *context, pfw_error *error);

/* Takes a list's first item. Gives a NULL list after the last. */
pfw_bytes pfw_prv_take_item(const char **list);

/* Whether the text is two whole numbers with the separator between them, the second of any sign, or
 * is one number; then *has_second is false. */
bool pfw_prv_parse_pair(pfw_bytes text, char separator, uint64_t *first, pfw_wide *second,
                        bool *has_second);

#endif
