// Registers the pass with clang, which LLVM's C interface cannot do.
extern "C" {
#include "firstprivate.h"
#include "speculation.h"
#include "unit.h"
#include "llvm/release.h"
}

// llvm::Any tells types apart by symbols, which must be clang's.
#pragma GCC visibility push(default)
#include "blocks.hpp"

#include <llvm/Passes/PassBuilder.h>

#include LLVM_PASS_PLUGIN_HEADER
#pragma GCC visibility pop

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

// Clang writes the host's code to a file before any pipeline runs, so no pass would come in time.
void register_all(llvm::PassBuilder &builder)
{
    builder.registerPipelineStartEPCallback(add_pass);
    if (llvm::PassInstrumentationCallbacks *calls = builder.getPassInstrumentationCallbacks()) {
        calls->registerBeforeNonSkippedPassCallback(
            [is_first = true](llvm::StringRef, llvm::Any unit) mutable {
                const auto *module = llvm::any_cast<const llvm::Module *>(&unit);
                if (std::exchange(is_first, false) && module != nullptr) {
                    td_blocks_repair(const_cast<llvm::Module &>(**module));
                }
            });
    }
}
} // namespace

extern "C" [[gnu::visibility("default")]] llvm::PassPluginLibraryInfo llvmGetPassPluginInfo()
{
    return {LLVM_PLUGIN_API_VERSION, "targetdart-access", "1", register_all};
}
