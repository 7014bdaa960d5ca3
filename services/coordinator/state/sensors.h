/* Sensor profiles: whether liveness is enforced, observed or off, and with which model. */
#pragma once

#include "services/coordinator/state/models.h"

/* By a name as a caller gave it, where "" is "default"; VG_NOT_FOUND if there is none. */
VG_MUST_USE vg_status vg_sensor_require(vg_work *work, const char *name, PbSensor **sensor);
VG_MUST_USE vg_status vg_sensors_list(vg_work *work, PbListSensorsResponse *list);

/* Makes or changes the profile, with its event. A NULL model keeps the one that it has. */
VG_MUST_USE vg_status vg_sensor_save(vg_work *work, const char *name, PbLivenessMode mode,
                                     const vg_model *model, PbSensor **sensor);
