"""Everything that leans on Numba's and llvmlite's internals, which is why both have an upper pin.

Importing this module loads Numba. It gives compilation with a cache that may be unwritable, a prefetch, and
lanes: a type that holds one number for each of several runs, in the processor's vector registers. Arithmetic
and the ufuncs that the loss formulas use act on every lane at once, so those formulas compile for it
unchanged. Each lane's result depends on that lane alone.
"""

import math
import operator
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils, event
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, overload, register_model


class _CheckedFiles(IndexDataCacheFile):
    """Keeps a checksum with the machine code, since damaged code would crash or give wrong numbers."""

    def _load_index(self) -> Any:
        with suppress(Exception):  # a damaged pickle may raise anything
            return dict(super()._load_index())  # type: ignore[no-untyped-call]
        return {}

    def _save_data(self, name: str, data: Any) -> None:
        content = self._dump(data)  # type: ignore[no-untyped-call]
        super()._save_data(name, (zlib.crc32(content), content))  # type: ignore[no-untyped-call]

    def _load_data(self, name: str) -> Any:
        checksum, content = super()._load_data(name)  # type: ignore[no-untyped-call]
        return pickle.loads(content) if checksum == zlib.crc32(content) else None


class _OptionalCache(FunctionCache):
    """Machine code that is damaged or cannot be saved, as on a full disk, is compiled afresh."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        self._cache_file.__class__ = _CheckedFiles

    def _guard_against_spurious_io_errors(self) -> Any:
        return suppress(Exception)


def compiled(function: Callable[..., Any], version: str = "", **options: Any) -> Any:
    """Compiles on the first call, and keeps the machine code on disk where it can.

    Numba notices edits to the function's own file only, so `version` must change with any other that it uses.
    """
    function.__qualname__ += version  # the cache goes by this name
    dispatcher = njit(nogil=True, **options)(function)
    with suppress(RuntimeError):  # no folder is writable
        dispatcher._cache = _OptionalCache(function)
    return dispatcher


class _NotCached(BaseException):
    """Not an Exception, so that Numba does not take it for a failure of its own."""


class _RefuseToCompile(event.Listener):
    def on_start(self, _event: Any) -> None:
        raise _NotCached

    def on_end(self, _event: Any) -> None:
        pass


def loaded_from_cache(load: Callable[[], None]) -> bool:
    """Calls `load` only as far as it needs no compiler, and says whether it came to its end."""
    with suppress(_NotCached), event.install_listener("numba:compile", _RefuseToCompile()):
        load()
        return True
    return False


def _prefetch(_typing: Any, vector: Any, position: Any) -> Any:
    """Starts loading vector[position], since the processor cannot guess a randomly drawn row."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        address = builder.gep(context.make_array(vector)(context, builder, values[0]).data, [values[1]])
        word = ir.IntType(32)
        form = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=form)
        builder.call(function, [address, word(0), word(3), word(1)])  # to read, keep close, as data

    return types.void(vector, position), emit


prefetch: Any = intrinsic(_prefetch)

# The kernels keep four of these as running sums, which must fit in the registers.
WIDTH = 32 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 8

_FLOATS = ir.VectorType(ir.DoubleType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(64), WIDTH)
_FUSE = ("contract",)


class LanesType(types.Type):
    pass


_LANES = LanesType(f"Lanes{WIDTH}")
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _spread(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _LANES:
        return value
    number = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(_FLOATS(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _address(context: Any, builder: Any, row: Any, kind: Any) -> Any:
    return builder.bitcast(context.make_array(kind)(context, builder, row).data, _FLOATS.as_pointer())


def _load(_typing: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, values[0], row), typ=_FLOATS, align=8)

    return _LANES(row), emit


def _store(_typing: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        lanes = _spread(context, builder, values[1], value)
        builder.store(lanes, _address(context, builder, values[0], row), align=8)

    return types.void(row, value), emit


load: Any = intrinsic(_load)
"""Reads a contiguous row of WIDTH numbers."""
store: Any = intrinsic(_store)
"""Writes lanes, or one number to every lane, to a contiguous row of WIDTH numbers."""


def _instruction(emit: Callable[..., Any]) -> Any:
    """A function of one or two lanes or numbers, from what it emits for vectors."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, value, kind) for value, kind in pairs))

    if emit.__code__.co_argcount == 2:
        return intrinsic(lambda _typing, x: (_LANES(x), lower))
    return intrinsic(lambda _typing, x, y: (_LANES(x, y), lower))


def _call(builder: Any, name: str, *values: Any) -> Any:
    form = ir.FunctionType(_FLOATS, [_FLOATS] * len(values))
    function = cgutils.get_or_insert_function(builder.module, form, f"llvm.{name}.v{WIDTH}f64")
    return builder.call(function, values)


def _define(operation: Any, body: Callable[..., Any]) -> None:
    """Gives `operation` this meaning when an operand is lanes."""
    options: Any = {"forceinline": True}
    overload(operation, options, strict=False)(lambda *kinds: body if _LANES in kinds else None)


def _define_instruction(operation: Any, emit: Callable[..., Any]) -> None:
    apply = _instruction(emit)
    _define(operation, (lambda x: apply(x)) if emit.__code__.co_argcount == 2 else (lambda x, y: apply(x, y)))


spread: Any = _instruction(lambda _, x: x)
"""One number in every lane."""
_raised = _instruction(lambda b, x, y: _call(b, "pow", x, y))
_low_bits_as_exponent = _instruction(
    lambda b, x: b.bitcast(b.shl(b.bitcast(x, _INTEGERS), _INTEGERS([52] * WIDTH)), _FLOATS)
)

_INSTRUCTIONS: dict[Any, Callable[..., Any]] = {
    operator.add: lambda b, x, y: b.fadd(x, y, flags=_FUSE),
    operator.sub: lambda b, x, y: b.fsub(x, y, flags=_FUSE),
    operator.mul: lambda b, x, y: b.fmul(x, y, flags=_FUSE),
    operator.truediv: lambda b, x, y: b.fdiv(x, y),
    operator.lt: lambda b, x, y: b.uitofp(b.fcmp_ordered("<", x, y), _FLOATS),
    np.minimum: lambda b, x, y: b.select(b.fcmp_ordered("<", y, x), y, x),
    np.maximum: lambda b, x, y: b.select(b.fcmp_ordered(">", y, x), y, x),
    operator.neg: lambda b, x: b.fneg(x),
    np.abs: lambda b, x: _call(b, "fabs", x),
    np.sqrt: lambda b, x: _call(b, "sqrt", x),
}
for _operation, _emit in _INSTRUCTIONS.items():
    _define_instruction(_operation, _emit)

_LOG2_E = 1 / math.log(2)
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # the first has 21 trailing zero bits
_ROUNDER = 1.5 * 2.0**52 + 1023  # adding it leaves the nearest integer, as a biased exponent, in the low bits
_TAYLOR = tuple(1 / math.factorial(power) for power in range(13))


def _exp(x: Any) -> Any:
    """2^k e^r with |r| <= ln(2)/2, to a few units in the last place. It saturates beyond |x| = 708."""
    x = np.minimum(np.maximum(x, -708.0), 708.0)
    rounded = x * _LOG2_E + _ROUNDER
    k = rounded - _ROUNDER
    r = x - k * _LN2_HIGH - k * _LN2_LOW
    square, even, odd = r * r, spread(_TAYLOR[12]), spread(_TAYLOR[11])
    for power in range(10, 0, -2):
        even, odd = even * square + _TAYLOR[power], odd * square + _TAYLOR[power - 1]
    return ((even * r + odd) * r + 1.0) * _low_bits_as_exponent(rounded)


def _logaddexp(x: Any, y: Any) -> Any:
    """By ln(1 + t) = 2 atanh(t/(2 + t)), whose series gains a digit with each term."""
    t = np.exp(-np.abs(x - y))
    s = t / (2.0 + t)
    series = spread(0.0)
    for power in range(31, 0, -2):
        series = series * (s * s) + 2.0 / power
    return np.maximum(x, y) + s * series


_define(np.exp, _exp)
_define(np.logaddexp, _logaddexp)
_define(np.tanh, lambda x: 1.0 - 2.0 / (np.exp(2.0 * x) + 1.0))
_define(np.sign, lambda x: (spread(0.0) < x) - (x < 0.0))
_define(operator.pow, lambda x, y: x if y == 1 else x * x if y == 2 else _raised(x, y))
