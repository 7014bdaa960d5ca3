/* ImportSubjects.
 *
 * An import checks the whole file first, then applies it in short transactions, so that doors go on working.
 * Applying a row twice changes nothing, so one that was cut short is finished by running it again. */
#include "services/coordinator/calls/routes.h"

#include "services/coordinator/sheet/columns.h"
#include "services/coordinator/state/audit.h"
#include "services/coordinator/state/calendar.h"
#include "services/coordinator/state/subjects.h"

enum {
    MOST_PROBLEMS = 100,
    ROWS_A_TRANSACTION = 100
};

typedef struct {
    vg_request *request;
    PbImportSubjectsResponse *out;
    vg_date_style dates;
    size_t column_count;
    vg_column **columns;        /* NULL for one that is passed over */
    GHashTable *names, *badges; /* each to its row's number */
    GPtrArray *rows;            /* PbSubject, with only the file's columns set */
} import;

static void note_problem(import *job, size_t row, vg_status problem) {
    if (problem.code != VG_OK && job->out->n_problems < MOST_PROBLEMS)
        vg_append(job->request->arena, job->out, problems,
                  vg_arena_printf(job->request->arena, "row %zu: %s", row, problem.message));
}

static void read_header(import *job, const vg_sheet_row *header, bool ignore_unknown) {
    job->column_count = header->n_cells;
    job->columns = vg_arena_array(job->request->arena, vg_column *, header->n_cells);
    for (size_t i = 0; i < header->n_cells; i++) {
        const char *heading = header->cells[i];
        if (!(job->columns[i] = vg_column_named(heading)) && *heading && !ignore_unknown)
            note_problem(
                job, header->number,
                vg_fail(
                    VG_INVALID_ARGUMENT,
                    "the column \"%.60s\" is not one of ours: rename it, or pass --ignore-unknown-columns",
                    heading));
        for (size_t k = 0; k < i; k++)
            if (job->columns[i] && job->columns[i] == job->columns[k])
                note_problem(job, header->number,
                             vg_fail(VG_INVALID_ARGUMENT, "two columns both give %s: delete one",
                                     job->columns[i]->name));
    }
}

static vg_status claim_once(GHashTable *claimed, const char *what, const char *text, size_t row) {
    size_t earlier = GPOINTER_TO_SIZE(g_hash_table_lookup(claimed, text));
    if (earlier)
        return vg_fail(VG_INVALID_ARGUMENT, "the %s \"%.100s\" is in row %zu too: delete one of the rows",
                       what, text, earlier);
    g_hash_table_insert(claimed, (char *)text, GSIZE_TO_POINTER(row));
    return vg_ok();
}

static vg_status read_row(import *job, const vg_sheet_row *header, const vg_sheet_row *row,
                          bool ignore_unknown) {
    vg_arena *arena = job->request->arena;
    /* Taking the missing cells for empty ones would lift the suspension of whoever a cut-off file ends with.
     */
    if (row->width < header->n_cells)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "it has %zu cells and the header %zu: is the file cut off, or is this a note?",
                       row->width, header->n_cells);
    if (vg_rate_subject_header(row) == vg_rate_subject_header(header))
        return vg_fail(VG_INVALID_ARGUMENT, "it repeats the header");
    PbSubject *record = vg_new(arena, PbSubject);
    for (size_t i = 0; i < row->n_cells; i++) {
        bool headed = i < job->column_count && *header->cells[i];
        if (!headed && *row->cells[i] && (!ignore_unknown || i >= job->column_count))
            return vg_fail(VG_INVALID_ARGUMENT,
                           "cell %zu has no heading: is a separator in a cell that lacks quotation marks?",
                           i + 1);
        if (headed && job->columns[i])
            VG_TRY(vg_column_parse(arena, job->columns[i], row->cells[i], job->dates, record));
    }
    VG_TRY(vg_subject_check(arena, record));
    VG_TRY(claim_once(job->names, "name", record->name, row->number));
    for (size_t i = 0; i < record->n_badges; i++)
        VG_TRY(claim_once(job->badges, "badge", vg_badge_text(arena, record->badges[i]), row->number));
    g_ptr_array_add(job->rows, record);
    return vg_ok();
}

/* The subject that the row is about, or NULL, and its record with the row applied; NULL if that changes
 * nothing. */
static vg_status merge(const import *job, vg_work *work, const PbSubject *row, vg_subject **subject,
                       PbSubject **merged) {
    VG_TRY(vg_subject_by_name(work, row->name, subject));
    *merged = vg_arena_copy(work->arena, *subject ? (*subject)->record : row, sizeof *row);
    for (size_t i = 0; i < job->column_count; i++)
        if (job->columns[i])
            vg_field_copy(*merged, row, job->columns[i]);
    VG_TRY(vg_subject_check(work->arena, *merged));
    if (*subject && !*vg_subject_differences(work->arena, (*subject)->record, *merged))
        *merged = NULL;
    return vg_ok();
}

/* A badge may pass from one subject to another if the file has both; under `release`, it leaves the first
 * now. */
static vg_status free_badges(const import *job, vg_work *work, const PbSubject *row, bool release) {
    for (size_t i = 0; i < row->n_badges; i++) {
        vg_subject *holder;
        VG_TRY(vg_subject_by_badge(work, row->badges[i], &holder));
        if (!holder || !strcmp(holder->record->name, row->name))
            continue;
        if (!g_hash_table_contains(job->names, holder->record->name))
            return vg_fail(VG_INVALID_ARGUMENT,
                           "the badge %s belongs to \"%s\": take it from that subject first",
                           vg_badge_text(work->arena, row->badges[i]), holder->record->name);
        PbSubject *without = vg_arena_copy(work->arena, holder->record, sizeof *without);
        without->n_badges = 0;
        for (size_t k = 0; k < holder->record->n_badges; k++)
            if (!vg_badges_equal(holder->record->badges[k], row->badges[i]))
                vg_append(work->arena, without, badges, holder->record->badges[k]);
        if (release)
            VG_TRY(vg_subject_save(work, &holder, without));
    }
    return vg_ok();
}

static bool is_invisible(gunichar character) {
    return character > 127 && (g_unichar_isspace(character) || g_unichar_type(character) == G_UNICODE_FORMAT);
}

/* Slips that are valid as they stand, and that no count in a dry run would show. */
static vg_status check_for_slips(const vg_subject *subject, const PbSubject *merged, int64_t now) {
    const char *name = merged->name;
    if (subject && merged->erase_after && vg_timestamp_us(merged->erase_after) <= now)
        return vg_fail(VG_INVALID_ARGUMENT, "erase_after has passed, and would erase the subject at once: "
                                            "correct it, or use `veingate erase`");
    if (!subject && (is_invisible(g_utf8_get_char(name)) ||
                     is_invisible(g_utf8_get_char(g_utf8_prev_char(name + strlen(name))))))
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the name starts or ends with an invisible character, such as a no-break space");
    if (!subject && strstr(name, "E+") &&
        g_regex_match_simple("^\\d([.,]\\d+)?E\\+\\d+$", name, G_REGEX_RAW, 0))
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the spreadsheet has rounded the name to %.60s: format the column as text", name);
    return vg_ok();
}

static vg_status take_row(import *job, vg_work *work, const PbSubject *row, vg_access access) {
    vg_subject *subject;
    PbSubject *merged;
    VG_TRY(merge(job, work, row, &subject, &merged));
    if (merged && access == VG_READ)
        VG_TRY(check_for_slips(subject, merged, work->now));
    if (merged)
        VG_TRY(free_badges(job, work, row, access == VG_WRITE));
    if (access == VG_WRITE)
        return merged ? vg_subject_save(work, &subject, merged) : vg_ok();
    ++*(!merged ? &job->out->unchanged : subject ? &job->out->updated : &job->out->created);
    return vg_ok();
}

/* Reading counts what would change and notes problems; writing makes the changes. */
static vg_status go_through_rows(import *job, vg_access access) {
    vg_work_end(&job->request->work);
    for (guint first = 0; first < job->rows->len; first += ROWS_A_TRANSACTION) {
        g_auto(vg_round) round = {0};
        VG_TRY(vg_round_begin(job->request, access, &round));
        for (guint i = first; i < MIN(first + ROWS_A_TRANSACTION, job->rows->len); i++) {
            const PbSubject *row = job->rows->pdata[i];
            vg_status status = take_row(job, &round.work, row, access);
            if (access == VG_WRITE || status.code != VG_INVALID_ARGUMENT)
                VG_TRY(status);
            note_problem(job, GPOINTER_TO_SIZE(g_hash_table_lookup(job->names, row->name)), status);
        }
        VG_TRY(vg_work_commit(&round.work));
    }
    return vg_ok();
}

vg_status vg_import_subjects(vg_request *request, const PbImportSubjectsRequest *in,
                             PbImportSubjectsResponse *out) {
    vg_work_end(&request->work);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal),
                          badges = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
import job = {request, out, {.order = in->date_order }, .names = names, .badges = badges, .rows = rows };
    VG_TRY(vg_time_zone(in->time_zone, &job.dates.zone));
    vg_sheet sheet;
    VG_TRY(vg_sheet_read(request->arena, vg_span_of_field(in->csv), in->encoding, vg_rate_subject_header,
                         &sheet));
    if (!sheet.n_rows)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the file has no header: one of its first rows must have a column called name");
    read_header(&job, sheet.rows, in->ignore_unknown_columns);
    for (size_t i = 1; i < sheet.n_rows && out->n_problems < MOST_PROBLEMS; i++)
        note_problem(&job, sheet.rows[i].number,
                     read_row(&job, sheet.rows, &sheet.rows[i], in->ignore_unknown_columns));
    VG_TRY(go_through_rows(&job, VG_READ));
    if (in->dry_run || out->n_problems)
        return vg_ok();
    VG_TRY(vg_within("the import stopped part of the way; running it again is safe",
                     go_through_rows(&job, VG_WRITE)));
    VG_TRY(vg_request_write(request));
    return vg_audit_note(&request->work, PB_EVENT_KIND_SUBJECTS_IMPORTED, 0, "",
                         "%u created, %u updated, %u unchanged", out->created, out->updated, out->unchanged);
}
