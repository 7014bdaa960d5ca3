# Built with the tests, so that the example is linted and runs under the sanitizers.
add_executable(example_verify verify.c)
target_link_libraries(example_verify PRIVATE vg_proto ext::grpc)
