"""The recipe for Spack 1.0 or later. docs/packages.md says how to use it."""

from pathlib import Path

from spack.package import (
    EnvironmentModifications,
    conflicts,
    depends_on,
    extends,
    license,
    variant,
    version,
)
from spack_repo.builtin.build_systems.cmake import CMakePackage, generator
from spack_repo.builtin.build_systems.cuda import CudaPackage


class Halostream(CMakePackage, CudaPackage):
    """An MPI halo exchange that hides behind the interior update, a stencil solver on top of it,
    and checks of a cluster's links, GPUs and scaling."""

    # The clone that this file is in.
    git = Path(__file__).resolve().parents[6].as_uri()

    license("MIT")

    version("main", branch="main")

    variant("nccl", default=False, when="+cuda", description="Build the nccl transport")
    variant("fortran", default=False, description="Install the Fortran module compiled")
    variant("python", default=True, description="Install the binding; run studies and plots")

    generator("ninja")

    depends_on("c", type="build")
    depends_on("cxx", type="build", when="+cuda")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.24:", type="build")
    depends_on("mpi", type=("build", "link", "run"))
    depends_on("hdf5@1.10:")
    depends_on("libyaml")
    depends_on("jansson")
    depends_on("iconv")
    depends_on("cuda@12:", when="+cuda")
    depends_on("nccl", when="+nccl")
    for architecture in CudaPackage.cuda_arch_values:
        depends_on(f"nccl+cuda cuda_arch={architecture}", when=f"+nccl cuda_arch={architecture}")
    extends("python@3.11:", type=("build", "link", "run"), when="+python")
    depends_on("py-cffi@1.15:", type=("build", "run"), when="+python")
    depends_on("py-mpi4py@3.1:", type="run", when="+python")
    depends_on("py-matplotlib@3.6:", type="run", when="+python")
    depends_on("py-numpy@1.24:", type="run", when="+python")
    depends_on("py-h5py", type="run", when="+python")

    conflicts("cuda_arch=none", when="+cuda", msg="name the GPUs, as in cuda_arch=90")

    def cmake_args(self) -> "list[str]":  # in quotes for Python 3.6, which Spack runs on
        arguments = [
            self.define_from_variant("HALOSTREAM_CUDA", "cuda"),
            self.define_from_variant("HALOSTREAM_FORTRAN", "fortran"),
            self.define_from_variant("HALOSTREAM_BINDING", "python"),
            self.define("HALOSTREAM_NCCL", self.spec.satisfies("+nccl")),
            self.define("HALOSTREAM_TESTS", False),
            self.define("MPI_C_COMPILER", self.spec["mpi"].mpicc),
            self.define("HDF5_PREFER_PARALLEL", self.spec["hdf5"].satisfies("+mpi")),
        ]
        if self.spec.satisfies("+cuda"):
            architectures = self.spec.variants["cuda_arch"].value
            arguments.append(self.define("CMAKE_CUDA_ARCHITECTURES", architectures))
        if self.spec.satisfies("+python"):
            # `extends` brings this, and it is its layout that `spack load` puts on the path.
            python = self.spec["python-venv"]
            arguments.append(self.define("HALOSTREAM_PYTHON", python.command.path))
            arguments.append(self.define("HALOSTREAM_SITE_PACKAGES", python.package.platlib))
        return arguments

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        if self.spec.satisfies("+python"):
            env.set("HALOSTREAM_PYTHON", self.spec["python"].command.path)
