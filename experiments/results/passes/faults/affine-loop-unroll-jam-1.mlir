// RUN: mlir-opt < %s '--pass-pipeline=builtin.module(func.func(affine-loop-unroll-jam))' --mlir-print-local-scope --mlir-disable-threading | FileCheck %s
//
// Public report: https://github.com/llvm/llvm-project/issues/196554
//
// In mlir-opt 22.1.8, `affine-loop-unroll-jam` changes what this function does. With generated
// data: arg0[1] is 1 before the pass and 62 after it. No simpler function was found without: a
// statement beside a loop; an address that a loop does not change. Default flags reach it. The
// checks expect that the pass leaves the function alone.
//
//   for (i = 0; i < 4; i++) {
//     for (j = 0; j < 3; j++)
//       A[1] = A[0];
//     A[0] = 1;
//   }
//
// CHECK-LABEL: @f(
// CHECK-NEXT: affine.for %arg1 = 0 to 4 {
// CHECK-NEXT: affine.for %arg2 = 0 to 3 {
// CHECK-NEXT: %0 = affine.load %arg0[0] : memref<2xi32>
// CHECK-NEXT: affine.store %0, %arg0[1] : memref<2xi32>
// CHECK-NEXT: }
// CHECK-NEXT: %c1_i32 = arith.constant 1 : i32
// CHECK-NEXT: affine.store %c1_i32, %arg0[0] : memref<2xi32>
// CHECK-NEXT: }
// CHECK-NEXT: return
// CHECK-NEXT: }

module {
  func.func @f(%arg0: memref<2xi32>) {
    affine.for %arg1 = 0 to 4 {
      affine.for %arg2 = 0 to 3 {
        %0 = affine.load %arg0[0] : memref<2xi32>
        affine.store %0, %arg0[1] : memref<2xi32>
      }
      %c1_i32 = arith.constant 1 : i32
      affine.store %c1_i32, %arg0[0] : memref<2xi32>
    }
    return
  }
}
