if(CMAKE_CXX_COMPILER)
  add_executable(colony colony.cpp)
  target_link_libraries(colony PRIVATE ckpt::ckpt)
endif()
