"""NewHope's CPA KEM, and the public-key encryption inside it.

Outside the transforms everything moves at one coefficient a cycle. Cycles are counted from a lone
packet's first beat.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from nttgen.generator.errors import RequestError
from nttgen.generator.hardware import sampling, streams
from nttgen.generator.hardware.arithmetic import SUM_LATENCY, Field
from nttgen.generator.hardware.circuit import CLOCKED, Circuit, Library, joined, log2
from nttgen.generator.hardware.engines import Engines
from nttgen.generator.hardware.multiplier import Multiplier, plan_multiplier
from nttgen.generator.hardware.sampling import SEED_WORDS, Seeds
from nttgen.generator.hardware.streams import BUFFER_LATENCY, PACK_LATENCY, Reading, Stream
from nttgen.generator.hardware.tables import looked_up
from nttgen.generator.hardware.top import Framing, Hardware, Packet, Top
from nttgen.generator.schemes.kem.parameters import KEMS, SEED_BYTES, Kem

NOT_NEWHOPE = (
    "This is not NewHope and cannot talk to NewHope: Trivium takes SHAKE's place in the samplers. "
    "Its key has 80 bits, so this has at most 80 bits of security."
)
_WORD = 32
_MESSAGE_BITS = 8 * SEED_BYTES
_IN_FLIGHT = 4  # packets, for which the small buffers have room
_SEND_LATENCY = PACK_LATENCY + BUFFER_LATENCY
_COMPRESS_LATENCY, _DECODE_LATENCY = 2, 4


def newhope(name: str, prefix: str, compact: bool = False, trivium: bool = False) -> Hardware:
    scheme = KEMS.get(name)
    if scheme is None or scheme.kind != "cpa":
        choices = " and ".join(key for key, each in KEMS.items() if each.kind == "cpa")
        raise RequestError(f"there is no Verilog for {name}; the schemes in Verilog are {choices}")
    field = Field(scheme.ring.q, "auto")
    # Uniform words, and the fields of keys and ciphertexts, are multiplied without being reduced.
    most_word, most_field = sampling.word_limit(field.q) - 1, (1 << field.width) - 1
    wide = plan_multiplier(field.q, most_word, most_field, field.reduction)
    design = _NewHope(scheme, Library(prefix), field, wide, compact, trivium)
    tops = {
        "keypair": design.keypair(),
        "encaps": design.encryption(kem=True),
        "decaps": design.decryption(kem=True),
        "encrypt": design.encryption(kem=False),
        "decrypt": design.decryption(kem=False),
    }
    title, reduction = scheme.title + " with Trivium" * trivium, field.multiplier.reduction
    return Hardware(title, scheme.ring, design.library, tops, reduction, NOT_NEWHOPE * trivium)


@dataclass(frozen=True)
class _NewHope:
    scheme: Kem
    library: Library
    field: Field
    wide: Multiplier
    compact: bool
    trivium: bool

    @property
    def vector_words(self) -> int:
        return self.scheme.ring.n * self.field.width // _WORD

    @property
    def v_words(self) -> int:
        return self.scheme.ring.n * self.scheme.v_bits // _WORD

    def keypair(self) -> Top:
        scheme, ring, words = self.scheme, self.scheme.ring, self.vector_words
        packets = {"coins": SEED_BYTES}, {"pk": scheme.pk_bytes, "sk": scheme.sk_bytes}
        framing = self._framing("keypair", "Key generation", *packets)
        circuit, engines = framing.circuit, self._engines(framing.circuit, encrypts=False)
        seeds = Seeds(("sigma",), noises=2, expanded="rho", tag=1)
        drawn = sampling.expand(
            circuit, ring, seeds, framing.source, self.trivium, not self.compact
        )
        rho = self._hash_words(circuit, "public_seed", drawn.hashes[0])
        a = sampling.uniform_words(circuit, ring, drawn.lanes[0], self.trivium)
        noise = sampling.noise_samples(circuit, drawn.lanes[1:])
        s, e, ready = engines.forward(noise, [SEED_WORDS - 1 + end for end in drawn.finished[1:]])
        circuit.heading("b = a * s + e. A product with 1 takes the scale off s.")
        flows = streams.fork(circuit, streams.issue(circuit, "product", [a, s, e]), ["b", "sk"])
        b = self._noisy_product(circuit, "b", flows[0], a, s, e)
        plain = self._product(circuit, "plain_s", flows[1], "16'd1", s.data)
        b, sk = self._sent(circuit, "b", b, words), self._sent(circuit, "sk", plain, 2 * words)
        result = streams.merge(circuit, "out", [(b, words), (rho, SEED_WORDS), (sk, words)])
        ready += ring.n - 1 + self.wide.latency + SUM_LATENCY + _SEND_LATENCY + SEED_WORDS + words
        return framing.finish(result, max(drawn.interval, engines.interval), ready, paced=True)

    def encryption(self, kem: bool) -> Top:
        scheme, ring, words = self.scheme, self.scheme.ring, self.vector_words
        pk, ct = {"pk": scheme.pk_bytes}, {"ct": scheme.ct_bytes}
        if kem:
            packets = pk | {"coins": SEED_BYTES}, ct | {"ss": SEED_BYTES}
            framing = self._framing("encaps", "Encapsulation", *packets)
            seeds = Seeds(("rho", "sigma"), noises=3, expanded="message", tag=2, digest=True)
        else:
            packets = pk | {"coin": SEED_BYTES, "message": SEED_BYTES}, ct
            framing = self._framing("encrypt", "Encryption", *packets)
            seeds = Seeds(("rho", "sigma"), noises=3)
        circuit, engines = framing.circuit, self._engines(framing.circuit, encrypts=True)
        lengths = {"key": words, "seed": 2 * SEED_WORDS} | ({} if kem else {"text": SEED_WORDS})
        key, seed, *text = streams.split(circuit, "in", framing.source, lengths)
        key = streams.buffer(circuit, "key_words", key, 2 * words)
        b = streams.unpack(circuit, "b", key, self.field.width)
        drawn = sampling.expand(circuit, ring, seeds, seed, self.trivium, not self.compact)
        a = sampling.uniform_words(circuit, ring, drawn.lanes[0], self.trivium)
        *noise, last_noise = sampling.noise_samples(circuit, drawn.lanes[1:])
        seeded = words + 2 * SEED_WORDS - 1
        t, e, ready = engines.forward(noise, [seeded + end for end in drawn.finished[1:3]])

        circuit.heading("u = a * t + e, and b * t for v.")
        flows = streams.fork(circuit, streams.issue(circuit, "product", [a, b, t, e]), ["u", "bt"])
        u = self._sent(
            circuit, "u", self._noisy_product(circuit, "u", flows[0], a, t, e), 2 * words
        )
        masks = engines.inverse(self._product(circuit, "bt", flows[1], self._word(b), t.data), 1)
        v = self._masked(circuit, masks.stream, last_noise, [*text, *drawn.hashes][0])
        sections = [(u, words), (self._sent(circuit, "v", v, self.v_words), self.v_words)]
        if kem:
            sections.append((self._hash_words(circuit, "ss", drawn.hashes[1]), SEED_WORDS))
        ready += ring.n - 1 + self.wide.latency + masks.latency
        ready += SUM_LATENCY + _COMPRESS_LATENCY + _SEND_LATENCY + SEED_WORDS * kem
        result = streams.merge(circuit, "out", sections)
        return framing.finish(result, max(drawn.interval, engines.interval), ready, paced=True)

    def decryption(self, kem: bool) -> Top:
        scheme, ring, words = self.scheme, self.scheme.ring, self.vector_words
        name, title, answer = (
            ("decaps", "Decapsulation", "ss") if kem else ("decrypt", "Decryption", "message")
        )
        packets = {"sk": scheme.sk_bytes, "ct": scheme.ct_bytes}, {answer: SEED_BYTES}
        framing = self._framing(name, title, *packets)
        circuit, engines = framing.circuit, self._engines(framing.circuit, encrypts=False)
        lengths = {"key": words, "first": words, "second": self.v_words}
        s, u, v = streams.split(circuit, "in", framing.source, lengths)
        s, ready = streams.buffer(circuit, "s_words", s, words * (2 - self.compact)), words + 1
        if not self.compact:  # otherwise they wait outside
            u = streams.buffer(circuit, "u_words", u, words)
            v = streams.buffer(circuit, "v_words", v, _IN_FLIGHT * self.v_words)
            ready += BUFFER_LATENCY
        s, u = (
            streams.unpack(circuit, key, x, self.field.width) for key, x in (("s", s), ("u", u))
        )
        circuit.heading("s * u.")
        flow = streams.issue(circuit, "product", [s, u])
        masks = engines.inverse(
            self._product(circuit, "su", flow, self._word(s), u.data), self.wide.scale
        )
        bits = self._decoded(circuit, masks.stream, streams.unpack(circuit, "v", v, scheme.v_bits))
        result = self._sent(circuit, "message", bits, SEED_WORDS)
        ready += ring.n - 1 + self.wide.latency + masks.latency
        interval = masks.interval
        if self.compact:  # the next key enters only once v has been used
            interval = words + self.wide.latency + masks.latency + ring.n
        ready += SUM_LATENCY + _DECODE_LATENCY + _SEND_LATENCY
        if kem:
            hashed = sampling.expand(
                circuit, ring, Seeds(("message",), digest=True), result, False, False
            )
            result = self._hash_words(circuit, "ss", hashed.hashes[0])
            ready += hashed.finished[0] + BUFFER_LATENCY + SEED_WORDS // 2
        return framing.finish(result, interval, ready, paced=not self.compact)

    def _framing(self, name: str, title: str, packet_in: Packet, packet_out: Packet) -> Framing:
        of = self.scheme.title + " with Trivium" * self.trivium
        return Framing(self.library, name, f"{title} of {of}.", _WORD // 8, (packet_in, packet_out))

    def _engines(self, circuit: Circuit, encrypts: bool) -> Engines:
        return Engines(circuit, self.scheme, self.field, self.wide.scale, self.compact, encrypts)

    def _word(self, fields: Stream) -> str:
        return joined([fields.data, f"{16 - fields.width}'d0"])

    def _product(self, circuit: Circuit, name: str, flow: Stream, word: str, factor: str) -> Stream:
        product = self.field.mul(circuit, name, word, factor, self.wide)
        return streams.after(circuit, name, flow, product, self.field.width, self.wide.latency)

    def _noisy_product(
        self, circuit: Circuit, name: str, flow: Stream, a: Stream, secret: Stream, error: Stream
    ) -> Stream:
        flow = self._product(circuit, f"exact_{name}", flow, a.data, secret.data)
        late = circuit.delay("late_error", error.data, flow.width, self.wide.latency)
        total = self.field.add(circuit, name, flow.data, late)
        return streams.after(circuit, name, flow, total, flow.width, SUM_LATENCY)

    def _masked(self, circuit: Circuit, mask: Stream, noise: Stream, message: Stream) -> Stream:
        scheme, q, n, bits = self.scheme, self.field.q, self.scheme.ring.n, self.scheme.v_bits
        circuit.heading(
            "v = b * t + noise + message, compressed. Each message bit is used "
            f"{n // _MESSAGE_BITS} times."
        )
        noise = streams.buffer(circuit, "v_noise", noise, 3 * n // 4, Reading(parts=4))
        page = _MESSAGE_BITS // message.width
        # In two steps, as block RAM leaves time for no more than a choice of four.
        reading = Reading(4, page, n // _MESSAGE_BITS)
        message = streams.buffer(circuit, "message_part", message, _IN_FLIGHT * page, reading)
        message = streams.buffer(circuit, "message_bit", message, reading=Reading(message.width))
        flow = streams.issue(circuit, "v", [mask, noise, message])
        addend = looked_up(
            circuit,
            "addend",
            f"What {{message bit, noise sample + {scheme.eta}}} adds to v.",
            np.add.outer([0, scheme.message_step], np.arange(32) - scheme.eta).ravel() % q,
            self.field.width,
            joined([noise.data, message.data]),
        )
        total = self.field.add(circuit, "v", mask.data, addend)
        steps = [-(-(k * q - q // 2) >> bits) for k in range(1, (1 << bits) + 1)]
        module = self.library.block("newhope/compress", w=self.field.width, bits=bits, steps=steps)
        circuit.place(module, "compress", clk="clk", x=total, r=circuit.wire("short_v", bits))
        return streams.after(circuit, "v", flow, "short_v", bits, SUM_LATENCY + _COMPRESS_LATENCY)

    def _decoded(self, circuit: Circuit, mask: Stream, v: Stream) -> Stream:
        q, w, n, bits = self.field.q, self.field.width, self.scheme.ring.n, self.scheme.v_bits
        circuit.heading("The message, from s * u - v.")
        flow = streams.issue(circuit, "decode", [mask, v])
        levels = (q * np.arange(1 << bits) + (1 << bits - 1)) >> bits
        long_v = looked_up(
            circuit, "long_v", "A compressed entry of v, restored.", levels, w, v.data
        )
        noisy = self.field.sub(circuit, "noisy", mask.data, long_v)
        flow = streams.after(circuit, "noisy", flow, noisy, w, SUM_LATENCY)
        copies = n // _MESSAGE_BITS
        module = self.library.block(
            "newhope/decode",
            q=q,
            w=w,
            index_bits=log2(n),
            sum_bits=(copies * (q // 2)).bit_length(),
            threshold=copies * q // 4,
            buffer=self.library.block("streams/buffer"),
        )
        data, valid = circuit.wire("decoded_data"), circuit.wire("decoded_valid")
        circuit.place(
            module,
            "decode",
            **CLOCKED,
            in_valid=flow.valid,
            in_data=noisy,
            out_valid=valid,
            out_data=data,
        )
        return replace(flow, data=data, valid=valid, width=1, slack=SUM_LATENCY + _DECODE_LATENCY)

    def _sent(self, circuit: Circuit, name: str, fields: Stream, words: int) -> Stream:
        packed = streams.pack(circuit, f"{name}_packed", fields, _WORD)
        return streams.buffer(circuit, f"{name}_words", packed, words)

    def _hash_words(self, circuit: Circuit, name: str, lanes: Stream) -> Stream:
        return streams.buffer(circuit, name, lanes, _IN_FLIGHT * SEED_WORDS // 2, Reading(parts=2))
