"""Schedules that `benchmarks/keccak.py` has found. Any of them is right on any core."""

from __future__ import annotations

from nttgen.generator.symmetric.keccak.schedule import Schedule

_FOUND = (
    "4000i 2001 3041 0001+2 1032 0100 4141 3110 1100 2100 3 5",  # fpu
    "4112i+3 2100+0 1102 3111 0131 0040 4000 3000i+0 1030i 2000 9 5",  # thumb2
    "1000i 3022+0 4000 0012 2032 0100 1132 2140 4100 3100 2 5",  # fpu-sliding
    "4000i 0000 2000 3000 1000 4 5",  # rv64
    "3000 4030 1020 2000 0000 0 5",  # mips
    "4110 2112 0000 0141 3110 2010 1110 3001+1 4012 1030 9 5",  # thumb1
    "2000i 3031 0000 4100 1100 2100 3100 1000 0120i 4000i 3 5",  # rv32-zbb
    "1000+2 3001 4042 2001 0041 0100+4 1142 2101 3112 4142 0 2",  # thumb1-fused
    "4110i+2 3100 0102 1140 2101 0000+4 4012 2000+1 1001 3030 9 5",  # thumb2-13
    "0000 3000 2000 4100i 1110 1000 3100 2100 0120 4010 5 5",  # rv32
)


def recorded_schedules(parts: int) -> list[Schedule]:
    return [each for each in map(Schedule.parse, _FOUND) if len(each.rows) == 5 * parts]
