cmake_minimum_required(VERSION 3.25)
project(veingate VERSION 0.1.0 LANGUAGES C)

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O3 -g1")

option(VEINGATE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(VEINGATE_SANITIZE_THREADS "Build with ThreadSanitizer" OFF)
option(VEINGATE_FUZZ "Build for libFuzzer; needs clang, VEINGATE_SANITIZE and VEINGATE_TESTS" OFF)
option(VEINGATE_TESTS "Build the tests" OFF)

add_compile_definitions(_GNU_SOURCE VG_VERSION="${PROJECT_VERSION}")
# Nothing here reads errno after a maths call or traps on floats, and both keep loops from vectorising.
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
                    -Wno-missing-field-initializers -Werror -fno-math-errno -fno-trapping-math
                    -ffp-contract=fast -fopenmp-simd -fstack-protector-strong)
add_link_options(LINKER:--as-needed LINKER:-z,relro,-z,now)
if(VEINGATE_SANITIZE)
  set(CMAKE_C_FLAGS_RELEASE "-O1 -g1")
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
elseif(VEINGATE_SANITIZE_THREADS)
  set(CMAKE_C_FLAGS_RELEASE "-O1 -g1")
  add_compile_options(-fsanitize=thread)
  add_link_options(-fsanitize=thread)
else()
  add_compile_definitions(_FORTIFY_SOURCE=2)
endif()

if(VEINGATE_FUZZ)
  # Tracing comparisons helps only where bytes are parsed, and is very slow in loops over pixels.
  # Warnings are left to the gcc builds: clang takes a variable that only has a cleanup for an unused one.
  set(parsers vg_config vg_crypto vg_message vg_model vg_site vg_coordinator_service)
  add_compile_options(-fsanitize=fuzzer-no-link -w
    "$<$<NOT:$<IN_LIST:$<TARGET_PROPERTY:NAME>,${parsers}>>:-fno-sanitize-coverage=trace-cmp>")
endif()

include(cmake/dependencies.cmake)
include(cmake/library.cmake)

file(GLOB parts CONFIGURE_DEPENDS proto/CMakeLists.txt common/*/CMakeLists.txt services/*/CMakeLists.txt)
foreach(part IN LISTS parts)
  get_filename_component(folder ${part} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
add_subdirectory(cli)
include(cmake/package.cmake)

if(VEINGATE_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
