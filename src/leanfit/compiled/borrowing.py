"""Pass named tuples by address, and let a function borrow its arguments.

numba spreads a named tuple into one argument for each word of each array in it, and copies it and
counts its references at each use. For our kernels that was half of all the code to compile.
Arguments cannot change or die during a call, so a function here reads their fields where they lie.
"""

from collections import Counter
from typing import Any

from llvmlite import ir as llvm
from numba.core import cgutils, ir, types
from numba.core.compiler_machinery import register_pass
from numba.core.datamodel import models
from numba.core.datamodel.registry import default_manager
from numba.core.typed_passes import NativeLowering

from leanfit.compiled.shortcuts import Shortcuts

_INDEX = llvm.IntType(32)
_PACKAGE = "leanfit."  # since the data model is numba's own, others' tuples are left as they are


def _is_ours(kind: Any) -> bool:
    named = isinstance(kind, types.NamedTuple)
    return named and kind.instance_class.__module__.startswith(_PACKAGE)


class _ByAddress(models.TupleModel):
    """A tuple as usual, except as an argument. A value that was loaded knows its `address`."""

    def get_argument_type(self) -> Any:
        return self.get_value_type().as_pointer()

    def as_argument(self, builder: Any, value: Any) -> Any:
        return getattr(value, "address", None) or cgutils.alloca_once_value(builder, value)

    def from_argument(self, builder: Any, value: Any) -> Any:
        value.add_attribute("noalias")  # so that a loop need not read a field again
        return _load(builder, value)


def _model(manager: Any, kind: Any) -> Any:
    return (_ByAddress if _is_ours(kind) else models.TupleModel)(manager, kind)


default_manager.register(types.NamedTuple, _model)


def _load(builder: Any, address: Any) -> Any:
    value = builder.load(address)
    value.address = address
    return value


class _Lower(Shortcuts):
    """Gives no storage to a variable that only ever names an argument, or a field of one."""

    def init(self) -> None:
        super().init()
        assignments = [each for b in self.blocks.values() for each in b.find_insts(ir.Assign)]
        counts = Counter(each.target.name for each in assignments)
        self._borrowed: dict[str, tuple[int, ...]] = {}  # an argument's place, then its fields'
        for each in assignments:
            if counts[each.target.name] == 1 and (path := self._path(each)):
                self._borrowed[each.target.name] = path

    def _path(self, assignment: Any) -> tuple[int, ...]:
        kind, value = None, assignment.value
        path: tuple[int, ...] = ()
        if isinstance(value, ir.Arg):
            kind, path = self.fndesc.argtypes[value.index], (value.index,)
        elif isinstance(value, ir.Var) and value.name in self._borrowed:
            kind, path = self.typeof(value.name), self._borrowed[value.name]
        elif isinstance(value, ir.Expr) and value.op == "getattr":
            owner = self.typeof(value.value.name)
            if value.value.name in self._borrowed and _is_ours(owner):
                field = owner.fields.index(value.attr)
                kind, path = owner[field], (*self._borrowed[value.value.name], field)
        return path if kind == self.typeof(assignment.target.name) else ()

    def lower_inst(self, inst: Any) -> None:
        if isinstance(inst, ir.Assign) and inst.target.name in self._borrowed:
            return
        super().lower_inst(inst)

    def delvar(self, name: str) -> None:
        """Let go of a variable, which takes no code unless it holds a counted reference."""
        model = self.context.data_model_manager[self.typeof(name)]
        if self.context.enable_nrt and name not in self._borrowed and model.contains_nrt_meminfo():
            super().delvar(name)

    def _alloca_var(self, name: str, fetype: Any) -> None:
        if name not in self._borrowed:
            super()._alloca_var(name, fetype)

    def loadvar(self, name: str) -> Any:
        if name not in self._borrowed:
            return super().loadvar(name)
        place, *fields = self._borrowed[name]
        if not fields:
            return self.fnargs[place]
        indices = [_INDEX(index) for index in (0, *fields)]
        return _load(self.builder, self.builder.gep(self.fnargs[place].address, indices, True))


@register_pass(mutates_CFG=True, analysis_only=False)
class Lowering(NativeLowering):
    """numba's lowering to LLVM, with borrowed arguments."""

    _name = "leanfit_lowering"
    lowering_class = _Lower
    argument_model = _ByAddress  # named here so that a kernel's fingerprint reaches it
