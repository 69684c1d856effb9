"""What the interpreter says of a result holds for every value of its operands."""

from hypothesis import given, settings
from hypothesis import strategies as st
from support.tools import toolchain

from nttgen.generator.contract import Range
from nttgen.verify.calls.build import BASE
from nttgen.verify.calls.interpreter import Interpreter
from nttgen.verify.calls.operations import MASK, VALUES, moved_bytes, result_range, signed
from nttgen.verify.calls.shadow import KNOWN, Fact, Shadow
from nttgen.verify.emulator import Machine
from nttgen.verify.image import Image
from nttgen.verify.prover.failure import Deadline

QUICK = settings(max_examples=400, derandomize=True, deadline=None)
WORDS = st.integers(-40, 40) | st.integers(-(2**31), 2**31 - 1)
# A range's ends, with a number between them.
TRIPLES = st.lists(WORDS, min_size=3, max_size=3).map(sorted) | WORDS.map(lambda x: [x] * 3)
BYTES = st.lists(st.sampled_from([0, 255, 8, 16, 24, 0x5A, None]), min_size=4, max_size=4)


@QUICK
@given(st.sampled_from(sorted(VALUES)), TRIPLES, TRIPLES)
def test_a_range_holds_the_result(name, x, y):
    lo, hi = result_range(name, Range(x[0], x[2]), Range(y[0], y[2]))
    assert lo <= signed(VALUES[name](x[1] & MASK, y[1] & MASK)) <= hi


@QUICK
@given(
    st.sampled_from(["sll", "srl", "and", "or"]), BYTES, BYTES, st.binary(min_size=8, max_size=8)
)
def test_moved_bytes_are_where_they_are_said_to_be(name, x, y, data):
    """None stands for a byte of the data, whose sample is 0."""

    def word(part):
        return int.from_bytes(bytes(part), "little")

    cells = [at + 1 if byte is None else KNOWN for at, byte in enumerate(x + y)]
    samples = [byte or 0 for byte in x + y]
    values = [data[cell - 1] if cell else byte for cell, byte in zip(cells, samples, strict=True)]
    if moved := moved_bytes(name, word(samples[:4]), cells[:4], word(samples[4:]), cells[4:]):
        sample, value = (VALUES[name](word(v[:4]), word(v[4:])) & MASK for v in (samples, values))
        pairs = zip(moved, sample.to_bytes(4, "little"), strict=True)
        assert word(data[cell - 1] if cell else byte for cell, byte in pairs) == value


def test_only_whole_entries_keep_their_range():
    shadow = Shadow(16)
    shadow.write(0, bytes(8), Fact("f", False, Range.within(5), 2))
    assert [group.span for group in shadow.groups(2, 2, 3, True)] == [Range.within(5)]
    assert [group.span for group in shadow.groups(2, 2, 3, False)] == [Range.unsigned(16)]
    assert {group.span for group in shadow.groups(1, 2, 3, True)} == {Range.signed(16)}
    assert {group.span for group in shadow.groups(0, 4, 2, True)} == {Range.signed(32)}


def test_the_interpreter_agrees_with_the_emulator(tmp_path):
    bodies = [f"{name} a0, a0, a1" for name in VALUES]
    bodies += [f"{name} a0, a0, -1234" for name in ("addi", "andi", "xori", "slti", "sltiu")]
    bodies += ["srai a0, a0, 7", "srli a0, a0, 7", "lui a0, 0xfedcb", "auipc a0, 0x80001"]
    for name in "beq", "bne", "blt", "bge", "bltu", "bgeu":
        bodies.append(f"{name} a0, a1, 1f; addi a0, a0, 1; 1:")
    for store, load in ("sb", "lb"), ("sb", "lbu"), ("sh", "lh"), ("sh", "lhu"), ("sw", "lw"):
        bodies.append(f"addi sp, sp, -48; {store} a0, 36(sp); {load} a0, 36(sp); addi sp, sp, 48")
    text = (f".global f{i}; .type f{i}, @function; f{i}: {b}; ret\n" for i, b in enumerate(bodies))
    (source := tmp_path / "f.S").write_text("".join(text))
    image = Image(toolchain("zig", "rv32im").build([source], tmp_path / "f.elf", base=BASE))
    interpreter, machine = Interpreter(image), Machine(image, "rv32im")
    for number, body in enumerate(bodies):
        for pair in (0x87654321, 0x12345), (77, 0xFFFFFFF3), (0x8000, 0), (9, 9), (1 << 31, MASK):
            found = interpreter.run(f"f{number}", pair, Shadow(64), {}, Deadline(9))
            assert found == signed(machine.call(f"f{number}", *pair).value), (body, pair)
