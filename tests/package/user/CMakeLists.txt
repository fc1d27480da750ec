# A user's project, which knows ckpt only as an installed package. It builds from a copy of examples/.
cmake_minimum_required(VERSION 4.4)
project(user C CXX Fortran)
find_package(ckpt 0.1 REQUIRED)
set(CMAKE_CXX_STANDARD 17) # the oldest that the headers serve

add_executable(heat heat/heat.c heat/plate.c)
target_link_libraries(heat PRIVATE ckpt::ckpt)
add_executable(colony cpp/colony.cpp)
target_link_libraries(colony PRIVATE ckpt::ckpt)
add_executable(wave fortran/wave.f90)
target_link_libraries(wave PRIVATE ckpt::fortran)
add_executable(history history.c)
target_link_libraries(history PRIVATE ckpt::reader)
