// RUN: mlir-opt < %s '--pass-pipeline=builtin.module(func.func(affine-loop-tile{tile-size=2}))' --mlir-print-local-scope --mlir-disable-threading | FileCheck %s
//
// Public report: https://github.com/llvm/llvm-project/issues/196972
//
// In mlir-opt 22.1.8, `affine-loop-tile` changes what this function does. With generated data:
// arg0[1] is 25 before the pass and 18 after it. No simpler function was found without: an address
// that a loop does not change. Default flags reach it. The checks expect that the pass leaves the
// function alone.
//
//   for (i = 0; i < 2; i++)
//     for (j = 0; j < 3; j++)
//       A[j] = A[j + 1];
//
// CHECK-LABEL: @f(
// CHECK-NEXT: affine.for %arg1 = 0 to 2 {
// CHECK-NEXT: affine.for %arg2 = 0 to 3 {
// CHECK-NEXT: %0 = affine.load %arg0[%arg2 + 1] : memref<4xi32>
// CHECK-NEXT: affine.store %0, %arg0[%arg2] : memref<4xi32>
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: return
// CHECK-NEXT: }

module {
  func.func @f(%arg0: memref<4xi32>) {
    affine.for %arg1 = 0 to 2 {
      affine.for %arg2 = 0 to 3 {
        %0 = affine.load %arg0[%arg2 + 1] : memref<4xi32>
        affine.store %0, %arg0[%arg2] : memref<4xi32>
      }
    }
    return
  }
}
