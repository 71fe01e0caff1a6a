# From the repository's root: rattler-build build -c conda-forge -r packaging/conda
context:
  version: "0.3.0"

package:
  name: seine
  version: ${{ version }}

# For bioconda, give the url and sha256 of a release's archive here.
source:
  path: ../..

build:
  number: 0
  skip: not linux
  python:
    # The extension module keeps to Python's stable ABI, so one package serves every version.
    version_independent: true
  script:
    env:
      # Unless this is set, conda's compiler sets it, to include GPUs that are too old for seine.
      CUDAARCHS: ${{ env.get("CUDAARCHS", default="") }}
    file: build.sh

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ compiler('cuda') }}
    - ${{ stdlib('c') }}
    - cmake
    - ninja
    - pkg-config
    - jq
    - mpich 4.0.*
  host:
    - python ${{ python_min }}.*
    - python-abi3
    - cuda-version ${{ cuda_compiler_version }}.*
    - cuda-cudart-static
    - nccl
    - openmpi 4.1.*
    - libhwloc
    - libxml2-devel
    - xxhash
    - jansson
    - zlib
    - isa-l
    - zstd
    - liblzma-devel
    - bzip2
  run:
    - python
    - numpy >=1.19
    - matplotlib-base >=3.6
    - scipy
  # CUDA's runtime is linked statically. NCCL and MPI are loaded if the user has installed them.
  ignore_run_exports:
    by_name: [cuda-version, cuda-cudart, nccl, openmpi, mpich, libxml2, libxml2-16]
  run_exports:
    - ${{ pin_subpackage('seine', upper_bound='x.x') }}

tests:
  - python:
      imports: [seine]
  - files:
      source: [scripts/make_example.py]
    script:
      - seine --version | grep -x "seine ${{ version }}"
      - python scripts/make_example.py .
      - seine build -o host.seine host.fa.gz
      - seine filter -d host.seine R1.fq.gz R2.fq.gz -o clean_R1.fq.gz -O clean_R2.fq.gz

about:
  summary: Multi-GPU k-mer index for screening reads and comparing genomes
  license: MIT AND LicenseRef-NVIDIA-End-User-License-Agreement
  license_file: [LICENSE, cuda-licenses/]
