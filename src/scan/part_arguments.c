#include "scan/part_arguments.h"

#include "scan/extent_view.h"

bool pfw_part_next_argument(const pfw_part *part, size_t *place, pfw_part_argument *argument)
{
    /* The entry is its summary's first member. */
    const pfw_series_summary *summary = (const pfw_series_summary *)part->entry;
    const pfw_head *head = &part->view->head;

    while (*place < summary->column_count) {
        const pfw_column_summary *column = &summary->columns[(*place)++];

        if (column->id >= PFW_COLUMN_FIRST_KEY &&
            column->id - PFW_COLUMN_FIRST_KEY < head->keys.count) {
            *argument = (pfw_part_argument){
                head->keys.items[column->id - PFW_COLUMN_FIRST_KEY].name, column->flags};
            return true;
        }
    }
    return false;
}
