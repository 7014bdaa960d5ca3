#include "common/message/message.h"

#include <math.h>

void *vg_message_new(vg_arena *arena, const ProtobufCMessageDescriptor *type) {
    void *message = vg_arena_alloc(arena, 1, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

void *vg_repeated_grow(vg_arena *arena, void *items, size_t count, size_t item_size) {
    /* The capacity is the count rounded up to a power of two, so it need not be stored. */
    if (count & (count - 1))
        return items;
    void *grown = vg_arena_alloc(arena, count ? 2 * count : 1, item_size);
    return count ? memcpy(grown, items, count * item_size) : grown;
}

vg_span vg_message_pack(vg_arena *arena, const void *message) {
    uint8_t *packed = vg_arena_alloc(arena, protobuf_c_message_get_packed_size(message), 1);
    return (vg_span){packed, protobuf_c_message_pack(message, packed)};
}

size_t vg_field_size(const ProtobufCFieldDescriptor *field) {
    switch (field->type) {
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(ProtobufCBinaryData);
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_MESSAGE:
        return sizeof(void *);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_SFIXED64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_DOUBLE:
        return 8;
    default:
        return 4;
    }
}

const void *vg_field_values(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field,
                            size_t *count) {
    const void *member = (const char *)message + field->offset;
    const void *quantifier = (const char *)message + field->quantifier_offset;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        *count = *(const size_t *)quantifier;
        return *(const void *const *)member;
    }
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF)
        *count = *(const uint32_t *)quantifier == field->id;
    else
        *count = field->type != PROTOBUF_C_TYPE_MESSAGE || *(const void *const *)member;
    return member;
}

void vg_field_copy(void *to, const void *from, const ProtobufCFieldDescriptor *field) {
    bool repeated = field->label == PROTOBUF_C_LABEL_REPEATED;
    memcpy((char *)to + field->offset, (const char *)from + field->offset,
           repeated ? sizeof(void *) : vg_field_size(field));
    if (repeated)
        memcpy((char *)to + field->quantifier_offset, (const char *)from + field->quantifier_offset,
               sizeof(size_t));
}

enum {
    BYTES_A_PART = 128,
    SMALL_BYTES = 4 << 20 /* a message this small is never counted or refused for the others' sake */
};

typedef struct {
    vg_arena *arena;
    size_t most_bytes, bytes, parts;
    atomic_size_t *held; /* by all the large messages that share it */
    size_t own;          /* this one's share of that */
    bool exhausted, crowded;
} unpacking;

static void return_share(void *context) {
    unpacking *state = context;
    *state->held -= state->own;
}

static bool take_share(unpacking *state) {
    if (!state->held || state->bytes <= SMALL_BYTES)
        return true;
    if (!state->own)
        vg_arena_keep(state->arena, state, return_share);
    size_t others = atomic_fetch_add(state->held, state->bytes - state->own) - state->own;
    state->own = state->bytes;
    return others <= VG_MESSAGE_SHARED_BYTES;
}

/* Each allocation is preceded by its size, which is the only record of a string's length on the wire. */
static void *allocate_part(void *context, size_t size) {
    unpacking *state = context;
    state->bytes += size;
    /* protobuf-c lists every field, known or not, in a few ever larger blocks before it unpacks the first. */
    state->exhausted |= ++state->parts > VG_MESSAGE_MAX_PARTS || state->bytes > state->most_bytes;
    if (state->exhausted || (state->crowded |= !take_share(state)))
        return NULL;
    size_t *memory = vg_arena_alloc(state->arena, 1, sizeof size + size);
    *memory = size;
    return memory + 1;
}

static void leave_to_arena(G_GNUC_UNUSED void *context, G_GNUC_UNUSED void *memory) {}

static const char *text_fault(const char *text) {
    if (text == protobuf_c_empty_string)
        return NULL;
    size_t size = ((const size_t *)text)[-1] - 1;
    if (size > VG_TEXT_MAX_BYTES)
        return "is longer than 16384 bytes";
    if (strlen(text) != size)
        return "holds a NUL byte";
    return g_utf8_validate(text, (gssize)size, NULL) ? NULL : "is not valid UTF-8";
}

static const char *value_fault(const ProtobufCFieldDescriptor *field, const void *value) {
    if (field->type == PROTOBUF_C_TYPE_STRING)
        return text_fault(*(char *const *)value);
    if ((field->type == PROTOBUF_C_TYPE_DOUBLE && isnan(*(const double *)value)) ||
        (field->type == PROTOBUF_C_TYPE_FLOAT && isnan(*(const float *)value)))
        return "is not a number";
    if (field->type == PROTOBUF_C_TYPE_ENUM &&
        !protobuf_c_enum_descriptor_get_value(field->descriptor, *(const int *)value))
        return "has a value that its enum does not define";
    if (field->descriptor == &PbTimestamp_type) {
        const PbTimestamp *time = *(PbTimestamp *const *)value;
        if (time->seconds < -62135596800 || time->seconds > 253402300799 || time->nanos < 0 ||
            time->nanos > 999999999)
            return "is not a time between the years 1 and 9999";
    }
    return NULL;
}

/* No message of ours contains itself, so the recursion is as shallow as the protos. */
static vg_status check_message(const ProtobufCMessage *message) {
    for (unsigned f = 0; f < message->descriptor->n_fields; f++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[f];
        size_t count;
        const char *value = vg_field_values(message, field, &count);
        for (size_t i = 0; i < count; i++, value += vg_field_size(field)) {
            const char *fault = value_fault(field, value);
            if (fault)
                return vg_fail(VG_INVALID_ARGUMENT, "%s %s", field->name, fault);
            if (field->type == PROTOBUF_C_TYPE_MESSAGE)
                VG_TRY(vg_within(field->name, check_message(*(ProtobufCMessage *const *)value)));
        }
    }
    return vg_ok();
}

vg_status vg_message_unpack_sharing(vg_arena *arena, const ProtobufCMessageDescriptor *type, vg_span packed,
                                    atomic_size_t *held, void *message) {
    unpacking *state = vg_arena_array(arena, unpacking, 1);
    *state = (unpacking){arena, packed.size + (size_t)BYTES_A_PART * VG_MESSAGE_MAX_PARTS, .held = held};
    ProtobufCAllocator allocator = {allocate_part, leave_to_arena, state};
    ProtobufCMessage *unpacked = protobuf_c_message_unpack(type, &allocator, packed.size, packed.data);
    if (state->exhausted)
        return vg_fail(VG_RESOURCE_EXHAUSTED,
                       "the message has too many parts, and the limit is %d: send it as several",
                       VG_MESSAGE_MAX_PARTS);
    if (state->crowded)
        return vg_fail(VG_RESOURCE_EXHAUSTED,
                       "the service is full of other large requests: try again shortly");
    if (!unpacked)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the message is not a valid %s: generate the client from this version's protos",
                       type->name);
    memcpy(message, &unpacked, sizeof unpacked);
    return check_message(unpacked);
}

ProtobufCBinaryData vg_field_of_bytes(vg_arena *arena, GBytes *bytes) {
    return vg_field_of_span(vg_span_of_bytes(vg_arena_keep(arena, bytes, (GDestroyNotify)g_bytes_unref)));
}

PbTimestamp *vg_timestamp_new(vg_arena *arena, int64_t time_us) {
    PbTimestamp *time = vg_new(arena, PbTimestamp);
    int64_t fraction = (time_us % G_USEC_PER_SEC + G_USEC_PER_SEC) % G_USEC_PER_SEC;
    time->seconds = (time_us - fraction) / G_USEC_PER_SEC;
    time->nanos = (int32_t)fraction * 1000;
    return time;
}

int64_t vg_timestamp_us(const PbTimestamp *time) {
    return time->seconds * G_USEC_PER_SEC + time->nanos / 1000;
}

char *vg_timestamp_text(vg_arena *arena, const PbTimestamp *time) {
    g_autoptr(GDateTime) whole = g_date_time_new_from_unix_utc(time->seconds);
    g_autoptr(GDateTime) exact = g_date_time_add(whole, time->nanos / 1000);
    return vg_arena_keep(arena, g_date_time_format_iso8601(exact), g_free);
}

/* Every enum starts with PREFIX_UNSPECIFIED. */
static size_t prefix_length(const ProtobufCEnumDescriptor *type) {
    return strlen(type->values[0].name) - strlen("UNSPECIFIED");
}

char *vg_enum_name(vg_arena *arena, const ProtobufCEnumDescriptor *type, int value) {
    const ProtobufCEnumValue *found = protobuf_c_enum_descriptor_get_value(type, value);
    return vg_arena_keep(
        arena, g_ascii_strdown((found ? found : type->values)->name + prefix_length(type), -1), g_free);
}

int vg_enum_value(const ProtobufCEnumDescriptor *type, const char *name) {
    g_autofree char *wanted = g_strdelimit(g_strdup(name), "-", '_');
    for (unsigned i = 0; i < type->n_values; i++)
        if (!g_ascii_strcasecmp(type->values[i].name + prefix_length(type), wanted))
            return type->values[i].value;
    return 0;
}
