# Knows nothing of Ferry.
cmake_minimum_required(VERSION 3.19)
project(mixed C CXX Fortran)
find_package(OpenMP REQUIRED)

add_library(scale SHARED scale.c)
target_link_libraries(scale PRIVATE OpenMP::OpenMP_C m)
add_library(shift STATIC shift.f90)
target_link_libraries(shift PRIVATE OpenMP::OpenMP_Fortran)
add_executable(mixed main.cpp)
target_link_libraries(mixed PRIVATE scale shift OpenMP::OpenMP_CXX)
