cmake_minimum_required(VERSION 3.16)
project(west_first LANGUAGES C)

find_package(weft REQUIRED)
add_executable(west-first west_first.c)
target_link_libraries(west-first PRIVATE weft::weft)
