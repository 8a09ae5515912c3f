// Registers the pass with clang, which LLVM's C interface cannot do.
extern "C" {
#include "firstprivate.h"
#include "speculation.h"
#include "unit.h"
#include "llvm/release.h"
}

#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>

#include LLVM_PASS_PLUGIN_HEADER

namespace
{
struct AccessPass : llvm::PassInfoMixin<AccessPass> {
    static llvm::PreservedAnalyses run(llvm::Module &module, llvm::ModuleAnalysisManager &)
    {
        LLVMModuleRef unit = llvm::wrap(&module);
        bool has_changed = td_unit_add_summary(unit) || td_firstprivate_redirect(unit);
        has_changed |= td_speculation_limit(unit);
        return has_changed ? llvm::PreservedAnalyses::none() : llvm::PreservedAnalyses::all();
    }

    static bool isRequired()
    {
        return true;
    }
};

void add_pass(llvm::ModulePassManager &passes, llvm::OptimizationLevel)
{
    passes.addPass(AccessPass());
}
} // namespace

extern "C" [[gnu::visibility("default")]] llvm::PassPluginLibraryInfo llvmGetPassPluginInfo()
{
    return {LLVM_PLUGIN_API_VERSION, "targetdart-access", "1",
            [](llvm::PassBuilder &builder) { builder.registerPipelineStartEPCallback(add_pass); }};
}
