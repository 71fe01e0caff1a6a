cmake_minimum_required(VERSION 3.22)
project(seine VERSION 0.3.0 LANGUAGES C
        DESCRIPTION "Multi-GPU k-mer index for screening reads and comparing genomes")

set(SEINE_CUDA AUTO CACHE STRING "Build the CUDA backend: AUTO, ON or OFF")
set(SEINE_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")
set(SEINE_WITHOUT "" CACHE STRING
    "Optional libraries to leave out: isal;zstd;xz;bzip2;openmpi;mpich")
option(SEINE_LINK_SHARED "Link the programs to libseine, so that a package holds its code once" OFF)
option(SEINE_WERROR "Treat compiler warnings as errors" OFF)
option(SEINE_PYTHON "Build the Python package, if Python's headers are found" ON)
option(SEINE_TESTS "Build the tests" ON)
option(SEINE_FUZZ "Build the libFuzzer targets (needs clang)" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# A wheel has bin and lib in the package's folder, where auditwheel can give them their libraries,
# and share in the environment's prefix.
if(SKBUILD)
  set(CMAKE_INSTALL_LIBDIR lib)
  set(CMAKE_INSTALL_DATAROOTDIR ${SKBUILD_DATA_DIR}/share)
  set(SEINE_PYTHON_DIR ${SKBUILD_PLATLIB_DIR})
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
endif()
include(GNUInstallDirs)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
include(cmake/Dependencies.cmake)
include(cmake/Presets.cmake)

# What every C file of the project is compiled with.
add_library(seine_flags INTERFACE)
target_include_directories(seine_flags INTERFACE . src/include ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(seine_flags INTERFACE
  _GNU_SOURCE _FILE_OFFSET_BITS=64 SEINE_VERSION="${PROJECT_VERSION}" ${SEINE_FEATURES})
# Fused multiply-adds would size a filter differently from one CPU to the next.
target_compile_options(seine_flags INTERFACE $<$<COMPILE_LANGUAGE:C>:
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off
  -ffile-prefix-map=${PROJECT_SOURCE_DIR}=. $<$<BOOL:${SEINE_WERROR}>:-Werror>>)
if(SEINE_SANITIZE)
  target_compile_options(seine_flags INTERFACE $<$<COMPILE_LANGUAGE:C>:
    -fsanitize=${SEINE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer
    $<$<BOOL:${SEINE_FUZZ}>:-fsanitize=fuzzer-no-link>>)
  target_link_options(seine_flags INTERFACE -fsanitize=${SEINE_SANITIZE})
endif()
# The same with the libraries, for all but the MPI modules.
add_library(seine_settings INTERFACE)
target_link_libraries(seine_settings INTERFACE seine_flags ${SEINE_LIBRARIES})

include(cmake/MpiModules.cmake)

if(SEINE_LINK_SHARED)
  # The programs also call the library's internal functions, so it must export them. Within the
  # library they are still inlined and called directly.
  set(CMAKE_C_VISIBILITY_PRESET default)
  set(CMAKE_CUDA_VISIBILITY_PRESET default)
  add_compile_options($<$<COMPILE_LANGUAGE:C>:-fno-semantic-interposition>)
  add_link_options(LINKER:-Bsymbolic-functions)
endif()

file(GLOB library_sources CONFIGURE_DEPENDS kernels/cpu/*.c src/*/*.c src/io/codecs/*.c)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/[^/]*$")
add_library(seine_objects OBJECT ${library_sources}
  mpi/loader.c mpi/nccl.c mpi/ranks.c)
set_source_files_properties(mpi/loader.c PROPERTIES COMPILE_DEFINITIONS SEINE_BIN_TO_LIB="${bin_to_lib}")
target_link_libraries(seine_objects PRIVATE seine_settings)
set(objects $<TARGET_OBJECTS:seine_objects>)

file(GLOB level_sources CONFIGURE_DEPENDS kernels/cpu/level/*.c)
function(add_simd_level name)
  add_library(seine_${name} OBJECT ${level_sources})
  target_link_libraries(seine_${name} PRIVATE seine_settings)
  target_compile_definitions(seine_${name} PRIVATE SEINE_LEVEL=${name})
  target_compile_options(seine_${name} PRIVATE ${ARGN})
  set(objects ${objects} $<TARGET_OBJECTS:seine_${name}> PARENT_SCOPE)
endfunction()
add_simd_level(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(avx2 -mavx2 -mbmi -mbmi2 -mpopcnt -mtune=skylake)
  add_simd_level(avx2 ${avx2})
  add_simd_level(avx512 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vpopcntdq
                 -mprefer-vector-width=512)
endif()

if(SEINE_HAS_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS kernels/cuda/*.cu)
  add_library(seine_cuda OBJECT ${cuda_sources})
  target_link_libraries(seine_cuda PRIVATE seine_settings)
  target_compile_definitions(seine_cuda PRIVATE SEINE_CUDA_DETAILS="${SEINE_CUDA_DETAILS}")
  list(APPEND objects $<TARGET_OBJECTS:seine_cuda>)
else()
  target_sources(seine_objects PRIVATE kernels/cuda/absent.c)
endif()

# For the unit tests, and for programs that can be copied without libseine.so.
add_library(seine_static STATIC EXCLUDE_FROM_ALL ${objects})
target_link_libraries(seine_static PUBLIC seine_settings)
add_dependencies(seine_static mpi_modules)

add_library(seine_shared SHARED ${objects})
target_link_libraries(seine_shared PRIVATE $<BUILD_INTERFACE:seine_settings>)
target_link_options(seine_shared PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(seine_shared PROPERTIES
  OUTPUT_NAME seine EXPORT_NAME seine VERSION ${PROJECT_VERSION} SOVERSION 2)
add_dependencies(seine_shared mpi_modules)

# Each program takes from this archive only the commands that it names.
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
list(FILTER cli_sources EXCLUDE REGEX "/main[.]c$")
add_library(cli STATIC ${cli_sources} mpi/launch.c)
target_link_libraries(cli PUBLIC seine_settings $<IF:$<BOOL:${SEINE_LINK_SHARED}>,seine_shared,seine_static>)

add_executable(seine src/cli/main.c)
target_link_libraries(seine PRIVATE cli)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scripts/seine-plot ${PROJECT_BINARY_DIR}/seine-plot SYMBOLIC)

file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.c)
add_executable(seine-bench ${bench_sources})
target_link_libraries(seine-bench PRIVATE cli)
add_dependencies(seine-bench seine)

add_executable(wheel_command packaging/wheel_command.c src/cli/hand_over.c src/topo/own_path.c)
target_link_libraries(wheel_command PRIVATE seine_flags ${CMAKE_DL_LIBS})

if(SEINE_PYTHON)
  add_subdirectory(python)
endif()

include(cmake/Install.cmake)
if(SEINE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  # The one test program that calls MPI itself. It looks for the modules beside it.
  if(TARGET shared_writer AND MPI_C_FOUND)
    target_link_libraries(shared_writer PRIVATE MPI::MPI_C)
    file(CREATE_LINK ../seine-mpi ${PROJECT_BINARY_DIR}/tests/seine-mpi SYMBOLIC)
  elseif(TARGET shared_writer)
    set_target_properties(shared_writer PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endif()
