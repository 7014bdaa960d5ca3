/* `veingate door ...`. */
#include "cli/site/decisions.h"
#include "common/message/json.h"
#include "services/coordinator/sheet/values.h"

static void print_door(const vg_cli *cli, vg_arena *arena, const void *item) {
    const PbDoor *door = item;
    g_autoptr(GString) groups = g_string_new(NULL), text = g_string_new(NULL);
    for (size_t i = 0; i < door->n_groups; i++)
        vg_append_list_item(groups, door->groups[i]);
    g_string_printf(text, "%s: %s, for %s, ", door->name, vg_enum_words(arena, &PbDoorMode_type, door->mode),
                    door->everyone ? "everyone" : groups->str);
    for (size_t i = 0; i < door->n_schedule; i++)
        g_string_append_printf(text, "%s%s", door->schedule[i], i + 1 < door->n_schedule ? " and " : " in ");
    g_string_append(text, door->n_schedule ? door->time_zone : "at any time");
    if (*door->device)
        g_string_append_printf(text, ", with the device %s", door->device);
    if (door->allow_images)
        g_string_append_printf(text, ", with its own images (sensor %s)", door->sensor);
    vg_cli_print(cli, vg_message_json(door), "%s", vg_shown(arena, text->str));
}

static vg_status get_door(vg_client *client, char *name, PbDoor **door) {
    PbGetDoorRequest *ask = vg_new(client->arena, PbGetDoorRequest);
    ask->door = name;
    PbGetDoorResponse *answer;
    VG_TRY(vg_client_call(client, &PbSiteService_type, ask, &answer));
    *door = answer->door;
    return vg_ok();
}

static void take_if_given(char **field, char *given) {
    *field = given ? given : *field;
}

/* What is not given stays as it is, so that changing a door's groups cannot drop its schedule. */
static vg_status set(vg_cli *cli) {
    char *groups = NULL, **schedule = NULL, *zone = NULL, *mode = NULL, *device = NULL, *images = NULL,
         *sensor = NULL, *format = NULL;
    gboolean everyone = false;
    const GOptionEntry options[] = {
        {"groups", 0, 0, G_OPTION_ARG_STRING, &groups, "Who may pass", "LIST"},
        {"everyone", 0, 0, G_OPTION_ARG_NONE, &everyone, "Every subject may pass", NULL},
        {"schedule", 0, 0, G_OPTION_ARG_STRING_ARRAY, &schedule,
         "\"mon-fri 08:00-18:00\", once for each window; or always", "WINDOW"},
        {"time-zone", 0, 0, G_OPTION_ARG_STRING, &zone, "Of the schedule, such as Europe/Berlin", "NAME"},
        {"mode", 0, 0, G_OPTION_ARG_STRING, &mode, "What it asks for (palm)", "palm|badge-and-palm"},
        {"device", 0, 0, G_OPTION_ARG_STRING, &device, "Its camera", "NAME"},
        {"allow-images", 0, 0, G_OPTION_ARG_STRING, &images, "Whether it may submit its own frames (no)",
         "yes|no"},
        {"sensor", 0, 0, G_OPTION_ARG_STRING, &sensor, "The sensor profile of those frames (default)",
         "NAME"},
        {"badge-format", 0, 0, G_OPTION_ARG_STRING, &format, "The badge format that its controller reads",
         "FORMAT"},
        {0},
    };
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, options, 1, 1));
    PbPutDoorRequest *ask = vg_new(client.arena, PbPutDoorRequest);
    ask->door = vg_new(client.arena, PbDoor);
    vg_status found = get_door(&client, cli->words[0], &ask->door);
    if (found.code != VG_NOT_FOUND)
        VG_TRY(found);
    PbDoor *door = ask->door;
    door->name = cli->words[0];
    if (groups || everyone) {
        door->groups = vg_split_list(client.arena, vg_or_empty(groups), &door->n_groups);
        door->everyone = everyone;
    }
    if (schedule) {
        door->schedule = schedule;
        door->n_schedule = !strcmp(schedule[0], "always") && !schedule[1] ? 0 : g_strv_length(schedule);
    }
    take_if_given(&door->time_zone, zone);
    take_if_given(&door->device, device);
    take_if_given(&door->sensor, sensor);
    take_if_given(&door->badge_format, format);
    VG_TRY(vg_client_choice(&client, &PbDoorMode_type, mode, &door->mode));
    if (images)
        VG_TRY(vg_within("--allow-images", vg_parse_flag(images, &door->allow_images)));
    PbPutDoorResponse *answer;
    VG_TRY(vg_client_call(&client, &PbSiteService_type, ask, &answer));
    print_door(cli, client.arena, answer->door);
    return vg_ok();
}

static vg_status show(vg_cli *cli) {
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, NULL, 0, 1));
    PbDoor *door;
    VG_TRY(get_door(&client, cli->count ? cli->words[0] : "", &door));
    print_door(cli, client.arena, door);
    return vg_ok();
}

static vg_status list(vg_cli *cli) {
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, NULL, 0, 0));
    return vg_client_list(&client, &PbSiteService_type, vg_new(client.arena, PbListDoorsRequest), print_door);
}

static vg_status delete_door(vg_cli *cli) {
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, NULL, 1, 1));
    PbDeleteDoorRequest *ask = vg_new(client.arena, PbDeleteDoorRequest);
    ask->door = cli->words[0];
    VG_TRY(vg_client_call(&client, &PbSiteService_type, ask, NULL));
    vg_cli_print(cli, json_object(), "Deleted.");
    return vg_ok();
}

const vg_command vg_commands_door[] = {
    {"door set", "NAME [--groups LIST | --everyone] ...",
     "Make a door, or change the settings that are given", set},
    {"door show", "[NAME]", "Show a door; with a door's certificate, itself", show},
    {"door list", "", "List doors, one a line", list},
    {"door delete", "NAME", "Delete a door", delete_door},
    {0},
};
