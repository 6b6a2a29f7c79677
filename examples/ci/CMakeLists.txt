# cmake -S examples/ci -B build/ci && cmake --build build/ci && ctest --test-dir build/ci --output-on-failure
cmake_minimum_required(VERSION 3.20)
project(gated C)

add_library(loop SHARED loop.c)

# Without this file the library still builds, because a linker lets a shared library leave symbols undefined.
option(WITH_DEVICE "Turn this off to see the test fail" ON)
if(WITH_DEVICE)
  target_sources(loop PRIVATE device.c)
endif()

# The gate. It runs in the source folder, from which linkdiag finds the project's settings.
enable_testing()
find_program(LINKDIAG linkdiag REQUIRED)
add_test(NAME linkage
  COMMAND "${LINKDIAG}" check "$<TARGET_FILE:loop>"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
