#include "report/replay/job.h"

#include <inttypes.h>

#include "base/sort.h"
#include "write/cell.h"

enum {
    /* fio gives all the files of a job one size. One significant bit leaves at most 62 sizes. */
    MOST_SIZES = 64,
    MOST_PROCESS_BYTES = 256,
};

static int64_t round_up(int64_t size, int significant_bits)
{
    int dropped = PFW_MAX(0, 64 - __builtin_clzll((uint64_t)size) - significant_bits);

    return (((size - 1) >> dropped) + 1) << dropped;
}

static size_t count_sizes(const pfw_pair *sorted, size_t count, int significant_bits)
{
    size_t sizes = 0;

    for (size_t at = 0; at < count; at++)
        sizes += at == 0 || round_up(sorted[at].key, significant_bits) !=
                                round_up(sorted[at - 1].key, significant_bits);
    return sizes;
}

/* The files to make, as items keyed by their size, which is rounded up as little as can be. NULL if
 * memory is short. */
static pfw_pair *choose_sizes(pfw_reporter *reporter, const pfw_iologs *logs,
                              pfw_replay_layout *layout)
{
    pfw_pair *pairs = pfw_arena_room(&reporter->scratch, logs->files.count + 1, sizeof *pairs);
    size_t count = 0;
    int bits = 63;

    for (size_t at = 0; pairs && at < logs->files.count; at++) {
        const pfw_replay_file *file = &logs->files.items[at];

        if (file->needed_bytes)
            pairs[count++] = (pfw_pair){.key = file->needed_bytes, .item = file};
    }
    if (!pairs || !pfw_sort_pairs(pairs, count))
        return NULL;

    while (count_sizes(pairs, count, bits) > MOST_SIZES)
        bits--;
    *layout = (pfw_replay_layout){.file_count = count};
    for (size_t at = 0; at < count; at++) {
        pairs[at].key = round_up(pairs[at].key, bits);
        layout->bytes += pairs[at].key;
    }
    return pairs;
}

static pfw_status write_files(const pfw_reporter *reporter, pfw_replay_folder *folder,
                              const pfw_iologs *logs, pfw_error *error)
{
    const pfw_style style = {.format = PFW_FORMAT_TSV};
    pfw_buffer *text = pfw_replay_folder_text(folder);

    PFW_TRY(pfw_replay_folder_start(folder, PFW_REPLAY_FILES, error));
    pfw_buffer_add_text(text, "name\tfile\n");
    for (size_t at = 0; at < logs->files.count; at++) {
        pfw_buffer_format(text, "%s\t", logs->files.items[at].name.data);
        pfw_render_cell(text, &style, reporter->texts, PFW_TYPE_TEXT, logs->files.items[at].traced);
        pfw_buffer_add_byte(text, '\n');
        PFW_TRY(pfw_replay_folder_drain(folder, error));
    }
    return PFW_OK;
}

/* A job with an iolog makes no folder. This one makes nothing else, as it never opens its file. */
static void write_folder_job(pfw_buffer *text, const pfw_replay_paths *paths)
{
    pfw_buffer_add_text(text, "\n[make-folder]\ncreate_on_open=1\nfilesize=1\n");
    if (paths->needs_link)
        pfw_buffer_format(text,
                          "; Without the link to the root, fio stops here.\n"
                          "directory=" PFW_REPLAY_LINK "/.\nfilename=%snone\n",
                          paths->prefix + sizeof PFW_REPLAY_LINK);
    else
        pfw_buffer_format(text, "filename=%snone\n", paths->prefix);
}

static pfw_status write_layout(pfw_replay_folder *folder, const pfw_replay_paths *paths,
                               const pfw_pair *files, size_t count, pfw_error *error)
{
    pfw_buffer *text = pfw_replay_folder_text(folder);

    pfw_buffer_add_text(text, "\n; First make the files that are read, unless they are there.\n"
                              "[global]\nioengine=psync\ngroup_reporting=1\ncreate_only=1\n"
                              "stats=0\nbs=1,1M\n");
    write_folder_job(text, paths);
    for (size_t at = 0; at < count; at++) {
        const pfw_replay_file *file = files[at].item;

        if (at == 0 || files[at].key != files[at - 1].key)
            pfw_buffer_format(text, "\n[make-%" PRId64 "]\nfilesize=%" PRId64 "\n", files[at].key,
                              files[at].key);
        pfw_buffer_format(text, "filename=%s%s\n", paths->prefix, file->name.data);
        PFW_TRY(pfw_replay_folder_drain(folder, error));
    }
    return PFW_OK;
}

/* A host's name is a trace's text, so it is escaped, and cut well short of fio's longest line. */
static void describe(const pfw_reporter *reporter, pfw_buffer *text, pfw_replay_process process)
{
    pfw_bytes name = pfw_cell_is_text(process.process)
                         ? pfw_texts_get(reporter->texts, process.process)
                         : PFW_LITERAL("");

    pfw_buffer_add_text(text, "; ");
    if (pfw_cell_is_integer(process.rank))
        pfw_buffer_format(text, "rank %" PRId64 ", ", process.rank);
    name.length = PFW_MIN(name.length, (size_t)MOST_PROCESS_BYTES);
    pfw_render_text(text, &(pfw_style){.format = PFW_FORMAT_JSON}, name);
}

static void write_processes(const pfw_reporter *reporter, pfw_buffer *text, const pfw_iologs *logs)
{
    pfw_buffer_add_text(text, "\n; Then run all processes at once, with no calls of fio's own.\n"
                              "[global]\ncreate_only=0\nstats=1\nbs=4k\ncreate_on_open=1\n"
                              "invalidate=0\nfadvise_hint=0\n");
    for (size_t number = 1; number <= logs->processes.count; number++) {
        pfw_buffer_format(text, "\n[" PFW_REPLAY_SECTION "]\n", number);
        describe(reporter, text, logs->processes.items[number - 1]);
        pfw_buffer_format(text, "\nread_iolog=" PFW_REPLAY_IOLOG "\n%s", number,
                          number == 1 ? "stonewall\n" : "");
    }
}

pfw_status pfw_replay_write_job(pfw_reporter *reporter, pfw_replay_folder *folder,
                                const pfw_replay_paths *paths, const pfw_iologs *logs,
                                const char *comment, pfw_replay_layout *layout, pfw_error *error)
{
    pfw_buffer *text = pfw_replay_folder_text(folder);
    const pfw_pair *files = choose_sizes(reporter, logs, layout);

    if (!files)
        return pfw_fail_memory(error);
    if (paths->needs_link)
        PFW_TRY(pfw_replay_folder_link(folder, paths->root, error));
    PFW_TRY(write_files(reporter, folder, logs, error));

    PFW_TRY(pfw_replay_folder_start(folder, PFW_REPLAY_JOB, error));
    pfw_buffer_add_text(text, comment);
    PFW_TRY(write_layout(folder, paths, files, layout->file_count, error));
    write_processes(reporter, text, logs);
    return PFW_OK;
}
