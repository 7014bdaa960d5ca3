#include "services/coordinator/state/models.h"

/* A projection is a mix of the palms it was trained on, so it is sealed like them. */
static vg_binding model_binding(const char *id) {
    return (vg_binding){"model", .detail = id};
}

vg_status vg_model_of_field(vg_arena *arena, ProtobufCBinaryData file, const char *kind, vg_model **model) {
    g_autoptr(GBytes) bytes = g_bytes_new_static(file.data, file.len);
    VG_TRY(vg_model_open(bytes, kind, model));
    vg_arena_keep(arena, *model, (GDestroyNotify)vg_model_unref);
    return vg_ok();
}

vg_status vg_model_store(vg_work *work, const vg_model *model) {
    const char *id = vg_model_id(model);
    vg_span sealed =
        vg_seal(work->arena, &work->secret, model_binding(id), vg_span_of_bytes(vg_model_bytes(model)));
    return vg_execute(&work->tx, VG_SQL("INSERT INTO models VALUES ($1, $2) ON CONFLICT DO NOTHING",
                                        vg_text(id), vg_blob(sealed)));
}

vg_status vg_model_fetch(vg_work *work, const char *id, vg_span *file) {
    const vg_value *row;
    VG_TRY(vg_query_row(&work->tx, VG_SQL("SELECT sealed FROM models WHERE id = $1", vg_text(id)), &row));
    if (!row)
        return vg_fail(VG_ABORTED, "the model was replaced during the call: try again");
    return vg_unseal(work->arena, &work->secret, model_binding(id), row[0].bytes, file);
}

vg_status vg_model_find_unused(vg_work *work, const char **id) {
    const vg_value *row;
    VG_TRY(vg_query_row(&work->tx,
                        VG_SQL("SELECT id FROM models WHERE id NOT IN ($1, $2, $3) AND id NOT IN (SELECT "
                               "model FROM sensors) LIMIT 1",
                               vg_text(work->row.model), vg_text(work->row.previous_model),
                               vg_text(work->row.next_model)),
                        &row));
    *id = row ? vg_value_text(row[0]) : NULL;
    return vg_ok();
}

vg_status vg_model_discard(vg_work *work, const char *id) {
    int64_t through;
    VG_TRY(vg_query_number(
        &work->tx,
        VG_SQL("SELECT palm FROM vectors WHERE model = $1 ORDER BY palm LIMIT 1 OFFSET 200", vg_text(id)),
        &through));
    vg_value last = vg_number(through ? through : INT64_MAX);
    VG_TRY(vg_execute(&work->tx,
                      VG_SQL("DELETE FROM vectors WHERE model = $1 AND palm <= $2", vg_text(id), last)));
    VG_TRY(vg_execute(&work->tx,
                      VG_SQL("DELETE FROM templates WHERE model = $1 AND palm <= $2", vg_text(id), last)));
    return through ? vg_ok() : vg_execute(&work->tx, VG_SQL("DELETE FROM models WHERE id = $1", vg_text(id)));
}
