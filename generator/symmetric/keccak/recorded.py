"""Schedules that `benchmarks/keccak.py` has found. Any of them is right on any core."""

from __future__ import annotations

from nttgen.generator.symmetric.keccak.schedule import Schedule

_FOUND = (
    "4022i 1001+3 3041 0012 2022+0 0120i 4141 3110 1121i 2130i 4 5",  # fpu
    "4132i+2 2140i+0 1132 3131 0110 0010 4020i+4 3032i 1000+4 2021+2 9 5",  # thumb2
    "4040i 1001 3041 0041 2011 0120i 4141 1111 3121 2140 0 5",  # fpu-sliding
    "4002i 0021i 2021 3010+4 1000+1 4 4",  # rv64
    "3020 4030i 1020+1 2040+1 0022 0 4",  # mips
    "0000 1000 2000 3000 4000 0 5",  # rv64-zbb
    "4132i 1121 0121 0041 3130 3022 2112 4002i 2020i+1 1022 9 2",  # thumb1
    "2002i 3031 0041 4140+0 1112 2121i 3102 1040+1 0120i 4010i+0 3 5",  # rv32-zbb
    "1010i+2 3001 0041i 2001 4042i 0122i+4 1102 4112 3111 2141 0 2",  # thumb1-fused
)


def recorded_schedules(parts: int) -> list[Schedule]:
    return [each for each in map(Schedule.parse, _FOUND) if len(each.rows) == 5 * parts]
