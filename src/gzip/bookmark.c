#include "gzip/bookmark.h"

#include "base/hash.h"
#include "base/wire.h"

void pfw_replay_add_break(pfw_replay *replay, const pfw_stream *stream)
{
    uint64_t next_member = pfw_stream_point(stream)->offset;

    replay->breaks++;
    replay->breaks_hash = pfw_hash_integer((int64_t)replay->text, replay->breaks_hash);
    replay->breaks_hash = pfw_hash_integer((int64_t)next_member, replay->breaks_hash);
}

pfw_status pfw_bookmark_put(pfw_buffer *out, const pfw_bookmark *bookmark, pfw_error *error)
{
    const pfw_point *point = &bookmark->point;
    pfw_window_packer packer = {0};

    pfw_put_unsigned(out, bookmark->stretch_end);
    pfw_put_unsigned(out, point->kind);
    pfw_put_unsigned(out, point->offset);
    pfw_put_unsigned(out, point->bit);
    pfw_put_unsigned(out, point->crc);
    pfw_put_unsigned(out, point->member_text);
    pfw_put_unsigned(out, bookmark->faults.cut_members);
    pfw_put_unsigned(out, bookmark->faults.damaged_places);
    pfw_put_unsigned(out, bookmark->faults.first_damage_offset);
    pfw_put_unsigned(out, bookmark->faults.first_damage);
    pfw_put_unsigned(out, bookmark->replay.text);
    pfw_put_unsigned(out, bookmark->replay.breaks);
    pfw_put_unsigned(out, bookmark->replay.breaks_hash);

    /* Not sparse: text that is yet to be written may refer to any of it. */
    pfw_status status = pfw_window_pack(&packer, pfw_buffer_bytes(&point->window), out, error);
    pfw_window_packer_free(&packer);
    return status == PFW_OK ? pfw_buffer_status(out, error) : status;
}

pfw_status pfw_bookmark_get(pfw_bytes bytes, const pfw_source *source, pfw_bookmark *bookmark,
                            pfw_error *error)
{
    pfw_wire in = pfw_wire_over(bytes);
    pfw_point *point = &bookmark->point;
    pfw_faults *faults = &bookmark->faults;

    bookmark->stretch_end = pfw_get_unsigned(&in);
    point->kind = (pfw_point_kind)pfw_get_below(&in, PFW_POINT_KINDS);
    point->offset = pfw_get_unsigned(&in);
    point->bit = (unsigned)pfw_get_below(&in, 8);
    point->crc = (uint32_t)pfw_get_below(&in, UINT64_C(1) << 32);
    point->member_text = (uint32_t)pfw_get_below(&in, UINT64_C(1) << 32);
    faults->cut_members = pfw_get_unsigned(&in);
    faults->damaged_places = pfw_get_unsigned(&in);
    faults->first_damage_offset = pfw_get_unsigned(&in);
    faults->first_damage = (pfw_damage)pfw_get_below(&in, PFW_DAMAGE_KINDS);
    bookmark->replay.text = pfw_get_unsigned(&in);
    bookmark->replay.breaks = pfw_get_unsigned(&in);
    bookmark->replay.breaks_hash = pfw_get_unsigned(&in);

    if (in.failed || point->offset > bookmark->stretch_end ||
        (faults->damaged_places == 0) != (faults->first_damage == PFW_DAMAGE_NONE))
        return pfw_fail(error, PFW_DAMAGED, "%s: its index holds a bad bookmark", source->path);
    if (bookmark->stretch_end > source->size)
        return pfw_fail(error, PFW_DAMAGED, "%s: its index has a bookmark past its end",
                        source->path);

    pfw_window_unpacker unpacker = {0};
    pfw_status status = pfw_window_unpack(&unpacker, pfw_get_bytes(&in, in.left), source->path,
                                          &point->window, error);
    pfw_window_unpacker_free(&unpacker);
    return status;
}

pfw_status pfw_bookmark_match(pfw_bytes guess, pfw_bytes actual, const pfw_source *source,
                              pfw_faults *actual_faults, pfw_error *error)
{
    pfw_bookmark bookmark = {0};
    pfw_buffer faultless = {0};
    pfw_status status = pfw_bookmark_get(actual, source, &bookmark, error);

    *actual_faults = bookmark.faults;
    bookmark.faults = (pfw_faults){0};
    if (status == PFW_OK)
        status = pfw_bookmark_put(&faultless, &bookmark, error);
    if (status == PFW_OK && !pfw_bytes_equal(guess, pfw_buffer_bytes(&faultless)))
        status = PFW_END;
    pfw_buffer_free(&faultless);
    pfw_buffer_free(&bookmark.point.window);
    return status;
}

pfw_status pfw_bookmark_follow(const pfw_bookmark *bookmark, pfw_stream *stream, pfw_error *error)
{
    const pfw_replay *wanted = &bookmark->replay;
    pfw_stream_event event = PFW_STREAM_POINT;
    pfw_replay replay = {0};

    stream->faults = bookmark->faults;
    PFW_TRY(pfw_stream_seek(stream, &bookmark->point, error));

    while (event != PFW_STREAM_END && replay.text <= wanted->text &&
           (replay.text < wanted->text || replay.breaks < wanted->breaks)) {
        size_t made;

        event = pfw_stream_read(stream, NULL, PFW_MAX(wanted->text - replay.text, 1U), &made);
        replay.text += made;
        if (event == PFW_STREAM_BREAK)
            pfw_replay_add_break(&replay, stream);
    }

    PFW_TRY(pfw_source_status(&stream->source, error));
    if (replay.text != wanted->text || replay.breaks != wanted->breaks ||
        replay.breaks_hash != wanted->breaks_hash)
        return pfw_fail(error, PFW_DAMAGED,
                        "%s: its new bytes change the meaning of those that were indexed",
                        stream->source.path);
    return PFW_OK;
}
