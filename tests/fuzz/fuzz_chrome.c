/* Any text, imported as Chrome JSON: the result must not depend on where blocks end, and every line
 * that is written must be strict JSON. */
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
        sum += pfw_hash((pfw_bytes){rest.data, json.length}, 0);
    }
    gzclose(file);
    pfw_buffer_free(&text);
    free(json.nodes.items);
    return sum;
}

static outcome import(const char *folder, size_t block_bytes)
{
    pfw_path from = pfw_path_join(folder, "in");
    pfw_path to = pfw_path_join(folder, "out");
    const pfw_run_options run = {.threads = 1};
    const pfw_import_options options = {.run = &run, .block_bytes = block_bytes};
    const pfw_import_input input = {.path = from.text};
    const pfw_import_job job = {.input = &input, .options = &options, .output = to.text};
    outcome result = {0};
    pfw_error error;

    result.status = pfw_chrome_convert(&job, &result.stats, &error);
    assert(result.status == PFW_OK || result.status == PFW_BAD_INPUT);
    if (result.status == PFW_OK)
        result.line_hashes = check_lines(to.text);
    unlink(to.text);
    return result;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char folder[] = "/tmp/pfw-chrome-XXXXXX";
    FILE *file = mkdtemp(folder) ? fopen(pfw_path_join(folder, "in").text, "w") : NULL;

    assert(file);
    fwrite(data, 1, size, file);
    fclose(file);

    outcome whole = import(folder, size + 1);
    outcome pieces = import(folder, 1 + size / 16 + size % 7);

    assert(whole.status == pieces.status);
    if (whole.status == PFW_OK) {
        assert(whole.line_hashes == pieces.line_hashes);
        assert(whole.stats.skipped == pieces.stats.skipped &&
               whole.stats.is_cut == pieces.stats.is_cut);
    }
    pfw_remove_tree(folder);
    return 0;
}
