/* `veingate kubernetes ...`: a site whose services run from the manifests in k8s/. */
#include "cli/kubernetes/secrets.h"
#include "cli/kubernetes/seed.h"
#include "cli/site/client.h"
#include "services/coordinator/state/certificates.h"

#include <sodium.h>

typedef struct {
    char *store, *matcher_store, *redis, *address;
    const char *redis_password;
} servers;

static char *new_password(vg_arena *arena) {
    uint8_t random[24];
    randombytes_buf(random, sizeof random);
    size_t size = 2 * sizeof random + 1;
    return sodium_bin2hex(vg_arena_alloc(arena, size, 1), size, random, sizeof random);
}

static char *trial_url(vg_arena *arena, const char *role) {
    return vg_arena_printf(arena, "postgresql://%s:%s@" VG_TRIAL_POSTGRESQL ":5432/veingate", role,
                           new_password(arena));
}

static vg_status make_folder(vg_arena *arena, const char *path, const servers *at, const char *liveness) {
    const char *address = at->address ? at->address : "127.0.0.1:7443", *host;
    int port;
    VG_TRY(vg_split_address(arena, address, &host, &port));
    VG_TRY(vg_setting_check(at->matcher_store));
    vg_folder_options options = {.store = at->store, .redis = at->redis};
    options.more_config = vg_arena_printf(
        arena,
        "; `veingate kubernetes secrets` takes the stores and Redis from this file to the cluster.\n"
        "; The pods' other settings are in your overlay.\n"
        "[coordinator]\naddress = %s\nhosts = veingate,veingate.veingate,veingate.veingate.svc\n\n"
        "[matcher]\nstore = %s\n\n[redis]\nuser =\npassword = %s\n",
        address, at->matcher_store, at->redis_password);
    g_autoptr(vg_keyring) keys = vg_keyring_generate();
    g_auto(vg_new_folder) folder = {0};
    VG_TRY(vg_folder_create(path, &options, keys, &folder));
    g_autoptr(vg_config) config = NULL;
    VG_TRY(vg_folder_config(path, &config));
    VG_TRY(vg_cluster_stores_check(config));
    VG_TRY(vg_seed_make(config, liveness));
    folder.keep = true;
    return vg_ok();
}

static vg_status init(vg_cli *cli) {
    servers at = {.redis_password = ""};
    gboolean trial = false;
    char *liveness = NULL;
    const GOptionEntry options[] = {
        {"trial", 0, 0, G_OPTION_ARG_NONE, &trial, "Use the PostgreSQL and Redis of the trial overlay", NULL},
        {"store", 0, 0, G_OPTION_ARG_STRING, &at.store, "An empty PostgreSQL database, as pods reach it",
         "URL"},
        {"matcher-store", 0, 0, G_OPTION_ARG_STRING, &at.matcher_store, "The same, with a read-only role",
         "URL"},
        {"redis", 0, 0, G_OPTION_ARG_STRING, &at.redis, "A Redis server, as pods reach it", "HOST:PORT"},
        {"address", 0, 0, G_OPTION_ARG_STRING, &at.address, "Where clients reach the site (127.0.0.1:7443)",
         "HOST:PORT"},
        {"liveness", 0, 0, G_OPTION_ARG_STRING, &liveness, "Start without a liveness check", "off"},
        {0},
    };
    VG_TRY(vg_cli_parse(cli, options, 1, 1));
    if (trial ? at.store || at.matcher_store || at.redis : !at.store || !at.matcher_store)
        return vg_cli_misuse(cli, "give either --trial, or your own servers: --store and --matcher-store");
    if (liveness && strcmp(liveness, "off") != 0)
        return vg_cli_misuse(cli, "a liveness model does not fit in a Secret: give it to `veingate sensor "
                                  "set` once the site is serving");
    if (trial)
        at = (servers){trial_url(cli->arena, "veingate"), trial_url(cli->arena, "veingate_matcher"),
                       VG_TRIAL_REDIS, at.address, new_password(cli->arena)};
    VG_TRY(make_folder(cli->arena, cli->words[0], &at, liveness));
    const char *folder = vg_shown(cli->arena, cli->words[0]);
    vg_cli_print(
        cli, json_pack("{ss}", "site", folder),
        "Made the site %s. Give it to the cluster with `veingate --site %s kubernetes secrets | kubectl "
        "apply --server-side -f -`.%s",
        folder, folder, vg_liveness_caveat(liveness));
    return vg_ok();
}

static vg_status secrets(vg_cli *cli) {
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, NULL, 0, 0));
    json_auto_t *items = json_array();
    VG_TRY(vg_secrets_collect(client.config, items));
    cli->json = true;
    vg_cli_print(cli, json_pack("{ss ss sO}", "apiVersion", "v1", "kind", "List", "items", items), "%s", "");
    return vg_ok();
}

static vg_status certify_camera(vg_client *client, const char *camera) {
    /* Stricter than for other devices, since it ends the name of a Service. */
    if (!vg_is_device_name(camera) || strchr(camera, '_') || g_str_has_suffix(camera, "-"))
        return vg_fail(
            VG_INVALID_ARGUMENT,
            "a camera's name is up to 40 small letters and digits, with - between them; not \"%s\"",
            vg_shown(client->arena, camera));
    PbIssueCertificateRequest *wanted = vg_new(client->arena, PbIssueCertificateRequest);
    wanted->role = PB_ROLE_SERVICE;
    wanted->name = vg_arena_printf(client->arena, "device/%s", camera);
    wanted->days = VG_MOST_DAYS;
    return vg_client_issue_to_file(client, wanted, vg_camera_identity(client->config, camera));
}

static vg_status certify(vg_cli *cli) {
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, NULL, 0, INT_MAX));
    char **cameras = cli->words;
    int count = cli->count;
    if (!count) {
        VG_TRY(vg_client_reissue_services(&client));
        VG_TRY(vg_cameras_list(client.config, &cameras));
        count = (int)g_strv_length(cameras);
    }
    for (int i = 0; i < count; i++)
        VG_TRY(certify_camera(&client, cameras[i]));
    vg_cli_print(cli, json_pack("{sb si}", "services", !cli->count, "cameras", count),
                 "Issued. Give them to the cluster with `veingate kubernetes secrets`.");
    return vg_ok();
}

static vg_status seed(vg_cli *cli) {
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, NULL, 0, 0));
    bool planted;
    VG_TRY(vg_seed_plant(client.config, &planted));
    vg_cli_print(cli, json_pack("{sb}", "loaded", planted), "%s",
                 planted ? "Loaded the site into the empty store." : "The store holds a site already.");
    return vg_ok();
}

const vg_command vg_commands_kubernetes[] = {
    {"kubernetes init", "DIR --trial | --store URL --matcher-store URL",
     "Make a site for a cluster; needs no database yet", init},
    {"kubernetes secrets", "", "Print the site's Secrets, for `kubectl apply --server-side -f -`", secrets},
    {"kubernetes certify", "[CAMERA...]", "Issue certificates to these cameras, or anew to every workload",
     certify},
    {"kubernetes seed", "", "Load a new site into its empty store, as a coordinator's pod does first", seed},
    {0},
};
