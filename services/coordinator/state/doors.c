#include "services/coordinator/state/doors.h"

#include "common/message/json.h"
#include "services/coordinator/state/audit.h"
#include "services/coordinator/state/calendar.h"
#include "services/coordinator/state/sensors.h"
#include "services/coordinator/state/subjects.h"

enum {
    MOST_WINDOWS = 64
};

/* A door is no secret. It is sealed so that whoever can write to the store cannot open it to everyone. */
static vg_binding door_binding(const char *name) {
    return (vg_binding){"door", .detail = name};
}

vg_status vg_door_require(vg_work *work, const char *name, PbDoor **door) {
    VG_TRY(vg_name_check(work->arena, "the door's name", (char **)&name));
    const vg_value *row;
    VG_TRY(vg_query_row(&work->tx, VG_SQL("SELECT sealed FROM doors WHERE name = $1", vg_text(name)), &row));
    if (!row)
        return vg_fail(VG_NOT_FOUND, "there is no door \"%s\": add it with `veingate door set`", name);
    return vg_unseal_message(work, &work->secret, door_binding(name), row[0], &PbDoor_type, door);
}

vg_status vg_doors_after(vg_work *work, const char *after, size_t most, PbListDoorsResponse *page) {
    vg_rows rows;
    VG_TRY(vg_query(&work->tx,
                    VG_SQL("SELECT name, sealed FROM doors WHERE name > $1 ORDER BY name LIMIT $2",
                           vg_text(after), vg_number((int64_t)most)),
                    &rows));
    for (size_t i = 0; i < rows.count; i++) {
        PbDoor *door;
        VG_TRY(vg_unseal_message(work, &work->secret, door_binding(vg_value_text(rows.at[i][0])),
                                 rows.at[i][1], &PbDoor_type, &door));
        vg_append(work->arena, page, doors, door);
    }
    return vg_ok();
}

static vg_status check_door(vg_work *work, PbDoor *door) {
    VG_TRY(vg_name_check(work->arena, "the door's name", &door->name));
    VG_TRY(vg_groups_check(work->arena, &door->groups, &door->n_groups));
    if (!door->n_groups == !door->everyone)
        return vg_fail(VG_INVALID_ARGUMENT, "say who may pass the door: either its groups, or everyone");
    if (door->n_schedule > MOST_WINDOWS)
        return vg_fail(VG_INVALID_ARGUMENT, "a schedule may have %d windows at most: join some",
                       MOST_WINDOWS);
    if (door->n_schedule && !*door->time_zone)
        return vg_fail(VG_INVALID_ARGUMENT, "a schedule needs a time zone, such as Europe/Berlin");
    bool covered;
    VG_TRY(vg_schedule_covers(door->schedule, door->n_schedule, door->time_zone, work->now, &covered));
    if (*door->device && !g_hash_table_contains(work->site->config->devices, door->device))
        return vg_fail(VG_NOT_FOUND,
                       "the configuration has no [device %s]: check the name, or add the section and restart",
                       door->device);
    PbSensor *sensor;
    VG_TRY(vg_sensor_require(work, door->sensor, &sensor));
    door->sensor = sensor->name;
    door->mode = door->mode ? door->mode : PB_DOOR_MODE_PALM;
    return vg_ok();
}

vg_status vg_door_save(vg_work *work, PbDoor *door) {
    VG_TRY(check_door(work, door));
    VG_TRY(vg_execute(&work->tx,
                      VG_SQL("INSERT INTO doors VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET sealed = $2",
                             vg_text(door->name),
                             vg_seal_message(work, &work->secret, door_binding(door->name), door))));
    json_auto_t *settings = vg_message_json(door);
    g_autofree char *text = json_dumps(settings, JSON_COMPACT);
    return vg_audit_note(work, PB_EVENT_KIND_DOOR_CHANGED, 0, door->name, "%s", text);
}

vg_status vg_door_delete(vg_work *work, const char *name) {
    PbDoor *door;
    VG_TRY(vg_door_require(work, name, &door));
    VG_TRY(vg_execute(&work->tx, VG_SQL("DELETE FROM doors WHERE name = $1", vg_text(door->name))));
    return vg_audit_note(work, PB_EVENT_KIND_DOOR_DELETED, 0, door->name, "%s", "");
}

static bool is_allowed(const PbSubject *subject, const PbDoor *door) {
    for (size_t i = 0; i < subject->n_groups; i++)
        for (size_t k = 0; k < door->n_groups; k++)
            if (!strcmp(subject->groups[i], door->groups[k]))
                return true;
    return door->everyone;
}

static bool has_come(const PbTimestamp *time, int64_t now) {
    return time && vg_timestamp_us(time) <= now;
}

vg_status vg_policy_reason(const PbSubject *subject, const PbDoor *door, int64_t now, PbReason *reason) {
    bool in_hours = true;
    if (door && door->n_schedule)
        VG_TRY(vg_schedule_covers(door->schedule, door->n_schedule, door->time_zone, now, &in_hours));
    if (subject->suspended)
        *reason = PB_REASON_SUSPENDED;
    else if ((subject->valid_from && !has_come(subject->valid_from, now)) ||
             has_come(subject->valid_until, now) || has_come(subject->erase_after, now))
        *reason = PB_REASON_NOT_VALID;
    else if (door && !is_allowed(subject, door))
        *reason = PB_REASON_NOT_ALLOWED;
    else
        *reason = in_hours ? PB_REASON_UNSPECIFIED : PB_REASON_OUTSIDE_SCHEDULE;
    return vg_ok();
}

PbBadge *vg_badge_for_door(const PbSubject *subject, const PbDoor *door) {
    for (size_t i = 0; i < subject->n_badges; i++)
        if (!door || !*door->badge_format || !strcmp(subject->badges[i]->format, door->badge_format))
            return subject->badges[i];
    return NULL;
}
