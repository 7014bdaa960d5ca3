#include "common/message/json.h"

#include "common/message/message.h"

static json_t *value_json(vg_arena *arena, const ProtobufCFieldDescriptor *field, const void *value) {
    switch (field->type) {
    case PROTOBUF_C_TYPE_STRING:
        return json_string(*(char *const *)value);
    case PROTOBUF_C_TYPE_BOOL:
        return json_boolean(*(const protobuf_c_boolean *)value);
    case PROTOBUF_C_TYPE_DOUBLE:
        return json_real(CLAMP(*(const double *)value, -G_MAXDOUBLE, G_MAXDOUBLE));
    case PROTOBUF_C_TYPE_ENUM:
        return *(const int *)value ? json_string(vg_enum_name(arena, field->descriptor, *(const int *)value))
                                   : json_null();
    case PROTOBUF_C_TYPE_UINT32:
        return json_integer(*(const uint32_t *)value);
    case PROTOBUF_C_TYPE_INT64:
        return json_integer(*(const int64_t *)value);
    case PROTOBUF_C_TYPE_UINT64:
        /* Jansson's integers are signed, and the largest badge numbers do not fit. */
        if (*(const uint64_t *)value > INT64_MAX)
            return json_string(vg_arena_printf(arena, "%" G_GUINT64_FORMAT, *(const uint64_t *)value));
        return json_integer(*(const json_int_t *)value);
    case PROTOBUF_C_TYPE_MESSAGE:
        if (field->descriptor == &PbTimestamp_type)
            return json_string(vg_timestamp_text(arena, *(PbTimestamp *const *)value));
        return vg_message_json(*(void *const *)value);
    default:
        return NULL;
    }
}

json_t *vg_message_json(const void *message) {
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)message)->descriptor;
    g_autoptr(vg_arena) arena = vg_arena_new();
    json_t *object = json_object();
    for (unsigned index = 0; index < type->n_fields; index++) {
        const ProtobufCFieldDescriptor *field = &type->fields[index];
        size_t count;
        const char *values = vg_field_values(message, field, &count);
        if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            json_t *array = json_array();
            for (size_t i = 0; i < count; i++)
                json_array_append_new(array, value_json(arena, field, values + i * vg_field_size(field)));
            json_object_set_new(object, field->name, array);
        } else if (count) {
            json_object_set_new(object, field->name, value_json(arena, field, values));
        }
    }
    return object;
}
