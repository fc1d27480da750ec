# A user's project, which knows ckpt only as an installed package.
cmake_minimum_required(VERSION 4.4)
project(consumer C)
find_package(ckpt 0.1 REQUIRED)
set(CMAKE_C_STANDARD 11) # the oldest that the headers serve

add_executable(shared ${SOURCE})
target_link_libraries(shared PRIVATE ckpt::ckpt)
add_executable(static ${SOURCE})
target_link_libraries(static PRIVATE ckpt::ckpt_static)
file(WRITE ${PROJECT_BINARY_DIR}/daemon "${ckpt_DAEMON}")
