/* Changing the projection model while serving.
 *
 * The site's row names the next model. The job makes templates under it for each palm that has none, and
 * switches in the transaction that finds none lacking. A rollback is the same change, back to a model under
 * which only those enrolled meanwhile lack templates. */
#include "services/coordinator/calls/jobs.h"

#include "common/template/projection.h"
#include "services/coordinator/calls/routes.h"
#include "services/coordinator/calls/workers.h"
#include "services/coordinator/state/audit.h"
#include "services/coordinator/state/models.h"
#include "services/coordinator/state/palms.h"

enum {
    PALMS_A_BATCH = 16,
    MOST_TRAINING_ROIS = 5300,
    BATCH_MS_A_SAMPLE = 50
};

static vg_status set_stage(vg_work *work, PbModelStage stage, const char *next_model, const char *what) {
    work->row.model_stage = stage;
    work->row.next_model = next_model;
    work->row.model_failure = "";
    return vg_audit_note(work, PB_EVENT_KIND_MODEL_CHANGE, 0, "", "%s%s%s", what, *next_model ? " " : "",
                         next_model);
}

static vg_status aim_at(vg_work *work, const vg_model *model) {
    if (!strcmp(vg_model_id(model), work->row.model))
        return vg_fail(VG_ALREADY_EXISTS, "the site uses this model already: there is nothing to do");
    VG_TRY(vg_model_store(work, model));
    return set_stage(work, PB_MODEL_STAGE_PROJECTING, vg_model_id(model), "upgrading to");
}

static vg_status commit_and_start(vg_request *request) {
    VG_TRY(vg_request_commit(request));
    vg_ticker_wake(request->coordinator->upgrader);
    return vg_ok();
}

vg_status vg_upgrade_model(vg_request *request, const PbUpgradeModelRequest *in,
                           G_GNUC_UNUSED PbUpgradeModelResponse *out) {
    vg_work *work = &request->work;
    vg_work_end(work);
    vg_model *model = NULL;
    if (in->model_file.len) {
        VG_TRY(vg_model_of_field(request->arena, in->model_file, VG_PROJECTION_MODEL, &model));
        PbExtractRequest *trial = vg_new(request->arena, PbExtractRequest);
        trial->model = vg_pin_model(request->arena, vg_model_id(model));
        trial->model->file = in->model_file;
        VG_TRY(vg_run_errand(request, vg_errand_for(request, VG_FEATURE, trial, NULL), NULL));
    }
    VG_TRY(vg_request_write(request));
    if (work->row.model_stage)
        return vg_fail(
            VG_FAILED_PRECONDITION,
            "a model change is under way: wait for it, or abandon it with `veingate model rollback`");
    VG_TRY(model ? aim_at(work, model)
                 : set_stage(work, PB_MODEL_STAGE_TRAINING, "", "training on the site's enrolments"));
    return commit_and_start(request);
}

vg_status vg_roll_back_model(vg_request *request, G_GNUC_UNUSED const PbRollBackModelRequest *in,
                             G_GNUC_UNUSED PbRollBackModelResponse *out) {
    vg_work *work = &request->work;
    if (work->row.model_stage)
        return set_stage(work, PB_MODEL_STAGE_UNSPECIFIED, "", "abandoned");
    if (!*work->row.previous_model)
        return vg_fail(VG_FAILED_PRECONDITION,
                       "the site has had no other model: `veingate model upgrade` changes it");
    VG_TRY(set_stage(work, PB_MODEL_STAGE_PROJECTING, work->row.previous_model, "rolling back to"));
    return commit_and_start(request);
}

/* Some palms, and the ROIs cut anew from their crops. */
typedef struct {
    size_t count;
    int64_t palms[PALMS_A_BATCH];
    vg_subject *subjects[PALMS_A_BATCH];
    size_t ends[PALMS_A_BATCH]; /* where each palm's ROIs end */
    PbRecutResponse *cut;
} batch;

static vg_status run_bulk_errand(vg_request *request, vg_errand errand, size_t samples, void *response) {
    errand.exchange.timeout_ms += BATCH_MS_A_SAMPLE * (int)samples;
    return vg_run_errand(request, errand, response);
}

/* The next palms after *cursor that have no templates under the model. Ends the transaction. */
static vg_status read_batch(vg_request *request, const char *model, int64_t *cursor, batch *palms) {
    vg_work *work = &request->work;
    vg_rows rows;
    VG_TRY(vg_query(
        &work->tx,
        VG_SQL("SELECT id, subject, hand FROM palms p WHERE id > $1 AND NOT EXISTS"
               " (SELECT 1 FROM vectors v WHERE v.model = $2 AND v.palm = p.id) ORDER BY id LIMIT $3",
               vg_number(*cursor), vg_text(model), vg_number(PALMS_A_BATCH)),
        &rows));
    PbRecutRequest *crops = vg_new(request->arena, PbRecutRequest);
    *palms = (batch){rows.count};
    for (size_t i = 0; i < rows.count; i++) {
        *cursor = palms->palms[i] = rows.at[i][0].number;
        const char *whose = vg_arena_printf(request->arena, "subject %016" PRIx64, rows.at[i][1].number);
        VG_TRY(vg_within(whose, vg_subject_by_id(work, rows.at[i][1].number, &palms->subjects[i])));
        if (!palms->subjects[i])
            return vg_fail(VG_DATA_LOSS, "%s: a stored palm has no subject; restore from a backup", whose);
        VG_TRY(
            vg_within(whose, vg_palm_crops(work, palms->subjects[i], (PbHand)rows.at[i][2].number, crops)));
        palms->ends[i] = crops->n_crops;
    }
    vg_work_end(work);
    VG_TRY(run_bulk_errand(request, vg_errand_for(request, VG_PREPROCESS, crops, NULL), crops->n_crops,
                           &palms->cut));
    return palms->cut->n_rois == crops->n_crops
               ? vg_ok()
               : vg_fail(VG_INTERNAL, "the preprocess service dropped a crop");
}

static vg_status gather_rois(vg_request *request, PbTrainRequest *set) {
    uint32_t label = 0;
    for (int64_t cursor = 0; set->n_rois < MOST_TRAINING_ROIS;) {
        g_auto(vg_round) round = {0};
        batch palms;
        VG_TRY(vg_round_begin(request, VG_READ, &round));
        VG_TRY(read_batch(&round, "", &cursor, &palms));
        if (!palms.count)
            break;
        for (size_t i = 0, at = 0; i < palms.count; i++, label++)
            for (; at < palms.ends[i]; at++) {
                ProtobufCBinaryData roi = palms.cut->rois[at];
                roi.data = vg_arena_copy(request->arena, roi.data, roi.len);
                vg_append(request->arena, set, rois, roi);
                vg_append(request->arena, set, palms, label);
            }
    }
    return vg_ok();
}

static vg_status train(vg_request *request) {
    vg_work *work = &request->work;
    vg_work_end(work);
    PbTrainRequest *set = vg_new(request->arena, PbTrainRequest);
    VG_TRY(gather_rois(request, set));
    vg_errand errand = vg_errand_for(request, VG_FEATURE, set, NULL);
    errand.exchange.timeout_ms = 30 * 60 * 1000;
    PbTrainResponse *trained;
    VG_TRY(vg_run_errand(request, errand, &trained));
    vg_model *model;
    VG_TRY(vg_model_of_field(request->arena, trained->model_file, VG_PROJECTION_MODEL, &model));
    VG_TRY(vg_work_begin(work, VG_WRITE));
    if (work->row.model_stage == PB_MODEL_STAGE_TRAINING)
        VG_TRY(aim_at(work, model));
    return vg_work_commit(work);
}

static vg_status store_batch(vg_work *work, const char *model, const batch *palms,
                             const PbExtractResponse *made) {
    for (size_t i = 0, at = 0; i < palms->count; i++) {
        PbTemplateSet *set = vg_new(work->arena, PbTemplateSet);
        for (; at < MIN(palms->ends[i], made->n_templates); at++)
            if (made->templates[at].len)
                vg_append(work->arena, set, templates, made->templates[at]);
        vg_stored_palm still;
        VG_TRY(vg_palm_by_id(work, palms->palms[i], &still));
        if (still.id && !set->n_templates)
            return vg_fail(VG_FAILED_PRECONDITION,
                           "the model finds no pattern in a palm of subject %016" PRIx64 ": enrol it again",
                           still.subject);
        if (still.id)
            VG_TRY(vg_palm_store_templates(work, palms->subjects[i], still.id, model, set));
    }
    return vg_ok();
}

static vg_status switch_if_ready(vg_request *request, const char *model) {
    vg_work *work = &request->work;
    VG_TRY(vg_sync_matcher(request, model, 0));
    VG_TRY(vg_work_begin(work, VG_WRITE));
    int64_t lacking;
    VG_TRY(vg_query_number(
        &work->tx,
        VG_SQL("SELECT (SELECT COUNT(*) FROM palms) - (SELECT COUNT(*) FROM vectors WHERE model = $1)",
               vg_text(model)),
        &lacking));
    if (lacking > 0 || strcmp(work->row.next_model, model) != 0)
        return vg_ok();
    work->row.previous_model = work->row.model;
    work->row.model = model;
    VG_TRY(set_stage(work, PB_MODEL_STAGE_UNSPECIFIED, "",
                     vg_arena_printf(work->arena, "switched to %s", model)));
    return vg_work_commit(work);
}

static vg_status project(vg_request *request) {
    vg_work *work = &request->work;
    const char *model = work->row.next_model;
    int64_t *cursor = &request->coordinator->upgrade_cursor;
    batch palms;
    VG_TRY(read_batch(request, model, cursor, &palms));
    if (!palms.count) {
        /* Whatever an earlier fault passed over is found on the next pass. */
        *cursor = 0;
        return switch_if_ready(request, model);
    }
    PbExtractRequest *ask = vg_new(request->arena, PbExtractRequest);
    *ask = (PbExtractRequest){ask->base, vg_pin_model(request->arena, model), palms.cut->n_rois,
                              palms.cut->rois};
    PbExtractResponse *made;
    VG_TRY(run_bulk_errand(request, vg_errand_for(request, VG_FEATURE, ask, ask->model), ask->n_rois, &made));
    VG_TRY(vg_work_begin(work, VG_WRITE));
    if (!strcmp(work->row.next_model, model))
        VG_TRY(store_batch(work, model, &palms, made));
    return vg_work_commit(work);
}

vg_status vg_upgrade_step(vg_request *request, bool *more) {
    vg_work *work = &request->work;
    VG_TRY(vg_work_begin(work, VG_READ));
    vg_site_row before = work->row;
    if (!(*more = before.model_stage))
        return vg_ok();
    vg_status status = before.model_stage == PB_MODEL_STAGE_TRAINING ? train(request) : project(request);
    if (status.code == VG_OK || status.code == VG_UNAVAILABLE || status.code == VG_RESOURCE_EXHAUSTED ||
        status.code == VG_ABORTED)
        return status;
    /* Trying again would not help. The site stays on the model it has. */
    VG_TRY(vg_work_begin(work, VG_WRITE));
    if (work->row.model_stage != before.model_stage || strcmp(work->row.next_model, before.next_model) != 0)
        return vg_ok();
    VG_TRY(set_stage(work, PB_MODEL_STAGE_UNSPECIFIED, "",
                     vg_arena_printf(work->arena, "failed: %s", status.message)));
    work->row.model_failure = vg_arena_text(work->arena, status.message);
    return vg_work_commit(work);
}
