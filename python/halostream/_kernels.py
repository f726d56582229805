"""Python functions as the kernels of a loop."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TypeAlias

from halostream._arrays import Array
from halostream._c import CData, ffi
from halostream._errors import ArgumentError
from halostream._fields import Fields
from halostream._streams import current_stream


@dataclass(frozen=True)
class Box:
    """The cells that a kernel is to update, counted from the first one that this rank owns."""

    start: tuple[int, ...]
    stop: tuple[int, ...]
    stream: int  # the cudaStream_t to queue on, which is CuPy's and PyTorch's current one already
    _fields: Fields = field(repr=False)

    def at(self, *shift: int, field: int = 0) -> tuple[slice, ...]:
        """Slices of that field's array: the box, or the box moved by so many cells on each axis."""
        shift = shift or (0,) * len(self.start)
        if len(shift) != len(self.start):
            raise ArgumentError(f"the shift {shift} needs {len(self.start)} numbers, or none")
        halo, shape = self._fields.halos[field], self._fields.layouts[field][2]
        slices = []
        for axis, cells in enumerate(shift):
            moved = halo[axis][0] + cells
            slices.append(slice(self.start[axis] + moved, self.stop[axis] + moved))
            if slices[-1].start < 0 or slices[-1].stop > shape[axis]:
                raise ArgumentError(f"field {field}: the shift {shift} reaches beyond the halo")
        return tuple(slices)


Arrays: TypeAlias = Sequence[Array]  # one for each field
Kernel: TypeAlias = Callable[[Box, Arrays, Arrays], object]


@dataclass(frozen=True)
class Stage:
    """One sweep, after which the ghosts of the fields in `writes` are filled; by default of all.

    With `in_place`, it reads of those fields only the cell that it writes, so one array will do.
    """

    kernel: Kernel
    _: KW_ONLY
    writes: Sequence[int] | None = None
    in_place: bool = False


@dataclass
class Caller:
    """What the library is given as a stage's context."""

    kernel: Kernel
    fields: Fields
    arrays: list[dict[CData, Array]]  # for each field, by pointer
    failures: list[BaseException]

    def _arrays_at(self, pointers: CData) -> list[Array]:
        return [known[pointers[index]] for index, known in enumerate(self.arrays)]

    def __call__(self, cells: CData, before: CData, after: CData, stream: CData) -> None:
        axes = slice(len(self.fields.halos[0]) - 1, None, -1)
        handle = int(ffi.cast("uintptr_t", stream))
        box = Box(tuple(cells.lo)[axes], tuple(cells.hi)[axes], handle, self.fields)
        inputs, outputs = self._arrays_at(before), self._arrays_at(after)
        if self.fields.layouts[0][0] is None:
            self.kernel(box, inputs, outputs)
            return
        with current_stream(handle, inputs):
            self.kernel(box, inputs, outputs)


def _call_kernel(cells: CData, before: CData, after: CData, stream: CData, context: CData) -> int:
    caller = ffi.from_handle(context)
    try:
        caller(cells, before, after, stream)
    except BaseException as failure:  # it cannot pass through C
        caller.failures.append(failure)
        return 1
    return 0


ffi.def_extern(name="call_kernel", error=1)(_call_kernel)
