/* `veingate subject ...`, `erase`, `palm delete` and `lockout clear`. */
#include "cli/site/client.h"
#include "common/message/json.h"
#include "services/coordinator/sheet/columns.h"
#include "services/coordinator/state/calendar.h"

static void print_subject(const vg_cli *cli, vg_arena *arena, const void *item) {
    const PbSubject *subject = item;
    g_autoptr(GString) text = g_string_new(vg_shown(arena, subject->name));
    g_string_append_printf(text, "  id: %s", subject->id);
    for (const char *const *name = vg_column_names + 1; *name; name++) {
        const char *value = vg_column_text(arena, vg_column_named(*name), subject);
        if (*value && (subject->suspended || strcmp(*name, "suspended") != 0))
            g_string_append_printf(text, "  %s: %s", *name, vg_shown(arena, value));
    }
    for (size_t i = 0; i < subject->n_palms; i++)
        g_string_append_printf(text, "  %s hand: %s",
                               vg_enum_name(arena, &PbHand_type, subject->palms[i]->hand),
                               vg_counted(arena, subject->palms[i]->n_samples, "sample"));
    vg_cli_print(cli, vg_message_json(subject), "%s", text->str);
}

/* The options are the sheet's columns, and take the same text. */
static vg_status parse_fields(vg_client *client, vg_cli *cli, PbSubject **subject, PbFieldMask **given) {
    char *values[10] = {0};
    const GOptionEntry options[] = {
        {"name", 0, 0, G_OPTION_ARG_STRING, &values[0], "A new name", "TEXT"},
        {"display-name", 0, 0, G_OPTION_ARG_STRING, &values[1], "What to show to people", "TEXT"},
        {"badges", 0, 0, G_OPTION_ARG_STRING, &values[2], "Each as [FORMAT:][FACILITY:]NUMBER", "LIST"},
        {"groups", 0, 0, G_OPTION_ARG_STRING, &values[3], "The groups that it is in", "LIST"},
        {"valid-from", 0, 0, G_OPTION_ARG_STRING, &values[4], "Rejected before this; UTC unless it says",
         "TIME"},
        {"valid-until", 0, 0, G_OPTION_ARG_STRING, &values[5], "Rejected after this", "TIME"},
        {"suspended", 0, 0, G_OPTION_ARG_STRING, &values[6], "Rejected while suspended", "yes|no"},
        {"consent-time", 0, 0, G_OPTION_ARG_STRING, &values[7], "When the person consented", "TIME"},
        {"consent-note", 0, 0, G_OPTION_ARG_STRING, &values[8], "To what, or where the form is", "TEXT"},
        {"erase-after", 0, 0, G_OPTION_ARG_STRING, &values[9], "Erased after this", "TIME"},
        {0},
    };
    VG_TRY(vg_client_parse(client, cli, options, 1, 1));
    vg_date_style dates = {0};
    VG_TRY(vg_time_zone("", &dates.zone));
    *subject = vg_new(client->arena, PbSubject);
    (*subject)->name = cli->words[0];
    *given = vg_new(client->arena, PbFieldMask);
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        vg_column *column = vg_column_named(options[i].long_name);
        if (values[i]) {
            VG_TRY(vg_column_parse(client->arena, column, values[i], dates, *subject));
            vg_append(client->arena, *given, paths, (char *)column->name);
        }
    }
    return vg_ok();
}

static vg_status add(vg_cli *cli) {
    g_auto(vg_client) client = {0};
    PbSubject *subject;
    PbFieldMask *given;
    VG_TRY(parse_fields(&client, cli, &subject, &given));
    PbCreateSubjectRequest *ask = vg_new(client.arena, PbCreateSubjectRequest);
    ask->subject = subject;
    PbCreateSubjectResponse *answer;
    VG_TRY(vg_client_call(&client, &PbSubjectService_type, ask, &answer));
    print_subject(cli, client.arena, answer->subject);
    return vg_ok();
}

static vg_status set(vg_cli *cli) {
    g_auto(vg_client) client = {0};
    PbSubject *changes;
    PbFieldMask *given;
    VG_TRY(parse_fields(&client, cli, &changes, &given));
    if (!given->n_paths)
        return vg_cli_misuse(cli, "give at least one option to change");
    PbUpdateSubjectRequest *ask = vg_new(client.arena, PbUpdateSubjectRequest);
    *ask = (PbUpdateSubjectRequest){ask->base, cli->words[0], changes, given};
    PbUpdateSubjectResponse *answer;
    VG_TRY(vg_client_call(&client, &PbSubjectService_type, ask, &answer));
    print_subject(cli, client.arena, answer->subject);
    return vg_ok();
}

static vg_status show(vg_cli *cli) {
    gboolean by_id = false, by_badge = false;
    const GOptionEntry options[] = {
        {"id", 0, 0, G_OPTION_ARG_NONE, &by_id, "SUBJECT is an id", NULL},
        {"badge", 0, 0, G_OPTION_ARG_NONE, &by_badge, "SUBJECT is a badge", NULL},
        {0},
    };
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, options, 1, 1));
    PbGetSubjectRequest *ask = vg_new(client.arena, PbGetSubjectRequest);
    ask->key_case = by_badge ? PbGetSubjectRequest_case(KEY_BADGE)
                    : by_id  ? PbGetSubjectRequest_case(KEY_SUBJECT_ID)
                             : PbGetSubjectRequest_case(KEY_SUBJECT);
    ask->subject = cli->words[0];
    if (by_badge)
        VG_TRY(vg_parse_badge(client.arena, cli->words[0], &ask->badge));
    PbGetSubjectResponse *answer;
    VG_TRY(vg_client_call(&client, &PbSubjectService_type, ask, &answer));
    print_subject(cli, client.arena, answer->subject);
    return vg_ok();
}

static vg_status list(vg_cli *cli) {
    char *group = NULL;
    const GOptionEntry options[] = {{"group", 0, 0, G_OPTION_ARG_STRING, &group, "Only its members", "NAME"},
                                    {0}};
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, options, 0, 0));
    PbListSubjectsRequest *ask = vg_new(client.arena, PbListSubjectsRequest);
    ask->group = vg_or_empty(group);
    return vg_client_list(&client, &PbSubjectService_type, ask, print_subject);
}

static vg_status erase(vg_cli *cli) {
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, NULL, 1, 1));
    PbEraseRequest *ask = vg_new(client.arena, PbEraseRequest);
    ask->subject = cli->words[0];
    PbEraseResponse *answer;
    VG_TRY(vg_client_call(&client, &PbSubjectService_type, ask, &answer));
    vg_cli_print(cli, vg_message_json(answer), "Erased. Its events remain under the id %s.",
                 answer->subject_id);
    return vg_ok();
}

static vg_status delete_palm(vg_cli *cli) {
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, NULL, 2, 2));
    PbDeletePalmRequest *ask = vg_new(client.arena, PbDeletePalmRequest);
    ask->subject = cli->words[0];
    VG_TRY(vg_client_choice(&client, &PbHand_type, cli->words[1], &ask->hand));
    VG_TRY(vg_client_call(&client, &PbSubjectService_type, ask, NULL));
    vg_cli_print(cli, json_object(), "Deleted.");
    return vg_ok();
}

static vg_status clear_lockout(vg_cli *cli) {
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, NULL, 1, 1));
    PbClearLockoutRequest *ask = vg_new(client.arena, PbClearLockoutRequest);
    ask->subject = cli->words[0];
    VG_TRY(vg_client_call(&client, &PbSubjectService_type, ask, NULL));
    vg_cli_print(cli, json_object(), "Cleared at every door.");
    return vg_ok();
}

const vg_command vg_commands_subject[] = {
    {"subject add", "SUBJECT [--groups LIST] [--badges LIST] ...", "Add a subject, without palms", add},
    {"subject set", "SUBJECT [--groups LIST] [--suspended yes|no] ...",
     "Change a subject; empty text clears a field", set},
    {"subject show", "SUBJECT", "Show a subject", show},
    {"subject list", "[--group NAME]", "List subjects, one a line", list},
    {"erase", "SUBJECT", "Destroy a subject's name, badges and palms", erase},
    {"palm delete", "SUBJECT left|right", "Delete one hand's samples", delete_palm},
    {"lockout clear", "SUBJECT", "End a subject's lockouts", clear_lockout},
    {0},
};
