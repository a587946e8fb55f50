# Fails if a file of mesh/ includes one of a folder that is not in a lower row than its own.
# The build runs it as: cmake -D MESH=FOLDER -P layers.cmake

cmake_minimum_required(VERSION 3.25)

set(rows
  "meshctl meshd"
  "host"
  "network"
  "health protocol"
  "media"
  "routing takeover topology"
  "os"
  "model"
  "base")

foreach(row IN LISTS rows)
  list(FIND rows "${row}" depth)
  separate_arguments(row)
  foreach(folder IN LISTS row)
    set(depth_of_${folder} ${depth})
  endforeach()
endforeach()

file(GLOB_RECURSE files RELATIVE ${MESH} ${MESH}/*.cpp ${MESH}/*.hpp)
foreach(file IN LISTS files)
  string(REGEX MATCH "^[^/]*" folder ${file})
  file(STRINGS ${MESH}/${file} lines REGEX "^#include (\"|<mesh/)")
  list(FILTER lines EXCLUDE REGEX "\"(mesh/${folder}/|sm/wire/|sm/os/descriptor|sm/os/log|sm/os/watchdog)[^.]*\\.(hpp|def)\"")
  foreach(line IN LISTS lines)
    string(REGEX REPLACE ".*\"mesh/([^/.]*)/[^.]*\\.hpp.*" "\\1" used "${line}")
    if(NOT "${depth_of_${used}}" GREATER "${depth_of_${folder}}")
      message(SEND_ERROR "mesh/${file} may not ${line}: see the rows in cmake/layers.cmake")
    endif()
  endforeach()
endforeach()
