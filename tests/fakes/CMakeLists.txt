# Each fake replaces functions of a shared library in the program that links it, so the drivers run unchanged.
vg_external(aravis LIBRARIES aravis-0.8 gobject-2.0)
add_library(vg_fakes OBJECT aravis.c gpio.c stage.c v4l2.c)
target_link_libraries(vg_fakes PUBLIC vg_capture ext::aravis ext::aravis_headers ext::gpiod)

add_executable(veingate_faked $<TARGET_OBJECTS:veingate>)
target_link_libraries(veingate_faked PRIVATE vg_fakes ${libraries})
set_target_properties(veingate_faked PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
