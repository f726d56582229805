# How tests are declared. A test that exits with 77 shows as skipped.
# Labels: unit, mpi, solver, python, gpu, slurm, install, and stress, which the quick suite leaves out.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

set(environment_file ${PROJECT_SOURCE_DIR}/tests/support/environment.txt)
file(STRINGS ${environment_file} test_environment REGEX "^[A-Z]")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${environment_file})

# CTest counts each rank as a processor, so its --parallel bounds the ranks that run at once.
function(describe_test name ranks)
    set(seconds 600)
    if("stress" IN_LIST ARGN)
        set(seconds 3600)
    endif()
    set_tests_properties(${name} PROPERTIES PROCESSORS ${ranks}
        LABELS "${ARGN}" ENVIRONMENT "${test_environment}" SKIP_RETURN_CODE 77 TIMEOUT ${seconds})
endfunction()

# add_test_program(NAME SOURCES file... USES target...)
function(add_test_program name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;USES")
    add_executable(${name} ${test_SOURCES})
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(${name} PRIVATE ${test_USES} external::cmocka)
endfunction()

# A library for LD_PRELOAD, in tests/lib. It is loaded ahead of the sanitizers, so cannot use them.
function(add_preload name source)
    add_library(${name} MODULE ${source})
    set_target_properties(${name} PROPERTIES
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/lib C_VISIBILITY_PRESET default)
    target_compile_options(${name} PRIVATE -fno-sanitize=all)
    target_link_options(${name} PRIVATE -fno-sanitize=all)
endfunction()

# add_c_test(NAME COMMAND program [argument...] LABELS label... [RANKS n])
function(add_c_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "RANKS" "COMMAND;LABELS")
    list(POP_FRONT test_COMMAND program)
    if(test_RANKS)
        set(launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${test_RANKS} ${MPIEXEC_PREFLAGS})
    else()
        set(test_RANKS 1)
    endif()
    add_test(NAME ${name} COMMAND ${launcher} $<TARGET_FILE:${program}> ${test_COMMAND})
    describe_test(${name} ${test_RANKS} ${test_LABELS})
endfunction()

find_python_with(HALOSTREAM_TEST_PYTHON "h5py, numpy, pytest")
if(NOT HALOSTREAM_TEST_PYTHON)
    message(STATUS "No Python has pytest, numpy and h5py: its tests will show as skipped")
endif()

# add_python_test(NAME FILE file... LABELS label... [MARK expression] [RANKS n])
#
# Runs the tests that the pytest marker expression selects; by default, "not gpu and not stress".
# RANKS is the most that they run at once; by default 8, a 2x2x2 grid. Ranks that sleep do not count.
function(add_python_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "MARK;RANKS" "FILE;LABELS")
    if(NOT test_RANKS)
        set(test_RANKS 8)
    endif()
    if(NOT test_MARK)
        set(test_MARK "not gpu and not stress")
    endif()
    set(command sh -c "exit 77")
    if(HALOSTREAM_TEST_PYTHON)
        set(command ${HALOSTREAM_TEST_PYTHON} -m pytest -q -p no:cacheprovider -m ${test_MARK}
                    --basetemp=${CMAKE_CURRENT_BINARY_DIR}/${name}.tmp ${test_FILE})
    endif()
    add_test(NAME ${name} COMMAND ${command} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    describe_test(${name} ${test_RANKS} ${test_LABELS})
    string(JOIN " " launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_PREFLAGS})
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT
        HALOSTREAM_BUILD=${PROJECT_BINARY_DIR} "HALOSTREAM_MPIEXEC=${launcher}"
        HALOSTREAM_SKIP_STATUS=77 PYTHONDONTWRITEBYTECODE=1)
endfunction()
