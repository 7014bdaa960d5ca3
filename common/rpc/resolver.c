#include "common/rpc/resolver.h"

#include "common/config/config.h"

#include <ares.h>
#include <netdb.h>
#include <poll.h>

enum {
    QUERY_TIMEOUT_MS = 300,
    TRIES = 2
};

typedef struct {
    vg_arena *arena;
    int port;
    GPtrArray *targets;
    int result;
    bool done;
} lookup;

static void add_target(lookup *query, const char *number) {
    g_ptr_array_add(query->targets, strchr(number, ':')
                                        ? vg_arena_printf(query->arena, "ipv6:[%s]:%d", number, query->port)
                                        : vg_arena_printf(query->arena, "ipv4:%s:%d", number, query->port));
}

static void on_answer(void *context, int result, G_GNUC_UNUSED int timeouts, struct ares_addrinfo *answer) {
    lookup *query = context;
    query->result = result;
    query->done = true;
    if (!answer)
        return;
    for (const struct ares_addrinfo_node *node = answer->nodes; node; node = node->ai_next) {
        char number[NI_MAXHOST];
        if (!getnameinfo(node->ai_addr, node->ai_addrlen, number, sizeof number, NULL, 0, NI_NUMERICHOST))
            add_target(query, number);
    }
    ares_freeaddrinfo(answer);
}

static void poll_once(ares_channel dns) {
    ares_socket_t sockets[ARES_GETSOCK_MAXNUM];
    struct pollfd watched[ARES_GETSOCK_MAXNUM];
    unsigned wanted = (unsigned)ares_getsock(dns, sockets, ARES_GETSOCK_MAXNUM);
    for (int i = 0; i < ARES_GETSOCK_MAXNUM; i++) {
        short events =
            (wanted >> i & 1 ? POLLIN : 0) | (wanted >> (i + ARES_GETSOCK_MAXNUM) & 1 ? POLLOUT : 0);
        watched[i] = (struct pollfd){events ? sockets[i] : -1, events};
    }
    poll(watched, ARES_GETSOCK_MAXNUM, QUERY_TIMEOUT_MS / 4);
    for (int i = 0; i < ARES_GETSOCK_MAXNUM; i++)
        if (watched[i].revents)
            ares_process_fd(dns, watched[i].revents & ~POLLOUT ? watched[i].fd : ARES_SOCKET_BAD,
                            watched[i].revents & POLLOUT ? watched[i].fd : ARES_SOCKET_BAD);
    /* With no socket, this deals with queries that have timed out. */
    ares_process_fd(dns, ARES_SOCKET_BAD, ARES_SOCKET_BAD);
}

/* An empty `server` stands for those of /etc/resolv.conf. */
static vg_status ask_dns(const char *server, const char *host, lookup *query) {
    ares_channel dns;
    int result = ares_init_options(&dns, &(struct ares_options){.timeout = QUERY_TIMEOUT_MS, .tries = TRIES},
                                   ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES);
    if (result != ARES_SUCCESS)
        return vg_fail(VG_UNAVAILABLE, "cannot use DNS: %s", ares_strerror(result));
    vg_arena_keep(query->arena, dns, (GDestroyNotify)ares_destroy);
    if (*server && ares_set_servers_ports_csv(dns, server) != ARES_SUCCESS)
        return vg_fail(VG_INVALID_ARGUMENT, "the DNS server \"%s\" is not IP or IP:PORT", server);
    ares_getaddrinfo(dns, host, NULL, &(struct ares_addrinfo_hints){.ai_flags = ARES_AI_NOSORT}, on_answer,
                     query);
    while (!query->done)
        poll_once(dns);
    if (!query->targets->len)
        return vg_fail(VG_UNAVAILABLE,
                       "DNS has no address for %s: %s; check the `address`, and that the service runs", host,
                       ares_strerror(query->result ? query->result : ARES_ENODATA));
    return vg_ok();
}

static vg_status resolve_host(const char *server, const char *host_and_port, lookup *query) {
    const char *host;
    VG_TRY(vg_split_address(query->arena, host_and_port, &host, &query->port));
    if (!g_hostname_is_ip_address(host))
        return ask_dns(server, host, query);
    add_target(query, host);
    return vg_ok();
}

vg_status vg_resolve(vg_arena *arena, const char *address, GPtrArray *targets) {
    lookup query = {arena, .targets = targets};
    if (g_str_has_prefix(address, "unix:") || g_str_has_prefix(address, "unix-abstract:")) {
        g_ptr_array_add(targets, vg_arena_text(arena, address));
        return vg_ok();
    }
    if (g_str_has_prefix(address, "ipv4:") || g_str_has_prefix(address, "ipv6:")) {
        g_auto(GStrv) listed = g_strsplit(strchr(address, ':') + 1, ",", -1);
        for (char **one = listed; *one; one++)
            VG_TRY(resolve_host("", g_strstrip(*one), &query));
        return targets->len ? vg_ok() : vg_fail(VG_INVALID_ARGUMENT, "\"%s\" lists no address", address);
    }
    if (!g_str_has_prefix(address, "dns://"))
        return resolve_host("", address + (g_str_has_prefix(address, "dns:") ? strlen("dns:") : 0), &query);
    g_auto(GStrv) parts = g_strsplit(address + strlen("dns://"), "/", 2);
    if (g_strv_length(parts) != 2)
        return vg_fail(VG_INVALID_ARGUMENT, "\"%s\" is not dns://[SERVER]/HOST:PORT", address);
    return resolve_host(parts[0], parts[1], &query);
}
