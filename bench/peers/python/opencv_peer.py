"""OpenCV's nearest call for each image operator, into outputs that are made beforehand."""

from functools import partial

import cv2
import numpy as np

from race import THREADS, Job, serve

TYPES = dict(u8=np.uint8, u16=np.uint16, i16=np.int16, u32=np.uint32, i32=np.int32, f32=np.float32)
DEPTHS = dict(u8=cv2.CV_8U, i16=cv2.CV_16S, f32=cv2.CV_32F)


def aligned(shape, dtype):
    """An array of all ones that starts on a cache line, as the race's own do."""
    size = shape[0] * shape[1] * np.dtype(dtype).itemsize
    room = np.full(size + 64, 0xFF, np.uint8)
    return room[-room.ctypes.data % 64 :][:size].view(dtype).reshape(shape)


def image(case, *data):
    (rows, columns), op, output = case.size, case.op, case.types[-1]
    shape, left = (rows, case.pitch), (case.pitch - columns) // 2
    crop = np.s_[:, left : left + columns]

    def plane(raw, name):
        whole = aligned(shape, TYPES[name])
        whole[:] = np.frombuffer(raw, TYPES[name]).reshape(shape)
        return whole[crop]

    inputs = [plane(*each) for each in zip(data, case.types)]
    x, whole = inputs[0], aligned(shape, TYPES[output])
    y = whole[crop]

    def job(function, *arguments, result=None):
        def outputs():
            if result:
                y[:] = result()
            return [whole]

        return Job(partial(function, *arguments), outputs)

    def in_floats(function, *arguments):
        """OpenCV's accumulators are floats."""
        sums, limits = aligned(shape, np.float32)[crop], np.iinfo(y.dtype)
        sums[:] = np.array(-1).astype(y.dtype)
        return job(function, x, sums, *arguments, result=lambda: sums.round().clip(limits.min, limits.max))

    if case.wrap or case.shift:
        return
    if op in ("add", "subtract"):
        yield job(getattr(cv2, op), *inputs, y, None, DEPTHS[output])
    elif op == "multiply":
        yield job(cv2.multiply, *inputs, y, 1 / case.divisor, DEPTHS[output])
    elif op == "absdiff" and len(set(case.types)) == 1:
        yield job(cv2.absdiff, *inputs, y)
    elif op in ("and", "or", "xor", "not"):
        yield job(getattr(cv2, f"bitwise_{op}"), *inputs, y)
    elif op == "accumulate":
        yield job(cv2.add, y, x, y, None, DEPTHS[output])
        yield in_floats(cv2.accumulate)
    elif op == "accumulate_squared":
        yield in_floats(cv2.accumulateSquare)
    elif op == "accumulate_weighted":
        yield job(cv2.addWeighted, y, 1 - case.alpha, x, case.alpha, 0, y)
        yield in_floats(cv2.accumulateWeighted, case.alpha)
    elif op == "threshold":
        yield job(cv2.threshold, x, case.threshold, 255, cv2.THRESH_BINARY, y)
    elif op == "box3x3":
        yield job(cv2.blur, x, (3, 3), y, (-1, -1), cv2.BORDER_REPLICATE)
    elif op == "integral":
        sums = aligned((rows + 1, columns + 1), np.int32)
        yield job(cv2.integral, x, sums, cv2.CV_32S, result=lambda: sums[1:, 1:])


cv2.setNumThreads(THREADS)
serve(image=image)
