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
# The device's text stages use no SIMD level.
foreach(unit frame records)
  add_executable(test_${unit} unit/test_${unit}.c)
  target_link_libraries(test_${unit} PRIVATE test_support)
  add_seine_test(${unit} LABEL unit COMMAND test_${unit})
  add_seine_test(${unit}.cuda LABEL gpu COMMAND test_${unit} ENVIRONMENT SEINE_TEST_BACKEND=cuda)
endforeach()
if(SEINE_HAS_CUDA)
  add_executable(test_queue unit/test_queue.cu)
  target_link_libraries(test_queue PRIVATE seine_settings PkgConfig::CMOCKA)
  add_seine_test(queue.cuda LABEL gpu COMMAND test_queue)
endif()

add_executable(test_mates unit/test_mates.c)
target_link_libraries(test_mates PRIVATE test_support)
add_seine_test(mates LABEL unit COMMAND test_mates)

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
add_cli_tests(product cpu index merge rates inputs bad_inputs usage ranks)
add_cli_tests(product cpu joint_output)
add_cli_tests(product cpu gzip_kinds replacing sheet_rows folders)
add_cli_tests(system cpu launchers configure)
add_cli_tests(product.threads cpu query filter samples compare outputs)
add_cli_tests(system cpu specimens real_data accuracy failures faults scale bench hosts slurm install
              docs pictures layout)
add_cli_tests(gpu cuda gpu query rates filter samples compare ranks real_data failures bench)

if(SEINE_FUZZ)
  foreach(target parser sheet index)
    add_executable(fuzz_${target} fuzz/fuzz_${target}.c)
    target_link_libraries(fuzz_${target} PRIVATE seine_static)
    target_link_options(fuzz_${target} PRIVATE -fsanitize=fuzzer)
  endforeach()
endif()
