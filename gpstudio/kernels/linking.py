"""Whole-program compilation: a kernel that only kernels call is translated, and optimised within its entry kernel.

Numba by itself optimises every function together with all that it calls, and makes machine code of them all. At the
depth of the breeder's calls, that compiles the interpreter a dozen times over.
"""

from collections.abc import Iterator
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.typed_passes import NativeLowering


class _InnerLibrary(JITCodeLibrary):
    """One function's code as it was translated, and the list of those that it calls."""

    def finalize(self) -> None:
        self._finalized = True


class _EntryLibrary(JITCodeLibrary):
    def finalize(self) -> None:
        self._linking_libraries = list(_callees(self, set()))
        super().finalize()

    def _optimize_final_module(self) -> None:
        """Without Numba's first round, which only serves to prune the counting of references."""
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


def _callees(library: Any, seen: set[Any]) -> Iterator[Any]:
    """Callers come first, since LLVM links only the functions that are already asked for."""
    order = []

    def visit(caller: Any) -> None:
        for callee in caller._linking_libraries:
            if callee not in seen:
                seen.add(callee)
                if isinstance(callee, _InnerLibrary):
                    visit(callee)
                order.append(callee)

    visit(library)
    return reversed(order)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):
    _name = "gpstudio_lowering"

    def run_pass(self, state: Any) -> bool:
        is_inner = state.flags.no_compile = state.flags.no_cpython_wrapper
        state.library = (_InnerLibrary if is_inner else _EntryLibrary)(
            state.targetctx.codegen(), state.func_id.func_qualname
        )
        state.library.enable_object_caching()
        super().run_pass(state)
        if is_inner:
            # Numba finds a callee by its entry point, which must be a built-in method, though it is never called.
            state.cr = state.cr._replace(cfunc=object().__sizeof__)
            state.targetctx.insert_user_function(state.cr.cfunc, state.cr.fndesc, [state.library])
        return True


class KernelCompiler(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [(_Lowering if step is NativeLowering else step, title) for step, title in pipeline.passes]
        pipeline.finalize()
        return [pipeline]
