/* Any text, imported as Chrome JSON or, after a Paraver header, as a .prv, a .pcf and a .row with
 * form feeds between them. The result must depend neither on where blocks end nor on whether shapes
 * are matched, and every line that is written must be strict JSON with no negative duration. */
#include <assert.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "base/hash.h"
#include "base/json.h"
#include "import/files.h"
#include "import/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct {
    pfw_status status;
    pfw_import_stats stats;
    uint64_t line_hashes; /* their sum, since blocks change the order of pairs */
} outcome;

static uint64_t check_lines(const char *path)
{
    gzFile file = gzopen(path, "rb");
    pfw_buffer text = {0};
    pfw_json json = {0};
    uint64_t sum = 0;

    assert(file);
    for (int length = 1; length > 0; text.length += (size_t)length) {
        length = gzread(file, pfw_buffer_room(&text, BUFSIZ), BUFSIZ);
        assert(length >= 0);
    }
    for (pfw_bytes rest = pfw_buffer_bytes(&text); rest.length;
         rest = pfw_bytes_after(rest, json.length + 1)) {
        pfw_json_result result = pfw_json_scan(&json, rest);

        assert(result == PFW_JSON_SCANNED && !json.needs_repair);
        assert(memchr(rest.data, '\n', rest.length) == rest.data + json.length);

        const pfw_json_node *dur = pfw_json_member(&json, json.nodes.items, PFW_LITERAL("dur"));
        assert(!dur || dur->value.data[0] != '-');
        sum += pfw_hash((pfw_bytes){rest.data, json.length}, 0);
    }
    gzclose(file);
    pfw_buffer_free(&text);
    free(json.nodes.items);
    return sum;
}

static outcome import(pfw_converter *convert, const char *folder, size_t block_bytes,
                      const char *parser)
{
    pfw_path from = pfw_path_join(folder, "in.prv");
    pfw_path to = pfw_path_join(folder, "out");
    const pfw_run_options run = {.threads = 1};
    const pfw_import_options options = {.run = &run, .block_bytes = block_bytes};
    const pfw_import_input input = {.path = from.text};
    const pfw_import_job job = {.input = &input, .options = &options, .output = to.text};
    outcome result = {0};
    pfw_error error;

    setenv("PFW_PARSER", parser, 1);
    result.status = convert(&job, &result.stats, &error);
    assert(result.status == PFW_OK || result.status == PFW_BAD_INPUT);
    if (result.status == PFW_OK)
        result.line_hashes = check_lines(to.text);
    unlink(to.text);
    return result;
}

static void save(const char *folder, const char *name, pfw_bytes text)
{
    FILE *file = fopen(pfw_path_join(folder, name).text, "w");

    assert(file);
    fwrite(text.data, 1, text.length, file);
    fclose(file);
}

static void save_as_paraver(const char *folder, pfw_bytes text)
{
    static const char *const names[] = {"in.prv", "in.pcf", "in.row"};

    for (size_t at = 0; at < PFW_COUNT_OF(names) && text.length; at++) {
        const char *end = memchr(text.data, '\f', text.length);
        size_t length = end ? (size_t)(end - text.data) : text.length;

        save(folder, names[at], (pfw_bytes){text.data, length});
        text = pfw_bytes_after(text, length + (end != NULL));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char template[] = "/tmp/pfw-chrome-XXXXXX";
    const char *folder = mkdtemp(template);
    pfw_bytes text = {(const char *)data, size};
    bool is_paraver = pfw_bytes_starts_with(text, "#Paraver");
    pfw_converter *convert = is_paraver ? pfw_paraver_convert : pfw_chrome_convert;

    assert(folder);
    if (is_paraver)
        save_as_paraver(folder, text);
    else
        save(folder, "in.prv", text); /* the reader of Chrome JSON heeds no ending */

    outcome whole = import(convert, folder, size + 1, "general");
    outcome pieces = import(convert, folder, 1 + size / 16 + size % 7, "");

    assert(whole.status == pieces.status);
    if (whole.status == PFW_OK) {
        assert(whole.line_hashes == pieces.line_hashes);
        assert(whole.stats.skipped == pieces.stats.skipped &&
               whole.stats.is_cut == pieces.stats.is_cut);
    }
    pfw_remove_tree(folder);
    return 0;
}
