# A test that cannot run here exits with 77, which CTest shows as skipped.
pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
find_program(PYTEST NAMES pytest-3 pytest)
if(NOT CMOCKA_FOUND OR NOT PYTEST)
  message(WARNING "cmocka or pytest is missing, so there are no tests; scripts/test installs them")
  return()
endif()

function(add_seine_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "LABEL" "COMMAND;ENVIRONMENT")
  add_test(NAME ${name} COMMAND ${test_COMMAND})
  set_tests_properties(${name} PROPERTIES
    SKIP_RETURN_CODE 77 LABELS "${test_LABEL}" ENVIRONMENT "${test_ENVIRONMENT}")
endfunction()

add_library(test_support OBJECT unit/support.c unit/oracle.c)
target_link_libraries(test_support PUBLIC seine_static PkgConfig::CMOCKA)
target_compile_definitions(test_support PUBLIC SEINE_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
foreach(unit filter_kernels sketch_kernels marker_kernels parser api dealing topologies)
  add_executable(test_${unit} unit/test_${unit}.c)
  target_link_libraries(test_${unit} PRIVATE test_support)
endforeach()

foreach(unit api dealing topologies)
  add_seine_test(${unit} LABEL unit COMMAND test_${unit})
endforeach()
foreach(level portable avx2 avx512)
  foreach(unit filter_kernels sketch_kernels marker_kernels parser)
    add_seine_test(${unit}.${level} LABEL unit COMMAND test_${unit} ENVIRONMENT SEINE_SIMD=${level})
  endforeach()
endforeach()
foreach(unit filter_kernels sketch_kernels marker_kernels api)
  add_seine_test(${unit}.cuda LABEL gpu COMMAND test_${unit} ENVIRONMENT SEINE_TEST_BACKEND=cuda)
endforeach()
# These use no SIMD level.
foreach(unit census_kernels inflate frame records deflate)
  add_executable(test_${unit} unit/test_${unit}.c)
  target_link_libraries(test_${unit} PRIVATE test_support)
  add_seine_test(${unit} LABEL unit COMMAND test_${unit})
  add_seine_test(${unit}.cuda LABEL gpu COMMAND test_${unit} ENVIRONMENT SEINE_TEST_BACKEND=cuda)
endforeach()
# These two also run under TSan, in a build that inflates with zlib.
foreach(case other_threads damage)
  add_seine_test(inflate.${case} LABEL threads COMMAND test_inflate
    ENVIRONMENT SEINE_TEST_ONLY=${case}* SEINE_TEST_DAMAGES=200)
endforeach()
if(SEINE_HAS_CUDA)
  add_executable(test_queue unit/test_queue.cu)
  target_link_libraries(test_queue PRIVATE seine_settings PkgConfig::CMOCKA)
  add_seine_test(queue.cuda LABEL gpu COMMAND test_queue)
endif()

add_executable(test_refine unit/test_refine.c)
target_link_libraries(test_refine PRIVATE test_support)
foreach(level portable avx2 avx512)
  add_seine_test(refine.${level} LABEL unit COMMAND test_refine ENVIRONMENT SEINE_SIMD=${level})
endforeach()
add_seine_test(refine.cuda LABEL gpu COMMAND test_refine ENVIRONMENT SEINE_TEST_BACKEND=cuda)

add_executable(test_mates unit/test_mates.c)
target_link_libraries(test_mates PRIVATE test_support)
add_seine_test(mates LABEL unit COMMAND test_mates)
add_executable(test_contexts unit/test_contexts.c)
target_link_libraries(test_contexts PRIVATE test_support)
add_seine_test(contexts LABEL unit COMMAND test_contexts)
add_seine_test(contexts.cuda LABEL gpu COMMAND test_contexts ENVIRONMENT SEINE_TEST_BACKEND=cuda)

add_executable(joint_writer unit/joint_writer.c)
target_link_libraries(joint_writer PRIVATE seine_static)
target_link_options(joint_writer PRIVATE LINKER:--wrap=seine_write_at)

add_library(faults MODULE cli/faults.c)
target_compile_definitions(faults PRIVATE _GNU_SOURCE)
target_compile_options(faults PRIVATE -Wall -Wextra $<$<BOOL:${SEINE_WERROR}>:-Werror>)
target_link_libraries(faults PRIVATE ${CMAKE_DL_LIBS})

# Each file of command-line tests is one CTest. CI also runs the "product" ones under ASan and
# UBSan, and the "threads" ones under TSan.
function(add_cli_tests label backend)
  foreach(module IN LISTS ARGN)
    string(REGEX REPLACE "\\.cpu$" "" name ${module}.${backend})
    add_seine_test(${name} LABEL ${label}
      COMMAND ${PYTEST} -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/cli/test_${module}.py
      ENVIRONMENT SEINE_BUILD=${PROJECT_BINARY_DIR} SEINE_TEST_BACKEND=${backend}
                  PYTHONDONTWRITEBYTECODE=1)
  endforeach()
endfunction()
add_cli_tests(product cpu index merge markers names rates inputs bad_inputs usage)
add_cli_tests(product cpu joint_output)
add_cli_tests(product cpu gzip_kinds replacing sheet_rows folders)
add_cli_tests(system cpu real_profiles launchers configure library)
add_cli_tests(product cpu bam sources spread)
add_cli_tests(product.threads cpu profile ranks panel device_route)
add_cli_tests(gpu cuda bam panel spread device_route)
add_cli_tests(product.threads cpu query filter samples compare outputs)
add_cli_tests(system cpu specimens real_data accuracy failures faults scale bench hosts slurm install
              docs pictures layout)
add_cli_tests(gpu cuda profile real_profiles markers gpu query rates filter samples compare ranks real_data failures bench)

if(SEINE_FUZZ)
  add_custom_target(fuzzers)
  # Tracing each comparison in its loops over whole windows would take most of the time.
  set_source_files_properties(${PROJECT_SOURCE_DIR}/kernels/cpu/inflate.c
    TARGET_DIRECTORY seine_objects PROPERTIES COMPILE_OPTIONS -fno-sanitize-coverage=trace-cmp)
  file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/fuzz_*.c)
  foreach(source IN LISTS fuzz_sources)
    get_filename_component(fuzzer ${source} NAME_WE)
    add_executable(${fuzzer} ${source})
    target_link_libraries(${fuzzer} PRIVATE seine_static)
    target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers ${fuzzer})
  endforeach()
endif()
