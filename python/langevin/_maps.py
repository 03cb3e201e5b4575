"""Fits every pixel of a stack, and returns maps."""

import base64
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._frames import Column, mentions, numbers
from ._options import flags
from ._process import run_for_maps

_PIXEL = "pixel of the map"  # a column that no model can mean


@dataclass
class Maps:
    """A fit of each pixel. Each map has the shape of the stack without the axes that were fitted along, and NaN where there is no value."""

    values: dict[str, Any]
    errors: dict[str, Any]
    confirmed: Any
    # Each is confirmed, unconfirmed, failed or skipped.
    status: Any
    rss: Any


def _unlabelled(data: Mapping[str, Any], along: Sequence[Any]) -> tuple[dict[str, Any], list[Any], Any]:
    """Return xarray's arrays as plain ones that broadcast, the places of the named axes, and a pattern for the maps."""
    labelled = {name: value for name, value in data.items() if hasattr(value, "dims")}
    if not labelled:
        return dict(data), list(along), None
    import xarray

    labelled = dict(zip(labelled, xarray.align(*labelled.values(), join="exact"), strict=True))
    whole = xarray.broadcast(*labelled.values())[0]
    dims = list(whole.dims)
    plain = {name: a.expand_dims([d for d in dims if d not in a.dims]).transpose(*dims).values for name, a in labelled.items()}
    if unknown := [axis for axis in along if axis not in dims]:
        raise ValueError(f"with xarray, along takes the names of dimensions, which are {dims}, and not {unknown[0]!r}")
    axes = [dims.index(axis) for axis in along]
    return {**data, **plain}, axes, whole.isel({dims[axis]: 0 for axis in axes}, drop=True)


def _column(name: str, array: NDArray[Any], shape: tuple[int, ...], axes: Sequence[int], pixels: NDArray[np.intp]) -> Column:
    """Return an array's rows, pixel by pixel. What the pixels share is sent once."""
    order = [axis for axis in range(len(shape)) if axis not in axes] + list(axes)
    array = array.reshape((1,) * (len(shape) - array.ndim) + array.shape).transpose(order)
    outer, inner = [shape[axis] for axis in order[: -len(axes)]], [shape[axis] for axis in axes]
    if math.prod(array.shape[: len(outer)]) == 1:
        return Column(name, np.ascontiguousarray(np.broadcast_to(array, [1] * len(outer) + inner)).ravel().data, times=len(pixels))
    if math.prod(array.shape[len(outer) :]) == 1:
        return Column(name, np.broadcast_to(array, outer + [1] * len(inner)).ravel()[pixels].data, each=math.prod(inner))
    return Column(name, np.broadcast_to(array, outer + inner).reshape(-1, math.prod(inner))[pixels].ravel().data)


def _shape_of(arrays: Mapping[str, NDArray[Any]], axes: Sequence[int]) -> tuple[int, ...]:
    rank = max((array.ndim for array in arrays.values()), default=1)
    shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
    advice = f"the shapes are {shapes}, which NumPy lines up from the right; give each array all the axes, as in t[:, None, None]"
    if any(0 < array.ndim < rank for array in arrays.values()) and rank - 1 not in (axis % rank for axis in axes):
        raise ValueError(f"along is not the last axis, so it is not clear which axes the smaller arrays have: {advice}")
    try:
        return np.broadcast_shapes(*(array.shape for array in arrays.values()))
    except ValueError:
        raise ValueError(advice) from None


def fit_along(model: str, data: Any, along: Any, mask: Any = None, **options: object) -> Maps:
    if options.get("by") is not None or not hasattr(data, "keys"):
        raise TypeError("along= takes a dict of arrays, or an xarray Dataset, and no by=")
    given = {**getattr(data, "coords", {}), **{name: data[name] for name in data}}
    for value in list(given.values()):
        given = {**getattr(value, "coords", {}), **given}
    used = {str(name): value for name, value in given.items() if mentions(" ".join([model, *flags(options)]), str(name))}
    plain, axes, pattern = _unlabelled(used, list(along) if isinstance(along, list | tuple) else [along])
    if complex_ones := [name for name, value in plain.items() if np.iscomplexobj(value)]:
        raise ValueError(f"{complex_ones[0]!r} is complex; give its parts as two arrays, and write re + 1i*im")
    arrays = {name: numbers(name, value) for name, value in plain.items()}
    of_options = " ".join(flags(options))  # which can only read columns
    constants = [
        f"{name} = {float(arrays.pop(name))!r}" for name in list(arrays) if arrays[name].ndim == 0 and not mentions(of_options, name)
    ]
    shape = _shape_of(arrays, axes)
    if not all(-len(shape) <= axis < len(shape) for axis in axes):
        raise ValueError(f"along={along!r} is no axis of the arrays that the model uses, whose shape is {shape}")
    axes = sorted({axis % len(shape) for axis in axes})
    outer = tuple(size for axis, size in enumerate(shape) if axis not in axes)
    if pattern is not None and hasattr(mask, "dims"):
        mask = mask.broadcast_like(pattern).transpose(*pattern.dims)
    if np.ndim(mask) > len(outer):
        raise ValueError(f"a mask has the shape of a map, {outer}; to leave out single readings, make them NaN")
    pixels = np.flatnonzero(np.broadcast_to(True if mask is None else np.nan_to_num(numbers("mask", mask)), outer))
    if len(pixels) == 0:
        raise ValueError("the mask leaves no pixel to fit; it is True for those that are wanted")

    columns = [_column(name, array, shape, axes, pixels) for name, array in arrays.items()]
    columns.append(Column(_PIXEL, pixels.astype(float).data, each=math.prod(shape[axis] for axis in axes)))
    found = run_for_maps(["fit", *flags(options), "--by", _PIXEL, "--", "\n".join([model, *constants]), "-"], columns)
    return _maps_of(found, pixels, outer, pattern)


def _maps_of(found: Mapping[str, Any], pixels: NDArray[np.intp], shape: tuple[int, ...], pattern: Any) -> Maps:
    def spread(values: NDArray[Any], elsewhere: Any) -> Any:
        whole = np.full(shape, elsewhere, values.dtype)
        whole.flat[pixels] = values
        return whole if pattern is None else type(pattern)(whole, pattern.coords, pattern.dims)

    def decoded(text: str) -> Any:
        return spread(np.frombuffer(base64.b64decode(text)), np.nan)

    values, errors = (dict(zip(found["names"], map(decoded, found[field] or []), strict=True)) for field in ("values", "errors"))
    codes = np.frombuffer(base64.b64decode(found["status"]), np.uint8)
    statuses = np.array(["confirmed", "unconfirmed", "failed"])[codes]
    return Maps(values, errors, spread(codes == 0, False), spread(statuses, "skipped"), decoded(found["rss"]))
