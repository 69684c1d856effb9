"""A script that calls one function of a shared library, with each buffer against a guard page.

It imports nothing of nttgen's, so it starts at once. The job comes pickled on standard input, and
the outputs go to the file that is named.
"""

import ctypes
import mmap
import pickle
import sys
from pathlib import Path

_FILL = b"\xa5"
_ALIGNMENT = 8


def _guarded(size: int) -> tuple[mmap.mmap, int]:
    """Memory whose first and last pages may not be touched, and its address."""
    area = mmap.mmap(-1, size + 2 * mmap.PAGESIZE)
    address = ctypes.addressof(ctypes.c_char.from_buffer(area))
    if sys.platform != "win32":
        for page in (address, address + mmap.PAGESIZE + size):
            ctypes.CDLL(None).mprotect(ctypes.c_void_p(page), ctypes.c_size_t(mmap.PAGESIZE), 0)
    return area, address


def main() -> None:
    library, symbol, arguments, calls = pickle.load(sys.stdin.buffer)
    try:
        function = ctypes.CDLL(library)[symbol]
    except (OSError, AttributeError) as error:
        sys.exit(f"symbol: {str(error).removeprefix(library + ': ')}")
    length = len(calls[0]["a"])
    size = -(-length // mmap.PAGESIZE) * mmap.PAGESIZE
    areas = {name: _guarded(size) for name in calls[0]}
    inside = slice(mmap.PAGESIZE, mmap.PAGESIZE + size)
    outputs = []
    for number, buffers in enumerate(calls):
        # In turn against the guard above and the guard below.
        start = (size - length) // _ALIGNMENT * _ALIGNMENT * (number % 2)
        for name, data in buffers.items():
            areas[name][0][inside] = (_FILL * start + data).ljust(size, _FILL)
        function(*(ctypes.c_void_p(areas[name][1] + inside.start + start) for name in arguments))
        outputs.append(areas[arguments[0]][0][inside][start : start + length])
        for name, data in (buffers | {arguments[0]: outputs[-1]}).items():
            if areas[name][0][inside] != (_FILL * start + data).ljust(size, _FILL):
                sys.exit(f"memory: writes outside its output, in or beside {name}")
    Path(sys.argv[1]).write_bytes(b"".join(outputs))


if __name__ == "__main__":
    main()
