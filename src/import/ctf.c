/* CTF, through Babeltrace 2: a graph of its reader, its muxer, and a sink that writes lines. */
#include "import/ctf_event.h"
#include "import/ctf_source.h"
#include "import/isolate.h"

typedef struct {
    pfw_import_sink sink;
    pfw_ctf_source source;
    pfw_ctf_events events;
    pfw_buffer *lines;
    bool is_finished;
} conversion;

static void take_message(conversion *state, const bt_message *message)
{
    bt_message_type type = bt_message_get_type(message);
    pfw_import_stats *stats = state->sink.stats;
    uint64_t count;

    if (type == BT_MESSAGE_TYPE_EVENT)
        pfw_ctf_event_convert(&state->events, message, &state->sink, state->lines);
    else if (type == BT_MESSAGE_TYPE_DISCARDED_EVENTS &&
             bt_message_discarded_events_get_count(message, &count) ==
                 BT_PROPERTY_AVAILABILITY_AVAILABLE)
        stats->lost_events += count;
    else if (type == BT_MESSAGE_TYPE_DISCARDED_EVENTS || type == BT_MESSAGE_TYPE_DISCARDED_PACKETS)
        stats->gaps++;
}

static bt_graph_simple_sink_component_consume_func_status consume(bt_message_iterator *iterator,
                                                                  void *context)
{
    bt_message_array_const messages;
    uint64_t count;

    switch (bt_message_iterator_next(iterator, &messages, &count)) {
    case BT_MESSAGE_ITERATOR_NEXT_STATUS_OK:
        break;
    case BT_MESSAGE_ITERATOR_NEXT_STATUS_END:
        return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_END;
    default:
        return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_ERROR;
    }

    for (uint64_t at = 0; at < count; at++) {
        take_message(context, messages[at]);
        bt_message_put_ref(messages[at]);
    }
    return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_OK;
}

/* Babeltrace does not tell how far it has read, so the time reached stands for that. */
static uint64_t position_of(const conversion *state)
{
    double span = (double)state->source.last_ns - (double)state->source.first_ns;
    double done = (double)state->events.last_ns - (double)state->source.first_ns;

    return done > 0 && done <= span
               ? (uint64_t)(done / span * (double)state->sink.job->input->bytes)
               : 0;
}

static pfw_status convert_some(void *context, unsigned worker, pfw_buffer *lines, pfw_error *error)
{
    conversion *state = context;

    (void)worker;
    if (state->is_finished)
        return PFW_END;
    state->lines = lines;
    while (!state->is_finished && lines->length < state->sink.block_bytes && !lines->failed) {
        bt_graph_run_once_status status = bt_graph_run_once(state->source.graph);

        state->is_finished = status == BT_GRAPH_RUN_ONCE_STATUS_END;
        if (status != BT_GRAPH_RUN_ONCE_STATUS_OK && !state->is_finished)
            return pfw_ctf_fail(state->sink.job->input->path, error);
    }
    state->sink.position = position_of(state);
    return PFW_OK;
}

static pfw_status convert_isolated(const void *context, void *stats, pfw_error *error)
{
    const pfw_import_job *job = context;
    const bt_component_sink *component;
    conversion state = {0};

    PFW_TRY(pfw_sink_open(&state.sink, job, stats, error));
    PFW_TRY(pfw_ctf_source_open(&state.source, job, error));
    if (bt_graph_add_simple_sink_component(state.source.graph, "lines", NULL, consume, NULL, &state,
                                           &component) ||
        bt_graph_connect_ports(state.source.graph, state.source.messages,
                               bt_component_sink_borrow_input_port_by_index_const(component, 0),
                               NULL))
        return pfw_ctf_fail(job->input->path, error);

    PFW_TRY(pfw_sink_run(&state.sink, &(pfw_sink_stages){.read = convert_some}, &state, error));
    state.sink.stats->is_cut = state.source.is_cut;
    return pfw_sink_commit(&state.sink, pfw_buffer_bytes(&state.events.host), PFW_LITERAL(""),
                           error);
}

pfw_status pfw_ctf_convert(const pfw_import_job *job, pfw_import_stats *stats, pfw_error *error)
{
    return pfw_isolate(convert_isolated, job, stats, sizeof *stats, job->input->path, "Babeltrace",
                       job->options->run, error);
}
