#include "services/matcher/service.h"

#include "common/message/pinned.h"
#include "services/matcher/matching.h"

typedef struct {
    vg_pinned_models *scorers;
    vg_library *library;
} matcher;

static vg_status begin(vg_call *call, const PbModelPin *model, vg_matching *with) {
    matcher *state = vg_call_state(call);
    vg_arena *arena = vg_call_arena(call);
    const void *scorer;
    VG_TRY(vg_pinned_model(state->scorers, arena, model, &scorer));
    *with =
        (vg_matching){arena, state->library, vg_library_gallery(state->library, arena, model->id), scorer};
    return vg_ok();
}

static vg_status compare(vg_call *call, const void *request, void *response) {
    vg_matching with;
    VG_TRY(begin(call, ((const PbCompareRequest *)request)->model, &with));
    return vg_match_compare(&with, request, response);
}

static vg_status search(vg_call *call, const void *request, void *response) {
    vg_matching with;
    VG_TRY(begin(call, ((const PbSearchRequest *)request)->model, &with));
    return vg_match_search(&with, request, response);
}

static vg_status vet(vg_call *call, const void *request, void *response) {
    vg_matching with;
    VG_TRY(begin(call, ((const PbVetRequest *)request)->model, &with));
    return vg_match_vet(&with, request, response);
}

static vg_status sync_now(vg_call *call, const void *request, G_GNUC_UNUSED void *response) {
    const PbSyncRequest *in = request;
    vg_library *library = ((matcher *)vg_call_state(call))->library;
    g_auto(vg_key) key = {0};
    if (in->key_id)
        VG_TRY(vg_keyring_get(vg_library_source(library)->keys, VG_KEY_TEMPLATE, in->key_id, &key));
    VG_TRY(vg_gallery_reach(vg_library_gallery(library, vg_call_arena(call), in->model), in->revision));
    vg_cache_purge(vg_library_source(library)->cache);
    return vg_ok();
}

static vg_status prepare(vg_model *model, void **prepared) {
    return vg_scorer_new(model, (vg_scorer **)prepared);
}

static vg_status open_matcher(const vg_config *config, void **state) {
    matcher *opened = *state = g_new0(matcher, 1);
    opened->scorers = vg_pinned_models_new(VG_PROJECTION_MODEL, prepare, (GDestroyNotify)vg_scorer_free);
    return vg_library_open(config, &opened->library);
}

static void close_matcher(void *state) {
    vg_library_close(((matcher *)state)->library);
    vg_pinned_models_free(((matcher *)state)->scorers);
    g_free(state);
}

static const vg_route ROUTES[] = {
    {&PbMatcherService_type, "Compare", VG_COORDINATORS, compare},
    {&PbMatcherService_type, "Search", VG_COORDINATORS, search},
    {&PbMatcherService_type, "Vet", VG_COORDINATORS, vet},
    {&PbMatcherService_type, "Sync", VG_COORDINATORS, sync_now},
    {0},
};

/* More threads than processors would need, since each waits for Redis or the store. */
const vg_service vg_matcher_service = {ROUTES, open_matcher, close_matcher, .threads = 16};
