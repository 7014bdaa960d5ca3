/* ExportSubjects. */
#include "services/coordinator/calls/routes.h"

#include "services/coordinator/sheet/columns.h"
#include "services/coordinator/state/audit.h"
#include "services/coordinator/state/subjects.h"

static vg_status send_text(vg_request *request, GString *csv, PbExportSubjectsResponse *out) {
    out->csv = (ProtobufCBinaryData){csv->len, (uint8_t *)csv->str};
    VG_TRY(vg_call_send(request->call, out));
    g_string_truncate(csv, 0);
    return vg_ok();
}

vg_status vg_export_subjects(vg_request *request, G_GNUC_UNUSED const PbExportSubjectsRequest *in,
                             PbExportSubjectsResponse *out) {
    enum {
        ROWS_A_PIECE = 500,
        PIECE_BYTES = 1 << 18
    };
    VG_TRY(vg_audit_note(&request->work, PB_EVENT_KIND_SUBJECTS_EXPORTED, 0, "", "as CSV"));
    VG_TRY(vg_request_commit(request));
    /* Without the byte order mark, Excel would not take the file for UTF-8. */
    g_autofree char *header = g_strjoinv(",", (char **)vg_column_names);
    g_autoptr(GString) csv = g_string_new(NULL);
    g_string_printf(csv, "\uFEFF%s\r\n", header);
    for (int64_t after = 0;;) {
        g_auto(vg_round) round = {0};
        VG_TRY(vg_round_begin(request, VG_READ, &round));
        vg_subject **subjects;
        size_t count;
        VG_TRY(vg_subjects_after(&round.work, after, "", ROWS_A_PIECE, &subjects, &count));
        vg_work_end(&round.work);
        if (!count)
            return send_text(request, csv, out);
        for (size_t i = 0; i < count; i++) {
            for (const char *const *name = vg_column_names; *name; name++) {
                vg_sheet_append_cell(
                    csv, vg_column_text(round.arena, vg_column_named(*name), subjects[i]->record));
                g_string_append(csv, name[1] ? "," : "\r\n");
            }
            if (csv->len >= PIECE_BYTES)
                VG_TRY(send_text(request, csv, out));
        }
        after = subjects[count - 1]->id;
    }
}
