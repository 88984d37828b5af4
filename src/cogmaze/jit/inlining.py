"""Compiling a kernel's helpers only as far as the kernel needs them.

Numba would optimise each and make machine code of it, again at every level of nesting, and again
for every constant that it is called with. It would then optimise the kernel three times over, for
the sake of reference counts that ours do not keep. A first run would wait for all of that.
"""

from typing import Any

from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher


class Helper(CPUDispatcher):
    """A dispatcher that compiles to unoptimised LLVM code, once for each set of types."""

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        super().__init__(function, targetoptions=options, pipeline_class=_HelperCompiler)

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        return super().get_call_template(tuple(map(types.unliteral, arguments)), keywords)


class _KernelLibrary(JITCodeLibrary):
    """Optimises once, with all the helpers linked in."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        manager, builder = self._codegen._module_pass_manager()
        manager.run(self._final_module, builder)


class _HelperLibrary(_KernelLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        """Keep the module for linking into callers, but emit no machine code for it."""
        self._finalized = True
        self._get_module_for_linking()
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_final_module()


class KernelCompiler(Compiler):
    """Numba's compiler, with a library that takes less time over optimising."""

    library: type[JITCodeLibrary] = _KernelLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        # Without this, the machine code would not be kept for the disk cache.
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _HelperCompiler(KernelCompiler):
    library = _HelperLibrary
