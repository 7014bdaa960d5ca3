#include "services/coordinator/calls/workers.h"

#include "services/coordinator/state/models.h"

/* A large request gets longer, as for a slow network. */
enum {
    BYTES_A_MILLISECOND = 2000
};

vg_errand vg_errand_for(const vg_request *request, vg_service_id worker, const void *message,
                        PbModelPin *pin) {
    static const ProtobufCServiceDescriptor *const SERVICES[] = {[VG_CAPTURE] = &PbCaptureService_type,
                                                                 [VG_PREPROCESS] = &PbPreprocessService_type,
                                                                 [VG_LIVENESS] = &PbLivenessService_type,
                                                                 [VG_FEATURE] = &PbFeatureService_type,
                                                                 [VG_MATCHER] = &PbMatcherService_type};
    int timeout_ms =
        VG_WORKER_TIMEOUT_MS + (int)(protobuf_c_message_get_packed_size(message) / BYTES_A_MILLISECOND);
    return (vg_errand){{request->coordinator->workers[worker], SERVICES[worker], message, timeout_ms}, pin};
}

static vg_status attach_model(vg_request *request, vg_errand *errand) {
    g_auto(vg_work) work = {request->work.site, request->arena, request->work.caller};
    VG_TRY(vg_work_begin(&work, VG_READ));
    vg_span file;
    VG_TRY(vg_model_fetch(&work, errand->pin->id, &file));
    errand->pin->file = vg_field_of_span(file);
    errand->exchange.timeout_ms += (int)(file.size / BYTES_A_MILLISECOND);
    return vg_ok();
}

vg_status vg_run_errands(vg_request *request, vg_errand *errands, size_t count) {
    vg_exchange **exchanges = vg_arena_array(request->arena, vg_exchange *, count);
    for (size_t i = 0; i < count; i++)
        exchanges[i] = &errands[i].exchange;
    vg_exchange_all(request->arena, request->call, exchanges, count);
    size_t again = 0;
    for (size_t i = 0; i < count; i++)
        if (errands[i].pin && errands[i].exchange.status.code == VG_NOT_FOUND) {
            VG_TRY(attach_model(request, &errands[i]));
            exchanges[again++] = &errands[i].exchange;
        }
    if (again)
        vg_exchange_all(request->arena, request->call, exchanges, again);
    for (size_t i = 0; i < count; i++) {
        vg_status status = errands[i].exchange.status;
        /* That would be about our certificate, and the caller would take it to be about its own. */
        if (status.code == VG_PERMISSION_DENIED || status.code == VG_UNAUTHENTICATED)
            return vg_fail(VG_UNAVAILABLE, "a worker refused the coordinator: %s", status.message);
        VG_TRY(status);
    }
    return vg_ok();
}

vg_status vg_run_errand(vg_request *request, vg_errand errand, void *response) {
    VG_TRY(vg_run_errands(request, &errand, 1));
    if (response)
        memcpy(response, &errand.exchange.response, sizeof(void *));
    return vg_ok();
}

PbModelPin *vg_pin_model(vg_arena *arena, const char *id) {
    PbModelPin *pin = vg_new(arena, PbModelPin);
    pin->id = (char *)id;
    return pin;
}

PbRevision *vg_revision_of(vg_work *work) {
    PbRevision *revision = vg_new(work->arena, PbRevision);
    *revision = (PbRevision){revision->base, work->row.epoch, work->row.revision};
    return revision;
}

vg_status vg_sync_matcher(vg_request *request, const char *model, int64_t key_id) {
    PbSyncRequest *sync = vg_new(request->arena, PbSyncRequest);
    *sync = (PbSyncRequest){sync->base, (char *)model, vg_revision_of(&request->work), key_id};
    return vg_run_errand(request, vg_errand_for(request, VG_MATCHER, sync, NULL), NULL);
}

void vg_remove_traces(vg_request *request) {
    /* The erasure stands whatever happens here: housekeeping scrubs again, and matchers follow the store. */
    vg_site_scrub(request->work.site);
    G_GNUC_UNUSED vg_status synced = vg_sync_matcher(request, request->work.row.model, 0);
}
