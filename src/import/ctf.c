/* CTF, through Babeltrace 2: a graph of its reader, its muxer, and a sink that writes lines. */
#include "import/ctf_event.h"
#include "import/ctf_source.h"
#include "import/isolate.h"
#include "import/problems.h"
#include "pfw/table.h"

/* Only a packet tells a stream's CPU, and a loss comes before its packet. */
typedef struct {
    const bt_stream *stream;
    pfw_import_loss loss;
} waiting_loss;

typedef struct {
    pfw_import_sink sink;
    pfw_ctf_source source;
    pfw_ctf_events events;
    pfw_buffer *lines;
    bool is_finished;
    PFW_ARRAY(waiting_loss) losses;
} conversion;

static bool read_loss_times(const bt_clock_snapshot *begin, const bt_clock_snapshot *end,
                            pfw_import_loss *loss)
{
    return pfw_ctf_time_of(begin, &loss->begin_ns) && pfw_ctf_time_of(end, &loss->end_ns) &&
           loss->begin_ns <= loss->end_ns;
}

static void take_lost_events(conversion *state, const bt_message *message)
{
    waiting_loss next = {.stream = bt_message_discarded_events_borrow_stream_const(message)};

    if (bt_message_discarded_events_get_count(message, &next.loss.count) !=
        BT_PROPERTY_AVAILABILITY_AVAILABLE)
        next.loss.count = 0;
    state->sink.stats->lost_events += next.loss.count;
    state->sink.stats->gaps += next.loss.count == 0;
    if (bt_stream_class_discarded_events_have_default_clock_snapshots(
            bt_stream_borrow_class_const(next.stream)) &&
        read_loss_times(
            bt_message_discarded_events_borrow_beginning_default_clock_snapshot_const(message),
            bt_message_discarded_events_borrow_end_default_clock_snapshot_const(message),
            &next.loss))
        state->lines->failed |= !PFW_PUSH(state->losses, next);
}

static void take_lost_packets(conversion *state, const bt_message *message)
{
    waiting_loss next = {.stream = bt_message_discarded_packets_borrow_stream_const(message)};

    state->sink.stats->gaps++;
    if (bt_stream_class_discarded_packets_have_default_clock_snapshots(
            bt_stream_borrow_class_const(next.stream)) &&
        read_loss_times(
            bt_message_discarded_packets_borrow_beginning_default_clock_snapshot_const(message),
            bt_message_discarded_packets_borrow_end_default_clock_snapshot_const(message),
            &next.loss))
        state->lines->failed |= !PFW_PUSH(state->losses, next);
}

static void write_losses(conversion *state, const bt_packet *packet)
{
    const pfw_author nobody = {.pid = PFW_MISSING, .tid = PFW_MISSING};
    size_t kept = 0;

    for (size_t at = 0; at < state->losses.count; at++) {
        waiting_loss *next = &state->losses.items[at];

        if (next->stream != bt_packet_borrow_stream_const(packet)) {
            state->losses.items[kept++] = *next;
            continue;
        }
        next->loss.cpu = pfw_ctf_cpu_of(packet);
        pfw_sink_declare(&state->sink, state->lines, nobody.pid);
        pfw_write_loss(state->lines, &nobody, next->loss);
    }
    state->losses.count = kept;
}

static void take_message(conversion *state, const bt_message *message)
{
    bt_message_type type = bt_message_get_type(message);

    if (type == BT_MESSAGE_TYPE_EVENT)
        pfw_ctf_event_convert(&state->events, message, &state->sink, state->lines);
    else if (type == BT_MESSAGE_TYPE_DISCARDED_EVENTS)
        take_lost_events(state, message);
    else if (type == BT_MESSAGE_TYPE_DISCARDED_PACKETS)
        take_lost_packets(state, message);
    else if (type == BT_MESSAGE_TYPE_PACKET_BEGINNING)
        write_losses(state, bt_message_packet_beginning_borrow_packet_const(message));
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
