// C++, since LLVM's C interface cannot change the blocks of a phi.
#include "blocks.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Instructions.h>

using llvm::BasicBlock;
using llvm::Instruction;

namespace
{
Instruction *first_terminator(BasicBlock &block)
{
    for (Instruction &instruction : block) {
        if (instruction.isTerminator()) {
            return &instruction;
        }
    }
    return nullptr;
}

// The block in which the clause's expression has ended, and which nothing has continued.
BasicBlock *find_open_end(BasicBlock &start)
{
    llvm::SetVector<BasicBlock *> reached;
    reached.insert(&start);
    for (size_t i = 0; i < reached.size(); i++) {
        Instruction *end = first_terminator(*reached[i]);
        if (end == nullptr) {
            return reached[i];
        }
        for (unsigned edge = 0; edge < end->getNumSuccessors(); edge++) {
            reached.insert(end->getSuccessor(edge));
        }
    }
    return nullptr;
}

// Returns the block that has received the stray code, which may hold more, or null.
BasicBlock *move_stray_code(BasicBlock &block)
{
    Instruction *end = first_terminator(block);
    BasicBlock *open = end != nullptr && end != &block.back() ? find_open_end(block) : nullptr;
    if (open == nullptr) {
        return nullptr;
    }
    open->splice(open->end(), &block, std::next(end->getIterator()), block.end());
    for (Instruction &moved : *open) {
        for (unsigned edge = 0; moved.isTerminator() && edge < moved.getNumSuccessors(); edge++) {
            moved.getSuccessor(edge)->replacePhiUsesWith(&block, open);
        }
    }
    return open;
}
} // namespace

void td_blocks_repair(llvm::Module &module)
{
    if (module.getFunction("__tgt_target_data_begin_mapper") == nullptr) {
        return;
    }
    for (llvm::Function &function : module) {
        for (BasicBlock &block : function) {
            for (BasicBlock *at = &block; at != nullptr;) {
                at = move_stray_code(*at);
            }
        }
    }
}
