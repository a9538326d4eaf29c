#include "context/stacks.h"

#include "base/texts.h"

/* A stack's text is its whole ancestry, so those of a deep trace could fill any memory. */
enum {
    MOST_MIB_AT_ONCE = 256
};

static pfw_bytes name_of(const pfw_stacks *self, uint32_t stack)
{
    return self->names.keys.items[self->stacks.items[stack].name];
}

static size_t text_length(const pfw_stacks *self, uint32_t stack)
{
    size_t length = 0;

    for (; stack != PFW_NO_ID; stack = self->stacks.items[stack].parent)
        length += name_of(self, stack).length + 1;
    return length - 1;
}

/* From its end backwards. */
static void write_text(const pfw_stacks *self, uint32_t stack, char *end)
{
    *end = '\0';
    for (;;) {
        pfw_bytes name = name_of(self, stack);

        end = memcpy(end - name.length, name.data, name.length);
        stack = self->stacks.items[stack].parent;
        if (stack == PFW_NO_ID)
            return;
        *--end = ';';
    }
}

static pfw_status fetch(const pfw_text_list *list, const pfw_cell *cells, size_t count,
                        pfw_bytes *texts, pfw_arena *storage, pfw_error *error)
{
    const pfw_stacks *self = pfw_stacks_of(list);
    size_t total = 0;

    for (size_t at = 0; at < count; at++) {
        if (!pfw_cell_is_text(cells[at]))
            continue;
        if (at && cells[at] == cells[at - 1]) {
            texts[at] = texts[at - 1];
            continue;
        }

        uint32_t stack = (uint32_t)pfw_text_number(cells[at]);
        size_t length = text_length(self, stack);

        total += length;
        if (total >> 20 >= MOST_MIB_AT_ONCE)
            return pfw_fail(error, PFW_BAD_INPUT,
                            "the stacks of a few thousand events take over %d MiB; select fewer "
                            "events, or ask for parent and depth",
                            MOST_MIB_AT_ONCE);

        char *text = pfw_arena_room(storage, length + 1, 1);
        if (!text)
            return pfw_fail_memory(error);
        write_text(self, stack, text + length);
        texts[at] = (pfw_bytes){text, length};
    }
    return PFW_OK;
}

void pfw_stacks_open(pfw_stacks *stacks)
{
    *stacks =
        (pfw_stacks){.list = {fetch, .identity = pfw_text_list_new_identity(), .is_lasting = true},
                     .lock = PTHREAD_MUTEX_INITIALIZER};
}

void pfw_stacks_close(pfw_stacks *stacks)
{
    free(stacks->stacks.items);
    pfw_dictionary_free(&stacks->names);
    pfw_dictionary_free(&stacks->numbers);
}

uint32_t pfw_stacks_add_name(pfw_stacks *stacks, pfw_bytes name)
{
    pthread_mutex_lock(&stacks->lock);
    uint32_t number = pfw_dictionary_add(&stacks->names, name);
    pthread_mutex_unlock(&stacks->lock);
    return number;
}

uint32_t pfw_stacks_add(pfw_stacks *stacks, pfw_stack stack)
{
    uint32_t number = PFW_NO_ID;

    pthread_mutex_lock(&stacks->lock);
    if (PFW_RESERVE(stacks->stacks, stacks->stacks.count + 1))
        number =
            pfw_dictionary_add(&stacks->numbers, (pfw_bytes){(const char *)&stack, sizeof stack});
    if (number == stacks->stacks.count)
        stacks->stacks.items[stacks->stacks.count++] = stack;
    pthread_mutex_unlock(&stacks->lock);
    return number;
}

void pfw_stacks_put(pfw_stacks *stacks, pfw_buffer *out)
{
    stacks->list.count = stacks->stacks.count;
    pfw_dictionary_free(&stacks->numbers);
    stacks->numbers = (pfw_dictionary){0};

    pfw_put_strings(out, stacks->names.keys.items, stacks->names.keys.count);
    for (size_t number = 0; number < stacks->stacks.count; number++) {
        pfw_stack stack = stacks->stacks.items[number];

        pfw_put_unsigned(out, stack.parent == PFW_NO_ID ? 0 : number - stack.parent);
        pfw_put_unsigned(out, stack.name);
    }
}

pfw_status pfw_stacks_get(pfw_stacks *stacks, pfw_bytes stored)
{
    pfw_wire in = pfw_wire_over(stored);

    for (size_t left = pfw_get_count(&in); left; left--) {
        if (pfw_dictionary_add(&stacks->names, pfw_get_string(&in)) == PFW_NO_ID)
            return PFW_NO_MEMORY;
    }
    for (uint32_t number = 0; in.left; number++) {
        uint32_t distance = (uint32_t)pfw_get_below(&in, (uint64_t)number + 1);
        pfw_stack stack = {distance ? number - distance : PFW_NO_ID,
                           (uint32_t)pfw_get_below(&in, stacks->names.keys.count)};

        if (!PFW_PUSH(stacks->stacks, stack))
            return PFW_NO_MEMORY;
    }
    stacks->list.count = stacks->stacks.count;
    return in.failed ? PFW_DAMAGED : PFW_OK;
}

void pfw_stack_name_write(pfw_buffer *out, pfw_bytes name)
{
    for (size_t at = 0; at < name.length; at++)
        pfw_buffer_add_byte(out, name.data[at] == ';' ? ':' : name.data[at]);
}
