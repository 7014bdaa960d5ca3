/* Protocol messages in arenas: making, packing, and unpacking what cannot be trusted. */
#pragma once

#include "common/base/arena.h"
#include "common/base/span.h"
#include "common/base/status.h"
#include "proto/names.h"

#include <stdatomic.h>

enum {
    VG_TEXT_MAX_BYTES = 16384,
    VG_MESSAGE_MAX_PARTS = 1 << 20,
    VG_MESSAGE_SHARED_BYTES = 128 << 20
};

typedef Google__Protobuf__Timestamp PbTimestamp;
#define PbTimestamp_type google__protobuf__timestamp__descriptor
typedef Google__Protobuf__FieldMask PbFieldMask;
#define PbFieldMask_type google__protobuf__field_mask__descriptor

void *vg_message_new(vg_arena *arena, const ProtobufCMessageDescriptor *type);
#define vg_new(arena, Type) ((Type *)vg_message_new((arena), &Type##_type))

/* Appends to a repeated field, which must have been filled by this macro alone. */
#define vg_append(arena, message, field, value)                                                              \
    ((message)->field =                                                                                      \
         vg_repeated_grow((arena), (message)->field, (message)->n_##field, sizeof *(message)->field),        \
     (message)->field[(message)->n_##field++] = (value))
void *vg_repeated_grow(vg_arena *arena, void *items, size_t count, size_t item_size);

vg_span vg_message_pack(vg_arena *arena, const void *message);

/* Refuses, naming the field: text that is too long, not UTF-8 or holds a NUL; NaN; an unknown enum value; a
 * timestamp out of range; and more than VG_MESSAGE_MAX_PARTS parts. `message` points to a message pointer.
 *
 * A large message counts in *held, unless that is NULL, for as long as its arena lives. It is refused if the
 * others there take more than VG_MESSAGE_SHARED_BYTES. */
VG_MUST_USE vg_status vg_message_unpack_sharing(vg_arena *arena, const ProtobufCMessageDescriptor *type,
                                                vg_span packed, atomic_size_t *held, void *message);

VG_MUST_USE static inline vg_status vg_message_unpack(vg_arena *arena, const ProtobufCMessageDescriptor *type,
                                                      vg_span packed, void *message) {
    return vg_message_unpack_sharing(arena, type, packed, NULL, message);
}

/* The values that a field holds: any number if it is repeated, else one; or none, for an absent message or
 * an unchosen member of a oneof. They lie vg_field_size bytes apart. */
const void *vg_field_values(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field,
                            size_t *count);
size_t vg_field_size(const ProtobufCFieldDescriptor *field);

/* Makes the field of `to` share that of `from`. Not for a member of a oneof. */
void vg_field_copy(void *to, const void *from, const ProtobufCFieldDescriptor *field);

static inline vg_span vg_span_of_field(ProtobufCBinaryData field) {
    return (vg_span){field.data, field.len};
}

static inline ProtobufCBinaryData vg_field_of_span(vg_span span) {
    return (ProtobufCBinaryData){span.size, (uint8_t *)span.data};
}

/* The arena takes the reference. */
ProtobufCBinaryData vg_field_of_bytes(vg_arena *arena, GBytes *bytes);

/* Times are microseconds since 1970. */
PbTimestamp *vg_timestamp_new(vg_arena *arena, int64_t time_us);
int64_t vg_timestamp_us(const PbTimestamp *time);
char *vg_timestamp_text(vg_arena *arena, const PbTimestamp *time); /* RFC 3339, in UTC */

/* An enum value in lower case without its prefix: REASON_NO_MATCH is "no_match". */
char *vg_enum_name(vg_arena *arena, const ProtobufCEnumDescriptor *type, int value);

/* The reverse, taking hyphens for underscores; 0 for a name that is not one of the values. */
int vg_enum_value(const ProtobufCEnumDescriptor *type, const char *name);
