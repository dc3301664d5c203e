// RUN: mlir-opt < %s '--pass-pipeline=builtin.module(func.func(affine-loop-fusion))' --mlir-print-local-scope --mlir-disable-threading | FileCheck %s
//
// Public report: https://github.com/llvm/llvm-project/issues/212048
//
// mlir-opt 22.1.8 crashes (SIGSEGV) in mlir::Operation::moveBefore, in `affine-loop-fusion`, on
// this function. No simpler function was found without: a scalar that a loop sets; an address that
// a loop does not change. Default flags reach it.
//
//   for (i = 0; i < 2; i++)
//     A[0] = B[2 * i];
//   for (i = 0; i < 2; i++)
//     t += B[2 * i];
//
// CHECK-LABEL: @f(

module {
  func.func @f(%arg0: memref<1xi32>, %arg1: memref<3xi32>) {
    affine.for %arg2 = 0 to 2 {
      %1 = affine.load %arg1[%arg2 * 2] : memref<3xi32>
      affine.store %1, %arg0[0] : memref<1xi32>
    }
    %c0_i32 = arith.constant 0 : i32
    %0 = affine.for %arg2 = 0 to 2 iter_args(%arg3 = %c0_i32) -> (i32) {
      %1 = affine.load %arg1[%arg2 * 2] : memref<3xi32>
      %2 = arith.addi %arg3, %1 : i32
      affine.yield %2 : i32
    }
    return
  }
}
