#include "cli/site/supervisor.h"

#include "cli/shell/process.h"

#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    RESTART_SECONDS = 2
};

static void detach(G_GNUC_UNUSED void *unused) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    /* Ctrl-C then reaches us alone, and we stop them in order. */
    setpgid(0, 0);
}

/* The service says "ready" on *output, or with NULL to nobody. */
static vg_status spawn(vg_supervisor *services, int id, int *output) {
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    const char *arguments[] = {"/proc/self/exe", self ? self : "veingate", "serve", vg_service_names[id],
                               "--config",       services->config_path,    NULL};
    /* By its path, so that ps shows its name; through /proc once an upgrade has replaced that file. */
    bool in_place = self && g_file_test(self, G_FILE_TEST_IS_EXECUTABLE);
    GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | (in_place ? 0 : G_SPAWN_FILE_AND_ARGV_ZERO) |
                        (output ? 0 : G_SPAWN_STDOUT_TO_DEV_NULL);
    g_autoptr(GError) error = NULL;
    if (!g_spawn_async_with_pipes(NULL, (char **)arguments + in_place, NULL, flags, detach, NULL,
                                  &services->children[id], NULL, output, NULL, &error))
        return vg_fail(VG_UNAVAILABLE, "cannot start the %s service: %s", vg_service_names[id],
                       error->message);
    return vg_ok();
}

static vg_status await_ready(int id, int output) {
    char line[64];
    ssize_t count = read(output, line, sizeof line);
    close(output);
    return count > 0 ? vg_ok()
                     : vg_fail(VG_UNAVAILABLE, "the %s service did not start; its own message says why",
                               vg_service_names[id]);
}

vg_status vg_supervisor_start(vg_supervisor *services, const char *config_path) {
    *services = (vg_supervisor){config_path};
    /* The coordinator migrates the store, so the matcher waits for it; and if the site is up already, it
     * alone complains. */
    int outputs[VG_SERVICE_COUNT];
    VG_TRY(spawn(services, VG_COORDINATOR, &outputs[VG_COORDINATOR]));
    VG_TRY(await_ready(VG_COORDINATOR, outputs[VG_COORDINATOR]));
    for (int id = 0; id < VG_COORDINATOR; id++)
        VG_TRY(spawn(services, id, &outputs[id]));
    for (int id = 0; id < VG_COORDINATOR; id++)
        VG_TRY(await_ready(id, outputs[id]));
    return vg_ok();
}

void vg_supervisor_watch(vg_supervisor *services) {
    sigset_t signals = vg_hold_stop_signals();
    while (sigtimedwait(&signals, NULL, &(struct timespec){RESTART_SECONDS, 0}) < 0)
        for (int id = 0; id < VG_SERVICE_COUNT; id++) {
            vg_status status = services->children[id] ? vg_ok() : spawn(services, id, NULL);
            if (status.code != VG_OK) {
                fprintf(stderr, "veingate: %s\n", status.message);
            } else if (waitpid(services->children[id], NULL, WNOHANG) > 0) {
                fprintf(stderr, "veingate: the %s service ended, and will be restarted\n",
                        vg_service_names[id]);
                services->children[id] = 0;
            }
        }
}

static void stop_range(vg_supervisor *services, int first, int end) {
    for (int id = first; id < end; id++)
        if (services->children[id]) {
            kill(services->children[id], SIGTERM);
            /* One that was suspended would never act on that. */
            kill(services->children[id], SIGCONT);
        }
    for (int id = first; id < end; id++)
        if (services->children[id]) {
            waitpid(services->children[id], NULL, 0);
            services->children[id] = 0;
        }
}

void vg_supervisor_stop(vg_supervisor *services) {
    stop_range(services, VG_COORDINATOR, VG_SERVICE_COUNT);
    stop_range(services, 0, VG_COORDINATOR);
}
