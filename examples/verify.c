// A door's Verify call, by badge and palm, on the gRPC C core and protobuf-c. README.md says how to build it.
#include <stdio.h>
#include <stdlib.h>

#include <grpc/byte_buffer.h>
#include <grpc/byte_buffer_reader.h>
#include <grpc/grpc.h>
#include <grpc/grpc_security.h>

#include "veingate/v1/access.pb-c.h"

enum {
    ACCEPT,
    REJECT,
    FAULT,
    RETRY
};
enum {
    DEADLINE_SECONDS = 10
};

// The file's bytes and a NUL after them, for the caller to free.
static ProtobufCBinaryData read_file(const char *path) {
    FILE *file = fopen(path, "rb");
    long size = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    uint8_t *data = size >= 0 ? calloc(size + 1, 1) : NULL;
    if (!data || fseek(file, 0, SEEK_SET) != 0 || fread(data, 1, size, file) != (size_t)size) {
        perror(path);
        exit(FAULT);
    }
    fclose(file);
    return (ProtobufCBinaryData){.len = size, .data = data};
}

// A real door keeps its channel: the TLS handshake costs more than a call.
static grpc_channel *open_channel(const char *address, const char *authorities_path,
                                  const char *identity_path) {
    char *authorities = (char *)read_file(authorities_path).data;
    char *identity = (char *)read_file(identity_path).data;
    grpc_ssl_pem_key_cert_pair pair = {.private_key = identity, .cert_chain = identity};
    grpc_channel_credentials *credentials = grpc_ssl_credentials_create(authorities, &pair, NULL, NULL);
    grpc_channel *channel = grpc_channel_create(address, credentials, NULL);
    grpc_channel_credentials_release(credentials);
    free(identity);
    free(authorities);
    return channel;
}

static grpc_byte_buffer *pack(const Veingate__V1__VerifyRequest *request) {
    grpc_slice bytes = grpc_slice_malloc(veingate__v1__verify_request__get_packed_size(request));
    veingate__v1__verify_request__pack(request, GRPC_SLICE_START_PTR(bytes));
    grpc_byte_buffer *buffer = grpc_raw_byte_buffer_create(&bytes, 1);
    grpc_slice_unref(bytes);
    return buffer;
}

static Veingate__V1__VerifyResponse *unpack(grpc_byte_buffer *buffer) {
    grpc_byte_buffer_reader reader;
    if (!buffer || !grpc_byte_buffer_reader_init(&reader, buffer))
        return NULL;
    grpc_slice bytes = grpc_byte_buffer_reader_readall(&reader);
    Veingate__V1__VerifyResponse *response =
        veingate__v1__verify_response__unpack(NULL, GRPC_SLICE_LENGTH(bytes), GRPC_SLICE_START_PTR(bytes));
    grpc_slice_unref(bytes);
    grpc_byte_buffer_reader_destroy(&reader);
    return response;
}

// The response, for the caller to free; or NULL for a fault, which is printed.
static Veingate__V1__VerifyResponse *verify(grpc_channel *channel,
                                            const Veingate__V1__VerifyRequest *request) {
    grpc_completion_queue *queue = grpc_completion_queue_create_for_pluck(NULL);
    grpc_slice method = grpc_slice_from_static_string("/veingate.v1.AccessService/Verify");
    gpr_timespec deadline =
        gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC), gpr_time_from_seconds(DEADLINE_SECONDS, GPR_TIMESPAN));
    grpc_call *call =
        grpc_channel_create_call(channel, NULL, GRPC_PROPAGATE_DEFAULTS, queue, method, NULL, deadline, NULL);

    grpc_byte_buffer *sent = pack(request), *received = NULL;
    grpc_metadata_array headers = {0}, trailers = {0};
    grpc_status_code status = GRPC_STATUS_UNKNOWN;
    grpc_slice details = grpc_empty_slice();
    const grpc_op ops[] = {
        {.op = GRPC_OP_SEND_INITIAL_METADATA},
        {.op = GRPC_OP_SEND_MESSAGE, .data.send_message = {sent}},
        {.op = GRPC_OP_SEND_CLOSE_FROM_CLIENT},
        {.op = GRPC_OP_RECV_INITIAL_METADATA, .data.recv_initial_metadata = {&headers}},
        {.op = GRPC_OP_RECV_MESSAGE, .data.recv_message = {&received}},
        {.op = GRPC_OP_RECV_STATUS_ON_CLIENT, .data.recv_status_on_client = {&trailers, &status, &details}},
    };
    if (grpc_call_start_batch(call, ops, sizeof ops / sizeof *ops, call, NULL) == GRPC_CALL_OK)
        grpc_completion_queue_pluck(queue, call, gpr_inf_future(GPR_CLOCK_MONOTONIC), NULL);

    Veingate__V1__VerifyResponse *response = status == GRPC_STATUS_OK ? unpack(received) : NULL;
    if (!response)
        fprintf(stderr, "fault: status %d: %.*s\n", status, (int)GRPC_SLICE_LENGTH(details),
                (const char *)GRPC_SLICE_START_PTR(details));
    grpc_slice_unref(details);
    grpc_metadata_array_destroy(&headers);
    grpc_metadata_array_destroy(&trailers);
    grpc_byte_buffer_destroy(sent);
    grpc_byte_buffer_destroy(received);
    grpc_call_unref(call);
    grpc_completion_queue_destroy(queue);
    return response;
}

// Only a decision that says "accepted" opens the door.
static int report(const Veingate__V1__VerifyResponse *response) {
    if (response && response->answer_case == VEINGATE__V1__VERIFY_RESPONSE__ANSWER_RETRY) {
        printf("retry: %s\n", response->retry->message);
        return RETRY;
    }
    if (!response || response->answer_case != VEINGATE__V1__VERIFY_RESPONSE__ANSWER_DECISION)
        return FAULT;
    if (response->decision->accepted) {
        printf("accept: %s\n", response->decision->subject);
        return ACCEPT;
    }
    const ProtobufCEnumValue *reason =
        protobuf_c_enum_descriptor_get_value(&veingate__v1__reason__descriptor, response->decision->reason);
    printf("reject: %s\n", reason ? reason->name : "a reason newer than this program");
    return REJECT;
}

int main(int argc, char **argv) {
    if (argc != 8) {
        fprintf(stderr, "usage: %s HOST:PORT CA_PEM IDENTITY_PEM FORMAT FACILITY NUMBER IMAGE\n", argv[0]);
        return FAULT;
    }
    Veingate__V1__Badge badge = VEINGATE__V1__BADGE__INIT;
    badge.format = argv[4];
    badge.facility_code = strtoul(argv[5], NULL, 10);
    badge.number = strtoull(argv[6], NULL, 10);

    Veingate__V1__Frame frame = VEINGATE__V1__FRAME__INIT;
    frame.image_case = VEINGATE__V1__FRAME__IMAGE_FILE;
    frame.file = read_file(argv[7]);
    Veingate__V1__Presentation presentation = VEINGATE__V1__PRESENTATION__INIT;
    presentation.n_frames = 1;
    presentation.frames = (Veingate__V1__Frame *[]){&frame};

    // The certificate says which door this is. With no presentation, the door's own device would capture one.
    Veingate__V1__VerifyRequest request = VEINGATE__V1__VERIFY_REQUEST__INIT;
    request.claim_case = VEINGATE__V1__VERIFY_REQUEST__CLAIM_BADGE;
    request.badge = &badge;
    request.presentation = &presentation;

    grpc_init();
    grpc_channel *channel = open_channel(argv[1], argv[2], argv[3]);
    Veingate__V1__VerifyResponse *response = verify(channel, &request);
    int outcome = report(response);
    veingate__v1__verify_response__free_unpacked(response, NULL);
    free(frame.file.data);
    grpc_channel_destroy(channel);
    grpc_shutdown();
    return outcome;
}
