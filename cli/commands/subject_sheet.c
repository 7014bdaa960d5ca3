/* `veingate subject import` and `subject export`. */
#include "cli/site/download.h"
#include "common/message/json.h"

#include <stdio.h>

static vg_status import_subjects(vg_cli *cli) {
    gboolean dry_run = false, ignore_unknown = false;
    char *encoding = NULL, *date_order = NULL, *time_zone = NULL;
    const GOptionEntry options[] = {
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &dry_run, "Say what would change, and change nothing", NULL},
        {"encoding", 0, 0, G_OPTION_ARG_STRING, &encoding, "If not UTF-8 or UTF-16, such as windows-1252",
         "NAME"},
        {"date-order", 0, 0, G_OPTION_ARG_STRING, &date_order, "For dates such as 01/02/2027",
         "day-first|month-first"},
        {"time-zone", 0, 0, G_OPTION_ARG_STRING, &time_zone, "Of times that name none (UTC)", "NAME"},
        {"ignore-unknown-columns", 0, 0, G_OPTION_ARG_NONE, &ignore_unknown,
         "Pass over columns that are not ours", NULL},
        {0},
    };
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, options, 1, 1));
    PbImportSubjectsRequest *ask = vg_new(client.arena, PbImportSubjectsRequest);
    *ask = (PbImportSubjectsRequest){ask->base, .dry_run = dry_run, .encoding = vg_or_empty(encoding),
                                     .time_zone = vg_or_empty(time_zone),
                                     .ignore_unknown_columns = ignore_unknown};
    VG_TRY(vg_client_choice(&client, &PbDateOrder_type, date_order, &ask->date_order));
    VG_TRY(vg_client_read(&client, cli->words[0], 100 << 20, &ask->csv));
    PbImportSubjectsResponse *answer;
    VG_TRY(vg_within(cli->words[0],
                     VG_WAITING("Importing", vg_client_call(&client, &PbSubjectService_type, ask, &answer))));
    for (size_t i = 0; i < answer->n_problems; i++)
        fprintf(stderr, "veingate: %s, %s\n", cli->words[0], vg_shown(client.arena, answer->problems[i]));
    if (answer->n_problems) {
        cli->exit = VG_EXIT_FAULT;
        vg_cli_print(cli, vg_message_json(answer), "Nothing was imported.");
    } else {
        vg_cli_print(cli, vg_message_json(answer), "%u created, %u updated, %u unchanged%s", answer->created,
                     answer->updated, answer->unchanged, dry_run ? " (a dry run: nothing was changed)" : "");
    }
    return vg_ok();
}

static vg_status export_subjects(vg_cli *cli) {
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, NULL, 0, 1));
    const char *path = cli->count ? cli->words[0] : "-";
    uint64_t size;
    VG_TRY(vg_client_download(&client, &PbSubjectService_type, vg_new(client.arena, PbExportSubjectsRequest),
                              path, &size));
    const char *shown = vg_shown(client.arena, path);
    if (strcmp(path, "-") != 0)
        vg_cli_print(cli, json_pack("{ss sI}", "file", shown, "bytes", (json_int_t)size), "Wrote %s", shown);
    return vg_ok();
}

const vg_command vg_commands_subject_sheet[] = {
    {"subject import", "CSV [--dry-run]", "Create or update subjects from a spreadsheet", import_subjects},
    {"subject export", "[CSV]", "Write every subject as CSV, to a new file or stdout", export_subjects},
    {0},
};
