#include "services/coordinator/state/palms.h"

#include "common/store/bindings.h"
#include "common/template/template.h"

static vg_binding crop_binding(int64_t subject, int64_t sample) {
    return (vg_binding){"crop", subject, sample};
}

static vg_binding about_binding(int64_t subject, int64_t sample) {
    return (vg_binding){"sample", subject, sample};
}

static vg_status find(vg_work *work, vg_sql sql, vg_stored_palm *palm) {
    const vg_value *row;
    VG_TRY(vg_query_row(&work->tx, sql, &row));
    *palm = row ? (vg_stored_palm){row[0].number, row[1].number, (PbHand)row[2].number} : (vg_stored_palm){0};
    return vg_ok();
}

vg_status vg_palm_by_id(vg_work *work, int64_t id, vg_stored_palm *palm) {
    return find(work, VG_SQL("SELECT id, subject, hand FROM palms WHERE id = $1", vg_number(id)), palm);
}

vg_status vg_palm_of_hand(vg_work *work, int64_t subject, PbHand hand, vg_stored_palm *palm) {
    return find(work,
                VG_SQL("SELECT id, subject, hand FROM palms WHERE subject = $1 AND hand = $2",
                       vg_number(subject), vg_number(hand)),
                palm);
}

vg_status vg_subject_with_palms(vg_work *work, const vg_subject *subject, PbSubject **full) {
    vg_rows rows;
    VG_TRY(vg_query(&work->tx,
                    VG_SQL("SELECT hand, id, about FROM samples WHERE subject = $1 ORDER BY hand, id",
                           vg_number(subject->id)),
                    &rows));
    *full = vg_arena_copy(work->arena, subject->record, sizeof **full);
    PbPalm *palm = NULL;
    for (size_t i = 0; i < rows.count; i++) {
        const vg_value *row = rows.at[i];
        if (!palm || palm->hand != row[0].number) {
            palm = vg_new(work->arena, PbPalm);
            palm->hand = (PbHand)row[0].number;
            vg_append(work->arena, *full, palms, palm);
        }
        PbSample *sample;
        VG_TRY(vg_unseal_message(work, &subject->key, about_binding(subject->id, row[1].number), row[2],
                                 &PbSample_type, &sample));
        vg_append(work->arena, palm, samples, sample);
    }
    return vg_ok();
}

vg_status vg_palm_crops(vg_work *work, const vg_subject *subject, PbHand hand, PbRecutRequest *crops) {
    vg_rows rows;
    VG_TRY(vg_query(&work->tx,
                    VG_SQL("SELECT id, crop FROM samples WHERE subject = $1 AND hand = $2 ORDER BY id",
                           vg_number(subject->id), vg_number(hand)),
                    &rows));
    for (size_t i = 0; i < rows.count; i++) {
        vg_span crop;
        VG_TRY(vg_unseal(work->arena, &subject->key, crop_binding(subject->id, rows.at[i][0].number),
                         rows.at[i][1].bytes, &crop));
        vg_append(work->arena, crops, crops, vg_field_of_span(crop));
    }
    return vg_ok();
}

vg_status vg_palm_templates(vg_work *work, const vg_subject *subject, int64_t palm, const char *model,
                            PbTemplateSet **set) {
    const vg_value *row;
    VG_TRY(vg_query_row(&work->tx,
                        VG_SQL("SELECT sealed FROM templates WHERE model = $1 AND palm = $2", vg_text(model),
                               vg_number(palm)),
                        &row));
    if (!row)
        return vg_fail(VG_DATA_LOSS,
                       "a palm's templates are missing from the store: delete the palm and enrol again");
    g_auto(vg_key) key = vg_subject_template_key(subject);
    return vg_unseal_message(work, &key, vg_templates_binding(subject->id, palm, model), row[0],
                             &PbTemplateSet_type, set);
}

vg_status vg_palm_store_templates(vg_work *work, const vg_subject *subject, int64_t palm, const char *model,
                                  const PbTemplateSet *set) {
    uint8_t *vectors = vg_arena_alloc(work->arena, set->n_templates, VG_VECTOR_BYTES);
    for (size_t i = 0; i < set->n_templates; i++) {
        g_autoptr(GBytes) template_bytes = g_bytes_new_static(set->templates[i].data, set->templates[i].len);
        const int8_t *vector;
        VG_TRY(vg_template_vector(template_bytes, &vector));
        memcpy(vectors + i * VG_VECTOR_BYTES, vector, VG_VECTOR_BYTES);
    }
    g_auto(vg_key) key = vg_subject_template_key(subject);
    vg_span sealed = vg_seal(work->arena, &key, vg_vectors_binding(subject->id, palm, model),
                             (vg_span){vectors, set->n_templates * VG_VECTOR_BYTES});
    VG_TRY(vg_execute(&work->tx, VG_SQL("INSERT INTO vectors VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
                                        vg_text(model), vg_number(palm), vg_blob(sealed))));
    VG_TRY(vg_execute(
        &work->tx, VG_SQL("INSERT INTO templates VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", vg_text(model),
                          vg_number(palm),
                          vg_seal_message(work, &key, vg_templates_binding(subject->id, palm, model), set))));
    return vg_work_touch_subject(work, subject->id);
}

/* Leaves the samples. */
static vg_status drop_palm(vg_work *work, int64_t palm) {
    static const char *const STATEMENTS[] = {
        "DELETE FROM vectors WHERE model IN (SELECT id FROM models) AND palm = $1",
        "DELETE FROM templates WHERE model IN (SELECT id FROM models) AND palm = $1",
        "DELETE FROM palms WHERE id = $1",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(STATEMENTS); i++)
        VG_TRY(vg_execute(&work->tx, VG_SQL(STATEMENTS[i], vg_number(palm))));
    return vg_ok();
}

vg_status vg_palm_delete(vg_work *work, int64_t subject, PbHand hand) {
    vg_stored_palm palm;
    VG_TRY(vg_palm_of_hand(work, subject, hand, &palm));
    VG_TRY(drop_palm(work, palm.id));
    VG_TRY(vg_execute(&work->tx, VG_SQL("DELETE FROM samples WHERE subject = $1 AND hand = $2",
                                        vg_number(subject), vg_number(hand))));
    return vg_work_touch_subject(work, subject);
}

static vg_status add_sample(vg_work *work, const vg_subject *subject, PbHand hand,
                            const vg_new_sample *sample) {
    int64_t id = vg_work_new_id(work);
    return vg_execute(
        &work->tx,
        VG_SQL("INSERT INTO samples VALUES ($1, $2, $3, $4, $5)", vg_number(subject->id), vg_number(hand),
               vg_number(id),
               vg_seal_message(work, &subject->key, about_binding(subject->id, id), sample->about),
               vg_blob(vg_seal(work->arena, &subject->key, crop_binding(subject->id, id), sample->crop))));
}

vg_status vg_palm_add(vg_work *work, const vg_subject *subject, PbHand hand, const vg_new_sample *samples,
                      size_t count) {
    vg_stored_palm old;
    VG_TRY(vg_palm_of_hand(work, subject->id, hand, &old));
    PbTemplateSet *set = vg_new(work->arena, PbTemplateSet);
    if (old.id) {
        PbTemplateSet *kept;
        VG_TRY(vg_palm_templates(work, subject, old.id, work->row.model, &kept));
        for (size_t i = 0; i < kept->n_templates; i++)
            vg_append(work->arena, set, templates, kept->templates[i]);
        VG_TRY(drop_palm(work, old.id));
    }
    if (set->n_templates + count > VG_PALM_MAX_SAMPLES)
        return vg_fail(VG_FAILED_PRECONDITION, "a palm may have %d samples: replace them instead of adding",
                       VG_PALM_MAX_SAMPLES);
    for (size_t i = 0; i < count; i++) {
        VG_TRY(add_sample(work, subject, hand, &samples[i]));
        vg_append(work->arena, set, templates, samples[i].template_bytes);
    }
    int64_t palm = vg_work_new_id(work);
    work->row.enrolments++;
    VG_TRY(vg_execute(&work->tx, VG_SQL("INSERT INTO palms VALUES ($1, $2, $3)", vg_number(palm),
                                        vg_number(subject->id), vg_number(hand))));
    return vg_palm_store_templates(work, subject, palm, work->row.model, set);
}
