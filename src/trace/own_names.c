#include "trace/own_names.h"

#include "base/bytes.h"
#include "base/c_locale.h"
#include "base/error.h"
#include "base/suggest.h"

enum {
    LONGEST_NAME = 1023
};

static const char *const WORDS[] = {"compute", "communication", "waiting", "checkpoint",
                                    "loading", "epoch",         "step",    NULL};
static const pfw_role ROLES[] = {PFW_ROLE_COMPUTE, PFW_ROLE_COMMUNICATION, PFW_ROLE_WAIT,
                                 PFW_ROLE_CAPTURE, PFW_ROLE_ITEM,          PFW_ROLE_EPOCH,
                                 PFW_ROLE_STEP};

typedef struct {
    const char *rest; /* NULL after the last item */
    pfw_bytes word;   /* of the latest role */
    pfw_role role;    /* PFW_ROLE_NONE if that word is none */
    pfw_bytes name;
} item_reader;

static pfw_role role_named(pfw_bytes word)
{
    for (size_t at = 0; WORDS[at]; at++)
        if (pfw_bytes_is(word, WORDS[at]))
            return ROLES[at];
    return PFW_ROLE_NONE;
}

static bool read_item(item_reader *item)
{
    if (!item->rest)
        return false;

    const char *end = strchrnul(item->rest, ',');
    const char *equals = memchr(item->rest, '=', (size_t)(end - item->rest));
    const char *name = equals ? equals + 1 : item->rest;

    if (equals) {
        item->word = (pfw_bytes){item->rest, (size_t)(equals - item->rest)};
        item->role = role_named(item->word);
    }
    item->name = (pfw_bytes){name, (size_t)(end - name)};
    item->rest = *end ? end + 1 : NULL;
    return true;
}

pfw_status pfw_own_names_check(const char *phases, pfw_error *error)
{
    size_t chosen;

    for (item_reader item = {.rest = phases}; read_item(&item);) {
        if (!item.word.length || !item.name.length)
            return pfw_fail(error, PFW_USAGE,
                            "write phases as ROLE=NAMES, as in step=timestep,checkpoint=dump,save");
        if (item.name.length > LONGEST_NAME)
            return pfw_fail(error, PFW_USAGE, "a phase's name is over %d bytes; use a glob",
                            LONGEST_NAME);
        PFW_TRY(pfw_choose("role", item.word, WORDS, &chosen, error));
    }
    return PFW_OK;
}

pfw_roles pfw_own_roles(const char *phases)
{
    pfw_roles roles = 0;

    for (item_reader item = {.rest = phases}; read_item(&item);)
        roles |= 1U << item.role;
    return roles;
}

static bool matches(pfw_bytes pattern, pfw_bytes name)
{
    char glob[LONGEST_NAME + 1] = {0};

    memcpy(glob, pattern.data, PFW_MIN(pattern.length, (size_t)LONGEST_NAME));
    return pfw_bytes_equal(pattern, name) || pfw_glob_matches(glob, name.data);
}

pfw_role pfw_own_role(const char *phases, pfw_roles wanted, pfw_bytes name)
{
    for (item_reader item = {.rest = phases}; read_item(&item);)
        if (wanted & 1U << item.role && matches(item.name, name))
            return item.role;
    return PFW_ROLE_NONE;
}

void pfw_own_list_names(const char *phases, pfw_roles roles, pfw_buffer *list)
{
    for (item_reader item = {.rest = phases}; read_item(&item);)
        if (roles & 1U << item.role)
            pfw_buffer_format(list, "%.*s,", (int)item.name.length, item.name.data);
}
