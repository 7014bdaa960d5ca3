/* The calls on doors and sensor profiles. */
#include "services/coordinator/calls/routes.h"

#include "services/coordinator/calls/workers.h"
#include "services/coordinator/state/doors.h"
#include "services/coordinator/state/sensors.h"

vg_status vg_put_door(vg_request *request, const PbPutDoorRequest *in, PbPutDoorResponse *out) {
    out->door = in->door ? in->door : vg_new(request->arena, PbDoor);
    return vg_door_save(&request->work, out->door);
}

vg_status vg_get_door(vg_request *request, const PbGetDoorRequest *in, PbGetDoorResponse *out) {
    VG_TRY(vg_request_door(request, in->door, &out->door));
    return out->door ? vg_ok() : vg_fail(VG_INVALID_ARGUMENT, "the door's name is missing");
}

vg_status vg_list_doors(vg_request *request, const PbListDoorsRequest *in, PbListDoorsResponse *out) {
    size_t most = vg_page_size(in->page_size);
    VG_TRY(vg_doors_after(&request->work, in->page_token, most + 1, out));
    if (out->n_doors > most) {
        out->n_doors = most;
        out->next_page_token = out->doors[most - 1]->name;
    }
    return vg_ok();
}

vg_status vg_delete_door(vg_request *request, const PbDeleteDoorRequest *in,
                         G_GNUC_UNUSED PbDeleteDoorResponse *out) {
    return vg_door_delete(&request->work, in->door);
}

vg_status vg_put_sensor(vg_request *request, const PbPutSensorRequest *in, PbPutSensorResponse *out) {
    vg_work_end(&request->work);
    vg_model *model = NULL;
    if (in->model_file.len) {
        /* A worker loads it first, so that a model which cannot run never takes a door down. */
        VG_TRY(vg_model_of_field(request->arena, in->model_file, VG_LIVENESS_MODEL, &model));
        PbDetectRequest *trial = vg_new(request->arena, PbDetectRequest);
        trial->model = vg_pin_model(request->arena, vg_model_id(model));
        trial->model->file = in->model_file;
        VG_TRY(vg_run_errand(request, vg_errand_for(request, VG_LIVENESS, trial, NULL), NULL));
    }
    VG_TRY(vg_request_write(request));
    return vg_sensor_save(&request->work, in->sensor, in->liveness, model, &out->sensor);
}

vg_status vg_list_sensors(vg_request *request, G_GNUC_UNUSED const PbListSensorsRequest *in,
                          PbListSensorsResponse *out) {
    return vg_sensors_list(&request->work, out);
}
