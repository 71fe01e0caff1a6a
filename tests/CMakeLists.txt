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

# LEVELS runs them at each SIMD level, and CUDA on a GPU as well.
function(add_unit_tests label)
  cmake_parse_arguments(PARSE_ARGV 1 also "LEVELS;CUDA" "" "")
  foreach(unit IN LISTS also_UNPARSED_ARGUMENTS)
    add_executable(test_${unit} unit/test_${unit}.c)
    target_link_libraries(test_${unit} PRIVATE test_support)
    if(also_LEVELS)
      foreach(level portable avx2 avx512)
        add_seine_test(${unit}.${level} LABEL ${label} COMMAND test_${unit}
          ENVIRONMENT SEINE_SIMD=${level})
      endforeach()
    else()
      add_seine_test(${unit} LABEL ${label} COMMAND test_${unit})
    endif()
    if(also_CUDA)
      add_seine_test(${unit}.cuda LABEL gpu COMMAND test_${unit} ENVIRONMENT SEINE_TEST_BACKEND=cuda)
    endif()
  endforeach()
endfunction()
add_unit_tests(unit LEVELS parser)
add_unit_tests(unit LEVELS CUDA filter_kernels verdicts sketch_kernels marker_kernels refine routing
               kraken_shards classify_engine)
add_unit_tests(unit CUDA api contexts marker_table choice inflate frame records deflate
               bam_kernels)
add_unit_tests(unit.threads filter_service threads sections one_sample)
add_unit_tests(unit.threads CUDA kmer_set packed_references clustering pipeline tables)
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

add_executable(shared_writer unit/shared_writer.c)
target_link_libraries(shared_writer PRIVATE seine_static)
target_link_options(shared_writer PRIVATE LINKER:--wrap=seine_write_at)

add_library(faults MODULE cli/faults.c)
target_compile_definitions(faults PRIVATE _GNU_SOURCE)
target_compile_options(faults PRIVATE -Wall -Wextra $<$<BOOL:${SEINE_WERROR}>:-Werror>)
target_link_libraries(faults PRIVATE ${CMAKE_DL_LIBS})

# Each file of command-line tests is one CTest. CI also runs the "product" ones under ASan and
# UBSan, and the "threads" ones under TSan. DEVICE_ROUTE sends even small inputs that way.
function(add_cli_tests label backend)
  cmake_parse_arguments(PARSE_ARGV 2 by "DEVICE_ROUTE" "" "")
  foreach(module IN LISTS by_UNPARSED_ARGUMENTS)
    set(name ${module})
    set(settings SEINE_BUILD=${PROJECT_BINARY_DIR} SEINE_TEST_BACKEND=${backend}
                 PYTHONDONTWRITEBYTECODE=1)
    if(by_DEVICE_ROUTE)
      string(APPEND name .device_route)
      list(APPEND settings SEINE_DEVICE_TEXT_BYTES=200000)
    endif()
    string(REGEX REPLACE "\\.cpu$" "" name ${name}.${backend})
    add_seine_test(${name} LABEL ${label} ENVIRONMENT ${settings}
      COMMAND ${PYTEST} -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/cli/test_${module}.py)
  endforeach()
endfunction()
add_cli_tests(product cpu index merge markers names rates inputs bad_inputs usage shared_output shards
              gzip_kinds replacing sheet_rows folders run_sheets bam sources range_split refined_pairs rule)
add_cli_tests(product.threads cpu resume cluster profile ranks index_set device_route query filter samples
              compare outputs classify_sheets classify_placements build_kraken read_ahead
              decoding_threads)
add_cli_tests(system cpu ani wrong_verdicts real_profiles launchers library specimens real_data
              accuracy failures faults commits bench install docs pictures layout compare_tables
              classify_tables classify_kraken lineages python python_misuse python_ranks
              examples)
add_cli_tests(slow cpu nfs slurm hosts configure scale)
add_cli_tests(system cpu DEVICE_ROUTE inputs gzip_kinds specimens)
add_cli_tests(slow cpu DEVICE_ROUTE bad_inputs)
add_cli_tests(gpu cuda ani shards refined_pairs cluster bam index_set rule range_split device_route profile
              real_profiles markers gpu query rates filter samples compare ranks real_data failures bench
              compare_tables classify_sheets classify_tables classify_kraken classify_placements
              build_kraken uneven_samples left_out python python_misuse python_ranks)
add_cli_tests(gpu cuda DEVICE_ROUTE inputs bad_inputs gzip_kinds specimens)

# So that no test file can be forgotten, those that are not named above run on the CPU.
file(GLOB test_files CONFIGURE_DEPENDS unit/test_*.c cli/test_*.py)
foreach(file IN LISTS test_files)
  string(REGEX REPLACE ".*/test_([^.]*)[.].*" "\\1" name ${file})
  if(file MATCHES "[.]c$" AND NOT TARGET test_${name})
    add_unit_tests(unit ${name})
  elseif(file MATCHES "[.]py$" AND NOT TEST ${name} AND NOT name STREQUAL gpu)
    add_cli_tests(product cpu ${name})
  endif()
endforeach()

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
