"""Records every block that runs and every access, for NumPy to examine in bulk.

A hook in Python costs microseconds, and a scheme makes millions of accesses. So the hooks are a
few lines of C, built for the host on first use. Where that fails, Python's take their place.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import unicorn
from numpy.typing import NDArray
from unicorn import arm_const
from unicorn.unicorn_py3.unicorn import Uc, UcError, uclib

from nttgen.verify.emulator.architectures import MIPS, THUMB, Processor
from nttgen.verify.toolchain import HOST, TOOLCHAINS, BuildError, MissingToolError, find_toolchain

# One row an event: address, size | kind << 16, pc, sp.
Events = NDArray[np.uint32]
BLOCK, READ, WRITE = 0, 1, 2
CAPACITY = 1 << 18  # events between two flushes

_IT_STATE = 0x0600FC00  # bits of EPSR
# The size and kind of MIPS accesses, by major opcode. Those for unaligned data count as a byte.
_MIPS_READS = {1: (26, 27, 32, 34, 36, 38), 2: (33, 37), 4: (35, 39), 8: (55,)}
_MIPS_WRITES = {1: (40, 42, 44, 45, 46), 2: (41,), 4: (43,), 8: (63,)}
_MIPS_ACCESSES = {
    opcode: size | kind << 16
    for kind, sizes in ((READ, _MIPS_READS), (WRITE, _MIPS_WRITES))
    for size, opcodes in sizes.items()
    for opcode in opcodes
}

_HOOKS = f"""
#include <stdint.h>
typedef struct {{
    int (*reg_read)(void *, int, void *), (*reg_write)(void *, int, const void *);
    int (*mem_read)(void *, uint64_t, void *, uint64_t);
    void (*flush)(void);
    uint32_t *events, count, pc, sp, epsr, zero, big_endian, accesses[64];
}} state;

static uint32_t get(void *uc, state *s, uint32_t reg) {{
    union {{ uint32_t narrow; uint64_t wide; }} value = {{.wide = 0}};
    s->reg_read(uc, reg, &value);
    return s->zero ? (uint32_t)value.wide : value.narrow;
}}

static void record(void *uc, state *s, uint32_t address, uint32_t what, uint32_t pc) {{
    uint32_t *event = s->events + 4 * s->count++;
    event[0] = address, event[1] = what, event[2] = pc, event[3] = get(uc, s, s->sp);
    if (s->count == {CAPACITY}) s->flush();
}}

void on_block(void *uc, uint64_t address, uint32_t size, state *s) {{
    record(uc, s, address, size, address);
}}

void on_access(void *uc, int type, uint64_t address, int size, int64_t value, state *s) {{
    uint32_t kind = type == {unicorn.UC_MEM_WRITE} ? {WRITE} : {READ};
    uint32_t status = s->epsr ? get(uc, s, s->epsr) : 0;
    record(uc, s, address, size | kind << 16, get(uc, s, s->pc));
    if (status & {_IT_STATE}) status &= ~{_IT_STATE}, s->reg_write(uc, s->epsr, &status);
}}

void on_nothing(void) {{}}

void on_mips(void *uc, uint64_t pc, uint32_t size, state *s) {{
    uint8_t bytes[4];
    uint32_t word = 0;
    s->mem_read(uc, pc, bytes, 4);
    for (int i = 0; i < 4; i++) word = word << 8 | bytes[s->big_endian ? i : 3 - i];
    if (s->accesses[word >> 26])
        record(uc, s, get(uc, s, s->zero + (word >> 21 & 31)) + (int16_t)word,
               s->accesses[word >> 26], pc);
}}
"""


class _State(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_void_p) for name in ("reg_read", "reg_write", "mem_read", "flush")),
        ("events", ctypes.c_void_p),
        *((name, ctypes.c_uint32) for name in ("count", "pc", "sp", "epsr", "zero", "big_endian")),
        ("accesses", ctypes.c_uint32 * 64),
    )


@cache
def native_hooks() -> ctypes.CDLL | None:
    with TemporaryDirectory(prefix="nttgen-", ignore_cleanup_errors=True) as folder:
        source = Path(folder, "hooks.c")
        source.write_text(_HOOKS)
        for name in TOOLCHAINS:
            try:
                library = find_toolchain(name, HOST).build([source], source.with_suffix(".so"))
                hooks = ctypes.CDLL(str(library))
            except (BuildError, MissingToolError, OSError):
                continue
            if hasattr(hooks, "on_block"):
                return hooks
    return None


class Recorder:
    """Passes the events of one engine to `sink`, a batch at a time.

    Two faults of Unicorn 2.1 shape the hooks. A memory hook inside an IT block leaves the IT
    state set for the next block, so ours clears it. On MIPS, a memory hook in a delay slot runs
    the branch's target twice, and long blocks crash without a code hook, so there a code hook
    works out the addresses.
    """

    def __init__(self, engine: Uc, processor: Processor) -> None:
        self.sink: Callable[[Events], None] = lambda events: None
        self._engine = engine
        self._error: BaseException | None = None
        self._events = np.empty((CAPACITY, 4), np.uint32)
        self._callback = ctypes.CFUNCTYPE(None)(self._flush_or_stop)
        architecture = processor.architecture
        mips = architecture is MIPS
        functions = (uclib.uc_reg_read, uclib.uc_reg_write, uclib.uc_mem_read, self._callback)
        self._state = _State(
            *(ctypes.cast(function, ctypes.c_void_p) for function in functions),
            events=self._events.ctypes.data,
            pc=architecture.pc,
            sp=architecture.engine_register(architecture.sp),
            epsr=arm_const.UC_ARM_REG_EPSR * ("thumb2" in processor.features),
            zero=architecture.first * mips,
            big_endian=processor.byteorder == "big",
            accesses=tuple(_MIPS_ACCESSES.get(opcode, 0) for opcode in range(64)),
        )
        self._hook(unicorn.UC_HOOK_BLOCK, "on_block")
        if mips:
            self._hook(unicorn.UC_HOOK_CODE, "on_mips")
        else:
            self._hook(unicorn.UC_HOOK_MEM_READ | unicorn.UC_HOOK_MEM_WRITE, "on_access")
        # Unicorn finds the pc of an access by scanning its block from the start. A code hook halves
        # the long blocks of 16-bit instructions, and with them the time.
        if architecture is THUMB and not self._state.epsr and native_hooks():
            self._hook(unicorn.UC_HOOK_CODE, "on_nothing")

    def flush(self) -> None:
        """Hand over what is left after a run, or raise what `sink` raised during it."""
        self._flush_or_stop()
        error, self._error = self._error, None
        if error:
            raise error

    def _flush_or_stop(self) -> None:
        count, self._state.count = self._state.count, 0
        try:
            if count and not self._error:
                self.sink(self._events[:count])
        except BaseException as error:  # it cannot pass through Unicorn's C frames
            self._error = error
        if self._error:
            self._engine.emu_stop()

    def _hook(self, kind: int, name: str) -> None:
        if (hooks := native_hooks()) is None:
            self._engine.hook_add(kind, getattr(self, f"_{name}"))
            return
        function = ctypes.cast(getattr(hooks, name), ctypes.c_void_p)
        handle, state = ctypes.byref(ctypes.c_size_t()), ctypes.byref(self._state)
        if status := uclib.uc_hook_add(self._engine._uch, handle, kind, function, state, 1, 0):
            raise UcError(status)

    def _record(self, address: int, what: int, pc: int) -> None:
        state = self._state
        event = (address, what, pc, self._engine.reg_read(state.sp))
        self._events[state.count] = [value & 0xFFFFFFFF for value in event]
        state.count += 1
        if state.count == CAPACITY:
            self._flush_or_stop()

    def _on_block(self, _: Uc, address: int, size: int, __: None) -> None:
        self._record(address, size, address)

    def _on_access(self, engine: Uc, kind: int, address: int, size: int, *_: int) -> None:
        what = size | (WRITE if kind == unicorn.UC_MEM_WRITE else READ) << 16
        self._record(address, what, engine.reg_read(self._state.pc))
        if (epsr := self._state.epsr) and (status := engine.reg_read(epsr)) & _IT_STATE:
            engine.reg_write(epsr, status & ~_IT_STATE)

    def _on_mips(self, engine: Uc, pc: int, *_: int) -> None:
        code = engine.mem_read(pc, 4)
        word = int.from_bytes(code, "big" if self._state.big_endian else "little")
        if what := _MIPS_ACCESSES.get(word >> 26):
            base = engine.reg_read(self._state.zero + (word >> 21 & 31))
            self._record(base + ctypes.c_int16(word).value, what, pc)
