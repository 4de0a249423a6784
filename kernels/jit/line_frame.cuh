// The fixed part of a line kernel, which runs all the passes of a LineGroup on each line while that
// line is in registers. The library holds this file as text.
//
// A line is shared by `Shape::members` threads, each with a run of `Shape::run` adjacent columns,
// so that most of a fold needs no other thread. A block has `Shape::block_lines` such teams. They
// lie along the lanes of a warp, or `across` them if neighbouring lines are nearer in memory than
// neighbouring columns. A thread with a whole short line takes `Shape::thread_lines` of them. If
// the kernel `walks`, a member has a longer range, and each pass reads it again, a run at a step.
// A line that is too long for one block is shared by a cluster of `Shape::cluster` blocks.
#pragma once

#include <cuexpr/kernels/jit/line_folds.cuh>
#include <cuexpr/kernels/jit/line_transfers.cuh>
