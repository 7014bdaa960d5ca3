#include "services/coordinator/state/authorities.h"

#include "services/coordinator/state/audit.h"

/* The binding covers the certificate, so that nobody can slip one of their own into what clients trust. */
static vg_binding authority_binding(int64_t serial, const char *certificate) {
    return (vg_binding){"authority key", serial, 0, certificate};
}

vg_status vg_authorities_read(vg_work *work, vg_authorities *authorities) {
    vg_rows rows;
    VG_TRY(vg_query(
        &work->tx, VG_SQL("SELECT serial, issuing, certificate, sealed_key FROM authorities ORDER BY serial"),
        &rows));
    *authorities = (vg_authorities){.trusted_pem = "", .issuer = {"", ""}};
    for (size_t i = 0; i < rows.count; i++) {
        const vg_value *row = rows.at[i];
        vg_span key;
        VG_TRY(vg_unseal(work->arena, &work->secret, authority_binding(row[0].number, vg_value_text(row[2])),
                         row[3].bytes, &key));
        *(row[1].number ? &authorities->issuing : &authorities->other) = row[0].number;
        authorities->trusted_pem =
            vg_arena_printf(work->arena, "%s%s", authorities->trusted_pem, vg_value_text(row[2]));
        if (row[1].number)
            authorities->issuer = (vg_pem_pair){vg_value_text(row[2]), (char *)key.data};
    }
    /* Serials rise with time, so the other authority is the new one until the switch. */
    authorities->next_step = !authorities->other                         ? PB_ROLL_STEP_ADD
                             : authorities->other > authorities->issuing ? PB_ROLL_STEP_SWITCH
                                                                         : PB_ROLL_STEP_RETIRE;
    return vg_ok();
}

vg_status vg_authority_add(vg_work *work, bool issuing) {
    int64_t serial = vg_work_new_id(work);
    vg_pem_pair made;
    VG_TRY(vg_authority_create(work->arena, serial, &made));
    vg_span sealed = vg_seal(work->arena, &work->secret, authority_binding(serial, made.certificate),
                             vg_span_of_text(made.key));
    VG_TRY(vg_execute(&work->tx, VG_SQL("INSERT INTO authorities VALUES ($1, $2, $3, $4)", vg_number(serial),
                                        vg_number(issuing), vg_text(made.certificate), vg_blob(sealed))));
    return vg_audit_note(work, PB_EVENT_KIND_AUTHORITY_CHANGED, 0, "", "%016" PRIx64 " added", serial);
}

vg_status vg_authority_switch(vg_work *work, int64_t serial) {
    VG_TRY(vg_execute(&work->tx,
                      VG_SQL("UPDATE authorities SET issuing = CASE WHEN serial = $1 THEN 1 ELSE 0 END",
                             vg_number(serial))));
    return vg_audit_note(work, PB_EVENT_KIND_AUTHORITY_CHANGED, 0, "", "%016" PRIx64 " now issues", serial);
}

vg_status vg_authority_retire(vg_work *work, int64_t serial) {
    VG_TRY(vg_execute(&work->tx, VG_SQL("DELETE FROM authorities WHERE serial = $1", vg_number(serial))));
    VG_TRY(vg_execute(&work->tx,
                      VG_SQL("UPDATE certificates SET revoked = 1 WHERE issuer = $1", vg_number(serial))));
    /* In a backup from before the roll, the retired authority is the one that issues. */
    vg_authorities left;
    VG_TRY(vg_authorities_read(work, &left));
    if (left.issuing)
        return vg_ok();
    return left.other ? vg_authority_switch(work, left.other) : vg_authority_add(work, true);
}

vg_status vg_authority_dependants(vg_work *work, int64_t serial, bool services_too,
                                  PbRollAuthorityResponse *into) {
    vg_rows rows;
    VG_TRY(vg_query(
        &work->tx,
        VG_SQL(
            "SELECT role, name FROM certificates WHERE revoked = 0 AND expires > $2 AND role <> $3"
            " GROUP BY role, name HAVING MIN(issuer) = $1 AND MAX(issuer) = $1 ORDER BY role, name LIMIT 20",
            vg_number(serial), vg_number(work->now), vg_number(services_too ? 0 : VG_ROLE_SERVICE)),
        &rows));
    for (size_t i = 0; i < rows.count; i++)
        vg_append(work->arena, into, waiting_for,
                  vg_arena_printf(work->arena, "%s/%s", vg_role_name((vg_role)rows.at[i][0].number),
                                  vg_value_text(rows.at[i][1])));
    return vg_ok();
}
