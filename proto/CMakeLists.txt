find_program(PROTOC protoc REQUIRED)
find_path(GRPC_PROTOS grpc/health/v1/health.proto PATHS /usr/share/grpc-proto REQUIRED)
find_path(WELL_KNOWN_PROTOS google/protobuf/timestamp.proto REQUIRED)

file(GLOB_RECURSE own RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.proto)
set(protos ${own} google/protobuf/field_mask.proto google/protobuf/timestamp.proto grpc/health/v1/health.proto
           grpc/reflection/v1/reflection.proto grpc/reflection/v1alpha/reflection.proto)
set(out ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${out})
list(TRANSFORM protos REPLACE "(.*)\\.proto" "${out}/\\1.pb-c.c" OUTPUT_VARIABLE sources)
list(TRANSFORM protos REPLACE "(.*)\\.proto" "${out}/\\1.pb-c.h" OUTPUT_VARIABLE headers)
add_custom_command(OUTPUT ${sources} ${headers} ${out}/descriptors.bin DEPENDS ${own}
  COMMAND ${PROTOC} -I${CMAKE_CURRENT_SOURCE_DIR} -I${GRPC_PROTOS} -I${WELL_KNOWN_PROTOS} --c_out=${out}
          --descriptor_set_out=${out}/descriptors.bin --include_source_info ${protos})

# proto/names.h gives protobuf-c's long names short ones: PbSubject, PbSubject_type, PB_REASON_NO_MATCH.
function(snake_case name result)
  string(REGEX REPLACE "([a-z])([A-Z])" "\\1_\\2" name ${name})
  string(TOLOWER ${name} name)
  set(${result} ${name} PARENT_SCOPE)
endfunction()

set(names "#pragma once\n")
foreach(proto IN LISTS own)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${proto})
  string(REPLACE ".proto" ".pb-c.h" header ${proto})
  string(APPEND names "#include \"${header}\"\n")
  get_filename_component(package ${proto} DIRECTORY)
  string(REPLACE "/" "__" lower "${package}/")
  string(TOUPPER ${lower} upper)
  string(REPLACE "veingate__" "Veingate__" camel ${lower})
  string(REPLACE "internal__" "Internal__" camel ${camel})
  string(REPLACE "v1__" "V1__" camel ${camel})
  file(STRINGS ${proto} lines REGEX "^(message|enum|service) |^  [A-Z_]+ = ")
  foreach(line IN LISTS lines)
    if(line MATCHES "^(message|enum|service) ([A-Za-z]+)")
      set(kind ${CMAKE_MATCH_1})
      set(type ${CMAKE_MATCH_2})
      snake_case(${type} snake)
      string(TOUPPER ${snake} shout)
      string(APPEND names "#define Pb${type}_type ${lower}${snake}__descriptor\n")
      if(NOT kind STREQUAL "service")
        string(APPEND names "typedef ${camel}${type} Pb${type};\n")
      endif()
      if(kind STREQUAL "message")
        string(APPEND names "#define Pb${type}_case(name) ${upper}${shout}__##name\n")
      endif()
    elseif(line MATCHES "^  ([A-Z_]+) = ")
      string(APPEND names "#define PB_${CMAKE_MATCH_1} ${upper}${shout}__${CMAKE_MATCH_1}\n")
    endif()
  endforeach()
endforeach()
file(CONFIGURE OUTPUT ${out}/proto/names.h CONTENT "${names}" @ONLY)

file(CONFIGURE OUTPUT ${out}/descriptors.c CONTENT [[
__asm__(".section .rodata\n.globl vg_descriptors, vg_descriptors_end\n"
        "vg_descriptors: .incbin \"@out@/descriptors.bin\"\nvg_descriptors_end:\n.previous");
]] @ONLY)
set_source_files_properties(${out}/descriptors.c PROPERTIES OBJECT_DEPENDS ${out}/descriptors.bin)

add_library(vg_proto STATIC ${sources} ${out}/descriptors.c)
target_include_directories(vg_proto SYSTEM PUBLIC ${out})
target_link_libraries(vg_proto PUBLIC ext::protobuf)
# Generated code is tables and one-line wrappers: nothing to optimise, and nothing of ours to check.
target_compile_options(vg_proto PRIVATE -w -O0 -fno-sanitize=all)
