# unit/NAME_test.c is a cmocka program, and system/test_NAME.py a pytest file; each becomes one ctest test.
# Those whose NAME begins with "device" also have the label `devices`, and may use the fake hardware in fakes/.
vg_external(cmocka HEADERS cmocka.h LIBRARIES cmocka)
# Debian's own interpreter: another python3 on PATH does not see Debian's packages.
find_program(VEINGATE_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH REQUIRED)
set(VEINGATE_OPTIMISED $<TARGET_FILE:veingate> CACHE STRING "The binary that measures accuracy on whole data sets")

# GLib's own pools would hide its blocks from the sanitizers.
set(plain_malloc G_SLICE=always-malloc)

get_property(libraries GLOBAL PROPERTY VG_LIBRARIES)
add_subdirectory(support)
add_subdirectory(fakes)
add_subdirectory(fuzz)
add_subdirectory(threads)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.c)
foreach(source IN LISTS unit_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE vg_test_support ${libraries})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS unit TIMEOUT 300 ENVIRONMENT ${plain_malloc})
  if(name MATCHES "^device")
    target_link_libraries(${name} PRIVATE vg_fakes)
    set_property(TEST ${name} APPEND PROPERTY LABELS devices)
  endif()
endforeach()

# tools/NAME.c is a program that the Python tests drive, to reach what the command line does not show.
file(GLOB tools CONFIGURE_DEPENDS tools/*.c)
foreach(source IN LISTS tools)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${libraries})
endforeach()

file(GLOB system_tests CONFIGURE_DEPENDS system/test_*.py)
foreach(source IN LISTS system_tests)
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME ${name} COMMAND ${VEINGATE_PYTHON} -B -m pytest -q -rs -p no:cacheprovider ${source})
  set_tests_properties(${name} PROPERTIES LABELS system TIMEOUT 600
    SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in "
    ENVIRONMENT "${plain_malloc};VEINGATE_BUILD=${PROJECT_BINARY_DIR};VEINGATE_OPTIMISED=${VEINGATE_OPTIMISED}")
  if(name MATCHES "^test_device")
    set_property(TEST ${name} APPEND PROPERTY LABELS devices)
  endif()
endforeach()
set_tests_properties(test_cluster PROPERTIES LABELS cluster)
set_tests_properties(test_faults_replicas test_faults_store PROPERTIES LABELS faults)
