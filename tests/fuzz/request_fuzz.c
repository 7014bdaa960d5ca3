/* Every RPC of every service. An input is a method, a caller and a packed request.
 *
 * A field that starts with "@" and a letter stands for something large, such as a frame or a model, and the
 * rest of it is a list of edits to that. Seeds are made from the protos, so a new RPC is fuzzed unasked. */
#include "common/base/random.h"
#include "common/image/codec.h"
#include "common/rpc/serving.h"
#include "services/liveness/detector.h"
#include "tests/fuzz/site.h"

enum {
    TIMEOUT_MS = 2000,
    WATCH_TIMEOUT_MS = 50, /* a watch never ends by itself */
    SEEDS_OF_A_METHOD = 3
};

typedef struct {
    vg_service_id service;
    const vg_route *route;
    const ProtobufCMessageDescriptor *input;
} method;

static vg_fuzz_site site;
static GArray *methods;
static vg_span large[UINT8_MAX + 1];

/* A plausible value for a field, by the end of its name. The first seed of a method has only the usual ones.
 */
static const struct {
    const char *field, *value;
    bool usual;
} VALUES[] = {
    {"Frame.file", "@f", true},
    {".pixels", "@x", true},
    {".rois", "@r", true},
    {".crops", "@c", true},
    {".probe", "@t", true},
    {"VetRequest.samples", "@t", true},
    {"ModelPin.file", "@p", true},
    {"ModelPin.id", "@P", true},
    {"SyncRequest.model", "@P", true},
    {"PutSensorRequest.model_file", "@l", true},
    {".model_file", "@p", true},
    {"width", "320", true},
    {"height", "240", true},
    {".epoch", "1", true},
    {"CompareRequest.subject", "1", true},
    {"VetRequest.subject", "1", true},
    {".subject", "ann", true},
    {"Subject.name", "bob", true},
    {".name", "lobby", true},
    {"DoorRequest.door", "lobby", true},
    {".door", "lobby"},
    {"CaptureRequest.device", "reader", true},
    {"ExamineRequest.device", "reader", true},
    {".device", "reader"},
    {".csv", "name,badges,valid until\ncy,12:7,2030-01-31\nann,,\n", true},
    {".paths", "groups", true},
    {"PutSensorRequest.sensor", "other", true},
    {".sensor", "default"},
    {".groups", "staff", true},
    {".schedule", "mon-fri 08:00-18:00"},
    {".time_zone", "Europe/London"},
    {".encoding", "latin1"},
    {".file_containing_symbol", "veingate.v1.AccessService.Verify", true},
    {".file_by_filename", "veingate/v1/access.proto"},
    {".hosts", "door.example"},
    {".number", "7", true},
    {".seconds", "2000000000", true},
    {".serial", "1f", true},
    {".request_key", "key"},
    {".page_size", "2"},
    {".display_name", "Ren\xc3\xa9"},
    {".everyone", "0"},
    {".allow_images", "1", true},
    {".role", "3", true},
    {".step", "1", true},
    {"DeletePalmRequest.hand", "1", true},
};

static const char *value_for(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field,
                             bool rare) {
    g_autofree char *name = g_strconcat(message->descriptor->short_name, ".", field->name, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(VALUES); i++)
        if (g_str_has_suffix(name, VALUES[i].field))
            return VALUES[i].usual || rare ? VALUES[i].value : NULL;
    return rare && field->type != PROTOBUF_C_TYPE_STRING && field->type != PROTOBUF_C_TYPE_BYTES ? "1" : NULL;
}

/* Makes the field hold one value, and gives its place. */
static void *claim(vg_arena *arena, ProtobufCMessage *message, const ProtobufCFieldDescriptor *field) {
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF)
        G_STRUCT_MEMBER(uint32_t, message, field->quantifier_offset) = field->id;
    if (field->label != PROTOBUF_C_LABEL_REPEATED)
        return G_STRUCT_MEMBER_P(message, field->offset);
    G_STRUCT_MEMBER(size_t, message, field->quantifier_offset) = 1;
    return G_STRUCT_MEMBER(void *, message, field->offset) = vg_arena_alloc(arena, 1, vg_field_size(field));
}

/* `random` is NULL for the usual request. */
static void *plausible(vg_arena *arena, const ProtobufCMessageDescriptor *type, vg_random *random) {
    ProtobufCMessage *message = vg_message_new(arena, type);
    for (unsigned index = 0; index < type->n_fields; index++) {
        const ProtobufCFieldDescriptor *field = &type->fields[index];
        bool rare = random && vg_random_below(random, 4) == 0;
        if (!rare && field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF &&
            G_STRUCT_MEMBER(uint32_t, message, field->quantifier_offset))
            continue;
        const char *value = value_for(message, field, rare);
        if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
            if (rare || (field->descriptor != &PbTimestamp_type && field->descriptor != &PbPalm_type))
                *(void **)claim(arena, message, field) = plausible(arena, field->descriptor, random);
        } else if (value && field->type == PROTOBUF_C_TYPE_STRING) {
            *(const char **)claim(arena, message, field) = value;
        } else if (value && field->type == PROTOBUF_C_TYPE_BYTES) {
            *(ProtobufCBinaryData *)claim(arena, message, field) = vg_field_of_span(vg_span_of_text(value));
        } else if (value) {
            memcpy(claim(arena, message, field), &(int64_t){g_ascii_strtoll(value, NULL, 10)},
                   vg_field_size(field));
        }
    }
    return message;
}

static ProtobufCBinaryData expanded(vg_arena *arena, vg_span value) {
    if (value.size < 2 || value.data[0] != '@' || !large[value.data[1]].size)
        return vg_field_of_span(value);
    return vg_field_of_bytes(arena,
                             vg_edited(large[value.data[1]], (vg_span){value.data + 2, value.size - 2}));
}

static void expand(vg_arena *arena, ProtobufCMessage *message) {
    const ProtobufCMessageDescriptor *type = message->descriptor;
    for (unsigned index = 0; index < type->n_fields; index++) {
        const ProtobufCFieldDescriptor *field = &type->fields[index];
        size_t count;
        void *values = (void *)vg_field_values(message, field, &count);
        for (size_t i = 0; i < count; i++)
            if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
                expand(arena, ((ProtobufCMessage **)values)[i]);
            } else if (field->type == PROTOBUF_C_TYPE_BYTES) {
                ProtobufCBinaryData *bytes = (ProtobufCBinaryData *)values + i;
                *bytes = expanded(arena, vg_span_of_field(*bytes));
            } else if (field->type == PROTOBUF_C_TYPE_STRING) {
                ProtobufCBinaryData text = expanded(arena, vg_span_of_text(((char **)values)[i]));
                ((char **)values)[i] = vg_arena_copy(arena, text.data, text.len);
            } else if (field->type == PROTOBUF_C_TYPE_INT64 && ((int64_t *)values)[i] == 1) {
                ((int64_t *)values)[i] = strcmp(field->name, "epoch") ? site.subject : site.epoch;
            }
    }
    /* A forced roll would retire the fuzzer's own certificate, and every later call would be refused. */
    if (type == &PbRollAuthorityRequest_type)
        ((PbRollAuthorityRequest *)message)->force = false;
}

static vg_status ignore(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const void *response) {
    return vg_ok();
}

static vg_status send_request(vg_span input) {
    g_autoptr(vg_arena) arena = vg_arena_new();
    method chosen = g_array_index(methods, method, vg_fuzz_take(&input, 1) % methods->len);
    bool as_door = vg_fuzz_take(&input, 1) % 2 && chosen.service == VG_COORDINATOR;
    ProtobufCMessage *request;
    VG_TRY(vg_message_unpack(arena, chosen.input, input, &request));
    expand(arena, request);
    bool unary = chosen.route->shape == VG_UNARY;
    vg_exchange exchange = {as_door ? site.door : site.channels[chosen.service], chosen.route->service,
                            request, chosen.input == &PbWatchRequest_type ? WATCH_TIMEOUT_MS : TIMEOUT_MS};
    vg_status status =
        unary ? vg_exchange_one(arena, NULL, exchange, NULL) : vg_exchange_stream(exchange, ignore, NULL);
    /* No request may damage the store, or shut the administrator out. */
    if (chosen.service == VG_COORDINATOR &&
        (status.code == VG_DATA_LOSS || (status.code == VG_UNAUTHENTICATED && !as_door)))
        vg_must(status);
    /* Otherwise most later requests would get no further than "there is no such subject". */
    const char *name = chosen.route->method;
    if (status.code == VG_OK &&
        (g_str_has_prefix(name, "Delete") || !strcmp(name, "Erase") || !strcmp(name, "PutDoor")))
        vg_fuzz_site_furnish(&site);
    return status;
}

/* A guided call wraps a plain request, which must name a device in place of frames. */
static void use_device(ProtobufCMessage *guided) {
    ProtobufCMessage *plain = G_STRUCT_MEMBER(void *, guided, guided->descriptor->fields->offset);
    for (unsigned index = 0; index < plain->descriptor->n_fields; index++) {
        const ProtobufCFieldDescriptor *field = &plain->descriptor->fields[index];
        if (!strcmp(field->name, "device"))
            G_STRUCT_MEMBER(const char *, plain, field->offset) = "reader";
        else if (!strcmp(field->name, "sample_count"))
            G_STRUCT_MEMBER(uint32_t, plain, field->offset) = 1;
        else if (!strcmp(field->name, "presentation"))
            G_STRUCT_MEMBER(void *, plain, field->offset) = NULL;
        else if (!strcmp(field->name, "presentations"))
            G_STRUCT_MEMBER(size_t, plain, field->quantifier_offset) = 0;
    }
}

static void add_method(vg_arena *arena, vg_service_id service, const vg_route *route) {
    method added = {service, route,
                    protobuf_c_service_descriptor_get_method_by_name(route->service, route->method)->input};
    vg_random random = vg_random_seeded(methods->len, 0);
    for (int variant = 0; variant < SEEDS_OF_A_METHOD; variant++) {
        ProtobufCMessage *request = plausible(arena, added.input, variant ? &random : NULL);
        if (service == VG_LIVENESS) {
            ((PbDetectRequest *)request)->model->id = "@L";
            ((PbDetectRequest *)request)->model->file = vg_field_of_span(vg_span_of_text("@l"));
        }
        if (service == VG_COORDINATOR && g_str_has_prefix(route->method, "Guide"))
            use_device(request);
        vg_span packed = vg_message_pack(arena, request);
        uint8_t head[] = {methods->len, variant == 1 && route->callers & VG_DOORS};
        g_autoptr(GByteArray) seed = g_byte_array_append(g_byte_array_new(), head, sizeof head);
        g_byte_array_append(seed, packed.data, packed.size);
        vg_fuzz_seed(send_request, (vg_span){seed->data, seed->len});
    }
    g_array_append_val(methods, added);
}

static void make_large_values(vg_arena *arena) {
    const vg_fuzz_samples *sample = vg_sample();
    g_autoptr(vg_model) liveness = NULL;
    GBytes *file = vg_sample_liveness("patches=2 grey:graded:3:3", false);
    large['l'] = vg_span_of_field(vg_field_of_bytes(arena, file));
    vg_must(vg_model_open(file, VG_LIVENESS_MODEL, &liveness));
    large['L'] = vg_span_of_text(vg_arena_text(arena, vg_model_id(liveness)));
    large['p'] = vg_span_of_bytes(vg_model_bytes(sample->projection));
    large['P'] = vg_span_of_text(vg_model_id(sample->projection));
    large['f'] = vg_span_of_field(vg_field_of_bytes(arena, vg_image_to_png(vg_image_view(&sample->frame))));
    large['x'] = (vg_span){sample->frame.pixels, (size_t)sample->frame.width * sample->frame.height};
    large['r'] = vg_span_of(sample->palm.roi);
    large['c'] = vg_span_of_bytes(sample->crop);
    large['t'] = vg_span_of_bytes(sample->template);
}

static void stop(void) {
    vg_fuzz_site_stop(&site);
}

static void start(void) {
    vg_fuzz_site_start(&site);
    atexit(stop);
    make_large_values(site.config->arena);
    methods = g_array_new(false, false, sizeof(method));
    for (int id = 0; id < VG_SERVICE_COUNT; id++)
        for (const vg_route *route = vg_fuzz_services[id]->routes; route->service; route++)
            add_method(site.config->arena, id, route);
    add_method(site.config->arena, VG_COORDINATOR, vg_health_routes);
    add_method(site.config->arena, VG_COORDINATOR, vg_reflection_routes);
}

const vg_fuzz_target vg_target = {start, {send_request}, 600};
