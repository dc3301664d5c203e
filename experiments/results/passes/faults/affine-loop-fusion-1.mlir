// RUN: mlir-opt < %s '--pass-pipeline=builtin.module(func.func(affine-loop-fusion))' --mlir-print-local-scope --mlir-disable-threading | FileCheck %s
//
// Public report: https://github.com/llvm/llvm-project/issues/212032
//
// In mlir-opt 22.1.8, `affine-loop-fusion` changes what this function does. With generated data:
// arg0[1] is 56 before the pass and 28 after it. No simpler function was found without: an address
// that a loop does not change. Default flags reach it. The checks expect that the pass leaves the
// function alone.
//
//   for (i = 0; i < 2; i++)
//     A[i] = B[i];
//   for (i = 0; i < 2; i++)
//     B[1] = A[i];
//
// CHECK-LABEL: @f(
// CHECK-NEXT: affine.for %arg2 = 0 to 2 {
// CHECK-NEXT: %0 = affine.load %arg1[%arg2] : memref<2xi32>
// CHECK-NEXT: affine.store %0, %arg0[%arg2] : memref<2xi32>
// CHECK-NEXT: }
// CHECK-NEXT: affine.for %arg2 = 0 to 2 {
// CHECK-NEXT: %0 = affine.load %arg0[%arg2] : memref<2xi32>
// CHECK-NEXT: affine.store %0, %arg1[1] : memref<2xi32>
// CHECK-NEXT: }
// CHECK-NEXT: return
// CHECK-NEXT: }

module {
  func.func @f(%arg0: memref<2xi32>, %arg1: memref<2xi32>) {
    affine.for %arg2 = 0 to 2 {
      %0 = affine.load %arg1[%arg2] : memref<2xi32>
      affine.store %0, %arg0[%arg2] : memref<2xi32>
    }
    affine.for %arg2 = 0 to 2 {
      %0 = affine.load %arg0[%arg2] : memref<2xi32>
      affine.store %0, %arg1[1] : memref<2xi32>
    }
    return
  }
}
