# seine needs glibc 2.28. CUDA 12 runs on older drivers than CUDA 13.
c_compiler_version: [13]
cxx_compiler_version: [13]
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
cuda_compiler: [cuda-nvcc]
cuda_compiler_version: ["12.9"]
python_min: ["3.11"]
