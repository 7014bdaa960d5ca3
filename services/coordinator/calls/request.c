#include "services/coordinator/calls/request.h"

#include "common/metrics/metrics.h"
#include "services/coordinator/state/certificates.h"
#include "services/coordinator/state/doors.h"

enum {
    MOST_KEY_BYTES = 256
};

void vg_request_clear(vg_request *request) {
    vg_work_clear(&request->work);
}

static vg_binding response_binding(vg_request *request) {
    return (vg_binding){"response", .detail = vg_arena_keep(request->arena,
                                                            g_base64_encode(request->key_tag.bytes.data,
                                                                            request->key_tag.bytes.size),
                                                            g_free)};
}

/* Keys are the caller's own, so one caller cannot fetch another's response. */
static vg_status tag_request(vg_request *request, const ProtobufCMessage *in) {
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(in->descriptor, "request_key");
    const char *key = field ? G_STRUCT_MEMBER(const char *, in, field->offset) : "";
    if (!*key)
        return vg_ok();
    if (strlen(key) > MOST_KEY_BYTES)
        return vg_fail(VG_INVALID_ARGUMENT, "request_key is longer than %d bytes: use a UUID",
                       MOST_KEY_BYTES);
    vg_work *work = &request->work;
    request->key_tag = VG_TAG(work, "request key", vg_span_of_text(work->caller), vg_span_of_text(key));
    request->request_tag =
        VG_TAG(work, "request", vg_span_of_text(in->descriptor->name), vg_message_pack(request->arena, in));
    return vg_ok();
}

static vg_status repeat_if_done(vg_request *request) {
    const vg_value *earlier = NULL;
    if (request->key_tag.bytes.size)
        VG_TRY(vg_query_row(
            &request->work.tx,
            VG_SQL("SELECT request_tag, response FROM requests WHERE tag = $1", request->key_tag), &earlier));
    if (!earlier)
        return vg_ok();
    if (!vg_span_equal(earlier[0].bytes, request->request_tag.bytes))
        return vg_fail(VG_INVALID_ARGUMENT,
                       "this request_key was used for a different request: make a new key for each");
    if (!earlier[1].bytes.size)
        return vg_fail(
            VG_ALREADY_EXISTS,
            "this request_key has had its answer, which cannot be given again: send a new request");
    const ProtobufCMessageDescriptor *type = request->response->descriptor;
    void *response;
    VG_TRY(vg_unseal_message(&request->work, &request->work.secret, response_binding(request), earlier[1],
                             type, &response));
    memcpy(request->response, response, type->sizeof_message);
    request->repeated = true;
    return vg_fail(VG_ALREADY_EXISTS, "repeated");
}

static vg_status begin_as_caller(vg_request *request, vg_access access) {
    VG_TRY(vg_work_begin(&request->work, access));
    return vg_certificate_admit(&request->work, request->caller, &request->lineage);
}

vg_status vg_request_start(vg_request *request, vg_call *call, vg_access access, const void *in, void *out) {
    vg_coordinator *coordinator = vg_call_state(call);
    vg_arena *arena = vg_call_arena(call);
    const vg_identity *caller = vg_call_caller(call);
    const char *name = vg_arena_printf(arena, "%s/%s", vg_role_name(caller->role), caller->name);
    *request =
        (vg_request){coordinator, arena, {coordinator->site, arena, name}, call, caller, .response = out};
    VG_TRY(begin_as_caller(request, access));
    VG_TRY(tag_request(request, in));
    return repeat_if_done(request);
}

vg_status vg_request_write(vg_request *request) {
    VG_TRY(begin_as_caller(request, VG_WRITE));
    return repeat_if_done(request);
}

vg_status vg_request_commit(vg_request *request) {
    vg_work *work = &request->work;
    if (request->key_tag.bytes.size) {
        vg_value response =
            request->only_once
                ? vg_blob((vg_span){0})
                : vg_seal_message(work, &work->secret, response_binding(request), request->response);
        VG_TRY(vg_execute(&work->tx, VG_SQL("INSERT INTO requests VALUES ($1, $2, $3, $4, $5)",
                                            request->key_tag, vg_number(work->now),
                                            vg_number(request->subject), request->request_tag, response)));
    }
    return vg_work_commit(work);
}

/* Each response that can ask the person to try again does so by the case `retry` of its answer. */
static void count_retry(const vg_request *request) {
    const ProtobufCMessage *response = request->response;
    const ProtobufCFieldDescriptor *field =
        response ? protobuf_c_message_descriptor_get_field_by_name(response->descriptor, "retry") : NULL;
    if (!field || G_STRUCT_MEMBER(uint32_t, response, field->quantifier_offset) != field->id)
        return;
    const PbRetry *retry = G_STRUCT_MEMBER(const PbRetry *, response, field->offset);
    vg_record(VG_METRIC_RETRIES, 1, vg_enum_name(request->arena, &PbAdvice_type, retry->advice));
}

vg_status vg_request_finish(vg_request *request, vg_status status) {
    if (request->repeated)
        return vg_ok();
    VG_TRY(status);
    count_retry(request);
    return request->work.tx.connection && request->work.tx.access == VG_WRITE ? vg_request_commit(request)
                                                                              : vg_ok();
}

vg_status vg_round_begin(const vg_request *request, vg_access access, vg_round *round) {
    vg_arena *arena = vg_arena_new();
    *round = (vg_round){request->coordinator,
                        arena,
                        {request->work.site, arena, request->work.caller},
                        request->call,
                        request->caller};
    if (!request->call)
        return vg_work_begin(&round->work, access);
    VG_TRY(vg_call_check(request->call));
    return begin_as_caller(round, access);
}

void vg_round_clear(vg_round *round) {
    vg_request_clear(round);
    vg_arena_free(round->arena);
}

vg_status vg_request_door(vg_request *request, const char *name, PbDoor **door) {
    *door = NULL;
    if (*name)
        VG_TRY(vg_name_check(request->arena, "the door's name", (char **)&name));
    if (vg_request_is_from(request, VG_ROLE_DOOR)) {
        if (*name && strcmp(name, request->caller->name) != 0)
            return vg_fail(VG_PERMISSION_DENIED,
                           "a door may ask only about itself: leave out the door's name");
        name = request->caller->name;
    }
    return *name ? vg_door_require(&request->work, name, door) : vg_ok();
}
