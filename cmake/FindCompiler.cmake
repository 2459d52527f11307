# Points CMake at nvcc where the toolkit is installed but not on PATH.
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  find_program(CUDALAB_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda /opt/cuda PATH_SUFFIXES bin)
  if(CUDALAB_NVCC)
    set(CMAKE_CUDA_COMPILER "${CUDALAB_NVCC}" CACHE FILEPATH "The CUDA compiler")
  endif()
endif()
