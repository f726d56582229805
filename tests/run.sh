#!/bin/bash
# Builds halostream and runs its quick suite, installing what is missing.
#
#   tests/run.sh [--no-install | --conda] [--preset NAME] [CTEST-OPTION...]
#
#   --no-install    install nothing: if something is missing, list it and stop
#   --conda         use the conda environment, whose MPI is CUDA-aware, even where apt would do
#   --preset NAME   default, strict, sanitize, or stress for the slow tests
#
# Labels for ctest's -L: unit, mpi, solver, python, gpu, slurm, install.
set -euo pipefail
script=$(readlink -f "$0")
cd "$(dirname "$script")/.."
source jobs/dependencies.sh

preset=default
ctest_options=()
while (($#)); do
    case $1 in
    -h | --help) print_help "$script" ;;
    --preset) preset=${2:?--preset needs a name} && shift ;;
    *) is_install_option "$1" || ctest_options+=("$1") ;;
    esac
    shift
done
also_need_tests
provide_dependencies

# Most of the tests' time goes into starting MPI. Without a GPU it needs no search for PCI devices,
# nor the components that it would load only to pass over.
if ! nvidia-smi --list-gpus &>/dev/null; then
    export HWLOC_COMPONENTS=-pci,-linuxio HWLOC_PLUGINS_PATH=
    export OMPI_MCA_pml=${OMPI_MCA_pml:-ob1} OMPI_MCA_coll=basic,libnbc,self,tuned OMPI_MCA_osc=sm
    export OMPI_MCA_shmem=mmap OMPI_MCA_vprotocol=^pessimist OMPI_MCA_reachable=weighted
    export OMPI_MCA_schizo=^flux,jsm
fi

cores=$(env -u OMP_NUM_THREADS nproc)
cmake --preset "$preset"
cmake --build --preset "$preset" --parallel "$cores"
# This counts ranks. A launch spends much of its time waiting, so even two cores need room for two
# tests of eight ranks.
ctest --preset "$preset" --parallel $((cores > 8 ? 2 * cores : 16)) "${ctest_options[@]}"
