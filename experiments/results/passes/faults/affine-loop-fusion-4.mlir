// RUN: mlir-opt < %s '--pass-pipeline=builtin.module(func.func(affine-loop-fusion))' --mlir-print-local-scope --mlir-disable-threading | FileCheck %s
//
// Public report: https://github.com/llvm/llvm-project/issues/212046
//
// mlir-opt 22.1.8 crashes (SIGSEGV) in mlir::detail::OpToOpPassAdaptor::run, in
// `affine-loop-fusion`, on this function. No simpler function was found without: a scalar that a
// loop sets; an address that a loop does not change. Default flags reach it.
//
//   for (i = 0; i < 2; i++)
//     s += A[i + 125];
//   for (i = 0; i < 2; i++)
//     A[0] = A[i + 125];
//
// CHECK-LABEL: @f(

module {
  func.func @f(%arg0: memref<127xi32>) {
    %c0_i32 = arith.constant 0 : i32
    %0 = affine.for %arg1 = 0 to 2 iter_args(%arg2 = %c0_i32) -> (i32) {
      %1 = affine.load %arg0[%arg1 + 125] : memref<127xi32>
      %2 = arith.addi %arg2, %1 : i32
      affine.yield %2 : i32
    }
    affine.for %arg1 = 0 to 2 {
      %1 = affine.load %arg0[%arg1 + 125] : memref<127xi32>
      affine.store %1, %arg0[0] : memref<127xi32>
    }
    return
  }
}
