/* Unary calls, side by side. On a replicated channel, one that fails or meets silence goes to another replica
 * too, and the first answer counts. */
#include "common/rpc/calling.h"

#include "common/metrics/metrics.h"
#include "grpc/health/v1/health.pb-c.h"

enum {
    /* Also the most replicas that one request can bring down. */
    MOST_TRIES = 3,
    REVIEW_MS = 25,
    /* A replica is doubted after this part of the call's time limit, which grows with the work. */
    PATIENCE_DIVISOR = 8,
    CANCEL_WAIT_MS = 5
};

typedef struct {
    vg_arena *arena;
    vg_call *parent;
    grpc_completion_queue *queue;
    gint64 started;
    size_t unsettled, in_flight;
} batch;

/* An exchange on its way to an answer. */
typedef struct {
    vg_exchange *exchange;
    gpr_timespec deadline;
    vg_replica *tried[MOST_TRIES];
    vg_outgoing *calls[MOST_TRIES]; /* NULL once ended */
    size_t tries, in_flight;
    gint64 last_try;
    bool settled;
} pursuit;

/* `cause` is NULL for the first try. False if there is no replica to try. */
static bool try_replica(batch *all, pursuit *one, const char *cause, bool allow_suspect) {
    vg_channel *channel = one->exchange->channel;
    vg_replica *replica =
        one->tries < MOST_TRIES ? vg_channel_pick(channel, one->tried, one->tries, allow_suspect) : NULL;
    if (!replica)
        return false;
    vg_outgoing *call =
        vg_outgoing_begin(one->exchange, replica, all->parent, one->deadline, all->queue, VG_UNARY);
    call->owner = one;
    all->in_flight++;
    one->calls[one->tries] = call;
    one->tried[one->tries++] = vg_arena_keep(all->arena, replica, vg_replica_unref);
    one->in_flight++;
    one->last_try = g_get_monotonic_time();
    if (cause)
        vg_record(VG_METRIC_SECOND_TRIES, 1, channel->stage, cause);
    return true;
}

static void settle(batch *all, pursuit *one, vg_status status) {
    one->exchange->status = status;
    one->settled = true;
    all->unsettled--;
    for (size_t i = 0; i < one->tries; i++)
        if (one->calls[i])
            grpc_call_cancel(one->calls[i]->grpc, NULL);
    if (all->parent)
        vg_record(VG_METRIC_STAGE_SECONDS, vg_seconds_since(all->started), one->exchange->channel->stage);
}

static bool has_come(gpr_timespec time) {
    return gpr_time_cmp(gpr_now(time.clock_type), time) >= 0;
}

/* Why there is no point in waiting longer, if there is none. */
static vg_status check_wanted(const batch *all, const pursuit *one) {
    if (all->parent)
        VG_TRY(vg_call_check(all->parent));
    if (one->exchange->channel->interrupted)
        return vg_fail(VG_UNAVAILABLE, "the call to the %s service was interrupted",
                       one->exchange->channel->service);
    return has_come(one->deadline) ? vg_exchange_silence(one->exchange) : vg_ok();
}

static void take_result(batch *all, pursuit *one, vg_outgoing *call) {
    vg_exchange *exchange = one->exchange;
    vg_status status = vg_outgoing_status(call, exchange);
    /* The caller's own deadline says nothing about the replica. */
    vg_status wanted = status.code != VG_OK && all->parent ? vg_call_check(all->parent) : vg_ok();
    if (wanted.code != VG_OK) {
        settle(all, one, wanted);
        return;
    }
    call->replica->suspect = status.code == VG_UNAVAILABLE;
    if (status.code != VG_UNAVAILABLE)
        call->replica->last_answer = g_get_monotonic_time();
    if (status.code == VG_OK)
        status = vg_transport_unpack(all->arena, vg_exchange_method(exchange)->output, &call->response, NULL,
                                     &exchange->response);
    bool another_may_do = status.code == VG_UNAVAILABLE || status.code == VG_RESOURCE_EXHAUSTED;
    if (!another_may_do || has_come(one->deadline) ||
        !(one->in_flight || try_replica(all, one, "failed", true)))
        settle(all, one, status);
}

/* A replica that still answers other calls is only busy, and a second try would add to the load. */
static void hedge_if_silent(batch *all, pursuit *one) {
    vg_replica *latest = one->tried[one->tries - 1];
    gint64 patience = one->exchange->timeout_ms * G_TIME_SPAN_MILLISECOND / PATIENCE_DIVISOR;
    if (patience && g_get_monotonic_time() - MAX(one->last_try, latest->last_answer) >= patience &&
        try_replica(all, one, "silent", false))
        latest->suspect = true;
}

/* The deadline is kept here as well as by gRPC, which ends no call while a write to its peer is stuck. */
static void review(batch *all, pursuit *one) {
    vg_status wanted = check_wanted(all, one);
    if (wanted.code == VG_OK)
        hedge_if_silent(all, one);
    else
        settle(all, one, wanted);
}

/* The next call to have ended; NULL if none did in the time. */
static vg_outgoing *next_ended(batch *all, int milliseconds) {
    grpc_event event = grpc_completion_queue_next(all->queue, vg_deadline_in(milliseconds), NULL);
    if (event.type != GRPC_OP_COMPLETE)
        return NULL;
    pursuit *one = ((vg_outgoing *)event.tag)->owner;
    for (size_t i = 0; i < one->tries; i++)
        if (one->calls[i] == event.tag)
            one->calls[i] = NULL;
    one->in_flight--;
    all->in_flight--;
    return event.tag;
}

/* The pursuits have gone by now. */
static void *await_abandoned(void *queue) {
    grpc_completion_queue_shutdown(queue);
    for (grpc_event event;
         (event = grpc_completion_queue_next(queue, vg_deadline_in(0), NULL)).type == GRPC_OP_COMPLETE;) {
        ((vg_outgoing *)event.tag)->replica->abandoned--;
        vg_outgoing_free(event.tag);
    }
    grpc_completion_queue_destroy(queue);
    return NULL;
}

/* A cancelled call ends at once, unless its peer has stopped reading. A thread then waits in our place. */
static void end_batch(batch *all, const pursuit *pursuits, size_t count) {
    for (vg_outgoing *call; all->in_flight && (call = next_ended(all, CANCEL_WAIT_MS));)
        vg_outgoing_free(call);
    if (!all->in_flight) {
        vg_queue_close(all->queue);
        return;
    }
    for (const pursuit *one = pursuits; one < pursuits + count; one++)
        for (size_t i = 0; i < one->tries; i++)
            one->tried[i]->abandoned += one->calls[i] != NULL;
    g_thread_unref(g_thread_new("abandoned", await_abandoned, all->queue));
}

static void begin(batch *all, pursuit *one, vg_exchange *exchange) {
    *one = (pursuit){exchange, vg_deadline_in(exchange->timeout_ms)};
    if (all->parent)
        one->deadline = gpr_time_min(
            one->deadline, gpr_convert_clock_type(all->parent->details.deadline, GPR_CLOCK_MONOTONIC));
    if (!try_replica(all, one, NULL, true))
        settle(all, one,
               vg_fail(VG_UNAVAILABLE,
                       "cannot reach the %s service at %s: it is not in DNS, or has stopped reading; check "
                       "that it runs, and its `address`",
                       exchange->channel->service, exchange->channel->address));
}

void vg_exchange_all(vg_arena *arena, vg_call *parent, vg_exchange *const *exchanges, size_t count) {
    batch all = {arena, parent, grpc_completion_queue_create_for_next(NULL), g_get_monotonic_time(), count};
    pursuit *pursuits = vg_arena_array(arena, pursuit, count);
    for (size_t i = 0; i < count; i++)
        begin(&all, &pursuits[i], exchanges[i]);
    while (all.unsettled) {
        vg_outgoing *call = next_ended(&all, REVIEW_MS);
        if (call && !((pursuit *)call->owner)->settled)
            take_result(&all, call->owner, call);
        if (call)
            vg_outgoing_free(call);
        for (size_t i = 0; !call && i < count; i++)
            if (!pursuits[i].settled)
                review(&all, &pursuits[i]);
    }
    end_batch(&all, pursuits, count);
}

vg_status vg_exchange_one(vg_arena *arena, vg_call *parent, vg_exchange exchange, void *response) {
    vg_exchange_all(arena, parent, (vg_exchange *[]){&exchange}, 1);
    if (response)
        memcpy(response, &exchange.response, sizeof exchange.response);
    return exchange.status;
}

static vg_exchange health_check(vg_channel *channel, int timeout_ms) {
    static const Grpc__Health__V1__HealthCheckRequest REQUEST = GRPC__HEALTH__V1__HEALTH_CHECK_REQUEST__INIT;
    return (vg_exchange){channel, &grpc__health__v1__health__descriptor, &REQUEST, timeout_ms};
}

vg_status vg_channel_check_health(vg_channel *channel, int timeout_ms) {
    g_autoptr(vg_arena) arena = vg_arena_new();
    const Grpc__Health__V1__HealthCheckResponse *health;
    VG_TRY(vg_exchange_one(arena, NULL, health_check(channel, timeout_ms), &health));
    if (health->status != GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__SERVING_STATUS__SERVING)
        return vg_fail(VG_UNAVAILABLE, "the %s service is stopping: try again shortly", channel->service);
    return vg_ok();
}

void vg_channels_answering(vg_channel *const *channels, size_t count, int timeout_ms, bool *answering) {
    g_autoptr(vg_arena) arena = vg_arena_new();
    vg_exchange **checks = vg_arena_array(arena, vg_exchange *, count);
    for (size_t i = 0; i < count; i++) {
        *(checks[i] = vg_arena_array(arena, vg_exchange, 1)) = health_check(channels[i], timeout_ms);
        /* gRPC connects only while some call is waiting. */
        checks[i]->await_connection = true;
    }
    vg_exchange_all(arena, NULL, checks, count);
    for (size_t i = 0; i < count; i++)
        answering[i] = checks[i]->status.code == VG_OK;
}
