#include "index/refresh/derived.h"

#include "store/set_file.h"

struct pfw_derived_set {
    pfw_set_file *file;
};

pfw_status pfw_derived_find(pfw_index *index, const char *name, pfw_derived_set **set,
                            pfw_error *error)
{
    (void)index;
    (void)name;
    (void)error;
    *set = NULL;
    return PFW_OK;
}

bool pfw_derived_can_keep(const pfw_index *index)
{
    (void)index;
    return false;
}

pfw_status pfw_derived_begin(pfw_index *index, const char *name, pfw_derived_set **set,
                             pfw_error *error)
{
    (void)index;
    (void)name;
    *set = calloc(1, sizeof **set);
    if (*set && ((*set)->file = pfw_set_file_create("scratch", "", -1)))
        return PFW_OK;
    free(*set);
    *set = NULL;
    return pfw_fail_memory(error);
}

pfw_status pfw_derived_put(pfw_derived_set *set, uint64_t key, pfw_bytes value, pfw_error *error)
{
    return pfw_set_file_put(set->file, key, value, error);
}

pfw_status pfw_derived_finish(pfw_derived_set *set, pfw_error *error)
{
    return pfw_set_file_finish(set->file, error);
}

pfw_status pfw_derived_get(const pfw_derived_set *set, uint64_t key, pfw_buffer *value,
                           pfw_error *error)
{
    return pfw_set_file_get(set->file, key, value, error);
}

void pfw_derived_close(pfw_derived_set *set)
{
    if (set)
        pfw_set_file_close(set->file);
    free(set);
}
