#include "report/dataflow/paths.h"

#include "base/texts.h"

enum {
    MOVE_PROCESS,
    MOVE_TS,
    MOVE_FOLDER
};

pfw_status pfw_resolver_start(pfw_path_resolver *resolver, pfw_reporter *reporter, pfw_error *error)
{
    const pfw_stage moves = {
        .where = "kind != aggregated and ((cat == dftracer and name == start and has(args.cwd)) or "
                 "(op == metadata and name == chdir and not args.ret < 0))",
        .sort = "ts",
        .fields = "process,ts,folder=if(name == chdir, file, args.cwd)"};

    resolver->reporter = reporter;
    return pfw_reporter_ask(reporter, pfw_plan_open_stages(NULL, &moves, 1), &resolver->moves,
                            error);
}

void pfw_resolver_free(pfw_path_resolver *resolver)
{
    pfw_dictionary_free(&resolver->keys);
    free(resolver->paths.items);
    pfw_buffer_free(&resolver->text);
}

pfw_open_path *pfw_resolver_open_file(pfw_path_resolver *resolver, pfw_cell process,
                                      pfw_cell recorded)
{
    uint32_t id = pfw_number_cells(&resolver->keys, (pfw_cell[]){process, recorded}, 2);

    if (id != PFW_NO_ID && (id < resolver->paths.count ||
                            PFW_PUSH(resolver->paths, (pfw_open_path){.path = PFW_MISSING})))
        return &resolver->paths.items[id];
    resolver->reporter->failed = true;
    return NULL;
}

/* The text is a path whose parts each end in a slash. */
static void go_up(pfw_buffer *text)
{
    const char *slash = text->length > 1 ? memrchr(text->data, '/', text->length - 1) : NULL;
    size_t last = slash ? (size_t)(slash - text->data) + 1 : 0;
    pfw_bytes part = pfw_bytes_after(pfw_buffer_bytes(text), last);

    if (part.length == 0 || pfw_bytes_is(part, "../"))
        pfw_buffer_add_text(text, "../");
    else if (!pfw_bytes_is(part, "/"))
        text->length = last;
}

static void add_parts(pfw_buffer *text, pfw_bytes path)
{
    if (pfw_bytes_starts_with(path, "/")) {
        text->length = 0;
        pfw_buffer_add_byte(text, '/');
    }
    while (path.length > 0) {
        const char *slash = memchr(path.data, '/', path.length);
        pfw_bytes part = {path.data, slash ? (size_t)(slash - path.data) : path.length};

        if (pfw_bytes_is(part, "..")) {
            go_up(text);
        } else if (part.length > 0 && !pfw_bytes_is(part, ".")) {
            pfw_buffer_add(text, part);
            pfw_buffer_add_byte(text, '/');
        }
        path = pfw_bytes_after(path, part.length + (slash != NULL));
    }
}

pfw_cell pfw_resolver_join(pfw_path_resolver *resolver, pfw_cell folder, pfw_cell path)
{
    pfw_reporter *reporter = resolver->reporter;
    pfw_buffer *text = &resolver->text;

    if (!pfw_cell_is_text(path))
        return PFW_MISSING;
    if (pfw_bytes_starts_with(pfw_texts_get(reporter->texts, path), "#"))
        return path;
    text->length = 0;
    if (pfw_cell_is_text(folder))
        add_parts(text, pfw_texts_get(reporter->texts, folder));
    add_parts(text, pfw_texts_get(reporter->texts, path));
    if (text->length == 0)
        pfw_buffer_add_text(text, "./");
    text->length -= text->length > 1;

    pfw_cell joined = pfw_texts_add(reporter->texts, pfw_buffer_bytes(text));

    reporter->failed |= text->failed || joined == PFW_MISSING;
    return joined;
}

pfw_cell pfw_resolver_folder(pfw_path_resolver *resolver, pfw_cell process, int64_t now_ns)
{
    const pfw_table *moves = resolver->moves;
    pfw_open_path *folder;

    for (size_t *row = &resolver->next_move;
         *row < moves->row_count && pfw_cell_at(moves, MOVE_TS, *row) <= now_ns; ++*row) {
        folder =
            pfw_resolver_open_file(resolver, pfw_cell_at(moves, MOVE_PROCESS, *row), PFW_MISSING);
        if (folder)
            folder->path =
                pfw_resolver_join(resolver, folder->path, pfw_cell_at(moves, MOVE_FOLDER, *row));
    }
    folder = pfw_resolver_open_file(resolver, process, PFW_MISSING);
    return folder ? folder->path : PFW_MISSING;
}
