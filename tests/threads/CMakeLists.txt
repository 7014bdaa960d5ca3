# An object library, so that it is compiled, and linted, in every build.
add_library(vg_thread_order OBJECT order.c)
target_link_libraries(vg_thread_order PRIVATE ext::glib ext::grpc)
if(VEINGATE_SANITIZE_THREADS)
  file(STRINGS order.c wrapped REGEX "^WRAP")
  list(TRANSFORM wrapped REPLACE "WRAP\\((.*)\\).*" "LINKER:--wrap=\\1")
  target_link_options(veingate PRIVATE ${wrapped})
  target_link_libraries(veingate PRIVATE vg_thread_order)
endif()
