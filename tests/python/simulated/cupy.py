"""A stand-in for CuPy on the simulated GPU, where work is put off until something waits for it."""

import atexit
import ctypes
import itertools
import operator
import subprocess
import tempfile
from types import SimpleNamespace

import _halostream
import numpy

runtime = ctypes.CDLL(_halostream.__file__)
runtime.simulated_allocate.restype = runtime.simulated_stream.restype = ctypes.c_void_p
jobs, numbers = {}, itertools.count()


@ctypes.CFUNCTYPE(None, ctypes.POINTER(ctypes.c_int))
def run_job(number):
    jobs[number[0]]()  # it stays, for a graph to replay


def queue(job):
    jobs[number := next(numbers)] = job
    runtime.simulated_queue(run_job, number, ctypes.c_void_p(streams[-1].ptr))


class Stream:
    def __init__(self, non_blocking=True, ptr=None):
        self.ptr = runtime.simulated_stream() if ptr is None else ptr
        if not ptr:  # a job that is still queued cannot call into a Python that has ended
            atexit.register(self.synchronize)

    @classmethod
    def from_external(cls, stream):
        return cls(ptr=stream.__cuda_stream__()[1])

    def synchronize(self):
        runtime.simulated_synchronize(ctypes.c_void_p(self.ptr))

    def __enter__(self):
        streams.append(self)
        return self

    def __exit__(self, *_):
        streams.pop()


streams = [Stream(ptr=0)]
cuda = SimpleNamespace(Stream=Stream)


def later(value):
    return value.evaluate if isinstance(value, Expression) else lambda: value


def deferred(operation):
    return lambda *operands: Expression(lambda: operation(*(later(o)() for o in operands)))


class Expression:
    def __init__(self, evaluate):
        self.evaluate = evaluate

    __add__ = __radd__ = deferred(operator.add)
    __mul__ = __rmul__ = deferred(operator.mul)
    __sub__ = deferred(operator.sub)


class ndarray(Expression):
    device = SimpleNamespace(id=0)

    def __init__(self, memory):
        super().__init__(lambda: memory)
        self.memory, self.shape, self.strides = memory, memory.shape, memory.strides
        self.itemsize = memory.itemsize

    @property
    def __cuda_array_interface__(self):
        return self.memory.__array_interface__ | {"stream": streams[-1].ptr or 1}

    def __array_function__(self, function, types, arguments, options):
        assert function is numpy.empty_like
        return empty_like(self.memory)

    def __getitem__(self, index):
        return ndarray(self.memory[index])

    def __setitem__(self, index, value):
        target, evaluate = self.memory[index], later(value)
        queue(lambda: numpy.copyto(target, evaluate()))

    def get(self):
        streams[-1].synchronize()
        return self.memory.copy()


def empty_like(model):
    model = numpy.empty_like(model)
    address = runtime.simulated_allocate(ctypes.c_size_t(model.nbytes))
    memory = (ctypes.c_char * model.nbytes).from_address(address)
    return ndarray(numpy.ndarray(model.shape, model.dtype, memory, strides=model.strides))


def asarray(values):
    array = empty_like(values)
    array[...] = values.copy()
    return array


class RawKernel:
    """Compiles the source for the host, where a block has one thread for each row."""

    PRELUDE = """#define __global__
        struct index { long x, y; } blockIdx, threadIdx, blockDim = {1, 1};"""

    def __init__(self, source, name, options):
        self.source, self.name = f"{self.PRELUDE}\n{source}", name

    def compile(self):
        with tempfile.NamedTemporaryFile(suffix=".so") as file:
            command = ["c++", "-shared", "-fPIC", "-ffp-contract=off", "-xc++", "-", "-o"]
            subprocess.run([*command, file.name], input=self.source, text=True, check=True)
            self.library = ctypes.CDLL(file.name)

    def __call__(self, blocks, threads, arguments):
        kinds = {
            int: ctypes.c_long,
            float: ctypes.c_double,
            ndarray: lambda array: ctypes.c_void_p(array.memory.ctypes.data),
        }
        values = [kinds[type(argument)](argument) for argument in arguments]
        kernel = self.library[self.name]
        block, thread, size = (
            (ctypes.c_long * 2).in_dll(self.library, name)
            for name in ("blockIdx", "threadIdx", "blockDim")
        )

        def run():
            size[1] = threads[1]
            for block[0], block[1], thread[1] in itertools.product(*map(range, (*blocks, size[1]))):
                kernel(*values)

        queue(run)
