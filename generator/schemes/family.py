"""What a family of schemes must state. The rest of a scheme's build is the same for all."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, Protocol

from nttgen.generator.coding.routine import CompiledRoutine
from nttgen.generator.ir.backend import Function
from nttgen.generator.ir.target import Target
from nttgen.generator.json_object import Json
from nttgen.generator.manifest import SchemeEntry, SignatureEntry
from nttgen.generator.request import Request
from nttgen.generator.ring import Ring
from nttgen.generator.schemes.config import SchemeConfig
from nttgen.generator.schemes.kernels import SchemeKernels


class Parameters(Protocol):
    @property
    def title(self) -> str: ...

    @property
    def ring(self) -> Ring: ...

    @property
    def sizes(self) -> dict[str, int]:
        """Of keys and of what is sent, by their names in the manifest."""


class Prototype(NamedTuple):
    """Of a public function, which returns an int."""

    symbol: str
    parameters: str

    def __str__(self) -> str:
        return f"int {self.symbol}({self.parameters})"


@dataclass(frozen=True)
class Support:
    """What the C needs beside the kernels and the hashes."""

    numbers: object  # its constants, for the family's templates
    samplers: dict[str, Function]  # assembly that takes the place of some of it
    routines: Mapping[str, CompiledRoutine] = field(default_factory=dict)  # by their names in it

    @property
    def functions(self) -> list[Function]:
        coding = (function for each in self.routines.values() for function in each.functions)
        return [*self.samplers.values(), *coding]


class Family(ABC):
    folder: ClassVar[str]  # under templates/scheme; it has api.h.j2 and scheme.c.j2
    schemes: ClassVar[Mapping[str, Parameters]]
    four_way: ClassVar[bool] = False  # it hashes four streams at a time, and codes in vectors
    hashes_at_once: ClassVar[bool] = False  # it absorbs whole messages, and squeezes whole lanes

    def __init__(self, config: SchemeConfig) -> None:
        """Raises `RequestError` for options that the scheme cannot take."""
        self.config = config

    @staticmethod
    def suits(config: SchemeConfig) -> bool:
        return True

    @property
    def scheme(self) -> Parameters:
        return self.schemes[self.config.name]

    @abstractmethod
    def kernels(self, request: Request, target: Target) -> SchemeKernels: ...

    @abstractmethod
    def support(self, kernels: SchemeKernels, target: Target, prefix: str) -> Support: ...

    @abstractmethod
    def buffer_bytes(self) -> dict[str, int]:
        """What each operation holds on the stack at its deepest."""

    @abstractmethod
    def prototypes(self, prefix: str) -> dict[str, Prototype]: ...

    @abstractmethod
    def entry(self, prefix: str, shared: Json) -> SchemeEntry | SignatureEntry:
        """For the manifest. `shared` is what every family's entry says."""

    def symbols(self, prefix: str) -> dict[str, str]:
        """Of the public functions, by the manifest's keys."""
        entry = self.entry(prefix, {})
        public = [prototype.symbol for prototype in self.prototypes(prefix).values()]
        return {key: value for key, value in (vars(entry) | entry.extra).items() if value in public}

    def operation_of(self, key: str) -> str:
        """The operation whose figure of stack holds for a public function."""
        operations = list(self.buffer_bytes())
        key = "sign" if key == "mu_start_sk" else key  # it may have to expand a short key
        return next((name for name in operations if key.startswith(name)), operations[-1])

    def symbols_by_operation(self, prefix: str) -> dict[str, list[str]]:
        symbols = self.symbols(prefix)
        return {
            name: [symbol for key, symbol in symbols.items() if self.operation_of(key) == name]
            for name in self.buffer_bytes()
        }
