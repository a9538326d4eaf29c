#include "import/ctf_source.h"

#include <dlfcn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/io.h"
#include "import/ctf_links.h"
#include "import/files.h"
#include "import/isolate.h"

enum {
    MAJOR_VERSION_OFFSET = 35, /* in a metadata packet */
};

/* Without the addresses and states that follow it. */
static int phrase_length(const char *message)
{
    const char *colon = strstr(message, ": ");

    return (int)(colon && strchr(colon, '=') && !strchr(colon, '/') ? (size_t)(colon - message)
                                                                    : strlen(message));
}

pfw_status pfw_ctf_fail(const char *path, pfw_error *error)
{
    const bt_error *causes = bt_current_thread_take_error();
    uint64_t count = causes ? bt_error_get_cause_count(causes) : 0;
    bool has_cause = false;
    bool has_place = false;

    /* The deepest cause comes first, and a later one names the file. */
    pfw_error_format(error, "%s: is damaged, or no CTF that Babeltrace can read", path);
    for (uint64_t at = 0; at < count && !has_place; at++) {
        const bt_error_cause *cause = bt_error_borrow_cause_by_index(causes, at);
        const char *message = bt_error_cause_get_message(cause);

        if (bt_error_cause_get_actor_type(cause) == BT_ERROR_CAUSE_ACTOR_TYPE_UNKNOWN)
            continue;
        has_place = strchr(message, '/') != NULL;
        if (has_place || !has_cause)
            pfw_error_format(error, "%s\n  %.*s", error->message, phrase_length(message), message);
        has_cause = true;
    }
    if (causes)
        bt_error_release(causes);
    return PFW_BAD_INPUT;
}

static pfw_status find_plugin(const char *name, const bt_plugin **plugin, pfw_error *error)
{
    /* A search loads all that it sees, and the system's plugins may be for another copy of the
     * library. So they are looked at only if BABELTRACE_PLUGIN_PATH has failed. */
    for (bt_bool in_system = BT_FALSE; in_system <= BT_TRUE; in_system++)
        if (bt_plugin_find(name, BT_TRUE, BT_FALSE, in_system, BT_TRUE, BT_FALSE, plugin) ==
            BT_PLUGIN_FIND_STATUS_OK)
            return PFW_OK;
    return pfw_fail(error, PFW_SYSTEM,
                    "Babeltrace's %s plugin is missing; install babeltrace2, or "
                    "name its folder in BABELTRACE_PLUGIN_PATH",
                    name);
}

/* The library knows only the folder that it was built for, and a wheel carries it elsewhere. */
static void look_beside_the_library(void)
{
    char folder[PATH_MAX];
    Dl_info library;
    const char *slash;

    if (!dladdr((void *)bt_plugin_find, &library) || !(slash = strrchr(library.dli_fname, '/')))
        return;
    (void)snprintf(folder, sizeof folder, "%.*s/babeltrace2/plugins",
                   (int)(slash - library.dli_fname), library.dli_fname);
    setenv("BABELTRACE_PLUGIN_PATH", folder, 0);
}

static pfw_status find_reader(const bt_component_class_source **reader, pfw_error *error)
{
    const bt_plugin *plugin;

    bt_logging_set_global_level(BT_LOGGING_LEVEL_NONE);
    setenv("LIBBABELTRACE2_DISABLE_PYTHON_PLUGINS", "1", 1); /* they would start an interpreter */
    look_beside_the_library();
    PFW_TRY(find_plugin("ctf", &plugin, error));
    *reader = bt_plugin_borrow_source_component_class_by_name_const(plugin, "fs");
    return *reader ? PFW_OK : pfw_fail(error, PFW_SYSTEM, "Babeltrace has no source.ctf.fs");
}

/* NULL, with this thread's error set, on failure. */
static const bt_value *ask(const bt_component_class_source *reader, const char *question,
                           const bt_value *parameters)
{
    bt_query_executor *executor = bt_query_executor_create(
        bt_component_class_source_as_component_class_const(reader), question, parameters);
    const bt_value *answer = NULL;

    if (executor && bt_query_executor_query(executor, &answer) == BT_QUERY_EXECUTOR_QUERY_STATUS_OK)
        return answer;
    return NULL;
}

static const bt_value *entry_of(const bt_value *map, const char *key)
{
    return map && bt_value_is_map(map) ? bt_value_map_borrow_entry_value_const(map, key) : NULL;
}

/* Babeltrace tells the line of a fault in the metadata only to its log. */
static pfw_status fail_for_metadata(const char *folder, int log, pfw_error *error)
{
    char text[PFW_MESSAGE_SIZE] = {0};
    const char *place =
        pfw_read_at(log, text, sizeof text - 1, 0) > 0 ? strstr(text, "At line ") : NULL;
    pfw_status status = pfw_ctf_fail(pfw_path_join(folder, "metadata").text, error);

    if (place)
        pfw_error_format(error, "%s\n  %.*s", error->message, (int)strcspn(place, "\n"), place);
    return status;
}

/* Its metadata is a JSON text sequence, bare or in packets whose headers give the version. */
static bool is_version_2(const char *folder)
{
    char head[MAJOR_VERSION_OFFSET + 1] = {0};

    return pfw_read_head(pfw_path_join(folder, PFW_CTF_METADATA).text, head, sizeof head) > 0 &&
           (head[0] == '\x1e' || head[MAJOR_VERSION_OFFSET] == 2);
}

static pfw_status ask_group(const void *folder, void *result, pfw_error *error)
{
    const bt_component_class_source *reader;
    bt_value *parameters = bt_value_map_create();
    pfw_ctf_group *group = result;

    /* Version 1 of the message interchange protocol came with CTF 2. */
    if (bt_get_maximal_mip_version() == 0 && is_version_2(folder))
        return pfw_fail(
            error, PFW_SYSTEM,
            "%s: is CTF 2, which needs Babeltrace 2.1 or later, and this pfw has %u.%u. "
            "Build pfw with that, or record with `lttng create --trace-format=ctf-1.8`",
            (const char *)folder, bt_version_get_major(), bt_version_get_minor());

    setenv("BABELTRACE_PLUGIN_CTF_METADATA_LOG_LEVEL", "ERROR", 1);
    PFW_TRY(find_reader(&reader, error));
    if (!parameters || bt_value_map_insert_string_entry(parameters, "input", folder) ||
        bt_value_map_insert_string_entry(parameters, "type", "directory"))
        return pfw_fail_memory(error);

    int log = memfd_create("log", MFD_CLOEXEC);
    if (log < 0 || dup2(log, STDERR_FILENO) < 0)
        return pfw_fail_errno(error, "%s: cannot start its reader", (const char *)folder);

    const bt_value *answer = ask(reader, "babeltrace.support-info", parameters);
    if (!answer)
        return fail_for_metadata(folder, log, error);

    const bt_value *name = entry_of(answer, "group");
    if (name && bt_value_is_string(name))
        (void)snprintf(group->text, sizeof group->text, "%s", bt_value_string_get(name));
    return PFW_OK;
}

pfw_status pfw_ctf_group_of(const char *folder, pfw_ctf_group *group, pfw_error *error)
{
    return pfw_isolate(ask_group, folder, group, sizeof *group, folder, "Babeltrace", NULL, error);
}

static void find_span(pfw_ctf_source *source, const bt_component_class_source *reader,
                      const bt_value *parameters)
{
    const bt_value *traces = ask(reader, "babeltrace.trace-infos", parameters);
    bool has_trace = traces && bt_value_is_array(traces) && bt_value_array_get_length(traces);
    const bt_value *streams =
        has_trace
            ? entry_of(bt_value_array_borrow_element_by_index_const(traces, 0), "stream-infos")
            : NULL;

    for (uint64_t at = 0; streams && at < bt_value_array_get_length(streams); at++) {
        const bt_value *range =
            entry_of(bt_value_array_borrow_element_by_index_const(streams, at), "range-ns");

        if (!entry_of(range, "begin") || !entry_of(range, "end"))
            continue;

        int64_t begin_ns = bt_value_integer_signed_get(entry_of(range, "begin"));
        source->first_ns = source->last_ns ? PFW_MIN(source->first_ns, begin_ns) : begin_ns;
        source->last_ns =
            PFW_MAX(source->last_ns, bt_value_integer_signed_get(entry_of(range, "end")));
    }
    bt_current_thread_clear_error();
}

static pfw_path link_folder_of(const pfw_import_job *job, size_t number)
{
    char name[NAME_MAX + 1];

    (void)snprintf(name, sizeof name, "pfw-part-%zu", number);
    return pfw_path_join(job->scratch, name);
}

/* NULL if memory is short. */
static bt_value *parameters_for(const pfw_import_job *job, bool uses_link_folders)
{
    bt_value *parameters = bt_value_map_create();
    bt_value *inputs;

    if (!parameters || bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs))
        return NULL;
    for (size_t at = 0; at < job->input->folders.count; at++) {
        pfw_path link_folder = link_folder_of(job, at);

        if (bt_value_array_append_string_element(
                inputs, uses_link_folders ? link_folder.text : job->input->folders.items[at]))
            return NULL;
    }
    return parameters;
}

static bool add_reader(pfw_ctf_source *source, const bt_component_class_source *reader,
                       const bt_value *parameters, const bt_component_source **component)
{
    source->graph = bt_graph_create(bt_get_maximal_mip_version());
    return source->graph && bt_graph_add_source_component(
                                source->graph, reader, "reader", parameters, BT_LOGGING_LEVEL_NONE,
                                component) == BT_GRAPH_ADD_COMPONENT_STATUS_OK;
}

/* Streams are trimmed one by one, as Babeltrace names them. If that does not help, the first error
 * stands. */
static pfw_status add_trimmed_reader(pfw_ctf_source *source, const pfw_import_job *job,
                                     const bt_component_class_source *reader,
                                     const bt_component_source **component, pfw_error *error)
{
    const pfw_import_input *input = job->input;
    const bt_value *parameters = parameters_for(job, true);
    pfw_error refusal;

    if (!parameters || mkdir(job->scratch, S_IRWXU) != 0)
        return PFW_BAD_INPUT;
    for (size_t at = 0; at < input->folders.count; at++)
        PFW_TRY(pfw_ctf_links_make(input->folders.items[at], link_folder_of(job, at).text, error));

    while (!add_reader(source, reader, parameters, component)) {
        pfw_status status = PFW_END;

        pfw_ctf_fail("", &refusal);
        for (size_t at = 0; at < input->folders.count && status == PFW_END; at++)
            status = pfw_ctf_links_trim(link_folder_of(job, at).text, refusal.message, error);
        if (status != PFW_OK)
            return status == PFW_END ? PFW_BAD_INPUT : status;
        source->is_cut = true;
    }
    return PFW_OK;
}

static bool merge_streams(pfw_ctf_source *source, const bt_component_source *reader,
                          const bt_plugin *utils)
{
    const bt_component_class_filter *class =
        bt_plugin_borrow_filter_component_class_by_name_const(utils, "muxer");
    const bt_component_filter *muxer;

    if (!class || bt_graph_add_filter_component(source->graph, class, "muxer", NULL,
                                                BT_LOGGING_LEVEL_NONE, &muxer))
        return false;
    /* The muxer adds an input whenever its last is connected. */
    for (uint64_t at = 0; at < bt_component_source_get_output_port_count(reader); at++) {
        if (bt_graph_connect_ports(
                source->graph, bt_component_source_borrow_output_port_by_index_const(reader, at),
                bt_component_filter_borrow_input_port_by_index_const(muxer, at), NULL))
            return false;
    }
    source->messages = bt_component_filter_borrow_output_port_by_index_const(muxer, 0);
    return true;
}

pfw_status pfw_ctf_source_open(pfw_ctf_source *source, const pfw_import_job *job, pfw_error *error)
{
    const bt_component_class_source *reader;
    const bt_component_source *component;
    const bt_plugin *utils;
    const bt_value *parameters = parameters_for(job, false);

    if (!parameters)
        return pfw_fail_memory(error);
    PFW_TRY(find_reader(&reader, error));
    PFW_TRY(find_plugin("utils", &utils, error));

    if (add_reader(source, reader, parameters, &component)) {
        if (job->options->run->progress) /* it reads the index of every stream again */
            find_span(source, reader, parameters);
    } else {
        pfw_ctf_fail(job->input->path, error);
        PFW_TRY(add_trimmed_reader(source, job, reader, &component, error));
    }
    return merge_streams(source, component, utils) ? PFW_OK : pfw_ctf_fail(job->input->path, error);
}
