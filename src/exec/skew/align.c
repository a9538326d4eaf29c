/* Moves a run's hosts onto one clock, and tells which could not be moved. */
#include "base/human.h"
#include "exec/recovery.h"
#include "exec/skew.h"
#include "model/run.h"

enum {
    MOST_NAMED_HOSTS = 3
};

typedef struct {
    pfw_run *run;
    pfw_skew skew;
    pfw_dictionary compared; /* the names of hosts, the reference's too */
    pfw_buffer text;
    size_t hosts; /* in the run */
    size_t unknown_hosts;
} aligner;

static pfw_status set_shifts(void *context, pfw_error *error)
{
    const aligner *self = context;

    return pfw_run_shift(self->run, self->text.data, error);
}

/* Lists the new shifts, and then the old ones of all other hosts. */
static pfw_status shift_hosts(aligner *self, pfw_alignment *alignment, pfw_error *error)
{
    const pfw_shifts *given = &self->run->shifts;
    pfw_buffer *list = &self->text;

    for (size_t at = 0; at < self->skew.hosts.count; at++) {
        const pfw_host_skew *host = &self->skew.hosts.items[at];
        pfw_bytes name = pfw_texts_get(self->run->texts, host->host);

        if (!host->collectives)
            continue;
        list->failed |= pfw_dictionary_add(&self->compared, name) == PFW_NO_ID;
        alignment->uncertainty_ns = PFW_MAX(alignment->uncertainty_ns, host->uncertainty_ns);
        alignment->moved_hosts += host->shift_ns != 0;
        pfw_skew_write_shift(list, self->run, host);
        pfw_buffer_add_byte(list, ',');
    }
    for (size_t id = 0; id < given->of_host_ns.count; id++) {
        if (pfw_dictionary_find(&self->compared, given->hosts.keys.items[id]) != PFW_NO_ID)
            continue;
        pfw_shift_write(list, given->hosts.keys.items[id], given->of_host_ns.items[id]);
        pfw_buffer_add_byte(list, ',');
    }

    if (!pfw_buffer_string(list))
        return pfw_fail_memory(error);
    return alignment->moved_hosts ? pfw_with_recovery(self->run, set_shifts, self, error) : PFW_OK;
}

static void name_if_unknown(void *context, pfw_bytes host)
{
    aligner *self = context;

    self->hosts++;
    if (pfw_dictionary_find(&self->compared, host) != PFW_NO_ID ||
        self->unknown_hosts++ >= MOST_NAMED_HOSTS)
        return;
    pfw_buffer_add_text(&self->text, self->unknown_hosts > 1 ? ", " : "");
    pfw_buffer_add(&self->text, host);
}

static pfw_status list_unknown(void *context, pfw_error *error)
{
    aligner *self = context;

    self->text.length = self->hosts = self->unknown_hosts = 0;
    return pfw_run_visit_hosts(self->run, name_if_unknown, self, error);
}

static pfw_status describe_doubt(aligner *self, pfw_alignment *alignment, pfw_error *error)
{
    pfw_buffer *text = &self->text;

    PFW_TRY(pfw_with_recovery(self->run, list_unknown, self, error));
    if (self->hosts < 2 || !self->unknown_hosts)
        return PFW_OK;

    if (self->skew.obstacle) {
        text->length = 0;
        pfw_buffer_format(text, "the clocks are not aligned: %s", self->skew.obstacle);
    } else {
        if (self->unknown_hosts > MOST_NAMED_HOSTS)
            pfw_buffer_format(
                text, " and %s more",
                pfw_human_count((int64_t)self->unknown_hosts - MOST_NAMED_HOSTS).text);
        pfw_buffer_format(text, " %s not aligned: no collectives could be paired with %s's",
                          self->unknown_hosts > 1 ? "are" : "is", alignment->reference);
    }
    if (pfw_buffer_string(text))
        alignment->doubt = pfw_arena_copy(&self->run->storage, pfw_buffer_bytes(text));
    return alignment->doubt ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status align(aligner *self, pfw_alignment *alignment, pfw_error *error)
{
    PFW_TRY(pfw_skew_estimate(&self->skew, self->run, error));
    if (!self->skew.obstacle) {
        pfw_bytes reference = pfw_texts_get(self->run->texts, self->skew.reference);

        alignment->reference = reference.data;
        PFW_TRY(shift_hosts(self, alignment, error));
        if (pfw_dictionary_add(&self->compared, reference) == PFW_NO_ID)
            return pfw_fail_memory(error);
    }
    return describe_doubt(self, alignment, error);
}

pfw_status pfw_run_align(pfw_run *run, pfw_alignment *alignment, pfw_error *error)
{
    aligner self = {.run = run};

    *alignment = (pfw_alignment){0};

    pfw_status status = align(&self, alignment, error);
    pfw_skew_free(&self.skew);
    pfw_dictionary_free(&self.compared);
    pfw_buffer_free(&self.text);
    return status;
}
