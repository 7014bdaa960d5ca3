#include "services/coordinator/state/sensors.h"

#include "services/coordinator/state/audit.h"

static const char DEFAULT_SENSOR[] = "default";

/* Sealed so that whoever can write to the store cannot turn liveness off. */
static vg_binding sensor_binding(const char *name) {
    return (vg_binding){"sensor profile", .detail = name};
}

static vg_status check_name(vg_work *work, const char **name) {
    *name = **name ? *name : DEFAULT_SENSOR;
    return vg_name_check(work->arena, "the sensor's name", (char **)name);
}

vg_status vg_sensor_require(vg_work *work, const char *name, PbSensor **sensor) {
    VG_TRY(check_name(work, &name));
    const vg_value *row;
    VG_TRY(
        vg_query_row(&work->tx, VG_SQL("SELECT sealed FROM sensors WHERE name = $1", vg_text(name)), &row));
    if (!row)
        return vg_fail(VG_NOT_FOUND, "there is no sensor profile \"%s\": add it with `veingate sensor set`",
                       name);
    return vg_unseal_message(work, &work->secret, sensor_binding(name), row[0], &PbSensor_type, sensor);
}

vg_status vg_sensors_list(vg_work *work, PbListSensorsResponse *list) {
    vg_rows names;
    VG_TRY(vg_query(&work->tx, VG_SQL("SELECT name FROM sensors ORDER BY name"), &names));
    for (size_t i = 0; i < names.count; i++) {
        PbSensor *sensor;
        VG_TRY(vg_sensor_require(work, vg_value_text(names.at[i][0]), &sensor));
        vg_append(work->arena, list, sensors, sensor);
    }
    return vg_ok();
}

static vg_status take_model(vg_work *work, const vg_model *model, PbSensor *sensor) {
    const char *trained_for, *modality;
    json_t *attacks;
    int simulated;
    if (json_unpack(vg_model_about(model), "{ss ss so sb}", "sensor", &trained_for, "modality", &modality,
                    "attacks", &attacks, "simulated", &simulated) ||
        !(sensor->modality = (PbModality)vg_enum_value(&PbModality_type, modality)))
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the model is damaged: it does not say what it was trained on; train it again");
    /* The default profile stands for whichever sensor a site has; the detector still checks the frame size.
     */
    if (*trained_for && strcmp(trained_for, sensor->name) != 0 && strcmp(sensor->name, DEFAULT_SENSOR) != 0)
        return vg_fail(VG_FAILED_PRECONDITION,
                       "the model was trained for the sensor \"%s\", not \"%s\": train one with that "
                       "--sensor, or with none",
                       trained_for, sensor->name);
    sensor->model = vg_arena_text(work->arena, vg_model_id(model));
    sensor->simulated_attacks = simulated;
    sensor->n_attacks = 0;
    for (size_t i = 0; i < json_array_size(attacks); i++) {
        const char *attack = json_string_value(json_array_get(attacks, i));
        char *name = (char *)(attack ? attack : "");
        VG_TRY(vg_name_check(work->arena, "the name of an attack in the model", &name));
        vg_append(work->arena, sensor, attacks, name);
    }
    return vg_model_store(work, model);
}

vg_status vg_sensor_save(vg_work *work, const char *name, PbLivenessMode mode, const vg_model *model,
                         PbSensor **saved) {
    VG_TRY(check_name(work, &name));
    PbSensor *sensor = vg_new(work->arena, PbSensor);
    vg_status found = vg_sensor_require(work, name, &sensor);
    if (found.code != VG_NOT_FOUND)
        VG_TRY(found);
    sensor->name = (char *)name;
    sensor->liveness = mode ? mode : PB_LIVENESS_MODE_ENFORCE;
    if (model)
        VG_TRY(take_model(work, model, sensor));
    VG_TRY(vg_execute(&work->tx, VG_SQL("INSERT INTO sensors VALUES ($1, $2, $3) ON CONFLICT (name) DO "
                                        "UPDATE SET model = $2, sealed = $3",
                                        vg_text(name), vg_text(sensor->model),
                                        vg_seal_message(work, &work->secret, sensor_binding(name), sensor))));
    *saved = sensor;
    return vg_audit_note(work, PB_EVENT_KIND_SENSOR_CHANGED, 0, "", "%s: liveness %s, model %s", name,
                         vg_enum_name(work->arena, &PbLivenessMode_type, sensor->liveness),
                         *sensor->model ? sensor->model : "none");
}
