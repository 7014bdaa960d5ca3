/* The standard reflection service. */
#include "common/rpc/serving.h"

#include "grpc/reflection/v1/reflection.pb-c.h"
#include "grpc/reflection/v1alpha/reflection.pb-c.h"

/* The descriptors of all our protos, which the build embeds. */
extern const uint8_t vg_descriptors[], vg_descriptors_end[];

/* Reflection's two versions have the same messages, field for field, so the v1 types serve both. */
typedef Grpc__Reflection__V1__ServerReflectionRequest Question;
typedef Grpc__Reflection__V1__ServerReflectionResponse Answer;
typedef Grpc__Reflection__V1__FileDescriptorResponse Files;
typedef Grpc__Reflection__V1__ListServiceResponse Services;
typedef Grpc__Reflection__V1__ServiceResponse Service;
typedef Grpc__Reflection__V1__ErrorResponse Refusal;
#define Answer_type grpc__reflection__v1__server_reflection_response__descriptor
#define Files_type grpc__reflection__v1__file_descriptor_response__descriptor
#define Services_type grpc__reflection__v1__list_service_response__descriptor
#define Service_type grpc__reflection__v1__service_response__descriptor
#define Refusal_type grpc__reflection__v1__error_response__descriptor
#define QUESTION(name) GRPC__REFLECTION__V1__SERVER_REFLECTION_REQUEST__MESSAGE_REQUEST_##name
#define ANSWER(name) GRPC__REFLECTION__V1__SERVER_REFLECTION_RESPONSE__MESSAGE_RESPONSE_##name

typedef struct {
    PbFileSet *set;
    PbFileIndex **indexes;
} catalogue;

static vg_status read_catalogue(vg_arena *arena, catalogue *protos) {
    VG_TRY(vg_message_unpack(arena, &PbFileSet_type,
                             (vg_span){vg_descriptors, (size_t)(vg_descriptors_end - vg_descriptors)},
                             &protos->set));
    protos->indexes = vg_arena_array(arena, PbFileIndex *, protos->set->n_files);
    for (size_t i = 0; i < protos->set->n_files; i++)
        VG_TRY(vg_message_unpack(arena, &PbFileIndex_type, vg_span_of_field(protos->set->files[i]),
                                 &protos->indexes[i]));
    return vg_ok();
}

/* Whether the symbol is one of the declarations, or lies within one. */
static bool declared_among(const char *symbol, const char *scope, PbDeclaration **declarations,
                           size_t count) {
    for (size_t i = 0; i < count; i++) {
        g_autofree char *name = g_strconcat(scope, ".", declarations[i]->name, NULL);
        if (g_str_has_prefix(symbol, name) && strchr(".", symbol[strlen(name)]))
            return true;
    }
    return false;
}

static const char *file_of_symbol(const catalogue *protos, const char *symbol) {
    for (size_t i = 0; i < protos->set->n_files; i++) {
        const PbFileIndex *file = protos->indexes[i];
        if (declared_among(symbol, file->scope, file->messages, file->n_messages) ||
            declared_among(symbol, file->scope, file->enums, file->n_enums) ||
            declared_among(symbol, file->scope, file->services, file->n_services))
            return file->name;
    }
    return "";
}

static void add_with_imports(vg_arena *arena, const catalogue *protos, const char *name, bool *added,
                             Files *files) {
    for (size_t i = 0; i < protos->set->n_files; i++) {
        const PbFileIndex *file = protos->indexes[i];
        if (added[i] || strcmp(file->name, name) != 0)
            continue;
        added[i] = true;
        vg_append(arena, files, file_descriptor_proto, protos->set->files[i]);
        for (size_t k = 0; k < file->n_imports; k++)
            add_with_imports(arena, protos, file->imports[k], added, files);
    }
}

static Answer *answer(const vg_call *call, vg_arena *arena, const catalogue *protos,
                      const Question *question) {
    Answer *reply = vg_new(arena, Answer);
    reply->original_request = (Question *)question;
    if (question->message_request_case == QUESTION(LIST_SERVICES)) {
        reply->message_response_case = ANSWER(LIST_SERVICES_RESPONSE);
        reply->list_services_response = vg_new(arena, Services);
        for (const char **name = vg_server_services(call->server, arena); *name; name++) {
            Service *service = vg_new(arena, Service);
            service->name = (char *)*name;
            vg_append(arena, reply->list_services_response, service, service);
        }
        return reply;
    }
    const char *name = "";
    if (question->message_request_case == QUESTION(FILE_BY_FILENAME))
        name = question->file_by_filename;
    if (question->message_request_case == QUESTION(FILE_CONTAINING_SYMBOL))
        name = file_of_symbol(protos, question->file_containing_symbol);
    reply->message_response_case = ANSWER(FILE_DESCRIPTOR_RESPONSE);
    reply->file_descriptor_response = vg_new(arena, Files);
    add_with_imports(arena, protos, name, vg_arena_array(arena, bool, protos->set->n_files),
                     reply->file_descriptor_response);
    if (!reply->file_descriptor_response->n_file_descriptor_proto) {
        reply->message_response_case = ANSWER(ERROR_RESPONSE);
        reply->error_response = vg_new(arena, Refusal);
        reply->error_response->error_code = VG_NOT_FOUND;
        reply->error_response->error_message = "no such file, symbol or extension";
    }
    return reply;
}

static vg_status reflect(vg_call *call, const void *request, G_GNUC_UNUSED void *response) {
    catalogue protos;
    VG_TRY(read_catalogue(call->arena, &protos));
    VG_TRY(vg_call_send(call, answer(call, call->arena, &protos, request)));
    for (;;) {
        g_autoptr(vg_arena) arena = vg_arena_new();
        const Question *question = NULL;
        VG_TRY(vg_call_receive(call, arena, &question));
        if (!question)
            return vg_ok();
        VG_TRY(vg_call_send(call, answer(call, arena, &protos, question)));
    }
}

const vg_route vg_reflection_routes[] = {
    {&grpc__reflection__v1__server_reflection__descriptor, "ServerReflectionInfo", 0, reflect, VG_STREAMING},
    {&grpc__reflection__v1alpha__server_reflection__descriptor, "ServerReflectionInfo", 0, reflect,
     VG_STREAMING},
    {0},
};
