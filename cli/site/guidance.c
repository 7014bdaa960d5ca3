#include "cli/site/guidance.h"

#include "cli/site/decisions.h"

enum {
    RECONNECT_MS = 500
};

static void show(const PbGuidance *guidance) {
    g_autoptr(vg_arena) arena = vg_arena_new();
    if (*guidance->fault)
        fprintf(stderr, "veingate: %s; trying again\n", vg_shown(arena, guidance->fault));
    else if (guidance->advice)
        fprintf(stderr, "%s\n", vg_shown(arena, guidance->message));
    else if (guidance->samples_wanted > 1)
        fprintf(stderr, "%u of %u\n", guidance->samples_taken, guidance->samples_wanted);
}

/* All guided calls name their fields alike. */
static const ProtobufCFieldDescriptor *field_named(const void *message, const char *name) {
    return protobuf_c_message_descriptor_get_field_by_name(((const ProtobufCMessage *)message)->descriptor,
                                                           name);
}

static const void *chosen(const void *update, const char *name) {
    size_t count;
    const void *const *values = vg_field_values(update, field_named(update, name), &count);
    return count ? values[0] : NULL;
}

typedef struct {
    vg_arena *arena;
    void *result;
} listener;

static vg_status on_update(void *context, const void *update) {
    listener *call = context;
    const PbGuidance *guidance = chosen(update, "guidance");
    const ProtobufCMessage *result = chosen(update, "result");
    if (guidance)
        show(guidance);
    return result ? vg_message_unpack(call->arena, result->descriptor, vg_message_pack(call->arena, result),
                                      &call->result)
                  : vg_ok();
}

vg_status vg_call_guided(vg_client *client, const ProtobufCServiceDescriptor *service,
                         const ProtobufCMessageDescriptor *guided, void *request, int wait_seconds,
                         void *response) {
    if (wait_seconds < 0)
        return vg_cli_misuse(client->cli, "--wait cannot be negative");
    void *ask = vg_message_new(client->arena, guided);
    G_STRUCT_MEMBER(void *, ask, field_named(ask, "request")->offset) = request;
    G_STRUCT_MEMBER(uint32_t, ask, field_named(ask, "wait_seconds")->offset) = (uint32_t)wait_seconds;
    G_STRUCT_MEMBER(char *, request, field_named(request, "request_key")->offset) = client->request_key;
    listener call = {client->arena};
    VG_TRY(vg_client_stream(client, service, ask, on_update, &call));
    memcpy(response, &call.result, sizeof call.result);
    return call.result ? vg_ok() : vg_fail(VG_INTERNAL, "the stream ended without an answer");
}

typedef struct {
    const vg_cli *cli;
    PbGuideIdentifyRequest *ask;
    bool complained; /* about the present outage */
} follower;

static vg_status on_door_update(void *context, const void *update) {
    follower *door = context;
    const PbGuidance *guidance = chosen(update, "guidance");
    const PbIdentifyResponse *result = chosen(update, "result");
    door->complained = false;
    if (guidance) {
        show(guidance);
        door->ask->hand_is_decided &= *guidance->fault || guidance->advice == PB_ADVICE_REMOVE_HAND;
    }
    if (result) {
        g_autoptr(vg_arena) arena = vg_arena_new();
        door->ask->hand_is_decided = true;
        vg_cli_print(door->cli, vg_outcome_json(VG_ANSWER_OF(PbIdentifyResponse, result)), "%s",
                     vg_outcome_text(arena, VG_ANSWER_OF(PbIdentifyResponse, result)));
    }
    return ferror(stdout) ? vg_fail(VG_CANCELLED, "nothing is reading the decisions any more") : vg_ok();
}

vg_status vg_follow_device(vg_client *client, PbIdentifyRequest *request) {
    follower door = {client->cli, vg_new(client->arena, PbGuideIdentifyRequest)};
    request->request_key = client->request_key;
    door.ask->request = request;
    door.ask->follow = true;
    door.ask->session = vg_arena_keep(client->arena, g_uuid_string_random(), g_free);
    for (;; door.ask->attempt++) {
        vg_status status = vg_client_stream(client, &PbAccessService_type, door.ask, on_door_update, &door);
        if (status.code == VG_OK)
            continue;
        if (status.code != VG_UNAVAILABLE && status.code != VG_RESOURCE_EXHAUSTED &&
            status.code != VG_ABORTED)
            return status;
        if (!door.complained)
            fprintf(stderr, "veingate: %s; trying again\n", status.message);
        door.complained = true;
        g_usleep(RECONNECT_MS * G_TIME_SPAN_MILLISECOND);
    }
}
