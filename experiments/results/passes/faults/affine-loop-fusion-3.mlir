// RUN: mlir-opt < %s '--pass-pipeline=builtin.module(func.func(affine-loop-fusion))' --mlir-print-local-scope --mlir-disable-threading | FileCheck %s
//
// Public report: https://github.com/llvm/llvm-project/issues/211591
//
// In mlir-opt 22.1.8, `affine-loop-fusion` changes what this function does. If what it calls adds
// 1 to the first element of an array, then with generated data: arg0[0] is 3 before the pass and 1
// after it. No simpler function was found without: a call; an address that a loop does not change.
// Default flags reach it. The checks expect that the pass leaves the function alone.
//
//   for (i = 0; i < 2; i++)
//     A[i] = 1;
//   for (i = 0; i < 2; i++)
//     observe(A[0]);
//   for (i = 0; i < 2; i++)
//     A[i] = A[i];
//
// CHECK-LABEL: @f(
// CHECK-NEXT: affine.for %arg1 = 0 to 2 {
// CHECK-NEXT: %c1_i32 = arith.constant 1 : i32
// CHECK-NEXT: affine.store %c1_i32, %arg0[%arg1] : memref<2xi32>
// CHECK-NEXT: }
// CHECK-NEXT: affine.for %arg1 = 0 to 2 {
// CHECK-NEXT: func.call @observe.2xi32(%arg0) : (memref<2xi32>) -> ()
// CHECK-NEXT: }
// CHECK-NEXT: affine.for %arg1 = 0 to 2 {
// CHECK-NEXT: %0 = affine.load %arg0[%arg1] : memref<2xi32>
// CHECK-NEXT: affine.store %0, %arg0[%arg1] : memref<2xi32>
// CHECK-NEXT: }
// CHECK-NEXT: return
// CHECK-NEXT: }

module {
  func.func private @observe.2xi32(memref<2xi32>)
  func.func @f(%arg0: memref<2xi32>) {
    affine.for %arg1 = 0 to 2 {
      %c1_i32 = arith.constant 1 : i32
      affine.store %c1_i32, %arg0[%arg1] : memref<2xi32>
    }
    affine.for %arg1 = 0 to 2 {
      func.call @observe.2xi32(%arg0) : (memref<2xi32>) -> ()
    }
    affine.for %arg1 = 0 to 2 {
      %0 = affine.load %arg0[%arg1] : memref<2xi32>
      affine.store %0, %arg0[%arg1] : memref<2xi32>
    }
    return
  }
}
