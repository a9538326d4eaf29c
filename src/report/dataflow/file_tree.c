#include "report/dataflow/file_tree.h"

void pfw_file_tree_free(pfw_file_tree *tree)
{
    pfw_dictionary_free(&tree->entries);
    free(tree->files.items);
    pfw_buffer_free(&tree->key);
}

static uint32_t *find_in(pfw_file_tree *tree, uint32_t folder, pfw_bytes name)
{
    tree->key.length = 0;
    pfw_buffer_add(&tree->key, PFW_BYTES_OF_VALUE(folder));
    pfw_buffer_add(&tree->key, name);
    if (tree->key.failed)
        return NULL;

    uint32_t entry = pfw_dictionary_add(&tree->entries, pfw_buffer_bytes(&tree->key));

    if (entry == PFW_NO_ID || !PFW_EXTEND(tree->files, (size_t)entry + 1))
        return NULL;
    if (!tree->files.items[entry])
        tree->files.items[entry] = ++tree->file_count;
    return &tree->files.items[entry];
}

uint32_t *pfw_file_tree_find(pfw_file_tree *tree, pfw_bytes path)
{
    for (uint32_t folder = 0;;) {
        const char *slash = memchr(path.data, '/', path.length);
        pfw_bytes name = {path.data, slash ? (size_t)(slash - path.data) : path.length};
        uint32_t *file = find_in(tree, folder, name);

        if (!file || !slash)
            return file;
        folder = *file;
        path = pfw_bytes_after(path, name.length + 1);
    }
}
