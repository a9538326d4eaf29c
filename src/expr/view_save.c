/* A selection as a view file: one entry, which holds its flags as they were typed. */
#include <cjson/cJSON.h>
#include <fnmatch.h>

#include "base/buffer.h"
#include "base/output_file.h"
#include "expr/selection.h"
#include "expr/view.h"
#include "model/claims.h"

static void write_string(pfw_buffer *out, const char *text)
{
    cJSON *string = cJSON_CreateStringReference(text);
    char *quoted = string ? cJSON_PrintUnformatted(string) : NULL;

    if (quoted)
        pfw_buffer_add_text(out, quoted);
    else
        out->failed = true;
    cJSON_free(quoted);
    cJSON_Delete(string);
}

static void write_value(pfw_buffer *out, const pfw_setting *setting)
{
    if (setting->document)
        pfw_buffer_add_text(out, setting->document);
    else
        write_string(out, setting->value);
}

static void write_flag(pfw_buffer *out, pfw_flag flag, const pfw_setting *settings, size_t count)
{
    size_t total = 0;
    size_t written = 0;

    for (size_t i = 0; i < count; i++)
        total += settings[i].flag == flag;
    if (!total || out->failed)
        return;

    pfw_buffer_format(out, "%s\n      \"%s\": ", out->data[out->length - 1] == '{' ? "" : ",",
                      PFW_FLAG_NAMES[flag]);
    if (flag == PFW_FLAG_COUNTERS) {
        pfw_buffer_add_text(out, "true");
        return;
    }
    for (size_t i = 0; i < count; i++) {
        if (settings[i].flag != flag)
            continue;
        pfw_buffer_add_text(out, written++ ? ", " : total > 1 ? "[" : "");
        write_value(out, &settings[i]);
    }
    pfw_buffer_add_text(out, total > 1 ? "]" : "");
}

/* The view is named after its file. */
static void write_view(pfw_buffer *out, const pfw_selection *selection, const char *path)
{
    const char *file_name = basename(path);
    char *name = strndup(file_name, strcspn(file_name, "."));
    size_t count;
    const pfw_setting *settings = pfw_selection_settings(selection, &count);

    pfw_buffer_add_text(out, "{\n  \"name\": ");
    write_string(out, name ? name : file_name);
    free(name);

    pfw_buffer_add_text(out, ",\n  \"any\": [\n    {");
    for (pfw_flag flag = 0; flag < PFW_FLAG_COUNT; flag++)
        write_flag(out, flag, settings, count);
    pfw_buffer_add_text(out, "\n    }\n  ]\n}\n");
}

/* What is within the limits as flags may be past them as a file. */
static pfw_status check_readable(pfw_bytes text, const char *path, pfw_error *error)
{
    pfw_builder builder = {0};
    pfw_view view;
    pfw_status status = pfw_view_parse(&builder, text, &view, error);

    pfw_builder_free(&builder);
    return status == PFW_OK ? PFW_OK : pfw_fail(error, status, "%s: %s", path, error->message);
}

pfw_status pfw_selection_write(const pfw_selection *selection, const char *path, pfw_error *error)
{
    pfw_buffer text = {0};

    if (!fnmatch("*.pfw", path, FNM_CASEFOLD) || !fnmatch("*.pfw.gz", path, FNM_CASEFOLD))
        return pfw_fail(error, PFW_USAGE, "%s is the name of a trace; name a view NAME.json", path);

    write_view(&text, selection, path);

    pfw_status status = pfw_buffer_status(&text, error);

    if (status == PFW_OK)
        status = check_readable(pfw_buffer_bytes(&text), path, error);
    if (status == PFW_OK)
        status = pfw_output_file_save(path, pfw_buffer_bytes(&text), error);
    pfw_buffer_free(&text);
    return status;
}

pfw_status pfw_selection_save(const pfw_selection *selection, const char *path, pfw_error *error)
{
    if (pfw_is_foreign_trace(path))
        return pfw_fail(error, PFW_USAGE, PFW_FOREIGN_TRACE "; name a view NAME.json", path);
    return pfw_selection_write(selection, path, error);
}
