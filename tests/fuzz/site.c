#include "tests/fuzz/site.h"

#include "cli/site/credentials.h"
#include "cli/site/folder.h"
#include "common/message/convert.h"
#include "services/capture/service.h"
#include "services/coordinator/service.h"
#include "services/feature/service.h"
#include "services/liveness/service.h"
#include "services/matcher/service.h"
#include "services/preprocess/service.h"

const vg_service *const vg_fuzz_services[VG_SERVICE_COUNT] = {
    [VG_CAPTURE] = &vg_capture_service,   [VG_PREPROCESS] = &vg_preprocess_service,
    [VG_LIVENESS] = &vg_liveness_service, [VG_FEATURE] = &vg_feature_service,
    [VG_MATCHER] = &vg_matcher_service,   [VG_COORDINATOR] = &vg_coordinator_service};

static vg_channel *open_channel(const vg_config *config, vg_service_id id, const char *identity) {
    vg_channel *channel;
    vg_must(vg_channel_open((vg_channel_options){config->services[id].address,
                                                 id == VG_CAPTURE ? "device/reader" : vg_service_names[id],
                                                 identity, config->authorities},
                            &channel));
    return channel;
}

static vg_status call(vg_fuzz_site *site, vg_arena *arena, const ProtobufCServiceDescriptor *service,
                      const void *request, void *response) {
    return vg_exchange_one(arena, NULL, (vg_exchange){site->channels[VG_COORDINATOR], service, request},
                           response);
}

static vg_status put_door(vg_fuzz_site *site, vg_arena *arena) {
    PbPutDoorRequest *put = vg_new(arena, PbPutDoorRequest);
    put->door = vg_new(arena, PbDoor);
    put->door->name = "lobby";
    put->door->everyone = put->door->allow_images = true;
    return call(site, arena, &PbSiteService_type, put, NULL);
}

static void connect_door(vg_fuzz_site *site) {
    vg_arena *arena = site->config->arena;
    PbIssueCertificateRequest *wanted = vg_new(arena, PbIssueCertificateRequest);
    wanted->role = PB_ROLE_DOOR;
    wanted->name = "lobby";
    PbIssueCertificateResponse *issued;
    vg_must(call(site, arena, &PbCertificateService_type, wanted, &issued));
    const char *identity = vg_folder_path(site->config, "tls/lobby.pem");
    vg_must(vg_credentials_write(issued->credentials, identity, NULL));
    site->door = open_channel(site->config, VG_COORDINATOR, identity);
}

vg_status vg_fuzz_site_furnish(vg_fuzz_site *site) {
    g_autoptr(vg_arena) arena = vg_arena_new();
    VG_TRY(put_door(site, arena));
    PbFrame *frame = vg_new(arena, PbFrame);
    frame->image_case = PbFrame_case(IMAGE_RAW);
    frame->raw = vg_raw_image_new(arena, vg_image_copy(vg_image_view(&vg_sample()->frame)));
    PbPresentation *presentation = vg_new(arena, PbPresentation);
    vg_append(arena, presentation, frames, frame);
    PbEnrolRequest *enrol = vg_new(arena, PbEnrolRequest);
    enrol->subject = "ann";
    enrol->request_key = vg_id_text(arena, vg_random_id());
    enrol->replace = enrol->allow_duplicate = true;
    vg_append(arena, enrol, presentations, presentation);
    PbEnrolResponse *answer;
    VG_TRY(call(site, arena, &PbSubjectService_type, enrol, &answer));
    return answer->palm ? vg_id_parse("the subject", answer->decision->subject_id, &site->subject)
                        : vg_fail(VG_FAILED_PRECONDITION, "the sample was not enrolled");
}

static int64_t read_epoch(const vg_config *config) {
    g_autoptr(vg_site) site = NULL;
    vg_must(vg_site_open(config, config->store, VG_WRITE, &site));
    g_auto(vg_work) work = {site, config->arena, VG_SYSTEM_CALLER};
    vg_must(vg_work_begin(&work, VG_READ));
    return work.row.epoch;
}

void vg_fuzz_site_start(vg_fuzz_site *site) {
    g_autofree char *folder = vg_scratch_path("site");
    g_autofree char *listen = g_strdup_printf("unix-abstract:veingate-%" PRIx64, vg_random_id());
    const char *camera = "[device reader]\ndriver = simulator\nwidth = 320\nheight = 240\n";
    vg_must(vg_folder_init(folder, &(vg_folder_options){listen, .more_config = camera}, "off"));
    vg_must(vg_folder_config(folder, &site->config));
    const vg_config *config = site->config;
    site->epoch = read_epoch(config);
    for (int id = 0; id < VG_SERVICE_COUNT; id++) {
        vg_must(vg_server_start(config, id, vg_fuzz_services[id], &site->servers[id]));
        site->channels[id] = open_channel(config, id,
                                          id == VG_COORDINATOR ? config->client_identity
                                                               : config->services[VG_COORDINATOR].identity);
    }
    connect_door(site);
    vg_must(vg_fuzz_site_furnish(site));
}

void vg_fuzz_site_stop(vg_fuzz_site *site) {
    vg_channel_close(site->door);
    for (int id = VG_SERVICE_COUNT - 1; id >= 0; id--) {
        vg_channel_close(site->channels[id]);
        vg_server_stop(site->servers[id]);
    }
}
